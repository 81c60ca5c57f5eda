"""Every command and its Python function, on a small and a large input, and where the time goes.

Usage: python benchmarks/commands.py [--study STUDY --field NAME] [--cosivina FILE] [--only JOB]

The large input is that study and its model, by default the card sort. `--field` names a field to
lesion, scan and fit. `view` runs until it is stopped, so benchmarks/viewer.py times that.
"""

import argparse
import contextlib
import importlib
import logging
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import dftgraph
from dftgraph import plot
from dftgraph.model import catalog, schema

STEPS = 2000
LAZY_MODULES = "draw", "fitting", "report.page", "scanning", "simulation.dataset"
SAMPLE_SECONDS = 0.002


def jobs_for(source, field, n):
    """For each job, the words of its command and a function that does the same."""
    study = dftgraph.load_study(source)
    study.model.save("model.yaml")
    Path("people.csv").write_text(human_values(study))
    path, h = f"{field}.h", study.model.nodes[field].h
    low, high = h - 0.5, h + 0.5
    options, keywords = f"-n {n} -j 1 -o", {"n": n, "jobs": 1}

    def model():
        return dftgraph.load("model.yaml")

    def simulation():
        started = dftgraph.Simulation(model())
        started.present(started.model.events)
        return started

    return {
        "check MODEL": ("check model.yaml", lambda: dftgraph.check(model())),
        "check STUDY": (["check", source], lambda: dftgraph.check(dftgraph.load_study(source))),
        "plan": ("plan model.yaml", lambda: simulation().plan_table()),
        "profile": ("profile model.yaml --steps 200", lambda: simulation().profile(200)),
        "run": (
            f"run model.yaml --steps {STEPS} --every 10 -o run.nc",
            lambda: dftgraph.run_to_file(simulation(), "again.nc", STEPS, every=10),
        ),
        "plot": ("plot run.nc -o run.png", lambda: plot.figure("run.nc").save("again.png")),
        "draw": ("draw model.yaml -o model.svg", lambda: dftgraph.diagram(model()).svg()),
        "equations": ("equations model.yaml", lambda: dftgraph.equations(model()).markdown()),
        "scan": (
            f"scan model.yaml --vary {path}={low}:{high} --node {field} --points 6 -o scan",
            lambda: dftgraph.scan(model(), {path: (low, high)}, nodes=field, points=6, output="a"),
        ),
        "replay": (
            ["replay", source, *f"--record {field} --every 10 -o replay.nc".split()],
            lambda: dftgraph.replay(source, record=field, every=10),
        ),
        "study --no-report": (
            ["study", source, "--no-report", *f"{options} tables".split()],
            lambda: dftgraph.run_study(source, report=False, output="b", **keywords),
        ),
        "study": (
            ["study", source, *f"{options} study".split()],
            lambda: dftgraph.run_study(source, output="c", **keywords),
        ),
        "ablate": (
            ["ablate", source, *f"--lesion {field} --strength 0.5 {options} ablation".split()],
            lambda: dftgraph.ablate(source, field, strength=0.5, output="d", **keywords),
        ),
        "sweep": (
            ["sweep", source, *f"--vary {path}={low},{high} {options} sweep".split()],
            lambda: dftgraph.sweep(source, {path: [low, high]}, output="e", **keywords),
        ),
        "fit": (
            ["fit", source, *f"--free {path}={low}:{high} --human people.csv".split(),
             *f"--budget 12 {options} fit".split()],
            lambda: dftgraph.fit(
                source, {path: [low, high]}, human="people.csv", budget=12, output="f", **keywords
            ),
        ),
    }  # fmt: skip


def human_values(study):
    """The study's own first mean stands in for people's."""
    row = dftgraph.evaluate(study, n=1, jobs=1).table.dropna(subset="model").iloc[0]
    return f"condition,measure,value,se\n{row.condition},{row.measure},{row.model},0.1\n"


def other_jobs(cosivina):
    dftgraph.run_to_file(dftgraph.Simulation(dftgraph.load("change-detection-fmri")), "f.nc", STEPS)
    jobs = {
        "--help": ("--help", None),
        "list": ("list", lambda: (catalog.models(), catalog.studies())),
        "schema": ("schema", schema.json_schema),
        "regressors": (
            "regressors f.nc --tr 0.5 -o f.tsv",
            lambda: dftgraph.regressors("f.nc", 0.5),
        ),
    }
    if cosivina:
        jobs["convert"] = (
            ["convert", cosivina, "-o", "converted.yaml"],
            lambda: dftgraph.load(cosivina).to_yaml(),
        )
        jobs["run CONVERTED"] = (
            f"run converted.yaml --steps {STEPS} --every 100 -o converted.nc",
            lambda: dftgraph.run(dftgraph.load("converted.yaml"), STEPS, every=100),
        )
    return jobs


def command_seconds(words):
    """Processor time, from the start of Python."""
    words = words.split() if isinstance(words, str) else words
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "dftgraph", *words], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def seconds_by_package(function):
    """A timer looks at the stack. A library's time counts for the package that called it."""
    spent, last = Counter(), time.process_time()

    def sample(_, frame):
        nonlocal last
        while frame and not frame.f_globals.get("__name__", "").startswith("dftgraph"):
            frame = frame.f_back
        package = [*frame.f_globals["__name__"].split("."), "dftgraph"][1] if frame else "other"
        is_step = frame and frame.f_code.co_qualname == "CompiledEngine._run"
        spent["steps" if is_step else package] += time.process_time() - last
        last = time.process_time()

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, SAMPLE_SECONDS, SAMPLE_SECONDS)
    function()
    signal.setitimer(signal.ITIMER_PROF, 0)
    spent["other"] += time.process_time() - last
    return spent


def report(title, jobs, only):
    print(f"\n{title:<20}{'command':>9}{'Python':>9}{'steps':>9}   the rest, in seconds")
    for name, (words, function) in jobs.items():
        if only and name not in only:
            continue
        line = f"{name:<20}{command_seconds(words):9.2f}"
        if function:
            spent = seconds_by_package(function)
            line += f"{spent.total():9.2f}{spent.pop('steps', 0):9.2f}   "
            line += ", ".join(f"{part} {s:.2f}" for part, s in spent.most_common(3) if s >= 0.005)
        print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", default="dccs")
    parser.add_argument("--field", default="tray")
    parser.add_argument("--cosivina", type=lambda name: str(Path(name).resolve()))
    parser.add_argument("--only", action="append")
    given = parser.parse_args()
    large = str(Path(given.study).resolve()) if Path(given.study).is_file() else given.study
    logging.disable()
    for module in LAZY_MODULES:
        importlib.import_module(f"dftgraph.{module}")  # so that only the commands pay for imports
    for title, make in {
        "Small": lambda: jobs_for("a-not-b-delay", "plan", 20),
        "Large": lambda: jobs_for(large, given.field, 2),
        "Others": lambda: other_jobs(given.cosivina),
    }.items():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            report(title, make(), given.only)


if __name__ == "__main__":
    main()
