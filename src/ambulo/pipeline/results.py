"""The files of a result folder: made from a `Walk`, and read back into one."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

from ambulo.core.arrays import archive_bytes, read_archive
from ambulo.mocap import joints_table_text
from ambulo.pipeline import measures
from ambulo.pipeline.corrections import EVENTS_FILE, STRIDES_FILE, corrected_files, corrected_gait
from ambulo.pipeline.motion_file import motion_bytes, read_motion_file
from ambulo.pipeline.origin import Origin, input_name
from ambulo.pipeline.record import MOTION_FILE, SUMMARY_FILE, Record, damaged, read_record, walker_name, with_record
from ambulo.pipeline.walk import Walk
from ambulo.views import Overlay, render_report

Content = TypeVar("Content")

CYCLES_FILE = "cycles.csv"
REPORT_FILE = "report.html"
_OVERLAYS_FILE = "overlays.json"
_HULL_FILE = "hull.npz"


def result_files(walk: Walk) -> dict[str, bytes]:
    """Each file's name and content."""
    texts = {
        "joints.csv": joints_table_text(walk.motion),
        "angles.csv": measures.angles_text(walk.gait),
        EVENTS_FILE: measures.events_text(walk.gait),
        STRIDES_FILE: measures.strides_text(walk.gait),
        CYCLES_FILE: measures.cycles_text(walk.gait),
        SUMMARY_FILE: json.dumps(measures.summarize(walk), indent=2, allow_nan=False) + "\n",
        REPORT_FILE: render_report(walk.name, walk.motion, walk.gait, walk.overlays),
    }
    if walk.motion.uncertainty is not None:
        texts["uncertainty.csv"] = measures.uncertainty_text(walk.motion.times, walk.motion.uncertainty)
    files = {name: text.encode(errors="replace") for name, text in texts.items()}  # a file's name may be no Unicode
    files[MOTION_FILE] = motion_bytes(walk.motion)
    if walk.measures:
        files[_HULL_FILE] = archive_bytes(walk.measures)
    if walk.overlays:
        files[_OVERLAYS_FILE] = json.dumps([vars(each) for each in walk.overlays], separators=(",", ":")).encode()
    return with_record(files, walk.origin, walk.settings, walk.release, corrected_files(walk.gait))


def joint_result_files(walks: Sequence[Walk], origin: Origin) -> dict[str, bytes]:
    """The files of a recording with several walkers: each one's result, in a folder of its own."""
    each = {walker_name(number): result_files(walk) for number, walk in enumerate(walks, start=1)}
    files = {f"{folder}/{name}": content for folder, own in each.items() for name, content in own.items()}
    return with_record(files, origin, walks[0].settings, walks[0].release)


def read_results(folder: Path) -> list[Walk]:
    """The walk in a result folder, or those in its walkers' folders."""
    parts = read_record(folder).walkers
    several = [replace(read_result(folder / part), name=f"{input_name(folder)}/{part}") for part in parts]
    return several or [read_result(folder)]


def read_result(folder: Path) -> Walk:
    """The motion is read as it was saved, and its gait is measured again, with the user's corrections."""
    record = read_record(folder)
    motion = _read_checked(folder / MOTION_FILE, record, read_motion_file)
    has_overlays = _OVERLAYS_FILE in record.files
    overlays = _read_checked(folder / _OVERLAYS_FILE, record, _read_overlays) if has_overlays else ()
    gait = corrected_gait(folder, record, motion)
    hull = _read_checked(folder / _HULL_FILE, record, read_archive) if _HULL_FILE in record.files else {}
    name = input_name(folder)
    return Walk(name, folder, record.origin, record.settings, motion, gait, overlays, hull, release=record.release)


def _read_checked(path: Path, record: Record, read: Callable[[Path], Content]) -> Content:
    if not path.is_file():
        raise damaged(path.parent, f"{path.name} is missing")
    if not record.is_intact(path.parent, path.name):
        raise damaged(path.parent, f"{path.name} is not as ambulo wrote it")
    try:
        return read(path)
    except (ValueError, KeyError, TypeError, BadZipFile) as error:
        raise damaged(path.parent, f"{path.name} cannot be read ({error})") from error


def _read_overlays(path: Path) -> tuple[Overlay, ...]:
    return tuple(
        Overlay(
            camera=each["camera"],
            time=each["time"],
            silhouette=tuple(tuple(map(tuple, ring)) for ring in each["silhouette"]),
            outline=tuple(tuple(map(tuple, ring)) for ring in each["outline"]),
            joints={name: tuple(point) for name, point in each["joints"].items()},
        )
        for each in json.loads(path.read_bytes())
    )
