"""A variant: how one version of a model differs from another.

A file given as `--model`, the command line's `--set` and `--remove`, a lesion of an ablation, a
point of a sweep, a fit's estimates and the changes made in the viewer are all variants.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dftgraph.errors import InputError
from dftgraph.files.yaml import Block, dump_yaml
from dftgraph.model import document_edits
from dftgraph.model.changes import Change, as_block, changes_in, locating_errors
from dftgraph.model.lesions import Lesion, lesioned
from dftgraph.model.model import Model
from dftgraph.model.specs import insert, plain
from dftgraph.model.study_values import EVERY_STUDY, ByLevel, curves, interpolated, remaining


@dataclass(frozen=True)
class Variant:
    """Changes to a model, which can be applied to it and written as a file.

    Attributes:
        values: New values by path, in the order in which they act.
        lesions: Nodes that are removed or weakened.
        nodes: Nodes that are added, each as a model file states it.
        studies: Values that hold in a STUDY, in a STUDY/CONDITION, in every study (`"*"`), or at a
            level of a covariate, such as `age=6`.
    """

    values: Mapping[str, Any] = field(default_factory=Block)
    lesions: tuple[Lesion, ...] = ()
    nodes: Mapping[str, Any] = field(default_factory=dict)
    studies: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def removals(self) -> tuple[str, ...]:
        """The names and globs of the nodes that are gone throughout."""
        return tuple(p for each in self.lesions if each.is_plain_removal for p in each.patterns)

    @property
    def covariates(self) -> dict[str, ByLevel]:
        """The entries of `studies` such as `age=6`, by covariate and then by its level."""
        return curves(self.studies)

    def then(self, later: "Variant") -> "Variant":
        """Combine two variants.

        Args:
            later: The one that wins where both state a value, even one for a single study.

        Returns:
            A variant with the changes of both.
        """
        studies = remaining(self.studies, later.values, later.studies)
        for key, values in later.studies.items():
            studies[key] = _joined(studies.get(key), values)
        values = _joined(self.values, later.values)
        return Variant(values, self.lesions + later.lesions, {**self.nodes, **later.nodes}, studies)

    def values_in(
        self, study: str, condition: str, levels: Mapping[str, float] | None = None
    ) -> Block:
        """Collect the values that hold in one condition of a study.

        Args:
            study: The name of the study.
            condition: The name of the condition.
            levels: The condition's level of each of the `covariates`.

        Returns:
            Values by path. One for this condition wins over one for the whole study. That wins
            over one that follows a covariate, and that over one for all studies.
        """
        following = [interpolated(self.covariates[name], x) for name, x in (levels or {}).items()]
        own = self.studies.get(study), self.studies.get(f"{study}/{condition}")
        return _joined(self.values, self.studies.get(EVERY_STUDY), *following, *own)

    def apply(self, model: Model) -> Model:
        """Make the changes that hold in every study and every phase.

        Args:
            model: The model to change.

        Returns:
            The model with the added nodes, then the values, and then the lesions.
        """
        if not isinstance(model, Model):
            raise InputError(f"a variant is applied to a Model, not to {model!r:.60}")

        def build(wanted: Sequence[Change]) -> Model:
            document = model.document()
            for name, spec in self.nodes.items():
                insert(document["nodes"], name, plain(spec), None)
            made = document_edits.apply(document, wanted)
            document_edits.drop_from_studies(document, [*wanted, *made])
            return Model.from_document(document, [*model.changes, *made], model)

        if self.nodes:  # checked together, as in a file, since a node may need a new value
            model = locating_errors(changes_in(self.values), build)
        elif self.values:
            model = model.set(self.values)
        return lesioned(model, [lesion for lesion in self.lesions if not lesion.during])

    def to_yaml(self, base: str, **sections: Any) -> str:
        """Write the variant as a model file. Of its lesions, a file can hold only the `removals`.

        Args:
            base: The name or path of the model or learner that it changes.
            **sections: Further sections, such as `title`, which come first.

        Returns:
            The text of the file.
        """
        own = {
            "remove": self.removals,
            "set": self.values,
            "nodes": self.nodes,
            "studies": {key: values for key, values in self.studies.items() if values},
        }
        stated = {name: section for name, section in own.items() if section}
        return dump_yaml(plain(sections | {"base": base} | stated))


def _joined(*parts: Mapping[str, Any] | None) -> Block:
    return as_block([change for part in parts for change in changes_in(part)])
