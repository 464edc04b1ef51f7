"""A `Motion` as ASF and AMC files, with the bone names, axes and unit of CMU's."""

import logging
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ambulo.body import Motion
from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError
from ambulo.core.series import is_known
from ambulo.mocap.acclaim_reading import INCH, RATE_COMMENT, START_COMMENT
from ambulo.mocap.animation import Direction, animate, euler_degrees
from ambulo.mocap.lines import read_lines
from ambulo.mocap.sampling import on_even_clock
from ambulo.mocap.skeletons import ROOT

_SIGNATURE = "# Written by ambulo"
_LENGTH_UNIT = 0.45  # of the file's units in an inch
_UNITS_PER_METRE = _LENGTH_UNIT / INCH
_RIGID = 1e-4  # metres by which a bone's length may vary without a freedom for it
_SKELETON_HEAD = f"""{_SIGNATURE}
:version 1.10
:name walker
:units
  mass 1.0
  length {_LENGTH_UNIT}
  angle deg
:documentation
  A unit of length is 1/{_LENGTH_UNIT} inch. Y is up.
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  position 0 0 0
  orientation 0 0 0
:bonedata"""


class _Bone(NamedTuple):
    parent: str
    direction: Direction
    length: float
    values: Floats  # (frames, 3 or 4): rx, ry and rz in degrees, and the stretch where the length varies


def acclaim_texts(motion: Motion, path: Path) -> dict[Path, str]:
    """The AMC file and its ASF file, which is named like it."""
    skeleton_file = path if path.suffix.lower() == ".asf" else path.with_suffix(".asf")
    motion_file = path if path.suffix.lower() == ".amc" else path.with_suffix(".amc")
    if skeleton_file.exists() and read_lines(skeleton_file)[0] != _SIGNATURE:
        raise InputError(
            skeleton_file, "is another program's skeleton, which other motions may need; choose another name"
        )
    motion, rate = on_even_clock(motion)
    root, bones = _channels(motion)
    channels = {ROOT: root} | {name: bone.values for name, bone in bones.items()}
    return {motion_file: _motion_text(channels, rate, motion.times[0]), skeleton_file: _skeleton_text(bones)}


def _motion_text(channels: dict[str, Floats], rate: float, start: float) -> str:
    """`channels` holds each bone's values (frames, freedoms). A frame has no line for a bone that is missing."""
    lines = [_SIGNATURE, f"{RATE_COMMENT} {rate:.9g}", f"{START_COMMENT} {start:.6f}", ":FULLY-SPECIFIED", ":DEGREES"]
    for number, frame in enumerate(zip(*(values.tolist() for values in channels.values()), strict=True), 1):
        known = ((name, row) for name, row in zip(channels, frame, strict=True) if math.isfinite(sum(row)))
        lines += [str(number), *(name + " %.5f" * len(row) % tuple(row) for name, row in known)]
    return "\n".join([*lines, ""])


def _channels(motion: Motion) -> tuple[Floats, dict[str, _Bone]]:
    """The root's values (frames, 6), and those of the bones that some frame shows."""
    place, turn, posed = animate(motion, rigid=False)
    bones = {}
    for name, bone in posed.items():
        values, stretch = euler_degrees(bone.turn), (bone.lengths - bone.length) * _UNITS_PER_METRE
        values = np.c_[values, stretch] if np.nanmax(np.abs(stretch)) > _RIGID * _UNITS_PER_METRE else values
        bones[name] = _Bone(bone.parent, bone.direction, bone.length * _UNITS_PER_METRE, values)
    kept = sum(is_known(bone.values).sum() for name, bone in bones.items() if name != "thorax")
    if lost := is_known(motion.positions).sum() - kept:
        logging.getLogger("ambulo").warning("%d joint positions were left out, as they hang from missing ones.", lost)
    return np.c_[place * _UNITS_PER_METRE, euler_degrees(turn)], bones


def _skeleton_text(bones: dict[str, _Bone]) -> str:
    lines = [_SKELETON_HEAD]
    for number, (name, bone) in enumerate(bones.items(), 1):
        stretches = bone.values.shape[1] > 3
        fields = [f"id {number}", f"name {name}", "direction " + " ".join(map(str, bone.direction))]
        fields += [f"length {bone.length:.5f}", "axis 0 0 0 XYZ", "dof rx ry rz" + " l" * stretches]
        fields += ["limits (-180.0 180.0)", *["       (-180.0 180.0)"] * 2, *["       (-inf inf)"] * stretches]
        lines += ["  begin", *(f"    {field}" for field in fields), "  end"]
    families = {parent: [name for name, bone in bones.items() if bone.parent == parent] for parent in (ROOT, *bones)}
    lines += [":hierarchy", "  begin", *(f"    {parent} {' '.join(own)}" for parent, own in families.items() if own)]
    return "\n".join([*lines, "  end", ""])
