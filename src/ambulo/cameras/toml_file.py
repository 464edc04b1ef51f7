"""`calibration.toml`: written in the format of Anipose and Pose2Sim, and read in Caliscope's too."""

import json
import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2

from ambulo.cameras.camera import Rig
from ambulo.cameras.entries import Entries, check_count, has_pose, plain, to_camera
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_CALIBRATION_BYTES
from ambulo.core.text import read_text

_CALISCOPE_NAMES = {"camid": "cam_{}", "port": "port_{}"}  # as it names its videos, now and in older versions


@contextmanager
def calibration_file(path: Path) -> Iterator[str]:
    """Yield a calibration file's text, and name the file in any ValueError that its reader raises."""
    try:
        if os.path.exists(path) and not path.is_file():  # noqa: PTH110, as Path.exists raises in a locked folder
            raise ValueError("is not a file")
        yield read_text(path, MAX_CALIBRATION_BYTES)
    except ValueError as error:
        raise InputError(path, str(error)) from error


def read_calibration(path: Path) -> Rig:
    """The cameras of a TOML file, sorted by name, in the file's own unit and world."""
    with calibration_file(path) as text:
        return parse_calibration(text)


def parse_calibration(text: str) -> Rig:
    entries = toml_entries(text)
    # Caliscope keeps the cameras that it could not place.
    placed = [(name, entry) for name, entry in entries if has_pose(entry) or "rotationcount" not in entry]
    return tuple(to_camera(name, entry) for name, entry in placed or entries)


def toml_entries(text: str) -> Entries:
    try:
        tables = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"is not valid TOML: {error}") from error
    if isinstance(nested := tables.get("cameras"), dict):
        tables = nested
    entries = []
    for key, table in tables.items():
        entry = {plain(k): value for k, value in table.items() if value != "null"} if isinstance(table, dict) else {}
        is_camera = key.lower().startswith("cam") or not entry.keys().isdisjoint(("matrix", "distortions", "size"))
        if entry and is_camera and entry.get("ignore") is not True:
            entry.pop("unit", None)  # that key is for the readers of formats with a fixed unit
            entries.append((_name(key, entry), entry))
    check_count(len(entries))
    name, count = Counter(name for name, _ in entries).most_common(1)[0]
    if count > 1:
        raise ValueError(f"gives two cameras the name {name}")
    return sorted(entries, key=lambda named: named[0])


def _name(key: str, entry: dict[str, Any]) -> str:
    numbered = [form.format(entry[field]) for field, form in _CALISCOPE_NAMES.items() if field in entry]
    name = str(entry.get("name", "")).strip() or next(iter(numbered), key)
    return re.sub(r"^(?:int|ext)_(.+)_img$", r"\1", name)  # Pose2Sim may name a camera after a folder of its pictures


def calibration_text(rig: Rig) -> str:
    """The text of a calibration file for `rig`."""
    tables = []
    for number, camera in enumerate(rig):
        terms = 4 if not camera.distortions[4:].any() else 8 if camera.distortions[5:].any() else 5
        entry = {
            "name": camera.name,
            "size": camera.size,
            "matrix": camera.matrix.tolist(),
            "distortions": camera.distortions[:terms].tolist(),
            "rotation": cv2.Rodrigues(camera.rotation)[0].ravel().tolist(),
            "translation": camera.translation.tolist(),
            "fisheye": camera.fisheye,
        }
        # JSON's strings, numbers, booleans and arrays are valid TOML.
        lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in entry.items()]
        tables.append(f"[cam_{number}]\n{''.join(lines)}")
    return "\n".join(tables)
