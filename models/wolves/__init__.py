"""WOLVES: word-object learning via visual exploration in space."""

from dftgraph_wolves import baselines, measures, paradigm, published_designs
from dftgraph_wolves.design import DESIGNS, Listed
from dftgraph_wolves.looks import MEASURES, Counted, Looked, over_trials

__all__ = [
    "DESIGNS", "MEASURES", "Counted", "Listed", "Looked", "baselines", "measures", "over_trials",
    "paradigm", "published_designs",
]  # fmt: skip
