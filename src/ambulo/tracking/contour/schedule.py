"""The steps that take a body from its first poses to its final fit."""

from collections.abc import Callable, Sequence

from ambulo.core.arrays import Floats
from ambulo.tracking.contour.arm_search import with_arms_found
from ambulo.tracking.contour.confidence import uncertainty
from ambulo.tracking.contour.fitting import Fit, Round
from ambulo.tracking.contour.repair import with_legs_repaired
from ambulo.tracking.contour.rival import with_best_reading
from ambulo.tracking.contour.start import SEARCH_RATE

_Stage = Round | Callable[[Fit], Fit]
# These find the limbs, for which fast footage need not be seen whole...
_SEARCH: Sequence[_Stage] = (
    with_arms_found,
    Round(0.06, 4),
    Round(0.06, 4),
    Round(0.04, 4, with_shape=True),
    Round(0.03, 3, 0.05, with_shape=True),
    Round(0.025, 3, 0.05),
    with_best_reading,
    Round(0.025, 3, 0.05, with_shape=True),
    with_legs_repaired,
    Round(0.015, 3, 0.035, with_shape=True),
    Round(0.015, 3, 0.035, with_shape=True),
)
# ...and these place them in every frame.
_POLISH, _LAST_ROUND = Round(0.010, 1, 0.025, with_shape=True), Round(0.010, 1, 0.025)


def fitted(started: Fit) -> tuple[Fit, Floats]:
    """The fit, and each joint's uncertainty (frames, joints)."""
    fit = started.changed_at(SEARCH_RATE, _searched).improved([_POLISH])
    last = fit.compare(_LAST_ROUND)
    fit = fit.stepped(_LAST_ROUND, last)
    return fit, uncertainty(fit, last)


def _searched(fit: Fit) -> Fit:
    for stage in _SEARCH:
        fit = fit.improved([stage]) if isinstance(stage, Round) else stage(fit)
    return fit
