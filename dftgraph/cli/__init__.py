"""The `dftgraph` command. Each command imports its large libraries only when it runs."""

import logging
import sys

import typer

from dftgraph.cli import convert, models, pictures, studies, view
from dftgraph.cli.common import err
from dftgraph.errors import DftError

app = typer.Typer(
    help="Build, run, draw and take apart Dynamic Field Theory models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (models, pictures, convert, view, studies):
    app.add_typer(module.commands)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        err.print(record.getMessage())


def main(arguments: list[str] | None = None) -> None:
    log = logging.getLogger("dftgraph")
    log.setLevel(logging.INFO)
    log.handlers = [_Notices()]
    try:
        app(arguments, prog_name="dftgraph")
    except (DftError, OSError) as error:
        err.print(f"error: {error}")
        sys.exit(1)
    except MemoryError:
        err.print("error: this machine has too little memory for that. Use fewer sites.")
        sys.exit(1)
