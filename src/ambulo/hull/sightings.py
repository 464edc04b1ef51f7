"""The people in one frame's coarse hull, less the ghosts that appear where their silhouettes cross."""

from typing import NamedTuple

import cv2
import numpy as np

from ambulo.core.arrays import Bools, Ints
from ambulo.footage import Footage
from ambulo.hull.projection import painted
from ambulo.hull.voxels import voxel_centres

VOXEL_SIZE = 0.05  # metres
STATURES = (0.75, 2.4)  # metres that a hull of a person may reach
LEAST_VOLUME = 0.002  # of stature cubed; a slim person fills 0.01
_LEAST_COLUMN = 0.25  # metres of hull over a spot of floor, for the spot to count as under a body
_BLUR, _APART = 2.0, 7  # voxels: over which columns are averaged, and within which a trunk is the fullest spot
_NEAR = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _APART + 1,) * 2)
_REACH = 0.7  # metres from a trunk to the furthest voxel that is that person's
_LEAST_OWN = 0.12  # of a person's silhouettes that nobody else explains; a ghost has next to none


class Sighting(NamedTuple):
    frame: int
    x: float
    y: float
    top: float
    runs: Ints  # the person's own voxels


def find_sightings(footage: Footage, frame: int, runs: Ints) -> list[Sighting]:
    """Each part of a frame's hull that could be a person."""
    if not len(runs):
        return []
    trunks = _trunks(runs)
    if not len(trunks):
        return []
    distances = np.sqrt((runs[:, 0] - trunks[:, :1]) ** 2 + (runs[:, 1] - trunks[:, 1:]) ** 2) * VOXEL_SIZE
    owners = np.where(distances.min(axis=0) < _REACH, distances.argmin(axis=0), -1)
    found = [own for n in range(len(trunks)) if (own := _sighting(frame, runs.compress(owners == n, axis=0)))]
    return _without_ghosts(footage, found) if len(found) > 1 else found


def _trunks(runs: Ints) -> Ints:
    """The spots of floor (n, 2), in voxels, over which the hull is fuller than anywhere near."""
    corner = runs[:, :2].min(axis=0) - _APART
    lines, columns = (runs[:, :2] - corner).T.astype(np.intp)
    height, width = lines.max() + _APART, columns.max() + _APART
    plan = np.bincount(lines * width + columns, runs[:, 3] * VOXEL_SIZE, height * width).reshape(height, width)
    # Squared, so that a trunk outweighs a pair of legs; tilted a little, so that no two spots tie.
    fullness = cv2.GaussianBlur(plan**2, (0, 0), _BLUR) + np.arange(plan.size).reshape(plan.shape) * (1e-9 / plan.size)
    return np.asarray(np.argwhere((fullness == cv2.dilate(fullness, _NEAR)) & (fullness > _LEAST_COLUMN**2)) + corner)


def _sighting(frame: int, runs: Ints) -> Sighting | None:
    tops = runs[:, 2] + runs[:, 3].astype(np.float64)
    top, volume = tops.max(initial=0) * VOXEL_SIZE, runs[:, 3].sum() * VOXEL_SIZE**3
    if not (STATURES[0] < top < STATURES[1] and volume > LEAST_VOLUME * top**3):
        return None
    # The trunk lies above the swinging legs, and its columns are the tall ones.
    trunk = np.maximum(tops - np.maximum(runs[:, 2], 0.5 * top / VOXEL_SIZE), 0) ** 2
    x, y = (trunk @ runs[:, :2] / trunk.sum() + 0.5) * VOXEL_SIZE
    return Sighting(frame, x, y, top, runs)


def _without_ghosts(footage: Footage, found: list[Sighting]) -> list[Sighting]:
    """Drop the one who is least needed to explain the silhouettes, for as long as one is not needed."""
    covers = np.array([_covered(footage, own) for own in found])
    kept = list(range(len(found)))
    while len(kept) > 1:
        alone = covers[kept].sum(axis=0) == 1
        own_shares = (covers[kept] & alone).sum(axis=1) / (covers[kept].sum(axis=1) + 1)
        if own_shares.min() > _LEAST_OWN:
            break
        del kept[int(own_shares.argmin())]
    return [found[number] for number in kept]


def _covered(footage: Footage, sighting: Sighting) -> Bools:
    """For a sample of the pixels of all the frame's silhouettes, whether the person's voxels cover each."""
    points, views = voxel_centres(sighting.runs, VOXEL_SIZE), footage.silhouettes[sighting.frame]
    return np.concatenate(
        [
            painted(camera, points, 1.5 * VOXEL_SIZE)[view.window][::3, ::3][view.mask[::3, ::3]] > 0
            for camera, view in zip(footage.rig, views, strict=True)
        ]
    )
