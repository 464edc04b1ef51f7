"""Search a table of arm poses for those that explain the edges which the rest of the body leaves over.

Each such edge votes for the spot an arm's radius behind it. A pose gains the votes along its bones, and loses where it
leaves a silhouette. Lengths here are shares of stature.
"""

import itertools
import math
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ambulo.body import SIDES
from ambulo.body.anthropometry import usual_shape
from ambulo.body.limbs import ARM_PARTS, BEAD_INDEX, links_except, pose_body
from ambulo.body.skeleton import POSE_INDEX, SEGMENT_NODE, USUAL_POSE, side_columns
from ambulo.cameras import lens
from ambulo.core.arrays import Bytes, Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.core.series import smooth, usual_interval
from ambulo.tracking.contour.creases import CREASE_CONTRAST
from ambulo.tracking.contour.fitting import Fit
from ambulo.tracking.contour.matches import GAP, KIND, ON_OUTLINE, POINT
from ambulo.tracking.contour.matching import Search
from ambulo.tracking.contour.views import CREASES, END, OUTLINE, mask_at
from ambulo.tracking.paths import cheapest_path

_RATE = 12.5  # Hz; arms move slowly enough for the frames between to be interpolated
_ANGLES = ("upper_arm_abduction", "upper_arm_flexion", "upper_arm_rotation", "forearm_flexion")
ARM_COLUMNS = np.array([side_columns(side, _ANGLES) for side in SIDES])
_SWING = np.array([0, 0.3, 0, 0.2])  # of the angle between the thighs
_EXPLAINED = (
    0.02  # metres; an outline point this near the rest of the body has no vote, and one twice as far a full one
)
_CELL = 0.0125  # of a view's map of votes, and between the spots at which it is read
_HALF = 52  # cells from the shoulders to each side of that map
_RADIUS = 0.021  # of an arm
_WRIST_CELL = 0.025  # only the best pose for each such cell goes on, so that the candidates differ
_KEPT = 96  # candidates for each frame
_SPEED = 0.8  # statures a second that cost as much as one spot outside one silhouette
_STRANGENESS = np.array([2.0, 3.0, 1.0, 2.0])  # what a radian away from the expected angles costs
_GAINS = np.array([0.5, 0.25, 0.6])  # the worth of an outline's vote and a crease's; the cost of leaving a silhouette


class _Table(NamedTuple):
    angles: Floats  # (poses, 4)
    spots: Floats  # (spots, 3) from the left shoulder, in the trunk's axes
    along: Ints  # (poses, n) the spots on each pose's bones, from the shoulder outwards
    cells: Ints  # (poses,) a number for the cell that each pose's wrist is in


def with_arms_found(fit: Fit) -> Fit:
    """The fit with both arms on the best smooth way through each frame's candidates."""
    return fit.changed_at(_RATE, _with_best_arms)


def _with_best_arms(fit: Fit) -> Fit:
    table, stature, views = _table(), fit.expected.stature, fit.views
    shoulders = np.ascontiguousarray(fit.body.nodes[:, [SEGMENT_NODE[f"{side}_girdle"] for side in SIDES]])
    shoulders[..., :3] *= stature * np.array([[[1, 1, 1]], [[1, -1, 1]]])  # the table is of a left arm
    votes, expected = _votes(fit), np.ascontiguousarray(USUAL_POSE[ARM_COLUMNS] + usual_swing(fit.poses))
    spots = np.ascontiguousarray(table.spots.T, np.float32)

    def candidates(frames: slice) -> tuple[Ints, Floats]:
        seen = (views.cameras, views.spans[frames], views.points, views.bits)
        at_spots = _read_votes(*seen, votes, shoulders[frames], spots, stature, _GAINS)
        rows, gains = _best_in_cells(at_spots, table.angles, table.along, table.cells, expected[frames], _STRANGENESS)
        kept = np.argpartition(-gains, _KEPT, axis=2)[..., :_KEPT]
        return np.take_along_axis(rows, kept, 2), np.take_along_axis(gains, kept, 2)

    rows, gains = map(np.concatenate, zip(*fit.work.map(candidates, fit.chunks), strict=True))
    places = np.c_[table.spots[table.along[:, 1]], table.spots[table.along[:, -2]], 0.04 * table.angles]
    poses, step = fit.poses.copy(), _SPEED * usual_interval(fit.times)
    for side, columns in enumerate(ARM_COLUMNS):
        path = cheapest_path(-gains[:, side], places[rows[:, side]] / step)
        poses[:, columns] = smooth(fit.times, table.angles[rows[np.arange(len(path)), side, path]], 0.05)[0]
    return replace(fit, poses=poses)


