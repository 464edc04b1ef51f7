"""Clean masks: close what the room's texture cuts into a body, and drop blobs that cannot be part of one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ambulo.cameras import Camera, Rig
from ambulo.core.arrays import Bytes, Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.footage.change import Change
from ambulo.footage.filters import by_majority, closed, flagged
from ambulo.footage.light import LUMA_NOISE, SLACK
from ambulo.footage.regions import AREA, BOTTOM, LEFT, LEVEL, RIGHT, TOP, find_regions, paint
from ambulo.footage.room import LUMA_CONTRAST
from ambulo.footage.shadows import FAINT, Window, level_seen

CEILING = 2.5  # metres; nobody reaches above this

_SPECK, _PINHOLE = 0.0065, 0.0006  # of the largest blob's area; smaller blobs and holes are noise
_NEAR = 0.15  # of the largest blob's size; blobs this near may be its hands or feet, which other cameras can miss
_MOSTLY = 0.8
_PALE = 30  # per cent; a part of the room's colour whose light differs by no more than this
_BLIND_SLACK = 3.0  # noise levels; where a pixel may differ by more than this, a body can go unnoticed
_RAYS = 16  # through a blob
_RAY_STEP, _RAY_LENGTH = 0.04, 25.0  # metres


class _View(NamedTuple):
    camera: Camera
    origin: tuple[int, int]
    mask: Bytes
    strays: list[Ints]  # the flat places of each blob that lies away from the largest


def cleaned(rig: Rig, changes: Sequence[Change | None], masks: Sequence[Bytes | None]) -> list[Bytes | None]:
    """Each camera's mask (0 or 1) within the window of its change."""
    views = {}
    for n, (change, mask) in enumerate(zip(changes, masks, strict=True)):
        if change is not None and mask is not None and mask.size:
            tidy, *runs, strays = _tidied(mask, change.states, change.room.layers, *change.origin, change.light)
            views[n] = _View(rig[n], change.origin, tidy, [_places(stray, *runs) for stray in strays.tolist()])
    unsupported = [(view, blob) for view in views.values() for blob in view.strays if not _met(blob, view, views)]
    for view, blob in unsupported:
        view.mask.put(blob, 0)
    return [views[n].mask if n in views else mask for n, mask in enumerate(masks)]


@kernel
def _tidied(
    mask: Bytes, states: Bytes, room: Bytes, left: int, top: int, light: Floats
) -> tuple[Bytes, Ints, Ints, Ints]:
    """The mask without seams, specks and pinholes; its runs' starts and regions; and which of those are strays."""
    tidy = by_majority(mask)
    _close_seams(tidy, states, room[LUMA_CONTRAST], left, top, int(_BLIND_SLACK * light[LUMA_NOISE] / light[SLACK]))
    starts, owners, table = find_regions(tidy)
    largest = _largest_blob(table)
    kept, strays = _sift(starts, owners, table, largest, states.reshape(states.size))
    _annex_pinholes(starts, owners, table, mask.shape[1], _PINHOLE * table[largest, LEVEL] * table[largest, AREA])
    paint(tidy, starts, owners, kept)
    return tidy, starts, owners, strays


@inlined
def _close_seams(mask: Bytes, states: Bytes, contrast: Bytes, left: int, top: int, blinding: int) -> None:
    """Close the narrow gaps in which a body can go unnoticed, in place.

    A strong edge of the room is allowed to shake, and so hides a strip of whoever passes before it. A limb of the
    floor's colour has a lit side and a shaded one, and between them a strip that matches the floor.
    """
    flat, shades, ranks = mask.reshape(mask.size), states.reshape(mask.size), np.empty(mask.size, np.uint8)
    for at in range(mask.size):
        ranks[at] = flat[at] + (flat[at] & np.uint8(shades[at] <= _PALE))  # 2 where pale: one closing serves both
    ranks, gaps = closed(ranks.reshape(mask.shape)).reshape(mask.size), np.empty(mask.size, np.uint8)
    for at in range(mask.size):
        gaps[at] = (flat[at] == 0) & (ranks[at] != 0)
    for gap in flagged(gaps):
        y, x = divmod(gap, mask.shape[1])
        flat[gap] = (ranks[gap] == 2) | (contrast[top + y, left + x] > blinding)


