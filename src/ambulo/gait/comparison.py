"""Pooled walks, and how two visits or two measurements of one walk differ. docs/compare.md gives the formulas."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ambulo.body import SIDES, Side
from ambulo.core.arrays import Floats
from ambulo.core.series import sample
from ambulo.gait.quantities import ANGLES, MEASURES
from ambulo.gait.result import Z_95, Gait, Stride, pooled_deviation

_FEWEST_FOR_LIMITS = 3
_SAME_STRIKE = 0.2  # seconds between two systems' times for one foot strike, at most


class Difference(NamedTuple):
    """One of `MEASURES` in two inputs. Angles are in radians, and NaN marks what there are too few strides for."""

    first: float = math.nan
    second: float = math.nan
    lower_limit: float = math.nan  # 95% of the differences between single strides lie within the limits of agreement
    upper_limit: float = math.nan
    detectable_change: float = math.nan
    first_strides: int = 0
    second_strides: int = 0

    @property
    def difference(self) -> float:
        return self.second - self.first

    @property
    def is_detectable(self) -> bool:
        return abs(self.difference) > self.detectable_change + 1e-9  # rounding is no change


class Agreement(NamedTuple):
    """The second input's angle less the first's, in radians."""

    bias: float
    rms: float
    lower_limit: float
    upper_limit: float


@dataclass(frozen=True, eq=False)
class Comparison:
    first: Gait  # each input's trials pooled; for walks measured twice, only the strides that both have
    second: Gait
    measures: Mapping[tuple[str, Side | None], Difference]  # by key of MEASURES and side; None stands for both
    angles: Mapping[tuple[str, Side], Agreement]  # by key of ANGLES and side
    offsets: tuple[float, ...]  # for each walk measured twice, the second's clock less the first's; none for visits
    by_trials: bool  # detectable changes come from the spread between trials, not between strides


def pool_gaits(gaits: Sequence[Gait]) -> Gait:
    """The strides of several walks as one `Gait`, for their statistics. It has no clock, so no frames or events."""
    return _of_strides([stride for gait in gaits for stride in gait.strides])


def compare_visits(first: Sequence[Gait], second: Sequence[Gait]) -> Comparison:
    """Compare different walks. Each visit is one trial or several."""
    pooled = pool_gaits(first), pool_gaits(second)
    visits = [_trials(gaits, whole) for gaits, whole in zip((first, second), pooled, strict=True)]
    by_trials = min(map(len, visits)) > 1
    measures = {
        (name, side): _between_visits(visits, name, sides, by_trials) for name in MEASURES for side, sides in _groups()
    }
    angles = {}
    for name in ANGLES:
        for side in SIDES:
            before, after = (gait.curves(name, side) for gait in pooled)
            if len(before) and len(after):
                angles[name, side] = _agreement(after.mean(axis=0) - before.mean(axis=0))
    return Comparison(*pooled, measures, angles, (), by_trials)


def compare_systems(walks: Sequence[tuple[Gait, Gait, float]]) -> Comparison:
    """Compare walks that were measured twice, stride by stride and frame by frame. Each is two gaits and an offset."""
    pairs = [pair for walk in walks for pair in _matched_strides(*walk)]
    measures = {(name, side): _between_systems(pairs, name, sides) for name in MEASURES for side, sides in _groups()}
    angles = {}
    for name, angle in ANGLES.items():
        for side in SIDES:
            differences = np.concatenate([angle_differences(*walk, angle.column(side)) for walk in walks])
            if len(differences) >= _FEWEST_FOR_LIMITS:
                angles[name, side] = _agreement(differences)
    own, other = (
        _of_strides([replace(pair[which], turning=False, halting=False) for pair in pairs]) for which in (0, 1)
    )
    return Comparison(own, other, measures, angles, tuple(offset for _, _, offset in walks), by_trials=False)


def angle_differences(first: Gait, second: Gait, offset: float, column: str) -> Floats:
    """The second's angle less the first's, at each of the first's frames in which both know it."""
    if column not in first.angles or column not in second.angles:
        return np.empty(0)
    when = first.times + offset
    differences = sample(second.times, second.angles[column], when) - first.angles[column]
    shared = (when >= second.times[0] - 1e-6) & (when <= second.times[-1] + 1e-6)
    return np.asarray(differences[shared & np.isfinite(differences)])


