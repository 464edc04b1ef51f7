"""Start the marionette on its footprints, and let each frame's voxels pull it from there (6.3.1, 6.3.6)."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from ambulo.body import LEG_JOINTS, SIDES, Motion
from ambulo.core.arrays import Floats, runs
from ambulo.core.series import unit_vectors
from ambulo.core.work import Work
from ambulo.hull.footprints import find_footprints
from ambulo.hull.period import box_sides
from ambulo.hull.walker_hull import WalkerHull
from ambulo.tracking.hull_tracker import HullTracker, Proportions, motion_of, require
from ambulo.tracking.marionette import physics
from ambulo.tracking.marionette.physics import ANKLES, HIP_CENTRE, HIPS, KNEES, NODES, SPRINGS

_HEAD_HEIGHT, _SHOULDER_HEIGHT, _SHOULDER_SPACING = 0.935, 0.818, 0.205  # statures
_ANKLE_AHEAD = 0.038  # statures from the rear end of a print
_FOOT_AHEAD = 0.025  # statures from the ankle to its node, whose cluster holds the whole foot
_LEAST_BEND = 0.05  # statures by which a knee starts ahead of its leg, lest it fold backwards
_MOST_STRETCH = 0.1  # of a spring's first length; unbounded, a knee creeps up the thigh (figure 6.3)
_SLOW_START = 1.25  # a power of the swing's time: a foot rolls over its toes before it gathers speed
_LONGEST_STRIDE = 1.05  # statures
_HEAD_START = 0.07  # statures by which a free ankle starts further on, where no print says where it goes
_ROUNDS = 4  # of clustering and relaxing, in each frame


@dataclass(frozen=True)
class MarionetteTracker(HullTracker):
    sampling: float = 0.06  # s: the share of 1 cm voxels that attract
    stiffness: float = 20  # k
    mass: float = 1  # m
    time_step: float = 0.1  # dT
    friction: float = 0.8  # f
    rest_weight: float = 0.5  # alpha: of a spring's rest length, against its length in the last frame
    thresholds: tuple[float, float] = (0.0001, 0.0001)  # tau, of acceleration and speed
    dummy_nodes: bool = True
    heel_strikes: bool = True  # hold an ankle still while its foot is on a print
    seed: int = 0
    proportions: Proportions = Proportions()  # noqa: RUF009 - it is frozen

    def __post_init__(self) -> None:
        require(0 < self.sampling <= 1 and 0 <= self.rest_weight <= 1, "sampling and rest_weight are shares of 1")
        require(0 <= self.friction < 1 and self.seed >= 0, "friction must be from 0 to below 1, and seed 0 or more")
        require(min(self.stiffness, self.mass, self.time_step, *self.thresholds) > 0, "constants must be positive")
        # The neck has four springs, so no vibration is stiffer than this.
        shake = (5 * self.stiffness + 1) / self.mass * self.time_step**2
        require(shake < 2 * (1 + self.friction), "these springs would never settle; shorten time_step")

    def follow(self, hull: WalkerHull, work: Work) -> Motion:
        standing, planted = self._standing(hull), self._planted(hull)
        swinging = _swinging(planted, hull.stature)
        nodes, widths = np.full(standing.shape, np.nan), box_sides(hull)[:, 0]
        done, total = count(1), int(hull.seen.sum()) + len(runs(hull.seen))  # each start is warped twice
        for stretch in runs(hull.seen):
            # With no frame in which both feet are down, the legs hang together where the box is narrowest.
            both = np.flatnonzero(np.isfinite(planted[stretch, :, 0]).all(axis=1))
            first = stretch.start + int(both[0] if len(both) else np.argmin(widths[stretch]))
            lengths = _spring_lengths(standing[first])
            for frames in (range(first, stretch.stop), range(first, stretch.start - 1, -1)):
                pose, rest = standing[first], lengths
                for frame in frames:
                    lunge = frames.step * _HEAD_START * hull.stature
                    pose = _carried(pose, standing[frame], swinging[frame], hull.heading[frame], lunge)
                    pose = nodes[frame] = self._warped(hull, frame, pose, standing[frame], planted[frame], rest)
                    rest = self.rest_weight * rest + (1 - self.rest_weight) * _spring_lengths(pose)
                    rest = rest.clip(lengths * (1 - _MOST_STRETCH), lengths * (1 + _MOST_STRETCH))
                    work.progress("Pulling the marionette", next(done), total)
        nodes[:, ANKLES] -= _FOOT_AHEAD * hull.stature * _ahead(nodes[:, ANKLES] - nodes[:, KNEES], hull.heading)
        # The upper nodes settle in the bulk of the trunk, some 10 cm from any joint, so they are not given.
        return motion_of(hull, {name: nodes[:, NODES.index(name)] for name in LEG_JOINTS})

    def _warped(
        self, hull: WalkerHull, frame: int, start: Floats, standing: Floats, planted: Floats, rest: Floats
    ) -> Floats:
        """The nodes (nodes, 3) at rest in a frame's voxels. `rest` (springs,) are the springs' rest lengths."""
        nodes, free = start.copy(), np.ones(len(NODES), bool)
        nodes[HIPS], free[[*HIPS, HIP_CENTRE]] = standing[HIPS], False
        nodes[ANKLES], free[ANKLES] = np.where(np.isnan(planted), nodes[ANKLES], planted), np.isnan(planted[:, 0])
        legs = (nodes[ANKLES] - nodes[HIPS]) / hull.stature
        slack = self.proportions.bones.mean() ** 2 - np.square(legs / 2).sum(axis=1, keepdims=True)
        bend = np.sqrt(np.maximum(slack, _LEAST_BEND**2)) * _ahead(legs, hull.heading[frame])
        nodes[KNEES] = nodes[HIPS] + (legs / 2 + bend) * hull.stature
        points = self._sample(hull, frame)
        constants = (float(self.stiffness), float(self.mass), float(self.time_step), float(self.friction))
        for _ in range(_ROUNDS):
            targets = physics.attractors(nodes, points, self.dummy_nodes)
            physics.relax(nodes, targets, free, rest, constants, self.thresholds)
        return np.asarray(nodes)

    def _sample(self, hull: WalkerHull, frame: int) -> Floats:
        """Some of a frame's voxels (n, 3), as many for each litre whatever their size."""
        own, size = hull.voxels.runs[frame], hull.voxels.voxel_size
        ends = np.cumsum(own[:, 3], dtype=np.int64)
        spacing = max(1 / (self.sampling * (size / 0.01) ** 3), 1)
        slots = np.arange(ends[-1] // spacing)
        chosen = ((slots + np.random.default_rng([self.seed, frame]).random(len(slots))) * spacing).astype(np.int64)
        run = np.searchsorted(ends, chosen, "right")
        return np.asarray((np.c_[own[run, :2], own[run, 2] + own[run, 3] + chosen - ends[run]] + 0.5) * size)

    def _standing(self, hull: WalkerHull) -> Floats:
        """(frames, nodes, 3): the figure upright round each frame's centre of hip."""
        body = self.proportions
        legs = [(sign * body.hip_spacing / 2, up) for up in (body.knee_height, body.ankle_height) for sign in (-1, 1)]
        left, up = hull.stature * np.transpose(
            [
                (0, _HEAD_HEIGHT),
                *((sign * _SHOULDER_SPACING / 2, _SHOULDER_HEIGHT) for sign in (0, -1, 1)),
                *((sign * body.hip_spacing / 2, body.hip_height) for sign in (-1, 0, 1)),
                *legs,
            ]
        )
        leftward = np.c_[-np.sin(hull.heading), np.cos(hull.heading), np.zeros(len(hull.heading))]
        offsets = leftward[:, None] * left[:, None] + np.outer(up - up[HIP_CENTRE], (0, 0, 1))
        return np.asarray(hull.hip_centres(body.hip_height)[:, None] + offsets)

    def _planted(self, hull: WalkerHull) -> Floats:
        """(frames, left and right, 3): where each ankle is held; NaN while it is free."""
        ankles = np.full((len(hull.times), 2, 3), np.nan)
        for side, frames, centre, heel, _ in find_footprints(hull) if self.heel_strikes else ():
            place = heel + (centre - heel) * (_ANKLE_AHEAD + _FOOT_AHEAD) * hull.stature / np.linalg.norm(centre - heel)
            ankles[frames, SIDES.index(side)] = (*place, self.proportions.ankle_height * hull.stature)
        return ankles


def _carried(before: Floats, standing: Floats, swinging: Floats, heading: Floats, lunge: float) -> Floats:
    """Where the nodes start in a frame. Left where it was, a foot that passes close by the other leg clings to it."""
    nodes: Floats = before + standing[HIP_CENTRE] - before[HIP_CENTRE]
    nodes[ANKLES] += lunge * _ahead(nodes[ANKLES] - nodes[HIPS], heading)
    lags = (swinging - nodes[ANKLES, :2]) @ np.array([[np.cos(heading)], [np.sin(heading)]]) * lunge > 0
    nodes[ANKLES, :2] = np.where(lags, swinging, nodes[ANKLES, :2])
    return nodes


def _swinging(planted: Floats, stature: float) -> Floats:
    """(frames, left and right, 2): roughly where an ankle is on its way from one print to the next; else NaN."""
    places = np.full((len(planted), 2, 2), np.nan)
    for side, path in enumerate(planted[..., :2].swapaxes(0, 1)):
        for swing in runs(np.isnan(path[:, 0])):
            if swing.start and swing.stop < len(path):
                stride = path[swing.stop] - path[swing.start - 1]
                share = np.linspace(0, 1, swing.stop - swing.start + 2)[1:-1, None] ** _SLOW_START
                if np.hypot(*stride) < _LONGEST_STRIDE * stature:  # or else a print between them is missing
                    places[swing, side] = path[swing.start - 1] + stride * share**2 * (3 - 2 * share)
    return places


def _ahead(bones: Floats, heading: Floats) -> Floats:
    """Unit vectors that point forwards, square to downward `bones` (..., left and right, 3)."""
    rightward = np.stack([np.sin(heading), -np.cos(heading), 0 * heading], axis=-1)
    return unit_vectors(np.cross(rightward[..., None, :], bones))


def _spring_lengths(nodes: Floats) -> Floats:
    return np.asarray(np.linalg.norm(nodes[SPRINGS[:, 0]] - nodes[SPRINGS[:, 1]], axis=1))
