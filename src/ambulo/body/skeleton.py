"""The skeleton: a tree in which each node has one degree of freedom, and how each usually moves.

At rest the body stands with its arms down: x forward, y to its left, z up. The right side mirrors the left, so one
angle means the same on both.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ambulo.body.anthropometry import measure
from ambulo.body.motion import SIDES, Side
from ambulo.core.arrays import Floats, Ints
from ambulo.core.kernels import kernel

FREE = math.inf
SIZE, NONE = measure("size"), 0 * measure("size")
LUMBAR_HEIGHT = 0.07 * SIZE  # over the hips
NECK_PIVOT = 0.05 * SIZE  # over the shoulders


class Freedom(NamedTuple):
    """One degree of freedom, in radians or, for a slide, metres."""

    name: str
    axis: str  # "x", "-y"...; a capital slides along the axis and does not turn about it
    usual: float
    spread: float  # the standard deviation about `usual`
    agility: float  # the standard deviation of its second derivative
    low: float = -FREE
    high: float = FREE


class Segment(NamedTuple):
    name: str
    parent: str | None
    origin: tuple[Floats, Floats, Floats]  # in the parent's frame, as weights on the measures
    freedoms: tuple[Freedom, ...]


_AXIAL = (
    Segment("pelvis", None, (NONE, NONE, NONE), (
        Freedom("x", "X", 0, FREE, 3),
        Freedom("y", "Y", 0, FREE, 2),
        Freedom("z", "Z", 0, FREE, 4),
        Freedom("heading", "z", 0, FREE, 6),
        Freedom("obliquity", "x", 0, 0.07, 6),
        Freedom("tilt", "y", 0, 0.06, 3),
    )),
    Segment("trunk", "pelvis", (NONE, NONE, LUMBAR_HEIGHT), (
        Freedom("bend", "y", 0, 0.15, 4),
        Freedom("side_bend", "x", 0, 0.12, 8),
        Freedom("twist", "z", 0, 0.13, 8, -0.6, 0.6),
        Freedom("stretch", "Z", 0, 0.005, 1),
    )),
    Segment("head", "trunk", (NONE, NONE, measure("trunk_length") - LUMBAR_HEIGHT + NECK_PIVOT), (
        Freedom("nod", "y", 0, 0.2, 8),
        Freedom("side_bend", "x", 0, 0.15, 8),
        Freedom("turn", "z", 0, 0.25, 8),
    )),
)  # fmt: skip

_LEFT = (
    Segment("thigh", "pelvis", (NONE, measure("hip_spacing") / 2, NONE), (
        Freedom("flexion", "-y", 0.15, 0.8, 40, -0.8, 2.2),
        Freedom("abduction", "x", 0, 0.25, 12, -0.5, 1.0),
        Freedom("rotation", "z", 0.05, 0.18, 12, -0.8, 0.9),
    )),
    Segment("shank", "thigh", (NONE, NONE, -measure("thigh_length")), (
        Freedom("flexion", "y", 0.3, 1.0, 80, -0.2, 2.5),
        Freedom("abduction", "x", 0, 0.06, 8),
    )),
    Segment("foot", "shank", (NONE, NONE, -measure("shank_length")), (
        Freedom("dorsiflexion", "-y", 0, 0.3, 80, -1.0, 0.7),
        Freedom("toe_out", "z", 0.08, 0.2, 15),
        Freedom("eversion", "x", 0, 0.1, 15),
    )),
    Segment("toes", "foot", (measure("midfoot_length"), NONE, 0.016 * SIZE - measure("ankle_height")), (
        Freedom("extension", "-y", 0.05, 0.25, 100, -0.15, 1.1),
    )),
    Segment("girdle", "trunk", (NONE, measure("shoulder_spacing") / 2, measure("trunk_length") - LUMBAR_HEIGHT), (
        Freedom("forward", "X", 0, 0.008, 1),
        Freedom("outward", "Y", 0, 0.005, 0.7),
        Freedom("shrug", "Z", 0, 0.02, 1),
    )),
    Segment("upper_arm", "girdle", (NONE, NONE, NONE), (
        Freedom("abduction", "x", 0.15, 0.4, 10, -0.25, 2.9),
        Freedom("flexion", "-y", -0.05, 0.5, 15, -1.2, 1.5),
        Freedom("rotation", "z", -0.15, 0.5, 15, -1.5, 1.8),
    )),
    Segment("forearm", "upper_arm", (NONE, NONE, -measure("upper_arm_length")), (
        Freedom("flexion", "-y", 0.45, 0.5, 20, -0.05, 2.6),
        Freedom("abduction", "x", 0.03, 0.1, 8),
    )),
    Segment("hand", "forearm", (NONE, NONE, -measure("forearm_length")), (
        Freedom("supination", "z", 0, 0.5, 15),
        Freedom("extension", "x", -0.05, 0.2, 12),
        Freedom("deviation", "-y", 0, 0.2, 12),
    )),
)  # fmt: skip


def mirrored(vector: tuple[Floats, Floats, Floats], side: Side) -> tuple[Floats, Floats, Floats]:
    """A place on the left side, for `side`."""
    return vector if side == "left" else (vector[0], -vector[1], vector[2])


def sided(name: str, side: Side) -> str:
    """The name of a segment on `side`; those of the midline keep theirs."""
    return name if name in ("pelvis", "trunk", "head", "bag") else f"{side}_{name}"


def _on(side: Side, segment: Segment) -> Segment:
    def axis(left: str) -> str:
        flips = side == "right" and left[-1] in "xzY"
        return (left[1:] if left[0] == "-" else f"-{left}") if flips else left

    freedoms = tuple(freedom._replace(axis=axis(freedom.axis)) for freedom in segment.freedoms)
    return Segment(
        sided(segment.name, side), sided(str(segment.parent), side), mirrored(segment.origin, side), freedoms
    )


SEGMENTS = (*_AXIAL, *(_on(side, segment) for side in SIDES for segment in _LEFT))
FREEDOMS = {f"{segment.name}_{freedom.name}": freedom for segment in SEGMENTS for freedom in segment.freedoms}
POSE_INDEX = {name: index for index, name in enumerate(FREEDOMS)}
# The node that carries each segment: its last degree of freedom.
SEGMENT_NODE = {segment.name: POSE_INDEX[f"{segment.name}_{segment.freedoms[-1].name}"] for segment in SEGMENTS}
USUAL_POSE = np.array([freedom.usual for freedom in FREEDOMS.values()])


def side_columns(side: Side, names: Iterable[str]) -> list[int]:
    """Where in a pose some of one side's degrees of freedom are."""
    return [POSE_INDEX[f"{side}_{name}"] for name in names]


