"""The structural model: a cloud of points in each thigh and shin, and its distance from the voxels."""

import math
from dataclasses import dataclass

import numpy as np

from ambulo.body import LEG_JOINTS, Motion
from ambulo.core.arrays import Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.hull.distances import DistanceField, distance_field
from ambulo.hull.period import taps, windowed
from ambulo.hull.walker_hull import WalkerHull
from ambulo.tracking.hull_tracker import Proportions, motion_of

THIGH, SHIN = range(2)
CENTRE, TURN, ANGLES, POSE_LENGTH = 0, 3, 4, 12  # where each part of a pose starts in one of `Poses.rows`
_RINGS, _AROUND = 12, 10  # each ring also has a point at its centre
_ABOVE_HIPS = 0.1  # statures, up to which voxels are looked at


@dataclass(frozen=True, eq=False)
class Poses:
    """The model in each frame; NaN where the walker is not seen."""

    hip_centres: Floats  # (frames, 3) metres
    angles: Floats  # (frames, left and right, thigh and shin, 2) radians: sagittal (forwards), frontal (to the left)
    pelvis_turns: Floats  # (frames,) radians from the heading

    @classmethod
    def of_rows(cls, rows: Floats) -> "Poses":
        return cls(rows[:, :TURN], rows[:, ANGLES:].reshape(-1, 2, 2, 2), rows[:, TURN])

    def rows(self) -> Floats:
        return np.asarray(np.c_[self.hip_centres, self.pelvis_turns, self.angles.reshape(-1, POSE_LENGTH - ANGLES)])

    def smoothed(self, times: Floats, seconds: float) -> "Poses":
        """Low-passed with a Hanning window (5.9.2)."""
        window = np.hanning(taps(times, seconds))
        return Poses.of_rows(np.column_stack([windowed(times, column, window) for column in self.rows().T]))


@dataclass(frozen=True, eq=False)
class Legs:
    """The model of one walker."""

    hull: WalkerHull
    proportions: Proportions
    radii: tuple[float, float]  # statures, of thigh and shin

    @property
    def lengths(self) -> Floats:
        return self.proportions.bones * self.hull.stature

    @property
    def half_spacing(self) -> float:
        return self.proportions.hip_spacing * self.hull.stature / 2

    def clouds(self) -> Floats:
        """(thigh and shin, 3, points) in voxels: forward, left, and along the bone from its top."""
        turns = 2 * np.pi * (np.arange(_AROUND) + np.arange(_RINGS)[:, None] % 2 / 2) / _AROUND
        rim = np.pad(np.exp(1j * turns), ((0, 0), (0, 1))).ravel() * self.hull.stature
        along = np.repeat((np.arange(_RINGS) + 0.5) / _RINGS, _AROUND + 1)
        parts = zip(self.radii, self.lengths, strict=True)
        clouds = np.array([[radius * rim.real, radius * rim.imag, length * along] for radius, length in parts])
        return np.asarray(clouds / self.hull.voxels.voxel_size, np.float32)

    def field(self, frame: int) -> DistanceField:
        top = (self.proportions.hip_height + _ABOVE_HIPS) * self.hull.stature
        return distance_field(self.hull.voxels.runs[frame], self.hull.voxels.voxel_size, top)

    def joints(self, poses: Poses) -> Floats:
        """(frames, left and right, hip and knee and ankle, 3)."""
        facing = np.exp(1j * self.hull.heading)[:, None, None]
        hips = 1j * self.half_spacing * np.exp(1j * poses.pelvis_turns)[:, None, None] * [[1], [-1]]
        sagittal, frontal = np.moveaxis(poses.angles, -1, 0)
        level = np.concatenate([hips, self.lengths * (np.cos(frontal) * np.sin(sagittal) + 1j * np.sin(frontal))], 2)
        rises = np.pad(-self.lengths * np.cos(frontal) * np.cos(sagittal), ((0, 0), (0, 0), (1, 0)))
        steps = np.stack([(facing * level).real, (facing * level).imag, rises], axis=-1)
        return np.asarray(poses.hip_centres[:, None, None] + np.cumsum(steps, axis=2))

    def motion(self, poses: Poses) -> Motion:
        paths = self.joints(poses).reshape(-1, len(LEG_JOINTS), 3).swapaxes(0, 1)
        return motion_of(self.hull, dict(zip(LEG_JOINTS, paths, strict=True)))


Vector = tuple[float, float, float]


@inlined
def bone_axes(heading: float, sagittal: float, frontal: float) -> tuple[Vector, Vector, Vector]:
    """A cylinder's forward, left and lengthwise directions in the world (equation 4.4, on row vectors)."""
    c, s = math.cos(heading), math.sin(heading)
    ahead, down, aside, straight = math.sin(sagittal), math.cos(sagittal), math.sin(frontal), math.cos(frontal)
    return (
        (c * down, s * down, ahead),
        (-c * aside * ahead - s * straight, -s * aside * ahead + c * straight, aside * down),
        (c * straight * ahead - s * aside, s * straight * ahead + c * aside, -straight * down),
    )


@inlined
def _cell(origin: float, axes: Vector, forward: float, left: float, along: float, cells: int) -> np.int32:
    place = (
        np.float32(origin) + np.float32(axes[0]) * forward + np.float32(axes[1]) * left + np.float32(axes[2]) * along
    )
    return np.int32(min(max(place, np.float32(0)), np.float32(cells - 1)))


@kernel
def energy(squares: Ints, clouds: Floats, part: int, top: Vector, axes: tuple[Vector, Vector, Vector]) -> float:
    """Equation 4.5, in voxels squared, for a cylinder that hangs from `top`, which is in the cells of `squares`."""
    total, (a, b, c), flat = 0, axes, squares.reshape(-1)
    cells = np.empty(clouds.shape[2], np.uint32)
    for n in range(len(cells)):  # apart from the look-ups, so that it vectorises
        forward, left, along = clouds[part, 0, n], clouds[part, 1, n], clouds[part, 2, n]
        i = _cell(top[0], (a[0], b[0], c[0]), forward, left, along, squares.shape[0])
        j = _cell(top[1], (a[1], b[1], c[1]), forward, left, along, squares.shape[1])
        k = _cell(top[2], (a[2], b[2], c[2]), forward, left, along, squares.shape[2])
        cells[n] = (i * squares.shape[1] + j) * squares.shape[2] + k
    for n in range(len(cells)):
        total += flat[cells[n]]
    return float(total)
