"""Acclaim's pair of files: a skeleton (ASF) and its motion (AMC).

Source: M. Schafer, "Acclaim Skeleton File Definition V1.10", 1994.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_BONES, MAX_POINT_FRAMES
from ambulo.mocap.lines import numbers, read_lines
from ambulo.mocap.recording import Recording, check_rate
from ambulo.mocap.skeletons import ROOT, about_axes, named_joints, split_channels

INCH = 0.0254  # metres
RATE_COMMENT, START_COMMENT = "# frames a second:", "# seconds at frame 1:"  # the format has no place for either
_FREEDOMS = {"tx", "ty", "tz", "rx", "ry", "rz", "l"}
_WHITE_SPACE = str.maketrans(",()", "   ")  # these mean nothing in the format
_Fields = dict[str, tuple[int, list[str]]]  # keyword -> its line's number, and the words after it


@dataclass(frozen=True, eq=False)
class _Bone:
    parent: str
    direction: Floats  # (3,) at rest, in the file's axes; for the root, its position
    length: float
    axes: Floats  # (3, 3) the frame in which its freedoms act
    freedoms: list[str]


@dataclass(frozen=True, eq=False)
class _Skeleton:
    bones: dict[str, _Bone]  # parents first
    radians: float  # for each unit of angle
    metres: float  # for each unit of length, if the file counts in inches as is usual


def read_amc(path: Path, rate: float | None) -> Recording:
    lines, skeleton_file = read_lines(path), _find_skeleton(path)
    skeleton = _read_skeleton(skeleton_file)
    first, values, radians = _read_frames(path, lines, skeleton, skeleton_file.name)
    if not (rate := rate or _stated(path, lines, f"{RATE_COMMENT}|:samples-per-second")):
        raise InputError(path, "stores no frame rate; state it with --rate (CMU's are mostly 120)")
    check_rate(path, rate)
    times = _stated(path, lines, START_COMMENT) + (first - 1 + np.arange(len(values[ROOT]))) / rate
    points = named_joints(skeleton_file, _positions(skeleton, values, radians))
    return Recording(path, times, points, scale=skeleton.metres, notes=(f"The skeleton is {skeleton_file.name}.",))


def _find_skeleton(path: Path) -> Path:
    """The ASF file beside it of the same name; or the longest that its name starts with; or the only one."""
    beside = sorted(each for each in path.parent.iterdir() if each.suffix.lower() == ".asf" and each.name[0] != ".")
    named = [each for each in beside if re.match(rf"{re.escape(each.stem)}($|[\W_])", path.stem, re.IGNORECASE)]
    if not named and len(beside) != 1:
        raise InputError(path, f"needs its skeleton beside it, named {path.stem}.asf")
    return max(named or beside, key=lambda each: len(each.stem))


def _words(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, 1):
        if words := line.partition("#")[0].lower().translate(_WHITE_SPACE).split():
            yield number, words


def _stated(path: Path, lines: list[str], label: str) -> float:
    """The number after a label in the head of the file; 0 if there is none."""
    for number, line in enumerate(lines[:50], 1):
        if found := re.match(rf"\s*(?:{label})(.*)", line, re.IGNORECASE):
            return float(numbers(path, number, found[1].split(), 1)[0])
    return 0.0


def _read_skeleton(path: Path) -> _Skeleton:
    sections: dict[str, _Fields] = {":units": {}, ":root": {}}
    blocks: list[_Fields] = []
    children: dict[str, list[str]] = {}
    section = ""
    for number, (keyword, *rest) in _words(read_lines(path)):
        if keyword.startswith(":"):
            section = keyword
        elif section in sections:
            sections[section][keyword] = number, rest
        elif section == ":bonedata" and keyword == "begin":
            blocks.append({keyword: (number, rest)})
        elif section == ":bonedata" and blocks:
            blocks[-1][keyword] = number, rest
        elif section == ":hierarchy" and rest:
            children.setdefault(keyword, []).extend(rest)
    if not (0 < len(blocks) <= MAX_BONES and ROOT in children and "order" in sections[":root"]):
        raise InputError(path, f"is not a whole ASF file: it needs :root, 1 to {MAX_BONES} bones and :hierarchy")
    units = sections[":units"]
    radians = 1.0 if "".join(units.get("angle", (0, []))[1]).startswith("rad") else math.pi / 180
    if (length := _field(path, units, "length", 1)[0] if "length" in units else 1.0) <= 0:
        raise InputError(path, "has a unit of length that is not positive")
    return _Skeleton(_linked(path, sections[":root"], blocks, children, radians), radians, INCH / length)


def _linked(
    path: Path, root: _Fields, blocks: list[_Fields], children: dict[str, list[str]], radians: float
) -> dict[str, _Bone]:
    """The bones that hang from the root, parents first."""
    position, angles = (
        _field(path, root, key, 3) if key in root else np.zeros(3) for key in ("position", "orientation")
    )
    line, order = root.get("axis", (0, []))
    bones = {ROOT: _Bone("", position, 1.0, _axes(path, line, angles * radians, order), _freedoms(path, root, "order"))}
    by_name = {" ".join(block.get("name", (0, []))[1]): block for block in blocks}
    for parent in (queue := [ROOT]):
        for name in children.get(parent, ()):
            if name in bones or name not in by_name:
                raise InputError(path, f"needs one description and one parent for the bone {name[:40]!r}")
            block = by_name[name]
            line, axis = block.get("axis", (0, ["0"] * 3))
            axes = _axes(path, line, numbers(path, line, axis[:3], 3) * radians, axis[3:])
            direction, (length,) = _field(path, block, "direction", 3), _field(path, block, "length", 1)
            bones[name] = _Bone(parent, direction, length, axes, _freedoms(path, block, "dof"))
            queue.append(name)
    return bones


def _field(path: Path, fields: _Fields, keyword: str, count: int) -> Floats:
    if keyword not in fields:
        raise InputError(path, f"the bone from line {fields['begin'][0]} has no {keyword}")
    return numbers(path, *fields[keyword], count)


def _axes(path: Path, line: int, angles: Floats, words: list[str]) -> Floats:
    """Turns about the fixed x, y and z axes by `angles` (3,), in the order that a word such as "zyx" gives."""
    if sorted(order := "".join(words) or "xyz") != list("xyz"):
        raise InputError(path, f"line {line}: the order of the axes must be like XYZ")
    return np.asarray(about_axes(order[::-1], angles[None, ["xyz".index(axis) for axis in order[::-1]]])[0])


def _freedoms(path: Path, fields: _Fields, keyword: str) -> list[str]:
    line, words = fields.get(keyword, (0, []))
    if not _FREEDOMS.issuperset(words):
        raise InputError(path, f"line {line}: a degree of freedom is one of {', '.join(sorted(_FREEDOMS))}")
    return words


def _read_frames(
    path: Path, lines: list[str], skeleton: _Skeleton, skeleton_name: str
) -> tuple[int, dict[str, Floats], float]:
    """The first frame's number, each bone's values (frames, freedoms) with NaN for none, and their unit of angle."""
    rows: dict[str, dict[int, Floats]] = {name: {} for name in skeleton.bones}
    frames: list[int] = []
    radians = skeleton.radians
    for number, (keyword, *rest) in _words(lines):
        if keyword.startswith(":"):
            radians = {":degrees": math.pi / 180, ":radians": 1.0}.get(keyword, radians)
        elif not rest and re.fullmatch("[0-9]{1,12}", keyword):
            if frames and int(keyword) <= frames[-1]:
                raise InputError(path, f"line {number}: the frame number does not increase")
            frames.append(int(keyword))
        elif frames and keyword in rows:
            rows[keyword][frames[-1]] = numbers(path, number, rest, len(skeleton.bones[keyword].freedoms))
        else:
            raise InputError(path, f"line {number} is neither a frame's number nor a bone of {skeleton_name}")
    count, most = frames[-1] - frames[0] + 1 if frames else 0, MAX_POINT_FRAMES // len(rows)
    if not 0 < count <= most:
        raise InputError(path, f"spans {count:,} frames; it needs from 1 to {most:,}")
    values = {name: np.full((count, len(bone.freedoms)), np.nan) for name, bone in skeleton.bones.items()}
    for name, own in rows.items():
        if own:
            values[name][np.array(list(own)) - frames[0]] = list(own.values())
    return frames[0], values, radians


def _positions(skeleton: _Skeleton, values: dict[str, Floats], radians: float) -> dict[str, Floats]:
    """Where each bone starts, and under "<bone> end" where it ends."""
    points: dict[str, Floats] = {}
    turns: dict[str, Floats] = {}
    for name, bone in skeleton.bones.items():
        shifts, axes, angles = split_channels(bone.freedoms, values[name], "t{}", "r{}")
        turn = about_axes(axes[::-1], angles[:, ::-1] * radians)  # about fixed axes, so the first acts first
        if name == ROOT:
            turns[name], points[f"{name} end"] = bone.axes @ turn @ bone.axes.T, bone.direction + shifts
            continue
        turns[name] = turns[bone.parent] @ bone.axes @ turn @ bone.axes.T
        points[name] = points[f"{bone.parent} end"] + (turns[bone.parent] @ bone.axes @ shifts[..., None])[..., 0]
        stretch = values[name][:, [kind == "l" for kind in bone.freedoms]].sum(axis=1, keepdims=True)
        points[f"{name} end"] = points[name] + turns[name] @ bone.direction * (bone.length + stretch)
    return points
