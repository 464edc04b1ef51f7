"""A `Motion` as a skeleton of turning bones, with CMU's names and Y up, for the formats that store one."""

from typing import NamedTuple

import numpy as np

from ambulo.body import JOINTS, LEFTWARD, Motion
from ambulo.body.bones import find_bones, swung
from ambulo.core.arrays import Floats
from ambulo.core.errors import UnusableWalkError
from ambulo.core.series import is_known, known_median
from ambulo.mocap.sampling import Y_UP_FROM_WORLD
from ambulo.mocap.skeletons import ROOT

Direction = tuple[float, float, float]

_BODY_FROM_REST = np.array([(0, 0, 1), (1, 0, 0), (0, 1, 0)])  # at rest the skeleton faces Z
_CHEST = "chest"
_UP, _DOWN = (0, 1, 0), (0, -1, 0)


class PosedBone(NamedTuple):
    parent: str
    joint: str  # at its end
    direction: Direction  # at rest
    length: float  # metres, the median of `lengths`
    lengths: Floats  # (frames,)
    turn: Floats  # (frames, 3, 3) parent_from_bone; NaN where its joint, or one that it hangs from, is missing


def animate(motion: Motion, *, rigid: bool) -> tuple[Floats, Floats, dict[str, PosedBone]]:
    """The root's place and rotation, and the bones that some frame shows. Each turns the least that it can.

    A `rigid` bone aims at its joint from where its parent ends at that one's median length, so errors do not add up.
    """
    points = {name: motion.joint(name) @ Y_UP_FROM_WORLD.T for name in JOINTS}
    points[_CHEST] = (points["left_shoulder"] + points["right_shoulder"]) / 2
    for other in ("neck", "left_shoulder", "right_shoulder", "head"):
        points[_CHEST] = np.where(np.isnan(points[_CHEST]), points[other], points[_CHEST])
    joints = {ROOT: (points["left_hip"] + points["right_hip"]) / 2}
    ends, turns = dict(joints), {ROOT: Y_UP_FROM_WORLD @ find_bones(motion)["pelvis"].rotation @ _BODY_FROM_REST}
    if not is_known(ends[ROOT]).any():
        raise UnusableWalkError("never shows both hips at once, so it has no skeleton to export")
    bones: dict[str, PosedBone] = {}
    for name, (parent, joint, direction) in _layout().items():
        parent = "thorax" if name == "head" and parent not in bones else parent
        if parent not in ends or not is_known(along := points[joint] - ends[parent]).any():
            continue
        lengths = np.linalg.norm(points[joint] - joints[parent], axis=1)
        length, joints[name] = known_median(lengths), points[joint] + 0 * along  # NaN spreads
        aim = np.where(np.linalg.norm(along, axis=1, keepdims=True) < 1e-9, turns[parent] @ direction, along)
        turns[name] = swung(turns[parent], aim, direction)
        ends[name] = ends[parent] + (length * turns[name] @ direction if rigid else along)
        bones[name] = PosedBone(parent, joint, direction, length, lengths, turns[parent].mT @ turns[name])
    return ends[ROOT], turns[ROOT], bones


def euler_degrees(turns: Floats) -> Floats:
    """(frames, 3): the turns about the fixed x, y and z axes, in that order, that make each rotation."""
    z = np.arctan2(turns[:, 1, 0], turns[:, 0, 0])
    # Taking the last turn off first keeps the other two right where y is a quarter turn, and z is arbitrary.
    cosine, sine = np.cos(z)[:, None], np.sin(z)[:, None]
    first, second = cosine * turns[:, 0] + sine * turns[:, 1], cosine * turns[:, 1] - sine * turns[:, 0]
    x, y = np.arctan2(-second[:, 2], second[:, 1]), np.arctan2(-turns[:, 2, 0], first[:, 0])
    return np.asarray(np.degrees(np.c_[x, y, z]))


def _layout() -> dict[str, tuple[str, str, Direction]]:
    """Bone -> its parent, the joint at its end, and its direction at rest."""
    bones: dict[str, tuple[str, str, Direction]] = {
        "thorax": (ROOT, _CHEST, _UP),
        "lowerneck": ("thorax", "neck", _UP),
        "head": ("lowerneck", "head", _UP),
    }
    for side, outward in LEFTWARD.items():
        for bone, parent, joint, direction in (
            ("hipjoint", ROOT, "hip", (outward, 0, 0)),
            ("femur", "hipjoint", "knee", _DOWN),
            ("tibia", "femur", "ankle", _DOWN),
            ("foot", "tibia", "toe", (0, -0.6, 0.8)),
            ("heel", "tibia", "heel", (0, -0.8, -0.6)),
            ("clavicle", "thorax", "shoulder", (outward, 0, 0)),
            ("humerus", "clavicle", "elbow", _DOWN),
            ("radius", "humerus", "wrist", _DOWN),
        ):
            bones[side[0] + bone] = (
                parent if parent in (ROOT, "thorax") else side[0] + parent,
                f"{side}_{joint}",
                direction,
            )
    return bones
