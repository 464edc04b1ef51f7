"""Start the legs afresh where they went wrong, from how they move at the same point of the other steps.

A ghost in the hull can hold a shin, and two shins can trade places as they pass. The thighs stay right in both cases,
so they tell the point of the step.
"""

from dataclasses import replace

import numpy as np

from ambulo.body import JOINT_INDEX, SIDES
from ambulo.body.limbs import LEG_PARTS
from ambulo.body.skeleton import POSE_INDEX, part_columns
from ambulo.core.arrays import Floats
from ambulo.core.series import smooth
from ambulo.tracking.contour.confidence import explained, jumps
from ambulo.tracking.contour.fitting import Fit, Round

_ROUNDS = [Round(0.04, 4), Round(0.025, 3, 0.05)]
_BRISK = 0.6  # of the jolt that no limb makes; starting a sound frame afresh does no harm
_ALIKE = 3  # frames whose legs are averaged
_ANKLES = [JOINT_INDEX[f"{side}_ankle"] for side in SIDES]
_LEFT, _RIGHT = (part_columns(f"{side}_{part}" for part in LEG_PARTS) for side in SIDES)


def with_legs_repaired(fit: Fit) -> Fit:
    wrong = ~explained(fit)[0] | jumps(fit.times, fit.body.joints[:, _ANKLES], _BRISK).any(axis=1)
    if not 0 < wrong.sum() < len(wrong) / 2:
        return fit
    phase, sound, poses = _phase(fit), fit.poses[~wrong], fit.poses.copy()
    # Half a stride on, each leg does what the other did.
    legs = np.r_[sound[:, _LEFT + _RIGHT], sound[:, _RIGHT + _LEFT]]
    apart = np.linalg.norm(phase[wrong, None] - np.r_[phase[~wrong], -phase[~wrong]], axis=2)
    alike = apart.argsort(axis=1)[:, :_ALIKE]
    poses[np.ix_(np.flatnonzero(wrong), np.array(_LEFT + _RIGHT))] = legs[alike].mean(axis=1)
    return replace(fit, poses=poses).improved(_ROUNDS)


def _phase(fit: Fit) -> Floats:
    """(frames, 2): the angle between the thighs and its rate, which go round a loop once a stride."""
    lead = fit.poses[:, [POSE_INDEX["left_thigh_flexion"]]] - fit.poses[:, [POSE_INDEX["right_thigh_flexion"]]]
    loop = np.hstack(smooth(fit.times, lead, 0.06))
    return np.asarray(loop / (loop.std(axis=0) + 1e-6))
