"""`Recording`: what a file holds, before any of it is interpreted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ambulo.body import Event
from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_FRAME_RATE, MAX_FRAMES
from ambulo.core.series import is_known, usual_interval

_LOWEST_RATE = 1  # Hz
_LARGEST_COORDINATE = 1e8  # beyond this, in any unit, a value is a writer's mark for "missing" or is damaged


@dataclass(frozen=True, eq=False)
class Recording:
    path: Path
    times: Floats  # (frames,) seconds
    points: Mapping[str, Floats]  # the file's name for a marker or joint -> (frames, 3) in its unit and axes
    unit: str | None = None  # as the file declares it
    events: tuple[Event, ...] = ()
    notes: tuple[str, ...] = ()
    scale: float | None = None  # metres for each unit, where the format has a custom that is none of the usual units

    def __post_init__(self) -> None:
        if not 0 < len(self.times) <= MAX_FRAMES:
            raise InputError(self.path, f"holds {len(self.times):,} frames; it needs from 1 to {MAX_FRAMES:,}")
        if len(self.times) > 1:
            check_rate(self.path, round(1 / usual_interval(self.times), 3))
        object.__setattr__(self, "points", {name: _without_gap_marks(each) for name, each in self.points.items()})


def check_rate(path: Path, rate: float) -> None:
    if not _LOWEST_RATE <= rate <= MAX_FRAME_RATE:
        cause = f"has {rate:g} frames a second, outside {_LOWEST_RATE} to {MAX_FRAME_RATE}"
        raise InputError(path, f"{cause}; times must be in seconds, or state the true rate with --rate")


def points_by_name(markers: Iterable[tuple[str, Floats]]) -> dict[str, Floats]:
    """Of markers (frames, 3) that share a name, the one that is seen most often."""
    points: dict[str, Floats] = {}
    for name, marker in markers:
        if name not in points or _times_seen(marker) > _times_seen(points[name]):
            points[name] = marker
    return points


def _times_seen(places: Floats) -> int:
    return int(is_known(_without_gap_marks(places)).sum())


def _without_gap_marks(places: Floats) -> Floats:
    """Many writers put a point that was not seen at exactly the origin."""
    largest = np.abs(places).max(axis=1, keepdims=True)
    return np.where((largest > 0) & (largest < _LARGEST_COORDINATE), places, np.nan).astype(np.float64, copy=False)
