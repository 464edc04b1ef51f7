"""Filters for small pictures of bytes, (height, width) and contiguous.

Each runs over the flattened picture in one loop that vectorises. On a window round a person, that is several times
faster than OpenCV, which pays for every line. Where a filter would reach beyond the picture along an
axis, it does not act along that axis.
"""

import numpy as np

from ambulo.core.arrays import Bytes, Ints
from ambulo.core.kernels import inlined, kernel


@inlined
def level_at(flat: Bytes, at: int) -> int:
    return flat[np.uint64(at)]  # type: ignore[no-any-return]  # unsigned, to spare the test for a negative index


@inlined
def sobel(flat: Bytes, at: int, width: int) -> tuple[float, float]:
    """The gradient of a flattened picture, in levels a pixel."""
    falling = np.int64(level_at(flat, at + width + 1)) - np.int64(level_at(flat, at - width - 1))
    rising = np.int64(level_at(flat, at - width + 1)) - np.int64(level_at(flat, at + width - 1))
    across = np.int64(level_at(flat, at + 1)) - np.int64(level_at(flat, at - 1))
    down = np.int64(level_at(flat, at + width)) - np.int64(level_at(flat, at - width))
    return float(falling + rising + 2 * across) / 8, float(falling - rising + 2 * down) / 8


@inlined
def _extremes_along(levels: Bytes, gap: int, reach: int, highest: bool, found: Bytes) -> None:
    """Among each of the flat `levels` and its `reach` neighbours to either side, which lie `gap` apart."""
    rim = min(reach * gap, len(levels))
    for at in range(rim, len(levels) - rim):
        best = level_at(levels, at)
        for step in range(1, reach + 1):
            before, after = level_at(levels, at - step * gap), level_at(levels, at + step * gap)
            best = max(best, before, after) if highest else min(best, before, after)
        found[np.uint64(at)] = best
    for at in range(rim):
        found[at], found[len(levels) - 1 - at] = levels[at], levels[len(levels) - 1 - at]


@inlined
def _extremes(levels: Bytes, reach: int, highest: bool) -> Bytes:
    """In the square round each pixel. `reach` and `highest` must be constants, or the loop does not vectorise."""
    height, width = levels.shape
    tall, found = np.empty(levels.size, np.uint8), np.empty(levels.size, np.uint8)
    _extremes_along(levels.reshape(levels.size), width, reach, highest, tall)
    _extremes_along(tall, 1, reach, highest, found)
    for line in range(1, height):  # undo what has spilt from the end of one line to the start of the next
        for at in range(line * width - min(reach, width), line * width + min(reach, width)):
            found[np.uint64(at)] = level_at(tall, at)
    return found.reshape(height, width)


@kernel
def widened(levels: Bytes) -> Bytes:
    """The highest level within two pixels, which is about as far as blur and calibration errors reach."""
    return _extremes(levels, 2, True)


@kernel
def narrowed(levels: Bytes) -> Bytes:
    """The lowest level within two pixels."""
    return _extremes(levels, 2, False)


@inlined
def closed(levels: Bytes) -> Bytes:
    """With dips of up to six pixels across filled."""
    return _extremes(_extremes(levels, 3, True), 3, False)


@inlined
def by_majority(mask: Bytes) -> Bytes:
    """Each pixel of a mask (0 or 1) as most of the nine round it are."""
    height, width = mask.shape
    flat, found = mask.reshape(mask.size), mask.copy().reshape(mask.size)
    for at in range(width + 1, mask.size - width - 1):
        votes = np.uint8(0)
        for aside in range(-1, 2):
            own = at + aside
            votes = np.uint8(votes + level_at(flat, own - width) + level_at(flat, own) + level_at(flat, own + width))
        found[np.uint64(at)] = votes > 4
    for line in range(1, height):
        found[line * width - 1], found[line * width] = flat[line * width - 1], flat[line * width]
    return found.reshape(height, width)


@inlined
def _binomial(flat: Bytes, at: int, gap: int) -> np.uint16:
    near = level_at(flat, at - gap) + level_at(flat, at + gap)
    return np.uint16(6 * level_at(flat, at) + 4 * near + level_at(flat, at - 2 * gap) + level_at(flat, at + 2 * gap))


@inlined
def blurred(mask: Bytes) -> Bytes:
    """A mask (0 or 1) in levels up to 255, under a Gaussian of one pixel. The outer two pixels mean nothing."""
    height, width = mask.shape
    flat, tall, found = mask.reshape(mask.size), np.zeros(mask.size, np.uint8), np.zeros(mask.size, np.uint8)
    for at in range(2 * width, mask.size - 2 * width):
        tall[np.uint64(at)] = _binomial(flat, at, width)
    for at in range(2, mask.size - 2):
        found[np.uint64(at)] = np.uint16(255 * _binomial(tall, at, 1) + 128) >> 8
    return found.reshape(height, width)


@kernel
def flagged(flags: Bytes) -> Ints:
    """`np.flatnonzero` for flat flags (0 or 1) of which few are set: it passes over eight at a time."""
    whole = len(flags) // 8
    words, total = flags[: 8 * whole].view(np.uint64), np.uint32(0)
    for at in range(len(flags)):
        total = np.uint32(total + flags[at])
    places, count = np.empty(total + 1, np.int64), 0
    for word in range(whole):
        if words[word]:
            for at in range(8 * word, 8 * word + 8):
                places[np.uint64(count)] = at  # and is overwritten unless it counts, which spares a branch
                count += level_at(flags, at)
    for at in range(8 * whole, len(flags)):
        places[count] = at
        count += flags[at]
    return places[:count]
