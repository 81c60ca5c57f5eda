"""The live viewer: watch a model in the browser while changing it. See docs/viewer.md."""

from dftgraph.viewer.launch import Viewer, view
from dftgraph.viewer.panels import Panel, Shape

__all__ = ["Panel", "Shape", "Viewer", "view"]
