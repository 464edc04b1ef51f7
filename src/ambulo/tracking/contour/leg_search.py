"""Search a table of leg poses for the pair that fills the hull, and chain the pairs over time.

The hull is a grid in the walker's own frame: x forward, y to the left, z up from the hips, in shares of stature.
"""

import cmath
import itertools
import math
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ambulo.body import SIDES
from ambulo.body.anthropometry import usual_shape
from ambulo.body.limbs import BEAD_INDEX, pose_body
from ambulo.body.skeleton import POSE_INDEX, USUAL_POSE, side_columns
from ambulo.core.arrays import Bools, Floats, Ints
from ambulo.core.kernels import kernel
from ambulo.core.series import usual_interval
from ambulo.tracking.paths import cheapest_path

CELL = 1 / 44
# Cells from the hips to the grid's faces: it reaches past the floor, and over a knee that is lifted high.
_AHEAD, _ASIDE, _BELOW, _ABOVE = 22, 9, 25, 3
_ANGLES = ("thigh_flexion", "shank_flexion")
_FIRST_LEGS, _PAIRS = 16, 40  # candidates kept for each frame
_SPEED = 5.0  # rad/s that cost as much as one misplaced cell. A stiffer chain makes legs bounce off each other
_EMPTY = -0.3  # a covered cell's worth if it is empty, against 1 if full. Any lower, and legs hide from holes in a mask
_EASY_ANGLES, _STRAIN = (0.6, 1.2), 100.0  # radians of hip and knee flexion; among ghosts, the cost of each one more
_LOWEST_LIFT, _FLIGHT = 0.05, 10.0  # a walker has a foot on the floor: cells lost for each cell that both are higher
_SIDE_WEIGHT = 5.0  # cells, for each cell by which the left leg lies left of the right one


class _Table(NamedTuple):
    angles: Floats  # (poses, 2)
    legs: Floats  # (poses, cells) 1 for the cells of the side view that the leg covers
    shins: Floats  # the same for its shin and foot
    lifts: Floats  # (poses,) of the foot, over that of a leg that stands


@kernel
def leg_grid(hull: Floats, hips: Floats, heading: float) -> Bools:
    """The grid for voxel centres (n, 3). Each cell looks up the voxel that its centre falls in."""
    reach, bottom = _AHEAD + _ASIDE, round(hips[2] / CELL) - _BELOW
    west, south = math.floor(hips[0] / CELL) - reach, math.floor(hips[1] / CELL) - reach
    voxels = np.zeros((2 * reach, 2 * reach, _BELOW + _ABOVE), np.bool_)
    for n in range(len(hull)):
        i, j = math.floor(hull[n, 0] / CELL) - west, math.floor(hull[n, 1] / CELL) - south
        k = math.floor(hull[n, 2] / CELL) - bottom
        if 0 <= i < 2 * reach and 0 <= j < 2 * reach and 0 <= k < _BELOW + _ABOVE:
            voxels[i, j, k] = True
    grid, turn = np.empty((2 * _AHEAD, 2 * _ASIDE, _BELOW + _ABOVE), np.bool_), cmath.exp(1j * heading)
    for x in range(2 * _AHEAD):
        for y in range(2 * _ASIDE):
            spot = complex(x + 0.5 - _AHEAD, y + 0.5 - _ASIDE) * turn + complex(hips[0], hips[1]) / CELL
            for k in range(_BELOW + _ABOVE):
                grid[x, y, k] = voxels[math.floor(spot.real) - west, math.floor(spot.imag) - south, k]
    return grid


def pose_legs(poses: Floats, grids: Bools, times: Floats, haunted: Bools) -> None:
    """Set both legs in `poses` from the hull seen from the side; where each lies sideways tells which is which.

    `haunted` flags the frames in which so few cameras see the legs that the hull has ghosts as large as one.
    """
    table, rows = _table(), np.arange(len(grids))[:, None]
    thickness = grids.sum(axis=2, dtype=np.float32).reshape(len(grids), -1)
    sideways = np.einsum("fxyz,y->fxz", grids, np.arange(-_ASIDE, _ASIDE, dtype=np.float32) + 0.5)
    leftness = (sideways.reshape(len(grids), -1) @ table.shins.T) / (thickness @ table.shins.T + 1)  # cells
    worth = _EMPTY + (1 - _EMPTY) * np.minimum(thickness / 2, 1)
    pairs, gains = map(np.array, zip(*map(partial(_pairs, table), worth, haunted), strict=True))
    pairs = np.concatenate([pairs, pairs[..., ::-1]], axis=1)
    gains = np.tile(gains, 2) + _SIDE_WEIGHT * (leftness[rows, pairs[..., 0]] - leftness[rows, pairs[..., 1]])
    steps = table.angles[pairs].reshape(*gains.shape, -1) / (_SPEED * usual_interval(times))
    for side, own in zip(SIDES, pairs[rows[:, 0], cheapest_path(-gains, steps)].T, strict=True):
        poses[:, side_columns(side, _ANGLES)] = table.angles[own]
        poses[:, POSE_INDEX[f"{side}_thigh_abduction"]] = -0.03


def _pairs(table: _Table, worth: Floats, is_haunted: bool) -> tuple[Ints, Floats]:
    """The pairs of poses (n, 2) that together cover the cells of most `worth`, and what each pair gains."""
    covers, strain = table.legs, np.maximum(table.angles - _EASY_ANGLES, 0).sum(axis=1, dtype=np.float32)
    alone = covers @ worth - is_haunted * _STRAIN * strain
    firsts = np.argpartition(-alone, _FIRST_LEGS)[:_FIRST_LEGS]
    flying = np.maximum(np.minimum(table.lifts[firsts, None], table.lifts) - _LOWEST_LIFT, 0) / CELL
    together = (alone[firsts, None] + alone - (covers[firsts] * worth) @ covers.T - _FLIGHT * flying).ravel()
    best = np.argpartition(-together, _PAIRS)[:_PAIRS]
    return np.c_[firsts[best // len(covers)], best % len(covers)], together[best]


@cache
def _table() -> _Table:
    pairs = itertools.product(range(-35, 106, 7), range(0, 131, 10))
    angles = np.radians([(hip, knee) for hip, knee in pairs if -95 <= hip - knee <= 45])
    poses = np.tile(USUAL_POSE, (len(angles), 1))
    poses[:, side_columns("left", _ANGLES)] = angles
    body = pose_body(poses, usual_shape(1.0))
    chosen = [BEAD_INDEX[f"left_{name}"] for name in ("upper_thigh", "kneecap", "lower_shin", "ball")]
    beads, radii = body.centres[:, chosen, ::2] @ (1, 1j), body.radii[chosen, 0]
    cells = (np.mgrid[-_AHEAD:_AHEAD, -_BELOW:_ABOVE].reshape(2, -1).T + 0.5) @ (CELL, CELL * 1j)
    bones = []
    for bone in range(3):
        start, span = beads[:, bone, None], beads[:, bone + 1, None] - beads[:, bone, None]
        along = np.clip(((cells - start) / span).real, 0, 1)
        bones.append(np.abs(cells - start - along * span) < radii[bone] + along * (radii[bone + 1] - radii[bone]))
    lowest = beads[:, 2:].imag.min(axis=1)
    legs, shins = (np.any(own, axis=0).astype(np.float32) for own in (bones, bones[1:]))
    return _Table(angles, legs, shins, lowest - np.quantile(lowest, 0.05))