def part_columns(parts: Iterable[str]) -> list[int]:
    """Where in a pose all the degrees of freedom of some segments are."""
    starts = tuple(parts)
    return [index for name, index in POSE_INDEX.items() if name.startswith(starts)]


PARENT, AXIS, SIGN, SLIDES = range(4)  # the columns of TREE


def _tree() -> tuple[Ints, Floats]:
    nodes: list[tuple[int, int, int, bool]] = []
    origins = []
    for segment in SEGMENTS:
        for order, freedom in enumerate(segment.freedoms):
            parent = len(nodes) - 1 if order or segment.parent is None else SEGMENT_NODE[segment.parent]
            letter = freedom.axis[-1]
            nodes.append((parent, "xyz".index(letter.lower()), -1 if freedom.axis[0] == "-" else 1, letter.isupper()))
            origins.append((NONE, NONE, NONE) if order else segment.origin)
    return np.array(nodes, np.int64), np.array(origins)


TREE, NODE_ORIGINS = _tree()  # (nodes, 4); (nodes, 3, measures) in each parent's frame


def ancestry(node: int) -> list[int]:
    """A node and all that it hangs from."""
    return [node, *ancestry(int(TREE[node, PARENT]))] if node >= 0 else []


def forward_kinematics(poses: Floats, shape: Floats) -> Floats:
    """world_from_node (frames, nodes, 3, 4) for poses (frames, nodes)."""
    if poses.ndim != 2 or poses.shape[1] != len(TREE):
        raise ValueError(f"poses must be (frames, {len(TREE)}), got {poses.shape}")
    return _chain(np.ascontiguousarray(poses, np.float64), TREE, NODE_ORIGINS @ shape)


@kernel
def _chain(poses: Floats, tree: Ints, origins: Floats) -> Floats:
    transforms = np.zeros((len(poses), len(tree), 3, 4))
    for frame in range(len(poses)):
        for node in range(len(tree)):
            own, parent, axis = transforms[frame, node], tree[node, PARENT], tree[node, AXIS]
            value = poses[frame, node] * tree[node, SIGN]
            cosine, sine, first, second = math.cos(value), math.sin(value), (axis + 1) % 3, (axis + 2) % 3
            for i in range(3):
                for j in range(4):
                    own[i, j] = transforms[frame, parent, i, j] if parent >= 0 else i == j
                for j in range(3):
                    own[i, 3] += own[i, j] * origins[node, j]
                if tree[node, SLIDES]:
                    own[i, 3] += own[i, axis] * value
                else:
                    a, b = own[i, first], own[i, second]
                    own[i, first], own[i, second] = cosine * a + sine * b, cosine * b - sine * a
    return transforms
