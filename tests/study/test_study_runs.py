"""Long runs lose nothing: real processes are stopped part way, and the same command resumes."""

import errno
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from dftgraph import DftError
from dftgraph.engines import ENGINES
from dftgraph.study import run_study

# A node type of a user's own. While the file `hold` exists, the participants after the third
# stop at their first step and say which process they are in.
PLUGIN = """\
import os, sys, time
from pathlib import Path
from dftgraph.nodes import Node, Port, register

@register("turnstile")
class Turnstile(Node):
    source: Port

    def step(self, inputs, state, context):
        if context.clock == 1:
            if Path("crash").exists():
                os._exit(9)
            if Path("raise").exists():
                raise RuntimeError("out of order")
            while Path("hold").exists() and len(list(Path().glob("out/raw/*/[0-9]*.npz"))) >= 3:
                Path(f"{os.getpid()}.held").write_text(" ".join(sys.modules))
                time.sleep(0.05)
        return 2 * inputs["source"]
"""
MODEL = """\
nodes:
  unit: {type: field, tau: 5, h: 0, noise: 1}
  doubled: {type: turnstile, from: unit}
"""
STUDY = """\
model: unit.yaml
conditions: [first, second]
design:
  trials: {rest: {duration_ms: 200}}
  measures: {level: {node: doubled}}
"""
COMMAND = "study rest.yaml --plugin plugin.py -n 8 --engine numpy --no-report"
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


@pytest.fixture(autouse=True)
def unbroken(cli):
    """The tables of a run in one process that nothing disturbed."""
    for name, text in (("plugin.py", PLUGIN), ("unit.yaml", MODEL), ("rest.yaml", STUDY)):
        Path(name).write_text(text)
    cli(*COMMAND.split(), "-j", 1, "-o", "unbroken")
    return tables("unbroken")


