"""A walk's measures as the tables and the summary of a result folder. docs/files.md defines every column and key."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from ambulo.body import JOINTS, SIDES, Side
from ambulo.core.arrays import Floats
from ambulo.core.tables import Cell, table_text
from ambulo.gait import ANGLE_COLUMNS, ANGLES, CYCLE_PERCENT, EXTREMES, MEASURES, PARAMETERS, Gait
from ambulo.pipeline.record import FORMAT_VERSION
from ambulo.pipeline.walk import Walk

STRIDE_COLUMNS = (
    *("side", "start", "end", *PARAMETERS, "turning", "halting", "excluded"),
    *(*EXTREMES, *(f"{name}_margin" for name in MEASURES)),
)

_ANGLE_DECIMALS = 3
_ALWAYS_LISTED = ("left_knee_flexion", "right_knee_flexion")


def angles_text(gait: Gait) -> str:
    columns = [*_ALWAYS_LISTED, *(column for column in gait.angles if column not in _ALWAYS_LISTED)]
    unknown = np.full(len(gait.times), np.nan)
    series = [ANGLE_COLUMNS[column].in_unit(gait.angles.get(column, unknown)) for column in columns]
    return table_text(("time", *columns), np.column_stack((gait.times, *series)))


def uncertainty_text(times: Floats, uncertainty: Floats) -> str:
    return table_text(("time", *JOINTS), np.column_stack((times, uncertainty)))


def events_text(gait: Gait) -> str:
    return table_text(("time", "side", "event"), gait.events)


def strides_text(gait: Gait) -> str:
    return table_text(STRIDE_COLUMNS, stride_rows(gait))


def stride_rows(gait: Gait) -> Iterator[tuple[Cell, ...]]:
    return (
        (
            stride.side,
            stride.start,
            stride.end,
            *(parameter.in_unit(stride.parameters[name]) for name, parameter in PARAMETERS.items()),
            stride.turning,
            stride.halting,
            stride.excluded,
            *(extreme.in_unit(stride.measure(name)) for name, extreme in EXTREMES.items()),
            *(measure.in_unit(stride.margin(name)) for name, measure in MEASURES.items()),
        )
        for stride in gait.strides
    )


def cycles_text(gait: Gait) -> str:
    """Each angle's mean curve over the gait cycle, for each side that has one."""
    curves = {
        f"{side}_{name}": angle.in_unit(strides.mean(axis=0))
        for name, angle in ANGLES.items()
        for side in SIDES
        if len(strides := gait.curves(name, side))
    }
    return table_text(
        ("percent", *curves), np.column_stack((CYCLE_PERCENT, *curves.values())), decimals=_ANGLE_DECIMALS
    )


def summarize(walk: Walk) -> dict[str, Any]:
    """What `summary.json` holds, with None for all that was not measured."""
    gait, motion = walk.gait, walk.motion
    return {
        "format_version": FORMAT_VERSION,
        "name": walk.name,
        "stature": measured(motion.shape.get("stature")),
        **statistics(gait),
        "belt_speed": measured(gait.belt_speed),
        "shape": {name: measured(size) for name, size in motion.shape.items()},
        "frames": len(motion.times),
        "frame_rate": measured(motion.rate),
        "settings": asdict(walk.settings),
        "notes": [*motion.notes, *gait.notes],
    }


def statistics(gait: Gait) -> dict[str, Any]:
    """The counts, means, margins and spreads of a summary."""
    return {
        "strides": len(gait.strides),
        "averaged_strides": len(gait.averaged_strides()),
        **_by_side(gait.mean),
        "margin": _by_side(gait.margin),
        "deviation": {name: measured(each.in_unit(gait.statistic(name).deviation)) for name, each in MEASURES.items()},
        "variability": {name: measured(gait.statistic(name).variability) for name in MEASURES},
        "symmetry": {name: measured(gait.symmetry(name)) for name in MEASURES},
    }


def _by_side(statistic: Callable[[str, Side | None], float]) -> dict[str, Any]:
    """Each measure's statistic over both sides, and under `left` and `right` that of each."""

    def of(side: Side | None) -> dict[str, float | None]:
        return {name: measured(measure.in_unit(statistic(name, side))) for name, measure in MEASURES.items()}

    return {**of(None), **{side: of(side) for side in SIDES}}


def measured(value: float | None) -> float | None:
    return round(float(value), 6) if value is not None and math.isfinite(value) else None
