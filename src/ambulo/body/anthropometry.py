"""What is measured of a body, and what is usual before anything has been measured.

All figures are shares of stature, for a dressed adult in shoes. They are our own round figures: the bone lengths lie
near the usual tables of distances between joint centres, and the limb sections are typical sizes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ambulo.core.arrays import Floats


class Measure(NamedTuple):
    usual: float
    spread: float  # the standard deviation among people of one size and build
    with_build: float = 0.0  # what it gains for each standard deviation of build


class Section(NamedTuple):
    """An elliptical cut through a limb: its half depth and half width, and its centre's place beside the bone."""

    depth: float
    width: float
    forward: float = 0.0
    outward: float = 0.0
    play: float = 0.002  # the spread of that place. Soft parts have more; at a joint there is next to none
    fleshy: float = 0.07  # the share by which it grows for each standard deviation of build


LENGTHS = {
    "ankle_height": Measure(0.055, 0.003),
    "shank_length": Measure(0.241, 0.004),
    "thigh_length": Measure(0.234, 0.004),
    "trunk_length": Measure(0.272, 0.007),  # hips to shoulders
    "head_height": Measure(0.198, 0.006),  # shoulders to the top of the head
    "hip_spacing": Measure(0.100, 0.004, 0.002),
    "shoulder_spacing": Measure(0.205, 0.009, 0.003),
    "upper_arm_length": Measure(0.160, 0.004),
    "forearm_length": Measure(0.148, 0.003),
    "hand_length": Measure(0.100, 0.003),
    "heel_length": Measure(0.038, 0.003),  # behind the ankle
    "midfoot_length": Measure(0.075, 0.004),  # ankle to ball
    "toe_length": Measure(0.046, 0.004),
    "crotch_drop": Measure(0.052, 0.003, 0.002),  # below the hips
    "neck_height": Measure(0.037, 0.006),  # shoulders to the base of the neck
}
STANDING_HEIGHT = ("ankle_height", "shank_length", "thigh_length", "trunk_length", "head_height")

# The trunk is two ellipses side by side, which makes its sections squarer than one would.
TRUNK_SECTIONS = {
    "seat": Section(0.066, 0.064, -0.008, 0.040, 0.004, 0.09),
    "belly": Section(0.062, 0.062, 0.006, 0.030, 0.007, 0.13),
    "waist": Section(0.062, 0.060, 0.012, 0.026, 0.008, 0.13),
    "chest": Section(0.069, 0.062, 0.010, 0.030, 0.008, 0.09),
    "upper_chest": Section(0.054, 0.055, 0.000, 0.036, 0.007),
}
HEAD_SECTIONS = {
    "neck_base": Section(0.038, 0.042, -0.006, play=0.007),
    "neck": Section(0.034, 0.033, 0.000, play=0.005),
    "skull": Section(0.060, 0.048, 0.010, play=0.005, fleshy=0.01),
    "jaw": Section(0.032, 0.034, 0.034, play=0.005, fleshy=0.04),
}
LIMB_SECTIONS = {
    "upper_thigh": Section(0.056, 0.052, 0.003, 0.003, 0.002, 0.09),
    "thigh": Section(0.051, 0.047, 0.005, 0.001, 0.002, 0.09),
    "lower_thigh": Section(0.040, 0.037, 0.003, 0.000, 0.002),
    "knee": Section(0.037, 0.035, 0.002, 0.000, 0.002, 0.05),
    "calf": Section(0.037, 0.036, -0.009, 0.002, 0.003),
    "shin": Section(0.029, 0.027, -0.006, 0.000, 0.003, 0.05),
    "ankle": Section(0.026, 0.023, -0.001, 0.000, 0.001, 0.04),
    "deltoid": Section(0.035, 0.031, 0.000, 0.001, 0.001),
    "upper_arm": Section(0.031, 0.027, 0.000, 0.000, 0.002, 0.09),
    "elbow": Section(0.025, 0.025, 0.000, 0.000, 0.001),
    "forearm": Section(0.025, 0.024, 0.000, 0.000, 0.002),
    "wrist": Section(0.018, 0.015, 0.000, 0.000, 0.001, 0.04),
}
# Hands and feet: only their sections' sizes vary.
END_SECTIONS = {
    "palm": Section(0.026, 0.014, fleshy=0.02),
    "fingers": Section(0.020, 0.011, fleshy=0.02),
    "heel": Section(0.023, 0.022, fleshy=0.02),
    "instep": Section(0.032, 0.023, fleshy=0.02),
    "ball": Section(0.024, 0.030, fleshy=0.02),
    "toes": Section(0.020, 0.022, fleshy=0.02),
}
# Silhouettes may be wider or narrower than the body all round, by blur or by how their maker cleaned them. Head, hands
# and feet differ little among people, so they tell that from build and clothes.
_FRINGE = Measure(0.0, 0.003)
# A bag on the back is a box with round corners: where its rear face is, from the spine, and its ends, from the hips.
BAG = {
    "bag_back": Measure(0.17, 0.04),
    "bag_side": Measure(0.09, 0.02),
    "bag_top": Measure(0.26, 0.04),
    "bag_bottom": Measure(0.05, 0.04),
}
_GIRTH_SPREAD = 0.13  # of a section's own size, clothes included
_SIZE_SPREAD = 0.05  # of the rough stature that the prior starts from
# Besides size and build, these are the ways in which several measures vary together, for one standard deviation.
_LONG_LIMBS = {
    "thigh_length": 0.005,
    "shank_length": 0.005,
    "upper_arm_length": 0.0035,
    "forearm_length": 0.003,
    "hand_length": 0.001,
    "trunk_length": -0.0065,
    "head_height": -0.0035,
}
# No surface shows how deep the hip lies. Where it lies further back, the flesh of both bones that meet in it lies
# further forward, by less and less towards knee and shoulder. Only the way in which the thighs swing can tell.
_HIP_PLAY = 0.006
_NEAR_HIP = {
    "seat": 1,
    "belly": 0.77,
    "waist": 0.55,
    "chest": 0.3,
    "upper_thigh": 0.82,
    "thigh": 0.53,
    "lower_thigh": 0.22,
}


