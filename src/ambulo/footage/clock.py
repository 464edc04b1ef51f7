"""Put cameras that run on their own timestamps on one clock."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ambulo.core.arrays import Floats, Ints

_SAME_INSTANT = 0.0011  # seconds; Matroska rounds its stamps to the millisecond
_REACH = 0.6  # of a camera's frame period; a picture further than this from a tick does not stand for it


class Clock(NamedTuple):
    times: Floats  # (frames,) seconds
    numbers: Ints  # (frames, cameras) each camera's nearest picture; -1 where it has none near
    lags: Floats  # (frames, cameras) that picture's time less the frame's, seconds; NaN where there is none


def shared_clock(stamps: Sequence[Floats], leading: Sequence[int] = ()) -> Clock:
    """Tick with the cameras that agree with most others (on a tie, the first), over the span that all of them film.

    If some cameras are `leading`, they alone decide on the ticks and the span.
    """
    reaches = [_REACH * float(np.median(np.diff(own))) if len(own) > 1 else _SAME_INSTANT for own in stamps]
    leading = leading or range(len(stamps))
    times = max((stamps[n] for n in leading), key=lambda own: sum(_agree(own, stamps[n]) for n in leading))
    for number in [n for n in leading if _agree(times, stamps[n])]:  # a frame that one of them dropped still ticks
        own = stamps[number]
        times = np.union1d(times, own[np.abs(times[nearest(times, own)] - own) > reaches[number]])
    start, stop = max(stamps[n][0] - reaches[n] for n in leading), min(stamps[n][-1] + reaches[n] for n in leading)
    times = np.unique(times[(times >= start) & (times <= stop)])
    numbers = np.stack([nearest(own, times) for own in stamps], axis=1)
    lags = np.stack([own[column] - times for own, column in zip(stamps, numbers.T, strict=True)], axis=1)
    near = np.abs(lags) <= reaches
    return Clock(times, np.where(near, numbers, -1), np.where(near, lags, np.nan))


def _agree(own: Floats, other: Floats) -> bool:
    """Whether nearly every frame of either camera has a twin in the other."""
    twins = np.sum(np.abs(other[nearest(other, own)] - own) < _SAME_INSTANT)
    return bool(twins >= 0.9 * max(len(own), len(other)))


def nearest(stamps: Floats, times: Floats) -> Ints:
    """The number of the stamp that lies nearest to each time."""
    return np.searchsorted((stamps[1:] + stamps[:-1]) / 2, times)
