"""Running jobs on this machine: in this process, or in worker processes.

Each function takes groups of jobs as it has room for them, and yields (key, outcome) pairs.
"""

import logging
import os
import signal
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from dftgraph.engines.devices import DeviceError, Gpu, Processor
from dftgraph.study.running.groups import Group, Groups
from dftgraph.study.running.jobs import Failure, Outcome, PackedJobs, Worker, failure

Outcomes = Generator[tuple[Any, Outcome], None, None]

TRIES = 3  # for a participant whose worker dies
ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM")
}
# loky would take the models that a worker keeps built for a leak, and start it again and again.
NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}

log = logging.getLogger("dftgraph")


def cores() -> int:
    from loky import cpu_count  # it heeds CPU affinity and container limits

    return int(cpu_count())


def in_process(groups: Groups, worker: Worker) -> Outcomes:
    while group := groups.take(1):
        yield from zip(group.keys, worker.run(group.jobs), strict=True)
        groups.finished(group)


def _run_here(jobs: PackedJobs) -> list[Outcome]:
    return jobs.run(_worker_of_this_process())


@cache
def _worker_of_this_process() -> Worker:
    """The process serves one study or fit, so nothing that it keeps can go out of date."""
    return Worker()


class Processes:
    """Worker processes, which start when they are first needed and stay until `close`.

    Each is a pool of one, so that a death is laid to the right participant.
    """

    def __init__(self, device: Processor) -> None:
        self.device, self.gpus = device, 0
        self.started: dict[Any, int] = {}  # each with its number, by which it has a device
        self.idle: list[Any] = []

    def count(self, jobs: int | None, participants: int) -> int:
        """How many to use if `jobs` are asked for. No two may share a GPU."""
        if not isinstance(self.device, Gpu):
            return jobs or min(cores(), participants)
        if not jobs or jobs == 1:
            return 1
        if not self.gpus:
            with _new_pool({}) as pool:  # so that this process holds no GPU
                self.gpus = pool.submit(self.device.count).result()
            if jobs > self.gpus:
                log.warning("Each job needs a GPU of its own, so there are only %d.", self.gpus)
        return min(jobs, self.gpus)

    def run(self, groups: Groups, count: int) -> Outcomes:
        running: dict[Future[Any], tuple[Any, Group, int]] = {}

        def start(group: Group, tries: int = 1) -> None:
            if not self.idle:
                in_use = {self.started[pool] for pool, _, _ in running.values()}
                number = min(set(range(count + 1)) - in_use)
                self.idle.append(_new_pool(self.device.environment(number)))
                self.started[self.idle[-1]] = number
            pool = self.idle.pop()
            try:
                with _interrupt_held():
                    running[pool.submit(_run_here, PackedJobs.of(group.jobs))] = pool, group, tries
            except BrokenExecutor:  # it has died
                start(group, tries)

        while True:
            while len(running) < count and (waiting := groups.take(count)):
                start(waiting)
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                pool, group, tries = running.pop(future)
                error, first = future.exception(), group.jobs[0].participant
                if isinstance(error, DeviceError):
                    raise error
                if not isinstance(error, BrokenExecutor):
                    self.idle.append(pool)
                    groups.finished(group)
                    outcomes = [failure(error)] * len(group.jobs) if error else future.result()
                    yield from zip(group.keys, outcomes, strict=True)
                elif len(group.jobs) > 1:
                    log.warning("A worker died. Starting %d participants again.", len(group.jobs))
                    groups.try_apart(group)
                elif tries < TRIES:
                    log.warning("A worker died. Starting participant %d again.", first)
                    start(group, tries + 1)
                else:
                    yield group.keys[0], Failure(f"its worker process died {TRIES} times")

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


def _new_pool(environment: dict[str, str]) -> Any:
    # Unlike multiprocessing, loky does not run the user's script again in each worker.
    from loky import ProcessPoolExecutor

    settings = os.getpid(), log.getEffectiveLevel()
    return ProcessPoolExecutor(
        1, initializer=_serve, initargs=settings, env=ONE_THREAD | NO_RESTARTS | environment
    )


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
