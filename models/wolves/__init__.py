"""WOLVES: word-object learning via visual exploration in space."""

from dftgraph_wolves import baselines, designs, looking, measures
from dftgraph_wolves.design import DESIGNS, Listed
from dftgraph_wolves.looks import MEASURES, Counted, Looked, over_trials

__all__ = [
    "DESIGNS", "MEASURES", "Counted", "Listed", "Looked", "baselines", "designs", "looking",
    "measures", "over_trials",
]  # fmt: skip
