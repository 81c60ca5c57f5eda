"""Where arrays lie in the engine's one block of memory."""

import math
from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.vectors import LANES, WIDE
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
    """Hands out addresses, and takes back those that the rest of a step does not need."""

    def __init__(self) -> None:
        self.size = LANES  # address 0 stands for "none"
        self.slack = WIDE  # kernels may read past the end of an array, and ignore what they find
        self.contents: list[tuple[int, Array]] = []
        self.free: dict[int, list[int]] = {}

    def reserve(self, size: int) -> int:
        address = self.size
        self.size += rounded_up(size, LANES)
        return address

    def constant(self, values: Array | list[float]) -> int:
        array = np.asarray(values, np.float32).ravel()
        self.contents.append((self.reserve(array.size), array))
        return self.contents[-1][0]

    def borrow(self, size: int) -> int:
        """The space that was given back last, which is the likeliest to be in cache."""
        return self.free[size].pop() if self.free.get(size) else self.reserve(size)

    def give_back(self, address: int, size: int) -> None:
        self.free.setdefault(size, []).append(address)

    def allocate(self) -> Array:
        block = np.zeros(self.size + self.slack + LANES, np.float32)
        memory = block[-block.ctypes.data // 4 % LANES :]  # aligned to a vector
        for address, values in self.contents:
            memory[address : address + values.size] = values
        return memory
