"""The learner that a study has unless it is given another: its field model."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import cast

from dftgraph.errors import DivergenceError
from dftgraph.model import Model, Variant
from dftgraph.nodes import Node
from dftgraph.simulation import Simulation
from dftgraph.simulation.builds import Builds
from dftgraph.study.design.trials import Recorded, Respond, Trial
from dftgraph.study.learners.learner import Learner, LearnerContext
from dftgraph.study.learners.player import Player, play_trials


class FieldModel(Learner):
    """It has no parameters of its own, since all its values are those of the study's model."""

    def begin(self, context: LearnerContext) -> Respond:
        return player_for(context)

    def respond_together(
        self, participants: Sequence[Respond], trials: Sequence[Trial]
    ) -> list[Recorded | DivergenceError]:
        return play_trials(cast(Sequence[Player], participants), trials)

    def nodes_of(self, model: Model) -> Mapping[str, Node]:
        return model.nodes


def player_for(context: LearnerContext) -> Player:
    """The field model at rest, with the noise of this participant."""
    builds, model = context.builds or Builds(), context.model
    if context.lesions:
        lesion = partial(Variant(lesions=context.lesions).apply, model)
        model = builds.of(model, repr(context.lesions), lesion)
    simulation = Simulation(
        model,
        seed=context.seed,
        participant=context.participant,
        engine=context.engine,
        watch=[name for name in context.follow if name in context.model.nodes],
        _builds=builds,
    )
    return Player(simulation, context.follow, context.lesions, context.model)
