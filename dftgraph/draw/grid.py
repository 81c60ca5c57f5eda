"""Puts boxes on a grid by simulated annealing.

Layered layouts suit flows. DFT models are mostly loops, which those stretch into long bands.
"""

import math
from collections.abc import Iterator
from itertools import combinations, product, starmap

import numpy as np

from dftgraph.nodes import Array

# The costs of a layout, against 1 for each cell of an arrow's length.
CROSSING = 0.7
THROUGH_BOX = 1.5
ASKEW = 0.8  # an arrow that runs along neither a row nor a column
OVERLAP_COSTS = 10, 50  # of each cell in two frames. The lower is freer, and is tried first
FRAME_CELL = 1.0
PICTURE_CELL = 0.3
LEFTWARD = 0.1  # so that what flows one way is read from left to right

TRIALS = 48  # moves that are weighed at each step
STEPS_PER_BOX = 40
EFFORT = 80  # boxes times fresh starts, of which there are 2 to 4


def place(groups: list[int], links: list[tuple[int, int]]) -> Array | None:
    """A column and a row for each box, given each one's group and the pairs that arrows join.

    None if no way was found to keep the frames of the groups apart.
    """
    grid, random = _BoxGrid(groups, links), np.random.default_rng(0)
    starts = min(max(EFFORT // len(groups), 2), 4)
    for overlap_cost in OVERLAP_COSTS:
        layouts = np.array([grid.anneal(random, overlap_cost) for _ in range(starts)])
        costs, overlaps = grid.rate(layouts)
        if not overlaps.all():
            cells = layouts[np.lexsort((costs, overlaps))[0]]
            lanes = [np.unique(axis[cells], return_inverse=True)[1] for axis in (grid.x, grid.y)]
            return np.column_stack(lanes)
    return None


class _BoxGrid:
    def __init__(self, groups: list[int], links: list[tuple[int, int]]) -> None:
        self.count = len(groups)
        self.groups = np.array(groups)
        self.columns = math.ceil(math.sqrt(1.75 * self.count))
        self.rows = math.ceil(1.5 * self.count / self.columns)
        self.y, self.x = np.divmod(np.arange(self.rows * self.columns), self.columns)
        self.size = len(self.x)
        self.moves = np.array(list(self.permutations()))
        self.source, self.target = np.array(links, dtype=int).reshape(-1, 2).T
        self.pairs = np.triu_indices(len(links), 1)
        self.order = np.argsort(self.groups, kind="stable")
        self.starts = np.unique(self.groups[self.order], return_index=True)[1]

        # Tables over lines, where line a * size + b runs from cell a to cell b.
        a, b = np.divmod(np.arange(self.size**2), self.size)
        dx, dy = self.x[b] - self.x[a], self.y[b] - self.y[a]
        self.length = abs(dx) + 0.8 * abs(dy) + ASKEW * (dx * dy != 0)
        self.length += LEFTWARD * ((dx < 0) + 0.5 * (dy < 0))
        px, py = self.x - self.x[a, None], self.y - self.y[a, None]
        side = dx[:, None] * py - dy[:, None] * px
        along, squared = dx[:, None] * px + dy[:, None] * py, (dx**2 + dy**2)[:, None]
        self.through = (along > 0) & (along < squared) & (side**2 < 0.15 * squared)
        sign = np.sign(side).astype(np.int8)
        straddles = sign[:, a] * sign[:, b] < 0
        self.crosses = (straddles & straddles.T).ravel()

    def rate(self, cells: Array) -> tuple[Array, Array]:
        """The cost and the overlap of frames, for layouts in rows that give each box's cell."""
        lines = cells[:, self.source] * self.size + cells[:, self.target]
        first, second = (lines[:, side] for side in self.pairs)
        crossings = self.crosses[first * self.size**2 + second].sum(1)
        passed = np.take_along_axis(self.through[lines].sum(1, dtype=np.int16), cells, 1).sum(1)
        x, y = self.x[cells][:, self.order], self.y[cells][:, self.order]
        left, top = (np.minimum.reduceat(v, self.starts, 1)[..., None] for v in (x, y))
        right, bottom = (np.maximum.reduceat(v, self.starts, 1)[..., None] for v in (x, y))
        framed = (self.x >= left) & (self.x <= right) & (self.y >= top) & (self.y <= bottom)
        claims = framed.sum(1, dtype=np.int16)
        cost = (
            self.length[lines].sum(1)
            + CROSSING * crossings
            + THROUGH_BOX * passed
            + FRAME_CELL * claims.sum(1)
            + PICTURE_CELL * (np.ptp(x, axis=1) + 1) * (np.ptp(y, axis=1) + 1)
        )
        return cost, np.maximum(claims - 1, 0).sum(1)

    def anneal(self, random: np.random.Generator, overlap_cost: float) -> Array:
        cells = random.permutation(self.size)[: self.count]
        for temperature in np.geomspace(4, 0.4, STEPS_PER_BOX * self.count):
            trials = self.moves[random.choice(len(self.moves), TRIALS)][:, cells]
            trials[0] = cells
            costs, overlaps = self.rate(trials)
            noise = temperature * random.gumbel(size=TRIALS)
            cells = trials[np.argmin(costs + overlap_cost * overlaps - noise)]
        return cells

    def permutations(self) -> Iterator[Array]:
        """Ways to move cells. Whole blocks move too, or a group could never leave its place."""
        cells = np.arange(self.size).reshape(self.rows, self.columns)
        for pair in combinations(range(self.size), 2):
            swapped = cells.flatten()
            swapped[list(pair)] = pair[::-1]
            yield swapped
        spans = (starmap(slice, combinations(range(n + 1), 2)) for n in cells.shape)
        for block, axis in product(product(*spans), (0, 1)):
            part = cells[block]
            if part.shape[axis] == 1:
                continue
            rolled = [np.roll(part, by, axis) for by in range(1, part.shape[axis])]
            for changed in [*rolled, np.flip(part, axis)]:
                moved = cells.copy()
                moved[block] = changed
                yield moved.ravel()
