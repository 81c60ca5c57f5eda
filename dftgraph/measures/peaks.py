"""The peaks of a field: connected regions in which its activation is above zero."""

import networkx as nx
import numpy as np

from dftgraph.measures.rings import ring_along
from dftgraph.nodes import Array, Dimension
from dftgraph.nodes.dimensions import Dims, align


def find_peaks(activation: Array, dims: Dims) -> list[Array]:
    """A mask of the sites of each peak, with the highest first. One may wrap round a ring."""
    from scipy import ndimage  # slow to import

    labels, count = ndimage.label(activation > 0)
    touching: nx.Graph = nx.empty_graph(range(1, count + 1))
    for axis in (axis for axis, dim in enumerate(dims) if dim.ring):
        ends = zip(labels.take([0], axis).flat, labels.take([-1], axis).flat, strict=True)
        touching.add_edges_from(pair for pair in ends if all(pair))
    masks = [np.isin(labels, list(parts)) for parts in nx.connected_components(touching)]
    return sorted(masks, key=lambda mask: -activation[mask].max())


def centre_of_mass(activation: Array, peak: Array, dims: Dims, along: Dimension) -> float:
    """The mean position of a peak's sites, each weighted by its activation.

    The weights fall to zero at the peak's edge, so the centre moves smoothly between sites.
    """
    weights = align(np.where(peak, activation, 0).astype(float), dims, (along,))
    places, ring = along.coordinates, ring_along(along)
    if not ring:
        return float(np.average(places, weights=weights))
    unrolled = ring.near(places, places[weights.argmax()])
    return float(ring.wrap(np.average(unrolled, weights=weights)))
