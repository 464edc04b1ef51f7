"""Refine lenses, poses, clocks and the board's places together, so that the corners fall where they were seen.

Levenberg-Marquardt with Huber's loss. The board's places are eliminated from each step by a Schur complement.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from ambulo.calibration.board import Sighting
from ambulo.cameras import Camera, Rig, camera_matrix
from ambulo.core.arrays import Bools, Floats

# A camera's unknowns: a turn and a shift, then fx, fy, cx, cy and five distortion terms, then its clock's delay.
_POSE, _LENS, _DELAY, _UNKNOWNS = slice(0, 6), slice(6, 15), 15, 16
_HUBER = 1.0  # pixels
_NOISE = 0.3  # pixels, RMS, until a fit has measured it
_CENTRE_SPREAD = 0.05  # of the picture's side
_DISTORTION_SPREADS = {False: (1, 0.5, 0.01, 0.01, 0.1), True: (0.3, 0.1, 0.03, 0.01, 1)}  # by `fisheye`
_DELAY_SPREAD = 0.1  # seconds
_FISHEYE_COLUMNS = np.r_[8:14, :8]  # OpenCV's slopes for a fisheye, in the order of those for a pinhole
_MOST_STEPS = 60


class View(NamedTuple):
    """One camera's sighting of the board in one of its places."""

    camera: int
    place: int
    sighting: Sighting
    noise: float = _NOISE  # pixels, RMS


@dataclass(frozen=True, eq=False)
class Fit:
    rig: Rig
    places: Floats  # (places, 4, 4) world_from_board
    delays: Floats  # (cameras,) seconds: how much later than the others each camera's pictures show an instant
    errors: Floats  # (views,) pixels, RMS
    position_spreads: Floats  # (cameras,) metres: the standard error that the views' noise implies
    focal_spreads: Floats  # (cameras,) the same for the focal length, as a share of it


class _State(NamedTuple):
    poses: Floats  # (cameras, 4, 4) camera_from_world
    values: Floats  # (cameras, unknowns), with zeros for the pose
    places: Floats  # (places, 4, 4) world_from_board


class _Equations(NamedTuple):
    cost: float
    errors: Floats  # (views,)
    cameras: Floats  # (cameras, unknowns, unknowns + 1) normal matrices, with the gradient as the last column
    places: Floats  # (places, 6, 7)
    mixed: Floats  # (cameras, unknowns, places, 6)


