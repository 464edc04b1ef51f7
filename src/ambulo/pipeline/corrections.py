"""What a user changed in a result's `events.csv` and `strides.csv`, and the gait that follows from it."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from ambulo.body import SIDES, Event, Motion, Side
from ambulo.core.errors import InputError
from ambulo.core.tables import Table, read_table
from ambulo.gait import Gait, Stride, analyze_gait
from ambulo.mocap.event_labels import event_meaning, labelled_events
from ambulo.pipeline.record import Record

EVENTS_FILE = "events.csv"
STRIDES_FILE = "strides.csv"

_ROUNDING = 0.006  # seconds; a spreadsheet saves a time as it shows it, perhaps with two decimals
_YES, _NO = ("1", "1.0", "1,0", "x", "y", "yes", "true"), ("", "0", "0.0", "0,0", "n", "no", "false")
_SIDES: dict[str, Side] = {word: side for side in SIDES for word in (side, side[0])}


def corrected_gait(folder: Path, record: Record, motion: Motion) -> Gait:
    """The gait of a result folder: as it is measured, unless the user corrected its events or excluded strides."""
    present = [name for name in (EVENTS_FILE, STRIDES_FILE) if (folder / name).is_file()]
    edited = [name for name in present if not record.is_intact(folder, name)]
    theirs = [name for name in present if name in edited or name in record.corrected]
    gait = measured = analyze_gait(motion)
    events = _read_events(folder / EVENTS_FILE, motion, measured.events) if EVENTS_FILE in theirs else None
    if events is not None:
        gait = analyze_gait(motion, events=events)
    if STRIDES_FILE in theirs:
        # Only a stride that the table had can have been deleted from it; corrected events may have made others.
        had = (measured if EVENTS_FILE in edited else gait).strides if STRIDES_FILE in edited else ()
        if excluded := _excluded_strides(folder / STRIDES_FILE, gait.strides, had):
            gait = analyze_gait(motion, events=events, excluded=excluded)
    return gait


def corrected_files(gait: Gait) -> tuple[str, ...]:
    """The tables that hold a user's corrections, once `gait` is written."""
    held = {EVENTS_FILE: gait.corrected, STRIDES_FILE: any(stride.excluded for stride in gait.strides)}
    return tuple(name for name, is_held in held.items() if is_held)


def _read_events(path: Path, motion: Motion, measured: Sequence[Event]) -> tuple[Event, ...] | None:
    """None if they are the measured ones, saved again."""
    table = read_table(path, ("time", "side", "event")).measurements()
    first, last = motion.times[[0, -1]]
    labels = []
    rows = zip(table.line_numbers, table.numbers(["time"])[:, 0], _sides(table), table.texts("event"), strict=True)
    for line, time, side, kind in rows:
        if not first - _ROUNDING <= time <= last + _ROUNDING:
            raise InputError(path, f"line {line} needs a time within the recording, from {first:.3f} to {last:.3f} s")
        if event_meaning(f"{side} {kind}") is None:
            raise InputError(path, f"line {line}: the event is foot_strike or foot_off, not {kind[:40]!r}")
        labels.append((float(np.clip(time, first, last)), f"{side} {kind}"))
    events = labelled_events(labels)
    if len(events) < len(labels):
        raise InputError(path, "has two events of one kind and side within 0.1 s; delete one of them")
    theirs, ours = (sorted(each, key=lambda event: (event[1:], event.time)) for each in (events, measured))
    same = len(theirs) == len(ours) and all(
        a[1:] == b[1:] and abs(a.time - b.time) < _ROUNDING for a, b in zip(theirs, ours, strict=True)
    )
    return None if same else events


def _excluded_strides(path: Path, strides: Sequence[Stride], had: Collection[Stride]) -> list[tuple[Side, float]]:
    """The side and middle of each of `strides` whose row is marked as excluded, or was deleted."""
    table = read_table(path, ("side", "start", "end")).measurements()
    spans, sides = table.numbers(["start", "end"]), np.array(_sides(table), str)
    marks = [text.lower() for text in table.texts("excluded")] if "excluded" in table.columns else [""] * len(table)
    for line, (start, end), mark in zip(table.line_numbers, spans, marks, strict=True):
        if not start < end:
            raise InputError(path, f"line {line} needs the stride's start and end")
        if mark not in (*_YES, *_NO):
            raise InputError(path, f"line {line}: write 1 under excluded to leave a stride out, not {mark[:40]!r}")
    marked, excluded = np.isin(marks, _YES), []
    for stride in strides:
        side, middle = stride.side, (stride.start + stride.end) / 2
        rows = (sides == side) & (spans[:, 0] < middle) & (middle < spans[:, 1])
        if marked[rows].any() or (not rows.any() and any(old.holds(side, middle) for old in had)):
            excluded.append((side, middle))
    return excluded


def _sides(table: Table) -> list[Side]:
    texts = table.texts("side")
    for line, text in zip(table.line_numbers, texts, strict=True):
        if text.lower() not in _SIDES:
            raise InputError(table.path, f"line {line}: the side is left or right, not {text[:40]!r}")
    return [_SIDES[text.lower()] for text in texts]
