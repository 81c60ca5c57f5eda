"""The figure of looking over the time of a trial."""

import numpy as np
from dftgraph_wolves.design import SHARE, LookingPhase
from dftgraph_wolves.looks import Looked

from dftgraph.extending import Array, Curves


def looking_curves(trials: list[Looked], phase: LookingPhase) -> Curves:
    """Looks to an object over time: by its role if there are targets, or else by its position.

    A line has the same trials throughout. One that has ended has no look.
    """
    by_role = any(each.trial.targets for each in trials)
    longest = max(each.looks.shape[1] for each in trials)
    lines: dict[str, list[Array]] = {key: [] for key in ("a target", "a foil", *phase.positions)}
    for each in trials:
        looks = np.pad(each.looks, [(0, 0), (0, longest - each.looks.shape[1])])
        if not by_role:
            for position, on in zip(each.positions, looks, strict=True):
                lines.setdefault(position, []).append(on)
        elif each.trial.targets:
            lines["a target"] += list(looks[each.is_target])
            lines["a foil"] += list(looks[~each.is_target])
    means = {key: np.mean(own, axis=0) for key, own in lines.items() if own}
    ms = trials[0].ms_per_step
    return Curves("probability of looking", ms, means, phase.words_ms, "a word", limits=SHARE)
