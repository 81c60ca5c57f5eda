"""How time and memory grow with fields, graphs, workers and participants, and the time to start.

python benchmarks/scaling.py [fields] [dimensions] [recording] [cliffs] [graphs] [start] [workers]
    [targets]
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from timing import Timing, one_field, per_step, seconds

import dftgraph
from dftgraph.nodes import NODE_TYPES, Field, Trace
from dftgraph.plan import schedule

FIRST_STEP = "import dftgraph as d; d.Simulation(d.load('wolves')).advance(1)"
HASWELL = "+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+popcnt,+sse4.1,+sse4.2,+ssse3"
BUSY_LOOP = "for _ in range(100_000_000): pass"


def fields():
    for rank, sizes in ((1, (100, 1000, 10_000)), (2, (50, 100, 200, 400, 800))):
        for sites in sizes:
            for state, h in (("one peak", -5), ("all active", 0))[:rank]:
                timing = per_step(one_field(sites, rank, h), batches=5)
                each = timing.mean / sites**rank * 1e9
                print(f"{rank}-D, {sites} sites a side, {state}: {timing}, {each:.2f} ns a site")


def dimensions(rounds=5):
    """What a site of three or four dimensions costs on `exact`, as a multiple of one of a plane."""

    def per_site(shape):
        over = {f"d{axis}": {"sites": sites, "ring": True} for axis, sites in enumerate(shape)}
        nodes = one_field(100, 2).document()["nodes"]
        nodes["u"]["over"] = list(over)
        return per_step(dftgraph.Model(over, nodes), "exact", batches=2).mean / math.prod(shape)

    for shape in (50, 50, 20), (8, 100, 100), (36, 36, 36), (20, 20, 20, 20), (6, 12, 36, 60):
        mean, error, _ = Timing.of([per_site(shape) / per_site((100, 100)) for _ in range(rounds)])
        print(f"{' x '.join(map(str, shape))}: {mean:.2f} ± {error:.2f} (n = {rounds})")


def recording():
    """A plane that is read needs its noise at every site."""
    simulation = dftgraph.Simulation(one_field(100, 2).set({"u.tau": 5}))
    simulation.advance(100)
    for record in ([], ["u"]):
        times = [seconds(simulation.advance, 500, record) / 500 for _ in range(5)]
        print(f"100 x 100, tau 5, recording {record}: {Timing.of(times)}")


def cliffs(rounds=3):
    """Changes to WOLVES that should cost little, as multiples of the unchanged step."""

    class OwnField(Field):
        tau: float = 10.0

    class OwnTrace(Trace):
        threshold: float = 0.8

    NODE_TYPES.update(own_field=OwnField, own_trace=OwnTrace)
    OwnField.type_name, OwnTrace.type_name = "own_field", "own_trace"
    wolves = dftgraph.load_study("smith-yu").model
    planes = wolves.select("*.visual", "*.scene_attention", "*.scene_memory")

    def of_planes(key, value):
        return wolves.set({f"{name}.{key}": value for name in planes})

    def subclassed(kind):
        return dftgraph.loads(wolves.to_yaml().replace(f"type: {kind}", f"type: own_{kind}"))

    variants = {
        "exact engine": wolves,
        "noise smoothed by 1.1": of_planes("noise", {"strength": 1, "sigma": 1.1}),
        "noise smoothed by 2": of_planes("noise", {"strength": 1, "sigma": 2}),
        "tau 12": of_planes("tau", 12),
        "tau 50": of_planes("tau", 50),
        **{name: of_planes("output", name) for name in ("heaviside", "abs_sigmoid")},
        "a subclass of Field": subclassed("field"),
        "a subclass of Trace": subclassed("trace"),
    }
    for name, model in variants.items():
        engine = "exact" if name == "exact engine" else "compiled"
        ratios = [three_trials(model, engine).mean / three_trials().mean for _ in range(rounds)]
        print(
            f"{name}: {Timing.of(ratios).mean:.2f} ± {Timing.of(ratios).error:.2f} (n = {rounds})"
        )
    for output in ("heaviside", "rectified", "abs_sigmoid"):
        plane = one_field(100, 2).set({"u.lateral": {"gain": 0.5, "sigma": 4}})
        changed = plane.set({"u.output": output})
        ratios = Timing.of([per_step(changed).mean / per_step(plane).mean for _ in range(rounds)])
        print(f"One plane, {output}: {ratios.mean:.2f} ± {ratios.error:.2f} (n = {rounds})")


def graphs():
    """Copies of WOLVES side by side, as one circuit that is used several times."""
    document = dftgraph.load("wolves").document()
    document["circuits"] = {"whole": {"nodes": document.pop("nodes")}}
    for copies in (1, 10):
        uses = {f"copy{index}": {"circuit": "whole"} for index in range(copies)}
        text = dftgraph.files.yaml.dump_yaml(document | {"use": uses})
        model = dftgraph.loads(text)
        dftgraph.Simulation(model)
        stages = {
            "load": (dftgraph.loads, text),
            "schedule": (schedule, model),
            "build": (dftgraph.Simulation, model),
        }
        for stage, call in stages.items():
            print(f"{copies} x WOLVES, {stage}: {Timing.of([seconds(*call) for _ in range(3)])}")
        print(f"{copies} x WOLVES, step at rest: {per_step(model, batches=5)}")


def start():
    cold, warm = [], []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as cache:
            for times in (cold, warm):
                environment = os.environ | {"NUMBA_CACHE_DIR": cache}
                command = [sys.executable, "-c", FIRST_STEP]
                times.append(
                    seconds(
                        subprocess.run, command, env=environment, capture_output=True, check=True
                    )
                )
    print(f"To the first WOLVES step: cold {Timing.of(cold)}, warm {Timing.of(warm)}")


def workers(participants=8, rounds=3):
    def together(count):
        for loop in [subprocess.Popen([sys.executable, "-c", BUSY_LOOP]) for _ in range(count)]:
            loop.wait()

    gains = {"busy loops": [], "workers": []}
    for _ in range(rounds):
        gains["busy loops"].append(2 * seconds(together, 1) / seconds(together, 2))
        gains["workers"].append(_study(participants, 1) / _study(participants, 2))
    for name, ratios in gains.items():
        mean, error, _ = Timing.of(ratios)
        print(f"Two {name}: {mean:.2f} ± {error:.2f} times one (n = {rounds})")


def _study(participants, jobs):
    """The time from the first participants being saved to the last, for each participant."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        command = [sys.executable, "-m", "dftgraph", "study", "smith-yu", "--no-report"]
        options = ["-n", str(participants), "-j", str(jobs), "-o", folder]
        study = psutil.Popen(
            [*command, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        memory = {}
        while study.poll() is None:
            done = len(list(folder.glob("raw/*/*.npz")))
            if 0 < done < participants:
                sizes = [p.memory_info().rss for p in [study, *study.children()]]
                memory[done] = max(memory.get(done, 0), max(sizes) / 1e6)
            time.sleep(0.5)
        saved = sorted(file.stat().st_mtime for file in folder.glob("raw/*/*.npz"))
    each = (saved[-1] - saved[jobs - 1]) / (participants - jobs)
    print(
        f"{jobs} workers: {each:.2f} s a participant; largest process in MB, by participants done:"
    )
    print("  " + ", ".join(f"{done}: {size:.0f}" for done, size in memory.items()))
    return each


def targets():
    """The same stretch of WOLVES, compiled for this processor and for two lesser ones."""
    for cpu, features in {"this processor": None, "haswell": HASWELL, "generic": ""}.items():
        target = {} if features is None else {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
        print(f"{cpu}: ", end="", flush=True)
        command = [sys.executable, "-c", "import scaling; print(scaling.three_trials())"]
        subprocess.run(command, env=os.environ | target, cwd=Path(__file__).parent, check=True)


def three_trials(model=None, engine="compiled"):
    study = dftgraph.load_study("smith-yu")
    simulation, times = dftgraph.Simulation(model or study.model, engine=engine), []
    for trial in study.trials()[:3]:
        simulation.present(trial.events)
        steps = trial.steps(study.model)
        times.append(seconds(simulation.advance, steps) / steps)
    return Timing.of(times)


if __name__ == "__main__":
    every = fields, dimensions, recording, cliffs, graphs, start, workers, targets
    parts = {part.__name__: part for part in every}
    for name in sys.argv[1:] or parts:
        parts[name]()
