"""A first pose for every frame, from a coarse hull: the trunk's place and heading, then the limbs.

Lengths here are shares of the walker's stature.
"""

import statistics

import numpy as np

from ambulo.body.skeleton import POSE_INDEX, USUAL_POSE
from ambulo.cameras import Rig
from ambulo.core.arrays import Bools, Floats, Ints
from ambulo.core.kernels import kernel
from ambulo.core.series import sample, thinned, usual_interval
from ambulo.core.work import Work
from ambulo.footage import Footage
from ambulo.hull import Carver
from ambulo.hull.voxels import voxel_centres
from ambulo.hull.walker import Walker
from ambulo.tracking.contour.leg_search import CELL, leg_grid, pose_legs
from ambulo.tracking.paths import cheapest_path

SEARCH_RATE = 25.0  # Hz; in faster footage, the limbs are found in every second or third frame
_REACH = 0.5  # from the trunk, within which the body is carved
_HIP_HEIGHT = 0.525
_BAG_DEPTH = 0.14  # behind the spine; a back, even with the ghosts of a few cameras, reaches about 0.1
_LEG_BANDS = ((0.0, 0.05), (0.08, 0.15), (0.25, 0.33))  # the heights of feet, ankles and knees
_HEADINGS = np.radians(np.arange(0, 360, 3))
# Facing sideways costs the same at this speed, with the toes and knees this far ahead, and as this rate of turning.
_SLOW_WALK, _TOES_AHEAD, _TURN_RATE = 0.15, 0.05, 3.5  # statures/s, statures, rad/s


def first_poses(footage: Footage, walker: Walker, frames: Ints, work: Work) -> tuple[Floats, bool]:
    """The poses (frames, nodes) for an unbroken stretch of frames, and whether the walker carries a bag."""
    all_times, stature = footage.times[frames], walker.stature
    chosen = frames[thinned(all_times, SEARCH_RATE)]
    times, carver = footage.times[chosen], Carver(footage, CELL * stature)

    def hull(frame: int) -> Floats:
        box = np.c_[walker.path[frame] + np.outer((-1, 1), (_REACH, _REACH)) * stature, (0, 1.1 * stature)]
        return voxel_centres(carver.runs(frame, box, min_seen=2), CELL)

    hulls = work.map(hull, chosen.tolist())
    path = np.ascontiguousarray(walker.path[chosen] / stature)
    pelvis = _smooth(np.array(list(map(_pelvis, hulls, path))), times, 0.06)
    shoulders = _smooth(
        np.array([_middle(*pair, 0.84, 0.9, 0.14) for pair in zip(hulls, path, strict=True)]), times, 0.06
    )
    heading = _heading(hulls, pelvis[:, :2].copy(), times, len(footage.rig))
    poses = np.tile(USUAL_POSE, (len(times), 1))
    poses[:, :3], poses[:, POSE_INDEX["pelvis_heading"]] = pelvis * stature, heading
    lean = (shoulders - pelvis[:, :2]) @ (1, 1j) * np.exp(-1j * heading)  # forward, and to the left
    poses[:, POSE_INDEX["trunk_bend"]], poses[:, POSE_INDEX["trunk_side_bend"]] = lean.real / 0.27, -lean.imag / 0.27
    haunted = _is_haunted(footage.rig, pelvis, heading, stature)
    pose_legs(poses, np.array(list(map(leg_grid, hulls, pelvis, heading))), times, haunted)
    backs = np.median(list(map(_back, hulls, pelvis, shoulders, heading)))
    return sample(times, _smooth(poses, times, 0.025), all_times), bool(backs > _BAG_DEPTH)


def _is_haunted(rig: Rig, pelvis: Floats, heading: Floats, stature: float) -> Bools:
    """(frames,): whether fewer than three cameras see where a knee may be, before or behind the hips."""
    reach = 0.25 * np.c_[np.cos(heading), np.sin(heading), 0 * heading]
    knees = (pelvis * (1, 1, 0.6) + np.array([reach, -reach])) * stature
    return np.asarray(np.sum([camera.sees(knees) for camera in rig], axis=0).min(axis=0) < 3)


