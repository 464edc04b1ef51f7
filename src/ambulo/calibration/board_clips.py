"""Sightings of a board in clips: lying on the floor, shown to one lens, or carried before all cameras."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ambulo.calibration.board import Board, Sighting
from ambulo.calibration.corners import find_board, with_speeds
from ambulo.core.arrays import Bytes, Floats, Ints
from ambulo.core.series import usual_interval
from ambulo.footage.video import Clip

_FLOOR_PICTURES = 9
_LENS_PICTURES = 40
_MOST_INSTANTS = 120
_SHORTEST_GAP = 0.3  # seconds between the instants that are used
_STILL = 0.1  # of a square; a view that has moved less adds nothing


def still_picture(clip: Clip) -> Bytes:
    """The median of pictures from all over the clip, which has less noise and nobody who passes by."""
    pictures = [picture for _, picture in _pictures(clip, _spread(clip, _FLOOR_PICTURES))]
    return np.asarray(np.sort(np.stack(pictures), axis=0)[len(pictures) // 2])


def lens_sightings(clip: Clip, board: Board) -> list[Sighting]:
    """Different views of the board."""
    found = (find_board(picture, board) for _, picture in _pictures(clip, _spread(clip, _LENS_PICTURES)))
    kept: list[Sighting] = []
    for sighting in found:
        if sighting and not (kept and _is_still(kept[-1], sighting)):
            kept.append(sighting)
    return kept


def shared_instants(clips: list[Clip]) -> Floats:
    """Times from the clips' starts, in seconds, or picture numbers where they are pictures."""
    if not all(map(_is_video, clips)):
        return np.arange(min(_MOST_INSTANTS, *(len(clip.stamps) for clip in clips)), dtype=np.float64)
    end = min(_times(clip)[-1] for clip in clips)
    return np.arange(0, end, max(_SHORTEST_GAP, end / _MOST_INSTANTS))


def carried_sightings(clip: Clip, board: Board, instants: Floats) -> dict[int, Sighting]:
    """The board at each instant in which it is seen. In video, that is between two pictures."""
    if not _is_video(clip):
        found = {n: find_board(picture, board) for n, picture in _pictures(clip, np.arange(len(instants)))}
        return {number: sighting for number, sighting in found.items() if sighting}
    times, sightings = _times(clip), {}
    before = np.searchsorted(times, instants + 1e-6) - 1
    for (number, picture), (next_number, later) in pairwise(_pictures(clip, np.r_[before, before + 1])):
        instant = np.flatnonzero(before == number)[:1]
        if len(instant) and next_number == number + 1 and (seen := find_board(picture, board)):
            moving = with_speeds(seen, board, picture, later, times[next_number] - times[number])
            if moving:
                sightings[int(instant[0])] = moving.after(instants[instant[0]] - times[number])
    return sightings


def frame_period(clip: Clip) -> float:
    """Seconds; infinite for pictures."""
    return usual_interval(_times(clip)) if _is_video(clip) else np.inf


def _is_video(clip: Clip) -> bool:
    return len(clip.stamps) > 1 and not np.isnan(clip.stamps).any()


def _times(clip: Clip) -> Floats:
    times = clip.times(None)
    return np.asarray(times - times[0])


def _spread(clip: Clip, count: int) -> Ints:
    return np.linspace(0, len(clip.stamps) - 1, count).round().astype(np.int64)


def _pictures(clip: Clip, numbers: Ints) -> Iterator[tuple[int, Bytes]]:
    wanted = set(numbers.tolist())
    return ((number, np.ascontiguousarray(picture)) for number, picture in clip.grey() if number in wanted)


def _is_still(first: Sighting, second: Sighting) -> bool:
    gaps = np.linalg.norm(first.pixels[:, None] - second.pixels, axis=2).min(axis=1)
    return bool(gaps.mean() < _STILL * np.ptp(first.pixels, axis=0).max() / np.sqrt(len(gaps)))
