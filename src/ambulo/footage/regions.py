"""The blobs of a mask and the holes in them, found from its runs, so that cost follows the outline and not the area."""

import numpy as np

from ambulo.core.arrays import Bytes, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.footage.filters import flagged, level_at

# The columns of a table of regions. LEVEL is 1 for a blob, and 0 for a hole or the space round the blobs.
LEVEL, AREA, LEFT, TOP, RIGHT, BOTTOM = range(6)  # RIGHT and BOTTOM lie just beyond


@kernel
def find_regions(mask: Bytes) -> tuple[Ints, Ints, Ints]:
    """The `run_starts`, the region (runs,) of each run, and a table (regions, 6).

    Blobs hold together across a corner, and holes do not.
    """
    flat, starts = mask.reshape(mask.size), run_starts(mask)
    owners = _linked(flat, mask.shape[1], starts)
    return starts, owners, _numbered(flat, mask.shape[1], starts, owners)


@kernel
def run_starts(mask: Bytes) -> Ints:
    """(runs + 1,) flat places. Each run is of one level within one line, and ends where the next starts."""
    flat, flags = mask.reshape(mask.size), np.empty(mask.size + 1, np.uint8)
    for at in range(1, mask.size):
        flags[np.uint64(at)] = level_at(flat, at) != level_at(flat, at - 1)
    for line in range(len(mask) + 1):
        flags[line * mask.shape[1]] = 1
    return flagged(flags)


@inlined
def paint(mask: Bytes, starts: Ints, owners: Ints, levels: Bytes) -> None:
    """Give each region of a mask its level, in place."""
    flat = mask.reshape(mask.size)
    for run in range(len(owners)):
        if flat[starts[run]] != levels[owners[run]]:
            for at in range(starts[run], starts[run + 1]):
                flat[at] = levels[owners[run]]


@inlined
def _root(parents: Ints, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@inlined
def _linked(flat: Bytes, width: int, starts: Ints) -> Ints:
    """For each run, an earlier one of its region, or itself if it is the first."""
    parents = np.empty(len(starts) - 1, np.int64)
    above = line_start = 0
    for run in range(len(parents)):
        start, stop, parents[run] = starts[run], starts[run + 1], run
        line_start += width * (start == line_start + width)
        if line_start:
            level = np.int64(flat[start])
            first, last = max(start - level, line_start) - width, min(stop + level, line_start + width) - width
            while starts[above + 1] < start - width:
                above += 1
            other = above
            while starts[other] < last:
                if starts[other + 1] > first and flat[starts[other]] == level:
                    own, theirs = _root(parents, run), _root(parents, other)
                    parents[max(own, theirs)] = min(own, theirs)
                other += 1
    return parents


@inlined
def _numbered(flat: Bytes, width: int, starts: Ints, owners: Ints) -> Ints:
    """The table of regions. `owners` comes as the runs' links, and is left as their regions."""
    table, count, line = np.empty((len(owners), 6), np.int64), 0, 0
    for run in range(len(owners)):
        line += starts[run] == (line + 1) * width
        left, right = starts[run] - line * width, starts[run + 1] - line * width
        if owners[run] == run:
            table[count, LEVEL], table[count, AREA], table[count, TOP] = flat[starts[run]], 0, line
            table[count, LEFT], table[count, RIGHT] = left, right
            owners[run], count = count, count + 1
        else:
            owners[run] = owners[owners[run]]
        own = owners[run]
        table[own, AREA] += right - left
        table[own, LEFT], table[own, RIGHT] = min(table[own, LEFT], left), max(table[own, RIGHT], right)
        table[own, BOTTOM] = line + 1
    return table[:count]
