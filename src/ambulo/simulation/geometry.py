"""Smooth curves and rotations, vectorised over time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ambulo.core.arrays import Floats

X, Y, Z = range(3)  # forward, left and up


@dataclass(frozen=True, eq=False)
class Curve:
    """Cubic pieces through knots with given slopes. It keeps its end values outside them."""

    times: Floats  # (knots,) increasing
    values: Floats  # (knots,)
    slopes: Floats  # (knots,)

    @classmethod
    def through(cls, times: Floats, values: Floats) -> Self:
        """A curve that starts and ends at rest and never overshoots a knot."""
        chords = np.diff(values) / np.diff(times)
        product, total = chords[:-1] * chords[1:], chords[:-1] + chords[1:]
        inner = np.divide(2 * product, total, out=np.zeros_like(total), where=product > 0)
        return cls(times, values, np.r_[0, inner, 0])

    @classmethod
    def repeating(cls, *knots: tuple[Floats, ArrayLike, ArrayLike]) -> Self:
        """A curve from the (time, value, slope) of each knot of one cycle, given as arrays over the cycles."""
        table = np.array([np.broadcast_arrays(*knot) for knot in knots])  # (knots, 3, cycles)
        return cls(*table.transpose(1, 2, 0).reshape(3, -1))

    def __call__(self, times: Floats) -> Floats:
        piece = np.searchsorted(self.times[1:-1], times, side="right")
        span = self.times[piece + 1] - self.times[piece]
        share = np.clip((times - self.times[piece]) / span, 0, 1)
        leaving, arriving = self.slopes[piece] * span, self.slopes[piece + 1] * span
        return hermite(share, self.values[piece], leaving, self.values[piece + 1], arriving)


def hermite(share: Floats, start: Floats, leaving: Floats, end: Floats, arriving: Floats) -> Floats:
    """The cubic from `start` to `end` as `share` goes from 0 to 1, with slopes `leaving` and `arriving`."""
    rest = 1 - share
    return start + (end - start) * share**2 * (3 - 2 * share) + share * rest * (leaving * rest - arriving * share)


def ease(share: Floats) -> Floats:
    """Rise smoothly from 0 to 1 as `share` does."""
    share = np.clip(share, 0, 1)
    return share**2 * (3 - 2 * share)


def soft_maximum(first: Floats, second: Floats | float, width: Floats) -> Floats:
    """The larger value, with the corner rounded where the two are within `width`. Never below either."""
    overlap = np.maximum(width - np.abs(first - second), 0)
    return np.asarray(np.maximum(first, second) + overlap**2 / (4 * width + 1e-12))


def rotation(axis: int, angles: Floats) -> Floats:
    """Right-handed turns (..., 3, 3) about one axis. About Y, a positive angle tips the front down."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    turns = np.zeros((*np.shape(angles), 3, 3))
    turns[..., axis, axis] = 1
    turns[..., first, first] = turns[..., second, second] = np.cos(angles)
    turns[..., second, first] = np.sin(angles)
    turns[..., first, second] = -turns[..., second, first]
    return turns


def level(yaw: Floats) -> Floats:
    """Horizontal unit vectors (..., 3) at an angle from the X axis."""
    return np.stack([np.cos(yaw), np.sin(yaw), np.zeros_like(yaw)], axis=-1)
