"""What every tracker takes and gives."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from ambulo.body import Motion
from ambulo.core.arrays import Floats, runs
from ambulo.core.series import is_known
from ambulo.core.work import Work
from ambulo.footage import Footage
from ambulo.hull import VoxelSequence
from ambulo.hull.boxes import is_alone
from ambulo.hull.furniture import behind_furniture
from ambulo.hull.layers import Layers
from ambulo.hull.measures import hull_measures
from ambulo.hull.projection import project_voxels
from ambulo.hull.separation import alone
from ambulo.hull.walker import Walker, find_walker, find_walkers
from ambulo.hull.walker_hull import WalkerHull, carve_walker, isolate_walker

VOXEL_SIZE = 0.01  # metres, as in Ariyanto's thesis
# Where the tracker has carved no hull, its measures come from coarser voxels, and only a part of a long walk.
_MEASURED_VOXEL_SIZE, _MEASURED_TIME = 0.02, 6.0  # metres, seconds


class Observations:
    """Silhouettes, outlines and voxels, made from pictures or from voxels. Each is made once, when first asked for."""

    def __init__(self, footage: Callable[[], Footage], voxels: VoxelSequence | None, voxel_size: float | None) -> None:
        self._make_footage, self._voxels, self._voxel_size = footage, voxels, voxel_size
        self._walker: Walker | None = None
        self._hull: WalkerHull | None = None

    @classmethod
    def from_footage(cls, footage: Footage, voxel_size: float | None = None) -> "Observations":
        return cls(lambda: footage, None, voxel_size)

    @classmethod
    def from_voxels(cls, sequence: VoxelSequence, work: Work | None = None) -> "Observations":
        return cls(lambda: project_voxels(sequence, work or Work()), sequence, sequence.voxel_size)

    @cached_property
    def footage(self) -> Footage:
        return self._make_footage()

    def each_person(self, work: Work) -> Iterator["Observations"]:
        """The observations of each person in view, without the others, and with what furniture hides left open."""
        if (voxels := self._voxels) and is_alone(map(Layers.of(voxels).observed, voxels.runs), voxels.voxel_size):
            yield self  # without projecting the voxels, which not every tracker needs
            return
        walkers = find_walkers(self.footage, work)
        for walker in walkers:
            own = Observations.from_footage(behind_furniture(alone(self.footage, walker), walker), self._voxel_size)
            own._walker, own._voxels = walker, self._voxels if len(walkers) == 1 else None
            yield own

    def walker(self, work: Work) -> Walker:
        """The path and stature of the person who travels furthest."""
        self._walker = self._walker or find_walker(self.footage, work)
        return self._walker

    def hull(self, work: Work) -> WalkerHull:
        """The walker's voxels: those that were given, or else carved round their path."""
        if self._hull is None:
            size = self._voxel_size or VOXEL_SIZE
            self._hull = isolate_walker(self._voxels or carve_walker(self.footage, self.walker(work), size, work))
        return self._hull

    def measures(self, work: Work) -> dict[str, Floats]:
        """The walker's `hull_measures`. Raises `UnusableWalkError` if the hull shows no full cycle."""
        if self._hull or self._voxels:
            return hull_measures(self.hull(work))
        walker, times = self.walker(work), self.footage.times
        longest = max(runs(is_known(walker.path)), key=lambda stretch: stretch.stop - stretch.start)
        near = np.abs(times - times[longest].mean()) < _MEASURED_TIME / 2
        part = replace(walker, path=np.where(near[:, None], walker.path, np.nan))
        size = self._voxel_size or _MEASURED_VOXEL_SIZE
        return hull_measures(isolate_walker(carve_walker(self.footage, part, size, work)))


class Tracker(Protocol):
    def track(self, observations: Observations, work: Work) -> Motion:
        """A row for every frame, NaN where the walker is not seen. Raises `UnusableWalkError` if nobody walks."""
