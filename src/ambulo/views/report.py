"""report.html: one walk, for a clinician to read."""

import math
from collections.abc import Sequence

from ambulo.body import SIDES, Motion
from ambulo.gait import EXTREMES, MAIN_ANGLES, PARAMETERS, Gait
from ambulo.gait.reference import REFERENCE, has_adult_legs, normal_range
from ambulo.views.curves import angle_plots, trend_plots
from ambulo.views.footprints import footprint_map
from ambulo.views.overlays import Overlay
from ambulo.views.page import render_page
from ambulo.views.panels import PANEL_SIZE, camera_panels
from ambulo.views.spans import Span, excerpt
from ambulo.views.timeline import timeline
from ambulo.views.trust import FEW_STRIDES, assess, margin_text
from ambulo.views.walker import walker_data

HEADLINES = ("speed", "cadence", "stride_length", "step_width", "double_support_percent")
_STRIDE_COLUMNS = (
    *("stride_length", "stride_time", "speed", "step_length", "step_time", "step_width"),
    *("stance_percent", "double_support_percent", "foot_progression_angle", "foot_clearance"),
)
_MOST_STRIDE_ROWS = 60
_STRIDES_FOR_TRENDS = 24


def render_report(name: str, motion: Motion, gait: Gait, overlays: Sequence[Overlay] = ()) -> str:
    """The report of one walk, as a page that needs no other file and no network."""
    whole, shown = Span(motion.times[0], motion.times[-1]), excerpt(motion, gait)
    return render_page(
        "report.html",
        **_statistics(gait, shown, adult=has_adult_legs(motion)),
        name=name,
        motion=motion,
        whole=whole,
        shown=shown,
        notes=list(dict.fromkeys((*motion.notes, *gait.notes))),
        stride_columns=[PARAMETERS[key] for key in _STRIDE_COLUMNS],
        listed_strides=gait.strides[:_MOST_STRIDE_ROWS],
        trends=trend_plots(gait) if len(gait.strides) >= _STRIDES_FOR_TRENDS else [],
        walker=walker_data(motion, gait, shown),
        timeline=timeline(motion, gait, shown),
        floor=footprint_map(gait, shown),
        cameras=camera_panels(overlays),
        panel_size=PANEL_SIZE,
        trust=assess(motion, gait),
    )


def render_pooled_report(
    name: str, pooled: Gait, trials: Sequence[tuple[str, Gait]], notes: Sequence[str], *, adult: bool
) -> str:
    """The report of one person's `trials`, each a name and a gait, whose strides are `pooled`."""
    return render_page("pooled.html", **_statistics(pooled, None, adult=adult), name=name, trials=trials, notes=notes)


def _statistics(gait: Gait, shown: Span | None, *, adult: bool) -> dict[str, object]:
    """What the tiles, the table of measures and the angle plots need."""
    angles = angle_plots(gait, shown, normal=adult)
    return {
        "gait": gait,
        "sides": SIDES,
        "counts": {side: len(gait.averaged_strides(side)) for side in SIDES},
        "few_strides": FEW_STRIDES,
        "parameters": PARAMETERS.values(),
        "extremes": [quantity for quantity in EXTREMES.values() if math.isfinite(gait.mean(quantity.name))],
        "margin_text": margin_text,
        "headlines": [PARAMETERS[key] for key in HEADLINES],
        "normal_ranges": {name: normal_range(name) for name in PARAMETERS} if adult else {},
        "reference": REFERENCE,
        "main_angles": [plot for key, plot in angles.items() if key in MAIN_ANGLES],
        "other_angles": [plot for key, plot in angles.items() if key not in MAIN_ANGLES],
    }
