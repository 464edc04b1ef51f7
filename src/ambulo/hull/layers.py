"""Level layers of a voxel sequence that do not show the walker, and what must lie in them.

An upright person has some of their body at every height, and it widens gradually. So a layer that is empty in every
frame was lost, and one that is suddenly far fuller than its neighbours holds something else, such as a table or a rail.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ambulo.core.arrays import Bools, Floats, Ints, runs
from ambulo.hull.boxes import LEAST_AREA
from ambulo.hull.voxels import NO_RUNS, VoxelSequence, layer, layer_counts, united

_LOOKS = 48  # frames from which the layers are judged
_THICKEST = 0.5  # metres; a thicker gap parts two things, and a thicker bulge is a trunk
_LEAST_STATURE = 0.75  # metres, under which a gap cannot lie over somebody's head
_FLOOR_SLACK = 0.03  # metres by which ragged masks may lift the soles
_CROWDED, _SUDDEN = 0.11, 1.5  # square metres, more than two feet cover; and times the area of the next layer
_SLOPE, _SLACK = 1.2, 0.05  # a limb crosses a gap within this share of its thickness, and these metres more
_STUB = 0.04  # metres for which a limb that ends in a gap is carried on


@dataclass(frozen=True)
class Layers:
    """Slices of k."""

    voxel_size: float
    crowded: tuple[slice, ...]  # whose voxels are not the walker's
    gaps: tuple[slice, ...]  # that the walker passes through unseen, be they empty or crowded

    @classmethod
    def of(cls, sequence: VoxelSequence) -> Self:
        size, frames = sequence.voxel_size, _full_frames(sequence)
        if not frames:
            return cls(size, (), ())
        height = max(int((own[:, 2] + own[:, 3]).max()) for own in frames)
        areas = np.array([layer_counts(own, height) for own in frames]) * size**2
        crowded = _crowded(np.median(areas, axis=0), size)
        unseen = runs(crowded | (np.quantile(areas, 0.9, axis=0) < LEAST_AREA / 2))
        return cls(size, tuple(runs(crowded)), tuple(gap for gap in unseen if _is_within_body(gap, frames, size)))

    @property
    def heights(self) -> tuple[tuple[float, float], ...]:
        """Where each gap begins and ends, in metres."""
        return tuple((gap.start * self.voxel_size, gap.stop * self.voxel_size) for gap in self.gaps)

    @property
    def notes(self) -> tuple[str, ...]:
        spans = ", ".join(f"{low:.2f} to {high:.2f}" for low, high in self.heights)
        note = f"From {spans} m over the floor the voxels are empty, or hold more than a body, and are not used."
        return (note,) if self.gaps else ()

    def hides(self, heights: Floats) -> Bools:
        """Which of `heights` (n,), in metres, lie in a gap."""
        return np.asarray(np.searchsorted(np.ravel(self.heights), heights) % 2 == 1)

    def observed(self, own: Ints) -> Ints:
        """A frame's runs without the crowded layers, and without the specks in the empty ones."""
        for band in (*self.crowded, *self.gaps):
            own = np.concatenate([layer(own, 0, band.start), layer(own, band.stop, np.iinfo(np.int16).max)])
        return own

    def bridges(self, own: Ints) -> Ints:
        """The runs that carry a frame's body across the gaps. They keep it in one piece, and measure nothing."""
        parts = [NO_RUNS]
        for gap in self.gaps:
            below, above = _faces(own, gap)
            heights = np.arange(gap.start, gap.stop)
            parts += [_carried(below, above, heights, self.voxel_size)]
            parts += [_carried(above, below, heights[::-1], self.voxel_size)]
        return united(parts)


def _full_frames(sequence: VoxelSequence) -> list[Ints]:
    """Some of the frames that show the most, from the floor up."""
    volumes = np.array([own[:, 3].sum(dtype=np.int64) for own in sequence.runs])
    full = np.flatnonzero(volumes > np.quantile(volumes, 0.9, method="higher") / 2)
    frames = (layer(sequence.runs[n], 0, np.iinfo(np.int16).max) for n in full[:: len(full) // _LOOKS + 1])
    return [own for own in frames if len(own)]


def _crowded(areas: Floats, size: float) -> Bools:
    """The layers between a sudden widening and a sudden narrowing. A skirt has only the one, and a neck the other."""
    held = areas >= LEAST_AREA
    lost = ~held & np.logical_or.accumulate(held) & np.logical_or.accumulate(held[::-1])[::-1]
    beside, crowded = np.pad(np.where(lost, np.inf, areas), 1), np.zeros(len(areas), np.bool_)  # a cut is not sudden
    starts, lasts = (np.flatnonzero(areas > np.maximum(_SUDDEN * own, _CROWDED)) for own in (beside[:-2], beside[2:]))
    for start in starts[starts <= lasts.max(initial=-1)]:
        stop = lasts[lasts >= start][0] + 1
        crowded[start:stop] |= (stop - start) * size <= _THICKEST
    return crowded


def _is_within_body(gap: slice, frames: list[Ints], size: float) -> bool:
    thickness = gap.stop - gap.start
    if thickness * size > _THICKEST or gap.stop * size < _FLOOR_SLACK:
        return False
    if gap.start * size < _LEAST_STATURE:
        return any(len(_faces(own, gap)[1]) for own in frames)
    # A lamp or a speck over the head does not go along with it.
    meet = [_partners(*_faces(own, gap), thickness, size)[1].any() for own in frames]
    return bool(np.mean(meet) > 1 / 3)


def _faces(own: Ints, gap: slice) -> tuple[Ints, Ints]:
    """The i and j (n, 2) of the voxels just under a gap, and of those just over it."""
    return layer(own, gap.start - 1, gap.start)[:, :2], layer(own, gap.stop, gap.stop + 1)[:, :2]


def _partners(face: Ints, other: Ints, thickness: int, size: float) -> tuple[Ints, Bools]:
    """Each cell's step (n, 2) to the nearest cell of the other face, and whether one limb can hold both."""
    from scipy.spatial import KDTree  # slow to import, and whole hulls do without it

    if not len(other):
        return np.zeros_like(face), np.zeros(len(face), np.bool_)
    distances, nearest = KDTree(other).query(face)
    joined = np.asarray(distances <= _SLOPE * thickness + _SLACK / size)
    return (other[nearest] - face) * joined[:, None], joined


def _carried(face: Ints, other: Ints, heights: Ints, size: float) -> Ints:
    """Runs on straight lines from one face through `heights` to the other; right through, if that one is bare."""
    steps, joined = _partners(face, other, len(heights), size)
    upright = (joined | (len(other) == 0)) & ~steps.any(axis=1)
    columns = np.c_[face[upright], np.tile((heights.min(), len(heights)), (upright.sum(), 1))]
    depths = np.arange(1, len(heights) + 1)
    cells, levels = np.nonzero(~upright[:, None] & (joined[:, None] | (depths <= max(_STUB / size, 1))))
    places = face[cells] + np.rint(steps[cells] * depths[levels, None] / (len(heights) + 1))
    return np.asarray(np.r_[columns, np.c_[places, heights[levels], np.ones(len(cells))]], np.int16)
