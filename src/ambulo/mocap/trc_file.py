"""TRC files: a header, then a row of marker positions for each frame, as Motion Analysis and OpenSim write them."""

import csv
import math
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_FRAMES, MAX_POINT_FRAMES
from ambulo.core.tables import split_cells
from ambulo.core.text import parse_number
from ambulo.mocap.lines import read_lines
from ambulo.mocap.recording import Recording, check_rate, points_by_name

_NAMES_ROW = re.compile(r'\s*"?frame ?#?"?( *[\t,;|]| ) *"?time', re.IGNORECASE)
_HEADER_SEARCH_LINES = 50
_TIME_ROUNDING = 0.0011  # seconds; times are usually written with three decimals
_RATE_TOLERANCE = 0.02


def read_trc(path: Path, rate: float | None) -> Recording:
    try:
        return _recording(path, read_lines(path), rate)
    except csv.Error as error:
        raise InputError(path, "has a quote that is not closed, or a cell that is too long") from error


def _recording(path: Path, lines: list[str], rate: float | None) -> Recording:
    heads = (number for number, line in enumerate(lines[:_HEADER_SEARCH_LINES]) if _NAMES_ROW.match(line))
    if (head := next(heads, None)) is None:
        raise InputError(path, "is not a TRC file: no line starts with Frame# and Time")
    separator = _NAMES_ROW.findall(lines[head])[0].strip(" ") or None
    header = [cells for line in lines[: head + 1] if any(cells := _cells(line, separator))]
    fields, columns = _fields(header), _marker_columns(header[-1])
    if not columns:
        raise InputError(path, "holds no markers")
    values = _values(path, lines, head + 1, separator, width=columns[-1][1] + 3)
    points = points_by_name((name, values[:, column : column + 3]) for name, column in columns)
    times, notes = _times(path, values[:, 0], values[:, 1], _header_number(fields, "datarate"), rate)
    if len(times) < (declared := _header_number(fields, "numframes")):
        notes.append(f"The file declares {declared:.0f} frames and holds {len(times)}.")
    return Recording(path, times, points, fields.get("units"), notes=tuple(notes))


def _cells(line: str, separator: str | None) -> list[str]:
    """With no `separator`, any run of white space is one."""
    cells = split_cells(line, separator) if separator else line.split()
    return [cell.strip().strip('"') for cell in cells]


def _fields(header: Sequence[list[str]]) -> dict[str, str]:
    """The values under `DataRate`, `Units` and the like, by their names in lower case."""
    for names, values in pairwise(header[:-1]):
        if names[0].lower() == "datarate":
            return {name.lower(): value for name, value in zip(names, values, strict=False)}
    return {}


def _marker_columns(cells: list[str]) -> list[tuple[str, int]]:
    """Each name and the first of its three columns. Names stand over that column, or else follow one another."""
    named = [(name, column) for column, name in enumerate(cells) if name and column >= 2]
    if all(column % 3 == 2 for _, column in named):
        return named
    return [(name, 2 + 3 * index) for index, (name, _) in enumerate(named)]


def _values(path: Path, lines: list[str], first: int, separator: str | None, width: int) -> Floats:
    """(frames, width): frame number, time and positions. Markers that end a row unseen may be left off it."""
    if len(lines) - first > 2 * MAX_FRAMES or (len(lines) - first) * width > 3 * MAX_POINT_FRAMES:
        raise InputError(
            path, f"has more than {MAX_FRAMES:,} frames or {MAX_POINT_FRAMES:,} marker positions; split it"
        )
    rows: list[Floats] = []
    for number, line in enumerate(lines[first:], start=first + 1):
        cells = _cells(line, separator)
        if not any(cells) or (not rows and next(filter(None, cells)).upper().startswith("X")):  # the row X1, Y1, Z1...
            continue
        if len(cells) < width and number == len(lines):
            break  # the file was cut within this row, perhaps within a number
        if separator is None and len(cells) < width:
            raise InputError(
                path, f"line {number} has too few numbers, and without tabs it is unclear which are missing"
            )
        try:
            row = [parse_number(cell) for cell in cells[:width]]
        except ValueError as error:
            raise InputError(path, f"line {number} has something else where a number belongs") from error
        rows.append(np.array(row + [math.nan] * (width - len(row))))
        if not np.isfinite(rows[-1][:2]).all() or (len(rows) > 1 and rows[-1][0] <= rows[-2][0]):
            raise InputError(path, f"line {number} needs a time, and a frame number above the one before")
    if not rows:
        raise InputError(path, "holds no frames")
    return np.array(rows)


def _times(path: Path, frames: Floats, stamps: Floats, own: float, stated: float | None) -> tuple[Floats, list[str]]:
    """The rate is more exact than the rounded times, so it is used wherever the two agree."""
    elapsed = frames - frames[0]
    if not max(elapsed[-1], np.abs(stamps).max()) < 1e10:
        raise InputError(path, "is damaged: its frame numbers or times are too large")
    has_rate = 0 < own < 1e6
    if stated is not None:
        check_rate(path, stated)
        first = round(stamps[0] * own) if has_rate else 0
        return (first + elapsed) / stated, [f"Frames are timed at the stated {stated:g} Hz."]
    if has_rate:
        check_rate(path, own)
        for start in (round(stamps[0] * own) / own, stamps[0]):
            if np.abs(start + elapsed / own - stamps).max() < _TIME_ROUNDING:
                return start + elapsed / own, []
    if not np.all(np.diff(stamps) > 0):
        raise InputError(path, "has times that do not increase; state the true rate with --rate")
    if has_rate and abs(np.ptp(stamps) * own - elapsed[-1]) > _RATE_TOLERANCE * elapsed[-1]:
        found = f"{own:g} Hz, but its times run at {elapsed[-1] / np.ptp(stamps):.4g} Hz"
        raise InputError(path, f"declares {found}; state the true rate with --rate")
    return stamps, []


def _header_number(fields: dict[str, str], name: str) -> float:
    """NaN if it is absent or damaged: the rows tell the same."""
    try:
        return parse_number(fields.get(name, ""))
    except ValueError:
        return math.nan
