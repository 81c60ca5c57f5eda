"""A study: a model, a design and what to compare the results with. Editing returns a new one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dftgraph.arguments import takes_numpy
from dftgraph.errors import DftError, InputError, Location, ModelError, Notice, unknown
from dftgraph.files.tables import spelling
from dftgraph.files.yaml import Block, locate, validate
from dftgraph.model import Model, Variant, document_edits
from dftgraph.model.changes import Change, as_block, changes_in, locating_errors
from dftgraph.model.checks import require_stable
from dftgraph.model.lesions import Lesion
from dftgraph.model.parameters import references, substitute
from dftgraph.model.study_values import as_number
from dftgraph.nodes import Node
from dftgraph.plan import stream_key
from dftgraph.study.design.factors import Combination, cross
from dftgraph.study.design.paradigm import PARADIGMS, Context, Paradigm, Scores
from dftgraph.study.design.trials import Trial, Trials, rebuild_trials
from dftgraph.study.learners.learner import Learner, LearnerContext
from dftgraph.study.setup.individuals import MAX_DRAWS, Individuals, filled_in
from dftgraph.study.setup.overrides import Override, in_order
from dftgraph.study.setup.sections import StudyFile

MODELS_KEPT = 64
AGE = "age"  # an option of every study, for a variant or a fit to follow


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
    learner: Learner
    lesions: tuple[Lesion, ...]  # by degree or by time, which act as each trial begins
    own: Mapping[str, Any] = {}  # the participant's drawn values and counterbalanced levels

    @property
    def nodes(self) -> Mapping[str, Node]:
        """Those that the learner runs."""
        return self.learner.nodes_of(self.model)

    def script(self, participant: int, seed: int) -> Trials:
        """One participant's trials, which may depend on the responses."""
        key = stream_key(seed, participant, f"design of {self.seeded_as}")
        return self.paradigm.trials(np.random.default_rng(key))

    def trials(self, participant: int, seed: int) -> list[Trial]:
        """What one participant is shown. Where that depends on the learner, it never responds."""
        return [each.trial for each in rebuild_trials(self.script(participant, seed))]

    def context(self, participant: int, seed: int, engine: str) -> LearnerContext:
        own_seed = noise_seed(seed, self.seeded_as)
        return LearnerContext(
            self.model, self.paradigm.follow, own_seed, participant, engine, self.lesions
        )


