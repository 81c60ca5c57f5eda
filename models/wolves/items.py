"""Where one participant's objects and words lie in the model, and what it has bound together."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from dftgraph_wolves.arranging import in_natural_order, referents
from dftgraph_wolves.design import Design, Listed

from dftgraph.errors import InputError, Location
from dftgraph.model import Model
from dftgraph.nodes import Array, Dimension
from dftgraph.nodes.dimensions import names_of
from dftgraph.study import Matrix


class Items(NamedTuple):
    """Sites, counted from 0."""

    words: dict[str, int]
    objects: dict[str, dict[str, int]]  # by feature dimension
    meanings: dict[str, set[str]]


def feature_dimensions(model: Model) -> list[Dimension]:
    """What an object has besides a place, whether or not the model still sees it."""
    seen = {dim.name for name in model.listeners.get("object", ()) for dim in model.dims(name)}
    seen.update(model.removed_stimuli.get("object", ()))
    return [dim for name, dim in model.dimensions.items() if name in seen - {"space"}]


def binding_traces(model: Model) -> dict[str, str]:
    """The traces that link the word with a feature, and that feature."""
    features = names_of(feature_dimensions(model))
    return {
        name: feature
        for name, node in model.nodes.items()
        for feature in features
        if node.kind == "trace" and set(names_of(model.dims(name))) == {feature, "word"}
    }


def draw_items(
    listed: Sequence[Listed],
    design: Design,
    model: Model,
    random: np.random.Generator,
    at: Location | None,
) -> Items:
    """Draw without replacement, and for each dimension on its own."""
    words = in_natural_order(word for trial in listed for word in trial.words)
    objects = in_natural_order(name for trial in listed for name in trial.objects)
    units, values = design.word_units, design.feature_values
    features = feature_dimensions(model)
    limits = [("word_units", units, model.dimensions["word"], words)]
    for key, count, dim, names in limits + [
        ("feature_values", values, d, objects) for d in features
    ]:
        if len(names) > count:
            raise InputError(
                f"the trials have {len(names)} different names, and {key} is {count}. "
                f"Raise it, or look for a misspelling among: {', '.join(names[:40])}",
                at,
            )
        if count > dim.sites:
            raise InputError(f"{key} is {count}, and {dim.name!r} has {dim.sites} sites", at)

    word_sites = dict(zip(words, random.permutation(units).tolist(), strict=False))
    object_sites: dict[str, dict[str, int]] = {name: {} for name in objects}
    for dim in features:
        for name, value in zip(objects, random.permutation(values).tolist(), strict=False):
            object_sites[name][dim.name] = math.ceil((value + 0.5) * dim.sites / values) % dim.sites
    return Items(word_sites, object_sites, referents(listed))


def binding(items: Items, traces: Mapping[str, Array], model: Model) -> Matrix:
    """The trace at each word and object, averaged over the features that have one."""
    layers = []
    for name, trace in traces.items():
        first, second = names_of(model.dims(name))
        feature, by_word = (second, trace) if first == "word" else (first, trace.T)
        sites = [each[feature] for each in items.objects.values()]
        layers.append(by_word[np.ix_(list(items.words.values()), sites)])
    shape = len(items.words), len(items.objects)
    values = np.mean(layers, axis=0, dtype=float) if layers else np.full(shape, math.nan)
    return Matrix(("word", "object"), tuple(items.words), tuple(items.objects), values)
