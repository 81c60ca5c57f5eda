"""The command `convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dftgraph.cli.option_groups import VariantOptions
from dftgraph.cli.options import Force
from dftgraph.cli.output_files import require_no_input, require_replaceable
from dftgraph.cli.terminal import out
from dftgraph.figures.figure_size import file_format


def convert(
    source: Annotated[Path, Argument(metavar="FILE.json", help="From sim.saveSettings.")],
    *,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL.yaml")],
    force: Force = False,
    changes: VariantOptions,
) -> None:
    """Convert a cosivina settings file into a model file."""
    from dftgraph.cosivina import read_cosivina
    from dftgraph.model.other_simulators import refuse_foreign

    require_no_input(output, source)
    file_format(output, ["yaml", "yml"])
    refuse_foreign(source)
    model = changes.of_model(read_cosivina(source))
    require_replaceable(output, model.to_yaml(), force)
    model.save(output)
    out.print(f"Wrote {output}: {len(model.nodes)} nodes")
