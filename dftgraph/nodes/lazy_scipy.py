"""Two of SciPy's packages, imported at their first use, since most models load without them.

An annotation counts as a use, unless it is in quotes or the file postpones its annotations.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any


class _Package:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, member := getattr(import_module(self._name), name))
        return member


if TYPE_CHECKING:
    from scipy import ndimage, sparse
else:
    ndimage, sparse = _Package("scipy.ndimage"), _Package("scipy.sparse")

__all__ = ["ndimage", "sparse"]
