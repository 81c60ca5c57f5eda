"""Importing cosivina settings files. See docs/cosivina.md."""

from pathlib import Path

from dftgraph.cosivina.axes import name_dimensions
from dftgraph.cosivina.settings import read_settings
from dftgraph.cosivina.simplify import simplify
from dftgraph.cosivina.translate import translate
from dftgraph.cosivina.writing import node_specs
from dftgraph.model import Model

__all__ = ["read_cosivina"]


def read_cosivina(path: str | Path) -> Model:
    """The model that computes what cosivina computes from a settings file."""
    elements = read_settings(path)
    graph = translate(elements)
    dimensions = name_dimensions(graph)
    simplify(graph)
    nodes = node_specs(graph)
    used = {name for _, over in graph.nodes(data="over") for name in over}
    dt = elements[0].clock.dt
    return Model.from_document(
        {"title": f"{Path(path).stem}, from cosivina"}
        | ({} if dt == 1 else {"dt": int(dt) if dt.is_integer() else dt})
        | {"dimensions": {n: dim for n, dim in dimensions.items() if n in used}, "nodes": nodes}
    )
