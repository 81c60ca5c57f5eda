"""Where boxes, arrows and the frames of groups go."""

import math
from functools import lru_cache

import numpy as np
import pygraphviz

from dftgraph.draw.geometry import Area, Placement
from dftgraph.draw.grid import place
from dftgraph.draw.routes import PITCH, route
from dftgraph.draw.schematic import Schematic
from dftgraph.draw.style import (
    TEXT_SIZE,
    Attributes,
    arrow_attributes,
    box_attributes,
    new_graph,
    note_place,
    text_place,
)
from dftgraph.nodes import Array

MAX_GRID_BOXES, MAX_GRID_ARROWS = 40, 90  # the search for a good grid grows fast
MANY_ARROWS = 150  # past this, speed matters more than tidy layers
GAPS = 60, 64  # between columns and between rows
GAP_PER_LETTER, MAX_GAP_LETTERS = (4, 2), 14  # more room for the notes on arrows
FRAME_MARGIN, FRAME_HEADING = 13, 14


@lru_cache(maxsize=16)  # every lesion of a model shares its layout
def lay_out(schematic: Schematic) -> Placement:
    """On a grid if the schematic is small and its groups fit on one, else in Graphviz's layers."""
    if 0 < len(schematic.boxes) <= MAX_GRID_BOXES and len(schematic.arrows) <= MAX_GRID_ARROWS:
        keys = list(schematic.boxes)
        groups = [box.group or (key,) for key, box in schematic.boxes.items()]
        links = [(keys.index(arrow.source), keys.index(arrow.target)) for arrow in schematic.arrows]
        cells = place(list(map(groups.index, groups)), links)
        if cells is not None:
            return route(schematic, _on_grid(schematic, cells))
    return _in_layers(schematic)


def _on_grid(schematic: Schematic, cells: Array) -> Placement:
    keys, measured = list(schematic.boxes), _in_layers(Schematic(schematic.boxes, [])).boxes
    groups = [box.group for box in schematic.boxes.values()]
    longest_note = max((len(arrow.note) for arrow in schematic.arrows), default=0)
    gaps = np.add(GAPS, np.multiply(GAP_PER_LETTER, min(longest_note, MAX_GAP_LETTERS)))
    sizes = np.array([measured[key][2:] for key in keys])
    needs = np.maximum(sizes, [(text_place(g, 0, 0, TEXT_SIZE).width, 0) for g in groups])
    centres, extents = np.empty((2, *sizes.shape))
    for axis, (gap, direction) in enumerate(zip(gaps, (1, -1), strict=True)):
        lane = cells[:, axis]
        widths = np.array([needs[lane == each, axis].max() for each in range(lane.max() + 1)])
        middles = np.cumsum(widths + gap) - widths / 2
        centres[:, axis] = direction * PITCH * np.round(middles / PITCH)[lane]
        extents[:, axis] = widths[lane]
    boxes = {key: Area(*centres[i], *sizes[i]) for i, key in enumerate(keys)}
    frames = {}
    for group in _groups(schematic):
        members = (Area(*centres[i], *extents[i]) for i, g in enumerate(groups) if g == group)
        left, bottom, right, top = Area.around(members).grown(FRAME_MARGIN).sides
        frames[group] = Area.between(left, bottom, right, top + FRAME_HEADING)
    return Placement(boxes, [], {}, frames, Area.around([*boxes.values(), *frames.values()]))


def _in_layers(schematic: Schematic) -> Placement:
    ids = {key: f"n{index}" for index, key in enumerate(schematic.boxes)}
    graph = new_graph(rankdir="LR", nodesep="0.4", ranksep="1.4")
    if len(schematic.arrows) > MANY_ARROWS:
        graph.graph_attr.update(splines="line", nslimit="0.2", nslimit1="1", mclimit="0.05")
    for key, box in schematic.boxes.items():
        graph.add_node(ids[key], **box_attributes(box))
    clusters = {}
    for index, group in enumerate(_groups(schematic)):
        room_for_heading = {"label": "m" * len(group), "fontsize": "9", "margin": "14"}
        clusters[group] = graph.add_subgraph(name=f"cluster{index}", **room_for_heading)
    for key, box in schematic.boxes.items():
        if box.group:
            clusters[box.group].add_node(ids[key])
    for index, arrow in enumerate(schematic.arrows):
        graph.add_edge(ids[arrow.source], ids[arrow.target], id=index, **arrow_attributes(arrow))
    graph.layout("dot")

    boxes = {key: _area(graph.get_node(ids[key]).attr) for key in schematic.boxes}
    edges = sorted((edge.attr for edge in graph.edges()), key=lambda edge: int(edge["id"]))
    # Notes are placed here, since Graphviz can abort on the labels of edges within a cluster.
    notes = {
        index: note_place(arrow.note, *_past_middle(edges[index]["pos"]))
        for index, arrow in enumerate(schematic.arrows)
        if arrow.note
    }
    frames = {group: _bounds(cluster) for group, cluster in clusters.items()}
    return Placement(boxes, [edge["pos"] for edge in edges], notes, frames, _bounds(graph))


def _past_middle(spline: str) -> Array:
    """A point on an arrow, off the middle so that two opposite arrows do not share it."""
    points = np.array([_numbers(point) for point in spline.split() if point[0] not in "se"])
    first, t = (len(points) - 1) // 6 * 3, 0.7
    weights = [math.comb(3, k) * t**k * (1 - t) ** (3 - k) for k in range(4)]
    return np.dot(weights, points[first : first + 4])


def _groups(schematic: Schematic) -> list[str]:
    return list(dict.fromkeys(box.group for box in schematic.boxes.values() if box.group))


def _area(node: Attributes) -> Area:
    x, y = _numbers(node["pos"])
    return Area(x, y, 72 * float(node["width"]), 72 * float(node["height"]))


def _bounds(graph: pygraphviz.AGraph) -> Area:
    return Area.between(*_numbers(graph.graph_attr["bb"]))


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]
