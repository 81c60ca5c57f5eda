"""The Python files that `--plugin` runs."""

import runpy
import traceback
from pathlib import Path

from dftgraph.errors import InputError, Location


def run_plugins(paths: list[Path] | None) -> list[Path] | None:
    for path in paths or ():
        try:
            runpy.run_path(str(path))
        except SyntaxError as error:
            at = Location(error.filename or str(path), error.lineno)
            raise InputError(f"bad Python: {error.msg}", at) from None
    return paths


def place_in_plugin(error: Exception) -> Location | None:
    """The last line of a plugin that led to the error."""
    places = [
        Location(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == "<run_path>"
    ]
    return places[-1] if places else None
