"""A model's equations and parameter tables, for a methods section. See docs/equations.md."""

from dftgraph.equations.document import Document
from dftgraph.equations.sections import equations

__all__ = ["Document", "equations"]
