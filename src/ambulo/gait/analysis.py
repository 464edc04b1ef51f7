"""From a `Motion` to its `Gait`."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ambulo.body import SIDES, Event, Motion, Side
from ambulo.core.errors import UnusableWalkError
from ambulo.core.series import LONGEST_FILLED_GAP, known_median
from ambulo.gait.angles import joint_angles, sees_both_sides
from ambulo.gait.events import detect_events
from ambulo.gait.result import Gait, Stride
from ambulo.gait.strides import cut_strides, find_footprints
from ambulo.gait.timeline import SAME_EVENT, nearest_events
from ambulo.gait.uncertainty import ErrorModel
from ambulo.gait.walker import Walker, follow
from ambulo.gait.walking import check_walking

LOWEST_EVENT_RATE = 12  # Hz; below it a swing spans too few frames to time its ends
_LONGEST_TRUE_SWING = 1.2  # seconds
_SWING_PER_STEP = 0.8
SLOWED = f"Every swing lasts over {_LONGEST_TRUE_SWING} s. If this is slow motion, state the rate with --rate."


def analyze_gait(
    motion: Motion, *, events: Iterable[Event] | None = None, excluded: Collection[tuple[Side, float]] = ()
) -> Gait:
    """Measure a walk. Raises `UnusableWalkError` only if nobody walks; what cannot be measured is NaN, with a note.

    `events` take the place of those that would be found. A side and a time in `excluded` keep that stride out of means.
    """
    if len(motion.times) < 3:
        raise UnusableWalkError("nobody walks: the recording is a still pose, of fewer than 3 frames")
    walker = follow(motion)
    check_walking(walker)
    angles = joint_angles(walker, {name: walker.on_frames(turns) for name, turns in motion.rotations.items()})
    detected = detect_events(walker) if motion.rate >= LOWEST_EVENT_RATE else {}
    chosen, event_note = (
        _choose_events(motion, walker, tuple(detected)) if events is None else _corrected_events(walker, events)
    )
    errors = ErrorModel(motion, walker, chosen, detected)
    strides, broken = cut_strides(walker, chosen, angles)
    strides = [
        replace(errors.with_uncertainties(stride), excluded=any(stride.holds(*mark) for mark in excluded))
        for stride in strides
    ]
    slowed = (SLOWED,) if _looks_slowed(walker, strides) else ()
    return Gait(
        times=motion.times,
        angles={name: series[walker.motion_frames] for name, series in angles.items()},
        events=chosen,
        strides=tuple(strides),
        footprints=tuple(find_footprints(walker, chosen)) if walker.has_travel else (),
        belt_speed=walker.belt_speed,
        notes=(*event_note, *_source_notes(motion, walker), *_stride_notes(strides, broken), *slowed),
        corrected=events is not None,
        event_uncertainties=errors.events,
    )


def _choose_events(motion: Motion, walker: Walker, detected: tuple[Event, ...]) -> tuple[tuple[Event, ...], list[str]]:
    """The source's own events, unless they mark no stride or belong to some other clock or side."""
    labelled = tuple(sorted(event for event in motion.events if _is_seen(walker, event)))
    if motion.rate < LOWEST_EVENT_RATE and not labelled:
        return (), [
            f"At {motion.rate:.3g} frames a second, foot strikes cannot be timed; that takes {LOWEST_EVENT_RATE}."
        ]
    if not labelled:
        return detected, []
    if _strike_spans(detected) and not _strike_spans(labelled):
        return detected, ["The file's own events mark no whole stride, so events were detected from the feet."]
    if _mismatch(labelled, detected) > SAME_EVENT:
        return detected, ["The file's own events do not match the motion of the feet, so events were detected instead."]
    return labelled, ["Foot strikes and foot offs are the file's own."]