@pytest.fixture
def start():
    """Starts Python with some arguments, and ends whatever is left of it after the test."""

    def end(process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    def run(arguments, **options):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        command = [sys.executable, *arguments.split()]
        process = stack.enter_context(subprocess.Popen(command, start_new_session=True, **output))
        stack.callback(end, process)
        return process

    with ExitStack() as stack:
        yield run


def tables(folder="out"):
    return {path.name: path.read_text() for path in Path(folder).glob("*.csv")}


def saved():
    return {path: path.stat().st_mtime_ns for path in Path().glob("out/raw/*/[0-9]*.npz")}


def until(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def held(count):
    until(lambda: len(list(Path().glob("*.held"))) >= count)
    return [int(path.stem) for path in Path().glob("*.held")]


def ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill-9"])
def test_a_stopped_run_resumes(cli, start, unbroken, stop):
    Path("hold").touch()
    process = start(f"-m dftgraph {COMMAND} -j 2 -o out")
    workers = held(2)
    assert "in use by another run" in cli(*COMMAND.split(), "-o", "out", status=1)
    if stop == signal.SIGINT:
        os.killpg(process.pid, stop)  # as a terminal does
        printed = process.communicate()[0]
        assert process.returncode == 130
        assert "the same command resumes" in printed
        assert "Traceback" not in printed
    else:
        process.kill()
    until(lambda: all(map(ended, workers)))

    before = saved()
    assert 3 <= len(before) < 16
    assert len({path.parent for path in before}) == 2  # both conditions have begun
    Path("hold").unlink()
    assert f"{len(before)} of 16" in cli(*COMMAND.split(), "-j", 1, "-o", "out")
    assert tables() == unbroken
    assert before.items() < saved().items()


def test_a_killed_worker_is_replaced(start, unbroken):
    Path("hold").touch()
    process = start(f"-m dftgraph {COMMAND} -j 2 -o out")
    victim = held(2)[0]
    modules = until(lambda: Path(f"{victim}.held").read_text().split())
    assert not {"pandas", "xarray", "matplotlib"}.intersection(modules)
    os.kill(victim, signal.SIGKILL)
    Path("hold").unlink()
    assert "A worker died" in process.communicate()[0]
    assert process.returncode == 0
    assert tables() == unbroken


def test_a_participant_that_always_kills_its_worker_is_named(cli):
    Path("crash").touch()
    arguments = COMMAND.replace("-n 8", "--participant 2 --condition first").split()
    printed = cli(*arguments, "-j", 2, "-o", "out", status=1)
    assert "first, participant 2: its worker process died 3 times" in printed


def test_failed_participants_are_tried_again(cli, unbroken):
    Path("raise").touch()
    printed = cli(*COMMAND.split(), "-j", 1, "-o", "out", status=1)
    assert "second, participant 8: RuntimeError: out of order" in printed
    assert tables()["participants.csv"].count("failed") == 16
    Path("raise").unlink()
    cli(*COMMAND.split(), "-j", 1, "-o", "out")
    assert tables() == unbroken


def test_a_full_disk_and_a_damaged_file(cli, unbroken, monkeypatch):
    def write_bytes(path, content, write=Path.write_bytes):
        if len(saved()) >= 5:
            write(path, content[:100])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, content)

    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", write_bytes)
        assert "Make room" in cli(*COMMAND.split(), "-j", 1, "-o", "out", status=1)
    assert len(saved()) == 5
    assert not list(Path("out").rglob(".draft*"))
    damaged = min(saved())
    damaged.write_bytes(damaged.read_bytes()[:100])
    assert "4 of 16" in cli(*COMMAND.split(), "-j", 1, "-o", "out")
    assert tables() == unbroken


def test_a_plain_script_with_its_own_node_type(start, unbroken):
    Path("script.py").write_text(
        f"{PLUGIN}\nfrom dftgraph.study import run_study\nprint('once')\n"
        "run_study('rest.yaml', n=8, jobs=2, engine='numpy', output='out', report=False)\n"
    )
    process = start("script.py")
    assert process.communicate()[0] == "once\n"
    assert tables() == unbroken


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(start, unbroken):
    from distributed import Client, LocalCluster

    with LocalCluster(n_workers=0, **LOOPBACK) as cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        worker = f"-m dask worker {address} --host 127.0.0.1 --no-dashboard --no-nanny --nthreads 1"
        for name in ("one", "two"):
            Path(name).mkdir()  # the workers see neither the study nor its folder
        Path("one/hold").touch()
        Path("one/out/raw/held").mkdir(parents=True)
        for number in range(3):
            Path(f"one/out/raw/held/{number}.npz").touch()
        victim, _ = (start(worker, cwd=name, stdout=subprocess.DEVNULL) for name in ("one", "two"))
        client.wait_for_workers(2, timeout=180)
        process = start(f"-m dftgraph {COMMAND} --scheduler {address} -o out")
        until(lambda: saved() and list(Path("one").glob("*.held")))
        assert process.poll() is None
        victim.kill()
        printed = process.communicate()[0]
    assert process.returncode == 0, printed
    assert tables() == unbroken


def test_a_cluster_with_tls_is_given_as_itself(unbroken):
    from distributed import LocalCluster

    secure = LOOPBACK | {"security": True, "protocol": "tls://", "processes": False}
    with LocalCluster(n_workers=1, threads_per_worker=1, **secure) as cluster:
        runpy.run_path("plugin.py")
        how = {"n": 8, "engine": "numpy", "output": "out", "report": False}
        with pytest.raises(DftError, match="cannot reach a Dask scheduler at 'tls://"):
            run_study("rest.yaml", scheduler=cluster.scheduler_address, **how)
        run_study("rest.yaml", scheduler=cluster, **how)
    assert tables() == unbroken


def without_dftgraph():
    """The environment of a process on a machine where dftgraph is not installed."""
    Path("bare").mkdir(exist_ok=True)
    Path("bare/sitecustomize.py").write_text("import sys; sys.modules['dftgraph'] = None")
    return {"env": os.environ | {"PYTHONPATH": str(Path("bare").resolve())}}


def test_only_the_workers_of_a_cluster_need_dftgraph(cli, start, unbroken):
    quiet = {"stdout": subprocess.DEVNULL}
    local = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    start(
        f"-m dask scheduler {local} --port 0 --scheduler-file s.json", **quiet, **without_dftgraph()
    )
    found = until(
        lambda: Path("s.json").exists() and re.search('tcp://[^"]+', Path("s.json").read_text())
    )
    worker = f"-m dask worker {found[0]} {local} --no-nanny --nthreads 1"
    command = *COMMAND.split(), "--scheduler", found[0], "-o", "out"

    bare = start(worker, **quiet, **without_dftgraph())
    assert "a worker cannot load its job (ModuleNotFoundError" in cli(*command, status=1)
    bare.terminate()
    bare.wait()
    start(worker, **quiet)
    cli(*command)
    assert tables() == unbroken


@pytest.mark.slow
def test_the_command_stops_when_every_worker_has_gone(start):
    from distributed import LocalCluster

    Path("hold").touch()
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        address = cluster.scheduler_address
        worker = f"-m dask worker {address} --host 127.0.0.1 --no-dashboard --no-nanny --nthreads 1"
        last = start(worker, stdout=subprocess.DEVNULL)
        process = start(f"-m dftgraph {COMMAND} --scheduler {address} --wait 3 -o out")
        held(1)
        last.kill()
        printed = process.communicate(timeout=120)[0]
    assert process.returncode == 1
    assert "no workers left" in printed
    assert "error: every worker has gone" in printed
    assert len(saved()) >= 3


def test_the_wait_for_new_workers_begins_when_their_loss_is_noticed(monkeypatch):
    from dftgraph.study.running import cluster

    clock, workers = iter([0, 0, 100, 102, 104]), iter([{"only": 1}, {}, {}, {}])
    monkeypatch.setattr(cluster, "time", SimpleNamespace(monotonic=clock.__next__))
    threads = cluster._threads(SimpleNamespace(status="running", nthreads=workers.__next__), 3)
    assert [next(threads) for _ in range(3)] == [1, 0, 0]
    with pytest.raises(DftError, match="every worker has gone"):
        next(threads)


def test_a_lost_scheduler_is_one_message(start):
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        process = start(f"-m dftgraph {COMMAND} --scheduler {cluster.scheduler_address} -o out")
        until(lambda: cluster.scheduler.tasks)
    printed = process.communicate(timeout=90)[0]
    assert "no workers yet" in printed
    assert "lost the Dask scheduler" in printed, printed
    assert "Traceback" not in printed


def test_workers_and_a_cluster_exclude_each_other():
    with pytest.raises(DftError, match="leave out --jobs"):
        run_study("rest.yaml", jobs=2, scheduler="never reached")


def test_a_folder_of_format_1_is_scored_again_but_not_added_to(cli, tmp_path):
    stored = Path(__file__).parents[1] / "data/format-1/study"
    folder = shutil.copytree(stored, tmp_path / "old")
    (folder / "trials.csv").unlink()
    command = "study", "a-not-b-delay", "--no-report", "-j", 1, "-o", folder
    assert "simulated by dftgraph 0.1.0" in cli(*command, "-n", 3, status=1)
    cli(*command, "-n", 2)
    scored = re.sub("(?m)^((?:[^,]*,){4})[^,]*,", r"\1", (folder / "trials.csv").read_text())
    assert scored == (stored / "trials.csv").read_text()  # apart from its new column duration_ms
    assert len(list(folder.glob("raw/*/*"))) == 4
    cli(*command, "-n", 1)  # and it stays a folder of format 1
    assert len((folder / "participants.csv").read_text().splitlines()) == 3


def test_workers_get_an_engine_from_a_plugin(cli, unbroken, request):
    request.addfinalizer(lambda: ENGINES.pop("own"))
    engine = """
from dftgraph import register_engine
from dftgraph.engines import make_engine

@register_engine("own")
def own(plan, seed, participant):
    return make_engine("numpy", plan, seed + 0, participant)
"""
    Path("plugin.py").write_text(PLUGIN + engine)
    command = *COMMAND.replace("numpy", "own").split(), "-j", 2, "-o", "out"
    cli(*command)
    assert tables() == unbroken
    Path("plugin.py").write_text(PLUGIN + engine.replace("+ 0", "+ 1"))
    assert "the code of the engine" in cli(*command, status=1)
