"""A node that stands in for one whose equation is not known, so that a model can still be drawn."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator

from dftgraph.nodes import Names, Node, register
from dftgraph.nodes.frozen_containers import freeze


@register("placeholder")
class Placeholder(Node):
    """Stands in for a node whose type is missing. The model cannot run until it is replaced."""

    grid_independent = True  # it never runs

    stands_for: str
    """The name of the missing type."""
    source: Names = ()
    """The nodes that it reads."""
    over: Names = ()
    """Its dimensions."""
    settings: Annotated[dict[str, Any], AfterValidator(freeze)] = {}  # noqa: RUF012
    """The parameters of the missing type, for whoever replaces it."""

    @classmethod
    def port_keys(cls) -> dict[str, str]:  # type: ignore[override]
        return {"source": "from"}

    @property
    def ports(self) -> dict[str, str]:
        return {f"source {n}" if n else "source": name for n, name in enumerate(self.source)}


def still_missing(nodes: Mapping[str, Node]) -> str:
    """Why these nodes cannot run, or an empty text if none is a placeholder."""
    listed = [f"{n!r} ({v.stands_for})" for n, v in nodes.items() if isinstance(v, Placeholder)]
    if not listed:
        return ""
    return (
        f"the model cannot run while it holds placeholders: {', '.join(listed)}. Take each out "
        "with --remove NAME, or put a node of another type in its place."
    )
