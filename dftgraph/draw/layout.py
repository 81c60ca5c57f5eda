"""Where boxes, arrows and the frames of groups go."""

import graphviz
import numpy as np
import pygraphviz

from dftgraph.draw.geometry import Layout, Rectangle
from dftgraph.draw.placing import place
from dftgraph.draw.routing import PITCH, route
from dftgraph.draw.sketch import Sketch
from dftgraph.draw.style import FONT, Attributes, arrow_attributes, box_attributes

MAX_GRID_BOXES, MAX_GRID_ARROWS = 36, 90  # the search for a good grid grows fast
MANY_ARROWS = 150  # past this, speed matters more than tidy layers
GAPS = 76, 64  # between columns and between rows
FRAME_MARGIN, FRAME_HEADING = 13, 14


def lay_out(sketch: Sketch, detail: bool) -> Layout:
    """On a grid if the sketch is small. Else in Graphviz's layers, which leave room for labels."""
    small = 0 < len(sketch.boxes) <= MAX_GRID_BOXES and len(sketch.arrows) <= MAX_GRID_ARROWS
    return _on_grid(sketch) if small and not detail else _in_layers(sketch)


def _on_grid(sketch: Sketch) -> Layout:
    keys, measured = list(sketch.boxes), _in_layers(Sketch(sketch.boxes, [])).boxes
    groups = [box.group or (key,) for key, box in sketch.boxes.items()]
    links = tuple((keys.index(a.source), keys.index(a.target)) for a in sketch.arrows)
    cells = np.array(place(tuple(map(groups.index, groups)), links))
    sizes = np.array([measured[key][2:] for key in keys])
    centres, extents = np.empty((2, *sizes.shape))
    for axis, (gap, direction) in enumerate(zip(GAPS, (1, -1), strict=True)):
        lane = cells[:, axis]
        widths = np.array([sizes[lane == each, axis].max() for each in range(lane.max() + 1)])
        middles = np.cumsum(widths + gap) - widths / 2
        centres[:, axis] = direction * PITCH * np.round(middles / PITCH)[lane]
        extents[:, axis] = widths[lane]
    boxes = {key: Rectangle(*centres[i], *sizes[i]) for i, key in enumerate(keys)}
    frames = {}
    for group in _groups(sketch):
        members = (Rectangle(*centres[i], *extents[i]) for i, g in enumerate(groups) if g == group)
        left, bottom, right, top = Rectangle.around(members).grown(FRAME_MARGIN).sides
        frames[group] = Rectangle.between(left, bottom, right, top + FRAME_HEADING)
    layout = Layout(boxes, [], frames, Rectangle.around([*boxes.values(), *frames.values()]))
    return route(sketch, layout)


def _in_layers(sketch: Sketch) -> Layout:
    ids = {key: f"n{index}" for index, key in enumerate(sketch.boxes)}
    groups = _groups(sketch)
    graph = graphviz.Digraph(node_attr={"fontname": FONT}, edge_attr={"fontname": FONT})
    graph.attr(nodesep="0.3", ranksep="0.5", newrank="true")
    if len(sketch.arrows) > MANY_ARROWS:
        graph.attr(splines="line", nslimit="0.2", nslimit1="1", mclimit="0.05")
    for key, box in sketch.boxes.items():
        graph.node(ids[key], **box_attributes(box))
    for index, group in enumerate(groups):
        with graph.subgraph(name=f"cluster{index}") as cluster:
            cluster.attr(label="m" * len(group), fontsize="9", margin="14")  # room for the heading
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


def _groups(sketch: Sketch) -> list[str]:
    return list(dict.fromkeys(box.group for box in sketch.boxes.values() if box.group))


def _rectangle(node: Attributes) -> Rectangle:
    x, y = map(float, node["pos"].split(","))
    return Rectangle(x, y, 72 * float(node["width"]), 72 * float(node["height"]))


def _bounds(graph: pygraphviz.AGraph) -> Rectangle:
    return Rectangle.between(*map(float, graph.graph_attr["bb"].split(",")))
