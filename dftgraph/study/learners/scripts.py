"""A trial's events and triggers as the data that a simulation takes."""

import math

from dftgraph.engines.timetable import UNTIL, WHEN, WHILE, Condition, Reading
from dftgraph.measures.rings import ring_of
from dftgraph.model import Model
from dftgraph.model.events import checked_event
from dftgraph.nodes import ThresholdTime
from dftgraph.simulation.builds import Build
from dftgraph.simulation.trial_run import Script
from dftgraph.study.design.trials import Trial, Trigger

MOST_KEPT = 10_000
RULES = {"when": WHEN, "while": WHILE}


def script_for(trial: Trial, build: Build, ms_before: float) -> Script:
    """`ms_before` have passed since the last reset, from which a `threshold_time` counts."""
    parts = trial.events, trial.reactions, trial.until
    # Trials share these tuples if they are alike. A list could change, and so is never kept.
    key = (*map(id, parts), ms_before) if type(parts[0]) is type(parts[1]) is tuple else None
    if key in build.scripts:
        script: Script = build.scripts[key][0]
        return script
    script = _script(trial, build.model, ms_before)
    if key:
        if len(build.scripts) == MOST_KEPT:
            build.scripts.clear()
        build.scripts[key] = script, parts  # which keeps their ids in use
    return script


def triggers_of(trial: Trial) -> list[tuple[Trigger, int]]:
    """Each with its rule. Those of the reactions come first."""
    triggers = [(reaction.trigger, RULES[reaction.rule]) for reaction in trial.reactions]
    return [*triggers, (trial.until, UNTIL)] if trial.until else triggers


def _script(trial: Trial, model: Model, ms_before: float) -> Script:
    """A trigger never holds for nodes that are lost."""
    conditions, readings = [], []
    for number, (trigger, rule) in enumerate(triggers_of(trial)):
        nodes = [name for name in trigger.node if name in model.nodes]
        low = -math.inf if trigger.above is None else trigger.above
        high = math.inf if trigger.below is None else trigger.below
        turn = 0.0
        if nodes and math.isfinite(high - low) and (ring := ring_of(model, nodes[0])):
            turn, high = ring.length, float(ring.arc(low, low, high)[1])
        conditions.append(Condition(low, high, turn, max(model.steps_in(trigger.for_ms), 1), rule))
        for name in nodes:
            is_time = isinstance(model.nodes[name], ThresholdTime)
            readings.append((name, Reading(number, ms_before, model.ms_per_step if is_time else 0)))
    events = [checked_event(event, model) for event in trial.events]
    reactions = [checked_event(reaction.event, model) for reaction in trial.reactions]
    return Script(events, reactions, conditions, readings)
