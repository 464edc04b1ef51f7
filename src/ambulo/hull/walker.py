"""Follow each person through a coarse hull: their path over the floor and their stature."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ambulo.core.arrays import Floats, Ints
from ambulo.core.errors import UnusableWalkError
from ambulo.core.series import is_known, usual_interval
from ambulo.core.work import Work
from ambulo.footage import Footage
from ambulo.hull.carving import Carver, nobody_found
from ambulo.hull.sightings import VOXEL_SIZE, Sighting, find_sightings

_TOP_SPEED = 3.0  # m/s
_JUMP = 0.3  # metres that a hull's middle may move at once
_MEMORY = 0.5  # seconds for which a lost person is waited for, beside two frames
_SHORTEST = 0.4  # seconds in view
_SHORTEST_OTHER = 1.5  # for anyone but the person who travels furthest
_MERGED = 0.45  # metres between two trunks, within which the bodies cannot be told apart
_SAME_STATURE = 0.06  # the share by which one person's sightings may differ
_SAME_COLOUR = 30.0  # levels by which one person's clothes may
_SAME_DOOR = 1.5  # metres. Masks show no clothes, so there a person must come back near where they left

_Track = list[Sighting]


@dataclass(frozen=True, eq=False)
class Walker:
    path: Floats  # (frames, 2) metres: the trunk over the floor; NaN where the person is not seen
    stature: float  # metres: the top of the hull, which few cameras leave too high by some centimetres
    notes: tuple[str, ...] = ()
    # For each frame in which somebody else is seen too: the runs of this person's coarse voxels, and of the others'.
    company: Mapping[int, tuple[Ints, Ints]] = field(default_factory=dict)

    @property
    def travels(self) -> bool:
        """Whether the person covers more floor than they are tall."""
        seen = self.path[is_known(self.path)]
        return bool(len(seen) and np.hypot(*np.ptp(seen, axis=0)) > self.stature)


def find_walker(footage: Footage, work: Work) -> Walker:
    """The person who travels furthest."""
    return find_walkers(footage, work)[0]


def find_walkers(footage: Footage, work: Work) -> list[Walker]:
    """Everybody in view, whether they walk or not. Whoever travels furthest comes first."""
    carver, times = Carver(footage, VOXEL_SIZE), footage.times
    frames = work.map(lambda n: find_sightings(footage, n, carver.runs(n)), range(len(times)), "Finding the walker")
    people = sorted(_rejoined(footage, _link(frames, times)), key=lambda track: (-_travel(track), -len(track)))
    if not people:
        raise nobody_found(footage)
    others = [track for track in people[1:] if len(track) * usual_interval(times) >= _SHORTEST_OTHER]
    walkers = [own for track in (people[0], *others) if is_known((own := _walker(track, frames)).path).any()]
    if not walkers:
        raise UnusableWalkError(f"the people in view stay within {_MERGED} m of each other, and cannot be told apart")
    return walkers


def _walker(track: _Track, frames: list[list[Sighting]]) -> Walker:
    path, company, merged = np.full((len(frames), 2), np.nan), {}, 0
    for own in track:
        others = [other for other in frames[own.frame] if other is not own]
        if any(np.hypot(other.x - own.x, other.y - own.y) < _MERGED for other in others):
            merged += 1
        else:
            path[own.frame] = own.x, own.y
        if others:
            company[own.frame] = own.runs, np.concatenate([other.runs for other in others])
    note = f"In {merged} frames the walker is too close to somebody else to be told apart."
    return Walker(path, _stature(track), (note,) if merged else (), company)


def _link(frames: list[list[Sighting]], times: Floats) -> list[_Track]:
    """Chain sightings into tracks. In each frame they are shared out so that all lie closest to where they were due."""
    tracks: list[_Track] = []
    recent: list[_Track] = []
    memory = _MEMORY + 2 * usual_interval(times)
    for time, sightings in zip(times, frames, strict=True):
        recent = [track for track in recent if time - times[track[-1].frame] <= memory]
        costs = np.array([[_cost(track, own, times) for track in recent] for own in sightings], ndmin=2)
        followed = {int(own): recent[track] for own, track in _cheapest_pairs(costs) if costs[own, track] < 1}
        for number, sighting in enumerate(sightings):
            if number in followed:
                followed[number].append(sighting)
            else:
                tracks.append([sighting])
                recent.append(tracks[-1])
    return [track for track in tracks if times[track[-1].frame] - times[track[0].frame] >= _SHORTEST]


def _cheapest_pairs(costs: Floats) -> Iterable[Sequence[np.intp]]:
    """Rows and columns, none of them twice."""
    if min(costs.shape) <= 1:
        return [np.unravel_index(costs.argmin(), costs.shape)] if costs.size else []
    from scipy.optimize import linear_sum_assignment  # slow to import, and one walker does without it

    return zip(*linear_sum_assignment(np.minimum(costs, 1)), strict=True)


def _cost(track: _Track, new: Sighting, times: Floats) -> float:
    """How far a sighting is from where a track was heading; at 1, further than a person can get."""
    last, earlier = track[-1], track[max(len(track) - 1 - round(0.3 / (times[1] - times[0])), 0)]
    passed, before = times[new.frame] - times[last.frame], times[last.frame] - times[earlier.frame]
    onward = min(passed, 0.4) / before if before else 0
    off = np.hypot(new.x - last.x - onward * (last.x - earlier.x), new.y - last.y - onward * (last.y - earlier.y))
    return float((off + abs(new.top - last.top) / 2) / (_JUMP + _TOP_SPEED * min(passed, 0.2) + 0.1 * passed))


def _rejoined(footage: Footage, tracks: list[_Track]) -> list[_Track]:
    """Join the tracks of people who leave and come back: never in two places, and alike in stature and clothes."""
    if len(tracks) < 2:
        return tracks
    people: list[tuple[_Track, Floats]] = []
    for track in sorted(tracks, key=len, reverse=True):
        colours, frames = _colours(footage, track), {own.frame for own in track}
        alike = [
            other
            for other, clothes in people
            if frames.isdisjoint(own.frame for own in other)
            and abs(_stature(track) / _stature(other) - 1) < _SAME_STATURE
            and not np.any(np.linalg.norm(colours - clothes, axis=1) > _SAME_COLOUR)
            and (np.any(colours > 0) or _detour(other, track) < _SAME_DOOR)
        ]
        if alike:
            min(alike, key=lambda other: _detour(other, track)).extend(track)
        else:
            people.append((list(track), colours))
    return [sorted(track, key=lambda own: own.frame) for track, _ in people]


def _detour(person: _Track, track: _Track) -> float:
    """Metres from the ends of a track to where a person was last and next seen."""
    nearest = [(end, min(person, key=lambda own: abs(own.frame - end.frame))) for end in (track[0], track[-1])]
    return float(min(np.hypot(end.x - own.x, end.y - own.y) for end, own in nearest))


def _colours(footage: Footage, track: _Track) -> Floats:
    """(2, 3): the usual colour just inside the outline at the chest and at the thighs. Zero for masks."""
    found: tuple[list[Floats], ...] = ([], [])
    for own in track[:: len(track) // 8 + 1]:
        for camera, view in zip(footage.rig, footage.silhouettes[own.frame], strict=True):
            spots = camera.project(np.array([(own.x, own.y, share * own.top) for share in (0.75, 0.4)]))
            distances = np.linalg.norm(view.outline.points[:, :2] - spots[:, None], axis=2)
            for colours, near in zip(found, distances < 0.35 * np.hypot(*np.diff(spots, axis=0)[0]), strict=True):
                colours += list(view.outline.colours[near, 0])
    return np.array([np.median(colours, axis=0) if colours else np.full(3, np.nan) for colours in found])


def _travel(track: _Track) -> float:
    return float(np.hypot(*np.ptp([(own.x, own.y) for own in track], axis=0)))


def _stature(track: _Track) -> float:
    """The mean of the middle half: the mean sees between voxels, and the ends hold partial views and ghosts."""
    tops = np.sort([own.top for own in track])
    return float(tops[len(tops) // 4 : len(tops) - len(tops) // 4].mean())
