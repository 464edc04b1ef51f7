"""Normal ranges, measured with ambulo's own definitions on public recordings of healthy adults.

Each person counts once, with the mean of their walk. tests/gait/test_reference.py derives every figure again.
"""

import math

import numpy as np

from ambulo.body import Motion
from ambulo.core.arrays import Floats
from ambulo.gait.result import CYCLE_PERCENT
from ambulo.gait.walker import leg_length

REFERENCE = (
    "12 healthy adults aged 21 to 64, at their own pace over the ground, measured with ambulo's definitions from "
    "the marker recordings of Schreiber and Moissenet (2019, CC BY 4.0)"
)

_PEOPLE = 12
_REACH = 2.201 * math.sqrt(1 + 1 / _PEOPLE)  # deviations that hold 95% of further people; 2.201 is Student's t
_SHORTEST_ADULT_LEG = 0.65  # metres of thigh plus shank; the shortest among the twelve is 0.69
# The mean and standard deviation between people, in the units of files.
_PARAMETERS = {
    "stride_length": (1.224, 0.121),
    "stride_time": (1.081, 0.0939),
    "speed": (1.145, 0.180),
    "cadence": (111.8, 9.45),
    "step_length": (0.6159, 0.0642),
    "step_time": (0.5404, 0.0456),
    "step_width": (0.0944, 0.0315),
    "stance_time": (0.690, 0.0766),
    "swing_time": (0.3908, 0.0247),
    "double_support_time": (0.2908, 0.0584),
    "stance_percent": (63.74, 1.88),
    "swing_percent": (36.26, 1.88),
    "double_support_percent": (26.73, 3.37),
    "foot_progression_angle": (7.78, 4.94),
    "foot_clearance": (0.01385, 0.00358),
}
# The same in degrees, at every 4% of the cycle. The ankle's is left out: it shifts with the heights of the markers.
_CURVES = {
    "hip_flexion": (
        "20.4 19.8 18.3 15.5 11.7 7.4 3.1 -1.2 -5.3 -9.1 -12.4 -15.1 -17.1 "
        "-18.0 -16.6 -12.0 -5.1 2.6 9.7 15.6 20.0 22.3 22.6 21.6 20.5 20.1",
        "3.4 4.0 4.6 4.9 4.6 4.1 3.3 2.6 2.0 1.8 2.0 2.2 2.3 2.2 2.1 2.6 2.9 2.9 2.9 2.9 2.9 2.6 2.2 2.1 2.3 2.6",
    ),
    "knee_flexion": (
        "3.5 8.6 12.7 14.4 13.9 11.9 9.4 7.0 4.9 3.4 3.0 4.2 7.1 "
        "12.0 20.3 32.5 45.6 55.3 59.1 57.2 50.3 39.0 24.5 10.5 2.3 2.3",
        "3.3 4.8 6.4 7.2 7.2 6.6 5.6 4.5 3.6 3.1 3.1 3.2 3.3 3.5 4.3 5.3 5.1 4.1 3.7 4.0 4.1 4.0 3.5 2.7 2.5 3.3",
    ),
}


def normal_range(parameter: str) -> tuple[float, float]:
    """Where 95% of healthy adults have a parameter's mean, in its `Quantity.unit`."""
    mean, deviation = _PARAMETERS[parameter]
    return mean - _REACH * deviation, mean + _REACH * deviation


def normal_band(angle: str) -> tuple[Floats, Floats] | None:
    """The same for an angle's mean curve, in degrees at `CYCLE_PERCENT`; None if there is no reference for it."""
    if angle not in _CURVES:
        return None
    mean, deviation = (
        np.interp(CYCLE_PERCENT, CYCLE_PERCENT[::4], np.array(row.split(), float)) for row in _CURVES[angle]
    )
    return mean - _REACH * deviation, mean + _REACH * deviation


def has_adult_legs(motion: Motion) -> bool:
    """Whether the ranges apply. A child's sound walk lies outside them."""
    return leg_length(motion) >= _SHORTEST_ADULT_LEG
