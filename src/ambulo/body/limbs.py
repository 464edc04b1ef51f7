"""The skin on the skeleton: ellipsoids (beads) on the bones, and links that wrap two beads each.

A bead's place and half axes are linear in the shape. Joints are beads too, without size or links.
"""

from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from ambulo.body.anthropometry import measure
from ambulo.body.motion import JOINTS, SIDES, Side, Surface
from ambulo.body.skeleton import (
    LUMBAR_HEIGHT,
    NECK_PIVOT,
    NONE,
    SEGMENT_NODE,
    SIZE,
    forward_kinematics,
    mirrored,
    sided,
)
from ambulo.core.arrays import Bools, Floats

_Vector = tuple[Floats, Floats, Floats]  # each coordinate as weights on the measures
_BAG_ROUNDING = 0.02 * SIZE


class _Bead(NamedTuple):
    segment: str
    centre: _Vector
    radii: _Vector = (NONE, NONE, NONE)


def _section(name: str, segment: str, height: Floats, half_height: Floats | None = None) -> _Bead:
    """A limb's bead is round from the side, unless `half_height` says otherwise."""
    outward = NONE if segment == "head" or name == "neck_base" else measure(f"{name}_outward")
    depth, width = measure(f"{name}_depth"), measure(f"{name}_width")
    upward = depth if half_height is None else half_height
    return _Bead(segment, (measure(f"{name}_forward"), outward, height), (depth, width, upward))


def _end(name: str, segment: str, forward: Floats, height: Floats, half_height: float) -> _Bead:
    radii = (measure(f"{name}_depth"), measure(f"{name}_width"), half_height * SIZE)
    return _Bead(segment, (forward, NONE, height), radii)


def _corner(height: Floats) -> _Bead:
    centre = (_BAG_ROUNDING - measure("bag_back"), measure("bag_side") - _BAG_ROUNDING, height - LUMBAR_HEIGHT)
    return _Bead("trunk", centre, (_BAG_ROUNDING,) * 3)


def _midline_beads() -> dict[str, _Bead]:
    neck = measure("trunk_length") - LUMBAR_HEIGHT + measure("neck_height")
    crown = measure("head_height") - NECK_PIVOT
    return {
        "neck_base": _section("neck_base", "trunk", neck, 0.02 * SIZE),
        "upper_neck": _section("neck", "head", crown - 0.11 * SIZE, 0.03 * SIZE),
        "skull": _section("skull", "head", crown - 0.052 * SIZE, 0.052 * SIZE),
        "jaw": _section("jaw", "head", crown - 0.105 * SIZE, 0.032 * SIZE),
        "neck": _Bead("trunk", (measure("neck_base_forward"), NONE, neck)),
        "head": _Bead("head", (measure("skull_forward"), NONE, crown - 0.06 * SIZE)),
    }


def _left_beads() -> dict[str, _Bead]:
    trunk, thigh, shank = measure("trunk_length"), measure("thigh_length"), measure("shank_length")
    arm, forearm, hand = measure("upper_arm_length"), measure("forearm_length"), measure("hand_length")
    sole, heel, ball = -measure("ankle_height"), -measure("heel_length"), measure("midfoot_length")
    # The shoulder's round wraps the head of the humerus: the joint is its centre, however thick flesh and cloth are.
    cap, here = measure("deltoid_depth"), (NONE, NONE, NONE)
    return {
        "seat": _section("seat", "pelvis", NONE, measure("crotch_drop")),
        "belly": _section("belly", "pelvis", 0.23 * trunk, 0.04 * SIZE),
        "waist": _section("waist", "trunk", 0.45 * trunk - LUMBAR_HEIGHT, 0.04 * SIZE),
        "chest": _section("chest", "trunk", 0.70 * trunk - LUMBAR_HEIGHT, 0.05 * SIZE),
        "upper_chest": _section("upper_chest", "trunk", 0.91 * trunk - LUMBAR_HEIGHT, 0.045 * SIZE),
        "shoulder_top": _Bead("girdle", (NONE, -0.012 * SIZE, NONE), (0.03 * SIZE, cap, cap)),
        "upper_thigh": _section("upper_thigh", "thigh", -0.18 * thigh),
        "mid_thigh": _section("thigh", "thigh", -0.47 * thigh),
        "lower_thigh": _section("lower_thigh", "thigh", -0.78 * thigh),
        "kneecap": _section("knee", "thigh", -thigh),
        "calf": _section("calf", "shank", -0.3 * shank, 0.05 * SIZE),
        "shin": _section("shin", "shank", -0.62 * shank),
        "lower_shin": _section("ankle", "shank", -0.9 * shank),
        "heel_pad": _end("heel", "foot", heel + measure("heel_depth"), sole + 0.018 * SIZE, 0.018),
        "instep": _end("instep", "foot", 0.008 * SIZE, sole + 0.042 * SIZE, 0.024),
        "ball": _end("ball", "foot", ball, sole + 0.016 * SIZE, 0.016),
        "toe_tip": _end("toes", "toes", measure("toe_length") - measure("toes_depth"), -0.003 * SIZE, 0.013),
        "deltoid": _section("deltoid", "upper_arm", NONE),
        "biceps": _section("upper_arm", "upper_arm", -0.55 * arm),
        "elbow_cap": _section("elbow", "upper_arm", -arm),
        "upper_forearm": _section("forearm", "forearm", -0.3 * forearm),
        "cuff": _section("wrist", "hand", NONE),
        "palm": _end("palm", "hand", NONE, -0.45 * hand, 0.025),
        "fingers": _end("fingers", "hand", NONE, 0.018 * SIZE - hand, 0.018),
        "bag_top": _corner(measure("bag_top") - _BAG_ROUNDING),
        "bag_bottom": _corner(measure("bag_bottom") + _BAG_ROUNDING),
        "hip": _Bead("thigh", here),
        "knee": _Bead("shank", here),
        "ankle": _Bead("foot", here),
        "heel": _Bead("foot", (heel, NONE, sole + 0.016 * SIZE)),
        "toe": _Bead("toes", here),
        "shoulder": _Bead("upper_arm", here),
        "elbow": _Bead("forearm", here),
        "wrist": _Bead("hand", here),
    }


