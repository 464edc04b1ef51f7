"""Print the errors of gait measures, and how often their 95% intervals hold the truth, as Markdown.

python benchmarks/gait_accuracy.py [--people 12] [--film] [--c3d FOLDER] [--suite SUITE RESULTS]...
"""

import argparse
import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import ezc3d
import numpy as np

from ambulo.body import JOINT_INDEX, JOINTS, SIDES, Event, Motion
from ambulo.body.motion import RADIUS_95
from ambulo.core.arrays import Floats
from ambulo.core.series import sample
from ambulo.gait import ANGLE_COLUMNS, ANGLES, EXTREMES, MEASURES, Gait, Stride, analyze_gait
from ambulo.gait.angles import joint_angles
from ambulo.gait.timeline import SAME_EVENT, nearest_events
from ambulo.gait.walker import OTHER, follow
from ambulo.mocap import read_motion
from ambulo.pipeline import load_walk
from ambulo.simulation import TrueStride, Walk, WalkOptions, film, make_person

EDGE = 0.12  # seconds at each end of a recording in which events are not scored
NOISE = 0.005  # metres
LOADED = 20  # newtons on a force plate
SMALL_UNITS = {"m": ("mm", 1000), "s": ("ms", 1000), "m/s": ("mm/s", 1000), "%": ("% of the stride", 1)}
EVENT_ROWS = {"foot_strike": "Foot strike (ms)", "foot_off": "Foot off (ms)"}
MISSED, EXTRA = "Events missed", "Extra events"
JOINT_ROWS = {name: f"{name.rpartition('_')[2].title()} (mm)" for name in JOINTS}
ANGLE_ROWS = {name: f"{angle.label} (°)" for name, angle in ANGLES.items()}


class Score(NamedTuple):
    row: str
    error: float  # in the row's unit: the measured less the true
    margin: float = math.nan
    of_mean: bool = False


Scores = Iterator[Score]
Truth = tuple[Stride, Mapping[str, float]]  # a stride that was found, and its true measures


def exact_joints(walk: Walk) -> Motion:
    return walk.motion


def noisy_joints(walk: Walk) -> Motion:
    """Positions alone at 25 fps, with independent noise on every coordinate."""
    motion = walk.motion_at(np.arange(0, walk.motion.times[-1], 1 / 25))
    noise = np.random.default_rng(walk.person.seed).normal(0, NOISE, motion.positions.shape)
    return Motion(motion.times, motion.positions + noise)


def filmed_joints(walk: Walk) -> Motion:
    with tempfile.TemporaryDirectory() as folder:
        return load_walk(film(walk, Path(folder) / "trial", seed=walk.person.seed)).motion


def measure_row(name: str) -> tuple[str, float]:
    """The row's title, and the factor from a value in memory to its unit."""
    measure = MEASURES[name]
    unit, factor = SMALL_UNITS.get(measure.unit, (measure.unit, measure.in_unit(1.0)))
    return f"{measure.label} ({unit})", factor


def event_scores(gait: Gait, true: Sequence[Event], *, complete: bool = True) -> Scores:
    """Unless `true` is complete from its first event to its last, no event counts as extra."""
    first, last = max(gait.times[0] + EDGE, true[0].time), min(gait.times[-1] - EDGE, true[-1].time)
    pairs = {own: found for own, found in nearest_events(true, gait.events) if abs(own.time - found.time) <= SAME_EVENT}
    for own in (own for own in true if first <= own.time <= last):
        yield Score(MISSED, own not in pairs)
        if found := pairs.get(own):
            margin = gait.event_uncertainties[found].margin
            yield Score(EVENT_ROWS[own.kind], 1000 * (found.time - own.time), 1000 * margin)
    if complete:
        yield Score(EXTRA, sum(first <= event.time <= last for event in set(gait.events) - set(pairs.values())))


def stride_scores(truths: Sequence[Truth]) -> Scores:
    """Each stride's measures, and each side's means."""
    for name in MEASURES:
        row, factor = measure_row(name)
        errors = {stride: stride.measure(name) - true.get(name, math.nan) for stride, true in truths}
        errors = {stride: error for stride, error in errors.items() if math.isfinite(error)}
        yield from (Score(row, factor * error, factor * stride.margin(name)) for stride, error in errors.items())
        scored = Gait(np.empty(0), {}, strides=tuple(errors))
        for side in (side for side in SIDES if scored.averaged_strides(side)):
            error = float(np.mean([errors[stride] for stride in scored.averaged_strides(side)]))
            yield Score(row, factor * error, factor * scored.margin(name, side), of_mean=True)


