"""`Gait`: the events, strides and angles of one walk, and their statistics."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ambulo.body import SIDES, Event, Side
from ambulo.core.arrays import Floats, frozen
from ambulo.gait.quantities import MEASURES

CYCLE_PERCENT = frozen(np.arange(101))  # where every curve is sampled
Z_95 = 1.96  # deviations that hold 95% of a normal distribution
_HALVES = {"step_length": "stride_length", "step_time": "stride_time"}  # a left step and a right one make a stride


class Uncertainty(NamedTuple):
    """The standard deviation of a measurement's error, in two parts."""

    steady: float  # comes back in every stride, so no mean is rid of it
    scatter: float  # new in every stride

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return Z_95 * math.hypot(self.steady, self.scatter)

    def times(self, factor: float) -> "Uncertainty":
        return Uncertainty(self.steady * factor, self.scatter * factor)


UNKNOWN = Uncertainty(math.nan, math.nan)


@dataclass(frozen=True, eq=False)
class Stride:
    """One gait cycle: from a foot strike to the same foot's next."""

    side: Side
    start: float  # seconds
    end: float
    parameters: Mapping[str, float]  # every key of PARAMETERS; NaN where not measured
    # Key of ANGLES -> (101,) radians at CYCLE_PERCENT, for this side's limbs. Sideways angles of the pelvis and trunk
    # are mirrored in a right stride, so that the curves of a symmetric walk coincide.
    curves: Mapping[str, Floats]
    turning: bool = False
    excluded: bool = False  # by the user
    halting: bool = False  # slow, as the walker sets off or comes to a stand
    uncertainties: Mapping[str, Uncertainty] = field(default_factory=dict)  # by key of MEASURES, where known

    def measure(self, name: str) -> float:
        """One of `MEASURES`; NaN where it was not measured."""
        if name in self.parameters:
            return self.parameters[name]
        angle, _, kind = MEASURES[name].name.rpartition("_")
        return float((np.max if kind == "peak" else np.ptp)(self.curves.get(angle, math.nan)))

    def margin(self, name: str) -> float:
        """Half the width of a measure's 95% interval; NaN where that is not known."""
        return self.uncertainties.get(name, UNKNOWN).margin

    def holds(self, side: Side, time: float) -> bool:
        return side == self.side and self.start <= time < self.end


class Footprint(NamedTuple):
    """Where a foot stood. On a treadmill, prints are laid out along the belt."""

    side: Side
    time: float  # seconds, with the foot flat
    heel: tuple[float, float]  # metres on the floor. Without heel and toe joints, both are the ankle's place
    toe: tuple[float, float]
    heading: float  # radians from +X towards +Y: the way that the foot points, or else the walker


class Statistic(NamedTuple):
    """A measure over strides. NaN where there are too few."""

    mean: float
    deviation: float  # sample standard deviation
    variability: float  # coefficient of variation, %; NaN for a signed parameter
    strides: int


