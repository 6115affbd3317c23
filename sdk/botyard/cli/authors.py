"""The authors' commands, for the root command to mount."""

import typer


def mount(app: typer.Typer) -> None:
    """Adds new, play, arena, compare and games."""
