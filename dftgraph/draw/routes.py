"""Leads arrows round the boxes along a fine lattice, each in a track of its own."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from dftgraph.draw.geometry import Area, Placement
from dftgraph.draw.schematic import Arrow, Box, Schematic
from dftgraph.draw.style import FORMS, STACK_OFFSET, heading_place, note_place
from dftgraph.nodes import Array

PITCH = 10  # points between tracks
CLEARANCE = 17  # round a box, which leaves room for arrowheads
HEAD_LENGTH = 8
CORNER_RADIUS = 12
HEADINGS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])

# The costs of a route, in whole numbers so that every machine breaks ties alike.
STEP, BEND, CROSSING, BESIDE, OFF_CENTRE, ON_FRAME = 10, 80, 50, 3, 7, 15
SHARED_TRACK, ON_TEXT, ON_BOX = 600, 300, 5000
DETOUR = 400  # more than most routes cost on top of their length
ROUNDS = 3

# The upper right quarter of each outline that is not a rectangle, from top to side.
_ARC = np.linspace(0, np.pi / 2, 12)
OUTLINES: dict[str, tuple[Any, Any]] = {
    "ellipse": (np.sin(_ARC), np.cos(_ARC)),
    "diamond": ([0, 1], [1, 0]),
    "hexagon": ([0, 0.5, 1], [1, 1, 0]),
}


def route(schematic: Schematic, layout: Placement) -> Placement:
    """Find each arrow's cheapest path given the others, and do so again until they settle."""
    lattice = _Lattice(schematic, layout)

    def length(index: int) -> float:
        a, b = (layout.boxes[end] for end in schematic.arrows[index].ends)
        return abs(a.x - b.x) + abs(a.y - b.y)

    paths: dict[int, Array] = {}
    notes: dict[int, Area] = {}
    for index in sorted(range(len(schematic.arrows)), key=length) * ROUNDS:
        paths.pop(index, None)
        notes.pop(index, None)
        arrow, costs = schematic.arrows[index], lattice.costs(paths.values(), notes.values())
        paths[index] = lattice.path(arrow, costs, 1.5 * STEP / PITCH * length(index) + DETOUR)
        if arrow.note:
            notes[index] = lattice.room_for(arrow.note, paths[index], costs)
    lines = [lattice.corners(arrow, paths[index]) for index, arrow in enumerate(schematic.arrows)]
    corners = (Area(x, y, 0, 0) for line in lines for x, y in line)
    return layout._replace(
        routes=list(map(_spline, schematic.arrows, lines)),
        notes=notes,
        bounds=Area.around([layout.bounds, *corners, *notes.values()]),
    )


