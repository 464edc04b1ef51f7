"""The paper's swarms, run again and again on one walk. Each run is kept as soon as it ends."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ambulo.body import JOINTS, Motion
from ambulo.core.arrays import Floats
from ambulo.core.errors import UnusableWalkError
from ambulo.core.series import known_median
from ambulo.core.work import Work
from ambulo.pipeline import Settings, Walk
from ambulo.pipeline.batch import blaming
from ambulo.pipeline.inputs import observe
from ambulo.pipeline.native import native_code
from ambulo.studies.cache import Cache
from ambulo.studies.paper.published import BUDGETS

if TYPE_CHECKING:
    from ambulo.tracking import Observations


class Search(NamedTuple):
    tracker: str
    particles: int | None = None
    iterations: int | None = None


SWARMS: tuple[Search, ...] = tuple(Search(tracker, *budget) for tracker in ("pso", "apso") for budget in BUDGETS)


def repeat_swarms(walk: Walk, settings: Settings, runs: int, cache: Cache, work: Work) -> dict[Search, list[Motion]]:
    """The motion of each swarm's runs on the footage that `walk` was tracked in, each with a seed of its own."""
    subject = _Subject(walk.motion.joint("left_hip")[:, :2])

    def run(search: Search, number: int) -> Motion:
        own = replace(settings, **search._asdict(), seed=(settings.seed or 0) + number)
        key = walk.origin.fingerprint, walk.origin.setup, own
        kept = cache.get(key, partial(work.delegate, _track, walk.source, own, subject))
        return Motion(walk.motion.times, kept["positions"])

    # A run fills this machine's cores, but only one of a cluster's.
    at_once = Work(len(SWARMS) if work.remote else 1, work.progress)
    motions = at_once.map(lambda search: [run(search, n) for n in range(runs)], SWARMS, "Repeating the swarms")
    return dict(zip(SWARMS, motions, strict=True))


@dataclass(eq=False)
class _Subject:
    """Whom to track, where there are bystanders. The runs on this machine share one reading of the footage."""

    path: Floats  # (frames, 2) metres
    _seen: "Observations | None" = None

    def observations(self, source: Path, settings: Settings, work: Work) -> "Observations":
        def gap(person: "Observations") -> float:
            return float(np.nan_to_num(known_median(np.abs(person.walker(work).path - self.path)), nan=np.inf))

        if self._seen is None:
            people = list(observe(source, settings, work).each_person(work))
            self._seen = people[0] if len(people) == 1 else min(people, key=gap)
        return self._seen


def _track(source: Path, settings: Settings, subject: _Subject, work: Work) -> dict[str, Floats]:
    with blaming(source), native_code():
        person = subject.observations(source, settings, work)
        try:
            positions = settings.make_tracker().track(person, work).positions
        except UnusableWalkError:  # a run that never finds the walker counts against the coverage
            positions = np.full((len(person.footage.times), len(JOINTS), 3), np.nan)
    return {"positions": positions.astype(np.float32)}
