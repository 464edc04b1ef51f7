"""Compact SVG path data."""

import numpy as np

from ambulo.core.arrays import Floats, runs


def path_data(points: Floats, *, closed: bool = False) -> str:
    """A polyline (n, 2), rounded to whole units. It breaks at points that are not finite, so a gap stays a gap."""
    pieces = []
    for run in runs(np.isfinite(points[:, 0] + points[:, 1])):
        corners = np.rint(points[run]).astype(np.int64)
        steps = " ".join(map(str, (corners[1:] - corners[:-1]).ravel().tolist())) or "0 0"
        pieces.append(f"M{corners[0, 0]} {corners[0, 1]}l{steps}{'z' * closed}")
    return "".join(pieces)
