"""A timetable and a tape's nodes as the arrays of words that kernels/trials.py reads."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from dftgraph.engines.compiled.assembly import Program, ProgramLine, When, parts
from dftgraph.engines.compiled.assembly.layout import Buffer, WordArray
from dftgraph.engines.compiled.kernels import trials
from dftgraph.engines.compiled.kernels.trials import Items, Layout, Sampling, Table
from dftgraph.engines.compiled.states import NodeArrays
from dftgraph.engines.stretch import Probes, Tape
from dftgraph.engines.timetable import NEVER, OFF, Timetable
from dftgraph.nodes import Array, Stimulus
from dftgraph.plan import Task


class Words(WordArray):
    """One that will begin with a header of this type."""

    def __init__(self, header: type[Any]) -> None:
        super().__init__(sum(2 if kind is Items else 1 for kind in header.__annotations__.values()))

    def numbers(self, values: Array | Sequence[int]) -> Items:
        return Items(self.words(values), np.size(values))

    def records(self, records: Sequence[tuple[Any, ...]]) -> Items:
        return Items(self.table(records), len(records))

    def finished(self, header: tuple[Any, ...]) -> Array:
        code, first = self.code(), np.hstack(header)
        code[: len(first)] = first
        return code


class PackedTable(NamedTuple):
    words: Array
    patterns: Array
    blank: Array  # `progress` before the first step
    since: int  # these three are places in `progress`, as in `Table`
    frames: int
    switches: int

    def progress(self, held: Sequence[int], since: Sequence[int], done: int) -> Array:
        progress = self.blank.copy()
        if done or any(held):
            progress[trials.DONE] = done
            progress[trials.HELD : self.frames] = [*held, *since]
        return progress


def packed_table(timetable: Timetable, read: Sequence[Buffer], on_read: Array) -> PackedTable:
    """`read` has the buffer of each reading, and `on_read` the instructions that fill those."""
    triggers, showings = len(timetable.conditions), len(timetable.showings)
    since = trials.HELD + triggers
    frames = since + triggers
    active = frames + showings
    switches = active + showings
    blank = np.zeros(switches + 2 * (trials.MAX_SWITCHES + triggers), np.int64)
    blank[trials.IS_BLANK], blank[since:frames], blank[frames:active] = 1, NEVER, OFF
    words = Words(Table)
    header = Table(
        showings=words.records(timetable.showings),
        conditions=words.records(timetable.conditions),
        readings=words.records([reading for _, reading in timetable.readings]),
        read_rows=words.records([buffer.as_rows() for buffer in read]),
        on_read=words.numbers(on_read),
        since=since,
        frames=frames,
        active=active,
        switches=switches,
    )
    return PackedTable(words.finished(header), timetable.patterns, blank, since, frames, switches)


def addresses(lines: Iterable[ProgramLine]) -> Array:
    return np.array([line.address for line in lines], np.int64)


NO_LAYOUT = Words(Layout).finished(Layout(*[Items(0, 0)] * 4))
NO_TABLE = packed_table(Timetable(NEVER, {}, (), np.zeros(0)), (), addresses(()))
NO_TABLE.blank[trials.NEXT_CHANGE] = NEVER  # so that it leaves the stimuli as they are
NO_TAPE = Tape(Probes({}), 0, 1, np.dtype(np.float32))


class TrialWords:
    """Those of one program. It keeps them for as long as the timetable or the probes exist."""

    def __init__(
        self,
        tasks: Mapping[str, Task],
        program: Program,
        nodes: Mapping[str, NodeArrays],
        code: Array,
        on_show: Array,
    ) -> None:
        self.tasks, self.program = tasks, program
        self.read_lines = [line for line in program.lines if line.when is When.READ]
        self.on_read = {
            ln.operation.node: self._on_read([ln.operation.node]) for ln in self.read_lines
        }
        self.tables: WeakKeyDictionary[Timetable, PackedTable] = WeakKeyDictionary()
        self.samplings: WeakKeyDictionary[Probes, Array] = WeakKeyDictionary()

        words, gains = Words(Layout), program.arena.zero_in_update_1
        stimuli = sorted(name for name, task in tasks.items() if isinstance(task.node, Stimulus))
        states = [nodes[name].holding for name, task in tasks.items() if task.may_run_away]
        header = Layout(
            on_show=words.numbers(on_show),
            stimuli=words.records([words.numbers(self._sites(name)) for name in stimuli]),
            may_run_away=words.records([buffer.as_rows() for own in states for buffer in own]),
            zero_in_update_1=words.numbers([word for at in gains for word in (at, code[at])]),
        )
        self.layout = words.finished(header)

    def table(self, timetable: Timetable) -> PackedTable:
        if (table := self.tables.get(timetable)) is None:
            names = [name for name, _ in timetable.readings]
            read = [self._readable(name) for name in names]
            table = self.tables[timetable] = packed_table(timetable, read, self._on_read(names))
        return table

    def sampling(self, probes: Probes) -> Array:
        if (sampling := self.samplings.get(probes)) is None:
            words = Words(Sampling)
            nodes = words.records([words.numbers(self._sites(name)) for name in probes.shapes])
            header = Sampling(words.numbers(self._on_read(probes.shapes)), nodes)
            sampling = self.samplings[probes] = words.finished(header)
        return sampling

    def _on_read(self, names: Iterable[str]) -> Array:
        wanted = set(names)
        return addresses(line for line in self.read_lines if line.operation.node in wanted)

    def _readable(self, name: str) -> Buffer:
        return self.program.once(
            parts.readable, self.program.results[name][self.tasks[name].node.recorded]
        )

    def _sites(self, name: str) -> Array:
        return self._readable(name).site_addresses(self.tasks[name].context.dims)
