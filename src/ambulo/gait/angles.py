"""Joint angles in the walker's own heading. An angle is given only if the source observes all that it needs."""

from collections.abc import Iterator, Mapping

import numpy as np

from ambulo.body import LEFTWARD, SIDES, Side
from ambulo.core.arrays import Floats
from ambulo.core.series import known_median, unit_vectors
from ambulo.gait.quantities import ANGLE_COLUMNS
from ambulo.gait.walker import Walker

Series = Iterator[tuple[str, Floats]]
_FORWARD, _LEFT, _UP = range(3)
_SIDEWAYS = ("pelvis_obliquity", "trunk_obliquity", "hip_adduction", "shoulder_abduction")
_SQUARE = np.cos(np.radians(12))


def joint_angles(walker: Walker, rotations: Mapping[str, Floats]) -> dict[str, Floats]:
    """Column -> (frames,) radians. `rotations` maps segments to world_from_segment at the walker's frames."""
    angles = dict(_pelvis_and_trunk(walker, rotations))
    for side in SIDES:
        for name, series in (*_leg(walker, side), *_leg_twists(walker, side, rotations), *_arm(walker, side)):
            angles[f"{side}_{name}"] = series
        if "pelvis_tilt" in angles:
            angles[f"{side}_hip_flexion_to_pelvis"] = angles[f"{side}_hip_flexion"] + angles["pelvis_tilt"]
    guessed = () if sees_both_sides(walker) else _SIDEWAYS
    observed = (column for column, angle in ANGLE_COLUMNS.items() if column in angles and angle.name not in guessed)
    return {column: angles[column] for column in observed if np.isfinite(angles[column]).any()}


def sees_both_sides(walker: Walker) -> bool:
    """False for a single depth sensor, which guesses the far hip: the line of the hips is then askew to the steps."""
    return walker.has_travel or known_median(unit_vectors(walker.in_heading(walker.across("hip")))[:, _LEFT]) > _SQUARE


def _pelvis_and_trunk(walker: Walker, rotations: Mapping[str, Floats]) -> Series:
    if "pelvis" in rotations:
        up = walker.in_heading(rotations["pelvis"][..., _UP])
        yield "pelvis_tilt", np.arctan2(up[:, _FORWARD], up[:, _UP])
    trunk = unit_vectors(walker.in_heading(walker.middle("shoulder") - walker.middle("hip")))
    yield "trunk_tilt", np.arctan2(trunk[:, _FORWARD], trunk[:, _UP])
    yield "trunk_obliquity", _arcsin(-trunk[:, _LEFT])
    yield "pelvis_obliquity", _arcsin(unit_vectors(walker.across("hip"))[:, _UP])
    if walker.has_travel:  # rotations are measured against the direction of travel
        for segment, part in (("pelvis", "hip"), ("trunk", "shoulder")):
            across = walker.in_heading(walker.across(part))
            yield f"{segment}_rotation", np.arctan2(-across[:, _FORWARD], across[:, _LEFT])


def _leg(walker: Walker, side: Side) -> Series:
    thigh, shin = _bone(walker, side, "hip", "knee"), _bone(walker, side, "knee", "ankle")
    thigh_lean, shin_lean = (np.arctan2(b[:, _FORWARD], -b[:, _UP]) for b in map(walker.in_heading, (thigh, shin)))
    yield "hip_flexion", thigh_lean
    yield "hip_adduction", _arcsin(-LEFTWARD[side] * np.vecdot(thigh, unit_vectors(walker.across("hip"))))
    yield "knee_flexion", (thigh_lean - shin_lean + np.pi) % (2 * np.pi) - np.pi
    yield "ankle_dorsiflexion", _arcsin(-np.vecdot(_bone(walker, side, "heel", "toe"), shin))


def _leg_twists(walker: Walker, side: Side, rotations: Mapping[str, Floats]) -> Series:
    """The turns about a limb's own axis, which joint positions cannot show."""
    if (thigh := rotations.get(f"{side}_thigh")) is not None:
        across = walker.across("hip")
        twist = np.arctan2(np.vecdot(across, thigh[..., _FORWARD]), np.vecdot(across, thigh[..., _LEFT]))
        yield "hip_rotation", -LEFTWARD[side] * twist
    if (foot := rotations.get(f"{side}_foot")) is not None:
        shin = _bone(walker, side, "knee", "ankle")
        yield "ankle_inversion", _arcsin(LEFTWARD[side] * np.vecdot(foot[..., _LEFT], shin))


def _arm(walker: Walker, side: Side) -> Series:
    upper_arm = _bone(walker, side, "shoulder", "elbow")
    up = unit_vectors(walker.middle("shoulder") - walker.middle("hip"))
    beside_heading = np.c_[-np.sin(walker.heading), np.cos(walker.heading), np.zeros(len(up))]
    left = walker.across("shoulder") if sees_both_sides(walker) else beside_heading
    forward = unit_vectors(np.cross(left, up))
    yield "shoulder_flexion", np.arctan2(np.vecdot(upper_arm, forward), -np.vecdot(upper_arm, up))
    yield "shoulder_abduction", _arcsin(LEFTWARD[side] * np.vecdot(upper_arm, np.cross(up, forward)))
    yield "elbow_flexion", np.pi / 2 - _arcsin(np.vecdot(upper_arm, _bone(walker, side, "elbow", "wrist")))


def _bone(walker: Walker, side: Side, start: str, end: str) -> Floats:
    return unit_vectors(walker.bone(side, start, end))


def _arcsin(sines: Floats) -> Floats:
    angles: Floats = np.arcsin(np.clip(sines, -1, 1))
    return angles
