"""The one camera that disagrees with the rest, and why."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ambulo.calibration.agreement import Agreement, among_others
from ambulo.calibration.figures import Cones
from ambulo.calibration.tangents import WORST, all_gaps, axes_about, known_mean, overhangs, tangents
from ambulo.core.arrays import Floats

_STANDS_OUT, _WORSE = 2.5, 1.5  # times the gap among the other cameras
_TOLERATED, _LEAST_TOLERATED = 0.05, 0.007  # over the number of cameras, as more can spare one; and in any rig
_EXPLAINED = 0.3  # of what a camera's gap exceeds the others' by, may be left after it is aimed anew
_ONE_SIDED = 0.15  # of a gap, at most, lies on its other side
_SPOILT = 0.04  # a silhouette that reaches further by this holds more than a shadow's rim


class Culprit(NamedTuple):
    camera: int
    cause: Literal["turned", "hidden", "disagrees"]
    turn: float  # radians by which it would have to be turned to agree best
    gap_if_turned: float
    rival: int | None  # the only camera that it disagrees with, which is then as likely to be at fault

    @property
    def is_unusable(self) -> bool:
        """It does worse than miss a part of the walker, and no other camera can be the faulty one."""
        return self.cause != "hidden" and self.rival is None


def find_culprit(cones: Sequence[Cones], agreement: Agreement) -> Culprit | None:
    steady = agreement.steady_gaps
    gaps = np.nan_to_num(known_mean(steady))
    camera = int(gaps.argmax())
    usual = among_others(steady, camera)
    before, floor = agreement.gaps[camera], among_others(agreement.mean_gaps, camera)
    tolerated = max(_STANDS_OUT * usual, _TOLERATED / len(cones), _LEAST_TOLERATED)
    if not (gaps[camera] > tolerated and before > _WORSE * floor):
        return None
    worst = int(np.nanargmax(steady[camera]))
    rival = None if known_mean(np.delete(steady[camera], worst)) > _WORSE * usual else worst
    turn, left = _best_turn(cones, camera)
    if left - floor < _EXPLAINED * (before - floor):
        return Culprit(camera, "turned", turn, left, rival)
    if only_misses(agreement, camera):
        return Culprit(camera, "hidden", turn, left, None)
    further = float(known_mean(agreement.overhangs[camera]))
    if further > (1 - _ONE_SIDED) * gaps[camera] and further < _SPOILT:
        return None
    return Culprit(camera, "disagrees", turn, left, rival)


def only_misses(agreement: Agreement, camera: int) -> bool:
    """Whether the camera's figures fall short of the others', and hardly ever reach further."""
    return bool(known_mean(agreement.overhangs[camera]) < _ONE_SIDED * known_mean(agreement.steady_gaps[camera]))


def _best_turn(cones: Sequence[Cones], camera: int) -> tuple[float, float]:
    """The angle of the turn that suits the camera best, and its mean gap after it."""
    from scipy.optimize import least_squares  # slow to import, and a sound rig never comes here
    from scipy.spatial.transform import Rotation

    own = cones[camera]
    axes = [axes_about(own.apex, other.apex) for other in cones]
    others = [(axes[n], tangents(other, axes[n])) for n, other in enumerate(cones) if n != camera]

    def turned(vector: Floats) -> Cones:
        return own._replace(rays=own.rays @ Rotation.from_rotvec(vector).as_matrix())

    def largest_figures_gaps(vector: Floats) -> Floats:
        aimed = turned(vector)
        return np.nan_to_num([all_gaps(tangents(aimed, axes), other)[:, 0, 0] for axes, other in others]).ravel()

    best = least_squares(largest_figures_gaps, np.zeros(3), loss="soft_l1", f_scale=WORST / 30, max_nfev=20).x
    gaps = np.array([overhangs(tangents(turned(best), axes), other).sum(axis=-1) for axes, other in others])
    return float(np.linalg.norm(best)), float(known_mean(known_mean(gaps)))