def joint_scores(motion: Motion, true_positions: Floats) -> Scores:
    if motion.uncertainty is not None:
        errors = 1000 * np.linalg.norm(motion.positions - true_positions, axis=2)
        for (frame, joint), error in np.ndenumerate(errors):
            yield Score(JOINT_ROWS[JOINTS[joint]], error, 1000 * RADIUS_95 * motion.uncertainty[frame, joint])


def matched(gait: Gait, reference: Gait, names: Iterable[str]) -> list[Truth]:
    return [
        (stride, {name: true.measure(name) for name in names})
        for true in reference.strides
        for stride in gait.strides
        if stride.side == true.side and abs(stride.start - true.start) < SAME_EVENT
    ]


def true_parameters(stride: TrueStride, events: Sequence[Event]) -> dict[str, float]:
    other = {e.kind: e.time for e in events if e.side == OTHER[stride.side] and stride.start < e.time < stride.end}
    duration = stride.end - stride.start
    phases = {
        "stance": stride.foot_off - stride.start,
        "swing": stride.end - stride.foot_off,
        "double_support": other["foot_off"] - stride.start + stride.foot_off - other["foot_strike"],
    }
    return {
        "stride_length": stride.stride_length,
        "stride_time": duration,
        "speed": stride.stride_length / duration,
        "cadence": 120 / duration,
        "step_length": stride.step_length,
        "step_time": stride.end - other["foot_strike"],
        "step_width": stride.step_width,
        "foot_progression_angle": stride.foot_progression,
        "foot_clearance": stride.clearance,
        **{f"{phase}_time": time for phase, time in phases.items()},
        **{f"{phase}_percent": 100 * time / duration for phase, time in phases.items()},
    }


def angle_scores(gait: Gait, walk: Walk) -> Scores:
    """Against the same definitions on the true joints and rotations, in the true direction of a straight walk."""
    truth = walk.motion_at(gait.times)
    walker = replace(follow(truth), heading=np.full(len(gait.times), walk.options.heading))
    for column, series in joint_angles(walker, truth.rotations).items():
        if column in gait.angles:
            row = ANGLE_ROWS[ANGLE_COLUMNS[column].name]
            yield from (Score(row, error) for error in np.degrees(gait.angles[column] - series))


def walk_scores(walk: Walk, motion: Motion) -> Scores:
    gait = analyze_gait(motion)
    truths = []
    for stride, extremes in matched(gait, analyze_gait(walk.motion, events=walk.events), EXTREMES):
        true = min(walk.strides, key=lambda own: abs(own.start - stride.start))
        truths.append((stride, {**true_parameters(true, walk.events), **extremes}))
    yield from event_scores(gait, walk.events)
    yield from stride_scores(truths)
    yield from angle_scores(gait, walk)
    yield from joint_scores(motion, walk.motion_at(motion.times).positions)


def simulated_scores(people: int, observe: Callable[[Walk], Motion]) -> Scores:
    """Straight walks at each person's own speed, in any heading. Every third person limps."""
    for seed in range(people):
        limp = SIDES[seed % 2] if seed % 3 == 2 else None
        walk = Walk(make_person(seed), WalkOptions(duration=3.5, rate=100, heading=2.4 * seed, limp=limp))
        yield from walk_scores(walk, observe(walk))


def trial_scores(motion: Motion, truth_file: Path) -> Scores:
    """A walkbench trial. Where it has no labelled events, only the measures that hardly depend on them are scored."""
    truth, gait = dict(np.load(truth_file)), analyze_gait(motion)
    positions = np.full((len(truth["times"]), len(JOINTS), 3), np.nan)
    for name, path in zip(truth["joint_names"], truth["joints"].swapaxes(0, 1), strict=True):
        if name in JOINTS:
            positions[:, JOINT_INDEX[name]] = path
    columns = (truth.get(f"event_{name}", np.empty(0)).tolist() for name in ("times", "sides", "kinds"))
    labels = sorted(map(Event, *columns))
    reference = analyze_gait(Motion(truth["times"], positions), events=labels or gait.events)
    yield from event_scores(gait, labels) if labels else ()
    yield from stride_scores(matched(gait, reference, MEASURES if labels else ["step_width", *EXTREMES]))
    yield from joint_scores(motion, sample(truth["times"], positions, motion.times))


def suite_scores(suite: Path, results: Path) -> Scores:
    for truth_file in sorted((suite / "truth").glob("*.npz")):
        if (results / truth_file.stem).is_dir():
            yield from trial_scores(load_walk(results / truth_file.stem).motion, truth_file)


