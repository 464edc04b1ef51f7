"""What the formats of animated skeletons share: the names of their joints, and their channels."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ambulo.body import LEG_JOINTS, SIDES
from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError

ROOT = "root"  # the bone from which all others hang

# Joint -> the names of the bones that start there, best first, without side or punctuation. "...end" is a bone's end.
_PAIRED = {
    "hip": "upleg upperleg thigh femur hipjointend hip",
    "knee": "lowleg lowerleg shin calf tibia femurend knee leg",
    "ankle": "foot tibiaend ankle",
    "heel": "heelend",
    "toe": "toebase toes toe ball footend",
    "shoulder": "uparm upperarm humerus shldr arm clavicleend shoulder",
    "elbow": "forearm lowarm lowerarm radius humerusend elbow",
    "wrist": "hand wristend radiusend wrist",
}
_SPELLINGS = {"neck": ["lowerneckend", "neck"], "head": ["headend", "head"]} | {
    f"{side}_{joint}": [
        each for name in names.split() for word in (side, side[0]) for each in (word + name, name + word)
    ]
    for joint, names in _PAIRED.items()
    for side in SIDES
}


def named_joints(path: Path, points: Mapping[str, Floats]) -> dict[str, Floats]:
    """The joints among a skeleton's points. A prefix up to a colon is ignored."""
    plain = {re.sub("[^a-z0-9]", "", name.rpartition(":")[2].lower()): each for name, each in points.items()}
    found = {joint: next((plain[name] for name in names if name in plain), None) for joint, names in _SPELLINGS.items()}
    if lacking := [joint.replace("_", " ") for joint in LEG_JOINTS if found[joint] is None]:
        names = ", ".join([name[:40] for name in points if not name.endswith(" end")][:80])
        raise InputError(path, f"has no bone with a known name at the {', '.join(lacking)}. Its bones are: {names}")
    return {joint: each for joint, each in found.items() if each is not None}


def about_axes(axes: Sequence[str], angles: Floats) -> Floats:
    """The product (frames, 3, 3), from left to right, of turns about "x", "y" or "z" by `angles` (frames, axes)."""
    product = np.tile(np.eye(3), (len(angles), 1, 1))
    for axis, angle in zip(axes, angles.T[:, :, None], strict=True):
        first, second = (("xyz".index(axis) + step) % 3 for step in (1, 2))
        a, b = product[..., first], product[..., second]
        product[..., first], product[..., second] = (
            np.cos(angle) * a + np.sin(angle) * b,
            np.cos(angle) * b - np.sin(angle) * a,
        )
    return product


def split_channels(kinds: Sequence[str], values: Floats, shift: str, turn: str) -> tuple[Floats, list[str], Floats]:
    """A bone's shifts (frames, 3), and its turns' axes and values. `shift` and `turn` spell a kind, as "t{}" does."""
    shifts = np.stack([values[:, [kind == shift.format(axis) for kind in kinds]].sum(axis=1) for axis in "xyz"], axis=1)
    turns = {column: axis for column, kind in enumerate(kinds) for axis in "xyz" if kind == turn.format(axis)}
    return shifts, list(turns.values()), values[:, list(turns)]
