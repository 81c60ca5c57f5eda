"""Build, run, draw and take apart Dynamic Field Theory models."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dftgraph.engines import register_engine
from dftgraph.equations import equations  # not lazily, or its package would take its name
from dftgraph.errors import DftError, DivergenceError, InputError, ModelError, Notice
from dftgraph.model import Event, Model, Variant, checks, load, loads, read_events
from dftgraph.model.model_file import IMPORTERS
from dftgraph.nodes import register
from dftgraph.simulation import Simulation, run
from dftgraph.version import VERSION as __version__

if TYPE_CHECKING:  # for editors and type checkers, which do not run `__getattr__`
    from dftgraph.draw import diagram
    from dftgraph.fitting import fit
    from dftgraph.results import Results
    from dftgraph.scanning import scan
    from dftgraph.simulation.recording import run_to_file
    from dftgraph.simulation.regressors import regressors
    from dftgraph.study import Study, ablate, evaluate, load_study, replay, run_study, sweep
    from dftgraph.viewer import view

# These pull in large libraries, so they are imported when first used.
_LAZY = {
    "run_to_file": "dftgraph.simulation.recording",
    "diagram": "dftgraph.draw",
    "regressors": "dftgraph.simulation.regressors",
    "view": "dftgraph.viewer",
    "fit": "dftgraph.fitting",
    "scan": "dftgraph.scanning",
    "Results": "dftgraph.results",
    **dict.fromkeys(
        ["load_study", "run_study", "ablate", "sweep", "evaluate", "replay"], "dftgraph.study"
    ),
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'dftgraph' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})


def check(subject: "Model | Study") -> list[Notice]:
    """Look for mistakes, and for things that are allowed but are rarely meant. Nothing is run.

    Args:
        subject: A model or a study.

    Returns:
        A sentence for each warning, such as one about a field that no stimulus reaches. The list is
        empty if there is nothing to warn of.

    Raises:
        DftError: If it cannot run, for example because `dt` is twice a time constant or more.
    """
    if isinstance(subject, Model):
        return checks.check(subject)
    return import_module("dftgraph.study.experiments.run_study").check_study(subject)


# The model layer knows neither cosivina nor drawing, so the package joins them to it here.
@IMPORTERS.register(".json")
def _from_cosivina(path: Path) -> Model:
    return import_module("dftgraph.cosivina").read_cosivina(path)


def _picture_in_a_notebook(model: Model) -> str:
    return import_module("dftgraph.draw").diagram(model).svg()


Model._repr_svg_ = _picture_in_a_notebook  # type: ignore[attr-defined]

__all__ = [
    "DftError", "DivergenceError", "Event", "InputError", "Model", "ModelError", "Notice",
    "Results", "Simulation", "Variant",
    "__version__", "ablate", "check", "diagram", "equations", "evaluate", "fit", "load",
    "load_study", "loads", "read_events", "register", "register_engine", "regressors", "replay",
    "run", "run_study", "run_to_file", "scan", "sweep", "view",
]  # fmt: skip
