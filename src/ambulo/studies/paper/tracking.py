"""Tables 1 and 2, and figures 4, 6 and 8: how closely the trackers follow a reference."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ambulo.body import Motion
from ambulo.core.arrays import Floats
from ambulo.core.wording import counted
from ambulo.mocap.virtual_markers import Reference, at_times, part_of
from ambulo.pipeline import Walk
from ambulo.pipeline.manifest import ManifestRow
from ambulo.pipeline.settings import DEFAULT_TRACKER
from ambulo.studies.paper import published
from ambulo.studies.paper.repeats import SWARMS, Search
from ambulo.studies.paper.trials import PAPERS_TRACKER, Errors, Studied, point_errors
from ambulo.views.plots import Line
from ambulo.views.study import Cell, Plot, Section, Spread, Table

Trials = Sequence[tuple[ManifestRow, Studied]]

_SEARCHES = (*SWARMS, Search(DEFAULT_TRACKER))
_CAMERAS_DRAWN = 2  # as in the paper


def error_section(trials: Trials, runs: int) -> Section:
    title, theirs = "Tracking errors (tables 1 and 2)", (published.TABLE_1, published.TABLE_2)
    measured = [(row, own) for row, own in trials if own.errors]
    if not measured:
        why = "Not measured: that needs footage, and a column named reference that gives a marker file or joints table."
        return Section(title, why, theirs)
    person = measured[0][0].person
    first, others = ([each for each in measured if (each[0].person == person) == same] for same in (True, False))
    kinds = sorted({"markers" if own.reference and own.reference.markers else "joints" for _, own in measured})
    text = (
        f"The distance from the reference's {' or '.join(kinds)} in millimetres, with no alignment: its mean and "
        f"standard deviation over points, frames and {counted(runs, 'run')} of each swarm."
    )
    tables = [_by_search(first, person, measured), theirs[0], *([_by_walk(others)] if others else []), theirs[1]]
    return Section(title, text, tables)


def _by_search(first: Trials, person: str, measured: Trials) -> Table:
    rows: list[list[Cell]] = []
    for search in _SEARCHES:
        pooled = _pooled(own.errors[search] for _, own in measured if search in own.errors)
        walks = [_spread(own.errors.get(search)) for _, own in first]
        rows.append([*search, *walks, _spread(pooled), 100 * pooled.found / pooled.wanted if pooled.wanted else None])
    columns = (*published.SEARCH_COLUMNS, *(row.trial.name for row, _ in first), "All walks", "Tracked, %")
    note = f"The last two columns are over the {counted(len(measured), 'walk')} with a reference."
    return Table("table1", f"Table 1: the walks of {person}", columns, rows, note)


def _by_walk(others: Trials) -> Table:
    searches = [search for search in _SEARCHES if search.tracker != "pso"]
    columns = [f"{name} {particles}x{iterations}" if particles else name for name, particles, iterations in searches]
    rows = [(row.trial.name, *(_spread(own.errors.get(search)) for search in searches)) for row, own in others]
    note = "Each swarm is named with its particles and its iterations."
    return Table("table2", "Table 2: the other people's walks", ("Walk", *columns), rows, note)


def _pooled(errors: Iterable[Errors]) -> Errors:
    return Errors(*np.sum([Errors(0, 0, 0, 0), *errors], axis=0).tolist())


def _spread(errors: Errors | None) -> Spread | None:
    if errors is None or not errors.found:
        return None
    mean = errors.total / errors.found
    return Spread(1000 * mean, 1000 * math.sqrt(max(errors.squares / errors.found - mean**2, 0)))


def figure_sections(trials: Trials) -> list[Section]:
    drawn = [(row.trial.name, own.walk, own.reference) for row, own in trials if own.walk]
    sections = []
    if plots := [_ankle_plot(*each) for each in drawn]:
        text = f"Each peak is a step. Footage is tracked by {PAPERS_TRACKER}. In the paper, the curves overlap closely."
        sections.append(Section("The distance between the ankles (figure 4)", text, plots=plots))
    if filmed := next(((name, walk) for name, walk, _ in drawn if walk.overlays), None):
        name, walk = filmed
        cameras = list(dict.fromkeys(overlay.camera for overlay in walk.overlays))[:_CAMERAS_DRAWN]
        overlays = [overlay for overlay in walk.overlays if overlay.camera in cameras]
        text = f"{name}, by {walk.settings.tracker}. The frames are evenly spaced, not chosen for their fit."
        sections.append(Section("The body over the silhouettes (figure 6)", text, overlays=overlays))
    if plots := [_error_plot(name, walk, reference) for name, walk, reference in drawn if reference]:
        text = f"One run of {PAPERS_TRACKER} at 300x20. In the paper, the legs err by about 50 mm, and never by 100."
        sections.append(Section("Errors over time (figure 8)", text, plots=plots))
    return sections


def _ankle_plot(name: str, walk: Walk, reference: Reference | None) -> Plot:
    times = walk.motion.times
    lines = [Line(times, _ankle_distance(walk.motion, times), "series-0", "measured")]
    if reference:
        lines.append(Line(times, _ankle_distance(reference.motion, times), "series-1", "reference"))
    return Plot("figure4", name, "Time, s", "Distance, mm", lines)


def _ankle_distance(motion: Motion, times: Floats) -> Floats:
    apart = at_times(motion.times, motion.joint("left_ankle") - motion.joint("right_ankle"), times)
    return np.asarray(1000 * np.linalg.norm(apart, axis=1))


def _error_plot(title: str, walk: Walk, reference: Reference) -> Plot:
    errors, lines = point_errors(walk.motion, reference), []
    for number, part in enumerate(sorted(set(map(part_of, errors)))):
        distances = np.ma.masked_invalid([each for name, each in errors.items() if part_of(name) == part])
        means = 1000 * distances.mean(axis=0).filled(np.nan)
        lines.append(Line(np.arange(len(means)), means, f"series-{number}", part))
    return Plot("figure8", title, "Frame", "Error, mm", lines)
