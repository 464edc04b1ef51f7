"""The bounding box of a walker's voxels, proof against noise. Source: Ariyanto's thesis, 4.3.1."""

from collections.abc import Iterable

import numpy as np

from ambulo.core.arrays import Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.hull.voxels import NO_RUNS, layer, layer_counts

LEAST_AREA = 0.002  # square metres of voxels in a plane, for it to count
_GAP = 0.15  # metres of empty planes, beyond which a small piece is noise
_SMALL = 0.03  # of the volume
_ONE_TRUNK = 0.8  # metres across, at most
_REACH = 1.4  # metres from the middle of the volume, beyond which any piece is noise


@kernel
def extent(areas: Floats, step: float) -> tuple[float, float]:
    """Where the body begins and ends among planes `step` apart that hold `areas`, in planes; (0, 0) if nowhere.

    An end lies where the area falls to `LEAST_AREA`, which is finer than a voxel.
    """
    total = below = piece = 0.0
    for area in areas:
        total += area
    middle = 0
    while middle < len(areas) and (below := below + areas[middle]) < total / 2:
        middle += 1
    first = last = start = previous = -1
    for plane in range(len(areas)):
        if areas[plane] >= LEAST_AREA and abs(plane - middle) * step <= _REACH:
            if start < 0 or (plane - previous) * step > _GAP + step:
                start, piece = plane, 0.0
            previous, piece = plane, piece + areas[plane]
            if piece > _SMALL * total:
                first, last = start if first < 0 else first, plane
    if first < 0:
        return 0.0, 0.0
    return first + 0.5 - _overhang(areas, first, first - 1), last + 0.5 + _overhang(areas, last, last + 1)


@inlined
def _overhang(areas: Floats, inner: int, outer: int) -> float:
    beyond = areas[outer] if 0 <= outer < len(areas) else 0.0
    return float((areas[inner] - LEAST_AREA) / (areas[inner] - beyond)) if beyond < LEAST_AREA else 0.5


def span(places: Floats, lengths: Ints, size: float) -> tuple[float, float]:
    """The body's two ends along a level axis, given each run's place on it. Both are in voxels."""
    origin = np.floor(places.min())
    low, high = extent(np.bincount((places - origin).astype(np.intp), lengths) * size**2, size)
    return origin + low, origin + high


def is_alone(frames: Iterable[Ints], size: float) -> bool:
    """Whether the tall columns of voxels, which trunks make, stand in one place in every frame."""
    trunks = (runs[runs[:, 3] > runs[:, 3].max() / 2, :2] for runs in frames if len(runs))
    return all(np.ptp(trunk, axis=0).max() * size < _ONE_TRUNK for trunk in trunks)


def boxed(runs: Ints, size: float) -> tuple[Ints, float]:
    """The runs inside the walker's box, and the height of its top over the floor in metres."""
    runs = layer(runs, 0, np.iinfo(np.int16).max)
    for axis in (0, 1):
        if len(runs):
            places = runs[:, axis] + 0.5
            low, high = span(places, runs[:, 3], size)
            runs = runs.compress((places > low - 1) & (places < high + 1), axis=0)
    if not len(runs):
        return NO_RUNS, 0.0
    top = extent(layer_counts(runs, int((runs[:, 2] + runs[:, 3]).max())) * size**2, size)[1]
    return layer(runs, 0, int(top) + 2), top * size
