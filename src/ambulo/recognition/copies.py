"""Telling that two walks are one recording, whatever their names, file formats, units or world frames.

All of these leave the distance between the ankles as it was, frame by frame.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ambulo.body import Motion
from ambulo.core.arrays import Bools, Floats, Ints
from ambulo.core.errors import UnusableWalkError

TOLERANCE = 0.002  # metres: more than saving a table rounds off, and less than two walks differ by
_POINTS = 32  # frames that are compared; a gallery stores as many
_LEAST_STEP = 0.05  # metres by which the ankles must part; standing looks alike in any two recordings


class Recording(NamedTuple):
    person: str
    fingerprint: str  # a digest of its files
    ankle_gaps: Floats  # (frames,) metres


def ankle_gaps(motion: Motion) -> Floats:
    """(frames that show both ankles,) metres between them."""
    gaps = np.linalg.norm(motion.joint("left_ankle") - motion.joint("right_ankle"), axis=1)
    if not np.isfinite(gaps).any():
        raise UnusableWalkError("never shows both ankles at once")
    return np.asarray(gaps[np.isfinite(gaps)], np.float32)


def trace_of(gaps: Floats) -> Floats:
    """A few evenly spaced gaps, which stand for a whole recording."""
    return gaps[_spaced(len(gaps))]


def same_trace(trace: Floats, others: Floats) -> Bools:
    """Whether each of `others`, (..., points), comes from the same recording as `trace`."""
    return np.asarray(np.abs(trace - others).max(axis=-1) <= TOLERANCE)


def find_copies(recordings: Mapping[int, Recording]) -> list[tuple[int, int]]:
    """The pairs of keys that hold one recording: the whole of it under any two names, or a part under one person's."""
    first_with: dict[str, int] = {}
    pairs = [(first_with.setdefault(each.fingerprint, key), key) for key, each in recordings.items()]
    pairs += _equal_traces({key: trace_of(recordings[key].ankle_gaps) for key in first_with.values()})
    by_person = defaultdict(list)
    for key, each in recordings.items():
        by_person[each.person].append(key)
    for keys in by_person.values():
        pairs += [(keys[a], keys[b]) for a, b in overlaps([recordings[key].ankle_gaps for key in keys])]
    return sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})


def overlaps(walks: Sequence[Floats]) -> Iterator[tuple[int, int]]:
    """Pairs of indices of `walks`, which are ankle gaps, where the first or the last half of one is in the other."""
    longest = max(map(len, walks))
    # End to end, so that one search covers all. No half matches across a NaN, or reaches past the last of them.
    joined = np.concatenate([*(np.append(gaps, np.nan) for gaps in walks), np.full(longest, np.nan)])
    owners = np.repeat(np.arange(len(walks)), [len(gaps) + 1 for gaps in walks])
    order = np.argsort(joined)
    rising = joined[order]
    for index, gaps in enumerate(walks):
        length = max(len(gaps) // 2, _POINTS)
        for half in (gaps[:length], gaps[-length:]):
            if np.ptp(half) >= _LEAST_STEP:
                low, high = np.searchsorted(rising, (half[0] - TOLERANCE, half[0] + TOLERANCE))
                starts = order[low:high]
                for frame in _spaced(len(half)):
                    starts = starts[np.abs(joined[starts + frame] - half[frame]) <= TOLERANCE]
                yield from ((index, other) for other in np.unique(owners[starts]).tolist() if other != index)


def _equal_traces(traces: Mapping[int, Floats]) -> Iterator[tuple[int, int]]:
    """Equal traces have equal means, so each is compared only with its neighbours by that."""
    keys = sorted(traces, key=lambda key: traces[key].mean())
    table = np.array([traces[key] for key in keys]).reshape(-1, _POINTS)
    means = table.mean(axis=1)
    for place, stop in enumerate(np.searchsorted(means, means + TOLERANCE, side="right")):
        for copy in np.flatnonzero(same_trace(table[place], table[place + 1 : stop])):
            yield keys[place], keys[place + 1 + copy]


def _spaced(frames: int) -> Ints:
    return np.linspace(0, frames - 1, _POINTS).astype(int)
