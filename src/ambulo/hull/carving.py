"""k-of-N carving, coarse to fine.

Source: G. Ariyanto, "Model-Based 3D Gait Biometrics", PhD thesis, Southampton, 2013, equation 2.1. There a voxel needs
k of all N cameras. Here a camera votes only on what it can see, and a voxel needs the share k / N of those that do.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import cv2
import numpy as np

from ambulo.cameras import Rig, lens
from ambulo.core.arrays import Bytes, Floats, Ints
from ambulo.core.errors import UnusableWalkError
from ambulo.core.limits import USUAL_VOXEL_SIZE, VOXEL_SIZES
from ambulo.core.work import Work
from ambulo.footage import Footage, Silhouette
from ambulo.footage.blobs import CEILING
from ambulo.footage.trial import MIN_CAMERAS
from ambulo.hull import bricks, octree
from ambulo.hull.voxels import VoxelSequence, joined_runs

_MAX_REACH = 50.0  # metres from the world's origin to a camera
_ROOT_SIZE = 1.2  # metres, at least; the cubes from which the search starts


class Carver:
    """Carves single frames of one recording."""

    def __init__(self, footage: Footage, voxel_size: float, min_views: int | None = None) -> None:
        """`min_views` is the thesis's k. By default one real camera in six may miss a voxel."""
        count = len(footage.rig)
        usual = count if footage.is_projected else count - count // 6
        self.min_views = usual if min_views is None else min_views
        if not 2 <= self.min_views <= count:
            raise UnusableWalkError(f"has {count} cameras, so the views that a voxel needs must be from 2 to {count}")
        if not VOXEL_SIZES[0] <= voxel_size <= VOXEL_SIZES[1]:
            raise ValueError(f"voxel_size must be from {VOXEL_SIZES[0]} to {VOXEL_SIZES[1]} m, got {voxel_size}")
        self._footage, self._voxel_size = footage, voxel_size
        self._rows = np.pad([camera.row for camera in footage.rig], ((0, 0), (0, octree.VIEW_LENGTH - lens.ROW_LENGTH)))
        self._room = _searched_room(footage.rig)

    def runs(self, frame: int, box: Floats | None = None, min_seen: int = MIN_CAMERAS) -> Ints:
        """A frame's runs of voxels, as `VoxelSequence` keeps them.

        `box` (2, 3) gives the corners of the space to search. A voxel that fewer than `min_seen` cameras see is empty.
        A camera with no silhouette at all has no vote: it may be covered, or have lost its picture.
        """
        views = {n: view for n, view in enumerate(self._footage.silhouettes[frame]) if view.width}
        if len(views) < min_seen:
            return np.empty((0, 4), np.int16)
        windows, masks, tables = _joined(list(views.values()))
        cameras = self._rows[list(views)]
        for row, window, number in zip(cameras, windows, views, strict=True):
            octree.find_cone(self._footage.rig[number].ideal_grid, window, row[lens.ROW_LENGTH :])
        corners = (self._room if box is None else box) / self._voxel_size
        bounds = np.array([np.floor(corners[0]), np.ceil(corners[1])], np.int64)
        levels = math.ceil(math.log2(_ROOT_SIZE / self._voxel_size))
        needed = self._needed(len(views), min_seen)
        cubes, unsure = octree.search_cubes(cameras, windows, tables, needed, bounds, levels, self._voxel_size)
        rest = bricks.carve_bricks(cameras, windows, masks, needed, unsure, bounds[1], self._voxel_size)
        return joined_runs(np.sort(np.concatenate([octree.column_keys(cubes), rest])))

    def _needed(self, voters: int, min_seen: int) -> Ints:
        """The support that a voxel needs, by the number of cameras that see it."""
        count, least = len(self._rows), min(min_seen, self.min_views)
        enough = (max(seen - seen * (count - self.min_views) // count, least) for seen in range(min_seen, voters + 1))
        return np.array([*[voters + 1] * min_seen, *enough])


def carve(
    footage: Footage, *, voxel_size: float = USUAL_VOXEL_SIZE, min_views: int | None = None, work: Work | None = None
) -> VoxelSequence:
    """The hull of every frame. `min_views` is k: how many of the rig's cameras must find a voxel in a silhouette."""
    carver = Carver(footage, voxel_size, min_views)
    runs = (work or Work()).map(carver.runs, range(len(footage.times)), "Carving")
    if not any(map(len, runs)):
        raise nobody_found(footage)
    return VoxelSequence(footage.times, voxel_size, tuple(runs), footage.rig, footage.notes)


def nobody_found(footage: Footage) -> UnusableWalkError:
    """Why a recording has no hull of a person."""
    seen = np.array([[view.shows_somebody for view in views] for views in footage.silhouettes])
    if not seen.any():
        return UnusableWalkError("the scene is empty: no camera sees anybody")
    if seen.sum(axis=1).max() < MIN_CAMERAS:
        blank = ", ".join(camera.name for camera, own in zip(footage.rig, seen.T, strict=True) if not own.any())
        cause = f"nobody is seen by {MIN_CAMERAS} cameras at once"
        return UnusableWalkError(f"{cause}; these see nobody at all: {blank}" if blank else cause)
    return UnusableWalkError(
        "the cameras' silhouettes do not meet in a person who stands on the floor; either the scene is empty, or the "
        "calibration is not in metres with Z up and the floor at 0, or the files are not named after their cameras"
    )


def _searched_room(rig: Rig) -> Floats:
    """The corners (2, 3) of a box round the cameras and the place that they look at."""
    positions = np.array([camera.position for camera in rig])
    if (reach := np.abs(positions).max()) > _MAX_REACH:
        raise UnusableWalkError(f"a camera stands {reach:.0f} m from the origin; the calibration must be in metres")
    across = np.array([np.eye(3) - np.outer(camera.rotation[2], camera.rotation[2]) for camera in rig])
    pull = across + 0.01 * np.eye(3)  # the small pull towards the cameras keeps parallel axes solvable
    focus = np.linalg.solve(pull.sum(axis=0), np.einsum("cij,cj->i", pull, positions))
    radius = 1.5 * np.linalg.norm(positions - focus, axis=1).max() + 2
    corners: Floats = np.array([[*(focus[:2] - radius), 0], [*(focus[:2] + radius), CEILING]])
    return np.clip(corners, -2 * _MAX_REACH, 2 * _MAX_REACH)  # the smallest voxels' indices then fit 16 bits


def _joined(views: Sequence[Silhouette]) -> tuple[Ints, Bytes, Ints]:
    """Each view's left, top, width, height and start, and from that start on, its mask and its summed-area table."""
    starts = list(accumulate(((len(view.bits) + 1) * (view.width + 1) for view in views), initial=bricks.MASKS_START))
    masks, tables = np.zeros(starts[-1], np.uint8), np.empty(starts[-1], np.int32)
    windows = []
    for view, (start, stop) in zip(views, pairwise(starts), strict=True):
        mask = view.mask.view(np.uint8)
        masks[start : start + mask.size] = mask.ravel()
        cv2.integral(mask, tables[start:stop].reshape(-1, view.width + 1))
        windows.append((*view.origin, view.width, len(mask), start))
    return np.array(windows), masks, tables
