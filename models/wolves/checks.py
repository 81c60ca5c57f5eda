"""Mistakes in the design of a looking study that show only beside its model and measures."""

from typing import Any

from dftgraph_wolves.design import LookingDesign
from dftgraph_wolves.looks import MEASURES
from dftgraph_wolves.places import check_places, places_of
from dftgraph_wolves.recall import recall_nodes

from dftgraph import InputError, Model
from dftgraph.extending import locate, unknown


def check_design(design: LookingDesign, written: Any, model: Model) -> None:
    """Refuse the first mistake. `written` gives it its line."""
    for name in ("space", "word"):
        if name not in model.dimensions:
            problem = f"a looking study needs a model with a {name!r} dimension"
            raise InputError(problem, locate(written, "trials"))
    earlier: list[str] = []
    for name, phase in design.phases.items():
        if phase.restore and phase.restore not in earlier:
            problem = unknown("earlier phase", phase.restore, earlier)
            raise InputError(problem, locate(written, "phases", name, "restore"))
        if phase.until and phase.blocks().limits:
            phase.until.require_shares(locate(written, "phases", name, "until"))
        _check_positions(name, design, written, model)
        if phase.recall and not recall_nodes(model):
            problem = "recall needs a field that binds the word to a feature of the objects"
            raise InputError(problem, locate(written, "phases", name, "recall"))
        for measure in phase.score:
            MEASURES.find(measure, locate(written, "phases", name, "score"))
        earlier.append(name)


def _check_positions(phase: str, design: LookingDesign, written: Any, model: Model) -> None:
    places, at = places_of(design, model), locate(written, "phases", phase, "positions")
    for layout in design.phases[phase].layouts:
        for position in layout.positions:
            if position not in places:
                raise InputError(unknown("position", position, places), at)
            if f"look.{position}" not in model.nodes:
                raise InputError(f"the model has no node look.{position} to read looks", at)
        used = {position: places[position] for position in layout.positions}
        check_places(model, used, locate(written, "places") or at)
