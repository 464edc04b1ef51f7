"""Track everybody in some footage, and keep those who walk."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ambulo.body import Motion
from ambulo.core.arrays import Floats
from ambulo.core.errors import UnusableWalkError
from ambulo.core.series import is_known
from ambulo.core.work import Work
from ambulo.gait import Gait, analyze_gait
from ambulo.views import Overlay, fit_overlays

if TYPE_CHECKING:
    from ambulo.tracking import Observations, Tracker


class Tracked(NamedTuple):
    motion: Motion
    gait: Gait
    overlays: tuple[Overlay, ...] = ()
    measures: Mapping[str, Floats] = {}
    has_unmeasured_company: bool = False


def track_walkers(scene: "Observations", tracker: "Tracker", work: Work, *, with_overlays: bool) -> list[Tracked]:
    """The walkers in the order in which they are first tracked. Raises `UnusableWalkError` if there is none."""
    walkers, refused = [], []
    for person in scene.each_person(work):
        try:
            motion, measures = _tracked_and_measured(person, tracker, work)
            gait = analyze_gait(motion)
        except UnusableWalkError as error:
            refused.append((error, person))
        else:
            overlays = fit_overlays(person.footage, motion) if with_overlays else ()
            walkers.append(Tracked(motion, gait, overlays, measures))
    if not walkers:
        raise refused[0][0]
    travels = [person.walker(work).travels for _, person in refused]
    if any(travels):
        note = "Somebody else crosses the room too, and could not be measured: check whose walk this is."
        walkers = [_noted(walker, note)._replace(has_unmeasured_company=True) for walker in walkers]
    if not all(travels):
        walkers = [_noted(walker, "Somebody who does not walk is in view too, and left out.") for walker in walkers]
    return sorted(walkers, key=lambda walker: int(np.argmax(is_known(walker.motion.positions).any(axis=1))))


def _tracked_and_measured(
    person: "Observations", tracker: "Tracker", work: Work
) -> tuple[Motion, Mapping[str, Floats]]:
    """The default tracker needs no hull, and leaves cores idle between its rounds, which measure the hull."""
    from ambulo.tracking import ContourTracker

    if not isinstance(tracker, ContourTracker):
        return tracker.track(person, work), _measures(person, work)
    tasks: list[Callable[[Observations, Work], Any]] = [tracker.track, _measures]
    motion, measures = work.map(lambda task: task(person, work), tasks)
    return motion, measures


def _measures(person: "Observations", work: Work) -> Mapping[str, Floats]:
    try:
        return person.measures(work)
    except UnusableWalkError:
        return {}  # the joints are still a result; the methods that need a cycle say so when they are asked


def _noted(walker: Tracked, note: str) -> Tracked:
    motion = replace(walker.motion, notes=(*walker.motion.notes, note))
    return walker._replace(motion=motion, gait=analyze_gait(motion))
