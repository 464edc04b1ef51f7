"""How far a result can be trusted: what was tracked, how well, and what is missing."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ambulo.body import JOINT_INDEX, JOINTS, SIDES, EventKind, Motion
from ambulo.body.motion import RADIUS_95
from ambulo.core.series import known_median
from ambulo.gait import ANGLES, PARAMETERS, Gait, Quantity
from ambulo.views.page import number
from ambulo.views.spans import Span, gaps

FEW_STRIDES = 5  # with fewer on a side, the page warns that spreads are rough
_NO_TRAVEL = "the source does not record travel through the room"
# The joints, beyond the legs, without which a quantity cannot be had; found by the start of its name.
_NEEDS = {
    "foot_": ("toe",),
    "ankle_": ("heel", "toe"),
    "trunk_": ("shoulder",),
    "shoulder_": ("shoulder", "elbow"),
    "elbow_": ("shoulder", "elbow", "wrist"),
}


class JointQuality(NamedTuple):
    tracked: float  # % of frames with a position, filled or not
    filled: float  # % of frames that were interpolated; NaN if the source does not say
    margin: float  # the median radius that holds the true place 95% of the time, in millimetres; NaN if not known


class Trust(NamedTuple):
    coverage: float  # % of the recording's time in which both legs are known
    gaps: list[Span]  # between the first sighting and the last
    margin: float  # as in `JointQuality`, over all joints
    strike_margin: float  # the median, in milliseconds
    off_margin: float
    joints: dict[str, list[JointQuality]]  # "knee" -> left and right; "head" -> one. Only those that were ever tracked
    labelled_events: bool
    unmeasured: dict[str, list[str]]  # a reason -> labels of quantities


def assess(motion: Motion, gait: Gait) -> Trust:
    whole, missing = Span(motion.times[0], motion.times[-1]), gaps(motion)
    known = np.isfinite(motion.positions[..., 0])
    errors = np.where(known, np.nan if motion.uncertainty is None else 1000 * RADIUS_95 * motion.uncertainty, np.nan)
    filled = np.full(len(JOINTS), np.nan) if motion.interpolated is None else 100 * motion.interpolated.mean(axis=0)
    joints = defaultdict(list)
    for name, index in JOINT_INDEX.items():
        quality = JointQuality(100 * known[:, index].mean(), filled[index], known_median(errors[:, index]))
        joints[name.rpartition("_")[2]].append(quality)
    seen = {name: sides for name, sides in joints.items() if any(side.tracked for side in sides)}
    covered = 1 - sum(gap.duration for gap in missing) / whole.duration if whole.duration else math.nan
    return Trust(
        coverage=min(100 * covered, 99 if missing else 100),  # a short gap must not round to a perfect score
        gaps=[gap for gap in missing if whole.start < gap.start and gap.end < whole.end],
        margin=known_median(errors),
        strike_margin=_event_margin(gait, "foot_strike"),
        off_margin=_event_margin(gait, "foot_off"),
        joints=seen,
        labelled_events=bool(set(gait.events) & set(motion.events)),
        unmeasured=_unmeasured(motion, gait, set(seen)),
    )


def margin_text(quantity: Quantity, margin: float) -> str:
    """Rounded up, so that none looks smaller than it is. Empty where it is not known."""
    if not math.isfinite(margin):
        return ""
    step = 10.0**-quantity.decimals
    return f"±{number(step * math.ceil(quantity.in_unit(margin) / step), quantity.decimals)}"


def _event_margin(gait: Gait, kind: EventKind) -> float:
    margins = [own.margin for event, own in gait.event_uncertainties.items() if event.kind == kind]
    return 1000 * known_median(np.array(margins))


def _unmeasured(motion: Motion, gait: Gait, joints: set[str]) -> dict[str, list[str]]:
    reasons = defaultdict(list)
    if not gait.strides:
        reasons["there is no complete stride"].append("All stride measures")
    elif not gait.averaged_strides():
        reasons["every stride was excluded"].append("All stride measures")
    for parameter in PARAMETERS.values():
        if gait.averaged_strides() and math.isnan(gait.mean(parameter.name)):
            reasons[_lacking_joints(parameter, joints) or _lacking_ground(parameter, motion)].append(parameter.label)
    for angle in ANGLES.values():
        if not any(np.isfinite(gait.angles.get(angle.column(side), np.nan)).any() for side in SIDES):
            needs_travel = angle.name in ("pelvis_rotation", "trunk_rotation") and not motion.has_travel
            unobserved = _NO_TRAVEL if needs_travel else "the source does not show how the segment is turned"
            reasons[_lacking_joints(angle, joints) or unobserved].append(angle.label)
    return dict(reasons)


def _lacking_joints(quantity: Quantity, joints: set[str]) -> str:
    needed = next((names for start, names in _NEEDS.items() if quantity.name.startswith(start)), ())
    return next((f"the source has no {name}s" for name in needed if name not in joints), "")


def _lacking_ground(parameter: Quantity, motion: Motion) -> str:
    if parameter.name == "foot_clearance" and not motion.has_floor:
        return "the source has no floor"
    if parameter.unit in ("m", "m/s", "°") and not motion.has_travel:
        return _NO_TRAVEL
    return "no stride has the events and joints that it takes"
