"""The plan of a walk: when and where each foot lands, and how each step is taken."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from ambulo.body import SIDES, Side
from ambulo.core.arrays import Floats
from ambulo.core.limits import MAX_FRAME_RATE, MAX_FRAMES
from ambulo.simulation.geometry import Curve, ease, level
from ambulo.simulation.person import Habit, Person, draw

Style = Literal["normal", "shuffle", "high_steps", "standing"]

STANDING_KNEE = math.radians(5)
MAX_DURATION = 3600  # seconds
_PACES = (0.25, 1.5)  # the slowest and fastest walk, as shares of the person's own speed
_UNSEEN = 4.0  # seconds of walking before and after the recording, unless the person stands there
_TURN_LENGTH = 2.2  # leg lengths walked during a turn back
_LEAD = 0.47  # how far ahead of the pelvis a foot lands, as a share of the step
_PATH_STEP = 0.01  # metres
# From one occasion to the next: the standard deviation of a habit, as a share of it.
_VARIATION = {"cadence": 0.015, "stride_length": 0.015, "step_width": 0.05, "toe_out": 0.06, "clearance": 0.05}
_VARIATION |= {"knee_loading": 0.04, "knee_swing": 0.012, "arm_swing": 0.1, "elbow_flexion": 0.06, "trunk_lean": 0.15}
_VARIATION |= {"pelvis_rotation": 0.07, "pelvis_obliquity": 0.05, "trunk_sway": 0.1, "pelvis_sway": 0.07}
_STYLES: dict[Style, dict[str, float]] = {  # factors on a person's habit
    "shuffle": {"stride_length": 0.42, "cadence": 0.9, "stance_share": 1.12, "clearance": 0.45, "strike_pitch": 0.4}
    | {"knee_strike": 2.5, "knee_loading": 1.3, "knee_stance": 2.5, "knee_swing": 0.85, "arm_swing": 0.5},
    "high_steps": {"stride_length": 0.7, "cadence": 0.72, "clearance": 14, "strike_pitch": 0.5, "knee_strike": 1.8}
    | {"knee_swing": 1.15, "arm_swing": 1.8, "elbow_flexion": 1.5},
}


@dataclass(frozen=True, kw_only=True)
class WalkOptions:
    duration: float = 4.0  # seconds, standing included
    rate: float = 50.0  # of the true motion
    speed: float | None = None  # m/s; by default the person's own
    heading: float = 0.0  # at time 0: radians from the X axis towards the Y axis
    start: tuple[float, float] | None = None  # the place at time 0; by default the path is centred on the origin
    curvature: float = 0.0  # 1 / radius in metres; positive turns left
    turn_back: float | None = None  # the time at which a half turn to the left begins
    style: Style = "normal"
    limp: Side | None = None
    treadmill: bool = False
    stand_before: float = 0.0  # seconds
    stand_after: float = 0.0  # seconds, or up to a step more

    def __post_init__(self) -> None:
        numbers = (self.heading, self.turn_back or 0, *(self.start or ()))
        stands = self.stand_before or self.stand_after
        for holds, demand in (
            (0 < self.duration <= MAX_DURATION, f"duration must be above 0 and at most {MAX_DURATION} s"),
            (0 < self.rate <= MAX_FRAME_RATE, f"rate must be above 0 and at most {MAX_FRAME_RATE} Hz"),
            (self.duration * self.rate <= MAX_FRAMES, f"a walk may have at most {MAX_FRAMES:,} frames"),
            (all(map(math.isfinite, numbers)), "heading, start and turn_back must be finite"),
            (abs(self.curvature) <= 1, "curvature must be from -1 to 1 per metre"),
            (not (self.curvature and self.turn_back is not None), "give either curvature or turn_back"),
            (self.style in get_args(Style), f"style must be one of {', '.join(get_args(Style))}"),
            (self.limp in (None, *SIDES), "limp must be left, right or None"),
            (self.stand_before >= 0 and self.stand_after >= 0, "stand_before and stand_after cannot be negative"),
            (
                not stands or self.stand_before + self.stand_after + 2 <= self.duration,
                "standing must leave 2 s to walk",
            ),
            (
                not (self.treadmill and (stands or self.curvature or self.turn_back is not None)),
                "a treadmill walk is straight, with no standing",
            ),
        ):
            if not holds:
                raise ValueError(demand)


@dataclass(frozen=True, eq=False)
class Path:
    """The line that the body follows over the floor, by the distance along it."""

    distances: Floats  # (points,)
    headings: Floats  # (points,)
    places: Floats  # (points, 3)

    def heading(self, distances: Floats) -> Floats:
        return np.interp(distances, self.distances, self.headings)

    def place(self, distances: Floats, leftward: Floats) -> Floats:
        centre = np.stack([np.interp(distances, self.distances, axis) for axis in self.places.T], axis=-1)
        return np.asarray(centre + leftward[..., None] * level(self.heading(distances) + np.pi / 2))


@dataclass(frozen=True, eq=False)
class Plan:
    """Every walk starts and ends with the feet side by side, if need be outside the recording.

    Arrays have an entry for each footprint. The first two are those of the opening stand, and feet alternate.
    """

    habit: Habit  # on this occasion
    limp: float  # 1 for left, -1 for right, 0 for none
    belt: Floats  # (3,) the velocity of the floor
    path: Path
    progress: Curve  # time -> the pelvis's distance along the path
    sides: Floats  # 1 for left, -1 for right
    strikes: Floats  # seconds
    step_times: Floats  # until the other foot strikes
    heel_offs: Floats  # seconds
    offs: Floats  # seconds; when the toes leave
    places: Floats  # (prints, 3) the point of the floor below the ankle of the flat foot
    yaws: Floats  # radians from the X axis to the foot's
    vigours: Floats  # the length of the step on to this print, as a share of a normal one
    pushes: Floats  # likewise of the step that the other foot takes from it, and at most 1
    strike_pitches: Floats
    off_pitches: Floats
    knee_loadings: Floats
    knee_swings: Floats  # of the swing that ends on this print
    clearances: Floats  # likewise
    arm_swings: Floats


def plan_walk(person: Person, options: WalkOptions, seed: int) -> Plan:
    random = np.random.default_rng([person.seed, seed, 2])
    habit = _habit_today(person.habit, options, random)
    limp = {None: 0.0, "left": 1.0, "right": -1.0}[options.limp]
    sides, strikes = _timing(habit, options, limp, random)
    distances, turn_start = _distances(person, habit, options, sides, strikes, limp, random)
    lengths = np.diff(distances, prepend=0)
    progress = Curve.through(strikes, distances - _LEAD * lengths)
    path = _path(options, progress, turn_start, _TURN_LENGTH * person.body.leg)

    def varied(mean: float, spread: float) -> Floats:
        return mean * (1 + spread * _noise(random, len(sides)))

    sore = sides == limp
    vigours = lengths / (0.83 * person.body.leg)
    pushes = np.minimum(np.roll(vigours, -1), 1)
    carried = np.minimum(vigours + np.roll(vigours, 1), 2) / 2  # by the whole swing
    widths = habit.step_width / 2 * np.r_[1.3, 1.3, varied(1, 0.15)[2:-2], 1.3, 1.3]
    toe_outs = habit.toe_out * (1 + sides * habit.toe_out_asymmetry) + np.radians(1.2) * _noise(random, len(sides))
    step_times = np.diff(strikes, append=strikes[-1] + 60 / habit.cadence)
    doubles = varied((habit.stance_share - 0.5) * 120 / habit.cadence, 0.04)
    heel_offs, offs = strikes + step_times * (1 - 0.45 * pushes), strikes + step_times + doubles
    heel_offs[-2:], offs[-2:] = strikes[-1] + 9, strikes[-1] + 10  # the last two prints are never left
    knee_swings = varied(habit.knee_swing, 0.015) * (1 + sides * habit.knee_asymmetry) * (1 - 0.3 * sore)
    return Plan(
        habit=habit,
        limp=limp,
        belt=-level(np.array(options.heading)) * habit.stride_length * habit.cadence / 120 * options.treadmill,
        path=path,
        progress=progress,
        sides=sides,
        strikes=strikes,
        step_times=step_times,
        heel_offs=heel_offs,
        offs=offs,
        places=path.place(distances, sides * widths),
        yaws=path.heading(distances) + sides * toe_outs,
        vigours=vigours,
        pushes=pushes,
        strike_pitches=varied(habit.strike_pitch, 0.04) * vigours * (1 - 0.3 * sore),
        off_pitches=varied(habit.off_pitch, 0.02) * np.maximum(pushes * (1 - 0.4 * sore), 0.3),
        knee_loadings=varied(habit.knee_loading, 0.05) * (1 - 0.2 * sore),
        knee_swings=knee_swings * (0.6 + 0.4 * carried),
        clearances=varied(habit.clearance, 0.12),
        arm_swings=varied(habit.arm_swing, 0.08),
    )


def _noise(random: np.random.Generator, count: int) -> Floats:
    return np.clip(random.standard_normal(count), -2.5, 2.5)


def _scaled(habit: Habit, factors: dict[str, float]) -> Habit:
    return replace(habit, **{name: getattr(habit, name) * factor for name, factor in factors.items()})


def _habit_today(habit: Habit, options: WalkOptions, random: np.random.Generator) -> Habit:
    habit = _scaled(habit, {name: draw(random, 1, spread) for name, spread in _VARIATION.items()})
    habit = _scaled(habit, _STYLES.get(options.style, {}))
    if options.style == "shuffle":
        habit = replace(habit, trunk_lean=habit.trunk_lean + math.radians(9))
    if options.limp:
        habit = _scaled(habit, {"stride_length": 0.8, "cadence": 0.88})
    if options.speed is None:
        return habit
    own = habit.stride_length * habit.cadence / 120
    pace = options.speed / own
    if not _PACES[0] <= pace <= _PACES[1]:
        raise ValueError(f"speed must be from {_PACES[0] * own:.2f} to {_PACES[1] * own:.2f} m/s for this walker")
    stride_power = 0.5 if pace < 1 else 0.4  # near the legs' reach, more of the speed comes from cadence
    powers = {"stride_length": stride_power, "cadence": 1 - stride_power, "stance_share": -0.09}
    return _scaled(habit, {name: pace**power for name, power in powers.items()})


def _timing(habit: Habit, options: WalkOptions, limp: float, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The side and the time of each strike."""
    step = 60 / habit.cadence
    begin = options.stand_before or -_UNSEEN - random.uniform(0, 2 * step)
    if options.style == "standing":
        begin = options.duration + _UNSEEN
    end = options.duration - options.stand_after if options.stand_after else options.duration + _UNSEEN + 2 * step
    count = max(5, int((end - begin) / step) + 6)
    sides = (-1.0) ** (np.arange(count) + random.integers(2))
    # A limping person hurries off the sore leg, so the step that ends on it is the longer in time.
    steps = step * (1 + sides * (habit.time_asymmetry + 0.12 * limp))
    strikes = np.cumsum(steps) + 0.014 * step * _noise(random, count)
    strikes += begin - strikes[1]
    kept = max(4, int(np.searchsorted(strikes, end)))
    return sides[:kept], strikes[:kept]


