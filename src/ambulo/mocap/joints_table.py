"""Joints tables: a row for each frame, with `time` and `<joint>_x,_y,_z`."""

from pathlib import Path

import numpy as np

from ambulo.body import JOINTS, LEG_JOINTS, Motion
from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError
from ambulo.core.tables import Table, read_table, table_text
from ambulo.mocap.recording import Recording, check_rate


def joints_table_text(motion: Motion) -> str:
    """The text of `joints.csv`: every joint in metres, blank where unknown."""
    values = np.c_[motion.times, motion.positions.reshape(len(motion.times), 3 * len(JOINTS))]
    return table_text(["time", *_columns(*JOINTS)], values)


def read_joints_table(path: Path, rate: float | None) -> Recording:
    table = read_table(path, _columns(*LEG_JOINTS)).measurements()
    joints = [joint for joint in JOINTS if any(column in table.columns for column in _columns(joint))]
    values = table.numbers(_columns(*joints)).reshape(len(table), len(joints), 3)
    points = dict(zip(joints, values.swapaxes(0, 1), strict=True))
    # A table that follows the pelvis may hold a hip at the origin, which must not be taken for a gap.
    for joint in ("left_hip", "right_hip"):
        if not points[joint].any():
            points[joint] = points[joint] + np.finfo(np.float32).tiny
    if rate is None:
        return Recording(path, _times(table), points)
    check_rate(path, rate)
    return Recording(path, np.arange(len(table)) / rate, points, notes=(f"Rows are timed at the stated {rate:g} Hz.",))


def _columns(*joints: str) -> list[str]:
    return [f"{joint}_{axis}" for joint in joints for axis in "xyz"]


def _times(table: Table) -> Floats:
    if "time" not in table.columns:
        raise InputError(table.path, "has no column named time; add one in seconds, or state the rate with --rate")
    times = table.numbers(["time"])[:, 0]
    if len(unknown := np.flatnonzero(~np.isfinite(times))):
        raise InputError(table.path, f"line {table.line_numbers[unknown[0]]} has no time")
    if len(stalled := np.flatnonzero(np.diff(times) <= 0)):
        raise InputError(table.path, f"line {table.line_numbers[stalled[0] + 1]}: time does not increase")
    if len(times) > 1 and (np.diff(times) == 1).all():
        raise InputError(table.path, "its time column counts frames, not seconds; state the rate with --rate")
    return times
