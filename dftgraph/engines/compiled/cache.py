"""Keeps the compiled engine on disk. A cache that fails costs time, but never stops a run."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from filelock import FileLock
from numba import njit
from numba.core import caching, event

log = logging.getLogger("dftgraph")


def load_or_compile(function: Callable[..., Any], signature: tuple) -> Any:
    """The machine code for exactly this signature. It does not check the types of arrays."""
    # Without numba's runtime it counts no references to its arrays, which makes a call quicker.
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
    compiled: Any = njit(function, **options)
    with event.install_listener("numba:compile", _CompileListener()), ExitStack() as lock:
        # Of workers that start together, one compiles and the others load its result. Without a
        # folder to write to, or on a file system without locks, each compiles for itself.
        with suppress(RuntimeError, OSError):
            compiled._cache = _Cache(function)
            lock.enter_context(FileLock(f"{compiled.stats.cache_path}/machine.lock"))
        # Calling this skips numba's search for a matching signature, which costs several steps.
        return compiled.compile(signature)


class _Cache(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            super().save_overload(signature, result)
        except Exception as error:
            log.warning("The compiled engine could not be kept in %s: %s", self.cache_path, error)
            # numba writes its index first, which may now point to the code of an older version.
            with suppress(OSError):
                self.flush()


class _CompileListener(event.Listener):
    told = False

    def on_start(self, _: Any) -> None:
        if not self.told:
            log.warning("Compiling the engine for this machine. This happens once, for all models.")
        self.told = True

    def on_end(self, _: Any) -> None:
        pass
