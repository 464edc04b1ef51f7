"""Which pixels of a picture are worth a close look, from the coarse cells that changed."""

import numpy as np

from ambulo.core.arrays import Bytes, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.footage.filters import widened
from ambulo.footage.regions import AREA, BOTTOM, LEFT, LEVEL, RIGHT, TOP, find_regions, run_starts

Box = tuple[int, int, int, int]  # left, top, right and bottom; the last two lie just beyond

_LEAST_CELLS = 8  # make a blob worth a look
_LEAST_SHARE = 0.025  # of the largest blob; a smaller one is a stray, and would stretch the window over the room
_FEW_SPECKS, _SPECKS_A_CELL = 5, 0.008  # in a window; more of both are noise, and no limb of the room's colour
_MARGIN_CELLS = 3
_REACH = 20  # the height of the large blobs over this is added to the margin in which small ones are sought
_PADDING = 3  # cells; pixels lie up to one beyond the last cell, and a filter does not act on the outer two
_NOTHING = (1 << 30, 1 << 30, 0, 0)
_SPAN_LANES, _WINDOW_LANES = 8, 16  # pixels that loops take at once; a shorter rest of a line costs more than they do


@kernel
def place_window(changed: Bytes, step: int, height: int, width: int) -> tuple[Box, Ints, bool]:
    """A window on a picture, spans (n, 3) within it, and whether it is speckled, from flags on every `step`th pixel.

    The window holds the blobs of `changed` cells. A span is a line of the window, with a start and a stop, and together
    they hold every pixel within two cells of a changed one.
    """
    table = find_regions(changed)[2]
    cells = _round_blobs(table)
    left, top = cells[0] * step, cells[1] * step
    right = min(left + _rounded_up(cells[2] * step - left, _WINDOW_LANES), width)
    box = left, top, right, min(cells[3] * step, height)
    return box, _spans(widened(_padded(changed)), step, box), _is_speckled(table, cells)


@inlined
def _is_blob_in(region: Ints, box: Box) -> bool:
    across = region[LEFT] < box[2] and region[RIGHT] > box[0]
    return bool(region[LEVEL] and across and region[TOP] < box[3] and region[BOTTOM] > box[1])


@inlined
def _is_speckled(table: Ints, box: Box) -> bool:
    specks = 0
    for region in table:
        specks += region[AREA] < _LEAST_CELLS and _is_blob_in(region, box)
    return specks > max(_FEW_SPECKS, _SPECKS_A_CELL * (box[2] - box[0]) * (box[3] - box[1]))


@inlined
def _rounded_up(length: int, unit: int) -> int:
    return (length + unit - 1) // unit * unit


@inlined
def _grown(box: Box, margin: int) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin


@inlined
def _joined(box: Box, region: Ints) -> Box:
    return min(box[0], region[LEFT]), min(box[1], region[TOP]), max(box[2], region[RIGHT]), max(box[3], region[BOTTOM])


@inlined
def _round_blobs(table: Ints) -> Box:
    """In cells, with a margin: round the large blobs, and the small ones beside them, which may be hands or feet."""
    most, core = 0, _NOTHING
    for region in table:
        most = max(most, region[LEVEL] * region[AREA])
    for region in table:
        thickness = min(region[RIGHT] - region[LEFT], region[BOTTOM] - region[TOP])  # 1 for an edge that shakes
        if region[LEVEL] and thickness > 1 and region[AREA] >= max(_LEAST_CELLS, _LEAST_SHARE * most):
            core = _joined(core, region)
    if not core[2]:
        return 0, 0, 0, 0
    box, reach = core, _grown(core, _MARGIN_CELLS + (core[3] - core[1]) // _REACH)
    for region in table:
        if _is_blob_in(region, reach):
            box = _joined(box, region)
    box = _grown(box, _MARGIN_CELLS)
    return max(box[0], reach[0], 0), max(box[1], reach[1], 0), min(box[2], reach[2]), min(box[3], reach[3])


@inlined
def _padded(cells: Bytes) -> Bytes:
    padded = np.zeros((cells.shape[0] + 2 * _PADDING, cells.shape[1] + 2 * _PADDING), np.uint8)
    for y in range(cells.shape[0]):
        for x in range(cells.shape[1]):
            padded[y + _PADDING, x + _PADDING] = cells[y, x]
    return padded


@inlined
def _spans(near: Bytes, step: int, box: Box) -> Ints:
    """The runs of padded `near` cells, in the pixels of the box. A cell's sample is in its middle."""
    starts, offset = run_starts(near), _PADDING * step + step // 2
    x, y, across, down = box[0] + offset, box[1] + offset, box[2] - box[0], box[3] - box[1]
    spans, count = np.empty((step * len(starts), 3), np.int32), 0
    for run in range(len(starts) - 1):
        line, first = divmod(starts[run], near.shape[1])
        start, stop = max(first * step - x, 0), min((first + starts[run + 1] - starts[run]) * step - x, across)
        if near[line, first] and start < stop:
            stop = min(start + _rounded_up(stop - start, _SPAN_LANES), across)
            for own in range(max(line * step - y, 0), min((line + 1) * step - y, down)):
                spans[count, 0], spans[count, 1], spans[count, 2] = own, start, stop
                count += 1
    return spans[:count]
