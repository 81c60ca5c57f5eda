"""A results folder: whose it is, who is using it, and one file for each finished participant."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dftgraph.errors import InputError, Location
from dftgraph.files import replacing
from dftgraph.study.identity import differing
from dftgraph.version import VERSION

FORMAT = 1
MANIFEST, REPORT, LOCK = "run.json", "report.html", ".lock"
RAW, FIGURES = "raw", "figures"


@contextmanager
def claim(folder: Path, manifest: dict[str, Any]) -> Iterator[None]:
    """Hold the folder for one run. The system frees the lock however the process ends."""
    from filelock import FileLock, Timeout  # slow to import

    at = Location(str(folder))
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file. Name a folder for the results.", at)
    present = [path.name for path in folder.glob("[!.]*") if path.name != RAW]
    if present and MANIFEST not in present:
        problem = f"this folder holds other files, such as {min(present)!r}. Choose a new one."
        raise InputError(problem, at)
    (folder / RAW).mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        problem = "this folder is in use by another run. Wait for it, or choose another with -o."
        raise InputError(problem, at) from None
    try:
        if (folder / MANIFEST).exists():
            _require_same(folder / MANIFEST, manifest)
        for draft in list(folder.rglob(".draft-*")):
            draft.unlink()  # left by a run that was killed
        save(folder / MANIFEST, json.dumps({"format": FORMAT} | manifest, indent=1).encode())
        yield
    finally:
        lock.release()


def version_of(folder: Path) -> str:
    """The version that simulated what the folder holds. Any later one can score it."""
    try:
        return str(json.loads((folder / MANIFEST).read_bytes())["identity"]["version"])
    except (OSError, ValueError, KeyError, TypeError):  # it is new, or `claim` will refuse it
        return VERSION


def save(path: Path, content: bytes) -> None:
    """Write a file that is whole or absent, even after a power cut."""
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def clear_summaries(folder: Path) -> None:
    """Remove what an earlier run derived, and this one may not write again."""
    numbered = [
        *folder.glob(f"{FIGURES}/[0-9][0-9]-*.png"),
        *folder.glob(f"{FIGURES}/[0-9][0-9]-*.svg"),
    ]
    for path in [folder / REPORT, folder / "fit.csv", folder / "contrasts.csv", *numbered]:
        path.unlink(missing_ok=True)


def _require_same(path: Path, new: dict[str, Any]) -> None:
    at = Location(str(path.parent))
    try:
        reason = _difference(json.loads(path.read_bytes()), new)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"its {MANIFEST} is not that of a dftgraph study", at) from None
    if reason:
        remedy = "Repeat those settings, or choose another folder with -o."
        raise InputError(f"this folder was made with other settings: {reason}. {remedy}", at)


def _difference(old: dict[str, Any], new: dict[str, Any]) -> str:
    if old["format"] != FORMAT:
        return f"it has format {old['format']}"
    if old["kind"] != new["kind"]:
        return f"it holds the results of `{old['kind']}`, not of `{new['kind']}`"
    varied = {*old["varied"], *new["varied"]}
    facts = [key for key in differing(old["identity"], new["identity"]) if key not in varied]
    if not facts:
        return ""
    was, now = old["values"], new["values"]
    reasons = [
        f"{key} was {was.get(key, 'not set')} and is now {now.get(key, 'not set')}"
        for key in differing(was, now)
    ]
    if unnamed := [fact for fact in facts if fact not in now]:
        more = f" and {len(unnamed) - 2} more" if unnamed[2:] else ""
        reasons.append(f"there is a change in {', '.join(unnamed[:2])}{more}")
    return "; ".join(reasons)
