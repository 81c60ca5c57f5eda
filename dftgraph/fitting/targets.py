"""The human values of a fit: which are fitted, and in what units their errors count."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from dftgraph.errors import InputError, Location, unknown
from dftgraph.files.tables import spelling
from dftgraph.fitting.sections import HeldOut
from dftgraph.measures.quantities import Value
from dftgraph.study import Quantity, Ring, Study
from dftgraph.study.running.checks import DryRun

Role = Literal["fitted", "held out", "not fitted"]
Rule = Literal["se", "rmse", "mean_error"]


class Condition(NamedTuple):
    study: str
    name: str

    def __str__(self) -> str:
        return self.study if self.name == "all" else f"{self.study}/{self.name}"


class Pool(NamedTuple):
    """Human values whose errors count in the same way, and so add up to one figure."""

    study: str
    rule: Rule
    measure: str = ""  # in a study without a rule, since its measures may have different units


class Target(NamedTuple):
    """One human value."""

    condition: Condition
    human: Value
    role: Role
    pool: Pool | None  # None if it has no `se`, and the study's rule leaves it out
    ring: Ring | None
    whole: str  # the measure without its levels
    quantity: Quantity

    @property
    def series(self) -> tuple[Condition, str]:
        """What is simulated for it. The values of several papers may share this."""
        return self.condition, self.human.measure

    def __str__(self) -> str:
        return f"{self.human.measure} in {self.condition}"


def one_for_each_series(targets: Sequence[Target]) -> list[Target]:
    return list({target.series: target for target in targets}.values())


def targets_of(study: Study, checked: DryRun) -> Iterator[Target]:
    """The values of groups are left out, since their people are counted already."""
    rule, splits = study.file.fit, checked.splits
    for value in (each for each in study.file.human if each.condition in study.cells):
        whole = splits[value.measure].measure if value.measure in splits else value.measure
        pool = None
        if value.se is not None:
            pool = Pool(study.name, "se")
        elif not rule:
            pool = Pool(study.name, "rmse", whole)
        elif rule.counts(value.measure):
            pool = Pool(study.name, rule.rule)
        ring = study.setup(value.condition).paradigm.rings.get(whole)
        role: Role = "fitted" if pool else "not fitted"
        quantity = checked.quantities.get((value.condition, value.measure), Quantity())
        yield Target(
            Condition(study.name, value.condition), value, role, pool, ring, whole, quantity
        )


def held_out(targets: Sequence[Target], wanted: str | HeldOut, at: Location | None) -> list[Target]:
    """The targets, with a new role for those that a name or a `HeldOut` matches."""

    def names(target: Target) -> dict[str, set[str]]:
        condition, value = target.condition, target.human
        return {
            "study": {condition.study},
            "condition": {condition.name, str(condition)},
            "measure": {value.measure, value.measure.partition("=")[0].rpartition(".")[0]} - {""},
            "paper": {value.paper} - {""},
        }

    def has(target: Target, key: str, name: str) -> bool:
        """A paper is free text, and every spelling of it must be held out together."""
        own = names(target)[key]
        return bool(spelling(name, own)) if key == "paper" else name in own

    def matches(target: Target) -> bool:
        if isinstance(wanted, str):
            return any(has(target, key, wanted) for key in names(target))
        return all(has(target, key, name) for key, name in wanted if name is not None)

    if not any(map(matches, targets)):
        known = {name for each in targets for own in names(each).values() for name in own}
        if isinstance(wanted, str):
            kinds = "study, condition, measure or paper with human values"
            raise InputError(f"cannot hold it out: {unknown(kinds, wanted, known)}", at)
        stated = ", ".join(f"the {key} {name!r}" for key, name in wanted if name is not None)
        raise InputError(f"cannot hold it out: no human value has {stated}", at)
    return [each._replace(role="held out") if matches(each) else each for each in targets]


def relative_units(targets: Sequence[Target]) -> list[float]:
    """What `mean_error` divides each error by, as it averages within a measure first."""
    counts = Counter(each.human.measure for each in targets)
    return [abs(each.human.value) * counts[each.human.measure] for each in targets]
