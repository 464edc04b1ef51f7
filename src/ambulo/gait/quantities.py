"""What is measured: the tables of stride measures and of angles, from which files and reports take their lists."""

import math
from dataclasses import dataclass
from typing import TypeVar

from ambulo.body import SIDES, Side
from ambulo.core.arrays import Floats

Value = TypeVar("Value", float, Floats)

DEGREES = "°"


@dataclass(frozen=True)
class Quantity:
    name: str  # its key in every mapping, and its column in files
    label: str
    unit: str  # in files and reports. Values in memory have this unit too, except that angles are in radians
    decimals: int  # worth showing to a reader
    meaning: str
    signed: bool = False  # it can be zero or negative, so ratios of it (variability, symmetry) mean nothing

    def in_unit(self, value: Value) -> Value:
        """Convert a value in memory to `unit`."""
        return value * (180 / math.pi if self.unit == DEGREES else 1.0)


@dataclass(frozen=True)
class Angle(Quantity):
    paired: bool = True  # there is a series for each side

    def column(self, side: Side) -> str:
        """The key of its series in `Gait.angles`, and its column in files."""
        return f"{side}_{self.name}" if self.paired else self.name


def _angle(name: str, meaning: str, *, paired: bool = True) -> Angle:
    return Angle(name, name.replace("_", " ").capitalize(), DEGREES, 1, meaning, signed=True, paired=paired)


_PARAMETERS = (
    Quantity("stride_length", "Stride length", "m", 2, "The ankle's horizontal travel from strike to strike."),
    Quantity("stride_time", "Stride time", "s", 2, "From a foot strike to the same foot's next."),
    Quantity("speed", "Speed", "m/s", 2, "Stride length over stride time."),
    Quantity("cadence", "Cadence", "steps/min", 0, "Two steps over stride time."),
    Quantity("step_length", "Step length", "m", 2, "How far the foot lands ahead of the other foot."),
    Quantity("step_time", "Step time", "s", 2, "From the other foot's strike to this foot's."),
    Quantity("step_width", "Step width", "m", 2, "The sideways distance between the footprints.", signed=True),
    Quantity("stance_time", "Stance time", "s", 2, "From foot strike to foot off."),
    Quantity("swing_time", "Swing time", "s", 2, "From foot off to foot strike."),
    Quantity("double_support_time", "Double support time", "s", 2, "Both spells with two feet on the ground."),
    Quantity("stance_percent", "Stance", "%", 1, "Stance time as a share of the stride."),
    Quantity("swing_percent", "Swing", "%", 1, "Swing time as a share of the stride."),
    Quantity("double_support_percent", "Double support", "%", 1, "Double support time as a share of the stride."),
    Quantity("foot_progression_angle", "Foot progression", DEGREES, 1, "Positive with the toes out.", signed=True),
    Quantity("foot_clearance", "Foot clearance", "m", 3, "The foot's least lift in mid-swing.", signed=True),
)
_ANGLES = (
    _angle("pelvis_tilt", "Positive when tipped forwards.", paired=False),
    _angle("pelvis_obliquity", "Positive with the left hip up.", paired=False),
    _angle("pelvis_rotation", "Positive with the right hip forward.", paired=False),
    _angle("trunk_tilt", "Positive when leaning forwards.", paired=False),
    _angle("trunk_obliquity", "Positive when leaning to the right.", paired=False),
    _angle("trunk_rotation", "Positive with the right shoulder forward.", paired=False),
    _angle("hip_flexion", "The thigh against the vertical; positive with the knee forward."),
    _angle("hip_flexion_to_pelvis", "The thigh against the pelvis; positive with the knee forward."),
    _angle("hip_adduction", "The thigh against the line of the hips; positive towards the other leg."),
    _angle("hip_rotation", "The thigh about its own axis; positive inwards."),
    _angle("knee_flexion", "Positive when bent, negative in hyperextension."),
    _angle("ankle_dorsiflexion", "Positive with the toes up; zero with the foot square to the shin."),
    _angle("ankle_inversion", "Positive with the sole turned inwards."),
    _angle("shoulder_flexion", "The upper arm against the trunk; positive forwards."),
    _angle("shoulder_abduction", "The upper arm against the trunk; positive outwards."),
    _angle("elbow_flexion", "Zero with the arm straight."),
)

MAIN_ANGLES = ("hip_flexion", "knee_flexion", "ankle_dorsiflexion")
PARAMETERS: dict[str, Quantity] = {parameter.name: parameter for parameter in _PARAMETERS}
ANGLES: dict[str, Angle] = {angle.name: angle for angle in _ANGLES}
ANGLE_COLUMNS: dict[str, Angle] = {angle.column(side): angle for angle in _ANGLES for side in SIDES}
EXTREMES: dict[str, Quantity] = {
    f"{angle}_{kind}": Quantity(f"{angle}_{kind}", f"{ANGLES[angle].label}, {kind}", DEGREES, 1, meaning, signed=True)
    for angle in MAIN_ANGLES
    for kind, meaning in (
        ("peak", "The greatest value in a stride."),
        ("range", "The greatest value in a stride less the least."),
    )
}
MEASURES = PARAMETERS | EXTREMES  # all that has one value in a stride
