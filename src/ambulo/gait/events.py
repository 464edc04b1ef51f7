"""Foot strikes and foot offs from the motion of the feet."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ambulo.body import SIDES, Event, Side
from ambulo.core.arrays import Bools, Floats, Ints, runs
from ambulo.core.series import known_median, smooth, usual_interval
from ambulo.gait.walker import COARSE_WIDTH, OTHER, Walker, jitter, swing_middle

# Speeds that mark an event, as multiples of the body's. None is zero: heel and toe lie above the sole and roll about
# its ends. A toe as fast as the body has stopped falling behind it.
_STRIKE_PACE = 0.5
_TOE_OFF_PACE = 1.0
_HEEL_OFF_PACE = 1.5  # with no toe: the back of the foot has risen and is well under way when the toe leaves
_WINDOW = (0.5, 1, 1.5)  # multiples of those speeds; contact begins or ends between the first and the last
_PACE_SHARES = (0.2, 0.4)  # of a swing's top speed: the bounds on the body's, for steps that start, stop or turn
_COARSE_SHARE = 0.35  # of a swing's top speed: faster than this, the foot surely swings
_SLOWEST_SWING = 0.3  # leg lengths a second, at its fastest
_SHORTEST_SWING = 0.1  # leg lengths
_LONGEST_SWING = 4.0  # seconds
_IN_THE_AIR = 0.1  # leg lengths above its usual height, a foot is not on the ground however still it is
_HEEL_IN_THE_AIR = 0.3  # the same with no toe, as a heel rises far while its toe is down
_FINE_WIDTH = 0.012  # seconds of smoothing for timing, at least
_STRIKE_BLUR = 0.028  # seconds, as at 25 frames a second; `_STRIKE_PACE` goes with this blur
_SPEED_NOISE = 0.04  # of top speed: the noise that smoothing for timing may leave
_PACE_WIDTH = 0.25  # seconds of smoothing that take each step's surge out of the body's speed
_CLEAR_LEAD = 0.15  # leg lengths
_QUICKEST_STEP = 0.3  # seconds
_PARTNER_SEEN = 0.8  # share of the ankle's frames


class Sharpness(NamedTuple):
    """How well the motion of a foot marks an event."""

    window: float = math.nan  # seconds that its speed takes to cross `_WINDOW`; a frame at least
    delay: float = math.nan  # seconds by which a metre of jitter would move the event
    joints: tuple[str, ...] = ()  # those that time it


class _Swing(NamedTuple):
    first: int  # frames in which the foot surely moves
    last: int
    top_speed: float
    whole: bool  # no gap or end of the recording cuts it


class _Foot(NamedTuple):
    side: Side
    joints: tuple[str, ...]  # those that may touch the ground
    paths: list[Floats]  # theirs
    lifted: Bools  # (frames,)
    swings: list[_Swing]


def detect_events(walker: Walker) -> dict[Event, Sharpness]:
    """In order of time."""
    if walker.has_travel:
        found = list(_events_from_speeds(walker))
    else:
        found = [(event, Sharpness()) for side in SIDES for event in _events_from_reach(walker, side)]
    return dict(sorted(pair for pair in found if math.isfinite(pair[0].time)))


def _events_from_speeds(walker: Walker) -> Iterator[tuple[Event, Sharpness]]:
    feet = [_find_swings(walker, side) for side in SIDES]
    both = [swing for foot in feet for swing in foot.swings]
    pace = np.linalg.norm(smooth(walker.times, walker.middle("hip")[:, :2], _PACE_WIDTH)[1], axis=1)
    for foot in feet:
        whole = [s.top_speed for s in foot.swings if s.whole] or [s.top_speed for s in both if s.whole]
        if foot.swings:
            usual_top = float(np.median(whole)) if whole else max(swing.top_speed for swing in both)
            yield from _foot_events(walker.times, foot, usual_top, pace)


def _find_swings(walker: Walker, side: Side) -> _Foot:
    joints = tuple(_foot_points(walker, side))
    paths = [walker.joint(name) for name in joints]
    speed = _slowest(_velocities(walker.times, paths, COARSE_WIDTH, degree=1))
    lifted = _in_the_air(walker, paths, speed)
    return _Foot(side, joints, paths, lifted, _swings(walker, paths[0], speed, lifted))


def _foot_events(times: Floats, foot: _Foot, usual_top: float, pace: Floats) -> Iterator[tuple[Event, Sharpness]]:
    """A foot is on the ground while any point of it is slow. Heights, which trackers get wrong, time nothing."""
    interval = usual_interval(times)
    off_width = _timing_width(interval, foot.paths, usual_top)
    strike_width, strike_pace = _strike_setting(interval, off_width)
    off_pace = _TOE_OFF_PACE if len(foot.paths) > 1 else _HEEL_OFF_PACE
    sharp, blurred = (_velocities(times, foot.paths, width, degree=2) for width in (off_width, strike_width))
    # Near an end or a gap, a wide blur would carry the heel's slowing on, to a strike that has yet to come.
    beside = np.interp(times + np.outer((-2, 2), strike_width), times, sharp[:, 0, 0], np.nan, np.nan)
    blurred = np.where(np.isnan(beside).any(axis=0)[:, None, None], sharp, blurred)
    # A heel comes down as much as forwards. A toe rises while its tip is still down, so only its level speed counts.
    landing, leaving = (np.where(foot.lifted, usual_top, _slowest(own)) for own in (blurred, sharp[..., :2]))
    limits = [0, *((one.last + following.first) // 2 for one, following in pairwise(foot.swings)), len(times) - 1]

    def timed(speed: Floats, width: float, frames: Ints, level: float, edge: int) -> tuple[float, Sharpness]:
        slower, time, faster = (_fall_time(times[frames], speed[frames], share * level, edge) for share in _WINDOW)
        # Where one end of the window is out of sight, it is taken to be as far off as the other.
        window = np.fmax(2 * known_median(np.abs([slower - time, faster - time])), interval)
        return time, Sharpness(window, _noise_gain(interval, width) * window / level, foot.joints)

    for swing, (before, after) in zip(foot.swings, pairwise(limits), strict=True):
        top = swing.top_speed if swing.whole else max(swing.top_speed, usual_top)  # its peak may be out of sight
        at_off, at_strike = np.nan_to_num(pace[[swing.first, swing.last]] / top, nan=1 / 3).clip(*_PACE_SHARES) * top
        length = swing.last - swing.first
        backwards, forwards = np.arange(swing.last, before - 1, -1), np.arange(swing.first, after + 1)
        time, sharpness = timed(leaving, off_width, backwards, off_pace * at_off, length)
        yield Event(time, foot.side, "foot_off"), sharpness
        time, sharpness = timed(landing, strike_width, forwards, strike_pace * at_strike, length)
        yield Event(time, foot.side, "foot_strike"), sharpness


def _strike_setting(interval: float, least_width: float) -> tuple[float, float]:
    """The smoothing and the threshold that time a strike alike at every frame rate.

    A heel's speed has a corner at the strike, and blur lifts a corner in proportion to its width. So fine recordings
    are blurred to one standard, at which that lift is half the threshold, and coarser ones get a higher threshold.
    """
    between_frames = interval**2 / 6  # the variance of the straight lines that join frames
    width = max(least_width, math.sqrt(max(_STRIKE_BLUR**2 - between_frames, 0)))
    own = max(width**2, interval**2 / 3)  # no slope is sharper than that across two intervals
    return width, _STRIKE_PACE * (1 + math.sqrt(own + between_frames) / _STRIKE_BLUR) / 2


def _foot_points(walker: Walker, side: Side) -> list[str]:
    """The heel, or else the ankle, and the toe if there is one. A point that is often missing is done without."""
    seen = {part: np.isfinite(walker.joint(f"{side}_{part}")[:, 0]).sum() for part in ("ankle", "heel", "toe")}
    usable = {part for part, count in seen.items() if count >= _PARTNER_SEEN * seen["ankle"]}
    return [f"{side}_heel" if "heel" in usable else f"{side}_ankle", *([f"{side}_toe"] if "toe" in usable else [])]


def _velocities(times: Floats, paths: list[Floats], width: float, degree: int) -> Floats:
    """(frames, points, 3)."""
    return smooth(times, np.hstack(paths), width, degree=degree)[1].reshape(len(times), -1, 3)


def _slowest(velocities: Floats) -> Floats:
    speed: Floats = np.linalg.norm(velocities, axis=2).min(axis=1)
    return speed


def _in_the_air(walker: Walker, paths: list[Floats], speed: Floats) -> Bools:
    heights = np.stack([path[:, 2] for path in paths], axis=1)
    slow = speed <= known_median(speed)
    if not walker.has_floor or not slow.any():
        return np.zeros(len(speed), bool)
    least = (_IN_THE_AIR if len(paths) > 1 else _HEEL_IN_THE_AIR) * walker.leg_length
    lifted: Bools = (heights - np.median(heights[slow], axis=0)).min(axis=1) > least
    return lifted & np.isfinite(speed)


def _swings(walker: Walker, path: Floats, speed: Floats, lifted: Bools) -> list[_Swing]:
    """Grow a swing from each peak of speed, fastest first. Each sets its own threshold, so the pace may vary."""
    padded = np.pad(np.nan_to_num(speed), 1)
    is_peak = (speed >= padded[:-2]) & (speed >= padded[2:]) & (speed > _SLOWEST_SWING * walker.leg_length)
    peaks = np.flatnonzero(is_peak)
    reach = int(_LONGEST_SWING / usual_interval(walker.times))
    taken, known, swings = np.zeros(len(speed), bool), np.pad(np.isfinite(speed), 1), []
    for peak in peaks[np.argsort(-speed[peaks], kind="stable")]:
        if taken[peak]:
            continue
        near = slice(max(peak - reach, 0), peak + reach)
        moving = runs((speed[near] > _COARSE_SHARE * speed[peak]) | lifted[near])
        run = next(run for run in moving if run.stop > peak - near.start)
        first, last = near.start + run.start, near.start + run.stop - 1
        if taken[first : last + 1].any():  # a ripple on the flank of a faster swing
            continue
        whole = bool(known[first] and known[last + 2])
        travel = np.linalg.norm(path[first : last + 1] - path[first], axis=1).max()
        if travel > _SHORTEST_SWING * walker.leg_length or not whole:
            swings.append(_Swing(first, last, float(speed[peak]), whole))
            taken[first : last + 1] = True
    return sorted(swings)


def _timing_width(interval: float, paths: list[Floats], top_speed: float) -> float:
    """The least smoothing that brings the noise in speed down to a small share of the swing's."""
    width = (jitter(np.hstack(paths)) * _noise_gain(interval, 1.0) / (_SPEED_NOISE * top_speed)) ** (2 / 3)
    return max(float(np.clip(np.nan_to_num(width), _FINE_WIDTH, 2 * COARSE_WIDTH)), interval / 2)


