"""From a mask to a silhouette, with outline points to a fraction of a pixel."""

import math

import cv2
import numpy as np

from ambulo.core.arrays import Bytes, Floats
from ambulo.core.kernels import kernel
from ambulo.footage.change import Change
from ambulo.footage.colour_edges import BORDER, coloured, refine_outline
from ambulo.footage.creases import find_creases
from ambulo.footage.filters import blurred, sobel
from ambulo.footage.silhouette import NO_EDGES, NOBODY, Edges, Silhouette

_POINTS_ALONG_HEIGHT = 80  # the spacing of edge points follows the silhouette's size, so cost does not grow with it
_MARGIN = 6  # pixels of room kept round a silhouette
_AREA_SHARE = 0.17  # of the square on their height is filled by a person; stray blobs sway an area less than a box


def silhouette_of(levels: Bytes, change: Change | None = None, *, above: int = 0) -> Silhouette:
    """Trace the `levels` that lie `above` one: of a whole picture, or of the window of `change`, which refines them."""
    left, top, mask = _cut_out(np.ascontiguousarray(levels), above)
    if not mask.size:
        return NOBODY
    spacing = max(2, round(math.sqrt(cv2.countNonZero(mask) / _AREA_SHARE) / _POINTS_ALONG_HEIGHT))
    points = _trace_outline(mask, spacing, left, top)
    if change is None:
        outline, creases = Edges(points, np.zeros((len(points), 2, 3), np.uint8)), NO_EDGES
    else:
        outline = coloured(refine_outline(points, change), change)
        creases = coloured(find_creases(mask, (left, top), spacing, change), change)
        left, top = left + change.origin[0], top + change.origin[1]
    return Silhouette((left, top), mask.shape[1], np.packbits(mask, axis=1), outline, creases)


@kernel
def _cut_out(levels: Bytes, above: int) -> tuple[int, int, Bytes]:
    """The origin of a window that holds all levels `above` one, with a margin, and their mask (0 or 1) in it."""
    (height, width), highest = levels.shape, np.zeros(levels.shape[1], np.uint8)
    top, bottom, least = height, 0, np.uint8(above)
    for y in range(height):
        peak = np.uint8(0)
        for x in range(width):
            highest[x], peak = max(highest[x], levels[y, x]), max(peak, levels[y, x])
        if peak > least:
            top, bottom = min(top, y), y + 1
    left, right = width, 0
    for x in range(width):
        if highest[x] > least:
            left, right = min(left, x), x + 1
    if not right:
        return 0, 0, np.empty((0, 0), np.uint8)
    left, top = max(left - _MARGIN, 0), max(top - _MARGIN, 0)
    mask = np.empty((min(bottom + _MARGIN, height) - top, min(right + _MARGIN, width) - left), np.uint8)
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            mask[y, x] = levels[np.uint64(top + y), np.uint64(left + x)] > least
    return left, top, mask


@kernel
def _trace_outline(mask: Bytes, spacing: int, left: int, top: int) -> Floats:
    """Where every `spacing`th line and column crosses the blurred mask's half level squarely."""
    height, width = mask.shape
    flat = blurred(mask).reshape(mask.size)
    points = np.empty(((height // spacing + 1) * width + (width // spacing + 1) * height, 4), np.float32)
    count = 0
    for down in range(2):
        length, breadth, ahead, aside = (height, width, width, 1) if down else (width, height, 1, width)
        for lane in range(BORDER, breadth - BORDER, spacing):
            for along in range(BORDER, length - BORDER - 1):
                at = lane * aside + along * ahead
                here, there = flat[np.uint64(at)], flat[np.uint64(at + ahead)]
                if (here > 127) == (there > 127):
                    continue
                gx = gy = 0.0
                for near in range(6):
                    dx, dy = sobel(flat, at + (near >> 1) * aside - aside + (near & 1) * ahead, width)
                    gx, gy = gx + dx, gy + dy
                norm = math.sqrt(gx * gx + gy * gy)
                if norm > 1 and (abs(gy) > abs(gx)) == down:
                    crossing = along + (here - 127.5) / (float(here) - float(there))
                    points[count, 1 - down], points[count, down] = lane, crossing
                    points[count, 0] += left
                    points[count, 1] += top
                    points[count, 2], points[count, 3] = -gx / norm, -gy / norm
                    count += 1
    return points[:count].copy()
