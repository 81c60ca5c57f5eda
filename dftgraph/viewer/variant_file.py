"""The file that the page's Save button writes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dftgraph.errors import DftError, InputError, Location
from dftgraph.files.yaml import dump_yaml
from dftgraph.model import Event, Model, Variant, loads
from dftgraph.model.lesions import Lesion
from dftgraph.model.model import FORMAT
from dftgraph.viewer.changes import Changes
from dftgraph.viewer.model_source import LoadedFiles


def variant_text(
    changes: Changes, loaded: LoadedFiles, base: str | None, events: Sequence[Event], path: Path
) -> str:
    """YAML that loads from `path` as the changed model with `events`, without a study's values.

    It names `base` and states the changes. Where that would load as anything else, as when the
    base is broken on disk or there is none, it holds the whole model.
    """
    model, variant = loaded.model, changes.variant(loaded.base)
    rows = [event.to_row() for event in events]
    changed = changes.lesioned(variant.apply(model))
    wanted = Model.from_document(changed.document() | {"events": rows})
    if base:
        removed = tuple(name for name in changes.off if name in model.nodes)
        stated = Variant(
            values=model.without(*removed).applicable(variant.values),  # a file removes first
            lesions=(Lesion(removed),),
            nodes={name: spec for name, spec in variant.nodes.items() if name in wanted.nodes},
        )
        text = stated.to_yaml(base, format=FORMAT)
        if wanted.events != model.events:
            text += dump_yaml({"events": rows})
        with suppress(DftError):
            if loads(text, str(path)) == wanted:
                return text
    if study := loaded.study:  # a whole model's own values would lose to the study's
        values = wanted.applicable(study.variant.then(variant).values)
        studies = {**wanted.studies, study.name: values | wanted.studies.get(study.name, {})}
        wanted = Model.from_document(wanted.document() | {"studies": studies})
    return wanted.to_yaml()


def new_file(folder: Path, name: str) -> Path:
    """Where a variant called `name` goes. The page can name no other folder."""
    stem = re.sub(r"\.ya?ml$", "", name.strip(), flags=re.IGNORECASE)
    if not re.fullmatch(r"\w[\w .+=-]{0,99}", stem):
        raise InputError(f"{name!r} is no plain file name. Use letters, digits, spaces and - _ .")
    return folder / f"{stem}.yaml"


def write_new(path: Path, text: str) -> None:
    try:
        file = path.open("x", encoding="utf-8")
    except FileExistsError:
        raise InputError("this file exists. Choose another name.", Location(str(path))) from None
    try:
        with file:
            file.write(text)
    except OSError:
        path.unlink()
        raise
