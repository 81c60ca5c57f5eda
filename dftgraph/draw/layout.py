"""Where boxes, arrows and the frames of groups go. All lengths are in points."""

from typing import NamedTuple

import graphviz
import pygraphviz

from dftgraph.draw.sketch import Sketch
from dftgraph.draw.style import FONT, Attributes, arrow_attributes, box_attributes

MANY_ARROWS = 150  # past this, speed matters more than a tidy layout


class Rectangle(NamedTuple):
    x: float  # of the centre
    y: float
    width: float
    height: float

    @classmethod
    def between(cls, left: float, bottom: float, right: float, top: float) -> "Rectangle":
        return cls((left + right) / 2, (bottom + top) / 2, right - left, top - bottom)

    @property
    def sides(self) -> tuple[float, float, float, float]:
        x, y, width, height = self
        return x - width / 2, y - height / 2, x + width / 2, y + height / 2


class Layout(NamedTuple):
    boxes: dict[str, Rectangle]
    routes: list[Attributes]  # of each arrow
    frames: dict[str, Rectangle]  # by group
    bounds: Rectangle


def lay_out(sketch: Sketch) -> Layout:
    ids = {key: f"n{index}" for index, key in enumerate(sketch.boxes)}
    groups = list(dict.fromkeys(box.group for box in sketch.boxes.values() if box.group))
    graph = graphviz.Digraph(node_attr={"fontname": FONT}, edge_attr={"fontname": FONT})
    graph.attr(rankdir="LR", nodesep="0.3", ranksep="0.5", newrank="true")
    if len(sketch.arrows) > MANY_ARROWS:
        graph.attr(splines="line", nslimit="0.2", nslimit1="1", mclimit="0.05")
    for key, box in sketch.boxes.items():
        graph.node(ids[key], **box_attributes(box))
    for index, group in enumerate(groups):
        with graph.subgraph(name=f"cluster{index}") as cluster:
            cluster.attr(label=" ", margin="12")
            for key in (key for key, box in sketch.boxes.items() if box.group == group):
                cluster.node(ids[key])
    for index, arrow in enumerate(sketch.arrows):
        graph.edge(ids[arrow.source], ids[arrow.target], id=str(index), **arrow_attributes(arrow))
    placed = pygraphviz.AGraph(string=graph.source)
    placed.layout("dot")

    boxes = {key: _rectangle(placed.get_node(ids[key]).attr) for key in sketch.boxes}
    edges = sorted((edge.attr for edge in placed.edges()), key=lambda edge: int(edge["id"]))
    routes = [{key: edge[key] for key in ("pos", "lp") if edge.get(key)} for edge in edges]
    frames = {g: _bounds(placed.get_subgraph(f"cluster{i}")) for i, g in enumerate(groups)}
    return Layout(boxes, routes, frames, _bounds(placed))


def _rectangle(node: Attributes) -> Rectangle:
    x, y = map(float, node["pos"].split(","))
    return Rectangle(x, y, 72 * float(node["width"]), 72 * float(node["height"]))


def _bounds(graph: pygraphviz.AGraph) -> Rectangle:
    return Rectangle.between(*map(float, graph.graph_attr["bb"].split(",")))
