"""Joints over whole gait cycles, in the walker's own frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ambulo.body.motion import JOINT_INDEX, LEG_JOINTS, SIDES, Motion
from ambulo.core.arrays import Bools, Floats
from ambulo.gait import Stride

_PHASES = 32
_ODD_CYCLE = 2.0  # times the median distance from the median cycle
_LEGS = [JOINT_INDEX[name] for name in LEG_JOINTS]


@dataclass(frozen=True, eq=False)
class Cycles:
    strides: tuple[Stride, ...]
    positions: Floats  # (cycles, phases, joints, 3) metres: forward, left and up

    @classmethod
    def of(cls, motion: Motion, strides: Sequence[Stride]) -> "Cycles":
        """Resample the strides in which both legs are known throughout. Needs neither a floor nor travel."""
        phases = np.arange(_PHASES) / _PHASES
        times = np.array([stride.start + (stride.end - stride.start) * phases for stride in strides])
        frames = np.interp(times, motion.times, np.arange(len(motion.times)))
        before, share = np.floor(frames).astype(int), (frames % 1)[..., None, None]
        positions = (1 - share) * motion.positions[before] + share * motion.positions[np.ceil(frames).astype(int)]
        whole = np.isfinite(positions[:, :, _LEGS]).all(axis=(1, 2, 3))
        in_world = cls(tuple(strides), positions)._only(whole)
        return cls(in_world.strides, np.einsum("cab,cpjb->cpja", in_world._walker_from_world(), in_world.positions))

    def typical(self) -> "Cycles":
        """Without the cycles whose legs swing far from the median cycle's, as in a stumble, a start or a turn."""
        if len(self.strides) < 3:
            return self
        curves = (
            (self.joint(f"{side}_{lower}") - self.joint(f"{side}_{upper}"))[..., 0]
            for side in SIDES
            for upper, lower in (("hip", "knee"), ("knee", "ankle"))
        )
        spectra = np.hstack([self.harmonics(curve, 4) for curve in curves])
        points = np.hstack([spectra.real, spectra.imag])
        distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        return self._only(distances <= _ODD_CYCLE * np.median(distances))

    def joint(self, name: str) -> Floats:
        """(cycles, phases, 3)."""
        return self.positions[:, :, JOINT_INDEX[name]]

    def across(self, part: str) -> Floats:
        """From the right joint to the left one."""
        return self.joint(f"left_{part}") - self.joint(f"right_{part}")

    def middle(self, part: str) -> Floats:
        return (self.joint(f"left_{part}") + self.joint(f"right_{part}")) / 2

    def harmonics(self, curves: Floats, count: int) -> NDArray[np.complex128]:
        """The mean and `count` harmonics of (cycles, phases) curves, scaled so that their squares sum to the power.

        Phase zero is where the left foot is furthest ahead, judged from the whole cycle. That repeats better than a
        foot strike, and makes left and right strides alike.
        """
        orders = np.arange(count + 1)
        phase = np.angle(np.fft.rfft(self.across("ankle")[..., 0])[:, 1:2])
        spectrum = np.fft.rfft(curves)[:, : count + 1] * np.exp(-1j * orders * phase)
        return np.asarray(spectrum * np.where(orders, np.sqrt(2), 1) / _PHASES)

    def _only(self, kept: Bools) -> "Cycles":
        return Cycles(tuple(compress(self.strides, kept)), self.positions[kept])

    def _walker_from_world(self) -> Floats:
        """(cycles, 3, 3). Forward is the line along which the feet swing, the way that the knees bend."""
        swing = self.across("ankle")[..., :2]
        swing = swing - swing.mean(axis=1, keepdims=True)
        forward = np.linalg.eigh(np.einsum("cpa,cpb->cab", swing, swing))[1][:, :, -1]
        forward = _towards(forward, 2 * self.middle("knee") - self.middle("hip") - self.middle("ankle"))
        # A depth sensor that sees the back for the front mirrors the body, so left is taken from the legs too.
        left = _towards(forward[:, ::-1] * (-1, 1), self.across("hip") + self.across("knee") + self.across("ankle"))
        turns = np.zeros((len(forward), 3, 3))
        turns[:, 0, :2], turns[:, 1, :2], turns[:, 2, 2] = forward, left, 1
        return turns


def _towards(axes: Floats, vectors: Floats) -> Floats:
    """Horizontal (cycles, 2) axes, turned round where they point away from the mean of (cycles, phases, 3) vectors."""
    along = np.einsum("ca,cpa->c", axes, vectors[..., :2])
    return np.where(along[:, None] < 0, -axes, axes)