def _noise_gain(interval: float, width: float) -> float:
    """The noise in a slope that is smoothed over `width` seconds, for each unit of white noise in the values."""
    return math.sqrt(interval / (4 * math.sqrt(math.pi) * width**3))


def _fall_time(times: Floats, speed: Floats, level: float, edge: int) -> float:
    """When `speed` falls to `level` on the way out of a swing in frames 0 to `edge`; NaN if that is not seen."""
    fast = np.flatnonzero(speed[: edge + 1] > level)
    slow = fast[-1] + np.flatnonzero(~(speed[fast[-1] :] > level)) if len(fast) else fast
    if not len(slow):
        return np.nan
    after = slow[0]
    share = (speed[after - 1] - level) / (speed[after - 1] - speed[after])
    return float(times[after - 1] + share * (times[after] - times[after - 1]))


def _events_from_reach(walker: Walker, side: Side) -> Iterator[Event]:
    """With no fixed frame: a foot strikes as its lead on the other peaks, and leaves when furthest behind the hips."""
    times = walker.times
    lead = walker.ahead(walker.joint(f"{side}_ankle") - walker.joint(f"{OTHER[side]}_ankle"))
    behind = walker.ahead(walker.middle("hip") - walker.joint(f"{side}_ankle"))
    for step in walker.steps:
        # A depth sensor often swaps the legs, so that one seems to jump ahead, or to turn back as the two meet.
        passes = min(-lead[step.first], lead[step.last]) > _CLEAR_LEAD * walker.leg_length
        if step.side == side and passes and times[step.last] - times[step.first] > _QUICKEST_STEP:
            off = step.first + int(np.argmax(behind[step.first : swing_middle(walker, step) + 1]))
            yield Event(_peak_time(times, behind, off), side, "foot_off")
            yield Event(_peak_time(times, lead, step.last), side, "foot_strike")


def _peak_time(times: Floats, values: Floats, frame: int) -> float:
    """The top of a parabola through three frames; NaN unless `frame` is a peak with known neighbours."""
    if not 0 < frame < len(values) - 1:
        return np.nan
    rise, fall = values[frame] - values[frame - 1], values[frame] - values[frame + 1]
    if not (rise >= 0 and fall > 0):
        return np.nan
    return float(times[frame] + (rise - fall) / (rise + fall) * (times[frame + 1] - times[frame - 1]) / 4)
