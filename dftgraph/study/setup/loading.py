"""From a study file to a `Study`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from dftgraph.errors import InputError, Location, unknown
from dftgraph.files.disk import read_text
from dftgraph.files.yaml import Block, locate, read_yaml, validate
from dftgraph.model import Model, Variant, catalog, document_edits, load
from dftgraph.model.model_file import IMPORTERS, MAX_BASES, source_files
from dftgraph.model.parameters import references
from dftgraph.nodes.values import Spec
from dftgraph.results.folder import GIVEN_MODEL
from dftgraph.study.design.factors import Combination, cross, names_in
from dftgraph.study.design.paradigm import PARADIGMS, Paradigm
from dftgraph.study.learners.field_model import FieldModel
from dftgraph.study.learners.learner import LEARNERS, Learner
from dftgraph.study.setup.factor_tables import fill_in_factor_tables
from dftgraph.study.setup.human import with_human
from dftgraph.study.setup.individuals import moments_of
from dftgraph.study.setup.overrides import stated_by
from dftgraph.study.setup.sections import Fit, StudyFile, parse_study
from dftgraph.study.setup.study import AGE, Study


class LearnerVariant(Spec):
    """A file that names a learner or such a file as its `base`, and gives it values."""

    title: str = ""
    description: str = ""
    base: str
    set: dict[str, Any] = {}  # noqa: RUF012
    studies: dict[str, dict[str, Any]] = {}  # noqa: RUF012


def load_study(
    name: str | Path,
    model: str | Path | Model | Learner | None = None,
    human: str | Path | None = None,
) -> Study:
    """Load a study.

    Args:
        name: The name of a bundled study, or the path of a study file.
        model: A model or learner to use in place of the study's own: a name, the path of a file, a
            `Model` or a `Learner`. What a `Model` has changed with `set` wins over the study file's
            values, as a variant's changes do.
        human: A table of people's means or trials, in place of the study's own human values.

    Returns:
        The study, which has not been run.
    """
    path = catalog.find("study", name, catalog.studies())
    data = parse_study(text := read_text(path), path)
    table = data.pop("human") if isinstance(data.get("human"), str) else None
    if isinstance(data.get("design"), dict) and data.get("paradigm", "events") == "events":
        fill_in_factor_tables(data["design"], path.parent)
    file = validate(StudyFile, data, "study")
    at = locate(data, "model")
    base = own = load(catalog.find("model", file.model, catalog.models(), path.parent, at))
    if not isinstance(model, Model | Learner | str | Path | None):
        raise InputError(
            f"a study's model is a name, a path, a Model or a Learner, not {model!r:.60}"
        )
    learner: Learner = FieldModel()
    source = str(model) if model else None
    if isinstance(model, Learner):
        names = {kind: name for name, kind in LEARNERS.items()}
        learner, source = model, names.get(type(model), type(model).__name__)
        variant = Variant(model.model_dump(by_alias=True, exclude_unset=True))
    elif isinstance(model, str | Path) and (found := _simple_learner(str(model))):
        kind, variant = found
        learner = validate(LEARNERS[kind], variant.values, kind)
    else:
        if isinstance(model, Model):
            base, source = model, GIVEN_MODEL
        elif model:
            base = load(model)
            if base.events and base.events != own.events:
                _refuse_events(source_files(model), source_files(file.model, path.parent)[0])
        variant = Variant(stated_by(base, own), studies=base.studies)

    cells = _conditions(data, file)
    # A factor's value that the design uses is an option, whose default is its first level.
    used = references([data["design"], data.get("individuals")])
    firsts = cross(data.get("counterbalance"))[0].values | cross(data.get("between"))[0].values
    implied = {key: value for key, value in firsts.items() if key in used}
    file = file.model_copy(update={"options": implied | file.options})
    paradigm = PARADIGMS.find(file.paradigm, locate(data, "paradigm"))
    usual = {AGE: None, **paradigm.options}
    _check_names(data, file, paradigm, base, used | usual.keys() | _followed(variant, source))
    taken = {*base.parameters, *base.nodes, *paradigm.own_names(data["design"]), *dict(learner)}
    usual = {key: value for key, value in usual.items() if key not in taken}
    moments = dict.fromkeys(moments_of(file.individuals))  # None leaves each as it is written
    file = file.model_copy(update={"options": moments | usual | file.options})
    given = learner, source, isinstance(model, Model | Learner), variant
    study = Study(str(name), path, text, data, file, cells, own, base, *given)
    for key in variant.studies:
        owner, _, condition = key.partition("/")
        if owner == study.name and condition and condition not in study.cells:
            problem = unknown("condition", condition, study.cells)
            raise InputError(problem, locate(variant.studies[key]))
    for condition in file.seeded_as:
        if condition not in study.cells:
            problem = unknown("condition", condition, study.cells)
            raise InputError(problem, locate(data, "seeded_as", condition))
    if human:
        return _with_rule_for_its_values(replace(with_human(study, human), human_source=str(human)))
    return with_human(study, path.parent / table) if table else study


def _followed(variant: Variant, source: str | None) -> set[str]:
    """The covariates that a variant follows. A model does not know the lines of its `studies`."""
    try:
        if variant.studies.get(AGE):
            raise InputError(f"under `studies`, {AGE} needs a level, as in {AGE}=6")
        return set(variant.covariates)
    except InputError as error:
        error.at = error.at or (Location(source) if source else None)
        raise


def _with_rule_for_its_values(study: Study) -> Study:
    """The file's `fit` rule was written for other human values, which may be of more measures."""
    if not (rule := study.file.fit):
        return study
    known = {value.measure for value in study.file.human if value.condition in study.cells}
    named = [m for m in rule.measures if any(map(Fit(rule=rule.rule, measures=(m,)).counts, known))]
    kept = Fit(rule=rule.rule, measures=tuple(named)) if named else None
    return replace(study, file=study.file.model_copy(update={"fit": kept}))


