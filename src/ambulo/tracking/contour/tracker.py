"""From silhouettes to a `Motion`: find the walker, start, fit, and keep what the pictures support."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from ambulo.body import JOINTS, Motion
from ambulo.body.anthropometry import Expectation, describe, measure
from ambulo.body.limbs import pose_body
from ambulo.body.skeleton import USUAL_POSE
from ambulo.core.arrays import Floats, Ints, runs
from ambulo.core.errors import UnusableWalkError
from ambulo.core.series import fill_short_gaps, sample, usual_interval
from ambulo.core.work import Work
from ambulo.footage import Footage
from ambulo.hull.walker import Walker
from ambulo.tracking.contour.fitting import Fit
from ambulo.tracking.contour.schedule import fitted
from ambulo.tracking.contour.start import first_poses
from ambulo.tracking.contour.unseen import without_unseen_feet, without_unseen_sections
from ambulo.tracking.contour.views import pack_views
from ambulo.tracking.protocol import Observations

_WINDOW_FRAMES, _WINDOW_TIME = 300, 3.0  # a window spans the longer of these, which bounds the memory
_WINDOW_VIEWS = 2400  # frames times cameras, so that a large rig gets fewer frames
_VIEWS_AT_ONCE = 6000  # in the windows that are fitted side by side; further cores help within them
_OVERLAP = 0.4  # seconds that are fitted beyond each end of a window, and dropped
_BRIDGED = 0.3  # seconds without a sighting that do not end a stretch
_LEAST_FRAMES = 4
_NOTED_FRINGE = 0.012  # metres
_STAGE = "Fitting the body"
_NOBODY = "nobody walks: what the cameras see does not have the shape of a person on foot"


class _Window(NamedTuple):
    frames: Ints
    kept: slice  # of `frames`


class ContourTracker:
    """Fits one body to the outlines of a whole walk. It needs no first pose and no measurements."""

    def track(self, observations: Observations, work: Work) -> Motion:
        footage = observations.footage
        walker = _bridged(observations.walker(work), footage.times)
        # The window with most travel shows the body best, so it measures the shape for all.
        windows = sorted(_windows(walker, footage), key=lambda own: -np.hypot(*np.ptp(walker.path[own.frames], 0)))
        if not windows:
            raise UnusableWalkError(_NOBODY)
        poses, errors, measured = _fitted_in_windows(footage, walker, windows, work)
        if np.isnan(errors).all():
            raise UnusableWalkError(_NOBODY)
        errors = without_unseen_feet(errors, walker.stature, footage)
        motion = _motion(footage.times, poses, errors, measured, (*footage.notes, *walker.notes))
        return without_unseen_sections(motion, measured.body, footage)


def _bridged(walker: Walker, times: Floats) -> Walker:
    """The walker with a straight path through each short loss, in which the fit may well find them."""
    path, seen = walker.path.copy(), np.isfinite(walker.path[:, 0])
    for lost in runs(~seen):
        if lost.start and lost.stop < len(times) and times[lost.stop] - times[lost.start] <= _BRIDGED:
            path[lost] = sample(times[seen], walker.path[seen], times[lost])
    return replace(walker, path=path)


def _windows(walker: Walker, footage: Footage) -> Iterator[_Window]:
    interval, most = usual_interval(footage.times), min(_WINDOW_FRAMES, _WINDOW_VIEWS // len(footage.rig))
    longest, overlap = max(most, _WINDOW_TIME / interval), round(_OVERLAP / interval)
    for stretch in runs(np.isfinite(walker.path[:, 0])):
        length = stretch.stop - stretch.start
        cuts = np.linspace(stretch.start, stretch.stop, int(np.ceil(length / longest)) + 1).astype(int)
        for start, stop in pairwise(cuts if length >= _LEAST_FRAMES else ()):
            first = max(start - overlap, stretch.start)
            yield _Window(np.arange(first, min(stop + overlap, stretch.stop)), slice(start - first, stop - first))


def _fitted_in_windows(
    footage: Footage, walker: Walker, windows: list[_Window], work: Work
) -> tuple[Floats, Floats, Fit]:
    """Each frame's pose and uncertainties, NaN outside the windows, and the fit that measured the shape."""
    poses = np.full((len(footage.times), len(USUAL_POSE)), np.nan)
    errors = np.full((len(footage.times), len(JOINTS)), np.nan)
    work.progress(_STAGE, 0, len(windows))
    done = count(1)

    def fill(window: _Window, first: Floats, expected: Expectation, known_shape: Floats | None) -> Fit:
        (frames, kept), shape = window, expected.shape if known_shape is None else known_shape
        views, times = pack_views(footage, frames), footage.times[frames]
        fit, own_errors = fitted(Fit(views, times, first, shape, expected, work, known_shape is not None))
        poses[frames[kept]], errors[frames[kept]] = fit.poses[kept], own_errors[kept]
        work.progress(_STAGE, next(done), len(windows))
        return fit

    def start(window: _Window) -> tuple[Floats, Fit | None]:
        """First poses need no shape, so the other windows find theirs while the first is fitted."""
        first, has_bag = first_poses(footage, walker, window.frames, work)
        return first, fill(window, first, Expectation(walker.stature, has_bag), None) if window is windows[0] else None

    def fill_lane(lane: int) -> None:
        for number in range(1 + lane, len(windows), lanes):
            fill(windows[number], firsts[number], measured.expected, measured.shape)

    firsts, (measured, *_) = zip(*work.map(start, windows), strict=True)
    lanes = max(_VIEWS_AT_ONCE // (max(len(own.frames) for own in windows) * len(footage.rig)), 1)
    work.map(fill_lane, range(lanes))
    return poses, errors, measured


def _motion(times: Floats, poses: Floats, errors: Floats, fit: Fit, notes: tuple[str, ...]) -> Motion:
    fringe = fit.shape @ measure("fringe")
    shape = fit.shape - fringe * measure("fringe")
    body = pose_body(np.where(np.isnan(errors).all(axis=1, keepdims=True), np.nan, poses), shape)
    positions, filled = fill_short_gaps(times, np.where(np.isnan(errors)[..., None], np.nan, body.joints))
    if fit.expected.has_bag:
        notes += ("The walker carries a bag on their back, which hides the depth of their trunk.",)
    if abs(fringe) > _NOTED_FRINGE:
        fault = f"{1000 * abs(fringe):.0f} mm too {'wide' if fringe > 0 else 'narrow'}"
        notes += (f"The silhouettes are about {fault} all round. The body's measures allow for that.",)
    measures = describe(shape, fit.expected.has_bag)
    return Motion(times, positions, errors, filled, shape=measures, surface=body.surface(fit.links), notes=notes)
