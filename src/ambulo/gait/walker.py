"""`Walker`: a motion as the analysis needs it, with the belt taken out and the heading known."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ambulo.body import JOINT_INDEX, SIDES, Motion, Side
from ambulo.core.arrays import Floats, Ints, runs
from ambulo.core.series import (
    fill_short_gaps,
    known_median,
    longest_filled_span,
    moving_mean,
    reversals,
    smooth,
    unit_vectors,
)

OTHER: dict[Side, Side] = {"left": "right", "right": "left"}
COARSE_WIDTH = 0.05  # seconds of smoothing that keep steps apart and hide a tracker's jitter
PLANTED_SHARE = 1 / 6  # of a stride: about what `_planted_frames` spans

_SHORTEST_STEP = 0.12  # leg lengths by which one ankle gains on the other
_SHORTEST_NOISY_STEP = 0.3  # the same, for a sensor that follows the walker
_USUAL_STRIDE_TIME = 1.2  # seconds, until steps say better
_SLOWEST_BELT = 0.08  # leg lengths a second


class Step(NamedTuple):
    """One ankle gaining on the other along the heading, between two frames. It needs no floor and no travel."""

    side: Side
    first: int
    last: int


@dataclass(frozen=True, eq=False)
class Walker:
    times: Floats  # (frames,) seconds; where the motion's clock jumps, an empty frame is added
    positions: Floats  # (frames, joints, 3) metres over the ground or the belt, with short gaps filled
    motion_frames: Ints  # where each frame of the motion lies among these
    leg_length: float  # thigh plus shank, metres
    has_floor: bool
    has_travel: bool
    heading: Floats  # (frames,) radians from +X, unwrapped, without the sway of each stride
    steps: tuple[Step, ...] = ()
    belt_speed: float | None = None

    def joint(self, name: str) -> Floats:
        return self.positions[:, JOINT_INDEX[name]]

    def has(self, name: str) -> bool:
        return bool(np.isfinite(self.joint(name)[:, 0]).any())

    def middle(self, part: str) -> Floats:
        return (self.joint(f"left_{part}") + self.joint(f"right_{part}")) / 2

    def across(self, part: str) -> Floats:
        """From the right joint to the left one."""
        return self.joint(f"left_{part}") - self.joint(f"right_{part}")

    def bone(self, side: Side, start: str, end: str) -> Floats:
        return self.joint(f"{side}_{end}") - self.joint(f"{side}_{start}")

    def in_heading(self, vectors: Floats) -> Floats:
        """World vectors (frames, 3) as forward, left and up."""
        level = (vectors[:, 0] + 1j * vectors[:, 1]) * np.exp(-1j * self.heading)
        return np.stack([level.real, level.imag, vectors[:, 2]], axis=1)

    def ahead(self, vectors: Floats) -> Floats:
        """The forward part of world vectors (frames, 3), smoothed enough to find steps in."""
        return self.in_heading(smooth(self.times, vectors, COARSE_WIDTH)[0])[:, 0]

    def on_frames(self, values: Floats) -> Floats:
        """`values` (the motion's frames, ...) with NaN in the frames that were added."""
        spread = np.full((len(self.times), *values.shape[1:]), np.nan)
        spread[self.motion_frames] = values
        return spread

    def between(self, start: float, end: float) -> slice:
        """The frames from one time to another, and those just outside that interpolation needs."""
        first, last = int(np.searchsorted(self.times, start, "right")), int(np.searchsorted(self.times, end))
        return slice(max(first - 1, 0), last + 1)


def jitter(paths: Floats) -> float:
    """The standard deviation of the noise that is new in each frame, over all columns of `paths` (frames, k)."""
    # Third differences hold little but noise, and multiply its variance by 20. The median of |x| is 0.6745 deviations.
    return known_median(np.abs(np.diff(paths, 3, axis=0))) / (0.6745 * 20**0.5)


def leg_length(motion: Motion) -> float:
    """Thigh plus shank, in metres."""
    legs = np.array([[motion.joint(f"{side}_{part}") for side in SIDES] for part in ("hip", "knee", "ankle")])
    return known_median(np.linalg.norm(np.diff(legs, axis=0), axis=-1).sum(axis=0))


def follow(motion: Motion) -> Walker:
    jumps = 1 + np.flatnonzero(np.diff(motion.times) > longest_filled_span(motion.times))
    times = np.insert(motion.times, jumps, (motion.times[jumps - 1] + motion.times[jumps]) / 2)
    frames = np.arange(len(motion.times))
    positions, _ = fill_short_gaps(times, np.insert(motion.positions, jumps, np.nan, axis=0))
    motion_frames = frames + np.searchsorted(jumps, frames, "right")
    walker = Walker(times, positions, motion_frames, leg_length(motion), motion.has_floor, motion.has_travel, 0 * times)
    walker = replace(walker, heading=_facing(walker, _USUAL_STRIDE_TIME))
    walker = replace(walker, steps=_steps(walker))
    if not walker.has_travel or not walker.steps:
        return walker
    walker = _over_the_belt(walker)
    return replace(walker, heading=_progression(walker))


def _facing(walker: Walker, span: float) -> Floats:
    """The way that the body faces, averaged over `span` seconds."""
    if walker.has_travel:
        left = moving_mean(walker.times, walker.across("hip")[:, :2], span)
        return _bridged_angle(walker.times, left[:, 1] - 1j * left[:, 0])
    # A depth sensor guesses the far hip. But the ankles part along the heading, and knees bend forwards.
    apart = (walker.across("ankle")[:, :2] @ [1, 1j]) ** 2  # squared, so that opposite directions add up
    axis = np.sqrt(moving_mean(walker.times, np.c_[apart.real, apart.imag], span) @ [1, 1j])
    bend = walker.middle("knee") - (walker.middle("hip") + walker.middle("ankle")) / 2
    forward = moving_mean(walker.times, bend[:, :2], span) @ [1, 1j]
    return _bridged_angle(walker.times, axis * np.sign((forward * axis.conj()).real))


def _bridged_angle(times: Floats, directions: NDArray[np.complex128]) -> Floats:
    known = np.isfinite(directions)
    return np.interp(times, times[known], np.unwrap(np.angle(directions[known]))) if known.any() else times * np.nan


def _steps(walker: Walker) -> tuple[Step, ...]:
    apart = walker.across("ankle")
    lead = walker.ahead(apart)
    least = (_SHORTEST_STEP if walker.has_travel else _SHORTEST_NOISY_STEP) * walker.leg_length
    steps = []
    for run in runs(np.isfinite(lead)):
        for first, last in pairwise(run.start + index for index in reversals(lead[run].tolist(), least)):
            if np.linalg.norm(apart[last] - apart[first]) > least / 2:  # not just a heading that swings round
                steps.append(Step("left" if lead[last] > lead[first] else "right", first, last))
    return tuple(steps)


def swing_middle(walker: Walker, step: Step) -> int:
    """The frame at which a step is half made."""
    frames = slice(step.first, step.last + 1)
    apart = (walker.joint("left_ankle")[frames] - walker.joint("right_ankle")[frames])[:, :2]
    done = (apart - apart[0]) @ (apart[-1] - apart[0])
    return step.first + int(np.argmax(done >= done[-1] / 2))


def _over_the_belt(walker: Walker) -> Walker:
    """If the planted foot slides backwards step after step, add the belt's travel, which holds that foot still."""
    slides = np.array([_planted_velocity(walker, step) for step in walker.steps])
    moments = walker.times[[swing_middle(walker, step) for step in walker.steps]]
    direction = unit_vectors(np.median(slides, axis=0))
    speeds, sides = slides @ direction, np.array([step.side for step in walker.steps])
    by_side = [known_median(speeds[sides == side]) for side in SIDES if side in sides]
    # A tracker's feet may creep; a belt carries them about as fast as the walker goes.
    paces = [_relative_speed(walker, step) for step in walker.steps]
    if not np.min(by_side) > max(_SLOWEST_BELT * walker.leg_length, 0.5 * known_median(np.array(paces))):
        return walker
    steady = np.median(sliding_window_view(np.pad(speeds, 2, mode="symmetric"), 5), axis=1)
    speed = np.interp(walker.times, moments, steady)
    travel = np.cumsum(speed * np.diff(walker.times, prepend=walker.times[0]))
    shift = travel[:, None] * np.append(direction, 0)
    return replace(walker, positions=walker.positions - shift[:, None], belt_speed=float(np.median(steady)))


def _planted_frames(walker: Walker, step: Step) -> slice:
    """The half of single support in which the supporting heel is still down."""
    middle = swing_middle(walker, step)
    reach = min(middle - step.first, step.last - middle)
    return slice(max(middle - max(reach // 2, 1), 0), middle + reach // 6 + 1)


def _planted_velocity(walker: Walker, step: Step) -> Floats:
    """The supporting foot's horizontal velocity. The ankle rolls over the foot a little, so the toe is better."""
    frames, side = _planted_frames(walker, step), OTHER[step.side]
    toe = walker.joint(f"{side}_toe")[frames]
    return _velocity(walker.times[frames], toe if np.isfinite(toe).all() else walker.joint(f"{side}_ankle")[frames])


def _relative_speed(walker: Walker, step: Step) -> float:
    """How fast the hip passes over the supporting foot."""
    frames, side = _planted_frames(walker, step), OTHER[step.side]
    leg = walker.joint(f"{side}_hip")[frames] - walker.joint(f"{side}_ankle")[frames]
    return float(np.linalg.norm(_velocity(walker.times[frames], leg)))


def _velocity(times: Floats, path: Floats) -> Floats:
    lags = times - times.mean()
    velocity: Floats = lags @ path[:, :2] / (lags @ lags)
    return velocity


def _progression(walker: Walker) -> Floats:
    """The direction of travel over the stride around each frame; the way the body faces where it hardly travels."""
    times = walker.times
    middles = times[[swing_middle(walker, step) for step in walker.steps[1:-1] or walker.steps]]
    span = known_median(middles[2:] - middles[:-2]) if len(middles) > 2 else 2 * known_median(np.diff(middles))
    span = float(np.clip(span, 0.5, 3)) if span > 0 else _USUAL_STRIDE_TIME
    facing = _facing(walker, span)
    hips = walker.middle("hip")[:, :2] @ [1, 1j]
    heading = facing.copy()
    for run in runs(np.isfinite(hips)):
        clock, reach = times[run], min(span, times[run][-1] - times[run][0]) / 2
        # Near an end the window stays a whole stride long, so that the sway still cancels.
        centres = clock.clip(clock[0] + reach, clock[-1] - reach)
        travel = np.interp(centres + reach, clock, hips[run]) - np.interp(centres - reach, clock, hips[run])
        faced = np.interp(centres, times, facing)
        offset = np.angle(travel * np.exp(-1j * faced))
        trust = np.clip(np.abs(travel) / (0.15 * walker.leg_length) - 1, 0, 1) * np.clip(3 - np.abs(offset) * 3, 0, 1)
        heading[run] = _extended(clock, centres, faced + trust * offset, span)
    return heading


def _extended(clock: Floats, centres: Floats, heading: Floats, span: float) -> Floats:
    """Carry the rate of turning on through the half stride at each end, where `heading` is held constant."""
    inner = min(span, centres[-1] - centres[0])
    if inner < span / 2:
        return heading
    rates = [
        (np.interp(start + inner, clock, heading) - np.interp(start, clock, heading)) / inner
        for start in (centres[0], centres[-1] - inner)
    ]
    extended: Floats = heading + np.where(clock < centres, *rates) * (clock - centres)
    return extended