def _distances(
    person: Person,
    habit: Habit,
    options: WalkOptions,
    sides: Floats,
    strikes: Floats,
    limp: float,
    random: np.random.Generator,
) -> tuple[Floats, float]:
    """How far along the path each print lies, and where the turn back begins."""
    lengths = habit.stride_length / 2 * (1 + sides * (habit.length_asymmetry + 0.1 * limp))
    lengths *= 1 + 0.016 * np.diff(_noise(random, len(sides) + 1))  # steps make up for one another: no drift
    lengths *= 1 - 0.15 * abs(options.curvature)
    lengths[[2, -2]] *= 0.8
    lengths[[0, 1, -1]] = 0
    turn_start = math.inf
    if options.turn_back is not None:
        turn_start = float(np.interp(options.turn_back, strikes, np.cumsum(lengths) - _LEAD * lengths))
        turn_length, reached = _TURN_LENGTH * person.body.leg, 0.0
        for step, length in enumerate(lengths):
            from_middle = abs(reached + length / 2 - turn_start - turn_length / 2) / turn_length
            lengths[step] = min(length, person.body.leg * max(0.45, 0.1 + from_middle))
            reached += lengths[step]
    return np.cumsum(lengths), turn_start


def _path(options: WalkOptions, progress: Curve, turn_start: float, turn_length: float) -> Path:
    """`turn_start` and `turn_length` are metres along the path."""
    distances = np.arange(0, progress.values[-1] + 2 * _PATH_STEP, _PATH_STEP)
    first, last = progress(np.array([0, 0 if options.treadmill else options.duration]))
    headings = options.curvature * distances + np.pi * ease((distances - turn_start) / turn_length)
    headings += options.heading - np.interp(first, distances, headings)
    moves = level((headings[1:] + headings[:-1]) / 2) * _PATH_STEP
    path = Path(distances, headings, np.cumsum(np.r_[np.zeros((1, 3)), moves], axis=0))
    walked = path.place(np.linspace(first, last, 50), np.zeros(50))
    middle = (walked.min(axis=0) + walked.max(axis=0)) / 2
    return replace(path, places=path.places + (-middle if options.start is None else (*options.start, 0) - walked[0]))