def rigid(turn: np.ndarray, shift: np.ndarray) -> Floats:
    """(4, 4) from a Rodrigues vector and a translation."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = cv2.Rodrigues(turn)[0], shift.ravel()
    return matrix


def refine(rig: Rig, places: Floats, views: Sequence[View], free_lenses: Collection[int]) -> Fit:
    """The first place stays, and so holds the world. Raises a ValueError if a lens ends up impossible."""
    state = _State(np.array([camera.pose for camera in rig]), np.array([_unknowns(camera) for camera in rig]), places)
    free = np.ones((len(rig), _UNKNOWNS), np.bool_)
    free[:, _LENS] = [[number in free_lenses] for number in range(len(rig))]
    equations, damping = _equations(rig, state, views), 1e-5
    for _ in range(_MOST_STEPS):
        tried = _stepped(state, equations, free, damping)
        theirs = _equations(rig, tried, views)
        gain = equations.cost - theirs.cost
        if gain > 0:
            state, equations = tried, theirs
        damping = damping / 10 if gain > 0 else max(damping * 10, 1e-6)
        if abs(gain) < 1e-5 * equations.cost or damping > 1e4:
            break
    return _fit(rig, state, equations, free)


def _equations(rig: Rig, state: _State, views: Sequence[View]) -> _Equations:
    cameras, cost = _priors(rig, state.values)
    places, mixed = np.zeros((len(state.places), 6, 7)), np.zeros((len(rig), _UNKNOWNS, len(state.places), 6))
    errors = np.empty(len(views))
    for number, view in enumerate(views):
        misses, slopes = _misses(rig[view.camera], state, view)
        lengths = np.linalg.norm(misses, axis=1)
        errors[number] = np.sqrt(np.mean(lengths**2))
        weight, capped = 2 / view.noise**2, np.minimum(lengths, _HUBER)  # x and y each have half the variance
        cost += weight * capped @ (2 * lengths - capped)
        weighted = slopes.T * np.repeat(weight * _HUBER / np.maximum(lengths, _HUBER), 2)
        normal, gradient = weighted @ slopes, weighted @ misses.reshape(-1, 1)
        cameras[view.camera] += np.hstack([normal[:_UNKNOWNS, :_UNKNOWNS], gradient[:_UNKNOWNS]])
        if view.place:  # the first has no unknowns
            places[view.place] += np.hstack([normal[_UNKNOWNS:, _UNKNOWNS:], gradient[_UNKNOWNS:]])
            mixed[view.camera, :, view.place] = normal[:_UNKNOWNS, _UNKNOWNS:]
    return _Equations(cost, errors, cameras, places, mixed)


def _priors(rig: Rig, values: Floats) -> tuple[Floats, float]:
    """Weak pulls that keep what the corners do not measure ordinary: their equations, and their cost."""
    equations, cost = np.zeros((len(rig), _UNKNOWNS, _UNKNOWNS + 1)), 0.0
    for camera, own, block in zip(rig, values, equations, strict=True):
        size = np.array(camera.size)
        spreads = np.r_[[np.inf] * 8, _CENTRE_SPREAD * size, _DISTORTION_SPREADS[camera.fisheye], _DELAY_SPREAD]
        weights, offsets = spreads**-2, own - np.r_[np.zeros(8), (size - 1) / 2, np.zeros(6)]
        block[:] = np.c_[np.diag(weights), weights * offsets]
        cost += weights @ offsets**2
    return equations, cost


def _unknowns(camera: Camera) -> Floats:
    values = np.zeros(_UNKNOWNS)
    values[_LENS] = np.r_[camera.matrix[[0, 1, 0, 1], [0, 1, 2, 2]], np.r_[camera.distortions, 0][:5]]
    return values


def _lens(camera: Camera, values: Floats) -> tuple[Floats, Floats]:
    """The matrix and distortions among a camera's unknowns. The terms of a rational model's denominator are kept."""
    fx, fy, cx, cy, *terms = values[_LENS]
    return camera_matrix(fx, fy, cx, cy), np.r_[terms[: 4 if camera.fisheye else 5], camera.distortions[5:]]


def _misses(camera: Camera, state: _State, view: View) -> tuple[Floats, Floats]:
    """Projected less seen corners (n, 2), and their slopes (2n, unknowns + 6) by the camera and then the place."""
    values, sighting = state.values[view.camera], view.sighting
    camera_from_board = state.poses[view.camera] @ state.places[view.place]
    points = (sighting.points @ camera_from_board[:3, :3].T + camera_from_board[:3, 3])[:, None]
    lens, still = _lens(camera, values), np.zeros(3)  # slopes at no turn and no shift are those of a step
    slopes = np.zeros((2 * len(points), _UNKNOWNS + 6))
    if camera.fisheye:
        pixels, theirs = cv2.fisheye.projectPoints(points, still, still, *lens)
        slopes[:, :14] = theirs[:, _FISHEYE_COLUMNS]
    else:
        pixels, theirs = cv2.projectPoints(points, still, still, *lens)
        slopes[:, :15] = theirs[:, :15]
    by_shift = slopes[:, 3:6] @ camera_from_board[:3, :3]
    x, y = np.repeat(sighting.points[:, :2], 2, axis=0).T
    by_turn = (y * by_shift[:, 2], -x * by_shift[:, 2], x * by_shift[:, 1] - y * by_shift[:, 0])
    slopes[:, _UNKNOWNS:] = np.column_stack([*by_turn, by_shift])
    misses = pixels.reshape(-1, 2) - sighting.pixels
    if sighting.speeds is not None:
        misses -= values[_DELAY] * sighting.speeds
        slopes[:, _DELAY] = -sighting.speeds.ravel()
    return misses, slopes


def _reduced(equations: _Equations, free: Bools, damping: float) -> tuple[Floats, Floats, Floats]:
    """The free unknowns' matrix and gradient once the places are eliminated, and what gives the places back."""
    count, chosen = len(free), free.ravel()
    normal = np.zeros((count, _UNKNOWNS, count, _UNKNOWNS))
    normal[range(count), :, range(count)] = _damped(equations.cameras[..., :-1], damping)
    mixed = equations.mixed.reshape(count * _UNKNOWNS, -1, 6)[chosen]
    sides = np.concatenate([mixed.transpose(1, 2, 0), equations.places[..., -1:]], axis=2)
    solved = np.linalg.solve(_damped(equations.places[..., :-1], damping), sides).reshape(-1, len(mixed) + 1)
    eliminated = mixed.reshape(len(mixed), -1) @ solved
    matrix = normal.reshape(len(chosen), -1)[chosen][:, chosen] - eliminated[:, :-1]
    return matrix, equations.cameras[..., -1][free] - eliminated[:, -1], solved


def _damped(blocks: Floats, damping: float) -> Floats:
    return np.asarray(blocks + np.eye(blocks.shape[-1]) * (damping * blocks + 1e-9))


def _stepped(state: _State, equations: _Equations, free: Bools, damping: float) -> _State:
    matrix, gradient, solved = _reduced(equations, free, damping)
    step = np.zeros(free.shape)
    step[free] = -np.linalg.solve(matrix, gradient)
    moves = -(solved @ np.r_[step[free], 1]).reshape(-1, 6)
    poses = np.array([rigid(own[:3], own[3:6]) for own in step]) @ state.poses
    step[:, _POSE] = 0
    return _State(poses, state.values + step, state.places @ np.array([rigid(own[:3], own[3:]) for own in moves]))


def _fit(rig: Rig, state: _State, equations: _Equations, free: Bools) -> Fit:
    variances = np.zeros(free.shape)
    variances[free] = np.abs(np.diag(np.linalg.inv(_reduced(equations, free, 0)[0])))
    cameras = []
    for camera, pose, values in zip(rig, state.poses, state.values, strict=True):
        matrix, distortions = _lens(camera, values)
        cameras.append(replace(camera, matrix=matrix, distortions=distortions).placed(pose))
    # A step turns a camera about its own centre, so only the shift moves it.
    spreads = np.sqrt(variances[:, 3:6].sum(axis=1)), np.sqrt(variances[:, 6]) / state.values[:, 6]
    return Fit(tuple(cameras), state.places, state.values[:, _DELAY], equations.errors, *spreads)
