"""The live viewer: watch a model in the browser while changing it. See docs/viewer.md."""

from dftgraph.viewer.panels import Panel, Shape
from dftgraph.viewer.viewer import Viewer, view

__all__ = ["Panel", "Shape", "Viewer", "view"]
