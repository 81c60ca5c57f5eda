"""Python code that files and commands use by name. A file never names anything to import."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from types import ModuleType
from typing import Any, TypeVar

from dftgraph.errors import DftError, InputError, Location, unknown

T = TypeVar("T")
Item = TypeVar("Item")


@cache
def package_entries() -> list[EntryPoint]:
    """The installed packages that name themselves in the entry point group `dftgraph.packages`."""
    return sorted(entry_points(group="dftgraph.packages"), key=lambda entry: entry.name)


@cache
def packages() -> dict[str, ModuleType]:
    return {entry.name: entry.load() for entry in package_entries()}


class Registry(dict[str, T]):
    """A dictionary of the classes or functions of one kind, such as engines, by name.

    Args:
        kind: What the entries are called in messages, such as `"engine"`.
        error: The exception to raise for a name that is unknown or already taken.
    """

    def __init__(self, kind: str, error: type[DftError] = InputError) -> None:
        self.kind, self.error = kind, error

    def register(self, name: str) -> Callable[[Item], Item]:
        """Make a decorator that enters a class or function under a name.

        Args:
            name: What files and commands will call it. Only the module that registered a name may
                register it again, as happens when a notebook cell is run twice.

        Returns:
            A decorator that leaves the class or function unchanged.
        """

        def add(item: Any) -> Any:
            # A notebook cell may define its own again; another module may not take the name.
            if self.get(name, item).__module__ != item.__module__:
                raise self.error(f"the {self.kind} {name!r} is already registered")
            self[name] = item
            return item

        return add

    def offers(self, name: str) -> bool:
        """Ask whether dftgraph itself, or any installed package, has registered a name.

        Args:
            name: The name to look for. If it is not here yet, the installed packages are imported.

        Returns:
            True if `find` would succeed.
        """
        if name not in self:
            packages()  # importing them registers what they offer
        return name in self

    def find(self, name: str, at: Location | None = None) -> T:
        """Look up a name, or raise an error that suggests the closest one.

        Args:
            name: The name under which the entry was registered.
            at: Where the name was written, for the error.

        Returns:
            The class or function.
        """
        if not self.offers(name):
            raise self.error(unknown(self.kind, name, self), at)
        return self[name]