def usual_swing(poses: Floats) -> Floats:
    """(frames, sides, 4) radians from each arm's mean: it swings against the leg of its side, and bends as it does."""
    lead = poses[:, POSE_INDEX["right_thigh_flexion"]] - poses[:, POSE_INDEX["left_thigh_flexion"]]
    return np.asarray(np.clip(np.c_[lead, -lead], -0.8, 0.8)[..., None] * _SWING)


def _votes(fit: Fit) -> Floats:
    """A weight for each edge point: for the outline, how far it lies off the armless body; for creases, contrast."""
    contrast = np.square(np.diff(fit.views.colours.astype(np.float32), axis=1)).sum(axis=(1, 2))
    votes = contrast / (contrast + CREASE_CONTRAST**2)
    for view in fit.views.spans.reshape(-1, fit.views.spans.shape[2]):
        votes[view[OUTLINE] : view[CREASES]] = 1
    matches = fit.look(Search(2 * _EXPLAINED, 1, 0.0), links_except(*ARM_PARTS)).matches
    near = matches[matches[:, KIND] == ON_OUTLINE]
    votes[near[:, POINT].astype(int)] = np.clip(near[:, GAP] / _EXPLAINED - 1, 0, 1)
    return np.asarray(votes)


@cache
def _table() -> _Table:
    abduction, rotation = (2, 9, 16, 24, 34, 46, 60, 75, 90, 110), (-65, -35, -10, 30, 75)
    poses = itertools.product(abduction, range(-48, 61, 9), rotation, (6, 19, 32, 46, 62, 80, 100, 122))
    angles = np.radians([pose for pose in poses if pose[3] > 6 or pose[2] == -10])  # a straight arm hides its rotation
    pose = np.tile(USUAL_POSE, (len(angles), 1))
    pose[:, ARM_COLUMNS[0]] = angles
    beads = [BEAD_INDEX[f"left_{name}"] for name in ("shoulder", "biceps", "elbow", "wrist", "palm", "fingers")]
    shoulder, biceps, elbow, wrist, palm, fingers = pose_body(pose, usual_shape(1.0), beads).centres.swapaxes(0, 1)
    bones = np.stack([biceps, elbow, (2 * elbow + wrist) / 3, (elbow + 2 * wrist) / 3, wrist, palm, fingers], axis=1)
    spots, along = _cells(bones - shoulder[:, None], _CELL)
    return _Table(angles, spots, along, _cells(wrist, _WRIST_CELL)[1])


def _cells(points: Floats, size: float) -> tuple[Floats, Ints]:
    """The centres of the cells that points (..., 3) fall in, and each point's cell."""
    rounded = np.round(points / size).reshape(-1, 3)
    _, firsts, numbers = np.unique(rounded @ (1e6, 1e3, 1), return_index=True, return_inverse=True)
    return rounded[firsts] * size, numbers.reshape(points.shape[:-1])


@kernel
def _read_votes(
    cameras: Floats,
    index: Ints,
    points: Floats,
    bits: Bytes,
    votes: Floats,
    shoulders: Floats,
    spots: Floats,
    stature: float,
    worth: Floats,
) -> Floats:
    """What an arm gains (frames, sides, spots) at each of `spots` (3, spots), summed over the views."""
    gains = np.zeros((len(index), 2, spots.shape[1]), np.float32)
    maps = np.empty((2, 2 * _HALF, 2 * _HALF), np.float32)  # votes of the outline, and of creases
    worths = np.empty((2 * _HALF, 2 * _HALF, 2), np.float32)  # behind the spine, and before it; NaN until needed
    places = np.empty((3, spots.shape[1]), np.float32)
    for frame in range(len(index)):
        middle = (shoulders[frame, 0, :, 3] + shoulders[frame, 1, :, 3]) / 2
        for camera in range(len(cameras)):
            view, row = index[frame, camera], cameras[camera]
            u0, v0, distance = lens.to_ideal(row, middle[0], middle[1], middle[2])
            if view[CREASES] == view[OUTLINE] or distance < 0.5 * stature:
                continue
            scale = distance / (_CELL * stature)
            _cast_votes(points, view, votes, u0, v0, scale, maps)
            worths.fill(np.nan)
            for side in range(2):
                _place_spots(row, shoulders[frame, side], spots, u0, v0, scale, stature, places)
                for n in range(spots.shape[1]):
                    if (0 <= places[0, n] < 2 * _HALF) & (0 <= places[1, n] < 2 * _HALF):
                        i, j = np.uint64(places[1, n]), np.uint64(places[0, n])
                        if math.isnan(worths[i, j, 0]):
                            u, v = u0 + (j + 0.5 - _HALF) / scale, v0 + (i + 0.5 - _HALF) / scale
                            outside = mask_at(bits, view, row, u, v) == 0
                            worths[i, j, 0] = worth[0] * min(maps[0, i, j], 2) - worth[2] * outside
                            worths[i, j, 1] = worths[i, j, 0] + worth[1] * min(maps[1, i, j], 2)
                        gains[frame, side, n] += worths[i, j, np.uint64(places[2, n] < distance)]
    return gains