def _places(region: int, starts: Ints, owners: Ints) -> Ints:
    runs = np.flatnonzero(owners == region)
    lengths = starts[runs + 1] - starts[runs]
    return np.asarray(np.repeat(starts[runs] - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum()))


@inlined
def _is_away(blob: Ints, largest: Ints) -> bool:
    across = max(blob[LEFT] - largest[RIGHT], largest[LEFT] - blob[RIGHT])
    down = max(blob[TOP] - largest[BOTTOM], largest[TOP] - blob[BOTTOM])
    return bool(max(across, down) > _NEAR * max(largest[RIGHT] - largest[LEFT], largest[BOTTOM] - largest[TOP]))


@inlined
def _largest_blob(table: Ints) -> int:
    largest = 0
    for region in range(len(table)):
        if table[region, LEVEL] * table[region, AREA] > table[largest, LEVEL] * table[largest, AREA]:
            largest = region
    return largest


@inlined
def _annex_pinholes(starts: Ints, owners: Ints, table: Ints, width: int, least: float) -> None:
    """Give the runs of holes under the `least` area to the blob before them, whose fate they then share."""
    for run in range(len(owners)):
        if not table[owners[run], LEVEL] and table[owners[run], AREA] < least and starts[run] % width:
            owners[run] = owners[run - 1]


@inlined
def _sift(starts: Ints, owners: Ints, table: Ints, largest: int, states: Bytes) -> tuple[Bytes, Ints]:
    """Flags on the blobs that are neither specks nor faint, and those among them that lie away from the largest."""
    faint = np.zeros(len(table), np.int64)
    for run in range(len(owners)):
        if table[owners[run], LEVEL] and owners[run] != largest:
            for at in range(starts[run], starts[run + 1]):
                faint[owners[run]] += states[at] <= FAINT
    kept, strays, count = np.empty(len(table), np.uint8), np.empty(len(table), np.int64), 0
    for region in range(len(table)):
        area = table[region, LEVEL] * table[region, AREA]
        is_sheen = faint[region] > _MOSTLY * area  # of a floor, which one camera alone sees
        kept[region] = area >= _SPECK * table[largest, AREA] and not is_sheen
        if kept[region] and _is_away(table[region], table[largest]):
            strays[count], count = region, count + 1
    return kept, strays[:count]


def _met(blob: Ints, view: _View, views: dict[int, _View]) -> bool:
    """Whether the other cameras' masks meet somewhere on a ray through the blob."""
    lines, columns = np.divmod(blob[:: len(blob) // _RAYS + 1], view.mask.shape[1])
    rays = view.camera.rays(np.c_[columns, lines] + view.origin)
    points = (view.camera.position + np.arange(0, _RAY_LENGTH, _RAY_STEP)[:, None, None] * rays).reshape(-1, 3)
    points = points[(points[:, 2] > 0) & (points[:, 2] < CEILING)]
    others = [other for other in views.values() if other is not view]
    seen = np.empty((len(others), len(points)), np.int16)
    for other, own in zip(others, seen, strict=True):
        _look_at(other.camera.project(points), (other.camera.row, other.origin, other.mask), own)
    misses, supports = np.sum(seen == 0, axis=0), np.sum(seen == 1, axis=0)
    return bool(np.any((supports >= 2) & (3 * misses <= supports)))


@kernel
def _look_at(pixels: Floats, window: Window, seen: Ints) -> None:
    for n in range(len(pixels)):
        seen[n] = level_seen(pixels[n, 0], pixels[n, 1], window)
