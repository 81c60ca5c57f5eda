"""The command `check`, for a model or a study."""

import math
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dftgraph.cli.option_groups import VariantOptions
from dftgraph.cli.options import OneCondition, OneParticipant, Plugins
from dftgraph.cli.run_profile_plan import print_python_nodes
from dftgraph.cli.terminal import out, print_table
from dftgraph.errors import InputError


def check(
    model: Annotated[str, Argument(metavar="MODEL|STUDY", help="A bundled name or a file.")],
    *,
    condition: OneCondition = None,
    participant: OneParticipant = None,
    nodes: Annotated[bool, Option("--nodes", help="List every node.")] = False,
    changes: VariantOptions,
    plugin: Plugins = None,
) -> None:
    """Check a model or a study. For a study, print a participant's trials and the running time."""
    if _is_study(model):
        if nodes:
            raise InputError("--nodes lists those of a model, and this is a study")
        _check_study(model, changes, condition, 1 if participant is None else participant)
    elif (condition, participant) != (None, None):
        raise InputError("a condition or a participant belongs to a study, and this is a model")
    else:
        _check_model(model, changes, nodes)


def _is_study(name: str) -> bool:
    from dftgraph.files.yaml import read_yaml
    from dftgraph.model import catalog

    if not Path(name).is_file():
        return name in catalog.studies() and name not in catalog.models()
    if Path(name).suffix.lower() == ".json":
        return False
    data = read_yaml(name)
    return isinstance(data, dict) and "nodes" not in data and ("model" in data or "design" in data)


def _check_model(name: str, changes: VariantOptions, list_nodes: bool) -> None:
    from dftgraph.model import checks, load
    from dftgraph.nodes.dimensions import describe, shape_of
    from dftgraph.plan import schedule

    model = changes.of_model(load(name))
    warnings = checks.check(model)
    if list_nodes:
        for each, node in model.nodes.items():
            out.print(f"{node.type_name:<16}{each}  {describe(model.dims(each))}")
    for warning in warnings:
        out.print(f"warning: {warning}")
    print_python_nodes(schedule(model, watch=model.nodes))
    types = Counter(node.type_name for node in model.nodes.values())
    fields = [each for each, node in model.nodes.items() if node.kind == "field"]
    sites = sum(math.prod(shape_of(model.dims(field))) for field in fields)
    counts = ", ".join(f"{count} {kind}" for kind, count in types.most_common()) or "no nodes"
    out.print(f"{name} is valid: {counts}; {sites:,} field sites.")


def _check_study(
    name: str, changes: VariantOptions, condition: str | None, participant: int
) -> None:
    from dftgraph.study import load_study
    from dftgraph.study.experiments.preview import preview

    study = changes.of_study(load_study(name))
    seen = preview(study, condition, participant)
    print_table(seen.trials)
    if seen.is_contingent:
        out.print(
            "Its trials depend on what it does. These are the ones it gets if it does nothing."
        )
    out.print(f"\nConditions: {', '.join(study.conditions)}")
    out.print(f"Measures: {', '.join(seen.measures)}")
    for notice in seen.notices:
        out.print(f"warning: {notice}")
    out.print(
        f"{name} is valid. Simulating {seen.n:,} participants per condition should take "
        f"about {seen.duration} (h:mm:ss) with --jobs {seen.jobs}."
    )
