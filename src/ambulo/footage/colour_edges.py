"""What a picture's colours add to its mask: a truer outline, and the colours to either side of each edge."""

import cv2
import numpy as np

from ambulo.core.arrays import Bytes, Floats
from ambulo.core.kernels import inlined, kernel
from ambulo.footage.change import Change
from ambulo.footage.filters import level_at
from ambulo.footage.light import CHROMA_NOISE, GAIN, LUMA_NOISE
from ambulo.footage.silhouette import Edges
from ambulo.footage.video import BLACK, GREY

BORDER = 4  # pixels at a window's rim hold no points: there the picture's edge, not the body's, may end the mask

_INWARDS, _OUTWARDS = 3, 1  # pixels over which an edge is sought; blur and compression swell a mask
_START = _INWARDS + 2  # of a profile's samples lie inside the mask's outline
_SAMPLES = _START + _OUTWARDS + 3
_DISTANCE_COST = 0.3  # an edge counts 1 + this * pixels squared times less, away from the mask's outline
_LEAST_STEP = 6.0  # noise levels over two pixels
_DARKEST, _BRIGHTEST = 0.4, 1.1  # the room's light beside the body
_PARTS = 256  # of a pixel, to which samples are placed; whole numbers mix faster
_SIDE = 2.5  # pixels from an edge to where its two colours are read
_UNSEEN_REACH = np.ones((7, 7), np.uint8)


def refine_outline(points: Floats, change: Change) -> Floats:
    """Move points (n, 4) of the change's window onto the picture's edge, and drop those that have none."""
    if change.room.unseen is not None:
        columns, lines = points[:, :2].T.astype(np.intp)
        points = points[cv2.dilate(change.room.unseen[change.window], _UNSEEN_REACH)[lines, columns] == 0]
    return _refined(points, change.picture, change.room.layers, *change.origin, change.light)


def coloured(points: Floats, change: Change) -> Edges:
    """Points of the change's window, which are moved in place, as edges of the whole picture."""
    return Edges(points, _colour_and_place(points, change.picture, *change.origin))


@inlined
def _mixed(flat: Bytes, at: int, width: int, right: int, down: int) -> float:
    """The level at a place that lies so many parts of a pixel to the right of `at`, and down from it."""
    both = right * down  # the weights are then the same for every layer
    upper = (_PARTS * (_PARTS - right - down) + both) * level_at(flat, at) + (_PARTS * right - both) * level_at(
        flat, at + 1
    )
    lower = (_PARTS * down - both) * level_at(flat, at + width) + both * level_at(flat, at + width + 1)
    return float(upper + lower) / _PARTS**2


@inlined
def _tint(seen: Floats, behind: Floats, step: int) -> float:
    """The squared distance of a sample's chroma from that of the room, in whatever shade its luma suggests."""
    share = seen[step, 0] / max(behind[step, 0], 1.0)
    return float((seen[step, 1] - share * behind[step, 1]) ** 2 + (seen[step, 2] - share * behind[step, 2]) ** 2)


@inlined
def _steepest_step(seen: Floats, behind: Floats, light: Floats) -> int:
    """The sample of a profile at which the picture turns most sharply from something else to the room; 0 if none.

    A step counts only if both the picture and its difference from the room have it. The room's own edges and a
    shadow's soft rim then do not. The inner side must be less like the room: in colour or, beside a shadow, in tint.
    """
    best, steepest = 0, 0.0
    for step in range(_START - _INWARDS, _START + _OUTWARDS + 1):
        fall = significance = inner = outer = 0.0
        for channel in range(3):
            before = seen[step - 1, channel] - light[GAIN] * behind[step - 1, channel]
            after = seen[step + 1, channel] - light[GAIN] * behind[step + 1, channel]
            squared = min((before - after) ** 2, (seen[step - 1, channel] - seen[step + 1, channel]) ** 2)
            significance += squared / light[CHROMA_NOISE if channel else LUMA_NOISE] ** 2
            fall, inner, outer = fall + squared, inner + before**2, outer + after**2
        fall /= (1 + _DISTANCE_COST * (step - _START) ** 2) ** 2
        if fall > steepest and (inner > outer or _tint(seen, behind, step - 1) > 4 * _tint(seen, behind, step + 1)):
            best, steepest = step if significance > _LEAST_STEP**2 else 0, fall
    return best


