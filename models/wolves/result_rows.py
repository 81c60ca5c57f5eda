"""The rows that a looking study adds to trials.csv, and those of looks.csv."""

from typing import Any

from dftgraph_wolves.looks import Chosen, Looked, runs


def trial_row(looked: Looked) -> dict[str, Any]:
    if isinstance(looked, Chosen):
        if not looked.trial.targets:
            return {}
        is_sure, correct = looked.chances.max() == 1, looked.majority()
        chosen = looked.trial.objects[looked.chances.argmax()] if is_sure else ""
        return {"correct": correct, "correct_argmax": correct, "chosen": chosen}
    times = zip(looked.positions, looked.steps.tolist(), strict=True)
    row: dict[str, Any] = {
        f"looking_{position}_s": looked.seconds(steps) for position, steps in times
    }
    row |= {"looking_s": looked.seconds(looked.steps.sum()), "fixations": len(looked.fixations)}
    if looked.trial.targets:
        row |= {
            "target_s": looked.seconds(looked.on_target),
            "distractor_s": looked.seconds(looked.on_foils),
            "correct": looked.majority(),
            "correct_argmax": looked.argmax(),
        }
    return row


def look_rows(trials: list[Looked]) -> list[dict[str, Any]]:
    return [
        {
            "trial": number,
            "phase": looked.trial.phase,
            "start_ms": start * looked.ms_per_step,
            "end_ms": end * looked.ms_per_step,
            "position": looked.positions[index],
            "object": looked.trial.objects[index],
            "is_target": int(looked.is_target[index]) if looked.trial.targets else None,
        }
        for number, looked in enumerate(trials, 1)
        if not isinstance(looked, Chosen)
        for start, end, index in sorted(
            (*span, index) for index, on in enumerate(looked.looks) for span in runs(on)
        )
    ]
