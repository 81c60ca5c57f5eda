"""The command `scan`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from dftgraph.cli.option_groups import OutputOptions, VariantOptions
from dftgraph.cli.options import EngineName, ModelName
from dftgraph.cli.terminal import out, progress_bar


def scan(
    model: ModelName,
    *,
    vary: Annotated[
        list[str],
        Option(metavar="PATH=LOW:HIGH", help="Goes up and down. A second one adds a map."),
    ],
    hold: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[:KEY=VALUE,...]",
            help="Keep an event or a timed stimulus on, as in cue:space=30,amplitude=6.",
        ),
    ] = None,
    node: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The fields to follow. By default, all."),
    ] = None,
    points: Annotated[
        int | None,
        Option(metavar="N", help="Along each parameter. By default 41, or 21 for a map."),
    ] = None,
    changes: VariantOptions,
    engine: EngineName = "exact",
    results: OutputOptions,
) -> None:
    """Find where fields gain and lose peaks, and which regime they are in."""
    from dftgraph import scanning
    from dftgraph.cli.syntax import SCAN_VARY
    from dftgraph.model import load

    loaded = changes.of_model(load(model))
    results.output = results.output or Path("results", f"{Path(model).stem}-scan")
    with progress_bar("Points") as progress:
        found = scanning.scan(
            loaded,
            SCAN_VARY.parse(vary),
            hold=[text if text in loaded.nodes else _event(text) for text in hold or ()],
            nodes=node or (),
            points=points,
            engine=engine,
            progress=progress,
            **results.keywords,
        )
    out.print(f"{found}\n\nThe results are in {results.output}")


def _event(text: str) -> dict[str, Any]:
    """The event that NAME or NAME:KEY=VALUE,... stands for. A name may hold a colon too."""
    from dftgraph.cli.syntax import HOLD

    if "=" not in text or ":" not in text:
        return {"stimulus": text}
    name, _, values = text.rpartition(":")
    return {**HOLD.parse(values.split(",")), "stimulus": name}
