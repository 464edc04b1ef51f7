"""`Motion`: named joints over time. Nothing that reads one asks where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ambulo.core.arrays import Bools, Floats, Ints, frozen

Side = Literal["left", "right"]
EventKind = Literal["foot_strike", "foot_off"]

SIDES: tuple[Side, Side] = ("left", "right")
LEFTWARD: dict[Side, int] = {"left": 1, "right": -1}  # the sign of a side along the body's y axis
_PAIRED = ("hip", "knee", "ankle", "heel", "toe", "shoulder", "elbow", "wrist")
JOINTS = (*(f"{side}_{part}" for part in _PAIRED for side in SIDES), "neck", "head")
JOINT_INDEX = {name: index for index, name in enumerate(JOINTS)}
RADIUS_95 = 1.61  # times `Motion.uncertainty`: the sphere that holds 95% of a round normal error
LEG_JOINTS = tuple(f"{side}_{part}" for side in SIDES for part in ("hip", "knee", "ankle"))


class Event(NamedTuple):
    time: float  # seconds
    side: Side
    kind: EventKind


@dataclass(frozen=True, eq=False)
class Surface:
    """A fitted body's skin: ellipsoids, and links that each stand for the convex hull of two of them."""

    centres: Floats  # (frames, ellipsoids, 3) metres; NaN where the body was not tracked
    axes: Floats  # (frames, ellipsoids, 3, 3) metres; each column is a semi-axis in the world frame
    links: Ints  # (links, 2) indices of ellipsoids
    parts: tuple[str, ...]  # for each link, such as "left_thigh" or "trunk"

    def __post_init__(self) -> None:
        for name, dtype in (("centres", np.float32), ("axes", np.float32), ("links", np.int64)):
            object.__setattr__(self, name, frozen(getattr(self, name), dtype))
        if self.centres.ndim != 3 or self.centres.shape[2] != 3 or self.axes.shape != (*self.centres.shape, 3):
            raise ValueError(f"centres {self.centres.shape} and axes {self.axes.shape} do not describe ellipsoids")
        in_range = np.all((self.links >= 0) & (self.links < self.centres.shape[1]))
        if self.links.shape != (len(self.parts), 2) or not in_range:
            raise ValueError("each link needs a part and two of the ellipsoids")


@dataclass(frozen=True, eq=False)
class Motion:
    """One person's joints over time, in metres, in a right-handed world with Z up. NaN marks what is unknown.

    `heel` is the back of the heel and `toe` lies over the ball of the foot, at one height above the sole, like the
    usual skin markers. `neck` is the base of the neck and `head` the middle of the skull.
    """

    times: Floats  # (frames,) seconds on the input's own clock
    positions: Floats  # (frames, len(JOINTS), 3)
    uncertainty: Floats | None = None  # (frames, len(JOINTS)) root-mean-square position error, metres
    interpolated: Bools | None = None  # (frames, len(JOINTS)) true where a short gap was filled
    # Segment name -> (frames, 3, 3) world_from_segment, with x forward, y left and z up when standing. A source gives
    # only the segments whose whole orientation it measures.
    rotations: Mapping[str, Floats] = field(default_factory=dict)
    shape: Mapping[str, float] = field(default_factory=dict)  # "stature", "thigh_girth"... in metres, as measured
    surface: Surface | None = None
    events: tuple[Event, ...] = ()  # labelled by the source; empty where they have to be detected
    has_floor: bool = True  # the floor is the plane Z = 0
    has_travel: bool = True  # the frame is fixed to the room, not to a sensor that follows the walker
    notes: tuple[str, ...] = ()  # sentences on all that was corrected or left out

    def __post_init__(self) -> None:
        object.__setattr__(self, "times", frozen(self.times))
        if self.times.ndim != 1 or not np.isfinite(self.times).all() or not np.all(np.diff(self.times) > 0):
            raise ValueError("times must increase and be one-dimensional")
        per_joint = (len(self.times), len(JOINTS))
        for name, dtype, shape in (
            ("positions", np.float64, (*per_joint, 3)),
            ("uncertainty", np.float64, per_joint),
            ("interpolated", np.bool_, per_joint),
        ):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _checked(name, frozen(getattr(self, name), dtype), shape))
        turns = {name: _checked(name, frozen(turn), (len(self.times), 3, 3)) for name, turn in self.rotations.items()}
        object.__setattr__(self, "rotations", turns)
        if self.surface is not None and len(self.surface.centres) != len(self.times):
            raise ValueError(f"the surface has {len(self.surface.centres)} frames, the motion {len(self.times)}")

    def joint(self, name: str) -> Floats:
        """One joint's path, (frames, 3)."""
        return self.positions[:, JOINT_INDEX[name]]

    @property
    def rate(self) -> float:
        """The usual number of frames a second; NaN for a single frame."""
        return float(1 / np.median(np.diff(self.times))) if len(self.times) > 1 else float("nan")


def _checked(name: str, array: Floats, shape: tuple[int, ...]) -> Floats:
    if array.shape != shape:
        raise ValueError(f"{name} must be {shape}, got {array.shape}")
    return array
