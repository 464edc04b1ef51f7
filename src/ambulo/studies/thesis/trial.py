"""All that the study needs of one trial. The trial is carved once, and the thesis's trackers follow one cycle of it."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError, UnusableWalkError
from ambulo.core.work import Work
from ambulo.gait import analyze_gait
from ambulo.hull.damage import corrupt, occlude
from ambulo.hull.measures import hull_measures
from ambulo.hull.period import Cycle, find_cycle
from ambulo.hull.walker_hull import WalkerHull, isolate_walker
from ambulo.pipeline.inputs import is_footage, observe
from ambulo.pipeline.settings import Settings
from ambulo.recognition import DEFAULT_METHOD, MATCHERS, Sample
from ambulo.recognition.copies import ankle_gaps
from ambulo.recognition.thesis.features import Features, hull_features, leg_features
from ambulo.tracking import ContourTracker, CylinderTracker, GeneticTracker, MarionetteTracker, Observations
from ambulo.tracking.cylinders import LITERAL_CYLINDERS
from ambulo.tracking.cylinders.model import Legs, Poses

Value = TypeVar("Value")

AZIMUTHS = tuple(range(0, 180, 15))  # degrees
DAMAGE = {"strips": corrupt, "cuboids": occlude}
DAMAGE_HEIGHTS = (5, 10, 15)  # centimetres, which are the thesis's voxels
CYLINDERS = CylinderTracker()
_GENETIC: dict[str, dict[str, Any]] = {"set1": {}, "set2": {"variables": "SET2"}, "pelvis": {"pelvis_rotation": True}}
_TRACKED_MARGIN, DAMAGED_MARGIN = 0.15, 0.5  # seconds on each side of the cycle; the latter must show it again


class Record:
    """Arrays under names such as `marionette/left_shin_frontal`: a version of the walk, and a feature of it."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.arrays = dict(arrays)

    def __getitem__(self, version: str) -> Features:
        prefix = f"{version}/"
        return {name.removeprefix(prefix): values for name, values in self.arrays.items() if name.startswith(prefix)}

    def __setitem__(self, version: str, features: Mapping[str, ArrayLike]) -> None:
        self.arrays |= {f"{version}/{name}": np.asarray(values) for name, values in features.items()}

    @contextmanager
    def attempt(self, version: str) -> Iterator[None]:
        """A version that fails is listed, and the others go on."""
        try:
            yield
        except UnusableWalkError as error:
            self["failed"] = {version: str(error)}

    def timed(self, name: str, frames: int, task: Callable[[], Value]) -> Value:
        start, value = time.thread_time(), task()
        self["seconds"] = {name: (time.thread_time() - start) / frames}
        return value


def the_walker(source: Path, settings: Settings, work: Work) -> Observations:
    """The one person in a trial who makes a full cycle."""
    if not is_footage(source):
        raise InputError(source, "has no voxels; this study needs a trial folder or a voxel sequence")
    walkers, refusals = [], []
    for person in observe(source, settings, work).each_person(work):
        try:
            find_cycle(person.hull(work))
            walkers.append(person)
        except UnusableWalkError as error:
            refusals.append(error)
    if len(walkers) > 1:
        raise InputError(source, f"holds {len(walkers)} walkers, and a row of a manifest names one person")
    if not walkers:
        raise refusals[0]
    return walkers[0]


def tracked_part(hull: WalkerHull) -> tuple[WalkerHull, Cycle]:
    cycle = find_cycle(hull)
    return hull.during(cycle.frames(hull.times, _TRACKED_MARGIN)), cycle


def damage_seed(fingerprint: str, seed: int = 0) -> int:
    """Each recording is damaged in places of its own."""
    return seed + int(fingerprint[:12], 16)


def measure_trial(walker: Observations, seed: int, fingerprint: str, work: Work) -> Record:
    hull, record = walker.hull(work), Record({})
    measures = hull_measures(hull, AZIMUTHS)
    record["hull"] = _compact(hull_features(measures))
    _track(record, hull, seed, replace(work, jobs=1))  # in this thread, whose time is taken
    with record.attempt("contour"):
        motion = ContourTracker().track(walker, work)
        record["contour"] = leg_features(motion, measures["cycle"])
        signature = MATCHERS[DEFAULT_METHOD].describe(Sample(motion, analyze_gait(motion)))
        record["default"] = {"traits": signature.traits, "rows": signature.rows, "ankle_gaps": ankle_gaps(motion)}
    near = hull.during(Cycle(*measures["cycle"]).frames(hull.times, DAMAGED_MARGIN))
    for kind, damage in DAMAGE.items():
        for height in DAMAGE_HEIGHTS:
            with record.attempt(f"{kind} of {height} cm"):
                damaged = isolate_walker(damage(near, height / 100, seed=damage_seed(fingerprint, seed)))
                record[f"{kind}{height}"] = _compact(hull_features(hull_measures(damaged)))
                part, cycle = tracked_part(damaged)
                record[f"{kind}{height}"] = leg_features(CYLINDERS.follow(part, work), np.array(cycle))
    return record


def _track(record: Record, hull: WalkerHull, seed: int, work: Work) -> None:
    part, cycle = tracked_part(hull)
    legs, frames, span = CYLINDERS.legs(part), len(part.times), np.array(cycle)
    record["seconds"] = {"cycle_frames": len(hull.times[cycle.frames(hull.times)])}
    start = record.timed("cylinders", frames, lambda: CYLINDERS.fit(legs, work))
    fits = {"cylinders": start}
    for name, options in _GENETIC.items():
        search = GeneticTracker(seed=seed, **options)
        fits[name] = record.timed(name, frames, partial(search.refine, legs, start, work))
    motions = {name: legs.motion(poses.smoothed(part.times, CYLINDERS.smoothing)) for name, poses in fits.items()}
    motions |= {
        "unsmoothed": legs.motion(start),
        "framewise": replace(CYLINDERS, dynamic_programming=False, smoothing=0).follow(part, work),
        "literal": LITERAL_CYLINDERS.follow(part, work),
        # It needs the prints round the cycle, and is quick.
        "marionette": record.timed(
            "marionette", len(hull.times), partial(MarionetteTracker(seed=seed).follow, hull, work)
        ),
    }
    for name, motion in motions.items():
        with record.attempt(name):
            record[name] = leg_features(motion, span)
    record["set2"] = _hip_features(legs, fits["set2"], span)


def _hip_features(legs: Legs, poses: Poses, cycle: Floats) -> Features:
    return hull_features({"cycle": cycle, "hip_centre": np.c_[legs.hull.times, poses.hip_centres, legs.hull.heading]})


def _compact(features: Features) -> Features:
    return {name: own.astype(np.float16) if name.startswith("view_") else own for name, own in features.items()}
