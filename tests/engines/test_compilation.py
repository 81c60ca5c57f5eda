"""The engine's cache, and its results when compiled for other processors."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba import njit
from numba.core import event

import dftgraph
from dftgraph.engines.compiled.kernels.vectors import LANES

pytestmark = pytest.mark.slow
NOTICE = "Compiling the engine"
ONE_STEP = """
import dftgraph

simulation = dftgraph.Simulation(dftgraph.Model(nodes={"u": {"type": "field", "noise": 1}}))
simulation.advance(1)
print(simulation["u"], dftgraph.__file__)
"""
HASWELL = "+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+popcnt,+sse4.1,+sse4.2,+ssse3"


def start(folder, **environment):
    inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    return subprocess.Popen(
        [sys.executable, "-c", ONE_STEP],
        cwd=folder,
        env=inherited | {key: str(value) for key, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    printed, notices = process.communicate()
    assert process.returncode == 0, notices
    return printed, NOTICE in notices


def compilations_during(action):
    with event.install_recorder("numba:compile") as recorder:
        action()
    return len(recorder.buffer)


def test_edits_never_recompile():
    model = dftgraph.load("selection")
    simulation = dftgraph.Simulation(model)

    def edit_and_run():
        for edited in (model.set({"*.h": -4}), dftgraph.load("wolves").remove("shape.*")):
            simulation.edit(edited)
            simulation.run(2)

    assert compilations_during(edit_and_run) == 0
    assert compilations_during(lambda: njit(lambda: 1)()) > 0  # so it would have been noticed


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache folder is set as on Linux")
def test_workers_that_start_together_in_a_read_only_install_compile_once(tmp_path):
    package = tmp_path / "dftgraph"
    shutil.copytree(
        Path(dftgraph.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    # A file in the folder's place blocks writing even for root, which permissions would not.
    (package / "engines/compiled/__pycache__").touch()
    home = {"XDG_CACHE_HOME": tmp_path / "cache"}
    results = [finish(process) for process in [start(tmp_path, **home) for _ in range(3)]]
    assert sorted(compiled for _, compiled in results) == [False, False, True]
    assert len({printed for printed, _ in results}) == 1
    assert str(package) in results[0][0]
    assert finish(start(tmp_path, **home)) == (results[0][0], False)

    (tmp_path / "blocked").touch()
    assert finish(start(tmp_path, XDG_CACHE_HOME=tmp_path / "blocked")) == (results[0][0], True)


@pytest.mark.skipif(sys.platform != "linux", reason="locks are taken as on Linux")
def test_a_file_system_without_locks():
    refusing = (
        "import errno, fcntl\ndef refuse(*_): raise OSError(errno.ENOLCK, '')\nfcntl.flock = refuse"
    )
    subprocess.run([sys.executable, "-c", refusing + ONE_STEP], check=True, timeout=120)


def through_the_cache(folder, answer, before=""):
    """Compiles a small function as the engine is compiled, in a process of its own."""
    script = folder / "small.py"
    text = f"""
import sys
from dftgraph.engines.compiled.cache import load_or_compile
exec(sys.argv[1])
print(load_or_compile(lambda: {answer}, ())())
"""
    if not script.exists() or script.read_text() != text:
        script.write_text(text)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    command = [sys.executable, script, before]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return finish(subprocess.Popen(command, env=environment, text=True, **pipes))


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_truncated_cache_is_made_anew(ending, tmp_path):
    through_the_cache(tmp_path, 1)
    (file,) = tmp_path.rglob(f"*.{ending}")
    os.truncate(file, file.stat().st_size // 2)
    assert [through_the_cache(tmp_path, 1) for _ in range(2)] == [("1\n", True), ("1\n", False)]


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files as on Linux")
def test_a_cache_that_cannot_be_written_stops_no_run_and_brings_back_no_older_code(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))"
    through_the_cache(tmp_path, 1)
    assert through_the_cache(tmp_path, 22, limit) == ("22\n", True)
    assert through_the_cache(tmp_path, 22) == ("22\n", True)


NOISE = """
import sys, numpy, dftgraph

drawn = []
for shape in [(), (7,), (20,), (100,), (9, 20), (20, 70), (2, 3, 20), (3, 4, 70), (2, 2, 3, 9)]:
    dims = {f"d{axis}": {"sites": sites} for axis, sites in enumerate(shape)}
    nodes = {
        "white": {"type": "noise", "over": list(dims)},
        "smooth": {"type": "noise", "over": list(dims), "sigma": 1 if shape else 0},
        "u": {"type": "field", "over": list(dims), "noise": 1},
    }
    drawn += dftgraph.Simulation(dftgraph.Model(dims, nodes)).advance(3, list(nodes)).values()
numpy.save(sys.argv[1], numpy.concatenate([each.ravel() for each in drawn]))
"""


@pytest.mark.skipif(LANES != 16, reason="compares this processor's 16 lanes with 8")
def test_noise_does_not_depend_on_the_width_of_a_vector(tmp_path):
    haswell = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": HASWELL}
    files = {tmp_path / "16.npy": {}, tmp_path / "8.npy": haswell}
    for file, target in files.items():
        subprocess.run([sys.executable, "-c", NOISE, file], env=os.environ | target, check=True)
    np.testing.assert_array_equal(*map(np.load, files))


@pytest.mark.parametrize("cpu", ["generic", "haswell"])
def test_other_processors(cpu, reference):
    if cpu == "haswell" and platform.machine().lower() not in ("x86_64", "amd64"):
        pytest.skip("needs an x86 processor")
    target = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": HASWELL if cpu == "haswell" else ""}
    files = [
        "test_compiled_engine.py",
        "test_every_type.py",
        "test_noise.py",
        "test_approximations.py",
        "test_plane_noise.py",
        "test_wolves_reference.py",
    ]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "not numpy", *files],
        cwd=Path(__file__).parent,
        env=os.environ | target,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout
