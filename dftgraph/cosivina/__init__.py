"""Importing cosivina settings files. See docs/cosivina.md."""

import logging
from pathlib import Path
from typing import Any

from dftgraph.cosivina.axes import name_dimensions
from dftgraph.cosivina.settings import read_settings
from dftgraph.cosivina.simplification import simplify
from dftgraph.cosivina.specs import node_specs
from dftgraph.cosivina.translation import translate
from dftgraph.errors import Notice
from dftgraph.model import Model

__all__ = ["read_cosivina"]

log = logging.getLogger("dftgraph")


def read_cosivina(path: str | Path) -> Model:
    """The model that computes what cosivina computes from a settings file."""
    notices: list[Notice] = []
    try:
        return _model(path, notices).with_notices(notices)
    finally:  # A notice may explain why the file is refused.
        for notice in notices:
            log.warning(notice)


def _model(path: str | Path, notices: list[Notice]) -> Model:
    elements = read_settings(path, notices)
    graph = translate(elements, notices)
    dimensions = name_dimensions(graph)
    simplify(graph)
    nodes = node_specs(graph)
    used = {name for _, over in graph.nodes(data="over") for name in over}
    dt = elements[0].clock.dt
    document: dict[str, Any] = {"title": f"{Path(path).stem}, from cosivina"}
    if dt != 1:
        document["dt"] = int(dt) if dt.is_integer() else dt
    document["dimensions"] = {name: dim for name, dim in dimensions.items() if name in used}
    return Model.from_document(document | {"nodes": nodes})