def _corrected_events(walker: Walker, events: Iterable[Event]) -> tuple[tuple[Event, ...], list[str]]:
    given = sorted(Event(*event) for event in events)
    seen = tuple(event for event in given if _is_seen(walker, event))
    notes = ["Foot strikes and foot offs were corrected by hand."]
    if len(seen) < len(given):
        notes.append(f"Events at which the foot was not tracked are left out: {len(given) - len(seen)}.")
    return seen, notes


def _is_seen(walker: Walker, event: Event) -> bool:
    ankle = walker.joint(f"{event.side}_ankle")[walker.between(event.time + 1e-5, event.time - 1e-5)]
    return bool(walker.times[0] - 1e-5 <= event.time <= walker.times[-1] + 1e-5 and np.isfinite(ankle).all())


def _strike_spans(events: Sequence[Event]) -> bool:
    return any(sum(event[1:] == (side, "foot_strike") for event in events) > 1 for side in SIDES)


def _mismatch(labelled: Sequence[Event], detected: Sequence[Event]) -> float:
    """The median time from a labelled strike to the nearest detected one of the same foot; NaN if there is none."""
    strikes = [event for event in labelled if event.kind == "foot_strike"]
    return known_median(np.array([abs(own.time - found.time) for own, found in nearest_events(strikes, detected)]))


def _source_notes(motion: Motion, walker: Walker) -> Iterator[str]:
    filled = np.isfinite(walker.positions[walker.motion_frames, :, 0]) & np.isnan(motion.positions[..., 0])
    if filled.any():
        yield f"Gaps of up to {LONGEST_FILLED_GAP} s were interpolated for gait, in {filled.any(axis=1).sum()} frames."
    if walker.belt_speed is not None:
        yield f"The walk is on a treadmill at {walker.belt_speed:.2f} m/s; distances are measured over the belt."
    if not walker.has_travel:
        yield (
            "The input does not show travel over the ground, so speed, distances, footprints, foot progression and "
            "the rotation of pelvis and trunk are not measured. Events come from the legs' reach and are less exact."
        )
    if not sees_both_sides(walker):
        yield "The hips lie askew to the steps, as when a sensor sees one side only, so sideways angles are left out."
    if not walker.has_floor:
        yield "The input has no level floor, so foot clearance is not measured and its Z axis stands for the vertical."
    if not all(walker.has(f"{side}_toe") for side in SIDES):
        yield "Without toes, foot progression, foot clearance and ankle angles are not measured."
    elif not all(walker.has(f"{side}_heel") for side in SIDES):
        yield "Without heels, ankle angles are not measured."


def _stride_notes(strides: Sequence[Stride], broken: int) -> Iterator[str]:
    kept = [stride for stride in strides if not stride.excluded]
    if len(kept) < len(strides):
        yield f"Strides that were excluded by hand are left out of the means: {len(strides) - len(kept)}."
    if 0 < len(steady := [stride for stride in kept if not stride.halting]) < len(kept):
        yield f"Strides that slow to a stand or start from one are left out of the means: {len(kept) - len(steady)}."
        kept = steady
    turning = sum(stride.turning for stride in kept)
    if broken:
        yield f"Spans between strikes that hold a gap, a pause or a missed step are not strides: {broken} left out."
    if not strides:
        yield "There is no complete stride (two strikes of one foot, with no gap), so stride measures are missing."
    elif kept and turning == len(kept):
        yield "No stride is straight, so the means are those of turning strides."
    elif turning:
        yield f"Turning strides are left out of the means: {turning} of {len(strides)}."


def _looks_slowed(walker: Walker, strides: Sequence[Stride]) -> bool:
    """Slow motion may play too few frames a second for strides. Then the whole steps tell."""
    swings = [stride.parameters["swing_time"] for stride in strides]
    steps = [float(walker.times[own.last] - walker.times[own.first]) for own in walker.steps[1:-1]]
    swings = swings or [_SWING_PER_STEP * step for step in steps]
    return bool(swings) and all(swing > _LONGEST_TRUE_SWING for swing in swings)
