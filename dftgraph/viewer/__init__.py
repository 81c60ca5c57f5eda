"""The live viewer: watch a model in the browser while changing it. See docs/viewer.md."""

from dftgraph.viewer.launch import Viewer, view
from dftgraph.viewer.live_simulation import LiveSimulation
from dftgraph.viewer.panels import Panel, Shape

__all__ = ["LiveSimulation", "Panel", "Shape", "Viewer", "view"]
