"""The pages, which the live site and the static one share. Each module gathers what its templates show."""
