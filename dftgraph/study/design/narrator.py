"""How a paradigm tells the viewer what is going on, in the study's own names."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dftgraph.measures.quantities import Matrix
from dftgraph.model import Event, Model
from dftgraph.simulation import Simulation
from dftgraph.study.design.trials import Trial


class Named(NamedTuple):
    """Something that a study shows and has a name for, such as a card or a hiding place.

    Attributes:
        stimulus: The name that its events carry.
        name: What the study calls it.
        position: Its place along the dimensions that identify it, in their units.
    """

    stimulus: str
    name: str
    position: Mapping[str, float]

    def is_shown_by(self, event: Event) -> bool:
        """Test whether an event shows this thing.

        Args:
            event: The event. Its position along any other dimension does not matter.

        Returns:
            True if the event has this stimulus and this position.
        """
        return event.stimulus == self.stimulus and self.position.items() <= event.position.items()


def name_of(event: Event, names: Sequence[Named]) -> str | None:
    """Find what a study calls the thing that an event shows.

    Args:
        event: The event.
        names: The things that have names, as `Narrator.names` gives them.

    Returns:
        The name of the first one that the event shows, or None if it shows none of them.
    """
    return next((each.name for each in names if each.is_shown_by(event)), None)


class Narrator:
    """What the viewer says about a paradigm's trials. No result depends on it.

    Override any of its methods, and make an instance the paradigm's `narrator`.
    """

    def caption(self, trial: Trial) -> str:
        """Describe a trial for the menu of trials.

        Args:
            trial: One of the paradigm's own trials.

        Returns:
            One line. By default it lists the trial's labels.
        """
        return ", ".join(f"{key} {v}" for key, v in trial.labels.items() if v not in ("", None))

    def names(self, trial: Trial, model: Model) -> Sequence[Named]:
        """Say what this participant's stimuli are called.

        Args:
            trial: One of the paradigm's own trials.
            model: The model that is running.

        Returns:
            The things whose names label events, and places on axes. By default, none.
        """
        return ()

    def maps(self, trial: Trial, simulation: Simulation) -> Mapping[str, Matrix]:
        """Show the present state as labelled tables, such as what has been learned.

        Args:
            trial: One of the paradigm's own trials.
            simulation: The running simulation, from which any node may have been removed.

        Returns:
            The tables by title. By default, none.
        """
        return {}
