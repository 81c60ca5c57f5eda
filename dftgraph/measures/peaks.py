"""The peaks of a field: connected regions in which its activation is above zero."""

import numpy as np

from dftgraph.measures.rings import ring_along
from dftgraph.nodes import Array, Dimension
from dftgraph.nodes.dimensions import Dims, align


def find_peaks(activation: Array, dims: Dims) -> list[Array]:
    """A mask of the sites of each peak, with the highest first. One may wrap round a ring."""
    from scipy import ndimage  # slow to import

    labels, count = ndimage.label(activation > 0)
    parts = list(range(1, count + 1))
    for axis in (axis for axis, dim in enumerate(dims) if dim.ring):
        # These are views, so they show each joining of two parts.
        first, last = (labels.swapaxes(0, axis)[end] for end in (slice(1), slice(-1, None)))
        while (apart := (first != last) & (first > 0) & (last > 0)).any():
            kept, joined = sorted([first[apart][0], last[apart][0]])
            labels[labels == joined] = kept
            parts.remove(joined)
    masks = [labels == part for part in parts]
    return sorted(masks, key=lambda mask: -activation[mask].max())


def centre_of_mass(activation: Array, peak: Array, dims: Dims, along: Dimension) -> float:
    """The mean position of a peak's sites, each weighted by its activation.

    The weights fall to zero at the peak's edge, so the centre moves smoothly between sites.
    """
    weights = align(np.where(peak, activation, 0).astype(float), dims, (along,))
    places, ring = along.coordinates, ring_along(along)
    if ring:
        places = ring.near(places, places[weights.argmax()])
    centre = (places * weights).sum() / weights.sum()
    return float(ring.wrap(centre) if ring else centre)
