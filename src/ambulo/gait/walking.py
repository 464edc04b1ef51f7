"""Whether anybody walks, judged from the legs."""

import numpy as np

from ambulo.body import LEFTWARD, SIDES
from ambulo.core.errors import UnusableWalkError
from ambulo.core.series import known_median
from ambulo.gait.walker import Walker

_UPRIGHT = 0.62  # leg lengths from the ankles up to the hips; a seated person has about 0.5
_SCISSOR_SHARE = 0.25  # of a step, the least that each leg gives; about half in walking


def check_walking(walker: Walker) -> None:
    """Raises `UnusableWalkError`, with the reason, if nobody does."""
    if not walker.leg_length > 0:
        raise UnusableWalkError("nobody walks: no frame has a hip, a knee and an ankle")
    if not walker.steps:
        raise UnusableWalkError("nobody walks: the legs take no step")
    stepping = np.concatenate([np.arange(step.first, step.last + 1) for step in walker.steps])
    height = (walker.middle("hip") - walker.middle("ankle"))[stepping, 2]
    if not known_median(height) > _UPRIGHT * walker.leg_length:
        raise UnusableWalkError("nobody walks: the legs move, but do not carry the body")
    scissors = _scissor_steps(walker)
    if not (scissors and _gets_somewhere(walker) if walker.has_travel else scissors > 1):
        raise UnusableWalkError("nobody walks: the legs move, but do not take the body from one foot to the other")


def _scissor_steps(walker: Walker) -> int:
    """Counts the steps in which one foot moves forwards under the hips and the other back: not a leg that is swung."""
    left, right = (walker.ahead(walker.joint(f"{side}_ankle") - walker.middle("hip")) for side in SIDES)
    count = 0
    for step in walker.steps:
        seen = step.first + np.flatnonzero(np.isfinite(left[step.first : step.last + 1]))
        if len(seen):
            moves = [LEFTWARD[step.side] * (path[seen[-1]] - path[seen[0]]) for path in (left, -right)]
            count += min(moves) > _SCISSOR_SHARE * sum(moves)
    return count


def _gets_somewhere(walker: Walker) -> bool:
    """Whether the hips make way against the planted foot, which on a treadmill is over the belt."""
    hips = walker.middle("hip")[:, :2]
    seen = np.isfinite(hips[:, 0])
    reach = np.linalg.norm(np.ptp(hips[seen], axis=0)) / walker.leg_length
    return bool(reach > min(0.5, 0.25 * np.ptp(walker.times[seen])))  # a short clip has no time for half a leg length
