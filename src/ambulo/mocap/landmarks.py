"""From a lab's marker names to anatomical landmarks."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from ambulo.body import SIDES
from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError
from ambulo.core.tables import read_table
from ambulo.mocap.recording import Recording

# Landmark -> its names in Plug-in Gait, Helen Hayes, ISB-style and related sets, without side or punctuation.
_PAIRED = {
    "asis": "ASI ASIS IAS SIAS FWT",
    "psis": "PSI PSIS IPS SIPS BWT",
    "hip": "HJC",
    "knee": "KNE KNEE FLE LFC LEPI KNEELAT LATKNEE KNEELATERAL",
    "inner_knee": "KNM MKN MKNE FME MFC MEPI MKNEE KNEEMED MEDKNEE KNEEMEDIAL",
    "ankle": "ANK ANKLE FAL LMAL ANKLELAT LATANKLE ANKLELATERAL",
    "inner_ankle": "MED MMA MANK TAM MMAL MANKLE ANKLEMED MEDANKLE ANKLEMEDIAL",
    "heel": "HEE HEEL FCC CAL CALC",
    "toe": "TOE FM2 MT2 SMH TOETIP",
    "inner_ball": "FM1 MT1 FMH TOEMED BIGTOE",
    "outer_ball": "FM5 MT5 VMH 5META TOELAT SMALLTOE",
    "acromion": "SHO SHOULDER ACROMION ACROMIUM SAE SAJ SAT CAJ",
    "elbow": "ELB ELBOW HLE",
    "inner_elbow": "HME MELB ELBOWMED ELBOWMEDIAL",
    "wrist": "WRI WRIST",
    "thumb_side_wrist": "WRA RSP WRISTLAT",
    "finger_side_wrist": "WRB UHE USP WRISTMED",
    "forehead": "FHD HDF",
    "back_of_head": "BHD HDB",
}
_SINGLE = {
    "sacrum": "SACR SACRUM SACRAL VSAC VSACRAL",
    "c7": "C7 CV7",
    "jugular_notch": "CLAV SJN SNJ IJ",
    "neck": "",
    "head": "",
}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).upper())


_LANDMARKS = {_plain(name): landmark for landmark, names in _SINGLE.items() for name in (landmark, *names.split())} | {
    _plain(spelling): f"{side}_{landmark}"
    for landmark, names in _PAIRED.items()
    for name in (landmark, *names.split())
    for side in SIDES
    for word in (side[0].upper(), side.upper())
    for spelling in (word + name, name + word)
}
_NAMES_SHOWN = 80
_LONGEST_NAME = 255

_Subjects = dict[str, dict[str, Floats]]  # prefix -> landmark -> (frames, 3)


def read_marker_names(path: Path) -> dict[str, str]:
    """A table with the columns `marker` and `landmark`, as `--markers` takes."""
    table = read_table(path, ("marker", "landmark"))
    names: dict[str, str] = {}
    for line, marker, text in zip(table.line_numbers, table.texts("marker"), table.texts("landmark"), strict=True):
        if not _plain(marker):
            raise InputError(path, f"line {line} needs a marker's name")
        if names.setdefault(marker, text) != text:
            raise InputError(path, f"line {line} gives {marker[:40]!r} a second landmark")
    try:
        return checked_marker_names(names)
    except ValueError as error:
        raise InputError(path, str(error)) from error


def checked_marker_names(names: Mapping[str, str]) -> dict[str, str]:
    """A file's marker -> its landmark's own name, or "" for a marker to ignore. Any known spelling names a landmark."""
    if unknown := [text for text in names.values() if text and _plain(text) not in _LANDMARKS]:
        known = f"left_ or right_ before {', '.join(_PAIRED)}; or {', '.join(_SINGLE)}"
        raise ValueError(f"{unknown[0][:40]!r} is no landmark. They are: {known}")
    return {marker: _LANDMARKS.get(_plain(text), "") for marker, text in names.items()}


def holds_joint_centres(landmarks: Iterable[str]) -> bool:
    """Whether the points are the joints themselves, as from a markerless system: there are hips, but no pelvis."""
    present = set(landmarks)
    return bool(present & {"left_hip", "right_hip"}) and not present & {"left_asis", "right_asis"}


def find_landmarks(recording: Recording, stated: Mapping[str, str]) -> dict[str, Floats]:
    """Landmark, such as "left_heel" -> (frames, 3), for the one subject that has a pelvis and legs.

    `stated` gives the landmarks of markers with unusual names.
    """
    subjects = _by_subject(recording, checked_marker_names(stated))
    seen = {
        subject: {landmark: path for landmark, path in landmarks.items() if np.isfinite(path).any()}
        for subject, landmarks in subjects.items()
    }
    complete = [subject for subject, landmarks in seen.items() if not _lacking(landmarks)]
    if len(complete) == 1:
        return seen[complete[0]]
    if complete:
        names = ", ".join(subject or "one with no prefix" for subject in complete)
        raise InputError(recording.path, f"holds several subjects ({names}); export one of them")
    raise InputError(recording.path, _why_incomplete(recording, subjects, seen))


def _why_incomplete(recording: Recording, named: _Subjects, seen: _Subjects) -> str:
    """What the subject who lacks least lacks. `seen` holds those of the `named` landmarks that some frame has."""
    closest = min(seen, key=lambda subject: len(_lacking(seen[subject])), default="")
    lacking = _lacking(seen.get(closest, {}))
    unseen = [landmark for landmark in lacking if landmark in named.get(closest, {})]
    causes = [
        f"{cause} {', '.join(landmarks).replace('_', ' ')}"
        for cause, landmarks in (
            ("has no marker with a known name for:", [landmark for landmark in lacking if landmark not in unseen]),
            ("names, but in no frame sees, the markers for:", unseen),
        )
        if landmarks
    ]
    found = ", ".join(list(recording.points)[:_NAMES_SHOWN]) + (", ..." if len(recording.points) > _NAMES_SHOWN else "")
    advice = "Plug-in Gait, Helen Hayes and ISB-style names are known, and --markers FILE maps others"
    if len(seen.get(closest, ())) > len(lacking):
        advice += "; markers that were worn only for a standing trial must first be rebuilt in the walk"
    return " ".join((f"{'; and '.join(causes)}.", f"{advice}.", *recording.notes, f"Its markers are: {found}"))


def _by_subject(recording: Recording, stated: Mapping[str, str]) -> _Subjects:
    subjects: _Subjects = defaultdict(dict)
    mapped: list[tuple[str, str, Floats]] = []
    own = {_plain(marker): landmark for marker, landmark in stated.items()}
    for name, path in recording.points.items():
        if (match := _look_up(name, own)) is not None:
            mapped.append((match[0] or name.rpartition(":")[0], match[1], path))
        elif (match := _look_up(name, _LANDMARKS)) is not None:
            subjects[match[0]].setdefault(match[1], path)
    # What the user states overrules a known name. Stated without a prefix, it is whoever's the other markers are.
    for subject, landmark, path in sorted(mapped, key=lambda each: not each[0]):
        for owner in [subject] if subject or not subjects else list(subjects):
            subjects[owner] |= {landmark: path} if landmark else {}
    return subjects


def _look_up(name: str, landmarks: Mapping[str, str]) -> tuple[str, str] | None:
    """The subject and the landmark. A prefix is the least that must come off, up to a colon or an underscore."""
    for start in (0, *(match.end() for match in re.finditer("[:_]", name[:_LONGEST_NAME]))):
        if (plain := _plain(name[start:_LONGEST_NAME])) in landmarks:
            return name[:start].rstrip(":_"), landmarks[plain]
    return None


def _lacking(landmarks: Iterable[str]) -> list[str]:
    present = set(landmarks)
    centres = holds_joint_centres(present)
    needed = [f"{side}_{part}" for part in ("hip" if centres else "asis", "knee", "ankle") for side in SIDES]
    if not (centres or present >= {"left_psis", "right_psis"}):
        needed.append("sacrum")
    return [landmark for landmark in needed if landmark not in present]
