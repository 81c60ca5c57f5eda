"""Tools for a package that adds paradigms or learners. docs/study-python.md describes each."""

from dftgraph.errors import Location, Notice, unknown
from dftgraph.files.tables import Row as TableRow
from dftgraph.files.tables import read_table, spelling
from dftgraph.files.yaml import locate, validate
from dftgraph.measures.statistics import mean, mean_course
from dftgraph.model.events import NOTES
from dftgraph.nodes.base import whole_steps
from dftgraph.nodes.dimensions import names_of, shape_of
from dftgraph.nodes.stimuli import Spans
from dftgraph.nodes.values import Spec
from dftgraph.registry import Registry

__all__ = [
    "NOTES", "Location", "Notice", "Registry", "Spans", "Spec", "TableRow", "locate", "mean",
    "mean_course", "names_of", "read_table", "shape_of", "spelling", "unknown", "validate",
    "whole_steps",
]  # fmt: skip
