"""A seeded walk, with its true motion, events and strides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ambulo.body import JOINTS, LEFTWARD, SIDES, Event, Motion, Side
from ambulo.core.arrays import Floats
from ambulo.core.series import unit_vectors
from ambulo.simulation.geometry import level
from ambulo.simulation.legs import Legs
from ambulo.simulation.person import Person
from ambulo.simulation.plan import WalkOptions, plan_walk
from ambulo.simulation.trunk import HEAD_CENTRE, Segment, Trunk

_MARKER_HEIGHT = 0.4  # of the heel and toe joints above the sole, as a share of the ankle's height
_JOINT_ORIGINS = {"hip": "thigh", "knee": "shin", "ankle": "foot", "shoulder": "upper_arm", "elbow": "forearm"}


@dataclass(frozen=True)
class TrueStride:
    """One foot's strike to its next. Lengths are between the ankles of the flat feet, on a treadmill over the belt."""

    side: Side
    start: float
    foot_off: float
    end: float
    stride_length: float
    step_length: float  # from the other foot's print to this stride's last, along the stride
    step_width: float  # of the other foot's print from the line of the stride
    foot_progression: float  # radians from the stride's direction to the foot on its first print; toes out is positive
    clearance: float  # the least height of the forefoot's sole from 35 to 70% of the swing


class Walk:
    """One walk of one person. The same person, options and seed give the same walk; another seed, another occasion."""

    def __init__(self, person: Person, options: WalkOptions | None = None, *, seed: int = 0) -> None:
        self.person, self.options, self.seed = person, options or WalkOptions(), seed
        self._plan = plan_walk(person, self.options, seed)
        self._trunk = Trunk(person.body, self._plan)
        self._legs = Legs(person.body, self._plan, self._trunk)

    @cached_property
    def motion(self) -> Motion:
        """The truth at the rate of the options. Its `events` are empty, so that they have to be detected."""
        return self.motion_at(frame_times(self.options.duration, self.options.rate))

    def motion_at(self, times: Floats) -> Motion:
        """The truth at any times (frames,), such as those of a tracker's result."""
        body, segments = self.person.body, self.segments_at(times)
        joints = {"neck": segments["head"].origin, "head": segments["head"].point(*body.head * np.array(HEAD_CENTRE))}
        below = (_MARKER_HEIGHT - 1) * body.ankle_height
        for side in SIDES:
            joints |= {f"{side}_{joint}": segments[f"{side}_{part}"].origin for joint, part in _JOINT_ORIGINS.items()}
            joints[f"{side}_heel"] = segments[f"{side}_foot"].point(-body.heel, 0, below)
            joints[f"{side}_toe"] = segments[f"{side}_foot"].point(body.ball, 0, below)
            joints[f"{side}_wrist"] = segments[f"{side}_forearm"].point(0, 0, -body.forearm)
        positions = np.stack([joints[name] for name in JOINTS], axis=1)
        rotations = {name: segment.rotation for name, segment in segments.items()}
        return Motion(times, positions, rotations=rotations, shape=body.shape)

    def segments_at(self, times: Floats) -> dict[str, Segment]:
        times = np.asarray(times, np.float64)
        pelvis = self._legs.pelvis(times)
        segments = {"pelvis": pelvis, **self._trunk.above(pelvis, times)}
        for side, sign in LEFTWARD.items():
            segments |= {f"{side}_{name}": part for name, part in self._legs.leg(sign, times, pelvis).items()}
        carried = times[:, None] * self._plan.belt
        return {name: Segment(origin + carried, turn) for name, (origin, turn) in segments.items()}

    @cached_property
    def events(self) -> tuple[Event, ...]:
        """Each first touch of a heel and last touch of a toe within the span of `motion`, in order."""
        plan, last = self._plan, self.motion.times[-1]
        events = [Event(float(plan.strikes[n]), self._side(n), "foot_strike") for n in range(2, len(plan.strikes))]
        events += [Event(float(off), self._side(n), "foot_off") for n, off in enumerate(plan.offs[:-2])]
        return tuple(sorted(event for event in events if 0 <= event.time <= last))

    @cached_property
    def strides(self) -> tuple[TrueStride, ...]:
        """The strides that lie whole within the span of `motion`, in order."""
        plan = self._plan
        firsts = 2 + np.flatnonzero((plan.strikes[2:-2] >= 0) & (plan.strikes[4:] <= self.motion.times[-1]))
        return tuple(map(self._stride, firsts.tolist(), self._legs.clearances(firsts + 2).tolist()))

    def _side(self, footprint: int) -> Side:
        return "left" if self._plan.sides[footprint] > 0 else "right"

    def _stride(self, first: int, clearance: float) -> TrueStride:
        plan, sign = self._plan, self._plan.sides[first]
        start, other, end = plan.places[first : first + 3]
        along, facing = unit_vectors(end - start), level(plan.yaws[first])
        outward = sign * np.array([-along[1], along[0], 0])
        return TrueStride(
            side=self._side(first),
            start=float(plan.strikes[first]),
            foot_off=float(plan.offs[first]),
            end=float(plan.strikes[first + 2]),
            stride_length=float((end - start) @ along),
            step_length=float((end - other) @ along),
            step_width=float((end - other) @ outward),
            foot_progression=float(np.arctan2(facing @ outward, facing @ along)),
            clearance=clearance,
        )


def frame_times(duration: float, rate: float) -> Floats:
    return np.arange(max(1, round(duration * rate))) / rate
