"""Section 2.2: one swarm for each frame, drawn round the pose that the last one found, until the walker is lost."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ambulo.core.arrays import Floats
from ambulo.core.series import is_known, longest_filled_span, usual_interval
from ambulo.core.work import Work
from ambulo.footage import Footage
from ambulo.tracking.swarm.cones import LIMITS, SPREAD, ConeBody
from ambulo.tracking.swarm.fitness import OVERLAP, Fitness
from ambulo.tracking.swarm.optimiser import Swarm
from ambulo.tracking.swarm.start import ASTRAY
from ambulo.tracking.swarm.windows import look_at

_RATE = 25.0  # Hz, for which SPREAD is given
_LEAST_OVERLAP = 0.7  # a body that fits has 0.8 to 0.93
# A frame fails if its overlap lies this far below that of the last few. A swarm that has failed can settle with its
# legs the wrong way round, which costs little overlap, so it has to come back closer.
_FALL, _FALL_AFTER_FAILING, _RECENT = 0.05, 0.015, 4


class Found(NamedTuple):
    frame: int
    pose: Floats  # (FREEDOMS,) metres and radians


@dataclass(frozen=True, eq=False)
class Follower:
    footage: Footage
    path: Floats  # (frames, 2) of the walker's hull; NaN where there is none
    velocity: Floats  # (frames, 3) of that hull; 0 where there is none
    body: ConeBody
    swarm: Swarm
    seed: int

    def spread_from(self, start: Found, frames: range, work: Work, on_frame: Callable[[], None]) -> list[Found]:
        """The poses that can be reached from `start` in both directions of time, within `frames`.

        The two directions share the cores, so neither waits for the other, and the one that lasts longer gets them all.
        """
        sweeps = [range(start.frame, frames.stop), range(start.frame - 1, frames.start - 1, -1)]
        running = list(sweeps)

        def sweep(own: range) -> list[Found]:
            fitness = Fitness(self.body, self.swarm.particles, pool, lambda: max(work.jobs // len(running), 1))
            try:
                return list(self._follow(start, own, fitness, on_frame))
            finally:
                running.remove(own)

        with ThreadPoolExecutor(work.jobs) as pool:
            return [found for own in work.map(sweep, sweeps) for found in own]

    def _follow(self, last: Found, frames: range, fitness: Fitness, on_frame: Callable[[], None]) -> Iterator[Found]:
        times, stature = self.footage.times, self.body.sizes["stature"]
        interval, patience = usual_interval(times), longest_filled_span(times)
        recent, fall = deque[float](maxlen=_RECENT), _FALL
        for frame in frames:
            elapsed = times[frame] - times[last.frame]
            if abs(elapsed) > patience:
                return
            on_frame()
            velocity, expected = self.velocity[last.frame], last.pose.copy()
            expected[:3] += velocity * elapsed
            joints = self.body.joints(expected[None])[0]
            windows = look_at(self.footage, frame, joints[is_known(joints)], stature, velocity)
            if windows is None:
                continue
            fitness.windows, random = windows, np.random.default_rng([self.seed, frame])
            # A pose wanders like a random walk, so by the root of the time.
            spread = SPREAD * math.sqrt(max(abs(elapsed), interval) * _RATE)
            pose, _ = self.swarm.minimise(fitness, expected, spread, LIMITS, random)
            astray = math.dist(pose[:2], self.path[frame]) > ASTRAY * stature
            overlap = float(fitness.scores(pose[None])[OVERLAP, 0])
            if astray or overlap < max(_LEAST_OVERLAP, fmean(recent or [0]) - fall):
                fall = _FALL_AFTER_FAILING
            else:
                last, fall = Found(frame, pose), _FALL
                recent.append(overlap)
                yield last
