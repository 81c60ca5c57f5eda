"""Where one participant's objects and words lie in the model, and what it has bound together."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from dftgraph_wolves.arrangement import in_natural_order, referents
from dftgraph_wolves.design import Listed, LookingDesign

from dftgraph import InputError, Model
from dftgraph.extending import Array, Dimension, Location, Matrix, names_of, unknown

KNOWN_RADIUS = 4  # stated sites on each side of a feature: about as wide as a learned trace
FEATURE_SPACING, SPARE_WORD_SITES = 17, 2  # as in the released model, with its 18 pairs


class Items(NamedTuple):
    """Sites of the stated grid, counted from 0, so that no resolution moves an item."""

    words: dict[str, int]
    objects: dict[str, dict[str, float]]  # by feature dimension. A given value may lie between two.
    meanings: dict[str, set[str]]


def feature_dimensions(model: Model) -> list[Dimension]:
    """What an object has besides a place, whether or not the model still sees it."""
    seen = {dim.name for name in model.listeners.get("object", ()) for dim in model.dims(name)}
    seen.update(model.removed_stimuli.get("object", ()))
    return [dim for name, dim in model.dimensions.items() if name in seen - {"space"}]


def binding_nodes(model: Model, kind: str) -> dict[str, str]:
    """The fields or the traces that link the word with a feature, and that feature."""
    features = names_of(feature_dimensions(model))
    return {
        name: feature
        for name, node in model.nodes.items()
        for feature in features
        if node.kind == kind and set(names_of(model.dims(name))) == {feature, "word"}
    }


def widened_dimensions(listed: Sequence[Listed], model: Model, most: int) -> dict[str, int]:
    """The changes that lengthen the dimensions that are too short for these words and objects.

    Objects then lie as far apart as 18 do in the released model.
    """
    seen: dict[str, set[str]] = {"words": set(), "objects": set()}
    for trial in listed:
        for kind, names in seen.items():
            names.update(filter(None, getattr(trial, kind)))
            if len(names) > most:
                problem = f"with this row, a condition has more than the limit of {most} {kind}"
                raise InputError(problem, trial.at)
    needs = {dim.name: FEATURE_SPACING * len(seen["objects"]) for dim in feature_dimensions(model)}
    needs["word"] = len(seen["words"]) + SPARE_WORD_SITES
    return {
        f"{name}.sites": needs[name]
        for name, dim in model.dimensions.items()
        if needs.get(name, 0) > dim.stated.sites
    }


def draw_items(
    listed: Sequence[Listed],
    design: LookingDesign,
    model: Model,
    random: np.random.Generator,
    at: Location | None,
) -> Items:
    """Draw without replacement, and for each dimension on its own."""
    words = in_natural_order(word for trial in listed for word in trial.words)
    objects = in_natural_order(name for trial in listed for name in trial.objects)
    features = [dim.stated for dim in feature_dimensions(model)]
    units, values = design.word_units, design.feature_values
    if design.widen_to:
        units = model.dimensions["word"].stated.sites - SPARE_WORD_SITES
        values = min((dim.sites // FEATURE_SPACING for dim in features), default=values)
    sites = _given_sites(listed, objects, features)
    limits = [("word_units", units, model.dimensions["word"].stated, words)]
    for dim in features:
        limits.append(
            ("feature_values", values, dim, [o for o in objects if dim.name not in sites[o]])
        )
    for key, count, dim, names in limits:
        if len(names) > count:
            raise InputError(
                f"the trials have {len(names)} different names, and {key} is {count}. "
                f"Raise it, or look for a misspelling among: {', '.join(names[:40])}",
                at,
            )
        if names and count > dim.sites:
            raise InputError(f"{key} is {count}, and {dim.name!r} has {dim.sites} sites", at)

    word_sites = dict(zip(words, random.permutation(units).tolist(), strict=False))
    for _, _, dim, names in limits[1:]:
        taken = [own[dim.name] for own in sites.values() if dim.name in own]
        drawn = [
            math.ceil((value + 0.5) * dim.sites / values) % dim.sites
            for value in random.permutation(values).tolist()
        ]
        free = [site for site in drawn if not _is_near(site, taken, dim, dim.sites / values / 2)]
        if len(free) < len(names):
            problem = f"the given values of {dim.name} leave too few for the other objects"
            raise InputError(f"{problem}. Give those too, or raise feature_values.", at)
        for name, site in zip(names, free, strict=False):
            sites[name][dim.name] = site
    return Items(word_sites, sites, referents(listed))


def _is_near(site: int, others: list[float], dim: Dimension, sites: float) -> bool:
    distances = dim.distance(dim.start + dim.spacing * site, dim.ring)
    return any(distances[round(other) % dim.sites] < sites * dim.spacing for other in others)


def _given_sites(
    listed: Sequence[Listed], objects: list[str], features: list[Dimension]
) -> dict[str, dict[str, float]]:
    """The features that the trials state. An object keeps them in every trial."""
    sites: dict[str, dict[str, float]] = {name: {} for name in objects}
    dims = {dim.name: dim for dim in features}
    for trial in listed:
        for name, given in trial.features.items():
            for feature, value in given.items():
                if not (dim := dims.get(feature)):
                    raise InputError(unknown("feature", feature, dims), trial.at)
                if not dim.start <= value <= dim.end:
                    problem = f"{feature} runs from {dim.start:g} to {dim.end:g}, not {value:g}"
                    raise InputError(problem, trial.at)
                site = (value - dim.start) / dim.spacing
                if sites[name].setdefault(feature, site) != site:
                    problem = f"{name!r} has another {feature} in an earlier row. Rename one."
                    raise InputError(problem, trial.at)
    return sites


def starting_traces(items: Items, known: Mapping[str, float], model: Model) -> dict[str, Array]:
    """Each binding trace with the known words bound to the features of their referents."""
    if not known:
        return {}
    traces = {}
    for name, feature in binding_nodes(model, "trace").items():
        words, features = model.dimensions["word"], model.dimensions[feature]
        dim = features.stated
        by_word = np.zeros((words.stated.sites, dim.sites))
        for word, strength in known.items():
            for referent in items.meanings[word]:
                value = dim.start + dim.spacing * items.objects[referent][feature]
                near = dim.distance(value, dim.ring) <= KNOWN_RADIUS * dim.spacing
                by_word[items.words[word], near] = strength
        for axis, each in enumerate((words, features)):
            if each.rescaled:
                by_word = np.apply_along_axis(each.from_stated, axis, by_word)
        traces[name] = by_word if model.dims(name)[0].name == "word" else by_word.T
    return traces


def coordinates(sites: Mapping[str, float], model: Model) -> dict[str, float]:
    """The value on each dimension of these sites of the stated grid."""
    dims = {name: model.dimensions[name].stated for name in sites}
    return {name: dim.start + dim.spacing * sites[name] for name, dim in dims.items()}


def is_referent(items: Items) -> Array:
    """For each word and object, whether the word means it."""
    rows = [[name in items.meanings[word] for name in items.objects] for word in items.words]
    return np.array(rows, bool)


def nearest_site(dim: Dimension, stated_site: float) -> int:
    """The site of the grid in use that lies nearest to one of the stated grid."""
    return int(np.abs(dim.in_stated_sites(np.arange(dim.sites)) - round(stated_site)).argmin())


def binding(items: Items, traces: Mapping[str, Array], model: Model) -> Matrix:
    """The trace at each word and object, averaged over the features that have one."""
    layers = []
    for name, trace in traces.items():
        first, second = names_of(model.dims(name))
        feature, by_word = (second, trace) if first == "word" else (first, trace.T)
        words = [nearest_site(model.dimensions["word"], site) for site in items.words.values()]
        sites = [
            nearest_site(model.dimensions[feature], o[feature]) for o in items.objects.values()
        ]
        layers.append(by_word[np.ix_(words, sites)])
    shape = len(items.words), len(items.objects)
    values = np.mean(layers, axis=0, dtype=float) if layers else np.full(shape, math.nan)
    return Matrix(("word", "object"), tuple(items.words), tuple(items.objects), values)
