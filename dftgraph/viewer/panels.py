"""Panels: pictures of a running model that its package supplies.

A package that has a module `viewer` offers the `Panel` that this calls `panel`.
"""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Literal, NamedTuple

from dftgraph.model import Model
from dftgraph.registry import packages
from dftgraph.viewer.live_simulation import LiveSimulation


class Shape(NamedTuple):
    """One SVG element of a panel.

    Attributes:
        tag: The kind of element, such as `"circle"`.
        attributes: Its SVG attributes, as in `{"cx": 10, "cy": 10, "r": 4}`.
        text: The words of a `"text"` element.
    """

    tag: Literal["rect", "circle", "ellipse", "line", "polygon", "path", "text"]
    attributes: Mapping[str, str | float]
    text: str = ""


class Panel(NamedTuple):
    """A picture of your own beside the viewer's diagram.

    Attributes:
        title: Its heading.
        size: Its width and height, in the units of its shapes.
        suits: A function that says whether to show the panel for a model.
        draw: A function that gets the simulation for each frame, and gives the shapes. Any node may
            have been switched off.
    """

    title: str
    size: tuple[int, int]
    suits: Callable[[Model], bool]
    draw: Callable[[LiveSimulation], Iterable[Shape]]


def panels_for(model: Model) -> list[Panel]:
    modules = [f"{package.__name__}.viewer" for package in packages().values()]
    offered = [import_module(name).panel for name in modules if find_spec(name)]
    return [panel for panel in offered if panel.suits(model)]
