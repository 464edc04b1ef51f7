"""How far each event and stride measure may be from the truth, to first order. docs/gait.md gives the reasoning."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ambulo.body import SIDES, Event, Motion, Side
from ambulo.core.series import known_median, sample
from ambulo.gait.events import Sharpness
from ambulo.gait.joint_errors import JointError, JointErrors
from ambulo.gait.quantities import MAIN_ANGLES
from ambulo.gait.result import UNKNOWN, Stride, Uncertainty, cycle_times
from ambulo.gait.strides import FOOT_FLAT, MID_SWING, USUAL_STANCE
from ambulo.gait.timeline import SAME_EVENT, Timeline, nearest_events
from ambulo.gait.walker import PLANTED_SHARE, Walker

Uncertainties = Iterator[tuple[str, Uncertainty]]

_AROUND = np.array([-0.02, 0.02])  # seconds over which the ankle's speed at a strike is taken
_BONES = {"thigh": ("hip", "knee"), "shank": ("knee", "ankle"), "foot": ("heel", "toe")}
# Each angle is a sum of the bones' inclinations, with these signs.
_INCLINATIONS = {
    "hip_flexion": {"thigh": 1},
    "knee_flexion": {"thigh": 1, "shank": -1},
    "ankle_dorsiflexion": {"foot": 1, "shank": -1},
    "foot_progression_angle": {"foot": 1},
}


class ErrorModel:
    """The uncertainties of one walk, whose `events` may be the `detected` ones or a person's."""

    def __init__(
        self, motion: Motion, walker: Walker, events: Sequence[Event], detected: Mapping[Event, Sharpness]
    ) -> None:
        self._walker, self._joints, self._timeline = walker, JointErrors(motion, walker), Timeline(events)
        self._lengths = {
            (side, bone): known_median(np.linalg.norm(walker.bone(side, *ends), axis=1))
            for side in SIDES
            for bone, ends in _BONES.items()
        }
        self.events = _against_detected(events, {event: self._timing(event, own) for event, own in detected.items()})

    def with_uncertainties(self, stride: Stride) -> Stride:
        start, end = (Event(time, stride.side, "foot_strike") for time in (stride.start, stride.end))
        other_off, other_strike, off = self._timeline.in_stride(stride.side, stride.start, stride.end)
        timings = (self.events.get(event, UNKNOWN) for event in (start, other_off, other_strike, off, end))
        found = dict(_times(stride.end - stride.start, *timings))
        found |= self._distances(stride, found["stride_time"], other_strike, end)
        found |= self._foot(stride, off.time)
        found |= self._extremes(stride)
        known = {name: own for name, own in found.items() if math.isfinite(own.margin + stride.measure(name))}
        return replace(stride, uncertainties=known)

    def _timing(self, event: Event, sharpness: Sharpness) -> Uncertainty:
        """Contact is as likely anywhere in the window. Half of that variance is taken for the foot's own habit."""
        points = (self._joints.at(joint, event.time).jitter for joint in sharpness.joints)
        half = sharpness.window / math.sqrt(12 * 2)
        return Uncertainty(half, math.hypot(half, sharpness.delay * max(points, default=math.nan)))

    def _distances(self, stride: Stride, time: Uncertainty, other_strike: Event, end: Event) -> Uncertainties:
        side, duration = stride.side, stride.end - stride.start
        first, last = (self._joints.at(f"{side}_ankle", when) for when in (stride.start, stride.end))
        # The pose is the same at both strikes, so that an unknown drift can be done without.
        places = math.hypot(first.jitter, last.jitter, np.nan_to_num(first.drift), np.nan_to_num(last.drift))
        belt, pace = self._belt_error(stride), self._ankle_speed(end)
        yield "stride_length", Uncertainty(belt, math.hypot(places, pace * time.scatter))
        # A late strike lengthens a stride in both place and time, which partly cancels in its speed.
        surplus = (stride.parameters["speed"] - pace) * time.scatter
        yield "speed", Uncertainty(belt, math.hypot(places, surplus)).times(1 / duration)
        if math.isnan(other_strike.time):
            return
        other = self._joints.at(f"{other_strike.side}_ankle", other_strike.time)
        strikes = (self.events[event].times(self._ankle_speed(event)) for event in (other_strike, end))
        yield "step_length", _joined(_change(last), _change(other), Uncertainty(belt / 2, 0), *strikes)
        flat = duration * USUAL_STANCE * float(FOOT_FLAT.mean())
        stands = ((side, stride.start + flat), (other_strike.side, other_strike.time + flat))
        yield "step_width", _joined(*(_place(self._joints.at(f"{own}_ankle", when)) for own, when in stands))

    def _ankle_speed(self, strike: Event) -> float:
        before, after = sample(self._walker.times, self._walker.joint(f"{strike.side}_ankle"), strike.time + _AROUND)
        return math.dist(before[:2], after[:2]) / float(np.ptp(_AROUND))

    def _belt_error(self, stride: Stride) -> float:
        """That of the belt's travel in a stride. The planted foot shows its speed for only a small share of one."""
        if self._walker.belt_speed is None:
            return 0.0
        return math.sqrt(2) * self._joints.at(f"{stride.side}_ankle", stride.start).drift / PLANTED_SHARE

    def _foot(self, stride: Stride, off: float) -> Uncertainties:
        if math.isnan(off):
            return
        flat = stride.start + (off - stride.start) * float(FOOT_FLAT.mean())
        yield "foot_progression_angle", _place(self._angle("foot_progression_angle", stride.side, flat))
        swinging = off + (stride.end - off) * float(MID_SWING.mean())
        heights = (self._joints.at(f"{stride.side}_toe", when) for when in (flat, swinging))
        yield "foot_clearance", _joined(*map(_change, heights))

    def _extremes(self, stride: Stride) -> Uncertainties:
        cycle = cycle_times(stride.start, stride.end)
        for name in (name for name in MAIN_ANGLES if name in stride.curves):
            curve = stride.curves[name]
            greatest, least = (self._angle(name, stride.side, cycle[at]) for at in (curve.argmax(), curve.argmin()))
            yield f"{name}_peak", _place(greatest)
            yield f"{name}_range", _joined(_change(greatest), _change(least))

    def _angle(self, name: str, side: Side, time: float) -> JointError:
        """In radians. A joint that moves across a bone turns it by that distance over the bone's length."""
        levers: dict[str, float] = {}
        for bone, sign in _INCLINATIONS[name].items():
            for part, way in zip(_BONES[bone], (-sign, sign), strict=True):
                levers[part] = levers.get(part, 0) + way / (self._lengths[side, bone] or math.nan)
        terms = [np.multiply(lever, self._joints.at(f"{side}_{part}", time)) for part, lever in levers.items()]
        return JointError(*np.linalg.norm(terms, axis=0).tolist())


