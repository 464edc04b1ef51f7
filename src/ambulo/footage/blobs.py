"""Clean masks: close what the room's texture cuts into a body, and drop blobs that cannot be part of one."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ambulo.cameras import Camera, Rig
from ambulo.core.arrays import Bytes, Ints
from ambulo.footage.change import Change
from ambulo.footage.light import LUMA_NOISE, SLACK
from ambulo.footage.room import LUMA_CONTRAST
from ambulo.footage.shadows import FAINT, levels_seen

CEILING = 2.5  # metres; nobody reaches above this

_SPECK, _PINHOLE = 0.005, 0.001  # of the largest blob's area; smaller blobs and holes are noise
_NEAR = 0.15  # of the largest blob's size; blobs this near may be its hands or feet, which other cameras can miss
_MOSTLY = 0.8
_SEAM = np.ones((7, 7), np.uint8)
_PALE = 30  # per cent; a part of the room's colour whose light differs by no more than this
_BLIND_SLACK = 3.0  # noise levels; where a pixel may differ by more than this, a body can go unnoticed
_RAYS = 4  # across and down a blob
_RAY_STEP, _RAY_LENGTH = 0.04, 25.0  # metres


class _View(NamedTuple):
    camera: Camera
    origin: tuple[int, int]
    mask: Bytes
    strays: list[Ints]  # the contours of blobs that lie away from the largest


def cleaned(rig: Rig, changes: Sequence[Change | None], masks: Sequence[Bytes | None]) -> list[Bytes | None]:
    """Each camera's mask (0 or 1) within the window of its change."""
    views = {}
    for n, (change, mask) in enumerate(zip(changes, masks, strict=True)):
        if change is not None and mask is not None and mask.size:
            tidy = _without_seams(np.asarray(cv2.medianBlur(mask, 3), np.uint8), change)
            views[n] = _View(rig[n], change.origin, tidy, _remove_specks(tidy, change.states))
    unsupported = [(view, blob) for view in views.values() for blob in view.strays if not _met(blob, view, views)]
    for view, blob in unsupported:
        cv2.drawContours(view.mask, [blob], 0, (0,), cv2.FILLED)
    return [views[n].mask if n in views else mask for n, mask in enumerate(masks)]


def _without_seams(mask: Bytes, change: Change) -> Bytes:
    """Close the narrow gaps in which a body can go unnoticed.

    A strong edge of the room is allowed to shake, and so hides a strip of whoever passes before it. A limb of the
    floor's colour has a lit side and a shaded one, and between them a strip that matches the floor.
    """
    ranks = mask + (mask & (change.states <= _PALE).view(np.uint8))  # 2 where pale, so that one closing serves both
    closed = cv2.morphologyEx(ranks, cv2.MORPH_CLOSE, _SEAM)
    contrast = change.room.layers[LUMA_CONTRAST][change.window]
    blind = contrast > int(min(_BLIND_SLACK * change.light[LUMA_NOISE] / change.light[SLACK], 255))
    return np.asarray(mask | (closed + blind.view(np.uint8)) // 2, np.uint8)


def _remove_specks(mask: Bytes, states: Bytes) -> list[Ints]:
    """Clear specks and faint patches, and fill pinholes, in place. Gives the blobs that lie away from the largest."""
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return []
    areas = [-cv2.contourArea(contour, oriented=True) for contour in contours]  # holes are the negative ones
    largest = max(areas)
    left, top, width, height = cv2.boundingRect(contours[areas.index(largest)])
    reach = _NEAR * max(width, height)
    strays: list[Ints] = []
    for contour, area in zip(contours, areas, strict=True):
        if -_PINHOLE * largest < area < _SPECK * largest:
            cv2.drawContours(mask, [contour], 0, (int(area < 0),), cv2.FILLED)
        elif 0 < area < largest:
            x, y, across, down = cv2.boundingRect(contour)
            box = np.s_[y : y + down, x : x + across]
            if np.mean(states[box][mask[box] > 0] <= FAINT) > _MOSTLY:  # a floor's sheen, which one camera alone sees
                mask[box][states[box] <= FAINT] = 0
            elif max(x - left - width, left - x - across, y - top - height, top - y - down) > reach:
                strays.append(np.asarray(contour, np.int32))
    return strays


def _met(blob: Ints, view: _View, views: dict[int, _View]) -> bool:
    """Whether the other cameras' masks meet somewhere on a ray through the blob."""
    x, y, width, height = cv2.boundingRect(blob)
    lines, columns = np.nonzero(view.mask[y : y + height, x : x + width])
    pixels = np.c_[columns + x, lines + y][:: len(lines) // _RAYS**2 + 1] + view.origin
    rays = view.camera.rays(pixels)
    points = (view.camera.position + np.arange(0, _RAY_LENGTH, _RAY_STEP)[:, None, None] * rays).reshape(-1, 3)
    points = points[(points[:, 2] > 0) & (points[:, 2] < CEILING)]
    others = [other for other in views.values() if other is not view]
    seen = levels_seen(points, [(other.camera, other.origin, other.mask) for other in others])
    misses, supports = np.sum(seen == 0, axis=0), np.sum(seen == 1, axis=0)
    return bool(np.any((supports >= 2) & (3 * misses <= supports)))
