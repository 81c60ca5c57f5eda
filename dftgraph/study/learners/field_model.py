"""The learner that a study has unless it is given another: its field model."""

from collections.abc import Mapping

from dftgraph.model import Model, Variant
from dftgraph.nodes import Node
from dftgraph.simulation import Simulation
from dftgraph.study.design.trials import Respond
from dftgraph.study.learners.learner import Learner, LearnerContext
from dftgraph.study.learners.player import Player


class FieldModel(Learner):
    """It has no parameters of its own, since all its values are those of the study's model."""

    def begin(self, context: LearnerContext) -> Respond:
        return player_for(context).play

    def nodes_of(self, model: Model) -> Mapping[str, Node]:
        return model.nodes


def player_for(context: LearnerContext) -> Player:
    """The field model at rest, with the noise of this participant."""
    simulation = Simulation(
        Variant(lesions=context.lesions).apply(context.model),
        seed=context.seed,
        participant=context.participant,
        engine=context.engine,
        watch=[name for name in context.follow if name in context.model.nodes],
    )
    return Player(simulation, context.follow, context.lesions, context.model)
