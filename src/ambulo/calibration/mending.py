"""Read a trial, check its rig against its silhouettes, and put right what can be."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ambulo.calibration.diagnosis import Diagnosis, LeaveOut, Remedy
from ambulo.calibration.knock import Knock
from ambulo.calibration.pairing import Pairing
from ambulo.calibration.timing import Timing
from ambulo.calibration.world import World
from ambulo.core.arrays import Bools, Floats
from ambulo.core.errors import InputError
from ambulo.core.work import Work
from ambulo.footage import Footage, Trial, read_footage
from ambulo.footage.clock import nearest
from ambulo.footage.trial import MIN_CAMERAS
from ambulo.footage.video import UnusableClipError

_MOST_REARRANGEMENTS = 4  # of pairing and timing; more would be going round in circles
_WORLD_PASSES = 2  # shadows are removed only once the floor is known, and the floor is then seen better


@dataclass(frozen=True, eq=False)
class Mended:
    trial: Trial  # as mended, but in the world of its calibration
    footage: Footage  # in metres, with Z up and the floor at 0; its notes tell of every change
    stature: float | None  # metres, roughly, of the walker; None where the silhouettes show too little
    gaps: Floats  # (cameras,) by which each camera's silhouettes miss the others', in the walker's heights
    seen: Bools  # (frames, cameras) whether a camera sees somebody
    has_motion: bool  # somebody moves, without which any timing looks right


def read_mended(
    trial: Trial, work: Work, *, unit: str | None = None, stature: float | None = None, longest: float = math.inf
) -> Mended:
    """A sound trial is read once and left as it is. Silhouettes depend on the rig, so each change means a new reading.

    `unit` and `stature` are what the user states of the calibration and the walker. `longest` is `read_footage`'s.
    """
    given, world, notes = trial, World(), list[str]()
    rearrangements = world_passes = 0
    while True:
        try:
            footage = read_footage(replace(trial, calibrated=world.place(trial.calibrated)), work, longest)
        except UnusableClipError as error:
            trial = _without_clip(trial, error, notes)
            continue
        diagnosis = Diagnosis(trial, footage)
        if remedy := diagnosis.remedy():
            rearrangements += isinstance(remedy, Pairing | Timing)
            if rearrangements > _MOST_REARRANGEMENTS:
                raise InputError(trial.folder, "has cameras that agree under no pairing or offset; calibrate again")
            trial = _remedied(trial, remedy, notes)
            continue
        found, world_passes = diagnosis.world(unit, stature), world_passes + 1
        if world_passes <= _WORLD_PASSES and not found.is_like(world):
            world = found
            continue
        notes += [*_rearranged(given, trial), *_hidden(diagnosis), *world.notes]
        footage = replace(footage, notes=(*notes, *footage.notes))
        return Mended(
            trial, footage, found.stature, diagnosis.look.agreement.gaps, diagnosis.seen, diagnosis.has_motion
        )


def _remedied(trial: Trial, remedy: Remedy, notes: list[str]) -> Trial:
    if isinstance(remedy, LeaveOut):
        return _without(trial, remedy, notes)
    if isinstance(remedy, Knock):
        return _until(trial, remedy, notes)
    if isinstance(remedy, Pairing):
        clips = tuple(trial.clips[clip].turned(turns) for clip, turns in remedy.sources)
        rooms = tuple(
            room.turned(turns) if (room := trial.backgrounds[clip]) else None for clip, turns in remedy.sources
        )
        return replace(trial, clips=clips, backgrounds=rooms)
    delays = zip(trial.clips, remedy.delays.tolist(), strict=True)
    return replace(trial, clips=tuple(replace(clip, delay=round(clip.delay + delay, 6)) for clip, delay in delays))


def _until(trial: Trial, knock: Knock, notes: list[str]) -> Trial:
    clips, name = list(trial.clips), trial.calibrated[knock.camera].name
    cause = "From then on its silhouettes do not agree with the others', as if it was knocked."
    notes.append(f"Camera {name} is left out after {knock.time:.2f} s. {cause}")
    last = nearest(clips[knock.camera].times(trial.rate), np.array([knock.time]))[0]
    clips[knock.camera] = replace(clips[knock.camera], excerpt=range(last + 1))
    return replace(trial, clips=tuple(clips))


def _without(trial: Trial, faulty: LeaveOut, notes: list[str]) -> Trial:
    kept = [number for number in range(len(trial.clips)) if number not in faulty.cameras]
    names = [trial.calibrated[number].name for number in faulty.cameras]
    notes += [f"Camera {name} {faulty.cause}. It is left out." for name in names]
    if len(kept) < MIN_CAMERAS:
        causes = "; ".join(f"camera {name} {faulty.cause}" for name in names)
        left = f"that leaves {len(kept)} usable cameras, and {MIN_CAMERAS} are needed"
        raise InputError(trial.folder, " ".join((f"{causes}; {left}.", *notes[: -len(names)])))
    return replace(
        trial,
        calibrated=tuple(trial.calibrated[number] for number in kept),
        clips=tuple(trial.clips[number] for number in kept),
        backgrounds=tuple(trial.backgrounds[number] for number in kept),
    )


def _without_clip(trial: Trial, error: UnusableClipError, notes: list[str]) -> Trial:
    if cameras := tuple(number for number, clip in enumerate(trial.clips) if clip.path == error.path):
        return _without(trial, LeaveOut(cameras, f"has a recording that {error.cause}"), notes)
    notes.append(f"The background {Path(error.path).name} {error.cause}, and is not used.")
    rooms = tuple(None if room and room.path == error.path else room for room in trial.backgrounds)
    return replace(trial, backgrounds=rooms)


def _rearranged(given: Trial, mended: Trial) -> Iterator[str]:
    named = {clip.path: camera.name for camera, clip in zip(given.calibrated, given.clips, strict=True)}
    for camera, clip in zip(mended.calibrated, mended.clips, strict=True):
        if named[clip.path] != camera.name:
            view = f"the view of camera {camera.name}, not {named[clip.path]}"
            yield f"{clip.path.name} shows {view}, and is paired with it."
        if clip.delay:
            yield f"Camera {camera.name} is out of step with the others; its times are shifted by {clip.delay:+.3f} s."


def _hidden(diagnosis: Diagnosis) -> Iterator[str]:
    if diagnosis.culprit and diagnosis.culprit.cause == "hidden":
        name = diagnosis.trial.rig[diagnosis.culprit.camera].name
        yield f"Camera {name} misses a part of the walker in most frames, as if something stands in its way."
