"""How long a participant takes, judged from its first trials."""

import math
import statistics
import time
from collections.abc import Sequence
from contextlib import suppress

from dftgraph.errors import DivergenceError
from dftgraph.simulation.builds import Builds
from dftgraph.study.design.trials import run_trials
from dftgraph.study.running.jobs import Job

JOBS_TO_TRY, SECONDS_TO_TRY = 6, 1.0


def seconds_for(jobs: Sequence[Job]) -> float:
    """The time that these participants take on one core, judged from a few of them."""
    tried = jobs[:: math.ceil(len(jobs) / JOBS_TO_TRY)]
    return len(jobs) * statistics.fmean(map(_seconds_for, tried))


def _seconds_for(job: Job) -> float:
    """Trials beyond those that were tried count at their full length."""
    setup = job.setup
    builds = Builds()
    with suppress(DivergenceError):
        job.begin(builds)(setup.trials(job.participant, job.seed)[0])  # which loads the engine
    planned = [trial.steps(setup.model) for trial in setup.trials(job.participant, job.seed)]
    start, done = time.perf_counter(), 0
    respond = job.begin(None if setup.own else builds)
    ready = time.perf_counter()
    with suppress(DivergenceError):
        for number, each in enumerate(
            run_trials(setup.script(job.participant, job.seed), respond), 1
        ):
            done += each.steps(setup.model)
            if (spent := time.perf_counter() - ready) > SECONDS_TO_TRY:
                return ready - start + spent * (1 + sum(planned[number:]) / done)
    return time.perf_counter() - start
