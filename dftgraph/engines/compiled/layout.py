"""Where arrays lie in the engine's one block of memory."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.vectors import LANES, TILE_ROWS, WIDE
from dftgraph.nodes import Array
from dftgraph.nodes.dimensions import Dims, align, shape_of


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


class Buffer(NamedTuple):
    """Rows along the last dimension, each padded to whole vectors."""

    address: int
    dims: Dims

    @property
    def sites(self) -> int:
        return self.dims[-1].sites if self.dims else 1

    @property
    def width(self) -> int:
        return rounded_up(self.sites, WIDE)

    @property
    def rows(self) -> int:
        return math.prod(shape_of(self.dims[:-1]))

    @property
    def size(self) -> int:
        return self.rows * self.width

    @property
    def tiles(self) -> tuple[int, int]:
        """How many bands and columns of tiles the last two dimensions have."""
        return -(-self.dims[-2].sites // TILE_ROWS), -(-self.sites // LANES)

    def row_addresses(self) -> Array:
        return (self.address + self.width * np.arange(self.rows)).reshape(shape_of(self.dims[:-1]))

    def site_addresses(self, order: Dims) -> Array:
        """The address of each site, with axes in `order`."""
        sites = self.row_addresses()[..., None] + np.arange(self.sites)
        return align(sites.reshape(shape_of(self.dims)), self.dims, order)

    def fills_rows_of(self, other: "Buffer") -> bool:
        """Whether this gives a vector for each row of `other`, or else a scalar."""
        return bool(self.dims) and self.dims[-1] == other.dims[-1]

    def addresses_for(self, other: "Buffer") -> Array:
        """For each row of `other`, the address of the vector or scalar that is spread over it."""
        leading = other.dims[:-1]
        if self.fills_rows_of(other):
            addresses = align(self.row_addresses(), self.dims[:-1], leading)
        else:
            addresses = self.site_addresses(leading)
        return np.broadcast_to(addresses, shape_of(leading)).ravel()

    def view(self, memory: Array, order: Dims) -> Array:
        """The sites as an array that can be written to, with axes in `order`."""
        rows = memory[self.address :][: self.size].reshape(*shape_of(self.dims[:-1]), self.width)
        sites = rows[..., : self.sites].reshape(shape_of(self.dims))
        return sites.transpose([self.dims.index(dim) for dim in order])


class Arena:
    """Hands out addresses in memory, which holds floats, and in code, which holds integers."""

    def __init__(self) -> None:
        self.size = self.code_size = LANES  # address 0 stands for "none", and holds zeros
        self.slack = WIDE  # kernels may read past the end of an array, and ignore what they find
        self._floats: list[tuple[int, Array]] = []
        self._integers: list[Array] = [np.zeros(LANES, np.int64)]
        self._free: dict[int, list[int]] = {}
        self._scratch: dict[tuple[str, int], int] = {}

    def reserve(self, size: int) -> int:
        address = self.size
        self.size += rounded_up(size, LANES)
        return address

    def floats(self, values: Array | Sequence[float]) -> int:
        array = np.asarray(values, np.float32).ravel()
        self._floats.append((self.reserve(array.size), array))
        return self._floats[-1][0]

    def integers(self, values: Array | Sequence[int]) -> int:
        self._integers.append(np.asarray(values, np.int64).ravel())
        self.code_size += self._integers[-1].size
        return self.code_size - self._integers[-1].size

    def buffer(self, dims: Dims, contents: Array | None = None) -> Buffer:
        layout = Buffer(0, dims)
        if contents is None:
            return Buffer(self.reserve(layout.size), dims)
        rows = np.reshape(contents, (layout.rows, layout.sites))
        return Buffer(self.floats(np.pad(rows, [(0, 0), (0, layout.width - layout.sites)])), dims)

    def scratch(self, purpose: str, size: int) -> int:
        """Space that all instructions share for one purpose."""
        if (purpose, size) not in self._scratch:
            self._scratch[purpose, size] = self.reserve(size)
        return self._scratch[purpose, size]

    def borrow(self, dims: Dims) -> Buffer:
        """The space that was given back last, which is the likeliest to be in cache."""
        free = self._free.get(Buffer(0, dims).size)
        return Buffer(free.pop(), dims) if free else self.buffer(dims)

    def give_back(self, buffer: Buffer) -> None:
        self._free.setdefault(buffer.size, []).append(buffer.address)

    def allocate(self) -> tuple[Array, Array]:
        block = np.zeros(self.size + self.slack + LANES, np.float32)
        memory = block[-block.ctypes.data // 4 % LANES :]  # aligned to a vector
        for address, values in self._floats:
            memory[address : address + values.size] = values
        return memory, np.concatenate(self._integers)
