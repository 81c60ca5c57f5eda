"""Figures and movies of recordings. See docs/drawing.md."""

from dftgraph.plot.movies import movie
from dftgraph.plot.stills import figure, save_figure

__all__ = ["figure", "movie", "save_figure"]
