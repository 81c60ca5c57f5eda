"""The token in the viewer's address, which keeps the machine's other users out."""

import os
import secrets
from pathlib import Path
from tempfile import mkstemp

import typer

from dftgraph.errors import InputError, Location


def new_token() -> str:
    return secrets.token_hex(24)


def token_for(port: int) -> str:
    """A new token for port 0. That of a fixed port is kept, so that its pages can reconnect."""
    if not port:
        return new_token()
    path = Path(typer.get_app_dir("dftgraph")) / f"viewer-{port}.token"
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            handle, draft = mkstemp(dir=path.parent)  # only its owner can read it
            with os.fdopen(handle, "w") as file:
                file.write(new_token())
            Path(draft).replace(path)
        token = path.read_text(encoding="ascii", errors="replace")
    except OSError as error:
        problem = f"cannot keep the token for a fixed port here: {error.strerror}"
        raise InputError(problem, Location(str(path))) from None
    if len(token) != len(new_token()) or not token.isalnum():
        raise InputError("this is not a token. Delete it to get a new one.", Location(str(path)))
    return token
