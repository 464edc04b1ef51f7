"""Joint centres and segment rotations from skin markers, whichever format they came in."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from ambulo.body import JOINTS, LEFTWARD, LEG_JOINTS, SIDES, Motion, Side
from ambulo.core.arrays import Floats
from ambulo.core.series import fill_short_gaps, is_known, known_median, unit_vectors
from ambulo.mocap.flat_foot import level_foot
from ambulo.mocap.landmarks import find_landmarks, holds_joint_centres
from ambulo.mocap.recording import Recording
from ambulo.mocap.world import World, build_motion, find_world, motion_from_joints

Landmarks = Mapping[str, Floats]  # name -> (frames, 3) metres, Z up; all NaN for one that the file lacks

# From the centre of an outer marker to the joint, in shank lengths: half the joint's width, plus the marker's radius.
_INWARD = {"knee": 0.135, "ankle": 0.10, "elbow": 0.10}
_SHOULDER_DROP = 0.17  # below the acromion marker, as a share of the distance between the two
_USUALLY_SEEN = 0.8  # a marker seen in a smaller share of frames than its partner would cost more than it gives


def motion_from_markers(
    recording: Recording, *, unit: str | None, stature: float | None, markers: Mapping[str, str]
) -> Motion:
    found = find_landmarks(recording, markers)
    if holds_joint_centres(found):
        said = (*recording.notes, "The file has hips and no pelvis markers, so its points are taken as joint centres.")
        return motion_from_joints(replace(recording, points=_as_joints(found), notes=said), unit=unit, stature=stature)
    world = marker_world(recording, found, unit=unit, stature=stature)
    measured = world.place(np.stack(list(found.values()), axis=1))
    marks = _by_name(found, fill_short_gaps(recording.times, measured)[0])
    joints, rotations, notes = _body(marks)
    unfilled, _, _ = _body(_by_name(found, measured))
    heels, heel_notes = _levelled_heels(marks, joints)
    joints |= heels
    interpolated = {name: is_known(path) & ~is_known(unfilled[name]) for name, path in joints.items()}
    motion = build_motion(recording, world, joints, interpolated, stature)
    return replace(motion, rotations=rotations, notes=(*motion.notes, *notes, *heel_notes))


def marker_world(recording: Recording, found: Landmarks, *, unit: str | None, stature: float | None) -> World:
    """The joint centres need the unit first, so the markers nearest to them stand in."""
    rough_legs = {joint: found[joint.replace("hip", "asis")] for joint in LEG_JOINTS}
    return find_world(replace(recording, points={**found, **rough_legs}), unit=unit, stature=stature)


def _by_name(names: Iterable[str], points: Floats) -> Landmarks:
    """`points` (frames, names, 3) as landmarks."""
    missing = np.full((len(points), 3), np.nan)
    return defaultdict(lambda: missing, zip(names, points.swapaxes(0, 1), strict=True))


def _as_joints(found: Landmarks) -> dict[str, Floats]:
    """Points that are joint centres already, under the joints' names."""
    joints = {name.replace("acromion", "shoulder"): path for name, path in found.items()}
    for side in SIDES:
        if {f"{side}_inner_ball", f"{side}_outer_ball"} <= found.keys():
            joints.setdefault(f"{side}_toe", _middle(found, f"{side}_inner_ball", f"{side}_outer_ball"))
    return {name: joints[name] for name in JOINTS if name in joints}


def _body(marks: Landmarks) -> tuple[dict[str, Floats], dict[str, Floats], list[str]]:
    """Joints, the rotations of the segments that carry three landmarks, and notes."""
    shank = known_median(np.concatenate([_distance(marks[f"{s}_knee"], marks[f"{s}_ankle"]) for s in SIDES]))
    pelvis, joints = _pelvis_and_hips(marks)
    rotations, estimated = {"pelvis": pelvis}, set()
    for side in SIDES:
        joints |= _leg(marks, side, joints[f"{side}_hip"], pelvis[..., 1], shank)
        rotations |= _leg_rotations(marks, side, joints)
        estimated |= {part for part in ("knee", "ankle") if not _has_inner(marks, side, part)}
    joints |= _upper_body(marks, (joints["left_hip"] + joints["right_hip"]) / 2, shank)
    notes = [
        f"With no inner {part} marker, the {part}'s centre is placed a typical distance inside the outer one."
        for part in sorted(estimated)
    ]
    whole = {name: turn + 0 * turn.sum(axis=(1, 2), keepdims=True) for name, turn in rotations.items()}  # NaN spreads
    return joints, {name: turn for name, turn in whole.items() if np.isfinite(turn).any()}, notes


def _pelvis_and_hips(marks: Landmarks) -> tuple[Floats, dict[str, Floats]]:
    """Hips by the regression on pelvic width and depth of Harrington et al., J. Biomech. 40, 2007."""
    front = _middle(marks, "left_asis", "right_asis")
    back = _best_seen(_middle(marks, "left_psis", "right_psis"), marks["sacrum"])
    left = unit_vectors(marks["left_asis"] - marks["right_asis"])
    up = unit_vectors(np.cross(front - back, left))
    pelvis = np.stack([np.cross(left, up), left, up], axis=-1)
    width = known_median(_distance(marks["left_asis"], marks["right_asis"]))
    offset = np.array(
        [-0.24 * known_median(_distance(front, back)) - 0.0099, 0.33 * width + 0.0073, -0.30 * width - 0.0109]
    )
    return pelvis, {f"{side}_hip": front + pelvis @ (offset * [1, LEFTWARD[side], 1]) for side in SIDES}


