"""What one participant is shown, as a table of text."""

from dftgraph.model import Event
from dftgraph.report.text import TextTable, as_text, table_of
from dftgraph.study.design.paradigm import Row
from dftgraph.study.design.trials import Trial, Trigger
from dftgraph.study.setup.study import Setup


def trials_table(setup: Setup, trials: list[Trial], title: str) -> TextTable:
    rows: list[Row] = []
    for count, trial in enumerate(trials, 1):
        shown = [_event(event) for event in trial.events]
        shown += [
            f"{_event(event)} {rule} {_trigger(when)}" for event, when, rule in trial.reactions
        ]
        rows.append(
            {"trial": str(count)}
            | {key: as_text(value) for key, value in trial.labels.items()}
            | {
                "ms": f"{trial.duration_ms:g}",
                "until": _trigger(trial.until) if trial.until else "",
            }
            | {"events": "; ".join(shown)}
        )
    first = dict.fromkeys(
        [key for row in rows for key in row if key not in ("ms", "until", "events")], ""
    )
    own = ", ".join(f"{key} = {as_text(value)}" for key, value in setup.own.items())
    return table_of(title + (own and f", with {own}"), [first | row for row in rows], "")


def _event(event: Event) -> str:
    place = "".join(f" {dim}={centre:g}" for dim, centre in event.position.items())
    return f"{event.stimulus}{place} {event.onset_ms:g}-{event.onset_ms + event.duration_ms:g}"


def _trigger(trigger: Trigger) -> str:
    bounds = [
        f"{key} {value:g}"
        for key in ("above", "below")
        if (value := getattr(trigger, key)) is not None
    ]
    held = f" for {trigger.for_ms:g} ms" if trigger.for_ms else ""
    return f"{', '.join(trigger.node)} {' and '.join(bounds)}{held}"
