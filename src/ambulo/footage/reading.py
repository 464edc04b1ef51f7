"""Decode each camera once, and reduce every frame to silhouettes."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

import numpy as np

from ambulo.cameras import Rig
from ambulo.core.arrays import Bools, Bytes, Floats, Ints
from ambulo.core.errors import InputError
from ambulo.core.work import Work
from ambulo.footage.archive import Archive, FrameSet
from ambulo.footage.blobs import cleaned
from ambulo.footage.change import Change, find_change
from ambulo.footage.clock import Clock, shared_clock
from ambulo.footage.displacement import is_displaced, quarters_of
from ambulo.footage.edges import silhouette_of
from ambulo.footage.hidden_room import empty_room
from ambulo.footage.light import LUMA_NOISE, MOST_SLACK, SLACK
from ambulo.footage.room import Room
from ambulo.footage.shadows import Floor
from ambulo.footage.silhouette import NOBODY, Footage, Silhouette
from ambulo.footage.trial import MIN_CAMERAS, Trial
from ambulo.footage.video import Clip, UnusableClipError

Picture = TypeVar("Picture")
Reduced = TypeVar("Reduced")

_PIXELS_AT_ONCE = 30_000_000  # bounds the memory of the pictures in flight
_MOST_BESIDE = 4  # large frame sets, or rooms, are worked on at once, however many cores there are
_MOST_NOISE = 12.0  # luma levels; a picture that differs by more all over shows another view than the room
_FRAMES_TO_MATCH = 500  # one of the first so many must show the room
_MOST_WHITE = 0.6  # of a mask
_LEAST_SHARED = 0.9  # of a recording's length; if less is used, a note says so


def read_footage(trial: Trial, work: Work, longest: float = math.inf) -> Footage:
    """The silhouettes of the frames that the trial's cameras share, or of the `longest` seconds in their middle."""
    clock, clips = trial_clock(trial), trial.clips
    if np.ptp(clock.times) > longest:
        middle = np.abs(clock.times - clock.times[len(clock.times) // 2]) <= longest / 2
        clock = Clock(*(part[middle] for part in clock))
        clips = tuple(map(_excerpt, clips, clock.numbers.T))
    decoded, displaced = np.zeros((2, *clock.numbers.shape), np.bool_)
    if trial.has_masks:
        streams = list(map(_masks, clips, clock.numbers.T))
        frames = _frame_sets(trial.rig, streams, tuple, len(clock.times), work)
    else:
        few = replace(work, jobs=min(work.jobs, _MOST_BESIDE))  # each holds up to 31 pictures of its camera
        rooms = few.map(lambda pair: empty_room(*pair), zip(trial.backgrounds, clips, strict=True))
        changes = list(map(_changes, clips, trial.backgrounds, rooms, clock.numbers.T, displaced.T))
        combine = partial(_from_changes, trial.rig, Floor(trial.rig))
        frames = _frame_sets(trial.rig, changes, combine, len(clock.times), work)
    silhouettes = Archive(_with_pictures(frames, decoded))
    kept = np.flatnonzero(decoded.any(axis=1))
    if not len(kept):
        raise InputError(trial.folder, "has no frame that can be decoded in the time that its recordings share")
    lags = np.where(decoded, clock.lags, np.nan)[kept]
    notes = (*_notes(trial, (decoded | displaced)[kept]), *_displacements(trial.rig, clock.times, displaced))
    return Footage(trial.rig, clock.times[kept], lags, silhouettes, notes)


def trial_clock(trial: Trial) -> Clock:
    clock = shared_clock([clip.times(trial.rate) for clip in trial.clips], _leading(trial))
    if not len(clock.times):
        raise InputError(trial.folder, "has recordings whose timestamps do not overlap")
    return clock


def _leading(trial: Trial) -> Sequence[int]:
    """The cameras that set the span. If enough are punctual, a late start costs no stride."""
    punctual = [number for number, clip in enumerate(trial.clips) if not clip.delay]
    return punctual if len(punctual) >= MIN_CAMERAS else range(len(trial.clips))


def _excerpt(clip: Clip, wanted: Ints) -> Clip:
    held = wanted[(wanted >= clip.numbers.start) & (wanted < clip.numbers.stop)]
    return replace(clip, excerpt=range(held[0], held[-1] + 1) if len(held) else range(1))


def _with_pictures(frames: Iterable[Sequence[Silhouette | None]], decoded: Bools) -> Iterator[FrameSet]:
    """The frames in which some camera has a picture. Fills `decoded` (frames, cameras) on the way."""
    for views, own in zip(frames, decoded, strict=True):
        own[:] = [view is not None for view in views]
        if own.any():
            yield tuple(view or NOBODY for view in views)


def _notes(trial: Trial, decoded: Bools) -> tuple[str, ...]:
    notes, leading = list(trial.notes), _leading(trial)
    starts, ends = np.array([trial.clips[number].times(trial.rate)[[0, -1]] for number in leading]).T
    if ends.min() - starts.max() < _LEAST_SHARED * np.max(ends - starts):
        shortest = trial.rig[leading[int(np.argmin(ends - starts))]].name
        span = f"{starts.max():.2f} to {ends.min():.2f} s"
        notes.append(f"Only the time that all cameras film is used, {span}; camera {shortest} films the least.")
    for camera, lost in zip(trial.rig, (~decoded).sum(axis=0), strict=True):
        if lost:
            notes.append(f"Camera {camera.name} has no picture for {lost} of {len(decoded)} frames.")
    bare = [camera.name for camera, clip in zip(trial.rig, trial.backgrounds, strict=True) if clip is None]
    if bare and not trial.has_masks:
        notes.append(f"There is no background for {', '.join(bare)}; the empty room was taken from the video.")
    return tuple(notes)


def _displacements(rig: Rig, times: Floats, displaced: Bools) -> Iterator[str]:
    for camera, own in zip(rig, displaced.T, strict=True):
        if own.any():
            span = f"{own.sum()} frames from {times[own][0]:.2f} to {times[own][-1]:.2f} s"
            yield f"Camera {camera.name} is left out in {span}. Its picture has moved, as if it was knocked."


def _frame_sets(
    rig: Rig,
    streams: Sequence[Iterator[Reduced]],
    combine: Callable[[Sequence[Reduced]], tuple[Silhouette | None, ...]],
    count: int,
    work: Work,
) -> Iterator[tuple[Silhouette | None, ...]]:
    """Advance the cameras side by side, a batch of frames at a time."""
    batch = max(min(work.jobs, _MOST_BESIDE), _PIXELS_AT_ONCE // sum(camera.size[0] * camera.size[1] for camera in rig))
    for start in range(0, count, batch):
        work.progress("Finding silhouettes", start, count)
        yield from work.map(combine, zip(*work.map(lambda stream: list(islice(stream, batch)), streams), strict=True))
    work.progress("Finding silhouettes", count, count)


def _at(
    pictures: Iterable[tuple[int, Picture]], wanted: Ints, reduce: Callable[[Picture], Reduced]
) -> Iterator[Reduced | None]:
    """Reduce the pictures with the `wanted` numbers, which never fall; None where a clip lacks one."""
    done = 0
    for number, picture in pictures:
        reduced = None
        while done < len(wanted) and wanted[done] <= number:
            if wanted[done] == number and reduced is None:
                reduced = reduce(picture)
            yield reduced if wanted[done] == number else None
            done += 1
        if done == len(wanted):
            return
    yield from [None] * (len(wanted) - done)


def _changes(
    clip: Clip, background: Clip | None, room: Room, wanted: Ints, displaced: Bools
) -> Iterator[Change | None]:
    """A picture that has moved against the room is left out, and flagged in `displaced` (frames,)."""
    quarters, has_moved, shows_room = quarters_of(room.layers[0]), False, []
    pictures = clip.colour(clip.colorspace, hasty=True)
    for frame, found in enumerate(_at(pictures, wanted, lambda planes: (planes.luma, find_change(planes, room)))):
        if found:
            luma, change = found
            # Edges that hardly shake are in place. Where the room is unseen it holds the walker, who does move.
            is_suspect = change.light[SLACK] >= MOST_SLACK and room.unseen is None
            displaced[frame] = has_moved = is_suspect and is_displaced(luma, quarters, has_moved)
            shows_room.append(change.light[LUMA_NOISE] <= _MOST_NOISE and not has_moved)
        is_due = len(shows_room) == _FRAMES_TO_MATCH or frame == len(wanted) - 1
        if is_due and shows_room and not any(shows_room):
            if background:
                raise UnusableClipError(background.path, f"does not show the view of {clip.path.name}")
            raise UnusableClipError(clip.path, "shows no still room; the camera must not move")
        yield change if found and not has_moved else None


def _masks(clip: Clip, wanted: Ints) -> Iterator[Silhouette | None]:
    inverted = 0
    for view in _at(clip.grey(), wanted, _from_mask):
        inverted += view is not None and np.bitwise_count(view.bits).sum() > _MOST_WHITE * math.prod(clip.size)
        if inverted > len(wanted) / 2:
            raise UnusableClipError(clip.path, "is mostly white; a mask shows people white on black")
        yield view


def _from_mask(picture: Bytes) -> Silhouette:
    brightest = int(picture.max())
    if 1 < brightest < 32:  # a lossy codec's black; masks of 0 and 1 are real
        return NOBODY
    return silhouette_of(picture, above=brightest // 2)


def _from_changes(rig: Rig, floor: Floor, changes: Sequence[Change | None]) -> tuple[Silhouette | None, ...]:
    masks = cleaned(rig, changes, floor.without_shadows(changes))
    return tuple(None if mask is None else silhouette_of(mask, own) for mask, own in zip(masks, changes, strict=True))
