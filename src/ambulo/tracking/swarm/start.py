"""What the paper sets by hand: the body's sizes and a first pose. A short fit of `contour` measures them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ambulo.body import JOINT_INDEX, LEG_JOINTS, SIDES
from ambulo.body.anthropometry import describe, usual_shape
from ambulo.core.arrays import Bools, Floats, Ints
from ambulo.core.errors import UnusableWalkError
from ambulo.core.series import is_known
from ambulo.core.work import Work
from ambulo.footage import Footage
from ambulo.hull.walker import Walker
from ambulo.tracking.contour import ContourTracker
from ambulo.tracking.protocol import Observations
from ambulo.tracking.swarm.cones import FREEDOMS, HEADING, LIMITS, SIZES, ConeBody

ASTRAY = 0.25  # statures between a pelvis and the middle of the walker's hull
_USUAL = describe(usual_shape(1.0))
_STATURES = (0.5, 2.8)  # metres
_PLAUSIBLE = 3.0  # times more or less than a usual size; beyond it a value is in the wrong unit
_HIPS = [JOINT_INDEX[f"{side}_hip"] for side in SIDES]
_LEGS = [JOINT_INDEX[name] for name in LEG_JOINTS]
_NUDGE = 1e-5  # metres or radians, for slopes by differences
_STIFFNESS = 0.02  # metres of joint error that a radian away from rest is worth, which settles what no joint shows


class Sighting(NamedTuple):
    frame: int
    joints: Floats  # (JOINTS, 3)
    sizes: dict[str, float]


def sight(footage: Footage, walker: Walker, frames: Ints, wanted: Bools, work: Work) -> Sighting | None:
    """The walker in one of the `wanted` among `frames`, near their middle; None if no body fits there."""
    views = [footage.silhouettes[frame] for frame in frames]
    clip = replace(footage, times=footage.times[frames], lags=footage.lags[frames], silhouettes=views)
    try:
        motion = ContourTracker().track(Observations.from_footage(clip), Work(work.jobs))
    except UnusableWalkError:
        return None
    known = is_known(motion.positions)
    gaps = np.hypot(*(motion.positions[:, _HIPS, :2].mean(axis=1) - walker.path[frames]).T)
    usable = np.flatnonzero(wanted & known[:, _LEGS].all(axis=1) & (gaps < ASTRAY * walker.stature))
    if not len(usable):
        return None
    best = usable[np.argmax(known[usable].sum(axis=1) - np.abs(usable - usable.mean()) / len(frames))]
    sizes = {name: motion.shape.get(name, _USUAL[name] * motion.shape["stature"]) for name in SIZES}
    return Sighting(int(frames[best]), motion.positions[best], sizes)


def pose_from_joints(body: ConeBody, joints: Floats) -> Floats:
    """The pose within the limits whose joints lie nearest to the known ones of `joints` (JOINTS, 3)."""
    rest, (left, right) = np.zeros(len(FREEDOMS)), joints[_HIPS]
    rest[:3], rest[HEADING] = (left + right) / 2, np.arctan2(right[0] - left[0], left[1] - right[1])
    pose, nudges, identity = rest, _NUDGE * np.eye(len(rest) + 1, len(rest), -1), np.eye(len(rest))
    for damping in np.geomspace(0.3, _STIFFNESS, 20):
        gaps = np.nan_to_num(body.joints(pose + nudges) - joints).reshape(len(nudges), -1)
        slopes = (gaps[1:] - gaps[0]) / _NUDGE
        downhill = _STIFFNESS**2 * (rest - pose) - slopes @ gaps[0]
        free = np.where(downhill > 0, pose < LIMITS.high, pose > LIMITS.low)
        slopes *= free[:, None]
        pose = (pose + np.linalg.solve(slopes @ slopes.T + damping**2 * identity, downhill * free)).clip(*LIMITS)
    return pose


def check_sizes(sizes: Mapping[str, float]) -> None:
    _check_names("size", sizes, SIZES)
    for name, size in sizes.items():
        slack = 1.0 if name == "stature" else _PLAUSIBLE
        low, high = _USUAL[name] * _STATURES[0] / slack, _USUAL[name] * _STATURES[1] * slack
        if not low <= size <= high:
            raise ValueError(f"the size {name} is in metres, from {low:.2g} to {high:.2g}, not {size:g}")


def given_pose(values: Mapping[str, float]) -> Floats:
    """A pose from named values in metres and degrees. An angle that is left out is 0."""
    _check_names("degree of freedom", values, FREEDOMS)
    if lacking := [name for name in FREEDOMS[: HEADING + 1] if name not in values]:
        raise ValueError(f"the first pose needs {', '.join(lacking)}")
    pose = np.array([values.get(name, 0.0) for name in FREEDOMS], np.float64)
    pose[HEADING:] = np.radians(pose[HEADING:])
    for name, value, low, high in zip(FREEDOMS, pose, *LIMITS, strict=True):
        if not (np.isfinite(value) and low <= value <= high):
            limits = f"from {np.degrees(low):.0f} to {np.degrees(high):.0f} degrees" if np.isfinite(low) else "a number"
            raise ValueError(f"the first pose's {name} must be {limits}, not {values[name]:g}")
    return pose


def _check_names(kind: str, values: Mapping[str, float], known: tuple[str, ...]) -> None:
    if unknown := [name for name in values if name not in known]:
        raise ValueError(f"the body has no {kind} named {unknown[0]!r}; it has {', '.join(known)}")
