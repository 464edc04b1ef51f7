"""How well two cameras agree, from the planes through both that graze a figure.

Turn a plane about the line between two cameras, and both must see it enter and leave a body at the same angles. This
holds in any unit and with any way up, and needs no hull.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ambulo.calibration.figures import Cones
from ambulo.core.arrays import Floats, Ints

WORST = 0.1  # of a figure's height; a larger gap counts as this, so that a few spoilt pictures decide nothing
_DRIFT = 0.5  # heights a second by which a walker opens a gap between pictures that are not simultaneous
_OUTWARDS = np.array([-1.0, 1.0])


class Tangents(NamedTuple):
    """The first and the last plane that touch each figure. The leading axes are those of the frames."""

    angles: Floats  # (..., figures, 2) radians about the line; NaN where unknown
    levers: Floats  # (..., figures, 2) the distance of the touching point from the line, in the figure's heights
    corners: Ints  # (..., figures, 2) which corner touches
    lags: Floats  # (...,) seconds

    def at(self, frames: Ints) -> "Tangents":
        return Tangents(self.angles[frames], self.levers[frames], self.corners[frames], self.lags[frames])

    @classmethod
    def stack(cls, several: Sequence["Tangents"]) -> "Tangents":
        return cls(*map(np.stack, zip(*several, strict=True)))


def axes_about(first: Floats, second: Floats) -> Floats:
    """(3, 2): two unit vectors at right angles to each other and to the line between two cameras."""
    return np.linalg.svd((second - first)[None])[2][1:].T


def tangents(cones: Cones, axes: Floats) -> Tangents:
    across = (cones.rays @ axes).view(np.complex128)[..., 0]
    middle = across.sum(axis=-1, keepdims=True)
    turns = np.angle(across * middle.conj())
    corners = np.stack([turns.argmin(axis=-1), turns.argmax(axis=-1)], axis=-1)
    touching = (*np.indices((*corners.shape[:2], 1), sparse=True)[:2], corners)
    ends = turns[touching]
    pierced = ends[..., 1:] - ends[..., :1] > np.pi  # the line runs through the figure, which every plane then cuts
    angles = np.where(cones.cut[touching] | pierced, np.nan, ends + np.angle(middle))
    return Tangents(angles, np.abs(across[touching]) / cones.spans[..., None], corners, cones.lags)


def tangent_pair(first: Cones, second: Cones) -> tuple[Tangents, Tangents]:
    """Each camera's tangents about the line between the two."""
    axes = axes_about(first.apex, second.apex)
    return tangents(first, axes), tangents(second, axes)


def all_gaps(first: Tangents, second: Tangents) -> Floats:
    """(..., first's figures, second's figures, 2): the heights by which the first's figure reaches further."""
    turns = (first.angles[..., :, None, :] - second.angles[..., None, :, :] + np.pi) % (2 * np.pi) - np.pi
    gaps = turns * _OUTWARDS * (first.levers[..., :, None, :] + second.levers[..., None, :, :]) / 2
    excused = _DRIFT * np.abs(first.lags - second.lags)[..., None, None, None]
    return np.asarray(gaps - np.clip(gaps, -excused, excused))


def overhangs(first: Tangents, second: Tangents) -> Floats:
    """(..., 2): the mean heights by which the first camera's figures reach further, and by which the second's do.

    Either camera may see somebody whom the other does not. So each tangent of one camera is paired with the nearest of
    the other, and the camera whose tangents pair better is believed. NaN where nothing can be compared.
    """
    gaps = np.clip(all_gaps(first, second), -WORST, WORST)
    own, other = _nearest(gaps), _nearest(gaps.swapaxes(-3, -2))
    return np.where(own.sum(axis=-1, keepdims=True) <= other.sum(axis=-1, keepdims=True), own, other)


def closer_ends(first: Tangents, second: Tangents) -> Floats:
    """(...,): the gap between the largest figures at the end where it is smaller. A shadow spoils only the other."""
    return np.asarray(np.fmin.reduce(np.abs(all_gaps(first, second)[..., 0, 0, :]), axis=-1).clip(max=WORST))


def _nearest(gaps: Floats) -> Floats:
    choice = np.nan_to_num(np.abs(gaps), nan=np.inf).argmin(axis=-2, keepdims=True)
    nearest = np.take_along_axis(gaps, choice, axis=-2).reshape(*gaps.shape[:-3], 2 * gaps.shape[-3])
    return known_mean(np.maximum(np.stack([nearest, -nearest], axis=-2), 0))


def known_mean(values: Floats, least: float = 1) -> Floats:
    """The mean along the last axis of what is not NaN; NaN where fewer than `least` values are."""
    known = ~np.isnan(values)
    counts = known.sum(axis=-1)
    return np.asarray(np.where(known, values, 0).sum(axis=-1) / np.where(counts >= least, counts, np.nan))
