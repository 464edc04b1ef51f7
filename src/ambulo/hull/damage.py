"""Seeded damage to a walker's voxels. Source: Ariyanto's thesis, 7.4 and 7.5."""

from dataclasses import replace

import numpy as np

from ambulo.core.arrays import Ints
from ambulo.hull.boxes import span
from ambulo.hull.voxels import VoxelSequence, layer, united
from ambulo.hull.walker_hull import WalkerHull


def corrupt(hull: WalkerHull, height: float, *, count: int = 3, seed: int = 0) -> VoxelSequence:
    """Remove `count` level strips, each `height` metres high, at the same random heights in every frame."""
    edges = [0, *_bands(hull, height, count, seed).ravel(), np.iinfo(np.int16).max]
    kept = list(zip(edges[::2], edges[1::2], strict=True))
    frames = (united([layer(own, low, high) for low, high in kept]) for own in hull.voxels.runs)
    return replace(hull.voxels, runs=tuple(frames))


def occlude(hull: WalkerHull, height: float, *, count: int = 3, seed: int = 0) -> VoxelSequence:
    """Add `count` cuboids, each `height` metres high and as long and wide as the frame's box, placed as strips are."""
    bands, frames = _bands(hull, height, count, seed), list(hull.voxels.runs)
    for frame in np.flatnonzero(hull.seen).tolist():
        cells = _under_box(hull, frame)
        cuboids = [np.c_[cells, np.tile((low, high - low), (len(cells), 1))] for low, high in bands if high > low]
        frames[frame] = united([frames[frame], *cuboids])
    return replace(hull.voxels, runs=tuple(frames))


def _bands(hull: WalkerHull, height: float, count: int, seed: int) -> Ints:
    """(count, 2): the first and the end k of each band, from the floor up. Bands do not overlap."""
    thickness, planes = (round(length / hull.voxels.voxel_size) for length in (height, hull.stature))
    if count < 1 or not 0 <= count * thickness < planes:
        raise ValueError(f"{count} bands of {height} m do not fit a walker of {hull.stature:.2f} m")
    shares = np.sort(np.random.default_rng(seed).random(count))
    lows = (shares * (planes - count * thickness)).astype(np.int64) + thickness * np.arange(count)
    return np.asarray(np.c_[lows, lows + thickness])


def _under_box(hull: WalkerHull, frame: int) -> Ints:
    """(n, 2): i and j of the cells of the floor under a frame's box, which is turned with the heading."""
    own, size = hull.voxels.runs[frame], hull.voxels.voxel_size
    places = hull.places(frame, own) / size
    (back, front), (right, left) = (span(along, own[:, 3], size) for along in (places.real, places.imag))
    reach = int(np.hypot(max(-back, front), max(-right, left))) + 2
    cells = np.mgrid[-reach:reach, -reach:reach].reshape(2, -1).T + (hull.centres[frame] / size).astype(np.int64)
    around = hull.places(frame, cells) / size
    return np.asarray(
        cells[(around.real > back) & (around.real < front) & (around.imag > right) & (around.imag < left)]
    )
