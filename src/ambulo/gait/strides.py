"""Strides and footprints from events."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ambulo.body import LEFTWARD, SIDES, Event, Side
from ambulo.core.arrays import Floats
from ambulo.core.series import known_median, sample, smooth
from ambulo.gait.quantities import ANGLES, PARAMETERS
from ambulo.gait.result import Footprint, Stride, cycle_times
from ambulo.gait.timeline import Timeline
from ambulo.gait.walker import OTHER, Walker, swing_middle

Measures = Iterator[tuple[str, float]]

_TURN = math.radians(20)  # change of heading within a stride
_TURN_WITHOUT_TRAVEL = math.radians(45)  # the frame itself turns, so only a sharp turn can be told
_PAUSE = 2.0  # times the median stride time
_LONGEST_STRIDE = 8.0  # seconds
_SLOW = 0.8  # of the median stride's speed
_STANDING_TIME, _STANDING_SPEED = 0.5, 0.1  # seconds, and a share of that speed
_USUAL_STANCE_TIME = 0.65  # seconds
FOOT_FLAT = np.linspace(0.25, 0.5, 9)  # shares of stance
USUAL_STANCE = 0.6  # share of a stride
MID_SWING = np.linspace(0.4, 0.7, 13)  # shares of swing
_CLEARANCE_WIDTH = 0.025  # seconds of smoothing, without which the least of noisy heights would be too low
_MIRRORED = ("pelvis_obliquity", "pelvis_rotation", "trunk_obliquity", "trunk_rotation")


def cut_strides(walker: Walker, events: Sequence[Event], angles: Mapping[str, Floats]) -> tuple[list[Stride], int]:
    """The whole strides in order of time, and how many spans from strike to strike were not strides."""
    timeline = Timeline(events)
    # The middle of each step, which shows a swing even where its events were missed.
    swings = Timeline([Event(walker.times[swing_middle(walker, step)], step.side, "foot_off") for step in walker.steps])
    spans = [(start, end, side) for side in SIDES for start, end in pairwise(timeline.within(side, "foot_strike"))]
    unbroken = [
        (start, end, side)
        for start, end, side in spans
        if np.isfinite(walker.joint(f"{side}_ankle")[walker.between(start, end)]).all()
        and len(swings.within(side, "foot_off", start, end)) <= 1  # more, and a strike between them was missed
        and len(timeline.within(OTHER[side], "foot_strike", start, end)) <= 1
        and swings.within(OTHER[side], "foot_off", start, end) + timeline.within(OTHER[side], "foot_strike", start, end)
    ]
    longest = min(_PAUSE * known_median(np.array([end - start for start, end, _ in unbroken])), _LONGEST_STRIDE)
    toe_heights = {
        side: smooth(walker.times, walker.joint(f"{side}_toe")[:, 2:], _CLEARANCE_WIDTH, degree=2)[0][:, 0]
        for side in SIDES
    }
    strides = [
        _stride(walker, timeline, angles, toe_heights[side], side, start, end)
        for start, end, side in sorted(unbroken)
        if end - start <= longest
    ]
    speed = known_median(np.array([stride.parameters["speed"] for stride in strides]))
    return [replace(own, halting=_halts(walker, own, speed)) for own in strides], len(spans) - len(strides)


def _halts(walker: Walker, stride: Stride, usual_speed: float) -> bool:
    """Whether a stride is slow, and the walker stands within its own duration of it."""
    if not stride.parameters["speed"] < _SLOW * usual_speed:
        return False
    duration = stride.end - stride.start
    first, last = np.clip([stride.start - duration, stride.end + duration], *walker.times[[0, -1]])
    when, hips = np.arange(first, last - _STANDING_TIME, 0.05), walker.middle("hip")[:, :2]
    travel = sample(walker.times, hips, when + _STANDING_TIME) - sample(walker.times, hips, when)
    return bool(np.any(np.linalg.norm(travel, axis=1) < _STANDING_SPEED * usual_speed * _STANDING_TIME))


def _stride(
    walker: Walker,
    timeline: Timeline,
    angles: Mapping[str, Floats],
    toe_height: Floats,
    side: Side,
    start: float,
    end: float,
) -> Stride:
    other_off, other_strike, off = (event.time for event in timeline.in_stride(side, start, end))
    measures = dict(_timing(start, other_off, other_strike, off, end))
    if walker.has_travel:
        measures |= _distances(walker, side, start, other_strike, end)
        if not math.isnan(off):
            measures |= _foot(walker, toe_height, side, start, off, end)
    cycle = cycle_times(start, end)
    curves = {
        name: sample(walker.times, angles[angle.column(side)], cycle) * (LEFTWARD[side] if name in _MIRRORED else 1)
        for name, angle in ANGLES.items()
        if angle.column(side) in angles
    }
    turn = np.ptp(walker.heading[walker.between(start, end)])
    turning = bool(turn > (_TURN if walker.has_travel else _TURN_WITHOUT_TRAVEL))
    return Stride(side, start, end, {name: float(measures.get(name, math.nan)) for name in PARAMETERS}, curves, turning)


def _timing(start: float, other_off: float, other_strike: float, off: float, end: float) -> Measures:
    duration = end - start
    yield "stride_time", duration
    yield "cadence", 120 / duration
    yield "step_time", end - other_strike
    # In running, the other foot is off before this one lands, and no time is spent on both.
    first_spell = 0.0 if other_off > other_strike else other_off - start
    double_support = first_spell + float(np.maximum(off - other_strike, 0))
    for phase, time in (("stance", off - start), ("swing", end - off), ("double_support", double_support)):
        yield f"{phase}_time", time
        yield f"{phase}_percent", 100 * time / duration


def _distances(walker: Walker, side: Side, start: float, other_strike: float, end: float) -> Measures:
    """Places on the floor are complex numbers, so that dividing by a direction gives (forward, left)."""
    first, last = (_place(walker, f"{side}_ankle", time) for time in (start, end))
    length = abs(last - first)
    yield "stride_length", length
    yield "speed", length / (end - start)
    if length > 0 and not math.isnan(other_strike):
        along, other = (last - first) / length, f"{OTHER[side]}_ankle"
        yield "step_length", ((last - _place(walker, other, other_strike)) / along).real
        # At its strike a foot that points outwards has its ankle inside its print, so width waits for the flat foot.
        flat = (end - start) * USUAL_STANCE * FOOT_FLAT
        apart = _place(walker, f"{side}_ankle", start + flat) - _place(walker, other, other_strike + flat)
        yield "step_width", LEFTWARD[side] * (apart / along).imag


def _foot(walker: Walker, toe_height: Floats, side: Side, start: float, off: float, end: float) -> Measures:
    flat = start + (off - start) * FOOT_FLAT
    heel, toe = _flat_foot(walker, side, flat)
    heading = sample(walker.times, walker.heading, flat).mean()
    yield "foot_progression_angle", LEFTWARD[side] * float(np.angle((toe - heel) * np.exp(-1j * heading)))
    if walker.has_floor:
        lowest = sample(walker.times, toe_height, off + (end - off) * MID_SWING).min()
        yield "foot_clearance", lowest - sample(walker.times, toe_height, flat).mean()


def find_footprints(walker: Walker, events: Sequence[Event]) -> list[Footprint]:
    """A print for each stance of which the strike or the off was seen."""
    prints = []
    for side in SIDES:
        own = [event for event in events if event.side == side]
        whole = [b.time - a.time for a, b in pairwise(own) if (a.kind, b.kind) == ("foot_strike", "foot_off")]
        usual = float(np.median(whole)) if whole else _USUAL_STANCE_TIME
        starts = [event.time for event in own if event.kind == "foot_strike"]
        starts += [event.time - usual for event in own[:1] if event.kind == "foot_off"]
        timeline = Timeline(own)
        for start in starts:
            stance = min([start + usual, *timeline.within(side, "foot_off", start, start + usual)]) - start
            flat = (start + stance * FOOT_FLAT).clip(walker.times[0], walker.times[-1])
            heel, toe = _flat_foot(walker, side, flat)
            heading = float(np.angle(toe - heel))
            if math.isnan(heading):
                heel = toe = _place(walker, f"{side}_ankle", flat)
                heading = float(sample(walker.times, walker.heading, flat).mean())
            if np.isfinite(heel):
                prints.append(
                    Footprint(side, float(flat.mean()), (heel.real, heel.imag), (toe.real, toe.imag), heading)
                )
    return sorted(prints, key=lambda footprint: footprint.time)


def _flat_foot(walker: Walker, side: Side, flat: Floats) -> tuple[complex, complex]:
    """The places of the heel, or else the ankle, and of the toe."""
    heel = _place(walker, f"{side}_heel", flat)
    return heel if np.isfinite(heel) else _place(walker, f"{side}_ankle", flat), _place(walker, f"{side}_toe", flat)


def _place(walker: Walker, joint: str, when: Floats | float) -> complex:
    """A joint's mean place on the floor at one or more times."""
    x, y, _ = sample(walker.times, walker.joint(joint), when).reshape(-1, 3).mean(axis=0)
    return complex(x, y)