def _against_detected(events: Sequence[Event], detected: Mapping[Event, Uncertainty]) -> dict[Event, Uncertainty]:
    """A label states no uncertainty. It gets that of the detected event, widened by how far the two disagree."""
    pairs = [pair for pair in nearest_events(events, list(detected)) if abs(pair[0].time - pair[1].time) <= SAME_EVENT]
    found = dict.fromkeys(events, UNKNOWN)
    for kind in {event.kind for event, _ in pairs}:
        gaps = {(event, twin): event.time - twin.time for event, twin in pairs if event.kind == kind}
        usual = float(np.median(list(gaps.values())))
        found |= {
            event: _joined(detected[twin], Uncertainty(usual, gap - usual)) for (event, twin), gap in gaps.items()
        }
    return found


def _times(
    duration: float,
    start: Uncertainty,
    other_off: Uncertainty,
    other_strike: Uncertainty,
    off: Uncertainty,
    end: Uncertainty,
) -> Uncertainties:
    stride = Uncertainty(0, math.hypot(start.scatter, end.scatter, start.steady - end.steady))
    yield "stride_time", stride
    yield "cadence", stride.times(120 / duration**2)
    yield "step_time", _joined(other_strike, end)
    # Feet that land and leave alike err alike, and that counts twice in double support.
    twice = math.hypot(start.steady + other_strike.steady, off.steady + other_off.steady)
    double_support = Uncertainty(twice, _joined(start, other_off, other_strike, off).scatter)
    phases = {"stance": _joined(start, off), "swing": _joined(off, end), "double_support": double_support}
    for phase, time in phases.items():
        yield f"{phase}_time", time
        yield f"{phase}_percent", time.times(100 / duration)


def _place(error: JointError) -> Uncertainty:
    """Drift follows the pose, so it comes back in every stride."""
    return Uncertainty(math.hypot(error.offset, error.drift), error.jitter)


def _change(error: JointError) -> Uncertainty:
    """At one end of a difference, from which the offset cancels."""
    return Uncertainty(error.drift, error.jitter)


def _joined(*independent: Uncertainty) -> Uncertainty:
    return Uncertainty(*(math.hypot(*parts) for parts in zip(*independent, strict=True)))
