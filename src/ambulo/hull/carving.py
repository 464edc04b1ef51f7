"""k-of-N carving, coarse to fine.

Source: G. Ariyanto, "Model-Based 3D Gait Biometrics", PhD thesis, Southampton, 2013, equation 2.1. There a voxel needs
k of all N cameras. Here a camera votes only on what it can see, and a voxel needs the share k / N of those that do.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import cv2
import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from ambulo.cameras import Rig, lens
from ambulo.core.arrays import Bytes, Floats, Ints
from ambulo.core.errors import UnusableWalkError
from ambulo.core.kernels import inlined, kernel
from ambulo.core.limits import VOXEL_SIZES
from ambulo.core.work import Work
from ambulo.footage import Footage, Silhouette
from ambulo.footage.blobs import CEILING
from ambulo.footage.trial import MIN_CAMERAS
from ambulo.hull import bricks
from ambulo.hull.voxels import VoxelSequence, joined_runs, run_key

_MAX_REACH = 50.0  # metres from the world's origin to a camera
_ROOT_SIZE = 1.2  # metres, at least; the cubes from which the search starts
_VIEW_LENGTH = lens.ROW_LENGTH + 4  # a camera's row and its cone
# A camera's verdicts on a cube. The last two leave its parts to be asked about.
_SUPPORTS, _MISSES, _BLIND = bricks.SUPPORTS, bricks.MISSES, bricks.BLIND
_MAY_SUPPORT, _MISSES_OR_BLIND = _BLIND + 1, _BLIND + 2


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
        self._rows = np.pad([camera.row for camera in footage.rig], ((0, 0), (0, _VIEW_LENGTH - lens.ROW_LENGTH)))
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
            _find_cone(self._footage.rig[number].ideal_grid, window, row[lens.ROW_LENGTH :])
        corners = (self._room if box is None else box) / self._voxel_size
        bounds = np.array([np.floor(corners[0]), np.ceil(corners[1])], np.int64)
        levels = math.ceil(math.log2(_ROOT_SIZE / self._voxel_size))
        needed = self._needed(len(views), min_seen)
        cubes, unsure = _carve(cameras, windows, tables, needed, bounds, levels, self._voxel_size)
        rest = bricks.carve_bricks(cameras, windows, masks, needed, unsure, bounds[1], self._voxel_size)
        return joined_runs(np.sort(np.concatenate([_columns(cubes), rest])))

    def _needed(self, voters: int, min_seen: int) -> Ints:
        """The support that a voxel needs, by the number of cameras that see it."""
        count, least = len(self._rows), min(min_seen, self.min_views)
        enough = (max(seen - seen * (count - self.min_views) // count, least) for seen in range(min_seen, voters + 1))
        return np.array([*[voters + 1] * min_seen, *enough])


def carve(
    footage: Footage, *, voxel_size: float = 0.02, min_views: int | None = None, work: Work | None = None
) -> VoxelSequence:
    """The hull of every frame. `min_views` is k: how many of the rig's cameras must find a voxel in a silhouette."""
    carver = Carver(footage, voxel_size, min_views)
    runs = (work or Work()).map(carver.runs, range(len(footage.times)), "Carving")
    if not any(map(len, runs)):
        raise nobody_found(footage)
    return VoxelSequence(footage.times, voxel_size, tuple(runs), footage.rig, footage.notes)


def nobody_found(footage: Footage) -> UnusableWalkError:
    """Why a recording has no hull of a person."""
    seen = np.array([[len(view.outline.points) > 50 for view in views] for views in footage.silhouettes])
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


