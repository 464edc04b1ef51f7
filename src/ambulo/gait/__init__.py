"""Gait from a `Motion`: events, strides, angles and their statistics. docs/gait.md defines each."""

from ambulo.gait.analysis import analyze_gait
from ambulo.gait.quantities import ANGLE_COLUMNS, ANGLES, EXTREMES, MAIN_ANGLES, MEASURES, PARAMETERS, Angle, Quantity
from ambulo.gait.result import CYCLE_PERCENT, Footprint, Gait, Statistic, Stride, Uncertainty

__all__ = [
    "ANGLES",
    "ANGLE_COLUMNS",
    "CYCLE_PERCENT",
    "EXTREMES",
    "MAIN_ANGLES",
    "MEASURES",
    "PARAMETERS",
    "Angle",
    "Footprint",
    "Gait",
    "Quantity",
    "Statistic",
    "Stride",
    "Uncertainty",
    "analyze_gait",
]
