"""OpenSim's files: joints as TRC, and angles as MOT."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ambulo.body import SIDES, Motion
from ambulo.core.arrays import Floats
from ambulo.mocap.sampling import (
    Y_UP_FROM_WORLD,
    known_joints,
    numbered,
    on_even_clock,
    report_left_out,
    unbroken_stretches,
)

_TRC_FIELDS = "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames"
# The coordinates of OpenSim's Rajagopal model that are angles of ours, with the same signs.
_COORDINATES = {
    f"{side}_{angle}": f"{coordinate}_{side[0]}"
    for side in SIDES
    for angle, coordinate in (
        ("hip_flexion", "hip_flexion"),
        ("hip_adduction", "hip_adduction"),
        ("knee_flexion", "knee_angle"),
        ("ankle_dorsiflexion", "ankle_angle"),
        ("shoulder_flexion", "arm_flex"),
        ("elbow_flexion", "elbow_flex"),
    )
}


def trc_texts(motion: Motion, path: Path) -> dict[Path, str]:
    """The joints in millimetres, with Y up, and NaN where they are missing."""
    motion, rate = on_even_clock(motion)
    names, positions = known_joints(motion)
    frames, hertz = len(motion.times), f"{rate:.9g}"
    header = (
        ("PathFileType", 4, "(X/Y/Z)", "ambulo.trc"),  # not its own name, whose letters some readers cannot decode
        (_TRC_FIELDS,),
        (hertz, hertz, frames, len(names), "mm", hertz, 1, frames),
        ("Frame#", "Time", *(cell for name in names for cell in (name, "", ""))),
        ("", "", *(f"{axis}{number}" for number in range(1, len(names) + 1) for axis in "XYZ")),
        (),
    )
    values = np.c_[np.arange(1, frames + 1), motion.times, (1000 * positions @ Y_UP_FROM_WORLD.T).reshape(frames, -1)]
    rows = _rows("%d\t%.6f" + "\t%.3f" * 3 * len(names), values).replace("nan", "NaN")
    return {path: "".join("\t".join(map(str, cells)) + "\n" for cells in header) + rows}


def mot_texts(times: Floats, angles: Mapping[str, Floats], path: Path) -> dict[Path, str]:
    """A file for each stretch in which both knees' flexion is known. `angles` are in radians, by their columns."""
    knees = sum(angles.get(f"{side}_knee_flexion", np.nan * times) for side in SIDES)
    parts = unbroken_stretches(times, np.isfinite(knees))
    return numbered(path, [_mot(times[part], {name: each[part] for name, each in angles.items()}) for part in parts])


def _mot(times: Floats, angles: Mapping[str, Floats]) -> str:
    columns = {name: np.degrees(each) for name, each in angles.items() if np.isfinite(each).all()}
    report_left_out([name for name, each in angles.items() if name not in columns and np.isfinite(each).any()], times)
    columns |= {coordinate: columns[name] for name, coordinate in _COORDINATES.items() if name in columns}
    header = ("Coordinates", "version=1", f"nRows={len(times)}", f"nColumns={1 + len(columns)}", "inDegrees=yes")
    rows = _rows("%.6f" + "\t%.4f" * len(columns), np.column_stack([times, *columns.values()]))
    return "\n".join([*header, "endheader", "\t".join(["time", *columns]), rows])


def _rows(pattern: str, values: Floats) -> str:
    return "".join(pattern % tuple(row.tolist()) + "\n" for row in values)
