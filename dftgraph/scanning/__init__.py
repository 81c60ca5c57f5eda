"""Finding a model's instabilities and regimes.

The model is *held*: it has no noise and no learning, and its stimuli are constant. At each value of
a parameter it *settles*. A *sweep* carries the settled state from value to value, up and then down,
which shows hysteresis. A *regime* is found afresh at each value, starting from rest.
"""

from dftgraph.scanning.results import Scan
from dftgraph.scanning.run_scan import scan

__all__ = ["Scan", "scan"]
