"""The silhouettes of some frames, packed into flat arrays for the kernels."""

import math
from typing import NamedTuple

import numpy as np

from ambulo.cameras import lens
from ambulo.core.arrays import Bytes, Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.footage import Footage

# The columns of `Views.spans`: where a view's outline, creases and mask lie in the flat arrays, and its window.
OUTLINE, CREASES, END, BITS, LEFT, TOP, WIDTH, HEIGHT = range(8)


class Views(NamedTuple):
    cameras: Floats  # (cameras, lens.ROW_LENGTH)
    lags: Floats  # (frames, cameras) seconds
    spans: Ints  # (frames, cameras, 8)
    points: Floats  # (4, points) float32: u, v and the unit normal in the ideal picture. Creases go by v
    colours: Bytes  # (points, 2, 3)
    bits: Bytes


def pack_views(footage: Footage, frames: Ints) -> Views:
    index = np.zeros((len(frames), len(footage.rig), 8), np.int64)
    points, colours, bits = [], [], []
    point_count = bit_count = 0
    frame_sets = [footage.silhouettes[frame] for frame in frames]
    for number, camera in enumerate(footage.rig):
        views = [own[number] for own in frame_sets]
        edges = [own for view in views for own in (view.outline, view.creases)]
        for row, view in zip(index[:, number], views, strict=True):
            creases = point_count + len(view.outline.points)
            end = creases + len(view.creases.points)
            row[:] = point_count, creases, end, bit_count, *view.origin, view.width, len(view.bits)
            point_count, bit_count = end, bit_count + view.bits.size
        points.append(_undistorted(np.concatenate([own.points for own in edges]), camera.ideal_grid))
        colours += [own.colours for own in edges]
        bits += [view.bits.ravel() for view in views]
    cameras = np.stack([camera.row for camera in footage.rig])
    all_points, all_colours = np.concatenate(points, axis=1), np.concatenate(colours)
    for start, stop in index[..., [CREASES, END]].reshape(-1, 2).tolist():
        order = start + np.argsort(all_points[1, start:stop], kind="stable")
        all_points[:, start:stop], all_colours[start:stop] = all_points[:, order], all_colours[order]
    return Views(cameras, np.nan_to_num(footage.lags[frames]), index, all_points, all_colours, np.concatenate(bits))


@kernel
def _undistorted(points: Floats, grid: Floats) -> Floats:
    ideal = np.empty((4, len(points)), np.float32)
    for n in range(len(points)):
        x, y = float(points[n, 0]), float(points[n, 1])
        u, v = lens.from_pixel(grid, x, y)
        next_u, next_v = lens.from_pixel(grid, x - points[n, 3], y + points[n, 2])  # a pixel along the edge
        length = math.hypot(next_u - u, next_v - v) + 1e-12
        ideal[0, n], ideal[1, n], ideal[2, n], ideal[3, n] = u, v, (next_v - v) / length, (u - next_u) / length
    return ideal


@inlined
def mask_at(bits: Bytes, view: Ints, row: Floats, u: float, v: float) -> int:
    """1 inside the silhouette, 0 outside it, and -1 beyond the picture."""
    x, y = lens.to_pixel(row, u, v)
    if not lens.in_picture(row, x, y):
        return -1
    column, line = int(x + 0.5) - view[LEFT], int(y + 0.5) - view[TOP]
    if not (0 <= column < view[WIDTH] and 0 <= line < view[HEIGHT]):
        return 0
    return int(bits[view[BITS] + line * ((view[WIDTH] + 7) >> 3) + (column >> 3)] >> (7 - (column & 7))) & 1
