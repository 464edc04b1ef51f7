"""All that the study needs of one trial. Whatever takes long is kept on disk."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ambulo.body import Motion
from ambulo.core.arrays import Floats
from ambulo.core.errors import AmbuloError, InputError, UnusableWalkError
from ambulo.core.work import Work
from ambulo.mocap.reading import read_reference
from ambulo.mocap.virtual_markers import Reference, at_times, tracking_errors
from ambulo.pipeline import ResultStore, Settings, Walk, load_or_analyze, load_walk
from ambulo.pipeline.batch import blaming
from ambulo.pipeline.identity import sample_of
from ambulo.pipeline.inputs import is_footage
from ambulo.pipeline.settings import DEFAULT_TRACKER
from ambulo.recognition import DEFAULT_METHOD, MATCHERS, Signature
from ambulo.recognition.copies import ankle_gaps
from ambulo.studies.cache import Cache
from ambulo.studies.paper.repeats import Search, repeat_swarms

PAPERS_TRACKER, MPCA = "apso", "mpca-bayes"  # both classifiers take one signature
TRACKED_WITH = (PAPERS_TRACKER, DEFAULT_TRACKER)


class Errors(NamedTuple):
    """Sums over the points, frames and runs that the reference has, which add up over walks too."""

    wanted: float  # points in the reference
    found: float  # those that were tracked too
    total: float  # metres
    squares: float  # square metres


@dataclass(eq=False)
class Studied:
    fingerprint: str
    signatures: dict[tuple[str, str], Signature] = field(default_factory=dict)  # by tracker and method
    ankle_gaps: Floats | None = None  # None if no method could use the walk
    problems: list[str] = field(default_factory=list)
    walk: Walk | None = None  # as the paper's tracker has it; kept only for the few that may be drawn
    # Only for footage with a reference:
    reference: Reference | None = None
    errors: dict[Search, Errors] = field(default_factory=dict)


def point_errors(motion: Motion, reference: Reference) -> dict[str, Floats]:
    """Without the heel and toe joints, which the paper's body lacks, so that all trackers are judged on the same."""
    return {name: own for name, own in tracking_errors(motion, reference).items() if not name.endswith(("heel", "toe"))}


@dataclass(frozen=True)
class TrialStudy:
    settings: Settings
    runs: int
    stores: Mapping[str, ResultStore]  # by tracker; empty if no trial is footage
    cache: Cache
    drawn: Collection[Path]  # the trials of the figures

    def study(self, trial: Path, reference: Path | None, work: Work) -> Studied:
        """Raises `AmbuloError` if the trial gives no motion at all."""
        walks, problems = self._walks(trial, work)
        studied = Studied(next(iter(walks.values())).fingerprint, problems=problems)
        studied.walk = walks.get(PAPERS_TRACKER) if trial in self.drawn else None
        for tracker, walk in walks.items():
            _describe(studied, tracker, walk, f"as {tracker} tracks it, " * is_footage(trial))
        if reference and not is_footage(trial):
            studied.problems.append("has a reference, but no footage to track")
        elif reference:
            try:
                self._add_errors(studied, reference, walks, work)
            except AmbuloError as error:
                studied.problems.append(f"has no tracking errors: {error}")
        return studied

    def _walks(self, source: Path, work: Work) -> tuple[dict[str, Walk], list[str]]:
        if not is_footage(source):
            return dict.fromkeys(TRACKED_WITH, load_walk(source, self.settings, work)), []
        walks, failures = {}, {}
        for tracker in TRACKED_WITH:
            try:
                walks[tracker] = load_or_analyze(
                    source, self.stores[tracker], replace(self.settings, tracker=tracker), work
                )
            except InputError as error:
                failures[tracker] = error
        if not walks:
            raise failures[PAPERS_TRACKER]
        return walks, [f"could not be tracked with {tracker}: {error.cause}" for tracker, error in failures.items()]

    def _add_errors(self, studied: Studied, file: Path, walks: Mapping[str, Walk], work: Work) -> None:
        with blaming(file):
            reference = read_reference(file, unit=self.settings.unit, markers=self.settings.markers)
        walk = next(iter(walks.values()))
        if not any(np.isfinite(own).any() for own in point_errors(walk.motion, reference).values()):
            span = f"{reference.motion.times[0]:.2f} to {reference.motion.times[-1]:.2f} s"
            raise InputError(file, f"runs from {span}, and shares no tracked frame with the footage; use one clock")
        repeats = repeat_swarms(walk, self.settings, self.runs, self.cache, work)
        errors = {search: _summed(motions, reference) for search, motions in repeats.items()}
        if DEFAULT_TRACKER in walks:
            errors[Search(DEFAULT_TRACKER)] = _summed([walks[DEFAULT_TRACKER].motion], reference)
        studied.reference, studied.errors = reference, errors


def _describe(studied: Studied, tracker: str, walk: Walk, how: str) -> None:
    for method in (MPCA, DEFAULT_METHOD):
        try:
            studied.signatures[tracker, method] = MATCHERS[method].describe(sample_of(walk))
            studied.ankle_gaps = ankle_gaps(walk.motion)
        except UnusableWalkError as error:
            if (problem := f"{how}{error}") not in studied.problems:
                studied.problems.append(problem)


def _summed(motions: list[Motion], reference: Reference) -> Errors:
    distances = np.array([list(point_errors(motion, reference).values()) for motion in motions])
    itself = Motion(motions[0].times, at_times(reference.motion.times, reference.motion.positions, motions[0].times))
    wanted = np.isfinite(list(point_errors(itself, reference).values())).sum() * len(motions)
    found = distances[np.isfinite(distances)]
    return Errors(float(max(wanted, len(found))), len(found), float(found.sum()), float(found @ found))
