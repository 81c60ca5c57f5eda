"""Where arrays and tables lie in the engine's `memory` and `code`."""

import math
import struct
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dftgraph.engines.compiled.kernels.functions import Stream
from dftgraph.engines.compiled.kernels.rows import Rows
from dftgraph.engines.compiled.kernels.tiles import Tiles
from dftgraph.engines.compiled.kernels.vectors import LANES, TILE_ROWS, WIDE
from dftgraph.nodes import Array
from dftgraph.nodes.dimensions import Dims, align, shape_of


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


class ZeroInUpdate1(float):
    """A gain that the engine sets to zero for the first update after a reset."""


class Buffer(NamedTuple):
    """An array as rows along its last dimension, padded to whole vectors and whole bands."""

    address: int
    dims: Dims

    @property
    def sites(self) -> int:
        return self.dims[-1].sites if self.dims else 1

    @property
    def width(self) -> int:
        # With more dimensions the rows are short, and wide vectors would be mostly padding.
        return rounded_up(self.sites, LANES if len(self.dims) > 2 else WIDE)

    @property
    def rows(self) -> int:
        return math.prod(shape_of(self.dims[:-1]))

    @property
    def size(self) -> int:
        rows = rounded_up(self.rows, TILE_ROWS) if len(self.dims) > 1 else 1
        return rounded_up(rows * self.width, 2 * WIDE)  # as noise is drawn

    def as_rows(self) -> Rows:
        return Rows(self.address, self.rows, self.sites, self.width)

    def as_tiles(self, marks: int = 0) -> Tiles:
        return Tiles(*self.as_rows(), -(-self.rows // TILE_ROWS), -(-self.sites // LANES), marks)

    def row_addresses(self) -> Array:
        return (self.address + self.width * np.arange(self.rows)).reshape(shape_of(self.dims[:-1]))

    def site_addresses(self, order: Dims) -> Array:
        """The address of each site, with axes in `order`."""
        sites = self.row_addresses()[..., None] + np.arange(self.sites)
        return align(sites.reshape(shape_of(self.dims)), self.dims, order)

    def fills_rows_of(self, other: "Buffer") -> bool:
        """Whether this gives a whole row for each row of `other`, or else a single number."""
        return bool(self.dims) and self.dims[-1] == other.dims[-1]

    def addresses_for(self, other: "Buffer") -> Array:
        """For each row of `other`, the address of the row or number that is spread over it."""
        leading = other.dims[:-1]
        if not leading:
            return np.array([self.address])
        if self.fills_rows_of(other):
            addresses = align(self.row_addresses(), self.dims[:-1], leading)
        else:
            addresses = self.site_addresses(leading)
        return np.broadcast_to(addresses, shape_of(leading)).ravel()

    def view(self, memory: Array, order: Dims) -> Array:
        """The sites as an array that can be written to, with axes in `order`."""
        rows = memory[self.address :][: self.rows * self.width].reshape(-1, self.width)
        sites = rows[:, : self.sites].reshape(shape_of(self.dims))
        return sites.transpose([self.dims.index(dim) for dim in order])


class WordArray:
    """An array of 64-bit words in the making, which begins with so many zeros."""

    def __init__(self, reserved: int) -> None:
        self.code_size = 0
        self.zero_in_update_1: list[int] = []
        self.stream_keys: list[int] = []  # the address of each `Stream`
        self._words: list[bytes] = []
        self.words([0] * reserved)

    def words(self, values: Array | Sequence[int]) -> int:
        self._words.append(np.asarray(values, np.int64).tobytes())
        self.code_size += len(self._words[-1]) // 8
        return self.code_size - len(self._words[-1]) // 8

    def table(self, records: Iterable[tuple[Any, ...]]) -> int:
        """The address in `code` of named tuples, each field as the type that it is declared as."""
        address = self.code_size
        for record in records:
            if isinstance(record, Stream):
                self.stream_keys.append(self.code_size)
            for value, kind in zip(record, type(record).__annotations__.values(), strict=True):
                if isinstance(value, tuple):
                    self.table([value])
                    continue
                if isinstance(value, ZeroInUpdate1):
                    self.zero_in_update_1.append(self.code_size)
                self._words.append(struct.pack("d" if kind is float else "q", kind(value)))
                self.code_size += 1
        return address

    def code(self) -> Array:
        return np.frombuffer(bytearray(b"".join(self._words)), np.int64)


class Arena(WordArray):
    """Hands out addresses. In both arrays, the address 0 stands for "none"."""

    def __init__(self) -> None:
        super().__init__(4)  # for `Now`
        self.size = WIDE
        self._floats: dict[bytes, int] = {}
        self._free: dict[int, list[int]] = {}
        self._shared: dict[Hashable, int] = {}

    def reserve(self, size: int) -> int:
        address = self.size
        self.size += rounded_up(size, LANES)
        return address

    def room(self, purpose: str, size: int) -> int:
        """Space that all instructions share for one purpose."""
        if (purpose, size) not in self._shared:
            self._shared[purpose, size] = self.reserve(size)
        return self._shared[purpose, size]

    def floats(self, values: Array | Sequence[float]) -> int:
        """The address of constants in memory. Equal ones are stored once."""
        content = np.asarray(values, np.float32).tobytes()
        if content not in self._floats:
            self._floats[content] = self.reserve(len(content) // 4)
        return self._floats[content]

    def buffer(self, dims: Dims, contents: Array | None = None) -> Buffer:
        layout = Buffer(0, dims)
        if contents is None:
            return Buffer(self.reserve(layout.size), dims)
        padded = np.zeros(layout.size, np.float32)
        layout.view(padded, dims)[...] = contents
        return Buffer(self.floats(padded), dims)

    def with_marks(self, plane: Buffer, value: int = 0) -> Tiles:
        tiles = plane.as_tiles()
        return plane.as_tiles(self.words(np.full(tiles.bands * (tiles.columns + 1), value)))

    def borrow(self, dims: Dims) -> Buffer:
        """The space that was given back last, which is the likeliest to be in the cache."""
        free = self._free.get(Buffer(0, dims).size)
        return Buffer(free.pop(), dims) if free else self.buffer(dims)

    def release(self, buffer: Buffer) -> None:
        self._free.setdefault(buffer.size, []).append(buffer.address)

    def allocate(self) -> tuple[Array, Array]:
        block = np.zeros(self.size + 2 * WIDE, np.float32)  # kernels may read a little past an end
        memory = block[-block.ctypes.data // 4 % 16 :]  # aligned to a line of the cache
        for content, address in self._floats.items():
            memory[address : address + len(content) // 4] = np.frombuffer(content, np.float32)
        return memory, self.code()