@inlined
def _covered_length(seen: Floats, behind: Floats, middle: int, gain: float) -> float:
    """How much of the three samples round `middle` the body covers, if each mixes its colour with the shaded room's."""
    shade = min(max(seen[middle + 2, 0] / max(behind[middle + 2, 0], 1.0), _DARKEST * gain), _BRIGHTEST * gain)
    covered = 0.0
    for step in range(middle - 1, middle + 2):
        shared = contrast = 0.0
        for channel in range(3):
            difference = seen[middle - 2, channel] - shade * behind[step, channel]
            shared += difference * (seen[step, channel] - shade * behind[step, channel])
            contrast += difference**2
        covered += min(max(shared / (contrast + 1e-9), 0.0), 1.0)
    return covered


@inlined
def _profiles(points: Floats, picture: Bytes, room: Bytes, left: int, top: int) -> Floats:
    """(points, 2, samples, 3): the picture's colours along each normal, and the room's, from black and from grey."""
    height, width, lines, columns = picture.shape[1], picture.shape[2], room.shape[1], room.shape[2]
    near, far = picture.reshape(picture.size), room.reshape(room.size)
    profiles = np.empty((len(points), 2, _SAMPLES, 3))
    for n in range(len(points)):
        for step in range(_SAMPLES):
            x = int(_PARTS * (points[n, 0] + (step - _START) * points[n, 2]) + 0.5)
            y = int(_PARTS * (points[n, 1] + (step - _START) * points[n, 3]) + 0.5)
            x, y = min(max(x, 0), _PARTS * (width - 1) - 1), min(max(y, 0), _PARTS * (height - 1) - 1)
            column, line, right, down = x // _PARTS, y // _PARTS, x % _PARTS, y % _PARTS
            for channel in range(3):
                here = (channel * height + line) * width + column
                there = (channel * lines + top + line) * columns + left + column
                profiles[n, 0, step, channel] = _mixed(near, here, width, right, down) - (GREY if channel else BLACK)
                profiles[n, 1, step, channel] = _mixed(far, there, columns, right, down) - (GREY if channel else BLACK)
    return profiles


@kernel
def _refined(points: Floats, picture: Bytes, room: Bytes, left: int, top: int, light: Floats) -> Floats:
    """The points that have an edge, each moved to where the body covers half a pixel."""
    profiles, moved, count = _profiles(points, picture, room, left, top), np.empty_like(points), 0
    for n in range(len(points)):
        seen, behind = profiles[n, 0], profiles[n, 1]
        middle = _steepest_step(seen, behind, light)
        if middle:
            shift = middle - _START + _covered_length(seen, behind, middle, light[GAIN]) - 1.5
            for axis in range(2):
                moved[count, axis] = points[n, axis] + shift * points[n, 2 + axis]
                moved[count, 2 + axis] = points[n, 2 + axis]
            count += 1
    return moved[:count]


@kernel
def _colour_and_place(points: Floats, picture: Bytes, left: int, top: int) -> Bytes:
    """The colours to either side of points in a window, which are then moved by its origin."""
    colours = np.empty((len(points), 2, 3), np.uint8)
    for n in range(len(points)):
        for side in range(2):
            along = _SIDE * (2 * side - 1)
            column = min(max(int(points[n, 0] + along * points[n, 2] + 0.5), 0), picture.shape[2] - 1)
            line = min(max(int(points[n, 1] + along * points[n, 3] + 0.5), 0), picture.shape[1] - 1)
            for channel in range(3):
                colours[n, side, channel] = picture[channel, line, column]
        points[n, 0], points[n, 1] = points[n, 0] + left, points[n, 1] + top
    return colours
