"""The first step of carving: cubes are halved until every camera has decided on them, or they are bricks."""

import math

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from ambulo.cameras import lens
from ambulo.core.arrays import Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.hull import bricks
from ambulo.hull.voxels import run_key

VIEW_LENGTH = lens.ROW_LENGTH + 4  # a camera's row and its cone
# A camera's verdicts on a cube. The last two leave its parts to be asked about.
_SUPPORTS, _MISSES, _BLIND = bricks.SUPPORTS, bricks.MISSES, bricks.BLIND
_MAY_SUPPORT, _MISSES_OR_BLIND = _BLIND + 1, _BLIND + 2


@kernel
def find_cone(grid: Floats, window: Ints, cone: Floats) -> None:
    """Fill `cone` (4,) with the least and the greatest ideal coordinates, u then v, of a silhouette's window."""
    left, top = window[0] // lens.GRID_STEP, window[1] // lens.GRID_STEP
    for axis in range(2):
        least, greatest = np.inf, -np.inf
        for line in range(top, min(top + window[3] // lens.GRID_STEP + 3, grid.shape[0])):
            for column in range(left, min(left + window[2] // lens.GRID_STEP + 3, grid.shape[1])):
                least, greatest = min(least, grid[line, column, axis]), max(greatest, grid[line, column, axis])
        cone[2 * axis], cone[2 * axis + 1] = least - 0.01, greatest + 0.01


@kernel
def column_keys(cubes: Ints) -> Ints:
    """Cubes (n, 4) of i, j, k and side, as the `run_key` of each of their columns."""
    count = 0
    for n in range(len(cubes)):
        count += cubes[n, 3] ** 2
    keys = np.empty(count, np.int64)
    for n in range(len(cubes)):
        for i in range(cubes[n, 3]):
            for j in range(cubes[n, 3]):
                count -= 1
                keys[count] = run_key(cubes[n, 0] + i, cubes[n, 1] + j, cubes[n, 2], cubes[n, 3])
    return keys


@inlined
def _covered(tables: Ints, window: Ints, left: int, top: int, right: int, bottom: int) -> int:
    """The mask pixels in a rectangle (right and bottom excluded), from the window's summed-area table."""
    width, height, start = window[2], window[3], window[4]
    left, right = min(max(left - window[0], 0), width), min(max(right - window[0], 0), width)
    top, bottom = min(max(top - window[1], 0), height), min(max(bottom - window[1], 0), height)
    upper, lower = start + top * (width + 1), start + bottom * (width + 1)
    return int(tables[lower + right] - tables[lower + left] - tables[upper + right] + tables[upper + left])


@inlined
def _verdict(row: Floats, window: Ints, tables: Ints, x: float, y: float, z: float, radius: float) -> int:
    """One camera's vote on every point within `radius` of a centre. Its cone follows its `row`."""
    u, v, depth = lens.to_ideal(row, x, y, z)
    if depth + radius <= lens.NEAREST_DEPTH:
        return _BLIND
    px, py = lens.to_pixel(row, u, v)
    if depth - radius <= lens.NEAREST_DEPTH or not abs(px) + abs(py) < 1e6 or u * u + v * v > 0.5:
        # Beside the camera or far off its axis, a ball has no small picture.
        for side in range(4):
            slope = row[lens.ROW_LENGTH + side]
            beyond = ((u if side < 2 else v) - slope) * depth * (1 if side % 2 else -1)
            if beyond > radius * math.sqrt(1 + slope * slope):
                return _MISSES_OR_BLIND
        return _MAY_SUPPORT
    # Perspective and the lens both stretch a ball that lies off the axis; this bounds them for real lenses.
    reach = radius / (depth - radius) * max(row[lens.FX], row[lens.FY]) * (1 + u * u + v * v)
    left, right = math.floor(px - reach + 0.5), math.floor(px + reach + 0.5) + 1
    top, bottom = math.floor(py - reach + 0.5), math.floor(py + reach + 0.5) + 1
    if right <= 0 or bottom <= 0 or left >= row[lens.WIDTH] or top >= row[lens.HEIGHT]:
        return _BLIND
    covered = _covered(tables, window, left, top, right, bottom)
    if covered == (right - left) * (bottom - top):
        return _SUPPORTS
    if covered:
        return _MAY_SUPPORT
    seen_whole = left >= 0 and top >= 0 and right <= row[lens.WIDTH] and bottom <= row[lens.HEIGHT]
    return _MISSES if seen_whole else _MISSES_OR_BLIND


@kernel
def search_cubes(
    rows: Floats, windows: Ints, tables: Ints, needed: Ints, bounds: Ints, levels: int, size: float
) -> tuple[Ints, Ints]:
    """The occupied cubes (n, 4) of i, j, k and side, and the undecided bricks, by a depth-first search of an octree.

    `needed[seen]` is the support that a voxel needs when `seen` cameras see it. A camera that has decided on a cube is
    not asked about its parts.
    """
    cameras, root = len(rows), 1 << levels
    verdicts = np.full((levels + 2, cameras), _MAY_SUPPORT)  # of the cubes on the path from the root, by level
    stack = [
        (i, j, k, levels)
        for i in range(bounds[0, 0], bounds[1, 0], root)
        for j in range(bounds[0, 1], bounds[1, 1], root)
        for k in range(bounds[0, 2], bounds[1, 2], root)
    ]
    found, unsure = [0], [0]
    views = [(to_fixed_tuple(rows[n], VIEW_LENGTH), to_fixed_tuple(windows[n], 5)) for n in range(cameras)]
    while stack:
        i, j, k, level = stack.pop()
        side = 1 << level
        x, y, z = (i + side / 2) * size, (j + side / 2) * size, (k + side / 2) * size
        radius = (side - 1) * size * math.sqrt(0.75)  # reaches the centres of the corner voxels
        supports = misses = hopes = 0
        for camera in range(cameras):
            verdict = verdicts[level + 1, camera]
            if verdict >= _MAY_SUPPORT:
                verdict = _verdict(views[camera][0], views[camera][1], tables, x, y, z, radius)
            verdicts[level, camera] = verdict
            supports += verdict == _SUPPORTS
            misses += verdict == _MISSES
            hopes += verdict == _MAY_SUPPORT
            if cameras - misses < needed[cameras]:
                break
        else:
            whole = i + side <= bounds[1, 0] and j + side <= bounds[1, 1] and k + side <= bounds[1, 2]
            if supports >= needed[cameras] and whole:
                for number in (i, j, k, side):
                    found.append(number)
            elif supports + hopes < needed[supports + hopes + misses]:
                continue
            elif level == bricks.LEVEL:
                for number in (i, j, k):
                    unsure.append(number)
                for camera in range(cameras):
                    unsure.append(bricks.ASK if verdicts[level, camera] >= _MAY_SUPPORT else verdicts[level, camera])
            else:
                half = side // 2
                for part in range(8):
                    a, b, c = i + half * (part & 1), j + half * (part >> 1 & 1), k + half * (part >> 2)
                    if a < bounds[1, 0] and b < bounds[1, 1] and c < bounds[1, 2]:
                        stack.append((a, b, c, level - 1))
    return np.array(found)[1:].reshape(-1, 4), np.array(unsure)[1:].reshape(-1, 3 + cameras)
