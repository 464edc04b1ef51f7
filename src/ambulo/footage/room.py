"""The empty room as one camera sees it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ambulo.core.arrays import Bytes
from ambulo.core.kernels import kernel
from ambulo.footage.filters import narrowed, widened
from ambulo.footage.video import Planes

LUMA_CONTRAST, CHROMA_CONTRAST = 3, 4  # the layers of a room that follow its three colours

_CELLS = 130  # along the side of a square picture
_CLIPPED, _CLIPPED_CONTRAST = 230, 100  # a lamp that saturates the sensor does not follow the exposure


@dataclass(frozen=True, eq=False)
class Room:
    layers: Bytes  # (5, height, width) YCbCr, then the range of the luma and of the chroma round each pixel
    cells: Bytes  # the layers at every `cell_size`th pixel
    cell_size: int
    unseen: Bytes | None  # (height, width) 1 where somebody always hides the room

    @classmethod
    def from_planes(cls, planes: Planes, unseen: Bytes | None = None) -> "Room":
        layers, step = full_colour(planes, layers=5), cell_size(planes)
        contrast = cv2.morphologyEx(layers[0], cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8), layers[LUMA_CONTRAST])
        np.maximum(contrast, (layers[0] >= _CLIPPED) * np.uint8(_CLIPPED_CONTRAST), out=contrast)
        blue, red = (widened(chroma) - narrowed(chroma) for chroma in layers[1:3])
        np.maximum(blue, red, out=layers[CHROMA_CONTRAST])
        return cls(layers, np.ascontiguousarray(layers[:, ::step, ::step]), step, unseen)


def mean_room(frames: Sequence[Planes]) -> Room:
    """From a few frames without people."""
    return Room.from_planes(Planes(*map(_mean, zip(*frames, strict=True))))


def _mean(planes: Sequence[Bytes]) -> Bytes:
    total = np.full(planes[0].shape, len(planes) // 2, np.uint16)
    for plane in planes:
        total += plane
    return (total // len(planes)).astype(np.uint8)


def cell_size(planes: Planes) -> int:
    """The pixels between the samples in which people are first looked for; even, to fall on the chroma's."""
    return 2 * max(round(math.sqrt(planes.luma.size) / _CELLS / 2), 1)


def cells_of(planes: Planes) -> Bytes:
    """(3, lines, columns) YCbCr at every `cell_size`th pixel."""
    step = cell_size(planes)
    return np.array([plane[::own, ::own] for plane, own in zip(planes, (step, step // 2, step // 2), strict=True)])


def full_colour(planes: Planes, layers: int = 3) -> Bytes:
    """(layers, height, width) YCbCr, with the chroma at full size. Any further layers are left to be filled."""
    colour, halves = np.empty((layers, *planes.luma.shape), np.uint8), np.empty((2, *planes.blue.shape), np.uint8)
    colour[0], halves[0], halves[1] = planes
    if colour.size:
        _double(halves, colour[1:3])
    return colour


@kernel
def _double(halves: Bytes, wholes: Bytes) -> None:
    """Enlarge layers bilinearly. It is several times faster than OpenCV's general resize."""
    layers, lines, columns = halves.shape
    flat, wide = halves.reshape(halves.size), np.empty(2 * halves.size, np.uint16)  # four times the level
    for at in range(halves.size - 1):
        wide[2 * at + 1], wide[2 * at + 2] = 3 * flat[at] + flat[at + 1], flat[at] + 3 * flat[at + 1]
    for first in range(0, halves.size, columns):
        wide[2 * first], wide[2 * (first + columns) - 1] = 4 * flat[first], 4 * flat[first + columns - 1]
    rows = wide.reshape(layers, lines, 2 * columns)
    for layer in range(layers):
        for y in range(wholes.shape[1]):
            near, far = y // 2, min(max(y // 2 + 2 * (y & 1) - 1, 0), lines - 1)
            for x in range(wholes.shape[2]):
                wholes[layer, y, x] = np.uint16(3 * rows[layer, near, x] + rows[layer, far, x] + 8) >> 4
