"""Diagrams of models. See docs/drawing.md."""

from dftgraph.draw.diagram import Diagram, diagram

__all__ = ["Diagram", "diagram"]
