"""Silhouettes of a voxel sequence, so that whatever works on footage works on voxels."""

import math
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from ambulo.cameras import Camera, lens
from ambulo.core.arrays import Bytes, Floats
from ambulo.core.kernels import kernel
from ambulo.core.work import Work
from ambulo.footage import Footage, Silhouette
from ambulo.footage.archive import Archive, FrameSet
from ambulo.footage.edges import silhouette_of
from ambulo.hull.layers import Layers
from ambulo.hull.voxels import VoxelSequence, shell, united, voxel_centres

_BATCH = 64  # frames
_FRINGES = (3, 7)  # pixels across which an outline counts as a bridge's, and by which its mask is wider


def project_voxels(sequence: VoxelSequence, work: Work) -> Footage:
    """What the carving cameras see of the hull. Only from there does a hull's outline touch the body.

    Across layers that do not show the walker, the masks go on and have no edges.
    """
    layers = Layers.of(sequence)
    frames = Archive(_frame_sets(sequence, layers, work))
    lags, notes = np.zeros((len(frames), len(sequence.rig))), (*sequence.notes, *layers.notes)
    return Footage(sequence.rig, sequence.times, lags, frames, notes, is_projected=True, unseen_heights=layers.heights)


def _frame_sets(sequence: VoxelSequence, layers: Layers, work: Work) -> Iterator[FrameSet]:
    count = len(sequence.times)
    for start in range(0, count, _BATCH):
        stop = min(start + _BATCH, count)
        yield from work.map(partial(_views, sequence, layers), range(start, stop))
        work.progress("Projecting voxels", stop, count)


def _views(sequence: VoxelSequence, layers: Layers, frame: int) -> FrameSet:
    observed, size = layers.observed(sequence.runs[frame]), sequence.voxel_size
    points = voxel_centres(shell(united([observed, layers.bridges(observed)])), size)
    hidden = layers.hides(points[:, 2])
    seen, unseen = points[~hidden], points[hidden]
    return tuple(_view(camera, seen, unseen, size) for camera in sequence.rig)


def _view(camera: Camera, seen: Floats, unseen: Floats, size: float) -> Silhouette:
    mask = painted(camera, seen, size)
    if not len(unseen):
        return silhouette_of(mask)
    bridges = painted(camera, unseen, size)
    view = silhouette_of(mask | bridges)
    if not view.width:
        return view
    unknown, room = (cv2.dilate(bridges[view.window], np.ones((side, side), np.uint8)) > 0 for side in _FRINGES)
    return view.amended(view.mask | room, unknown)


def painted(camera: Camera, points: Floats, size: float) -> Bytes:
    """A picture with 1 where the camera sees a cube of side `size` at one of `points` (n, 3)."""
    mask = np.zeros(camera.size[::-1], np.uint8)
    _splat(camera.row, points, size, mask)
    return mask


@kernel
def _splat(row: Floats, points: Floats, size: float, mask: Bytes) -> None:
    """Draw each voxel as a square of its own apparent size."""
    for n in range(len(points)):
        u, v, depth = lens.to_ideal(row, points[n, 0], points[n, 1], points[n, 2])
        x, y = lens.to_pixel(row, u, v)
        if depth > 4 * size and lens.in_picture(row, x, y):
            half = 0.5 * max(size * row[lens.FX] / depth, 1.0)
            for line in range(max(math.ceil(y - half), 0), min(math.floor(y + half) + 1, mask.shape[0])):
                for column in range(max(math.ceil(x - half), 0), min(math.floor(x + half) + 1, mask.shape[1])):
                    mask[line, column] = 1