@kernel
def _find_cone(grid: Floats, window: Ints, cone: Floats) -> None:
    """Fill `cone` (4,) with the least and the greatest ideal coordinates, u then v, of a silhouette's window."""
    left, top = window[0] // lens.GRID_STEP, window[1] // lens.GRID_STEP
    for axis in range(2):
        least, greatest = np.inf, -np.inf
        for line in range(top, min(top + window[3] // lens.GRID_STEP + 3, grid.shape[0])):
            for column in range(left, min(left + window[2] // lens.GRID_STEP + 3, grid.shape[1])):
                least, greatest = min(least, grid[line, column, axis]), max(greatest, grid[line, column, axis])
        cone[2 * axis], cone[2 * axis + 1] = least - 0.01, greatest + 0.01


@kernel
def _columns(cubes: Ints) -> Ints:
    """Cubes (n, 4) of i, j, k and side, as the `run_key` of each of their columns."""
    count = 0
    for n in range(len(cubes)):
        count += cubes[n, 3] ** 2
    keys = np.empty(count, np.int64)
    for n in range(len(cubes)):
        for i in range(cubes[n, 3]):
            for j in range(cubes[n, 3]):
                count -= 1
                keys[count] = run_key(cubes[n, 0] + i, cubes[n, 1] + j, cubes[n, 2], cubes[n, 3])
    return keys


@inlined
def _covered(tables: Ints, window: Ints, left: int, top: int, right: int, bottom: int) -> int:
    """The mask pixels in a rectangle (right and bottom excluded), from the window's summed-area table."""
    width, height, start = window[2], window[3], window[4]
    left, right = min(max(left - window[0], 0), width), min(max(right - window[0], 0), width)
    top, bottom = min(max(top - window[1], 0), height), min(max(bottom - window[1], 0), height)
    upper, lower = start + top * (width + 1), start + bottom * (width + 1)
    return int(tables[lower + right] - tables[lower + left] - tables[upper + right] + tables[upper + left])


@inlined
def _verdict(row: Floats, window: Ints, tables: Ints, x: float, y: float, z: float, radius: float) -> int:
    """One camera's vote on every point within `radius` of a centre. Its cone follows its `row`."""
    u, v, depth = lens.to_ideal(row, x, y, z)
    if depth + radius <= lens.NEAREST_DEPTH:
        return _BLIND
    px, py = lens.to_pixel(row, u, v)
    if depth - radius <= lens.NEAREST_DEPTH or not abs(px) + abs(py) < 1e6 or u * u + v * v > 0.5:
        # Beside the camera or far off its axis, a ball has no small picture.
        for side in range(4):
            slope = row[lens.ROW_LENGTH + side]
            beyond = ((u if side < 2 else v) - slope) * depth * (1 if side % 2 else -1)
            if beyond > radius * math.sqrt(1 + slope * slope):
                return _MISSES_OR_BLIND
        return _MAY_SUPPORT
    # Perspective and the lens both stretch a ball that lies off the axis; this bounds them for real lenses.
    reach = radius / (depth - radius) * max(row[lens.FX], row[lens.FY]) * (1 + u * u + v * v)
    left, right = math.floor(px - reach + 0.5), math.floor(px + reach + 0.5) + 1
    top, bottom = math.floor(py - reach + 0.5), math.floor(py + reach + 0.5) + 1
    if right <= 0 or bottom <= 0 or left >= row[lens.WIDTH] or top >= row[lens.HEIGHT]:
        return _BLIND
    covered = _covered(tables, window, left, top, right, bottom)
    if covered == (right - left) * (bottom - top):
        return _SUPPORTS
    if covered:
        return _MAY_SUPPORT
    seen_whole = left >= 0 and top >= 0 and right <= row[lens.WIDTH] and bottom <= row[lens.HEIGHT]
    return _MISSES if seen_whole else _MISSES_OR_BLIND


@kernel
def _carve(
    rows: Floats, windows: Ints, tables: Ints, needed: Ints, bounds: Ints, levels: int, size: float
) -> tuple[Ints, Ints]:
    """The occupied cubes (n, 4) of i, j, k and side, and the undecided bricks, by a depth-first search of an octree.

    `needed[seen]` is the support that a voxel needs when `seen` cameras see it. A camera that has decided on a cube is
    not asked about its parts.
    """
    cameras, root = len(rows), 1 << levels
    verdicts = np.full((levels + 2, cameras), _MAY_SUPPORT)  # of the cubes on the path from the root, by level
    stack = [
        (i, j, k, levels)
        for i in range(bounds[0, 0], bounds[1, 0], root)
        for j in range(bounds[0, 1], bounds[1, 1], root)
        for k in range(bounds[0, 2], bounds[1, 2], root)
    ]
    found, unsure = [0], [0]
    views = [(to_fixed_tuple(rows[n], _VIEW_LENGTH), to_fixed_tuple(windows[n], 5)) for n in range(cameras)]
    while stack:
        i, j, k, level = stack.pop()
        side = 1 << level
        x, y, z = (i + side / 2) * size, (j + side / 2) * size, (k + side / 2) * size
        radius = (side - 1) * size * math.sqrt(0.75)  # reaches the centres of the corner voxels
        supports = misses = hopes = 0
        for camera in range(cameras):
            verdict = verdicts[level + 1, camera]
            if verdict >= _MAY_SUPPORT:
                verdict = _verdict(views[camera][0], views[camera][1], tables, x, y, z, radius)
            verdicts[level, camera] = verdict
            supports += verdict == _SUPPORTS
            misses += verdict == _MISSES
            hopes += verdict == _MAY_SUPPORT
            if cameras - misses < needed[cameras]:
                break
        else:
            whole = i + side <= bounds[1, 0] and j + side <= bounds[1, 1] and k + side <= bounds[1, 2]
            if supports >= needed[cameras] and whole:
                for number in (i, j, k, side):
                    found.append(number)
            elif supports + hopes < needed[supports + hopes + misses]:
                continue
            elif level == bricks.LEVEL:
                for number in (i, j, k):
                    unsure.append(number)
                for camera in range(cameras):
                    unsure.append(bricks.ASK if verdicts[level, camera] >= _MAY_SUPPORT else verdicts[level, camera])
            else:
                half = side // 2
                for part in range(8):
                    a, b, c = i + half * (part & 1), j + half * (part >> 1 & 1), k + half * (part >> 2)
                    if a < bounds[1, 0] and b < bounds[1, 1] and c < bounds[1, 2]:
                        stack.append((a, b, c, level - 1))
    return np.array(found)[1:].reshape(-1, 4), np.array(unsure)[1:].reshape(-1, 3 + cameras)
