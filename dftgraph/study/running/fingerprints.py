"""What the code of a user's node type does, as plain data, so that an edit to it is noticed.

The description follows the class through all that its methods name: helper functions, constants,
arrays and the user's other modules. It leaves out comments, line numbers and the rest of the file,
so a script may be edited below its node types and still find its results.
"""

import dis
import hashlib
import importlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from dftgraph.engines import ENGINES
from dftgraph.errors import InputError
from dftgraph.model import Model
from dftgraph.nodes import Node
from dftgraph.nodes.values import Spec
from dftgraph.study.setup.study import Setup

LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def own_types(model: Model) -> dict[str, type[Node]]:
    """The node types of the model that do not come with dftgraph, by name."""
    kinds = {node.type_name: type(node) for node in model.nodes.values()}
    return {name: kind for name, kind in kinds.items() if _package(kind) != "dftgraph"}


def own_code(setup: Setup, engine: str) -> dict[str, list[Any]]:
    """The user's code that a participant runs, each with the texts it is given, such as paths."""
    code: dict[str, list[Any]] = {f"engine {engine}": []} if of_engine(engine) else {}
    specs: list[tuple[str, Spec]] = [
        (f"node type {node.type_name}", node)
        for node in setup.nodes.values()
        if _package(type(node)) != "dftgraph"
    ]
    if not _package(type(setup.learner)).startswith("dftgraph"):
        specs.append((f"learner {type(setup.learner).__name__}", setup.learner))
    for name, spec in specs:
        code.setdefault(name, []).extend(v for _, v in spec if isinstance(v, str | Path))
    return code


def file_of(kind: type[Node]) -> str:
    """The file that defines a node type, or its module if it has no methods to tell by."""
    methods = filter(inspect.isfunction, vars(kind).values())
    return next((method.__code__.co_filename for method in methods), kind.__module__)


def fingerprint(kind: Any) -> str:
    return hashlib.sha256(repr(_Describer(_package(kind)).of(kind)).encode()).hexdigest()[:16]


def of_engine(name: str) -> dict[str, str]:
    """The fingerprint of a user's own engine, as a fact. Ours go by the version of dftgraph."""
    maker = ENGINES[name]
    return {} if _package(maker) == "dftgraph" else {"the code of the engine": fingerprint(maker)}


def of_imported(model: Model) -> dict[str, str]:
    """The fingerprints of those own types that a worker has to import for itself.

    The types of a script or a plugin file are sent to it as code.
    """
    return {
        name: fingerprint(kind)
        for name, kind in own_types(model).items()
        if kind.__module__ != "__main__" and kind.__module__ in sys.modules
    }


@cache
def require_same_code(kind: type[Node], expected: str) -> None:
    """A worker checks this once for each type, before running it can fill any caches of its own."""
    if fingerprint(kind) != expected:
        raise InputError(
            f"its worker has imported other code for the node type {kind.type_name} from "
            f"{file_of(kind)}. Restart Python, and the workers of a cluster, with the same file."
        )


def _package(thing: Any) -> str:
    module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
    return str(module).partition(".")[0]


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in filter(inspect.iscode, code.co_consts):
        yield from _with_inner(constant)


class _Describer:
    def __init__(self, package: str) -> None:
        self.package = package  # which counts as the user's even if it is installed
        self.seen: dict[int, Any] = {}  # holds each object, so that no other can take its id

    def of(self, thing: Any) -> Any:
        if isinstance(thing, str | bytes | int | float | complex | None):
            return repr(thing)
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            return str(thing.dtype), thing.shape, hashlib.sha256(thing.tobytes()).hexdigest()
        if isinstance(thing, set | frozenset):
            return sorted(repr(self.of(item)) for item in thing)
        if isinstance(thing, tuple):
            return [self.of(item) for item in thing]
        if isinstance(thing, FunctionType | type | ModuleType) and not self.is_own(thing):
            wrapped = getattr(thing, "__wrapped__", None)  # a library's decorator
            return thing.__name__, self.of(wrapped)
        if id(thing) in self.seen:
            return "as before"
        self.seen[id(thing)] = thing
        return self.of(self.parts(thing))

    def is_own(self, thing: FunctionType | type | ModuleType) -> bool:
        package = _package(thing)
        if package == "dftgraph" or package in sys.stdlib_module_names:
            return False
        file = Path(str(getattr(sys.modules.get(package), "__file__", "")))
        return package == self.package or LIBRARY_FOLDERS.isdisjoint(file.parts)

    def parts(self, thing: Any) -> tuple[Any, ...]:
        """All that decides what a thing does."""
        if isinstance(thing, list | Mapping):
            return tuple(thing.items() if isinstance(thing, Mapping) else thing)
        if isinstance(thing, CodeType):
            return thing.co_code, thing.co_consts, thing.co_names
        if isinstance(thing, FunctionType):
            closure = tuple(cell.cell_contents for cell in thing.__closure__ or ())
            defaults = thing.__defaults__, thing.__kwdefaults__
            return thing.__code__, defaults, closure, tuple(self.named_by(thing))
        if isinstance(thing, property):
            return (thing.fget,)
        if isinstance(thing, type | ModuleType):
            # Names with underscores on both sides are the bookkeeping of Python and pydantic.
            members = [
                (name, member)
                for name, member in sorted(vars(thing).items())
                if inspect.isfunction(member) or not name.startswith(("__", "_abc_"))
            ]
            fields = getattr(thing, "model_fields", {}).items()
            values = tuple((name, info.default, info.default_factory) for name, info in fields)
            return getattr(thing, "__bases__", ()), values, *members
        if hasattr(thing, "__wrapped__"):  # by staticmethod, functools.cache or numba
            return (thing.__wrapped__,)
        with suppress(Exception):  # Anything else is known by what pickle keeps, if it can.
            return (thing.__reduce_ex__(4),)
        return type(thing), getattr(thing, "func", None), getattr(thing, "__name__", None)

    def named_by(self, function: FunctionType) -> Iterator[Any]:
        """The globals that a function reads, and the modules that it imports as it runs."""
        for code in _with_inner(function.__code__):
            for step in dis.get_instructions(code):
                if step.opname == "LOAD_GLOBAL":
                    yield function.__globals__.get(step.argval)
                elif step.opname == "IMPORT_NAME":
                    with suppress(ImportError, ValueError):  # such as a relative import
                        yield importlib.import_module(step.argval)
