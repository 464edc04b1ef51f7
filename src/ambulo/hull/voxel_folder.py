"""A folder of binvox or NumPy frames as a voxel sequence. docs/thesis.md says what such a folder may hold."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ambulo.cameras import Camera, Rig
from ambulo.core.arrays import Floats, Ints
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_FRAMES, MAX_GRID_SIDE
from ambulo.core.numbering import frame_numbers, in_order, numbers_in
from ambulo.core.work import Work
from ambulo.hull.boxes import extent
from ambulo.hull.frame_files import FRAME_SUFFIXES, Frame, read_frame
from ambulo.hull.voxels import NO_RUNS, VoxelSequence, united

_PROBES = 32  # frames, from which the way up is judged
_LEAST_FULL = 0.5  # of the fullest frames' voxels, for a frame to hold a body
_VIEWS, _PICTURE, _FOCAL = 8, (800, 600), 760.0  # of the cameras that stand in for the unknown ones; pixels


def frame_files(folder: Path) -> list[Path]:
    """A folder's frames, in the order of the numbers in their names."""
    files = [file for file in folder.iterdir() if file.suffix.lower() in FRAME_SUFFIXES and file.name[0] != "."]
    return in_order(files)


def load_voxel_folder(
    folder: str | os.PathLike[str], *, voxel_size: float | None, rate: float | None, work: Work | None = None
) -> VoxelSequence:
    """Stand the frames upright, with the soles at 0. `voxel_size` is in metres, and `rate` in frames a second."""
    folder, work = Path(folder), work or Work()
    files = frame_files(folder)
    if not voxel_size or not rate:
        raise InputError(folder, "holds voxel frames, which give no size or time; state --voxel-size and --rate")
    times = _frame_numbers(folder, files) / rate
    probes = {file: read_frame(file) for file in files[:: len(files) // _PROBES + 1]}
    first = max(probes.values(), key=lambda frame: len(frame.cells))

    def placed(file: Path, frame: Frame) -> Ints:
        if len(frame.cells) and abs(frame.unit / first.unit - 1) > 0.001:
            raise InputError(file, "has another scale than the other frames; voxelise all of them in one fixed box")
        shift = np.rint(frame.origin - first.origin) * bool(len(frame.cells))
        if np.abs(shift).max() > MAX_GRID_SIDE:
            raise InputError(file, f"lies more than {MAX_GRID_SIDE:,} voxels from the other frames")
        return frame.cells + shift.astype(np.int16)

    turn, floor, notes = _upright([placed(*probe) for probe in probes.items()], voxel_size)

    def runs_of(file: Path) -> Ints:
        cells = placed(file, read_frame(file)) @ turn.T - (0, 0, floor)
        return united([np.c_[cells, np.ones(len(cells), np.int16)]])

    runs = work.map(runs_of, files, "Reading voxels")
    return VoxelSequence(times, voxel_size, tuple(runs), _surrounding_rig(runs, voxel_size), notes)


def _frame_numbers(folder: Path, files: list[Path]) -> Floats:
    if not 0 < len(files) <= MAX_FRAMES:
        raise InputError(folder, f"must hold from 1 to {MAX_FRAMES:,} {' or '.join(FRAME_SUFFIXES)} files")
    numbers = [numbers_in(file) for file in files]
    for n, file in enumerate(files):
        if not numbers[n] or (n and numbers[n] == numbers[n - 1]):
            raise InputError(file, "needs a frame number of its own in its name, or else to be moved out of the folder")
    return frame_numbers(files)


def _upright(frames: list[Ints], size: float) -> tuple[Ints, int, tuple[str, ...]]:
    """The rotation (3, 3) that stands the walker up, the k of their soles after it, and a note on both.

    A walker is longest from sole to crown, and has more volume in the upper half.
    """
    fullest = np.quantile([len(cells) for cells in frames], 0.9, method="higher")
    bodies = [cells.astype(np.int64) for cells in frames if len(cells) > _LEAST_FULL * fullest]
    if not bodies:
        return np.eye(3, dtype=np.int64), 0, ()
    axis = int(np.argmax(np.median([np.ptp(np.quantile(own, [0.1, 0.9], axis=0), axis=0) for own in bodies], axis=0)))
    heights = [own[:, axis] for own in bodies]
    ends = np.array([own.min() + np.array(extent(np.bincount(own - own.min()) * size**2, size)) for own in heights])
    sign = 1 if np.median([own.mean() + 0.5 for own in heights] - ends.mean(axis=1)) >= 0 else -1
    turn = np.roll(np.eye(3, dtype=np.int64), -1 - axis, axis=0)
    turn[1:] *= sign
    floor = round(np.median(ends[:, 0] if sign > 0 else 1 - ends[:, 1]))
    upwards = f"{'+' if sign > 0 else '-'}{'xyz'[axis]}"
    return turn, floor, (f"The voxels' {upwards} axis is taken for up, and the walker's soles for the floor.",)


def _surrounding_rig(frames: Iterable[Ints], size: float) -> Rig:
    """A ring of cameras that see all the voxels, for the trackers that work on outlines."""
    cells = np.concatenate([NO_RUNS, *(runs[::16] for runs in frames)])[:, :2] * size
    low, high = np.quantile(cells, [0.002, 0.998], axis=0) if len(cells) else np.zeros((2, 2))
    focus, distance = np.r_[(low + high) / 2, 1.0], 3 + 1.1 * float(np.hypot(*(high - low)))
    matrix = np.array([[_FOCAL, 0, _PICTURE[0] / 2], [0, _FOCAL, _PICTURE[1] / 2], [0, 0, 1]])
    cameras = []
    for number in range(_VIEWS):
        azimuth, dip = np.pi * (number / _VIEWS + number % 2), 0.3 * (number % 2)  # no two see the same outline
        ahead = np.array([np.cos(azimuth) * np.cos(dip), np.sin(azimuth) * np.cos(dip), -np.sin(dip)])
        right = np.array([np.sin(azimuth), -np.cos(azimuth), 0])
        rotation = np.array([right, np.cross(ahead, right), ahead])
        shift = rotation @ (distance * ahead - focus)
        cameras.append(Camera(f"view{number + 1}", _PICTURE, matrix, np.zeros(4), rotation, shift))
    return tuple(cameras)
