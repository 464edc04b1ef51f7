"""Try the other reading of the pictures, and keep it in the frames where it fits better.

From the side, the left leg in front looks like the right leg in front, and one arm can claim the other's edges.
Gradients cannot get from one reading to the other, so a rival is started from the other one and both are compared.
"""

from dataclasses import replace

import numpy as np

from ambulo.body import SIDES
from ambulo.body.limbs import ARM_PARTS, LEG_PARTS, LINK_PARTS
from ambulo.body.skeleton import POSE_INDEX, part_columns, side_columns
from ambulo.core.arrays import Floats, Ints
from ambulo.core.series import usual_interval
from ambulo.tracking.contour.arm_search import ARM_COLUMNS, usual_swing
from ambulo.tracking.contour.fitting import Fit, Round
from ambulo.tracking.contour.matches import GAP, KIND, LINK, ON_CREASE, ON_OUTLINE, POINT, STICKS_OUT, WEIGHT
from ambulo.tracking.contour.matching import Search
from ambulo.tracking.paths import cheapest_path

_ROUNDS = [Round(0.04, 3), Round(0.025, 3, 0.05)]
_SEARCH = Search(0.1, 3, 0.03)
_TOLERANCE = 0.015  # metres of gap that count as half a miss
_SPEED = 3.0  # rad/s that cost as much as one missed edge point
_CREASE = 0.5  # of an outline point's say; clothes have creases of their own
_NARROWER = 0.06  # radians between the thighs, under what is usual for the walk, that cost as much as one point
_SAGITTAL = ("thigh_flexion", "shank_flexion", "foot_dorsiflexion", "toes_extension")
_SIDEWAYS = ("thigh_abduction", "thigh_rotation", "shank_abduction", "foot_toe_out", "foot_eversion")
_TWIST = POSE_INDEX["trunk_twist"]
_GROUPS = (
    ("pelvis", "trunk_twist", *(f"{side}_{part}" for side in SIDES for part in LEG_PARTS)),
    *(tuple(f"{side}_{part}" for part in ARM_PARTS) for side in SIDES),
)
_NO_GROUP = len(_GROUPS)
_LINK_GROUPS = np.array([next((n for n, own in enumerate(_GROUPS) if part in own), _NO_GROUP) for part in LINK_PARTS])


def with_best_reading(fit: Fit) -> Fit:
    rival = replace(fit, poses=_other_reading(fit.poses)).improved(_ROUNDS)
    lead, poses = _rivals_lead(fit, rival), fit.poses.copy()
    lead[:, 0] += _crossing(fit) - _crossing(rival)
    for group, gains in zip(_GROUPS, lead.T, strict=True):
        columns = part_columns(group)
        both = np.stack([fit.poses[:, columns], rival.poses[:, columns]], axis=1)
        steps = both / (_SPEED * usual_interval(fit.times))
        taken = cheapest_path(np.c_[gains, 0 * gains], steps)
        poses[:, columns] = both[np.arange(len(both)), taken]
    return replace(fit, poses=poses)


def _other_reading(poses: Floats) -> Floats:
    """The legs trade their places along the walk, and the arms swing as most people's do."""
    other = poses.copy()
    left, right = (side_columns(side, _SAGITTAL) for side in SIDES)
    other[:, left], other[:, right] = poses[:, right], poses[:, left]
    sideways = [side_columns(side, _SIDEWAYS) for side in SIDES]  # by which wrong legs reach the other one's place
    other[:, sideways] = np.median(poses[:, sideways], axis=0)
    twist = poses[:, _TWIST] - np.median(poses[:, _TWIST])  # wrong legs also turn the pelvis under the trunk
    other[:, _TWIST] -= twist
    other[:, POSE_INDEX["pelvis_heading"]] += twist
    other[:, ARM_COLUMNS] = np.median(poses[:, ARM_COLUMNS], axis=0) + usual_swing(poses)
    return other


def _crossing(fit: Fit) -> Floats:
    """(frames,) edge points. Legs that trade sides fill nearly the same outlines, but people seldom walk like that."""
    abduction = fit.poses[:, [POSE_INDEX[f"{side}_thigh_abduction"] for side in SIDES]].sum(axis=1)
    return np.asarray(np.square(np.minimum(abduction - np.median(abduction), 0) / _NARROWER))


def _rivals_lead(fit: Fit, rival: Fit) -> Floats:
    """(frames, groups): by how many edge points the rival's limbs fit better."""
    looks = [own.look(_SEARCH) for own in (fit, rival)]
    # An outline point counts for the limb that holds it in either reading, even where the trunk holds it in the other.
    owners = np.full(fit.views.points.shape[1], _NO_GROUP)
    for look in looks:
        on_outline = look.matches[look.matches[:, KIND] == ON_OUTLINE]
        np.minimum.at(owners, on_outline[:, POINT].astype(int), _LINK_GROUPS[on_outline[:, LINK].astype(int)])
    lead = np.zeros((len(fit.times), len(_GROUPS) + 1))
    for sign, look in zip((-1, 1), looks, strict=True):
        matches = look.matches
        groups: Ints = np.where(
            matches[:, KIND] == ON_OUTLINE,
            owners[matches[:, POINT].astype(int)],
            _LINK_GROUPS[matches[:, LINK].astype(int)],
        )
        closeness = 1 / (1 + (matches[:, GAP] / _TOLERANCE) ** 2) - (matches[:, KIND] == STICKS_OUT)
        closeness *= np.where(matches[:, KIND] == ON_CREASE, _CREASE, 1)
        lead += sign * np.bincount(
            look.frames * lead.shape[1] + groups, closeness * matches[:, WEIGHT], lead.size
        ).reshape(lead.shape)
    return lead[:, :-1]