def loaded(study: Study | str | Path) -> Study:
    return study if isinstance(study, Study) else load_study(study)


def _simple_learner(name: str, folder: Path = Path(), depth: int = 0) -> tuple[str, Variant] | None:
    """The registered learner that a name or a file stands for, and its values. None for a model."""
    if not (path := folder / name).is_file():
        return (name, Variant()) if LEARNERS.offers(name) else None
    data = None if path.suffix.lower() in IMPORTERS else read_yaml(path)
    if not isinstance(data, Block) or "base" not in data or depth > MAX_BASES:
        return None
    if not (found := _simple_learner(str(data["base"]), path.parent, depth + 1)):
        return None
    validate(LearnerVariant, data, "variant")
    kind, inherited = found
    return kind, inherited.then(Variant(data.get("set", {}), studies=data.get("studies", {})))


def _refuse_events(files: list[Path], own: Path) -> None:
    """Refuse a variant of the study's model that states events. Its bases follow it in `files`.

    The events of a bundled variant only demonstrate it, as do those of a model of another family.
    """
    paths = [path.resolve() for path in files]
    if own.resolve() not in paths:
        return
    bundled = {path.resolve() for path in catalog.models().values()}
    for path in files[: paths.index(own.resolve())]:
        if path.resolve() not in bundled and "events" in (data := read_yaml(path)):
            raise InputError(
                "a study shows its own trials, so it cannot play the `events` of this variant. "
                "Delete them here. To show them in every trial, add a stimulus under `nodes`.",
                locate(data, "events"),
            )


def _conditions(data: Block, file: StudyFile) -> dict[str, Combination]:
    """A condition that `between` makes is named by its levels, as in `young/2000`."""
    if not file.between:
        stated = data.get("conditions", {})
        return {name: Combination({}, Block(values or {})) for name, values in stated.items()}
    crossed = cross(data["between"])
    cells = {"/".join(map(str, each.levels.values())): each for each in crossed}
    if len(cells) < len(crossed):
        raise InputError("a factor has the same level twice", locate(data, "between"))
    return cells


def _check_names(
    data: Block, file: StudyFile, kind: type[Paradigm], model: Model, used: set[str]
) -> None:
    """Refuse a value that nothing uses, or that another would always override."""
    for option in file.options:
        at = locate(data, "options", option)
        if option not in used:
            raise InputError(f"the design does not use the option {option!r}, as ${option}", at)
        if option in (*model.parameters, *document_edits.SETTINGS):
            raise InputError(f"{option!r} is a parameter of the model. Rename the option.", at)
        if option in kind.own_names(data["design"]):
            raise InputError(f"a factor in the design gives {option!r} its values. Keep one.", at)
    stated = {*file.set, *names_in(file.between), *names_in({"": file.conditions})}
    for section, paths in (
        ("counterbalance", names_in(file.counterbalance)),
        ("individuals", set(file.individuals)),
    ):
        if wrong := stated & paths:
            path = min(wrong)
            raise InputError(
                f"each participant gets its own {path!r} here, so the value that the study gives "
                "it elsewhere would never count. To vary a mean, make it an option.",
                locate(data, section, path),
            )
        stated |= paths
