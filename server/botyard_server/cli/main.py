"""The `botyard` command."""

import sys

import typer

from botyard import BotyardError, InputError
from botyard.cli import authors
from botyard_server.cli.serve import serve

app = typer.Typer(
    help="Competitions between programs that play board games.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
authors.mount(app)
app.command()(serve)


def main() -> None:
    try:
        app()
    except BotyardError as error:
        print(f"botyard: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