@kernel
def _middle(hull: Floats, near: Floats, low: float, high: float, reach: float) -> Floats:
    """The centre (2,) of the hull between two heights, within `reach` of `near`; `near` if there is nothing."""
    east = north = count = 0.0
    for n in range(len(hull)):
        x, y = hull[n, 0] - near[0], hull[n, 1] - near[1]
        if low < hull[n, 2] < high and x * x + y * y < reach * reach:
            east, north, count = east + x, north + y, count + 1
    return np.array([near[0] + east / max(count, 1), near[1] + north / max(count, 1)])


def _pelvis(hull: Floats, near: Floats) -> Floats:
    """The middle of the hips (3,), which rise and fall with the head."""
    head = hull[hull[:, 2] > 0.9]
    top = head[np.hypot(*(head[:, :2] - near).T) < 0.15, 2].max(initial=0) + CELL / 2
    return np.array([*_middle(hull, near, 0.46, 0.53, 0.16), _HIP_HEIGHT + min(max(top - 1, -0.04), 0.02)])


def _back(hull: Floats, pelvis: Floats, neck: Floats, heading: float) -> float:
    """How far the hull reaches behind the spine on both sides of it, at most of the heights of the back."""
    back = hull[(hull[:, 2] >= 0.6) & (hull[:, 2] < 0.76)]
    rise = (back[:, 2] - 0.5) / 0.37
    spots = (back[:, :2] - pelvis[:2] - np.outer(rise, neck - pelvis[:2])) @ (1, 1j) * np.exp(-1j * heading)
    level = np.minimum((back[:, 2] - 0.6) / 0.04, 3).astype(int)
    own = np.abs(np.abs(spots.imag) - 0.055) < 0.7 * CELL
    reach = np.zeros((2, 4))
    np.maximum.at(reach, ((spots.imag[own] > 0).astype(int), level[own]), -spots.real[own])
    return float(statistics.median(reach.min(axis=0)))


def _heading(hulls: list[Floats], path: Floats, times: Floats, cameras: int) -> Floats:
    """The way that the body faces (frames,), unwrapped: along its travel, toes first and square to its shoulders."""
    travel = np.gradient(_smooth(path, times, 0.3) @ (1, 1j), times) / _SLOW_WALK
    across, ahead = np.array(list(map(_shape_cues, hulls, path))).T
    trust = min(cameras / 6, 1.5) ** 2  # few cameras give the hull corners, which pass for toes and shoulders
    toes = min(trust, 1) * _smooth(ahead[:, None], times, 0.2)[:, 0] / _TOES_AHEAD
    forward, turns = travel / np.sqrt(1 + np.abs(travel / 4) ** 2) + toes, np.exp(-1j * _HEADINGS)
    gains = (np.outer(forward, turns) - trust * np.outer(across, turns**2)).real
    features = np.broadcast_to(np.c_[turns.real, turns.imag] / (_TURN_RATE * usual_interval(times)), (*gains.shape, 2))
    return _smooth(np.unwrap(_HEADINGS[cheapest_path(-gains, features)])[:, None], times, 0.06)[:, 0]


def _shape_cues(hull: Floats, near: Floats) -> tuple[complex, complex]:
    """The long axis of the shoulders as a doubled angle, and how the toes and knees stand out from the ankles."""
    spots = (hull[(hull[:, 2] > 0.68) & (hull[:, 2] < 0.84), :2] - near) @ (1, 1j)
    spots = spots - spots.mean() if len(spots) else spots
    across = 2 * np.sum(spots**2) / (np.sum(np.abs(spots) ** 2) + 1e-9)
    feet, ankles, knees = (_middle(hull, near, low, high, _REACH) for low, high in _LEG_BANDS)
    return complex(across), complex(*(feet + knees - 2 * ankles))


def _smooth(values: Floats, times: Floats, width: float) -> Floats:
    """A Gaussian filter over (frames, n), `width` seconds wide, that carries the trend on at both ends."""
    sigma = width / usual_interval(times)
    reach = int(np.ceil(3 * sigma))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.pad(values, ((reach, reach), (0, 0)), mode="reflect", reflect_type="odd")
    return np.asarray(np.lib.stride_tricks.sliding_window_view(padded, len(weights), axis=0) @ weights / weights.sum())
