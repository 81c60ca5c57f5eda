"""A learner is whatever can answer trials: a field model, or a baseline of ten lines."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dftgraph.errors import DivergenceError
from dftgraph.model import Model
from dftgraph.model.lesions import Lesion
from dftgraph.nodes import Node
from dftgraph.nodes.values import Spec
from dftgraph.plan import stream_key
from dftgraph.registry import Registry
from dftgraph.simulation.builds import Builds
from dftgraph.study.design.paradigm import Following
from dftgraph.study.design.trials import Recorded, Respond, Trial


class LearnerContext(NamedTuple):
    """What a learner is told at the start of one participant's session.

    Attributes:
        model: The study's field model, which gives any learner the step length and the dimensions.
        follow: The nodes whose time courses the paradigm will score, as in `Paradigm.follow`.
        seed: A seed that is derived from the study's seed and the condition.
        participant: The participant's number, from 1.
        engine: The name of the engine that a field model should use.
        lesions: The lesions that `model` does not have already, because they have a strength or act
            in some phases only.
        builds: The engines that earlier participants have used, for a field model to use again.
    """

    model: Model
    follow: Mapping[str, Following]
    seed: int
    participant: int
    engine: str
    lesions: tuple[Lesion, ...] = ()
    builds: Builds | None = None

    def random(self) -> np.random.Generator:
        """Make this participant's random generator. Call this once, and keep the result.

        Returns:
            A generator that starts with the same numbers at every call.
        """
        return np.random.default_rng(stream_key(self.seed, self.participant, "learner"))


class Learner(Spec):
    """The base class of whatever answers trials, such as a simple model for comparison.

    A subclass declares its parameters as annotated class attributes, as a node type does, and
    `--set`, `--vary` and `--free` then reach them. Register it with `LEARNERS.register`.
    """

    def begin(self, context: LearnerContext) -> Respond:
        """Start a new participant, who has learned nothing yet.

        Args:
            context: Who the participant is, and which time courses the paradigm needs.

        Returns:
            A function that takes each `Trial` in turn, and returns a `Recorded` of it.
        """
        raise NotImplementedError

    def respond_together(
        self, participants: Sequence[Respond], trials: Sequence[Trial]
    ) -> list[Recorded | DivergenceError]:
        """Answer one trial for each of several participants. By default they are taken in turn.

        Args:
            participants: What `begin` gave for each.
            trials: The next trial of each.

        Returns:
            What happened to each, or the error if its model diverged.
        """
        answers: list[Recorded | DivergenceError] = []
        for respond, trial in zip(participants, trials, strict=True):
            try:
                answers.append(respond(trial))
            except DivergenceError as error:
                answers.append(error)
        return answers

    def nodes_of(self, model: Model) -> Mapping[str, Node]:
        """Say which nodes of the study's model it runs, so that they can be lesioned and recorded.

        Args:
            model: The study's field model.

        Returns:
            The nodes by name. By default none, since the model then only lays out the trials.
        """
        return {}


LEARNERS: Registry[type[Learner]] = Registry("learner")
"""The learners by name. After `@LEARNERS.register("NAME")`, `--model NAME` selects the class."""