def _of_strides(strides: Sequence[Stride]) -> Gait:
    return Gait(np.empty(0), {}, strides=tuple(strides))


def _groups() -> Iterator[tuple[Side | None, Sequence[Side]]]:
    yield None, SIDES
    yield from ((side, (side,)) for side in SIDES)


def _trials(gaits: Sequence[Gait], pooled: Gait) -> list[list[Stride]]:
    """Each trial's strides that count in the pool, for the trials that have any."""
    counted = set(pooled.averaged_strides())
    return [strides for gait in gaits if (strides := [stride for stride in gait.strides if stride in counted])]


def _between_visits(visits: list[list[list[Stride]]], name: str, sides: Sequence[Side], by_trials: bool) -> Difference:
    """Left and right strides overlap in time, so having both is not taken to make a mean any surer."""
    means, spreads, errors, freedoms, counts = [], [], [], [], np.zeros(2, int)
    for side in sides:
        trials = [[values for trial in visit if len(values := _values(trial, name, side))] for visit in visits]
        strides = [np.concatenate([np.empty(0), *visit]) for visit in trials]
        counts += [len(values) for values in strides]
        means.append([values.mean() if len(values) else math.nan for values in strides])
        if all(trials):
            units = trials if by_trials else [list(values[:, None]) for values in strides]
            deviation, freedom = pooled_deviation([np.array([unit.mean() for unit in visit]) for visit in units])
            shares = [len(unit) / len(values) for visit, values in zip(units, strides, strict=True) for unit in visit]
            if freedom:
                errors.append(deviation * math.hypot(*shares))
                freedoms.append(freedom)
                spreads.append(pooled_deviation(strides)[0])
    # A side that one visit lacks is left out of both, or a limp would pass for a change.
    shared = [pair for pair in means if np.isfinite(pair).all()]
    first, second = np.mean(shared, axis=0) if shared else np.fmax.reduce(means)
    if not errors:
        return Difference(first, second, first_strides=int(counts[0]), second_strides=int(counts[1]))
    reach = Z_95 * math.sqrt(2) * np.mean(spreads)
    change = _student(min(freedoms)) * np.mean(errors)
    return Difference(first, second, second - first - reach, second - first + reach, change, *counts.tolist())


def _between_systems(pairs: Sequence[tuple[Stride, Stride]], name: str, sides: Sequence[Side]) -> Difference:
    values = np.reshape([[each.measure(name) for each in pair] for pair in pairs if pair[0].side in sides], (-1, 2))
    values = values[np.isfinite(values).all(axis=1)]
    if not len(values):
        return Difference()
    _, _, lower, upper = _agreement(values[:, 1] - values[:, 0])
    first, second = values.mean(axis=0)
    return Difference(first, second, lower, upper, (upper - lower) / 2, len(values), len(values))


def _matched_strides(first: Gait, second: Gait, offset: float) -> Iterator[tuple[Stride, Stride]]:
    for side in SIDES:
        others = second.averaged_strides(side)
        spans = np.reshape([(other.start, other.end) for other in others], (-1, 2)) - offset
        for stride in first.averaged_strides(side):
            near = np.flatnonzero(np.abs(spans - (stride.start, stride.end)).max(axis=1) < _SAME_STRIKE)
            if len(near):
                yield stride, others[near[0]]


def _values(strides: Sequence[Stride], name: str, side: Side) -> Floats:
    values: Floats = np.array([stride.measure(name) for stride in strides if stride.side == side])
    return values[np.isfinite(values)]


def _agreement(differences: Floats) -> Agreement:
    bias = float(differences.mean())
    reach = Z_95 * float(differences.std(ddof=1)) if len(differences) >= _FEWEST_FOR_LIMITS else math.nan
    return Agreement(bias, math.sqrt(np.mean(differences**2)), bias - reach, bias + reach)


def _student(freedom: int) -> float:
    from scipy.special import stdtrit  # slow to import, and a single walk's report does without it

    return float(stdtrit(freedom, 0.975))
