"""Tell floor shadows from body parts of the same colour, by asking the other cameras.

A shadow lies on the floor, so every camera sees that spot of floor darkened, and by the same share. Where a shaded
pixel shows a leg, the spot of floor behind the leg looks unchanged from elsewhere, or less dark.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ambulo.cameras import Camera, Rig, lens
from ambulo.core.arrays import Bytes, Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.footage.change import CLEAR, COVERED, LIGHTEST, Change
from ambulo.footage.filters import flagged
from ambulo.footage.light import GAIN
from ambulo.footage.video import BLACK

_MAX_WITNESSES = 5
_BLOCK = 2  # pixels along the side of a block that shares one spot of floor
_NODE_STEP = 8  # pixels between the spots of floor that are projected; those between them are interpolated
_SHARES = (np.arange(_NODE_STEP, dtype=np.float32) + 0.5) / _NODE_STEP  # of a step, to the middle of each block
_DEEPER_BY = 8  # per cent of the light; on a glossy floor, one camera sees a shadow deeper by this and by a quarter
_SHEEN = 6  # per cent; a pixel brighter than the room by more is no shadow, whatever lies behind it
FAINT = 12  # per cent; a shadow's rim this faint is lost in the noise of some cameras, so one witness is enough
_UNSEEN = -1  # the level of what lies outside a picture

Window = tuple[Floats, tuple[int, int], Bytes]  # a camera's row, and the origin and levels of a part of its picture


class Floor:
    """Where the spots of floor that each camera looks at lie in the pictures of a few others, its witnesses."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._witnesses: list[dict[int, Floats]] = []  # by their numbers: (lines, columns, 2) pixels for each node
        for number, camera in enumerate(rig):
            spots, others = _floor_spots(camera), [other for other in range(len(rig)) if other != number]
            chosen = others[:: -(-len(others) // _MAX_WITNESSES) or 1]
            self._witnesses.append({other: rig[other].project(spots).astype(np.float32) for other in chosen})

    def without_shadows(self, changes: Sequence[Change | None]) -> list[Bytes | None]:
        """Each camera's mask (0 or 1) within its window. None stands for a camera with no picture."""
        views = {n: (self._rig[n].row, own.origin, own.nearby) for n, own in enumerate(changes) if own}
        return [
            _body_mask(change, [(nodes, views[other]) for other, nodes in own.items() if other in views])
            if change
            else None
            for change, own in zip(changes, self._witnesses, strict=True)
        ]


def _body_mask(change: Change, witnesses: Sequence[tuple[Floats, Window]]) -> Bytes:
    blocks = _shaded_blocks(change.states)
    seen = np.empty((len(witnesses), len(blocks)), np.int16)
    for number, (nodes, view) in enumerate(witnesses):
        _look_behind(blocks, *change.origin, nodes, view, seen[number])
    return _unshaded(change.states, blocks, seen, change.picture, change.room.layers, *change.origin, change.light)


def _floor_spots(camera: Camera) -> Floats:
    """(lines, columns, 3): the spot of floor at every `_NODE_STEP`th pixel; NaN where it does not look down."""
    columns, lines = (side // _NODE_STEP + 2 for side in camera.size)
    return _cast_on_floor(camera.row, camera.ideal_grid, lines, columns)


@kernel
def _cast_on_floor(row: Floats, grid: Floats, lines: int, columns: int) -> Floats:
    spots = np.zeros((lines, columns, 3))
    for line in range(lines):
        for column in range(columns):
            u, v = lens.from_pixel(grid, column * _NODE_STEP, line * _NODE_STEP)
            east, north, up = lens.rotate_to_world(row, u, v, 1.0)
            reach = -row[lens.CENTRE + 2] / up
            spots[line, column, 0] = row[lens.CENTRE] + reach * east if reach > 0 else np.nan
            spots[line, column, 1] = row[lens.CENTRE + 1] + reach * north
    return spots


@inlined
def level_seen(x: Any, y: Any, window: Window) -> int:
    """At a pixel of a picture: 0 beside its window, and -1 outside the picture."""
    row, (left, top), levels = window
    if not lens.in_picture(row, x, y):
        return _UNSEEN
    column, line = int(x + 0.5) - left, int(y + 0.5) - top
    is_inside = 0 <= line < levels.shape[0] and 0 <= column < levels.shape[1]
    return int(levels[np.uint64(line), np.uint64(column)]) if is_inside else 0


@inlined
def _is_shaded(state: int) -> bool:
    return (state != CLEAR) & (state != COVERED)


@kernel
def _shaded_blocks(states: Bytes) -> Ints:
    """(blocks, 2): x and y of the top left pixel of each block that holds a pixel which shade could explain."""
    flags = np.empty((states.shape[0] // _BLOCK, states.shape[1] // _BLOCK), np.uint8)
    for line in range(flags.shape[0]):
        for column in range(flags.shape[1]):
            shaded = False
            for pixel in range(_BLOCK * _BLOCK):
                shaded |= _is_shaded(states[_BLOCK * line + pixel // _BLOCK, _BLOCK * column + pixel % _BLOCK])
            flags[line, column] = shaded
    return _corners(flagged(flags.reshape(flags.size)), flags.shape[1])


@inlined
def _corners(blocks: Ints, columns: int) -> Ints:
    corners = np.empty((len(blocks), 2), np.uint32)
    for n in range(len(blocks)):
        line = np.uint32(blocks[n]) // np.uint32(columns)
        corners[n, 0], corners[n, 1] = _BLOCK * (blocks[n] - line * columns), _BLOCK * line
    return corners


@kernel
def _look_behind(blocks: Ints, x: int, y: int, nodes: Floats, window: Window, seen: Ints) -> None:
    """Fill `seen` with the level at which a witness sees the floor behind each block of a window at x, y."""
    step = np.uint64(_NODE_STEP)
    for n in range(len(blocks)):
        across, down = np.uint64(x + blocks[n, 0]), np.uint64(y + blocks[n, 1])
        column, line = across // step, down // step
        right, low = _SHARES[across % step], _SHARES[down % step]
        u = v = np.float32(0)
        for corner in range(4):
            weight = (right if corner & 1 else np.float32(1) - right) * (low if corner & 2 else np.float32(1) - low)
            node_line, node_column = line + np.uint64(corner >> 1), column + np.uint64(corner & 1)
            u, v = u + weight * nodes[node_line, node_column, 0], v + weight * nodes[node_line, node_column, 1]
        seen[n] = level_seen(u, v, window)


@inlined
def _deepest_shadows(seen: Ints) -> Bytes:
    """The deepest shade of each block that is a shadow, from the levels (witnesses, blocks) of the floor behind it.

    Half of the cameras that see the spot must find it as dark. If the body hides it from all, any shade is a shadow.
    """
    witnesses, blocks = seen.shape
    hidden, informed, deepest = np.zeros(blocks, np.uint8), np.zeros(blocks, np.uint8), np.zeros(blocks, np.uint8)
    for witness in range(witnesses):
        for n in range(blocks):
            hidden[n] += seen[witness, n] == COVERED
            informed[n] += (seen[witness, n] >= CLEAR) & (seen[witness, n] < COVERED)
    for witness in range(witnesses):
        as_dark = np.zeros(blocks, np.uint8)
        for other in range(witnesses):
            for n in range(blocks):
                as_dark[n] += (seen[other, n] >= seen[witness, n]) & (seen[other, n] < COVERED)
        for n in range(blocks):
            level = seen[witness, n]
            depth = np.uint8((5 * level >> 2) + _DEEPER_BY if 2 * as_dark[n] >= informed[n] else FAINT)
            deepest[n] = max(deepest[n], np.uint8(depth * ((level > CLEAR) & (level < COVERED))))
    for n in range(blocks):
        deepest[n] = COVERED - 1 if (hidden[n] > 0) & (informed[n] == 0) else deepest[n]
    return deepest


@kernel
def _unshaded(
    states: Bytes, blocks: Ints, seen: Ints, picture: Bytes, room: Bytes, left: int, top: int, light: Floats
) -> Bytes:
    """The mask of all that changed, less the shadows in the `blocks`."""
    flat, mask = states.reshape(states.size), np.empty(states.shape, np.uint8)
    changed, deepest = mask.reshape(mask.size), _deepest_shadows(seen)
    for at in range(states.size):
        changed[at] = flat[at] != CLEAR
    for n in range(len(blocks)):
        for pixel in range(_BLOCK * _BLOCK):
            x, y = np.uint64(blocks[n, 0] + pixel % _BLOCK), np.uint64(blocks[n, 1] + pixel // _BLOCK)
            mask[y, x] = states[y, x] > deepest[n]
            if (states[y, x] > _SHEEN) & (states[y, x] <= min(LIGHTEST, deepest[n])):
                lit = float(room[0, top + np.int64(y), left + np.int64(x)]) - BLACK
                mask[y, x] = float(picture[0, y, x]) - BLACK > light[GAIN] * lit
    return mask
