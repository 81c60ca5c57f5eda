"""What a trial of a looking study shows, as its paradigm tells a learner or a panel."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dftgraph_wolves.design import Listed, LookingPhase
from dftgraph_wolves.items import Items

# A learner without a gaze answers each trial with a course of this name, which holds its chance of
# choosing each of the trial's objects.
CHOICE = "choice"


class Shown(NamedTuple):
    """The `detail` of a trial. Its code is part of the fingerprint of the baselines."""

    listed: Listed
    items: Items
    phase: LookingPhase  # with the trial's own positions and times
    repeat: int  # of its phase, from 1
    known: Mapping[str, float]  # the words that are known from the start, and how well
    teaches: bool  # whether a baseline learns from it, which it does unless the phase is a test
    taught: Sequence[str]  # the objects of all the trials that it learns from, and the known ones

    @property
    def objects(self) -> list[str]:
        """Those on display from the first position on, or those on offer for recall."""
        return [name for name in self.listed.objects if name]

    @property
    def said(self) -> list[tuple[str, tuple[float, float]]]:
        """Each word with its span in ms. A single word is said in every span."""
        words, spans = list(self.listed.words), self.phase.words_ms
        return list(zip(words * (len(spans) if len(words) == 1 else 1), spans, strict=False))


def placed_objects(shown: Shown) -> dict[str, str]:
    """The object at each position that has one."""
    if shown.phase.recall:
        return {}
    pairs = zip(shown.phase.positions, shown.listed.objects, strict=True)
    return {position: name for position, name in pairs if name}
