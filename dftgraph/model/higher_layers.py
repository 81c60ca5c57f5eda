"""What a model borrows from layers above its own, which are imported only when it is needed."""

from importlib import import_module
from pathlib import Path

from dftgraph.model.model import Model
from dftgraph.model.model_file import IMPORTERS
from dftgraph.registry import packages


@IMPORTERS.register(".json")
def _from_cosivina(path: Path) -> Model:
    packages()  # whose node types may stand for classes of cosivina
    return import_module("dftgraph.cosivina").read_cosivina(path)


def _picture_in_a_notebook(model: Model) -> str:
    return import_module("dftgraph.draw").diagram(model).svg()


Model._repr_svg_ = _picture_in_a_notebook  # type: ignore[attr-defined]
