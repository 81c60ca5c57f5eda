"""The file that `--output` names, which must never take the place of someone's work."""

from collections.abc import Mapping
from pathlib import Path

from dftgraph.cli.terminal import out
from dftgraph.errors import InputError, Location
from dftgraph.files.disk import replacing

RECORDING_FORMATS = ("nc", "nc4")


def require_no_input(output: Path, *inputs: str | Path | None) -> None:
    """Refuse to write a result over one of the files that it was made from."""
    if output.exists() and any(p and Path(p).exists() and output.samefile(p) for p in inputs):
        raise InputError("this is also an input. Choose another output.", Location(str(output)))


def require_replaceable(output: Path, text: str, force: bool) -> None:
    """Refuse to write over another text, which someone may have edited."""
    if output.is_file() and not force and output.read_bytes() != text.encode():
        problem = "this file exists. Choose another name, or replace it with --force."
        raise InputError(problem, Location(str(output)))


def write_texts(texts: Mapping[Path, str], force: bool) -> None:
    """Write each text to its file, unless one of the files may not be replaced."""
    for path, text in texts.items():
        require_replaceable(path, text, force)
    for path, text in texts.items():
        with replacing(path) as draft:
            draft.write_bytes(text.encode())
        out.print(f"Wrote {path}")