def plate_events(path: Path, motion: Motion) -> list[Event]:
    """When each force plate was first and last loaded, for a file in which one foot steps on each."""
    c3d, events = ezc3d.c3d(str(path)), []
    for label, force in zip(c3d["parameters"]["ANALOG"]["LABELS"]["value"], c3d["data"]["analogs"][0], strict=True):
        if label.startswith("Fz") and len(loaded := np.flatnonzero(np.abs(force) > LOADED)):
            strike, off = motion.times[0] + loaded[[0, -1]] / c3d["header"]["analogs"]["frame_rate"]
            side = min(motion.events, key=lambda event: abs(event.time - strike)).side
            events += [Event(strike, side, "foot_strike"), Event(off, side, "foot_off")]
    return sorted(events)


def marker_columns(folder: Path) -> dict[str, list[Score]]:
    labels, plates, labels_by_plates = [], [], []
    for path in sorted(path for path in folder.iterdir() if path.suffix.lower() == ".c3d"):
        if (motion := read_motion(path)).events:
            gait, labelled = analyze_gait(replace(motion, events=())), analyze_gait(motion)
            labels += [*event_scores(gait, motion.events), *stride_scores(matched(gait, labelled, MEASURES))]
            if true := plate_events(path, motion):
                plates += event_scores(gait, true, complete=False)
                labels_by_plates += event_scores(labelled, true, complete=False)
    return {"Markers": labels, "Markers, against plates": plates, "Labels, against plates": labels_by_plates}


def error_text(scores: Sequence[Score]) -> str:
    errors = [score.error for score in scores]
    if scores[0].row in (MISSED, EXTRA):
        return f"{sum(errors)} of {len(errors)}" if scores[0].row == MISSED else f"{sum(errors)}"
    split = f" ({np.mean(errors):+.0f} ± {np.std(errors):.0f})" if scores[0].row in EVENT_ROWS.values() else ""
    return f"{np.abs(errors).mean():.1f}{split}"


def coverage_text(scores: Sequence[Score]) -> str:
    stated = [score for score in scores if math.isfinite(score.margin)]
    if not stated:
        return ""
    held = np.mean([abs(score.error) <= score.margin for score in stated])
    margin = float(np.median([score.margin for score in stated]))
    return f"{100 * held:.0f}% (±{margin:.{int(margin < 10)}f})"


def print_table(
    title: str,
    rows: Iterable[str],
    columns: Mapping[str, Sequence[Score]],
    text: Callable[[Sequence[Score]], str],
    *,
    of_means: bool = False,
) -> None:
    cells: dict[tuple[str, str], list[Score]] = defaultdict(list)
    for column, scores in columns.items():
        for score in (score for score in scores if math.isfinite(score.error) and score.of_mean == of_means):
            cells[score.row, column].append(score)
    print(f"| {title} | {' | '.join(columns)} |\n| --- |{' ---: |' * len(columns)}")
    for row in dict.fromkeys(rows):
        if any(texts := [text(cells[row, column]) if cells[row, column] else "" for column in columns]):
            print(f"| {row} | {' | '.join(texts)} |")
    print()


def print_tables(columns: Mapping[str, Sequence[Score]]) -> None:
    events, measures = EVENT_ROWS.values(), [measure_row(name)[0] for name in MEASURES]
    rows = [*events, MISSED, EXTRA, *measures, *ANGLE_ROWS.values()]
    print_table("Mean absolute error (bias ± scatter)", rows, columns, error_text)
    print_table("Coverage (median margin)", [*events, *measures, *JOINT_ROWS.values()], columns, coverage_text)
    print_table("The same, of each side's mean", measures, columns, coverage_text, of_means=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--people", type=int, default=12, help="how many simulated people walk")
    parser.add_argument("--film", action="store_true", help="also film each walk and track it")
    parser.add_argument("--c3d", type=Path, metavar="FOLDER", help="C3D files; those without events are passed over")
    parser.add_argument(
        "--suite", type=Path, nargs=2, action="append", default=[], metavar=("SUITE", "RESULTS"), help="of walkbench"
    )
    arguments = parser.parse_args()
    sources = {"True joints, 100 Hz": exact_joints, "25 fps, 5 mm noise": noisy_joints}
    if arguments.film:
        sources["Filmed and tracked"] = filmed_joints
    columns = {name: list(simulated_scores(arguments.people, source)) for name, source in sources.items()}
    columns |= {suite.name: list(suite_scores(suite, results)) for suite, results in arguments.suite}
    print_tables(columns | (marker_columns(arguments.c3d) if arguments.c3d else {}))


if __name__ == "__main__":
    main()
