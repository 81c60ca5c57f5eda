"""Turns prepared operations into instructions. Each kind of operation registers its own way."""

from dftgraph.engines.compiled.assembly import noise, planes, rows, shifts  # noqa: F401 (they register)
from dftgraph.engines.compiled.assembly.program import Program, ProgramLine, When

__all__ = ["Program", "ProgramLine", "When"]