@inlined
def _cast_votes(points: Floats, view: Ints, votes: Floats, u0: float, v0: float, scale: float, maps: Floats) -> None:
    """An outline point votes inwards, and a crease to both its sides."""
    maps.fill(0)
    for point in range(view[OUTLINE], view[END]):
        x, y = (points[0, point] - u0) * scale + _HALF, (points[1, point] - v0) * scale + _HALF
        dx, dy = points[2, point] * _RADIUS / _CELL, points[3, point] * _RADIUS / _CELL
        _vote(maps[int(point >= view[CREASES])], x - dx, y - dy, votes[point])
        if point >= view[CREASES]:
            _vote(maps[1], x + dx, y + dy, votes[point])


@inlined
def _place_spots(
    row: Floats, to: Floats, spots: Floats, u0: float, v0: float, scale: float, stature: float, places: Floats
) -> None:
    """Each spot's column and line in the map, and its depth were it raised to the shoulders' height."""
    u, v, depth = lens.to_ideal(row, to[0, 3], to[1, 3], to[2, 3])
    ax, ay, az = lens.rotate_to_camera(row, to[0, 0], to[1, 0], to[2, 0])
    bx, by, bz = lens.rotate_to_camera(row, to[0, 1], to[1, 1], to[2, 1])
    cx, cy, cz = lens.rotate_to_camera(row, to[0, 2], to[1, 2], to[2, 2])
    upward = stature * row[lens.ROTATION + 8]
    for n in range(spots.shape[1]):
        a, b, c = spots[0, n], spots[1, n], spots[2, n]
        ahead = depth + az * a + bz * b + cz * c
        places[0, n] = ((u * depth + ax * a + bx * b + cx * c) / ahead - u0) * scale + _HALF
        places[1, n] = ((v * depth + ay * a + by * b + cy * c) / ahead - v0) * scale + _HALF
        places[2, n] = ahead - c * upward


@inlined
def _vote(votes: Floats, x: float, y: float, weight: float) -> None:
    """Spread a vote so that a line of edge points, a cell apart, makes a ridge as high as their weight."""
    if weight and 1 <= x < 2 * _HALF - 1 and 1 <= y < 2 * _HALF - 1:
        for i in range(int(y) - 1, int(y) + 2):
            for j in range(int(x) - 1, int(x) + 2):
                votes[i, j] += 0.5 * weight * max(1 - ((i + 0.5 - y) ** 2 + (j + 0.5 - x) ** 2) / 2.25, 0)


@kernel
def _best_in_cells(
    at_spots: Floats, angles: Floats, along: Ints, cells: Ints, expected: Floats, strangeness: Floats
) -> tuple[Ints, Floats]:
    """For each frame, side and cell of the wrist: the pose that gains most, and its gain."""
    gains = np.full((len(at_spots), 2, cells.max() + 1), -np.inf)
    poses = np.zeros(gains.shape, np.int64)
    for frame in range(len(gains)):
        for side in range(2):
            for pose in range(len(angles)):
                gain = 0.0
                for k in range(4):
                    gain += ((angles[pose, k] - expected[frame, side, k]) * strangeness[k]) ** 2
                gain = -math.sqrt(gain + 0.1)
                for k in range(along.shape[1]):
                    gain += at_spots[frame, side, along[pose, k]]
                if gain > gains[frame, side, cells[pose]]:
                    gains[frame, side, cells[pose]], poses[frame, side, cells[pose]] = gain, pose
    return poses, gains