class People(NamedTuple):
    """The participants in a table of trials, scored as simulated ones are."""

    scores: Mapping[str, Mapping[str, Scores]]  # by condition, and by their name in the table
    notices: Sequence[Notice]
    score_for: Callable[["Study"], "Study"]  # gives another study these people as its human values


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
        learner: What answers the trials, which by default is that model.
        model_source: The name or path of the model or learner given in its place, if any.
        is_from_python: Whether that was given as an object, so that no file holds its values.
        variant: What that model or learner changes in its base.
        given: The changes from `set`, `remove` and `lesion`, or from the command line.
        human_source: The table that was given in place of the file's own human values, if any.
        people: The `scores` of each participant, if the human values come from a table of trials.
    """

    source: str
    path: Path
    text: str
    data: Block
    file: StudyFile
    stated_cells: Mapping[str, Combination]
    own: Model
    base: Model
    learner: Learner
    model_source: str | None = None
    is_from_python: bool = False
    variant: Variant = field(default_factory=Variant)
    given: Variant = field(default_factory=Variant)
    human_source: str | None = None
    people: People | None = None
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
        varied = self.variant.values_in(self.name, "")
        overrides = in_order(self.data.get("set"), None, None, varied, self.given.values)
        return locating_errors([override.change for override in overrides], self._cells_of_design)

    def _cells_of_design(self, changes: Sequence[Change]) -> dict[str, Combination]:
        options, design = self._design(changes)
        found = self._kind.conditions(design, self._context(self.base, "", (), changes, options))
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
    def unsaved(self) -> Variant:
        """The changes that a command must state, since no file holds them."""
        if self.is_from_python:
            return Variant(self.variant.values).then(self.given)
        return self.given

    def require_path(self, change: Change) -> None:
        """Refuse a change that leads to no option of the study and to no value of its learner.

        Args:
            change: Its `path`, its `value`, and where it was written.
        """
        own = [*self.file.options, *self.learner.model_dump(by_alias=True)]
        if change.path in own:
            return
        if not self.learner.nodes_of(self.base):
            problem = unknown("parameter or option", change.path, own)
            raise InputError(f"{self.model_source} has {problem}", change.at)
        self._require_known(change.path, change.at)
        document_edits.assign(self.base.document(), *change)

    def set(self, changes: Mapping[str, Any] | None = None, /, **named: Any) -> "Study":
        """Change options of the study or values of its model, as `--set` does.

        Args:
            changes: New values by option, or by any path that `Model.set` takes. They win over the
                study file, its conditions and a variant.
            **named: Further values, for paths that are plain names, as in `tau_decay=800`.

        Returns:
            A new study with these values.
        """
        values = as_block([*changes_in(changes), *changes_in(named)])
        changed = replace(self, given=self.given.then(Variant(values)))
        changed._models.update(self._models)  # which an option or a learner's value leaves alone
        if self.people and references(self.data["design"]["measures"]) & values.keys():
            return self.people.score_for(changed)
        return changed

    def remove(self, *patterns: str) -> "Study":
        """Remove nodes from the model. The trials stay those of the intact model.

        Args:
            *patterns: Names or globs, as for `Model.remove`.

        Returns:
            A new study without those nodes.
        """
        return self.lesion(*patterns)

    @takes_numpy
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
        if not self.learner.nodes_of(self.base):
            raise InputError(f"{self.model_source} is no field model, so it has no nodes to lesion")
        if strength is not None and not 0 <= strength < np.inf:
            raise InputError(f"a strength is 0 (silent) or more (1 is intact), not {strength:g}")
        lesion = Lesion(patterns, strength, (during,) if isinstance(during, str) else tuple(during))
        return replace(self, given=self.given.then(Variant(lesions=(lesion,))))

    @takes_numpy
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

    @takes_numpy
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
        levels, differing = {}, {*self.file.individuals, *self.counterbalanced[0].values}
        for name in self.variant.covariates:
            if name in differing and not own:  # so only a participant has a level
                continue
            if (level := self.covariate(name, condition, own)) is None:
                section = (
                    "set" if name in (*self.file.options, *self.base.parameters) else "options"
                )
                raise InputError(
                    f"{self.model_source or self.file.model} follows {name}, and this study "
                    f"does not give that as a number. State it, as in `{section}: {{{name}: 6}}`.",
                    locate(self.data),
                )
            levels[name] = level
        stated = self.data.get("set"), self.cells[condition].values
        varied = self.variant.values_in(self.name, condition, levels)
        return in_order(*stated, own, varied, self.given.values_in(self.name, condition))

    def replacements(self, condition: str, own: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Collect the values with which a variant and the command line override the study file.

        Args:
            condition: The name of the condition.
            own: A participant's own values by path, of which a variant may follow one.

        Returns:
            The values by path.
        """
        later, overrides = ("variant", "command line"), self.overrides(condition, own)
        return {change.path: change.value for by, change in overrides if by in later}

    def covariate(
        self, name: str, condition: str, own: Mapping[str, Any] | None = None
    ) -> float | None:
        """Find the level of a covariate, such as `age`, which a variant or a fit may follow.

        Args:
            name: An option, a parameter that the study sets, or a `between` factor.
            condition: The name of the condition.
            own: A participant's own values by path, to include them.

        Returns:
            The number, or None if the study gives none.
        """
        name, cell = spelling(name, self.file.options) or name, self.cells[condition]
        later = (each.values_in(self.name, condition) for each in (self.variant, self.given))
        stated = in_order(self.data.get("set"), cell.values, own, *later)
        values = {change.path: change.value for _, change in stated}
        return as_number((self.file.options | cell.levels | values).get(name))

    @cached_property
    def setups(self) -> dict[str, Setup]:
        """The `setup` of each condition, by name, without any participant's own values."""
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
        levels, assigned = self.counterbalanced[(participant - 1) % len(self.counterbalanced)]
        refusals = []
        seeded_as = self.setups[condition].seeded_as
        for drawn in self.individuals[condition].draws(participant, seed, seeded_as):
            values = as_block(changes_in(assigned) + changes_in(drawn))
            try:
                setup = self._setup(condition, values)
                if self.given.removals:
                    require_stable(setup.intact)
            except DftError as error:
                refusals.append(error)
            else:
                stated = self.replacements(condition, values).items()
                later = {path: value for glob, value in stated for path in self.base.reached(glob)}
                own = {path: later.get(path, value) for path, value in (levels | drawn).items()}
                return setup._replace(own=own)
        if refusals[1:]:
            refusals[0].message += f". All {MAX_DRAWS} draws for participant {participant} failed."
        raise refusals[0]

    def _setup(self, condition: str, own: Block | None) -> Setup:
        changes = [override.change for override in self.overrides(condition, own)]
        return locating_errors(changes, partial(self.setup_with, condition))

    def setup_with(self, condition: str, changes: Sequence[Change]) -> Setup:
        """Work out a condition with other changes than those that `overrides` lists.

        Args:
            condition: The name of the condition.
            changes: All the changes to make, in order.

        Returns:
            A setup, as from `setup`.
        """
        kind, (options, design) = self._kind, self._design(changes)
        learner, edits = self._learner_with(as_block([c for c in changes if c.path not in options]))
        edited = self._kept(repr(edits), partial(self._edited, edits))
        intact = kind.equip(design, edited)
        key = repr([edits, intact is edited or design])
        model = self._kept(key, partial(self._lesioned, intact))
        paradigm = kind(design, self._context(intact, condition, self.conditions, changes, options))
        lesions = tuple(each for each in self.given.lesions if not each.is_plain_removal)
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
        self,
        model: Model,
        condition: str,
        conditions: tuple[str, ...],
        changes: Sequence[Change],
        options: Mapping[str, Any],
    ) -> Context:
        folders = {
            value: Path(at.file).parent if at.line else Path()
            for path, value, at in changes
            if path in self.file.options and isinstance(value, str)
        }
        at = locate(self.data, "design")
        return Context(model, condition, conditions, self.path.parent, at, folders, options)

    def _learner_with(self, edits: Block) -> tuple[Learner, Block]:
        """The learner with the edits that are its own, and those that are left for the model."""
        if not self.learner.nodes_of(self.base):  # so the command line cannot mean those
            for change in changes_in(self.given.values):
                self.require_path(change)
        values = self.learner.model_dump(by_alias=True)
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
        for path in edits:
            self._require_known(path, locate(edits, path))
        return Variant(edits).apply(self.base)

    def _require_known(self, path: str, at: Location | None) -> None:
        """A path without a dot may be a misspelt option, which the model could not suggest."""
        known = [*self.base.parameters, *document_edits.SETTINGS, *self.file.options]
        if "." not in path and path not in (*known, *self.base.nodes):
            raise ModelError(unknown("parameter or option", path, known), at)

    def _lesioned(self, intact: Model) -> Model:
        """Without the removals, and without what a variant removed and the paradigm put back."""
        put_back = [name for name in self.base.removed_nodes if name in intact.nodes]
        require_stable(model := intact.without(*put_back, *self.given.removals))
        return model

    def __repr__(self) -> str:
        return f"<Study {self.name!r} with the conditions {', '.join(self.conditions)}>"
