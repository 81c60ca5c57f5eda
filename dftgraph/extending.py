"""All that a package needs beyond `dftgraph` to add node types, engines, paradigms, learners,
narrators and panels. docs/study-python.md lists the names by their use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dftgraph.arguments import without_numpy
from dftgraph.engines import ENGINES
from dftgraph.errors import Location, Notice, unknown
from dftgraph.files.tables import Row as TableRow
from dftgraph.files.tables import read_table, spelling
from dftgraph.files.yaml import locate, validate
from dftgraph.measures.statistics import mean, mean_course
from dftgraph.model.events import NOTES
from dftgraph.nodes import (
    Array,
    Dimension,
    Invalid,
    Names,
    Node,
    NonNegative,
    Number,
    OptionalPort,
    Port,
    Positive,
    Projection,
    Stage,
    align,
    at_peak,
    build_or_decay,
    bump_at,
    compilable,
    convolve,
    delayed,
    fire,
    integrate,
    separate,
    shifted_by,
    transform,
    weight_of,
)
from dftgraph.nodes.base import whole_steps
from dftgraph.nodes.dimensions import names_of, shape_of
from dftgraph.nodes.stimuli import Spans
from dftgraph.nodes.values import Spec
from dftgraph.registry import Registry
from dftgraph.study import (
    LEARNERS,
    PARADIGMS,
    Blocks,
    Context,
    Criterion,
    Curves,
    Learner,
    LearnerContext,
    Matrix,
    Named,
    Narrator,
    Paradigm,
    Quantity,
    Reaction,
    Recorded,
    Ring,
    Scores,
    Split,
    Trial,
    Trials,
    Trigger,
    name_of,
)

if TYPE_CHECKING:  # for editors and type checkers, which do not run `__getattr__`
    from dftgraph.viewer import LiveSimulation, Panel, Shape


def __getattr__(name: str) -> Any:
    """The viewer loads a web server, which a study does not need, so its names come on demand."""
    if name not in ("LiveSimulation", "Panel", "Shape"):
        raise AttributeError(f"module 'dftgraph.extending' has no attribute {name!r}")
    return getattr(import_module("dftgraph.viewer"), name)


__all__ = [
    "ENGINES", "LEARNERS", "NOTES", "PARADIGMS", "Array", "Blocks", "Context", "Criterion",
    "Curves", "Dimension", "Invalid", "Learner", "LearnerContext", "LiveSimulation", "Location",
    "Matrix", "Named", "Names", "Narrator", "Node", "NonNegative", "Notice", "Number",
    "OptionalPort", "Panel", "Paradigm", "Port", "Positive", "Projection", "Quantity", "Reaction",
    "Recorded", "Registry", "Ring", "Scores", "Shape", "Spans", "Spec", "Split", "Stage",
    "TableRow", "Trial", "Trials", "Trigger", "align", "at_peak", "build_or_decay", "bump_at",
    "compilable", "convolve", "delayed", "fire", "integrate", "locate", "mean", "mean_course",
    "name_of", "names_of", "read_table", "separate", "shape_of", "shifted_by", "spelling",
    "transform", "unknown", "validate", "weight_of", "whole_steps", "without_numpy",
]  # fmt: skip
