"""Diagrams of models. See docs/drawing.md."""

from dftgraph.draw.diagrams import Diagram, diagram

__all__ = ["Diagram", "diagram"]
