"""Occupied voxels over time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ambulo.cameras import Rig
from ambulo.core.arrays import Floats, Ints, frozen
from ambulo.core.kernels import inlined, kernel
from ambulo.core.limits import MAX_VOXELS_PER_FRAME

_HALF = 1 << 15
NO_RUNS = frozen(np.empty((0, 4)), np.int16)


@dataclass(frozen=True, eq=False)
class VoxelSequence:
    """Voxel (i, j, k) is the cube from (i, j, k) to (i + 1, j + 1, k + 1) times `voxel_size`, in the world frame."""

    times: Floats  # (frames,) seconds
    voxel_size: float  # metres
    runs: tuple[Ints, ...]  # for each frame (n, 4) int16: i, j, k and the length of an upward run of occupied voxels
    rig: Rig  # the cameras that carved it
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "times", frozen(self.times))
        if not self.runs:
            raise ValueError("needs at least one frame")
        if self.times.shape != (len(self.runs),) or not np.all(np.diff(self.times, prepend=-np.inf, append=np.inf) > 0):
            raise ValueError("needs one time for each frame, and they must increase")
        if not 0 < self.voxel_size < 1:
            raise ValueError(f"needs a voxel size between 0 and 1 m, got {self.voxel_size}")
        for runs in self.runs:
            if runs.ndim != 2 or runs.shape[1] != 4 or np.any(runs[:, 3] < 1):
                raise ValueError("needs runs of i, j, k and a positive length")
            if runs[:, 3].sum(dtype=np.int64) > MAX_VOXELS_PER_FRAME:
                raise ValueError(f"has a frame with more than {MAX_VOXELS_PER_FRAME:,} voxels")

    def points(self, frame: int) -> Floats:
        """The centres (n, 3) of a frame's occupied voxels, in metres."""
        return voxel_centres(self.runs[frame], self.voxel_size)


def voxel_centres(runs: Ints, voxel_size: float) -> Floats:
    lengths = runs[:, 3].astype(np.int64)
    indices = np.repeat(runs[:, :3].astype(np.float64), lengths, axis=0)
    indices[:, 2] += np.arange(len(indices)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return (indices + 0.5) * voxel_size


@inlined
def run_key(i: int, j: int, k: int, length: int) -> int:
    """A run as one number, so that a plain sort puts runs in order."""
    return (i << 48) + (j + _HALF << 32) + (k + _HALF << 16) + length


@kernel
def joined_runs(keys: Ints) -> Ints:
    """Sorted `run_key`s as the fewest runs: those that touch or overlap become one."""
    runs, count = np.empty((len(keys), 4), np.int16), 0
    for key in keys:
        i, j, k, length = key >> 48, (key >> 32 & 0xFFFF) - _HALF, (key >> 16 & 0xFFFF) - _HALF, key & 0xFFFF
        last = count - 1
        if count and runs[last, 0] == i and runs[last, 1] == j and k <= runs[last, 2] + runs[last, 3]:
            runs[last, 3] = max(runs[last, 3], k + length - runs[last, 2])
        else:
            runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = i, j, k, length
            count += 1
    return runs[:count].copy()


@kernel
def run_keys(runs: Ints) -> Ints:
    keys = np.empty(len(runs), np.int64)
    for n in range(len(runs)):
        keys[n] = run_key(runs[n, 0], runs[n, 1], runs[n, 2], runs[n, 3])
    return keys


def layer(runs: Ints, low: int, high: int) -> Ints:
    """The parts of `runs` whose k is at least `low` and less than `high`."""
    parts = runs.astype(np.int16)
    parts[:, 2] = np.maximum(runs[:, 2], low)
    parts[:, 3] = np.minimum(runs[:, 2] + runs[:, 3], high).clip(parts[:, 2]) - parts[:, 2]
    return parts.compress(parts[:, 3] > 0, axis=0)


def layer_counts(runs: Ints, height: int) -> Ints:
    """(height,): the voxels at each k. No run may start under 0 or end over `height`."""
    starts, ends = (np.bincount(own, minlength=height + 1) for own in (runs[:, 2], runs[:, 2] + runs[:, 3]))
    return np.cumsum(starts - ends)[:height]


def united(parts: Sequence[Ints]) -> Ints:
    """The fewest runs, in order, that hold the voxels of all `parts`."""
    return joined_runs(np.sort(run_keys(np.concatenate(parts).astype(np.int16))))


@kernel
def shell(runs: Ints) -> Ints:
    """`united` runs without most of the voxels whose 26 neighbours are all occupied, which no camera sees."""
    keys, kept, count = run_keys(runs), np.empty((2 * len(runs), 4), np.int16), 0
    beside = np.zeros(8, np.int64)  # in each neighbouring column, the last run to start under this one's middle
    for n in range(len(runs)):
        i, j, bottom, top = runs[n, 0], runs[n, 1], runs[n, 2], runs[n, 2] + runs[n, 3]
        low, high = bottom + 1, top - 1
        for side in range(8):
            a, b = i + (side + (side > 3)) // 3 - 1, j + (side + (side > 3)) % 3 - 1
            middle, other = run_key(a, b, (bottom + top) // 2, 0xFFFF), beside[side]
            while other + 1 < len(keys) and keys[other + 1] <= middle:
                other += 1
            beside[side] = other
            end = runs[other, 2] + runs[other, 3] if runs[other, 0] == a and runs[other, 1] == b else bottom
            low, high = max(low, runs[other, 2] + 1), min(high, end - 1)
        if low >= high:
            low = high = top
        for start, stop in ((np.int64(bottom), np.int64(low)), (np.int64(high), np.int64(top))):
            if stop > start:
                kept[count, 0], kept[count, 1], kept[count, 2], kept[count, 3] = i, j, start, stop - start
                count += 1
    return kept[:count]