@dataclass(frozen=True, eq=False)
class Gait:
    times: Floats  # (frames,) seconds, those of the motion
    # Key of ANGLE_COLUMNS, in its order -> (frames,) radians, NaN where unknown. Only what the source observes.
    angles: Mapping[str, Floats]
    events: tuple[Event, ...] = ()  # in order of time, as are strides and footprints
    strides: tuple[Stride, ...] = ()
    footprints: tuple[Footprint, ...] = ()
    belt_speed: float | None = None  # m/s on a treadmill
    notes: tuple[str, ...] = ()  # the analysis's own; the motion's are not repeated
    corrected: bool = False  # the events are the user's
    event_uncertainties: Mapping[Event, Uncertainty] = field(default_factory=dict)  # in seconds

    def averaged_strides(self, side: Side | None = None) -> tuple[Stride, ...]:
        """Of the strides not excluded, the steady and straight ones, unless that leaves none."""
        kept = [stride for stride in self.strides if not stride.excluded]
        kept = [stride for stride in kept if not stride.halting] or kept
        counted = [stride for stride in kept if not stride.turning] or kept
        sides = _sides(side)
        return tuple(stride for stride in counted if stride.side in sides)

    def statistic(self, name: str, side: Side | None = None) -> Statistic:
        """A measure's mean and spread on one side, or on both. The spread of both leaves out their difference."""
        groups = [self._values(name, each) for each in _sides(side)]
        groups = [values for values in groups if len(values)]
        if not groups:
            return Statistic(math.nan, math.nan, math.nan, 0)
        count = sum(len(values) for values in groups)
        mean = float(np.mean([values.mean() for values in groups]))
        deviation, _ = pooled_deviation(groups)
        has_ratio = mean > 0 and not MEASURES[name].signed
        return Statistic(mean, deviation, 100 * deviation / mean if has_ratio else math.nan, count)

    def mean(self, name: str, side: Side | None = None) -> float:
        """A measure's mean; NaN where it was not measured. Without a side, both weigh the same."""
        return self.statistic(name, side).mean

    def margin(self, name: str, side: Side | None = None) -> float:
        """Half the width of the 95% interval for the true mean of these same strides; NaN unless each has one.

        Left and right strides overlap in time, so having both is not taken to lessen the scatter.
        """
        sides = self._mean_uncertainties(name, side)
        if not sides:
            return math.nan
        steady, scatter = np.mean(sides, axis=0)
        if len(sides) > 1 and name in _HALVES:  # what one step gains the other loses, unless the stride errs too
            steady = np.mean([own.steady for own in self._mean_uncertainties(_HALVES[name], side)]) / 2
        return Uncertainty(steady, scatter).margin

    def symmetry(self, name: str) -> float:
        """Left less right as a percentage of their mean size: 0 is symmetric. NaN for a signed parameter."""
        left, right = (self.mean(name, side) for side in SIDES)
        size = (abs(left) + abs(right)) / 2
        return 100 * (left - right) / size if size > 0 and not MEASURES[name].signed else math.nan

    def curves(self, name: str, side: Side) -> Floats:
        """An angle over each averaged stride in which it is known throughout, (strides, 101) radians. May be empty."""
        found = [stride.curves[name] for stride in self.averaged_strides(side) if name in stride.curves]
        return np.array([curve for curve in found if np.isfinite(curve).all()]).reshape(-1, len(CYCLE_PERCENT))

    def _mean_uncertainties(self, name: str, side: Side | None) -> list[Uncertainty]:
        """For each side that has the measure."""
        return [own for each in _sides(side) if (own := self._mean_uncertainty(name, each))]

    def _mean_uncertainty(self, name: str, side: Side) -> Uncertainty | None:
        strides = [stride for stride in self.averaged_strides(side) if math.isfinite(stride.measure(name))]
        if not strides:
            return None
        steady, scatter = np.transpose([stride.uncertainties.get(name, UNKNOWN) for stride in strides])
        return Uncertainty(steady.mean(), math.sqrt(scatter @ scatter) / len(strides))

    def _values(self, name: str, side: Side) -> Floats:
        values: Floats = np.array([stride.measure(name) for stride in self.averaged_strides(side)])
        return values[np.isfinite(values)]


def _sides(side: Side | None) -> tuple[Side, ...]:
    if side is not None and side not in SIDES:
        raise ValueError(f'side must be "left", "right" or None for both, got {side!r}')
    return (side,) if side else SIDES


def cycle_times(start: float, end: float) -> Floats:
    """When a stride is at each of `CYCLE_PERCENT`."""
    return np.linspace(start, end, len(CYCLE_PERCENT))


def pooled_deviation(groups: Sequence[Floats]) -> tuple[float, int]:
    """The standard deviation within groups, and its degrees of freedom."""
    freedom = sum(len(values) - 1 for values in groups)
    squares = sum(float(values.var()) * len(values) for values in groups)
    return math.sqrt(squares / freedom) if freedom else math.nan, freedom
