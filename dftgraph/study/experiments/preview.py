"""What can be said of a study before it runs."""

from datetime import timedelta
from typing import NamedTuple

from dftgraph.errors import Notice
from dftgraph.report.text import TextTable
from dftgraph.study.design.trials import is_contingent
from dftgraph.study.experiments.trial_list import trials_table
from dftgraph.study.running.cells import Running, Version
from dftgraph.study.running.processes import cores
from dftgraph.study.running.run import Run
from dftgraph.study.running.running_time import seconds_for
from dftgraph.study.setup.study import Study


class Preview(NamedTuple):
    trials: TextTable  # of one participant
    is_contingent: bool  # whether they depend on the responses
    measures: list[str]
    notices: list[Notice]
    n: int  # participants per condition
    jobs: int
    duration: timedelta  # an estimate for all participants, on so many jobs


def preview(study: Study, condition: str | None, participant: int) -> Preview:
    """Refuse a study's mistakes, list one participant's trials, and estimate the running time."""
    Running(participants=[participant])  # which checks the number
    run, setup = Run([Version({}, study)], Running()), study.setup(condition, participant)
    title = f"Participant {participant} of the condition {setup.condition}"
    seconds = len(run.numbers) * seconds_for([cell.job(1) for cell in run.cells]) / cores()
    return Preview(
        trials=trials_table(setup, setup.trials(participant, 0), title),
        is_contingent=is_contingent(setup.script(participant, 0)),
        measures=list(run.checked.measures),
        notices=run.checked.notices,
        n=len(run.numbers),
        jobs=cores(),
        duration=timedelta(seconds=max(round(seconds), 1)),
    )