def _measures() -> dict[str, Measure]:
    # `size` is the stature that the proportions scale with.
    measures = {"size": Measure(1.0, 0.0), "fringe": _FRINGE, **LENGTHS, **BAG}
    for name, section in (TRUNK_SECTIONS | HEAD_SECTIONS | LIMB_SECTIONS | END_SECTIONS).items():
        for way, half in (("depth", section.depth), ("width", section.width)):
            measures[f"{name}_{way}"] = Measure(half, _GIRTH_SPREAD * half, section.fleshy * half)
        if name not in END_SECTIONS:
            measures[f"{name}_forward"] = Measure(section.forward, section.play)
        if name in TRUNK_SECTIONS | LIMB_SECTIONS:
            measures[f"{name}_outward"] = Measure(section.outward, section.play)
    return measures


MEASURES = _measures()
MEASURE_INDEX = {name: index for index, name in enumerate(MEASURES)}


def measure(name: str) -> Floats:
    """The weights (measures,) that pick one measure from a shape. Their sums and multiples are lengths too."""
    weights = np.zeros(len(MEASURES))
    weights[MEASURE_INDEX[name]] = 1
    return weights


def usual_shape(stature: float) -> Floats:
    """(measures,) in metres."""
    return np.array([entry.usual * stature for entry in MEASURES.values()])


@dataclass(frozen=True)
class Expectation:
    """The shapes that a person of roughly known stature may have."""

    stature: float  # metres
    has_bag: bool = False

    @property
    def shape(self) -> Floats:
        return usual_shape(self.stature)

    @property
    def precision(self) -> Floats:
        """The inverse covariance (measures, measures) about `shape`."""
        usual, spread, with_build = np.array(list(MEASURES.values())).T
        limbs = sum(change * measure(name) for name, change in _LONG_LIMBS.items())
        hip = sum(_HIP_PLAY * share * measure(f"{name}_forward") for name, share in _NEAR_HIP.items())
        together = np.array([_SIZE_SPREAD * usual, with_build, limbs, hip])
        return np.linalg.inv((np.diag(spread**2) + together.T @ together) * self.stature**2)


def describe(shape: Floats, has_bag: bool = False) -> dict[str, float]:
    """A shape's lengths, widths, depths and girths by name, in metres. A bag hides the trunk's depth."""
    value = dict(zip(MEASURES, shape.tolist(), strict=True))
    named = {"stature": sum(value[name] for name in STANDING_HEIGHT)}
    named |= {name: value[name] for name in LENGTHS if name.endswith(("_length", "_spacing")) or name == "head_height"}
    named["foot_length"] = sum(named.pop(name) for name in ("heel_length", "midfoot_length", "toe_length"))
    for name in TRUNK_SECTIONS | HEAD_SECTIONS:
        if not has_bag or name in HEAD_SECTIONS:
            named[f"{name}_depth"] = 2 * value[f"{name}_depth"]
        named[f"{name}_width"] = 2 * (value[f"{name}_width"] + value.get(f"{name}_outward", 0.0))
    for name in LIMB_SECTIONS:
        named[f"{name}_girth"] = np.pi * float(np.sqrt(2 * (value[f"{name}_depth"] ** 2 + value[f"{name}_width"] ** 2)))
    return named
