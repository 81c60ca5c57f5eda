"""The order of one participant's trials: shuffled blocks, with no immediate repeat if so asked."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from dftgraph_wolves.arrangement import shuffled
from dftgraph_wolves.design import Listed, LookingPhase

from dftgraph import InputError

MAX_SHUFFLES = 10_000


class TrialOrder:
    """Gives each run of each phase in turn. `immediate_repeats` also holds where two runs meet."""

    def __init__(self, listed: Sequence[Listed], phases: Mapping[str, LookingPhase]) -> None:
        self.listed, self.phases = listed, phases
        self.latest: Listed | None = None
        self.blocks: dict[str, dict[str, list[Listed]]] = {name: {} for name in phases}
        for trial in listed:
            self.blocks[trial.phase].setdefault(trial.block, []).append(trial)
        self.barred_ends = self._barred_ends()

    def draw(self, name: str, repeat: int, random: np.random.Generator) -> list[Listed]:
        """The trials of the phase `name` when it runs for the `repeat`th time."""
        if self.phases[name].keep_order:
            order = [trial for trial in self.listed if trial.phase == name]
            self.latest = order[-1] if order else self.latest
            return order
        order = []
        for block, trials in self.blocks[name].items():
            order += self._shuffle(trials, self.barred_ends[name, repeat, block], random)
            self.latest = order[-1]
        return order

    def _shuffle(
        self, trials: list[Listed], barred_ends: set[Hashable], random: np.random.Generator
    ) -> list[Listed]:
        name = trials[0].phase
        before = [self.latest] if self.latest else []
        # Shuffling afresh makes every allowed order equally likely; mending an order would not.
        for _ in range(MAX_SHUFFLES):
            drawn = shuffled(trials, random)
            if self._content(drawn[-1]) in barred_ends:
                continue
            neighbours = pairwise(map(self._content, before + drawn))
            if self.phases[name].immediate_repeats or all(a != b for a, b in neighbours):
                return drawn
        raise InputError(
            f"{MAX_SHUFFLES:,} shuffles of {name!r} all had an immediate repeat, within a block "
            "or where it meets another. Allow repeats, or divide the trials into other blocks.",
            trials[0].at,
        )

    def _content(self, trial: Listed) -> Hashable:
        """What makes two trials the same, whatever their positions and their order of words."""
        phase = self.phases[trial.phase]
        objects = sorted(name for name in trial.objects if name)
        return tuple(objects), tuple(sorted(trial.words)), phase.foils, phase.recall

    def _barred_ends(self) -> dict[tuple[str, int, str], set[Hashable]]:
        """By phase, repeat and block: the trials with which the next block has to begin."""
        barred = {}
        forced: set[Hashable] = set()
        for name, phase in reversed(list(self.phases.items())):
            next_phase = forced
            for repeat in range(phase.repeat, 0, -1):
                if phase.until:  # so any repeat may be the last
                    forced = forced | next_phase
                for block, trials in reversed(self.blocks[name].items()):
                    barred[name, repeat, block] = forced
                    forced = set() if phase.immediate_repeats else self._forced(trials, forced)
        return barred

    def _forced(self, trials: list[Listed], barred_ends: set[Hashable]) -> set[Hashable]:
        """A block has to begin with a trial that needs every other one of the places open to it."""
        forced = set()
        for content, count in Counter(map(self._content, trials)).items():
            places = len(trials) - 1 if content in barred_ends else len(trials)
            if 2 * count - 1 == places:
                forced.add(content)
        return forced