_MIDLINE_CHAINS = (
    ("head", "neck_base upper_neck skull jaw"),
    ("bag", "left_bag_top right_bag_top"),
    ("bag", "left_bag_bottom right_bag_bottom"),
)
_SIDE_CHAINS = (
    ("pelvis", "seat belly"),
    ("trunk", "belly waist chest upper_chest neck_base shoulder_top"),
    ("thigh", "seat upper_thigh mid_thigh lower_thigh kneecap"),
    ("shank", "kneecap calf shin lower_shin"),
    ("foot", "lower_shin heel_pad ball toe_tip"),
    ("foot", "instep ball"),
    ("upper_arm", "deltoid biceps elbow_cap"),
    ("forearm", "elbow_cap upper_forearm cuff"),
    ("hand", "cuff palm fingers"),
    ("bag", "upper_chest bag_top bag_bottom belly"),
)


def _beads() -> dict[str, _Bead]:
    """The joints first, in the order of `JOINTS`."""
    beads = _midline_beads()
    for side in SIDES:
        for name, bead in _left_beads().items():
            beads[f"{side}_{name}"] = _Bead(sided(bead.segment, side), mirrored(bead.centre, side), bead.radii)
    return {name: beads[name] for name in JOINTS} | beads


def _links() -> list[tuple[str, int, int]]:
    def along(part: str, chain: str, side: Side) -> list[tuple[str, int, int]]:
        beads = [BEAD_INDEX[name if name in BEAD_INDEX else f"{side}_{name}"] for name in chain.split()]
        return [(sided(part, side), first, second) for first, second in pairwise(beads)]

    links = [link for part, chain in _MIDLINE_CHAINS for link in along(part, chain, "left")]
    return links + [link for part, chain in _SIDE_CHAINS for side in SIDES for link in along(part, chain, side)]


_BEADS = _beads()
BEAD_INDEX = {name: index for index, name in enumerate(_BEADS)}
BEAD_NODES = np.array([SEGMENT_NODE[bead.segment] for bead in _BEADS.values()])
BEAD_CENTRES = np.array([bead.centre for bead in _BEADS.values()])  # (beads, 3, measures) in each bead's segment
BEAD_RADII = np.array([bead.radii for bead in _BEADS.values()]) + measure("fringe")  # (beads, 3, measures)
LEG_PARTS, ARM_PARTS = ("thigh", "shank", "foot", "toes"), ("upper_arm", "forearm", "hand")
LINK_PARTS = tuple(part for part, _, _ in _links())
LINKS = np.array([ends for _, *ends in _links()])  # (links, 2)


def links_except(*parts: str) -> Bools:
    """Flags every link but those of some parts, on either side."""
    return np.array([not part.endswith(parts) for part in LINK_PARTS])


class PosedBody(NamedTuple):
    nodes: Floats  # (frames, nodes, 3, 4) world_from_node
    centres: Floats  # (frames, beads, 3)
    radii: Floats  # (beads, 3) along the axes of each bead's node

    @property
    def joints(self) -> Floats:
        return self.centres[:, : len(JOINTS)]

    def surface(self, links: Bools) -> Surface:
        """The skin of the chosen links."""
        skin, ends = np.unique(LINKS[links], return_inverse=True)
        axes = self.nodes[:, BEAD_NODES[skin], :, :3] * self.radii[skin, None, :]
        return Surface(self.centres[:, skin], axes, ends.reshape(-1, 2), tuple(compress(LINK_PARTS, links)))


def pose_body(poses: Floats, shape: Floats, beads: list[int] | slice = slice(None)) -> PosedBody:
    """The body of one shape (measures,) in each of `poses` (frames, nodes), or only some of its beads."""
    nodes = forward_kinematics(poses, shape)
    local = np.c_[BEAD_CENTRES @ shape, np.ones(len(BEAD_NODES))][beads]
    centres = np.ascontiguousarray(np.einsum("fbij,bj->fbi", nodes[:, BEAD_NODES[beads]], local))
    return PosedBody(nodes, centres, np.maximum(BEAD_RADII[beads] @ shape, 0.003))
