"""Biovision's BVH: a hierarchy of joints, then a line of channel values for each frame."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_BONES, MAX_POINT_FRAMES
from ambulo.mocap.lines import numbers, read_lines
from ambulo.mocap.recording import Recording, check_rate
from ambulo.mocap.skeletons import about_axes, named_joints, split_channels

_SHIFT, _TURN = "{}position", "{}rotation"
_CHANNELS = {kind.format(axis) for kind in (_SHIFT, _TURN) for axis in "xyz"}
_LEAP = 2.5  # times the quick steps of the first second; frames that move faster are leaving a rest pose
_LONGEST_EASING = 0.1  # seconds over which a filter may have spread that leap


@dataclass
class _Joint:
    name: str  # empty for an end site
    parent: int  # -1 for the root
    offset: Floats = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path, rate: float | None) -> Recording:
    lines = ((number, words) for number, line in enumerate(read_lines(path), 1) if (words := line.split()))
    joints = _hierarchy(path, lines)
    declared, interval = (_header_value(path, lines, name) for name in ("Frames", "Frame Time"))
    rate = rate or (1 / interval if interval else 0)
    check_rate(path, rate)
    width = sum(len(joint.channels) for joint in joints)
    values = np.array([numbers(path, number, words, width) for number, words in lines])
    if not 0 < len(values) * len(joints) <= MAX_POINT_FRAMES:
        raise InputError(path, f"holds {len(values):,} frames; it needs from 1 to {MAX_POINT_FRAMES // len(joints):,}")
    points = named_joints(path, _positions(joints, values))
    notes = [] if declared == len(values) else [f"The file declares {declared:g} frames and holds {len(values)}."]
    if first := _rest_frames(np.array(list(points.values())), rate):
        notes.append(f"The file starts with a rest pose, for which {first} of its frames were left out.")
    times = np.arange(first, len(values)) / rate
    return Recording(path, times, {name: each[first:] for name, each in points.items()}, notes=tuple(notes))


def _rest_frames(points: Floats, rate: float) -> int:
    """Converters put a T-pose before the motion. `points` is (joints, frames, 3)."""
    steps = np.linalg.norm(np.diff(points[:, : max(round(rate), 12)], axis=1), axis=2).mean(axis=0)
    if not len(steps):
        return 0
    return min(int(np.argmin(steps > _LEAP * np.percentile(steps, 75))), math.ceil(_LONGEST_EASING * rate))


def _hierarchy(path: Path, lines: Iterator[tuple[int, list[str]]]) -> list[_Joint]:
    joints: list[_Joint] = []
    inside: list[int] = []  # the joints whose braces are open
    for number, (keyword, *rest) in lines:
        keyword = keyword.lower()
        if keyword == "motion" and joints and not inside:
            return joints
        if keyword == "root" and joints:
            raise InputError(path, "holds several skeletons; export one of them")
        if keyword == "root" or (keyword in ("joint", "end") and inside):
            name = "" if keyword == "end" else " ".join(rest).rstrip("{ ")
            joints.append(_Joint(name, inside[-1] if inside else -1))
            inside.append(len(joints) - 1)
        elif keyword == "offset" and inside:
            joints[inside[-1]].offset = numbers(path, number, rest, 3)
        elif keyword == "channels" and inside and set(kinds := [kind.lower() for kind in rest[1:]]) <= _CHANNELS:
            joints[inside[-1]].channels = kinds
        elif keyword == "}" and inside:
            inside.pop()
        elif joints and keyword != "{":
            raise InputError(path, f"line {number} is no part of a BVH hierarchy")
        if len(joints) > MAX_BONES:
            raise InputError(path, f"has more than {MAX_BONES} joints")
    raise InputError(path, "is not a whole BVH file: it needs a ROOT and then MOTION")


def _header_value(path: Path, lines: Iterator[tuple[int, list[str]]], name: str) -> float:
    number, words = next(lines, (0, []))
    if not (found := re.fullmatch(f"{name} ?:(.*)", " ".join(words), re.IGNORECASE)):
        raise InputError(path, f'needs a line "{name}:" after MOTION')
    return float(numbers(path, number, found[1].split(), 1)[0])


def _positions(joints: list[_Joint], values: Floats) -> dict[str, Floats]:
    """A position channel takes the place of the joint's offset along its axis."""
    placed: dict[int, tuple[Floats, Floats]] = {-1: (np.zeros((1, 3)), np.eye(3)[None])}
    columns = np.split(values, np.cumsum([len(joint.channels) for joint in joints])[:-1], axis=1)
    for index, (joint, own) in enumerate(zip(joints, columns, strict=True)):
        shifts, axes, angles = split_channels(joint.channels, own, _SHIFT, _TURN)
        offsets = shifts + joint.offset * [_SHIFT.format(axis) not in joint.channels for axis in "xyz"]
        origin, turn = placed[joint.parent]
        placed[index] = origin + (turn @ offsets[..., None])[..., 0], turn @ about_axes(axes, np.radians(angles))
    return {joint.name: placed[index][0] for index, joint in enumerate(joints) if joint.name}
