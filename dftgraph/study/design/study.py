"""A study: a model, a design and what to compare the results with. Editing returns a new one."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dftgraph.documents import Block, locate, validate
from dftgraph.errors import DftError, InputError, Location, ModelError, unknown
from dftgraph.model import Model, editing
from dftgraph.model.changes import Change, as_block, blaming, changes_in
from dftgraph.model.checks import require_stable
from dftgraph.model.parameters import substitute
from dftgraph.plan.schedule import stream_key
from dftgraph.study.design.factors import Combination, cross
from dftgraph.study.design.file import StudyFile
from dftgraph.study.design.individuals import MAX_DRAWS, Individuals, filled_in
from dftgraph.study.design.learners import Learner, Seat
from dftgraph.study.design.lesions import Lesion
from dftgraph.study.design.overrides import Override, in_order, stated_by
from dftgraph.study.design.paradigm import PARADIGMS, Context, Paradigm
from dftgraph.study.design.trials import Trial, Trials, retell
from dftgraph.study.design.warnings import keeping_warnings

GIVEN_MODEL = "given-model.yaml"  # where the results keep a model that was made in Python
MODELS_KEPT = 64


def noise_seed(seed: int, condition: str) -> int:
    """The `Simulation` seed of a condition, so that no two conditions share their noise."""
    return stream_key(seed, 0, f"noise of {condition}") % 2**63


class Setup(NamedTuple):
    """One condition, or one participant who differs from the others in it, ready to run."""

    condition: str
    seeded_as: str  # the name that keys its random streams, which is usually the condition's
    model: Model
    intact: Model  # the same model before any node was removed
    options: dict[str, Any]
    design: Block  # with the options filled in
    paradigm: Paradigm
    learner: Learner | None  # in place of the field model
    lesions: tuple[Lesion, ...]  # by degree or by time, which act as each trial begins
    own: Mapping[str, Any] = {}  # the participant's drawn values and counterbalanced levels

    def script(self, participant: int, seed: int) -> Trials:
        """The design's side of the conversation with one participant."""
        key = stream_key(seed, participant, f"design of {self.seeded_as}")
        return self.paradigm.trials(np.random.default_rng(key))

    def trials(self, participant: int, seed: int) -> list[Trial]:
        """What one participant is shown. Where that depends on the learner, it never responds."""
        return [each.trial for each in retell(self.script(participant, seed))]

    def seat(self, participant: int, seed: int, engine: str) -> Seat:
        own_seed = noise_seed(seed, self.seeded_as)
        return Seat(self.model, self.paradigm.follow, own_seed, participant, engine, self.lesions)


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """An experiment for a model: its design, its conditions and the human values to compare with.

    `load_study` makes one. It cannot be changed in place: `set`, `remove` and `lesion` return a new
    study.

    Attributes:
        source: The name or path by which it was loaded.
        path: The study file.
        text: The content of that file.
        data: Its sections as they are written.
        file: Its sections after checking, with their defaults.
        stated_cells: The conditions that the file lists, if any.
        own: The model that the file names.
        base: That model, or the one given in its place, before the study changes it.
        model_source: The name or path of the model or learner given in its place, if any.
        learner: A learner that answers the trials in place of the model, if any.
        learner_variant: The sections of the variant file that gave the learner, if any.
        changes: The values from `set` or the command line, by path.
        lesions: The lesions from `remove` and `lesion`.
        warnings: The warnings logged while it was loaded and set up. Its edited copies share them.
    """

    source: str
    path: Path
    text: str
    data: Block
    file: StudyFile
    stated_cells: Mapping[str, Combination]
    own: Model
    base: Model
    model_source: str | None = None
    learner: Learner | None = None
    learner_variant: Block = field(default_factory=Block)
    changes: Mapping[str, Any] = field(default_factory=dict)
    lesions: tuple[Lesion, ...] = ()
    warnings: dict[str, None] = field(default_factory=dict)
    # The models that were last built, since most conditions and participants share theirs.
    _models: dict[str, Model] = field(default_factory=dict, init=False)

    @property
    def name(self) -> str:
        """The name of the study file, without its folder and its suffix."""
        return self.path.stem

    @cached_property
    def cells(self) -> Mapping[str, Combination]:
        """The levels and values of each condition. If the file lists none, the design says."""
        if self.stated_cells:
            return self.stated_cells
        overrides = in_order(self.data.get("set"), None, None, self.variant_in(""), self.changes)
        with keeping_warnings(self.warnings):
            return blaming([override.change for override in overrides], self._cells_of_design)

    def _cells_of_design(self, changes: Sequence[Change]) -> dict[str, Combination]:
        _, design = self._design(changes)
        found = self._kind.conditions(design, self._context(self.base, "", (), changes))
        at = locate(self.data, "design") or Location(str(self.path))
        return {
            name: Combination({}, as_block([Change(*change, at) for change in values.items()]))
            for name, values in found.items()
        }

    @property
    def conditions(self) -> tuple[str, ...]:
        """The names of the conditions. Each has participants of its own."""
        return tuple(self.cells)

    @property
    def model(self) -> Model:
        """The model of the first condition."""
        return self.setup().model

    @property
    def removals(self) -> tuple[str, ...]:
        """The names and globs of the nodes that are gone throughout."""
        return tuple(p for each in self.lesions if each.is_plain_removal for p in each.patterns)

    @cached_property
    def variant(self) -> Block:
        """The values that a model in place of the study's own has changed in its base."""
        return self.learner_variant.get("set") or stated_by(self.base, self.own)

    @property
    def by_study(self) -> Mapping[str, Any]:
        """The values that the variant states for a STUDY, or for a STUDY/CONDITION."""
        return self.learner_variant.get("studies") or self.base.studies

    def variant_in(self, condition: str) -> Block:
        """Collect what a variant, given in place of the study's model, changes in a condition.

        Args:
            condition: The name of the condition.

        Returns:
            Values by path. One that the variant states for this condition wins over one for the
            whole study, and that wins over one for all studies.
        """
        own = [self.by_study.get(key) for key in (self.name, f"{self.name}/{condition}")]
        return as_block([change for each in (self.variant, *own) for change in changes_in(each)])

    def reached(self, path: str) -> list[str]:
        """Spell out a path that has a glob in it.

        Args:
            path: A path as `set` takes it, such as `"*.tau"`.

        Returns:
            The path of each value that it would change. A path without a glob, or one that matches
            nothing, stands for itself.
        """
        if any(mark in path for mark in "*?["):
            with suppress(DftError):  # which is reported once the path is set
                return editing.assign(self.base.document(), path, None, None)
        return [path]

    def overwrites(self, later: str, earlier: str) -> list[bool]:
        """Find which of one change's values a later change would replace.

        Args:
            later: The path of the later change.
            earlier: The path of the earlier change.

        Returns:
            For each path that `earlier` has `reached`, whether `later` sets that value, or a list
            or mapping that holds it.
        """
        wholes = self.reached(later)
        parts = tuple(f"{whole}." for whole in wholes if "." in whole)
        return [path in wholes or path.startswith(parts) for path in self.reached(earlier)]

    def overlap(self, path: str, other: str) -> bool:
        """Test whether two paths change the same value, so that their order matters.

        Args:
            path: One path, which may have a glob in it.
            other: The other path.

        Returns:
            True if either would replace a value that the other has set.
        """
        return any(self.overwrites(path, other) + self.overwrites(other, path))

    def set(self, changes: Mapping[str, Any] | None = None, /, **named: Any) -> "Study":
        """Change options of the study or values of its model, as `--set` does.

        Args:
            changes: New values by option, or by any path that `Model.set` takes. They win over the
                study file, its conditions and a variant.
            **named: Further values, for paths that are plain names, as in `tau_decay=800`.

        Returns:
            A new study with these values.
        """
        given = [*changes_in(self.changes), *changes_in(changes), *changes_in(named)]
        changed = replace(self, changes=as_block(given))
        changed._models.update(self._models)  # which an option or a learner's value leaves alone
        return changed

    def remove(self, *patterns: str) -> "Study":
        """Remove nodes from the model. The trials stay those of the intact model.

        Args:
            *patterns: Names or globs, as for `Model.remove`.

        Returns:
            A new study without those nodes.
        """
        return self.lesion(*patterns)

    def lesion(
        self, *patterns: str, strength: float | None = None, during: str | Sequence[str] = ()
    ) -> "Study":
        """Remove or weaken nodes, for the whole study or for some of its phases.

        Args:
            *patterns: Names or globs, as for `Model.remove`.
            strength: A factor on all that the nodes send: 1 is intact, and 0 is silent. By default
                they are removed instead.
            during: The phases or kinds of trial in which the lesion acts. By default, all.

        Returns:
            A new study with this lesion as well as any earlier ones.
        """
        if self.learner:
            raise InputError(f"{self.model_source} is no field model, so it has no nodes to lesion")
        if strength is not None and not 0 <= strength < np.inf:
            raise InputError(f"a strength is 0 (silent) or more (1 is intact), not {strength:g}")
        lesion = Lesion(patterns, strength, (during,) if isinstance(during, str) else tuple(during))
        return replace(self, lesions=(*self.lesions, lesion))

    def setup(
        self, condition: str | None = None, participant: int | None = None, seed: int = 0
    ) -> Setup:
        """Work out the model and the design of a condition, or of one participant in it.

        Args:
            condition: The name of the condition. By default, the first.
            participant: A participant's number, from 1, to include that participant's values from
                `individuals` and `counterbalance`.
            seed: The seed of the study, which decides the values that are drawn.

        Returns:
            A setup whose `model` has all changes and removals. It also has the `intact` model, the
            `options`, the `design`, the `paradigm` and the participant's `own` values.
        """
        condition = self.conditions[0] if condition is None else condition
        if condition not in self.cells:
            raise InputError(unknown("condition", condition, self.conditions))
        if participant is None or not (self.file.individuals or self.file.counterbalance):
            return self.setups[condition]
        return self._individual(condition, participant, seed)

    def trials(
        self, condition: str | None = None, participant: int = 1, seed: int = 0
    ) -> list[Trial]:
        """List what one participant is shown, without simulating.

        Args:
            condition: The name of the condition. By default, the first.
            participant: The participant's number, from 1.
            seed: The seed of the study.

        Returns:
            The trials in order. Where they depend on the responses, they are those of a participant
            who never responds.
        """
        return self.setup(condition, participant, seed).trials(participant, seed)

    def overrides(self, condition: str, own: Mapping[str, Any] | None = None) -> list[Override]:
        """List the values that are changed in a condition, and who changed them.

        Args:
            condition: The name of the condition.
            own: A participant's own values by path, to include them.

        Returns:
            The winning change for each path, in the order in which they act. Each has `by`, such as
            `"study"` or `"command line"`, and a `change` with the `path` and the `value`.
        """
        stated = self.data.get("set"), self.cells[condition].values
        return in_order(*stated, own, self.variant_in(condition), self.changes)

    @cached_property
    def setups(self) -> dict[str, Setup]:
        """The `setup` of each condition, by name, without any participant's own values."""
        with keeping_warnings(self.warnings):
            return {name: self._setup(name, None) for name in self.conditions}

    @cached_property
    def individuals(self) -> dict[str, Individuals]:
        """The individual differences of each condition."""
        written = self.data.get("individuals", {})
        return {
            name: Individuals(
                filled_in(written, setup.options), name, self.conditions, self.path.parent
            )
            for name, setup in self.setups.items()
        }

    @cached_property
    def counterbalanced(self) -> list[Combination]:
        """The combinations of the `counterbalance` factors, which participants get in turn."""
        return cross(self.data.get("counterbalance"))

    def _individual(self, condition: str, participant: int, seed: int) -> Setup:
        """Values that the intact model or the design refuses are drawn again."""
        levels, dealt = self.counterbalanced[(participant - 1) % len(self.counterbalanced)]
        refusals = []
        seeded_as = self.setups[condition].seeded_as
        for drawn in self.individuals[condition].draws(participant, seed, seeded_as):
            try:
                setup = self._setup(condition, as_block(changes_in(dealt) + changes_in(drawn)))
                if self.removals:
                    require_stable(setup.intact)
            except DftError as error:
                refusals.append(error)
            else:
                stated = [*self.variant_in(condition).items(), *self.changes.items()]
                later = {path: value for glob, value in stated for path in self.reached(glob)}
                own = {path: later.get(path, value) for path, value in (levels | drawn).items()}
                return setup._replace(own=own)
        if refusals[1:]:
            refusals[0].message += f". All {MAX_DRAWS} draws for participant {participant} failed."
        raise refusals[0]

    def _setup(self, condition: str, own: Block | None) -> Setup:
        changes = [override.change for override in self.overrides(condition, own)]
        return blaming(changes, partial(self.setup_with, condition))

    def setup_with(self, condition: str, changes: Sequence[Change]) -> Setup:
        """Work out a condition with other changes than those that `overrides` lists.

        Args:
            condition: The name of the condition.
            changes: All the changes to make, in order.

        Returns:
            A setup, as from `setup`.
        """
        kind, (options, design) = self._kind, self._design(changes)
        learner, edits = self._taught(as_block([c for c in changes if c.path not in options]))
        edited = self._kept(repr(edits), partial(self._edited, edits))
        intact = kind.equip(design, edited)
        key = repr([edits, intact is edited or design])
        model = self._kept(key, partial(self._lesioned, intact))
        paradigm = kind(design, self._context(intact, condition, self.conditions, changes))
        lesions = tuple(each for each in self.lesions if not each.is_plain_removal)
        stream = self.file.seeded_as.get(condition, condition)
        return Setup(condition, stream, model, intact, options, design, paradigm, learner, lesions)

    @property
    def _kind(self) -> type[Paradigm]:
        return PARADIGMS.find(self.file.paradigm, locate(self.data, "paradigm"))

    def _design(self, changes: Sequence[Change]) -> tuple[dict[str, Any], Block]:
        """The options after these changes, and the design with them filled in."""
        at, written = locate(self.data, "design"), self.data["design"]
        options = self.file.options | {
            c.path: c.value for c in changes if c.path in self.file.options
        }
        later = {name: f"${name}" for name in self._kind.own_names(written)}
        return options, substitute(written, later | options, at)

    def _context(
        self, model: Model, condition: str, conditions: tuple[str, ...], changes: Sequence[Change]
    ) -> Context:
        folders = {
            value: Path(at.file).parent if at.line else Path()
            for path, value, at in changes
            if path in self.file.options and isinstance(value, str)
        }
        at = locate(self.data, "design")
        return Context(model, condition, conditions, self.path.parent, at, folders)

    def _taught(self, edits: Block) -> tuple[Learner | None, Block]:
        """The learner with the edits that are its own, and those that are left for the model."""
        if not self.learner:
            return None, edits
        values = self.learner.model_dump(by_alias=True)
        for path in self.changes.keys() - values.keys() - self.file.options.keys():
            problem = unknown("parameter or option", path, [*values, *self.file.options])
            raise InputError(f"{self.model_source} has {problem}", locate(self.changes, path))
        own = as_block([change for change in changes_in(edits) if change.path in values])
        own.update({key: value for key, value in values.items() if key not in own})
        learner = validate(type(self.learner), own, str(self.model_source))
        return learner, as_block([each for each in changes_in(edits) if each.path not in values])

    def _kept(self, key: str, build: Callable[[], Model]) -> Model:
        if key not in self._models:
            if len(self._models) == MODELS_KEPT:
                self._models.clear()
            self._models[key] = build()
        return self._models[key]

    def _edited(self, edits: Block) -> Model:
        known = [*self.base.parameters, *editing.SETTINGS, *self.file.options]
        for path in edits:
            if "." not in path and path not in (*known, *self.base.nodes):
                raise ModelError(unknown("parameter or option", path, known), locate(edits, path))
        return self.base.set(edits) if edits else self.base

    def _lesioned(self, intact: Model) -> Model:
        """Without the removals, and without what a variant removed and the paradigm put back."""
        put_back = [name for name in self.base.removed_nodes if name in intact.nodes]
        require_stable(model := intact.without(*put_back, *self.removals))
        return model

    def __repr__(self) -> str:
        return f"<Study {self.name!r} with the conditions {', '.join(self.conditions)}>"
