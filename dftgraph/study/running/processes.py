"""Running jobs on this machine: in this process, or in worker processes.

Each function takes (key, job) pairs as it has room for them, and yields (key, outcome) pairs.
"""

import logging
import os
import signal
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

from dftgraph.errors import DftError
from dftgraph.study.running.jobs import Failure, Job, Outcome, PackedJob

Jobs = Iterator[tuple[Any, Job]]
Outcomes = Generator[tuple[Any, Outcome], None, None]

TRIES = 3  # for a participant whose worker dies
ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM")
}

log = logging.getLogger("dftgraph")


def cores() -> int:
    from loky import cpu_count  # it heeds CPU affinity and container limits

    return int(cpu_count())


def attempt(job: Job | PackedJob) -> Outcome:
    try:
        return job.run()
    except Exception as error:  # a user's own node may raise anything
        return failure(error)


def failure(error: BaseException) -> Failure:
    plain = isinstance(error, DftError)
    return Failure(str(error) if plain else f"{type(error).__name__}: {error}")


def in_process(jobs: Jobs) -> Outcomes:
    for key, job in jobs:
        yield key, attempt(job)


class Processes:
    """Worker processes, which start when they are first needed and stay until `close`.

    Each is a pool of one, so that a death is laid to the right participant.
    """

    def __init__(self) -> None:
        self.started: list[Any] = []
        self.idle: list[Any] = []

    def run(self, jobs: Jobs, count: int) -> Outcomes:
        running: dict[Future[Any], tuple[Any, Any, Job, int]] = {}

        def start(key: Any, job: Job, tries: int = 1) -> None:
            if not self.idle:
                self.started.append(_new_pool())
                self.idle.append(self.started[-1])
            pool = self.idle.pop()
            try:
                with _interrupt_held():
                    running[pool.submit(attempt, PackedJob.of(job))] = pool, key, job, tries
            except BrokenExecutor:  # it has died
                start(key, job, tries)

        for key, job in islice(jobs, count):
            start(key, job)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                pool, key, job, tries = running.pop(future)
                error = future.exception()
                if not isinstance(error, BrokenExecutor):
                    self.idle.append(pool)
                    yield key, failure(error) if error else future.result()
                elif tries < TRIES:
                    log.warning("A worker died. Starting participant %d again.", job.participant)
                    start(key, job, tries + 1)
                    continue
                else:
                    yield key, Failure(f"its worker process died {TRIES} times")
                for key, job in islice(jobs, 1):
                    start(key, job)

    def close(self) -> None:
        for pool in self.started:
            pool.shutdown(kill_workers=True)


@contextmanager
def _interrupt_held() -> Iterator[None]:
    """A worker that starts in this block inherits the mask, so Ctrl-C cannot hit it mid-import."""
    with ExitStack() as stack:
        if os.name == "posix":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _new_pool() -> Any:
    # Unlike multiprocessing, loky does not run the user's script again in each worker.
    from loky import ProcessPoolExecutor

    level = log.getEffectiveLevel()
    return ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(), level), env=ONE_THREAD)


def _serve(parent: int, level: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends its workers
    if os.name == "posix":
        threading.Thread(target=leave_with_parent, daemon=True).start()
    log.setLevel(level)
    log.addHandler(logging.StreamHandler())
