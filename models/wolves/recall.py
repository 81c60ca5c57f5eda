"""A choice among any number of objects, by the features that a word alone calls up."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from dftgraph_wolves.items import Items, binding_nodes, nearest_site

from dftgraph import Model
from dftgraph.extending import Array

SIGMA = 5  # as of an object's input. A peak's output is flat on top, and this finds its middle.


def recall_nodes(model: Model) -> dict[str, str]:
    """The read-outs that `with_recall_nodes` has added, and the feature of each."""
    names = {f"{feature}.recalled": feature for feature in binding_nodes(model, "field").values()}
    return {name: feature for name, feature in names.items() if name in model.nodes}


def with_recall_nodes(model: Model) -> Model:
    """The model with a read-out of each word-binding field's output, summed over the words."""
    document = model.document()
    for field, feature in binding_nodes(model, "field").items():
        read_out = {"type": "projection", "from": field, "over": [feature], "sigma": SIGMA}
        document["nodes"].setdefault(f"{feature}.recalled", read_out)
    return Model.from_document(document, model.changes, model)


def recalled(
    objects: Sequence[str], items: Items, read_outs: Mapping[str, Array | None], model: Model
) -> Array:
    """The chance of choosing each object: the one whose features are most active wins.

    `read_outs` holds the activity along each feature, or None where a lesion has removed it. A tie
    is shared. With no read-out left there is no choice, and the chances are NaN.
    """
    layers = [
        activity[
            [nearest_site(model.dimensions[feature], items.objects[o][feature]) for o in objects]
        ]
        for feature, activity in read_outs.items()
        if activity is not None
    ]
    if not layers:
        return np.full(len(objects), math.nan)
    evidence = np.sum(layers, axis=0, dtype=float)
    best = evidence == evidence.max()
    return best / best.sum()
