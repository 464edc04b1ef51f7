"""The colour edges inside a mask, such as an arm's in front of the trunk."""

import math

import numpy as np

from ambulo.core.arrays import Bytes, Floats
from ambulo.core.kernels import inlined, kernel
from ambulo.footage.change import Change
from ambulo.footage.colour_edges import BORDER
from ambulo.footage.filters import level_at, narrowed, sobel
from ambulo.footage.light import LUMA_NOISE

_LEAST_CREASE = 1.7  # noise levels a pixel
_OUTSIDE = 1 << 30  # steeper than any step, so that no peak lies beside it


def find_creases(mask: Bytes, corner: tuple[int, int], spacing: int, change: Change) -> Floats:
    """Points with normals (n, 4) in the change's window, for a mask that starts at `corner` of it."""
    least = _LEAST_CREASE * float(change.light[LUMA_NOISE])
    return _trace_creases(change.picture, narrowed(mask), *corner, spacing, least)


@inlined
def _squared_step(flat: Bytes, at: int, ahead: int, layer: int) -> int:
    """The squared distance between the colours before and after a pixel."""
    total = np.int64(0)
    for channel in range(3):
        own = at + channel * layer
        step = np.int64(level_at(flat, own + ahead)) - np.int64(level_at(flat, own - ahead))
        total += step * step
    return int(total)


@inlined
def _structure(flat: Bytes, at: int, stride: int, layer: int) -> tuple[float, float, float]:
    """The structure tensor's xx, xy and yy, summed over the channels."""
    xx = xy = yy = 0.0
    for channel in range(3):
        gx, gy = sobel(flat, at + channel * layer, stride)
        xx, xy, yy = xx + gx * gx, xy + gx * gy, yy + gy * gy
    return xx, xy, yy


@kernel
def _trace_creases(picture: Bytes, inside: Bytes, left: int, top: int, spacing: int, least: float) -> Floats:
    """The peaks of the colour gradient, from `least` up, along every `spacing`th line and column."""
    height, width = inside.shape
    stride, layer = picture.shape[2], picture.shape[1] * picture.shape[2]
    flat, within = picture.reshape(picture.size), inside.reshape(inside.size)
    points = np.empty(((height // spacing + 1) * width + (width // spacing + 1) * height, 4), np.float32)
    count, least_step = 0, int(4 * least * least)
    for down in range(2):
        length, breadth, ahead, aside = (height, width, stride, 1) if down else (width, height, 1, stride)
        onward, beside = (width, 1) if down else (1, width)
        for lane in range(BORDER, breadth - BORDER, spacing):
            before = peak = _OUTSIDE
            first = top * stride + left + lane * aside
            for along in range(BORDER, length - BORDER):
                if not level_at(within, lane * beside + along * onward):
                    peak = _OUTSIDE
                    continue
                after = _squared_step(flat, first + along * ahead, ahead, layer)
                if (peak > max(before, least_step)) & (peak >= after) & (peak < _OUTSIDE):
                    xx, xy, yy = _structure(flat, first + (along - 1) * ahead, stride, layer)
                    has_direction = xx != yy or xy != 0
                    if (yy > xx) == down and max(xx, yy) > least * least and has_direction:
                        largest = (xx + yy) / 2 + math.sqrt((xx - yy) ** 2 / 4 + xy * xy)
                        nx, ny = (xy, largest - xx) if down else (largest - yy, xy)
                        norm = math.sqrt(nx * nx + ny * ny)
                        crest = along - 1 + 0.5 * (before - after) / (before + after - 2 * peak)
                        points[count, 0] = left + (lane if down else crest)
                        points[count, 1] = top + (crest if down else lane)
                        points[count, 2], points[count, 3] = nx / norm, ny / norm
                        count += 1
                before, peak = peak, after
    return points[:count].copy()
