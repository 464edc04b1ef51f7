"""Robust Gauss-Newton over all frames at once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ambulo.body.anthropometry import Expectation
from ambulo.body.limbs import LINKS, PosedBody, links_except, pose_body
from ambulo.body.skeleton import SLIDES, TREE
from ambulo.core.arrays import Bools, Floats, Ints
from ambulo.core.series import sample, thinned
from ambulo.core.work import Work
from ambulo.tracking.contour import priors
from ambulo.tracking.contour.aim import aimed
from ambulo.tracking.contour.equations import POSE, Equations, normal_equations
from ambulo.tracking.contour.matches import GAP, KIND, LINK, ON_OUTLINE, POINT, WEIGHT
from ambulo.tracking.contour.matching import Search, match_frames
from ambulo.tracking.contour.solver import System, solve
from ambulo.tracking.contour.views import Views

# Neighbouring edge points err together, because cloth folds and the body is no ellipsoid. So each counts for less than
# its own scatter suggests, and many frames tell little more about the shape than a few do.
_POINT_ERROR = 0.008  # metres
_FRAMES_PER_LOOK = 3.0  # the shape prior counts once for this many frames
_TELLING_VIEWS = 4  # further cameras see the same folds again, so they share the weight of this many
_STEADYING = 0.005  # metres; the tolerance at which smoothness would count just as each freedom's agility says
_CHUNK = 16  # frames for one thread at a time; fixed, so that sums do not depend on the number of threads
_STEPS = np.where(TREE[:, SLIDES], 0.04, 0.25)  # the largest in one round, metres or radians


class Round(NamedTuple):
    tolerance: float  # metres; gaps beyond it count for less and less
    stride: int  # every so many outline points are used
    crease_reach: float = 0.0  # metres
    with_shape: bool = False

    @property
    def search(self) -> Search:
        return Search(max(5 * self.tolerance, 0.1), self.stride, self.crease_reach)


class Look(NamedTuple):
    """What one comparison of the body with the pictures found."""

    matches: Floats
    starts: Ints  # (frames + 1,) where each frame's matches begin

    @property
    def frames(self) -> Ints:
        """The frame of each match."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


class Comparison(NamedTuple):
    system: System  # the normal equations, with their priors
    look: Look  # the matches behind them
    joint_jacobians: Floats  # (frames, joints, 3, POSE)


@dataclass(frozen=True, eq=False)
class Fit:
    """The poses and the shape of one walker over an unbroken stretch of frames."""

    views: Views
    times: Floats  # (frames,)
    poses: Floats  # (frames, POSE)
    shape: Floats  # (measures,)
    expected: Expectation
    work: Work
    shape_is_known: bool = False  # from another stretch, so that it stays as it is
    palette: Floats = field(default_factory=lambda: np.full((len(LINKS), 3), np.nan))  # each link's colour

    @property
    def body(self) -> PosedBody:
        return pose_body(self.poses, self.shape)

    @property
    def links(self) -> Bools:
        """Which links this walker has."""
        return links_except() if self.expected.has_bag else links_except("bag")

    @property
    def chunks(self) -> list[slice]:
        return [slice(start, start + _CHUNK) for start in range(0, len(self.times), _CHUNK)]

    def improved(self, rounds: Iterable[Round]) -> "Fit":
        fit = self
        for settings in rounds:
            fit = fit.stepped(settings, fit.compare(settings))
        return fit

    def changed_at(self, rate: float, change: Callable[["Fit"], "Fit"]) -> "Fit":
        """Make a change on about `rate` frames a second, and interpolate it for the frames between."""
        chosen = thinned(self.times, rate)
        views = self.views._replace(lags=self.views.lags[chosen], spans=self.views.spans[chosen])
        changed = change(replace(self, views=views, times=self.times[chosen], poses=self.poses[chosen]))
        poses = self.poses + sample(changed.times, changed.poses - self.poses[chosen], self.times)
        return replace(changed, views=self.views._replace(cameras=changed.views.cameras), times=self.times, poses=poses)

    def look(self, search: Search, links: Bools | None = None) -> Look:
        body, speeds = self._moving_body()
        chosen = self.links if links is None else self.links & links
        return _joined(
            self.work.map(
                lambda frames: Look(*match_frames(self.views, frames, body, speeds, chosen, search, self.palette)),
                self.chunks,
            )
        )

    def compare(self, settings: Round) -> Comparison:
        body, speeds = self._moving_body()
        with_shape, links = settings.with_shape and not self.shape_is_known, self.links

        def compare_chunk(frames: slice) -> tuple[Look, Equations]:
            matches, starts = match_frames(self.views, frames, body, speeds, links, settings.search, self.palette)
            robust = 1 / (1 + (matches[:, GAP] / settings.tolerance) ** 2)
            matches[:, WEIGHT] *= robust * min(_TELLING_VIEWS / len(self.views.cameras), 1) / _POINT_ERROR**2
            equations = normal_equations(matches, starts, body, frames, self.views.cameras, with_shape)
            return Look(matches, starts), equations

        looks, equations = zip(*self.work.map(compare_chunk, self.chunks), strict=True)
        poses, shapes, jacobians = zip(*equations, strict=True)
        frames, shape, own = np.concatenate(poses), np.sum(shapes, axis=0), np.arange(POSE)
        stiffness, pull = priors.pose_prior(self.poses)
        # While the body is still far from the edges, smoothness keeps single frames from settling on wrong ones.
        steadiness, *bands, smoothing = priors.smoothness(self.poses, self.times, settings.tolerance / _STEADYING)
        frames[:, own, own] += stiffness + steadiness + _STEPS**-2
        frames[:, :, -1] += pull + smoothing
        if with_shape:
            precision = self.expected.precision * len(self.times) / _FRAMES_PER_LOOK
            shape += np.c_[precision, precision @ (self.expected.shape - self.shape)]
        return Comparison(System(frames, shape, *bands), _joined(looks), np.concatenate(jacobians))

    def stepped(self, settings: Round, comparison: Comparison) -> "Fit":
        system, look, _ = comparison
        pose_step, shape_step = solve(system)
        poses = self.poses + np.clip(pose_step, -_STEPS, _STEPS)
        fit = replace(self, poses=poses, shape=self.shape + shape_step if len(shape_step) else self.shape)
        if settings.crease_reach:
            fit = replace(fit, views=aimed(self.views, look.matches))
        if settings.with_shape:
            fit = replace(fit, palette=_palette(self.views, look))
        return fit

    def _moving_body(self) -> tuple[PosedBody, Floats]:
        body = self.body
        return body, np.gradient(body.centres, self.times, axis=0) if self.views.lags.any() else 0 * body.centres


def _joined(looks: Iterable[Look]) -> Look:
    matches, starts = zip(*looks, strict=True)
    return Look(np.concatenate(matches), np.cumsum(np.concatenate([[0], *map(np.diff, starts)])))


def _palette(views: Views, look: Look) -> Floats:
    """Each link's colour, from the outline points that lie on it."""
    close = look.matches[(look.matches[:, KIND] == ON_OUTLINE) & (np.abs(look.matches[:, GAP]) < 0.01)]
    links, colours = close[:, LINK].astype(int), views.colours[close[:, POINT].astype(int), 0]
    counts = np.bincount(links, minlength=len(LINKS))
    sums = np.stack([np.bincount(links, channel, len(LINKS)) for channel in colours.T], axis=1)
    return np.asarray(sums / np.where(counts > 5, counts, np.nan)[:, None])
