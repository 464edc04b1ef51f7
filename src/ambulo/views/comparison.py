"""comparison.html: two visits, or two measurements of one walk, side by side."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from ambulo.body import SIDES, Side
from ambulo.gait import ANGLES, CYCLE_PERCENT, MAIN_ANGLES, MEASURES, PARAMETERS, Angle
from ambulo.gait.comparison import Comparison
from ambulo.views.curves import CYCLE_AXIS, degrees_axis, mean_and_spread
from ambulo.views.page import render_page
from ambulo.views.plots import Band, Line, line_plot
from ambulo.views.report import HEADLINES

_STYLES = {"A": "series-5", "B": "series-2 solid"}  # red and blue stand for the sides on every page


def render_comparison(names: tuple[str, str], comparison: Comparison, notes: Sequence[str] = ()) -> str:
    """The page calls the two inputs A and B."""
    plots = {name: [_curves(comparison, angle, side) for side in SIDES] for name, angle in ANGLES.items()}
    known = {name for (name, _), each in comparison.measures.items() if np.isfinite([each.first, each.second]).any()}
    return render_page(
        "comparison.html",
        names=names,
        comparison=comparison,
        one_walk=bool(comparison.offsets),
        notes=notes,
        sides=SIDES,
        headlines=[PARAMETERS[name] for name in HEADLINES],
        measures=[quantity for name, quantity in MEASURES.items() if name in known],
        angles=[angle for name, angle in ANGLES.items() if any((name, side) in comparison.angles for side in SIDES)],
        main_angles=[plot for side in (0, 1) for name in MAIN_ANGLES if (plot := plots[name][side])],
        other_angles=[plot for name in ANGLES if name not in MAIN_ANGLES for plot in plots[name] if plot],
    )


def _curves(comparison: Comparison, angle: Angle, side: Side) -> Markup | None:
    lines, bands = [], []
    for (letter, style), gait in zip(_STYLES.items(), (comparison.first, comparison.second), strict=True):
        if not len(curves := angle.in_unit(gait.curves(angle.name, side))):
            return None
        mean, spread = mean_and_spread(curves)
        lines.append(Line(CYCLE_PERCENT, mean, style, letter))
        bands.append(Band(CYCLE_PERCENT, mean - spread, mean + spread, style))
    y = degrees_axis(np.asarray(edge) for band in bands for edge in (band.low, band.high))
    return line_plot(f"{angle.label}, {side}", CYCLE_AXIS, y, lines, bands=bands)
