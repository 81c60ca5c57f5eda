"""A study: a model, a design and what to compare the results with. Editing returns a new one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dftgraph.documents import Block, locate, validate
from dftgraph.errors import DftError, InputError, ModelError, unknown
from dftgraph.files import read_text
from dftgraph.model import Model, catalog, editing, load
from dftgraph.model.checks import require_stable
from dftgraph.model.parameters import references, substitute
from dftgraph.model.specs import plain
from dftgraph.plan.schedule import stream_key
from dftgraph.study.file import StudyFile, parse_study
from dftgraph.study.paradigm import PARADIGMS, Context, Paradigm, Trial


class Setup(NamedTuple):
    """One condition, ready to run."""

    model: Model
    options: dict[str, Any]
    paradigm: Paradigm


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    source: str  # the name or path that it was loaded by
    path: Path
    text: str
    data: Block
    file: StudyFile
    base: Model  # before any change
    model_source: str | None = None  # if it is not the file's own
    changes: Mapping[str, Any] = field(default_factory=dict)
    removals: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(self.file.conditions)

    @property
    def model(self) -> Model:
        """The model of the first condition."""
        return self.setup().model

    @cached_property
    def intact(self) -> "Study":
        return replace(self, removals=()) if self.removals else self

    def set(self, changes: Mapping[str, Any] | None = None, /, **named: Any) -> "Study":
        """Change options of the design, or values of the model, whatever the file says."""
        given = plain({**(changes or {}), **named})
        kept = {path: value for path, value in self.changes.items() if path not in given}
        return replace(self, changes=kept | given)

    def remove(self, *patterns: str) -> "Study":
        """Remove nodes from the model. The trials stay as they are."""
        return replace(self, removals=(*self.removals, *patterns))

    def setup(self, condition: str | None = None) -> Setup:
        condition = self.conditions[0] if condition is None else condition
        if condition not in self.conditions:
            raise InputError(unknown("condition", condition, self.conditions))
        return self.setups[condition]

    def trials(
        self, condition: str | None = None, participant: int = 1, seed: int = 0
    ) -> list[Trial]:
        """What one participant is shown."""
        condition = self.conditions[0] if condition is None else condition
        random = np.random.default_rng(stream_key(seed, participant, f"design of {condition}"))
        model, _, paradigm = self.setup(condition)
        trials = paradigm.trials(random)
        if not self.removals:
            return trials
        # A change to a removed node goes with it. One that suits no model stays, to be refused.
        left = {}
        for key, changes in {repr(t.changes): t.changes for t in trials if t.changes}.items():
            kept = applicable(changes, model)
            if (
                kept != changes
                and applicable(changes, self.intact.setup(condition).model) == changes
            ):
                left[key] = kept
        return [replace(t, changes=left.get(repr(t.changes), t.changes)) for t in trials]

    @cached_property
    def setups(self) -> dict[str, Setup]:
        kind = PARADIGMS.find(self.file.paradigm, locate(self.data, "paradigm"))
        at = locate(self.data, "design")
        models: dict[str, tuple[Model, Model]] = {}  # most conditions share theirs
        setups = {}
        for condition in self.conditions:
            options, edits = self.changes_in(condition)
            if repr(edits) not in models:
                models[repr(edits)] = self._edited(edits)
            intact, model = models[repr(edits)]
            context = Context(intact, condition, self.conditions, self.path.parent, at)
            design = substitute(self.data["design"], options, at)
            setups[condition] = Setup(model, options, kind(design, context))
        return setups

    def changes_in(self, condition: str) -> tuple[dict[str, Any], Block]:
        """The options, and the edits to the model. Later layers win."""
        options, edits = dict(self.file.options), Block()
        own = self.data.get("conditions", {}).get(condition)
        for layer in (self.data.get("set"), own, self.changes):
            for path, value in (layer or {}).items():
                if path in options:
                    options[path] = value
                else:
                    edits.pop(path, None)
                    edits[path], edits.places[path] = value, locate(layer, path)
        return options, edits

    def _edited(self, edits: Block) -> tuple[Model, Model]:
        known = [*self.base.parameters, *editing.SETTINGS, *self.file.options]
        for path in edits:
            if "." not in path and path not in (*known, *self.base.nodes):
                raise ModelError(unknown("parameter or option", path, known), locate(edits, path))
        intact = self.base.set(edits) if edits else self.base
        model = intact.without(*self.removals)
        require_stable(model)
        return intact, model

    def __repr__(self) -> str:
        return f"<Study {self.name!r} with the conditions {', '.join(self.conditions)}>"


def _applies(model: Model, path: str, value: Any) -> bool:
    try:
        editing.assign(model.document(), path, plain(value), None)
    except DftError:
        return False
    return True


def applicable(values: Mapping[str, Any], model: Model) -> dict[str, Any]:
    """Without those for nodes that the model lacks."""
    return {path: value for path, value in values.items() if _applies(model, path, value)}


def load_study(name: str | Path, model: str | Path | Model | None = None) -> Study:
    """Load a bundled study by name, or a YAML file. `model` takes the place of its own."""
    path = catalog.find("study", name, catalog.studies())
    data = parse_study(text := read_text(path), path)
    file = validate(StudyFile, data, "study")
    at = locate(data, "model")
    base = load(catalog.find("model", file.model, catalog.models(), path.parent, at))
    if model is not None:
        own, base = base, model if isinstance(model, Model) else load(model)
        # A parameter that the variant has changed is why it was given, so the study yields.
        for key in own.parameters.keys() & base.parameters.keys() & file.set.keys():
            if base.parameters[key] != own.parameters[key]:
                del data["set"][key]
        file = validate(StudyFile, data, "study")
    used = references(data["design"])
    for option in file.options:
        at = locate(data, "options", option)
        if option not in used:
            raise InputError(f"the design does not use the option {option!r}, as ${option}", at)
        if option in (*base.parameters, *editing.SETTINGS):
            raise InputError(f"{option!r} is a parameter of the model. Rename the option.", at)
    source = "model.yaml" if isinstance(model, Model) else model and str(model)
    return Study(str(name), path, text, data, file, base, source or None)
