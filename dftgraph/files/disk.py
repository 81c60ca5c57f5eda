"""Reading a user's text file, and writing a file so that it is whole or absent."""

import errno
import itertools
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dftgraph.errors import InputError, Location

MAX_FILE_BYTES = 32_000_000
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def read_text(path: str | Path) -> str:
    at = Location(str(path))
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes", at)
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        remedy = 'in Excel as the file type "CSV UTF-8", or in an editor with the encoding UTF-8'
        raise InputError(f"this is not UTF-8 text. Save it again: {remedy}.", at) from None
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", at) from None


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Give a draft path that takes the place of `path` only if the block succeeds."""
    target = Path(os.path.realpath(path))  # so that a link stays a link
    if not target.parent.is_dir():
        raise InputError(f"there is no folder {str(Path(path).parent)!r}", Location(str(path)))
    if target.exists() and not target.is_file():
        raise InputError("this is a folder or a device. Name a file to write.", Location(str(path)))
    with drafting(target.with_suffix(Path(path).suffix)) as draft:
        yield draft
        try:
            draft.replace(target)
        except PermissionError:  # Windows does not replace a file that a program has open.
            if not target.exists():
                raise
            spare = draft.replace(next(p for p in names_for(target) if not p.exists()))
            raise in_use(Path(path), spare) from None


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Give a hidden ASCII name beside `path`, and delete what is left under it afterwards."""
    draft = path.with_name(f"{_draft_prefix(path)}{secrets.token_hex(4)}{path.suffix}")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: str | Path) -> None:
    """Delete the drafts of `path` that killed processes have left behind."""
    target = Path(os.path.realpath(path))
    for draft in target.parent.glob(f"{_draft_prefix(target)}*"):
        with suppress(OSError):
            draft.unlink()


def _draft_prefix(path: Path) -> str:
    return f".draft-{zlib.crc32(os.fsencode(path.name)):08x}-"


def names_for(path: Path) -> Iterator[Path]:
    """`table.csv`, and then the names to use if it must stay: `table.new.csv`, `table.new2.csv`."""
    yield path
    for number in itertools.chain([""], itertools.count(2)):
        yield path.with_suffix(f".new{number}{path.suffix}")


def in_use(path: Path, spare: Path) -> InputError:
    return InputError(
        "this file cannot be replaced, probably because it is open in Excel or another program. "
        f"The new one is saved beside it as {spare.name}. Close the old one before the next run.",
        Location(str(path)),
    )


def write_durably(path: Path, content: bytes) -> None:
    """Write a file that is whole or absent, even after a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