class _Lattice:
    """A state is a heading and a point, as one flat index."""

    def __init__(self, schematic: Schematic, layout: Placement) -> None:
        left, bottom, right, top = np.round(np.array(layout.bounds.grown(40).sides) / PITCH)
        self.x, self.y = PITCH * np.mgrid[left : right + 1, bottom : top + 1]
        self.shape = (4, *self.x.shape)
        self.size = 4 * self.x.size
        self.fixed_costs = np.full(self.shape, STEP)
        for group, frame in layout.frames.items():
            self.fixed_costs[:, *self.window(frame.grown(5))] += ON_FRAME
            self.fixed_costs[:, *self.window(frame.grown(-5))] -= ON_FRAME
            self.fixed_costs[:, *self.window(heading_place(group, frame).grown(7))] += ON_TEXT
        for place in layout.boxes.values():
            self.fixed_costs[:, *self.window(place.grown(CLEARANCE - 0.01))] += ON_BOX
        self.ports = {
            k: dict(self.ports_of(b, layout.boxes[k])) for k, b in schematic.boxes.items()
        }

        heading, i, j = np.indices(self.shape).reshape(3, -1)
        turned = np.add.outer([0, 1, 3], heading) % 4  # straight on, left and right
        ahead = turned, i + HEADINGS[turned, 0], j + HEADINGS[turned, 1]
        self.next = np.ravel_multi_index(ahead, self.shape, mode="clip").T.copy()

    def window(self, area: Area) -> tuple[slice, slice]:
        left, bottom, right, top = area.sides
        columns, rows = self.x[:, 0], self.y[0]
        return slice(*columns.searchsorted([left, right])), slice(*rows.searchsorted([bottom, top]))

    def ports_of(self, box: Box, place: Area) -> Iterator[tuple[int, tuple[int, Array]]]:
        """Each state in which an arrow may leave a box: its cost, and its point on the outline."""
        half, centre = np.array(place[2:]) / 2, np.array(place[:2])
        flat = FORMS[box.form].shape not in OUTLINES
        across, up = OUTLINES.get(FORMS[box.form].shape, ([0, 1], [1, 1]))
        for heading, outward in enumerate(HEADINGS):
            axis = heading % 2
            most = int((half[1 - axis] - 5) // PITCH) if flat else 1
            for offset in range(-most, most + 1):
                if box.badge and heading < 2 and offset * PITCH > half[1 - axis] - 15:
                    continue
                share = abs(offset) * PITCH / half[1 - axis]
                curve = (across, up) if axis else (up[::-1], across[::-1])
                reach = half[axis] * (1 if flat else np.interp(share, *curve))
                if offset and not flat:
                    reach += 2  # or a slanted side would hide the head
                if box.stacked and heading in (1, 2):
                    reach += STACK_OFFSET
                base = centre + offset * PITCH * abs(outward[::-1])
                clear = base + outward * PITCH * np.ceil((half[axis] + CLEARANCE) / PITCH)
                i, j = np.round((clear - (self.x[0, 0], self.y[0, 0])) / PITCH).astype(int)
                state = int(np.ravel_multi_index((heading, i, j), self.shape))
                yield state, (OFF_CENTRE * abs(offset), base + outward * reach)

    def costs(self, others: Iterable[Array], notes: Iterable[Area]) -> Array:
        used = np.zeros(self.size, int)
        for path in others:
            used[path] = 1
            used[path[:-1] % self.x.size + path[1:] // self.x.size * self.x.size] = 1  # corners
        level, upright = used.reshape(2, 2, *self.x.shape).max(0)
        along = [
            SHARED_TRACK * same + CROSSING * other + BESIDE * ndimage.maximum_filter1d(same, 3, a)
            for same, other, a in ((level, upright, 1), (upright, level, 0))
        ]
        costs = self.fixed_costs + np.array(along * 2)
        for note in notes:
            costs[:, *self.window(note.grown(3))] += ON_TEXT
        return np.ravel(costs)

    def path(self, arrow: Arrow, costs: Array, limit: float) -> Array:
        """The cheapest path. The search is quicker if that costs less than `limit`."""
        exits, entries = (self.ports[end] for end in arrow.ends)
        # One more state, the last, leads to every exit.
        weights = np.append(
            costs[self.next] + np.array([0, BEND, BEND]),
            [costs[state] + cost for state, (cost, _) in exits.items()],
        )
        rows = np.append(3 * np.arange(self.size + 1), len(weights))
        graph = sparse.csr_array(
            (weights.astype(float), np.append(self.next, list(exits)), rows), (self.size + 1,) * 2
        )
        distance, before = dijkstra(graph, indices=self.size, limit=limit, return_predecessors=True)
        last = min(entries, key=lambda state: distance[self.opposite(state)] + entries[state][0])
        if np.isinf(distance[self.opposite(last)]):
            assert limit < np.inf  # no point is barred, so there is always a path
            return self.path(arrow, costs, np.inf)
        states = [self.opposite(last)]
        while before[states[-1]] != self.size:
            states.append(before[states[-1]])
        return np.array(states[::-1])

    def room_for(self, note: str, path: Array, costs: Array) -> Area:
        """The place on a path where its note hides the least, and is near the middle."""
        crowding = costs.reshape(self.shape).max(0) - STEP
        _, *points = np.unravel_index(path, self.shape)
        places = [
            note_place(note, x, y) for x, y in zip(self.x[*points], self.y[*points], strict=True)
        ]
        hidden = np.array([crowding[self.window(place.grown(3))].sum() for place in places])
        return places[int(np.argmin(hidden + 2 * abs(np.arange(len(path)) - len(path) // 2)))]

    def opposite(self, state: int) -> int:
        return (state + self.size // 2) % self.size

    def corners(self, arrow: Arrow, path: Array) -> list[Array]:
        heading, i, j = np.unravel_index(path, self.shape)
        turns = np.column_stack([self.x[i, j], self.y[i, j]])[:-1][np.diff(heading) != 0]
        start, end = (
            self.ports[arrow.source][path[0]],
            self.ports[arrow.target][self.opposite(path[-1])],
        )
        return [start[1], *turns, end[1]]


def _spline(arrow: Arrow, corners: list[Array]) -> str:
    """A line with rounded corners as Graphviz's Bézier points, ending short of its heads."""

    def toward(a: Array, b: Array, distance: float) -> Array:
        return a + (b - a) * min(distance / np.abs(b - a).sum(), 0.5)

    def written(point: Array) -> str:
        return f"{point[0]:.1f},{point[1]:.1f}"

    tips, start = [f"e,{written(corners[-1])}"], corners[0]
    if arrow.back:
        tips.insert(0, f"s,{written(start)}")
        start = toward(start, corners[1], HEAD_LENGTH)
    line = [start, *corners[1:-1], toward(corners[-1], corners[-2], HEAD_LENGTH)]
    points = [start]
    for before, corner, after in zip(line, line[1:], line[2:], strict=False):
        into, out = (toward(corner, end, CORNER_RADIUS) for end in (before, after))
        points += [points[-1], into, into, (into + corner) / 2, (out + corner) / 2, out]
    points += [points[-1], line[-1], line[-1]]
    return " ".join([*tips, *map(written, points)])