def _leg(marks: Landmarks, side: Side, hip: Floats, pelvis_left: Floats, shank: float) -> dict[str, Floats]:
    heel = marks[f"{side}_heel"]
    toe = _best_seen(marks[f"{side}_toe"], _middle(marks, f"{side}_inner_ball", f"{side}_outer_ball"))
    knee = _hinge(marks, side, "knee", hip, pelvis_left, shank)
    # The foot gives the ankle its axis where it can, so that a hidden pelvis does not take the ankles with it.
    outer_knee = marks[f"{side}_knee"]
    foot_left = _best_seen(np.cross(outer_knee - marks[f"{side}_ankle"], toe - heel), pelvis_left)
    ankle = _hinge(marks, side, "ankle", outer_knee, foot_left, shank)
    return {f"{side}_knee": knee, f"{side}_ankle": ankle, f"{side}_heel": heel, f"{side}_toe": toe}


def _hinge(marks: Landmarks, side: Side, part: str, above: Floats, left: Floats, shank: float) -> Floats:
    """Midway between the outer and inner markers, or else inside the outer one, square to the bone above."""
    outer = marks[f"{side}_{part}"]
    if _has_inner(marks, side, part):
        return _middle(marks, f"{side}_{part}", f"{side}_inner_{part}")
    bone = above - outer
    across = unit_vectors(np.cross(np.cross(bone, left), bone))
    return outer - LEFTWARD[side] * _INWARD[part] * shank * across


def _leg_rotations(marks: Landmarks, side: Side, joints: Mapping[str, Floats]) -> dict[str, Floats]:
    """world_from_segment (frames, 3, 3) of the thigh and the foot; NaN without markers on both their sides."""
    sign = LEFTWARD[side]
    thigh_up = unit_vectors(joints[f"{side}_hip"] - joints[f"{side}_knee"])
    thigh_forward = unit_vectors(np.cross(sign * (marks[f"{side}_knee"] - marks[f"{side}_inner_knee"]), thigh_up))
    foot_forward = unit_vectors(joints[f"{side}_toe"] - joints[f"{side}_heel"])
    foot_up = unit_vectors(np.cross(foot_forward, sign * (marks[f"{side}_outer_ball"] - marks[f"{side}_inner_ball"])))
    return {
        f"{side}_{segment}": np.stack([forward, np.cross(up, forward), up], axis=-1)
        for segment, forward, up in (("thigh", thigh_forward, thigh_up), ("foot", foot_forward, foot_up))
    }


def _levelled_heels(marks: Landmarks, joints: Mapping[str, Floats]) -> tuple[dict[str, Floats], list[str]]:
    heels, moves = {}, []
    for side in SIDES:
        heel, rise = level_foot(joints[f"{side}_heel"], joints[f"{side}_toe"], marks[f"{side}_ankle"])
        if rise:
            heels[f"{side}_heel"] = heel
            moves.append(
                f"the {side} heel is placed {1000 * abs(rise):.0f} mm {'above' if rise > 0 else 'below'} its marker"
            )
    return heels, [f"To lie level with the toe when the foot is flat, {' and '.join(moves)}."] if moves else []


def _upper_body(marks: Landmarks, between_hips: Floats, shank: float) -> dict[str, Floats]:
    across = marks["left_acromion"] - marks["right_acromion"]
    down = unit_vectors(between_hips - _middle(marks, "left_acromion", "right_acromion"))
    drop = _SHOULDER_DROP * known_median(np.linalg.norm(across, axis=1))
    joints = {
        "neck": _middle(marks, "c7", "jugular_notch"),
        "head": _middle(marks, *(f"{side}_{part}" for side in SIDES for part in ("forehead", "back_of_head"))),
    }
    for side in SIDES:
        joints[f"{side}_shoulder"] = shoulder = marks[f"{side}_acromion"] + drop * down
        joints[f"{side}_elbow"] = _hinge(marks, side, "elbow", shoulder, across, shank)
        between_styloids = _middle(marks, f"{side}_thumb_side_wrist", f"{side}_finger_side_wrist")
        joints[f"{side}_wrist"] = _best_seen(between_styloids, marks[f"{side}_wrist"])
    return joints


def _has_inner(marks: Landmarks, side: Side, part: str) -> bool:
    inner, outer = (np.isfinite(marks[name]).sum() for name in (f"{side}_inner_{part}", f"{side}_{part}"))
    return bool(inner >= _USUALLY_SEEN * outer)


def _best_seen(preferred: Floats, other: Floats) -> Floats:
    """One of two paths for the whole recording: a switch between them would look like movement."""
    return preferred if np.isfinite(preferred).sum() >= _USUALLY_SEEN * np.isfinite(other).sum() else other


def _middle(marks: Landmarks, *names: str) -> Floats:
    middle: Floats = np.mean([marks[name] for name in names], axis=0)
    return middle


def _distance(first: Floats, second: Floats) -> Floats:
    distance: Floats = np.linalg.norm(first - second, axis=1)
    return distance
