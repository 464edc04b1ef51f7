"""Whether a picture has moved against its room, as when the camera is knocked."""

import math
from itertools import product

import cv2
import numpy as np

from ambulo.core.arrays import Bytes

_SIDE = 64  # samples along a quarter of the picture; a shift of more than one of them is no shake
_TAPER = cv2.createHanningWindow((_SIDE, _SIDE), cv2.CV_32F)
_CLEAR_PEAK = 0.2  # of a perfect match
_LEAD = 2  # quarters, of which one may be blank or filled by the walker


def quarters_of(luma: Bytes) -> list[Bytes]:
    small = cv2.resize(cv2.resize(luma, (4 * _SIDE, 4 * _SIDE)), (2 * _SIDE, 2 * _SIDE), interpolation=cv2.INTER_AREA)
    return [np.asarray(small[y : y + _SIDE, x : x + _SIDE], np.uint8) for y, x in product((0, _SIDE), repeat=2)]


def is_displaced(luma: Bytes, room: list[Bytes], was_displaced: bool) -> bool:
    """By phase correlation with the `room`'s quarters, so that a roll shows too. In doubt, nothing has changed."""
    lead = 0
    for done, (quarter, behind) in enumerate(zip(quarters_of(luma), room, strict=True), 1):
        shift, peak = cv2.phaseCorrelate(quarter.astype(np.float32), behind.astype(np.float32), _TAPER)
        if peak > _CLEAR_PEAK:
            lead += 1 if (math.hypot(*shift) > 1) != was_displaced else -1
        if lead + len(room) - done < _LEAD:
            return was_displaced
    return not was_displaced
