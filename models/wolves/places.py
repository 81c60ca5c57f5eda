"""The places where a design puts its objects, and the look nodes that read them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from dftgraph_wolves.design import LookingDesign

from dftgraph import InputError, Model
from dftgraph.extending import Array, Location, Projection, names_of, shape_of

# A window must have nearly its full height at its own object, or looks there would go unread, and
# be low at any other, or looks there would count for both.
LEAST_AT_OWN, MOST_AT_OTHERS = 0.85, 1 / 3
WIDEST_WINDOW = 10.0  # the sigma of WOLVES's own


def places_of(design: LookingDesign, model: Model) -> dict[str, float]:
    """Where each position lies. One named `2_of_6` is the middle of the second sixth of space."""
    space, places = model.dimensions["space"].stated, dict(design.places)
    for position in (each for layout in design.layouts for each in layout.positions):
        if counted := re.fullmatch(r"([1-9]\d*)_of_([1-9]\d*)", position):
            share = (int(counted[1]) - 0.5) / int(counted[2])
            places.setdefault(position, space.start + space.spacing * (share * space.sites - 0.5))
    return places


def with_look_nodes(model: Model, design: LookingDesign) -> Model:
    """The model with a copy of one of its look nodes for each position that has none.

    The copy's window is narrowed until it leaves out the neighbouring positions.
    """
    places, layouts = places_of(design, model), design.layouts
    looks = [name for name in model.nodes if name.startswith("look.")]
    links = [(look, link) for look in looks for link, _ in _windows(model, look)]
    if not links:
        return model
    look, link = links[-1]
    document = model.document()
    nodes, before = document["nodes"], len(model.nodes)
    for position, place in places.items():
        beside = {other for p in layouts if position in p.positions for other in p.positions}
        if beside and (name := f"look.{position}") not in model.nodes:
            gaps = [abs(places[other] - place) for other in beside & places.keys()]
            sigma = min([WIDEST_WINDOW, *(gap / 2 for gap in gaps if gap)])
            window = {"position": place, "sigma": sigma, "ring": False}
            nodes[name] = nodes[look]
            nodes[f"{nodes[link]['from']}->{name}"] = nodes[link] | {"to": name, "window": window}
    return Model.from_document(document, model.changes, model) if len(nodes) > before else model


def check_places(model: Model, places: Mapping[str, float], at: Location | None) -> None:
    """`places` holds the positions that one phase uses, and where in space each of them lies."""
    sites = model.dimensions["space"].stated.coordinates
    for position, place in places.items():
        for name, window in _windows(model, f"look.{position}"):
            if np.interp(place, sites, window) < LEAST_AT_OWN:
                raise InputError(
                    f"objects at {position!r} stand at {place:g}, but look.{position} reads looks "
                    f"near {sites[window.argmax()]:g}. To move it to them, add this to the "
                    f'study: set: {{"{name}.window.position": {place:g}}}',
                    at,
                )
            for other in [other for other in places if other != position]:
                if np.interp(places[other], sites, window) > MOST_AT_OTHERS:
                    raise InputError(
                        f"look.{position} would also read looks to {other!r} at {places[other]:g}. "
                        f'Move the two apart, or lower "{name}.window.sigma" with `set`.',
                        at,
                    )


def _windows(model: Model, look: str) -> Iterator[tuple[str, Array]]:
    """Each projection that feeds a look node through a window, with its height along space.

    The heights are those on the stated grid, so that the resolution decides no check of them.
    """
    for name in model.graph.predecessors(look):
        node = model.nodes[name]
        if isinstance(node, Projection) and node.window and node.gain > 0:
            dims = tuple(dim.stated for dim in model.dims(node.source))
            if "space" in names_of(dims):
                heights = node.weighting(replace(model.context(name), ports={"source": dims}))
                others = tuple(axis for axis, dim in enumerate(dims) if dim.name != "space")
                yield name, np.broadcast_to(heights, shape_of(dims)).max(axis=others)
