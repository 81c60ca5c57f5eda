"""When a phase that repeats has gone on for long enough."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from pydantic import model_validator

from dftgraph.errors import InputError, Location
from dftgraph.measures.quantities import Quantity, Split, not_a_share
from dftgraph.measures.rings import Ring
from dftgraph.measures.statistics import mean
from dftgraph.nodes.values import Count
from dftgraph.study.design.paradigm import Scores
from dftgraph.study.design.trials import Bounds


class Criterion(Bounds):
    """The rule that ends a phase that repeats, such as habituation.

    It is met when the mean of a measure over the latest trials lies within the bounds. A trial
    without a value counts against it. At least one bound must be given.

    Attributes:
        measure: The name of the measure.
        above: The mean must be higher than this, in the measure's units.
        below: The mean must be lower than this.
        last: How many of the latest trials to average.
        of_first: If given, the bounds are shares of the mean of so many first trials. Those never
            count among the latest.
    """

    measure: str
    last: Count = 1
    of_first: Count | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if problem := self.problem() if self.bounded else "needs `above` or `below`":
            raise ValueError(problem)
        return self

    def problem(self, ring: Ring | None = None) -> str:
        if self.of_first and ring and ring != ring.differences:
            return (
                f"{self.measure!r} is a position on a ring, which has no shares. "
                "Leave out `of_first`, or make the measure an error with `minus`."
            )
        return super().problem(None if self.of_first else ring)

    @property
    def fewest_trials(self) -> int:
        """The number of trials before which the criterion cannot be met."""
        return self.last + (self.of_first or 0)

    def require_shares(self, at: Location | None) -> None:
        """Refuse a percentage as a bound, for a measure that is a share.

        Args:
            at: Where the criterion was written, for the error.
        """
        for bound in (self.above, self.below):
            if bound is not None and bound > 1 and not self.of_first:
                raise InputError(not_a_share(self.measure, bound), at)
        if not self.of_first and (self.above == 1 or self.below == 0):
            problem = "no share lies above 1 or below 0. For all trials, write `above: 0.99`."
            raise InputError(problem, at)

    def met(
        self,
        values: Sequence[float],
        ring: Ring | None = None,
        limits: tuple[float, float] | None = None,
    ) -> bool:
        """Test the criterion. It must hold whatever the latest trials without a value had given.

        Args:
            values: The measure in each trial so far, or NaN.
            ring: The ring on which the values are positions, if they are.
            limits: The lowest and the highest value that a trial can give. Without them, each of
                the latest trials needs a value.

        Returns:
            True if the phase may end.
        """
        if len(values) < self.fewest_trials:
            return False
        latest = values[-self.last :]
        if not any(map(math.isnan, latest)):
            means = [mean(latest, ring)]
        elif limits:
            means = [mean(np.where(np.isnan(latest), limit, latest), ring) for limit in limits]
        else:
            return False
        if not self.of_first:
            return all(self.hold(each, ring) for each in means)
        baseline = mean(values[: self.of_first], ring)
        return baseline != 0 and all(self.hold(each / baseline) for each in means)


class RingCriterion(Criterion):
    """A criterion whose measure may lie on a ring, where `above: 350, below: 10` is an arc.

    The design must therefore ask for its `problem`, once it knows the measure.
    """

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.bounded:
            raise ValueError("needs `above` or `below`")
        return self


@dataclass
class Blocks:
    """The blocks of a phase, which repeat until a criterion is met.

    A loop over it gives the number of each block, from 1. Within the loop, add the measure of each
    trial to `values`.

    Attributes:
        most: The largest number of blocks.
        criterion: What ends the phase earlier, if anything does.
        ring: The ring on which the values are positions, if they are.
        limits: The lowest and the highest value that a trial can give, as for `Criterion.met`.
        values: The measure in each trial so far.
    """

    most: int
    criterion: Criterion | None = None
    ring: Ring | None = None
    limits: tuple[float, float] | None = None
    values: list[float] = field(default_factory=list)

    def __iter__(self) -> Iterator[int]:
        for number in range(1, self.most + 1):
            yield number
            if self.criterion and self.criterion.met(self.values, self.ring, self.limits):
                return

    def score(self, scores: Scores, phase: str, runs: Sequence[tuple[int, list[float]]]) -> None:
        """Add the measures `PHASE_blocks` and `PHASE_reached_criterion` to a participant's scores.

        Args:
            scores: The scores, which are changed in place.
            phase: The name of the phase.
            runs: For each time that the phase ran, its number of blocks and the measure in each of
                its trials. The new measures are means over these runs.
        """
        assert self.criterion
        reached = [self.criterion.met(values, self.ring, self.limits) for _, values in runs]
        scores.add(Split(f"{phase}_blocks", {}), mean([blocks for blocks, _ in runs]))
        scores.add(Split(f"{phase}_reached_criterion", {}), mean(reached))
        scores.quantities[f"{phase}_blocks"] = Quantity("blocks")
        scores.quantities[f"{phase}_reached_criterion"] = Quantity("share", (0, 1))
        if not all(reached):
            scores.notes.append(
                f"some participants ended {phase} at its maximum, short of the criterion. "
                f"They are in every mean, and {phase}_reached_criterion counts them as 0"
            )
