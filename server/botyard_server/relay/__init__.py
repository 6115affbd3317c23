"""Which nodes live, which bot is on which, and delivery between them."""
