"""Which way round each camera sees a floor board that looks the same after a turn."""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from ambulo.calibration.agreement import LEAST_FRAMES, evenly
from ambulo.calibration.board import Sighting, quarter_turn
from ambulo.calibration.figures import Cones, cast, find_figures
from ambulo.calibration.search import best_choices
from ambulo.calibration.tangents import known_mean, overhangs, tangent_pair
from ambulo.core.arrays import Floats, Ints
from ambulo.footage import Footage

_FRAMES = 30
_CLEARLY_WORSE = 0.01  # of the person's height, in the sum of the gaps between cameras


def turns_by_silhouettes(
    footage: Footage, groups: Sequence[Sequence[str]], options: Sequence[Sequence[int]]
) -> list[int] | None:
    """Each group's quarter turns with which all cameras see one person; None unless one set is clearly best."""
    frames = evenly(np.arange(len(footage.times)), _FRAMES)
    views = {own.name: (own, figures) for own, figures in zip(footage.rig, find_figures(footage, frames), strict=True)}

    @cache
    def cones(group: int, turn: int) -> list[Cones]:
        filmed = (views[name] for name in groups[group] if name in views)
        return [cast(figures, own.placed(own.pose @ quarter_turn(-turn))) for own, figures in filmed]

    @cache
    def gap(first: int, second: int, turn: int) -> float:
        pairs = product(cones(first, 0), cones(second, turn))
        return float(known_mean(np.array([_gap(*pair) for pair in pairs])))

    def cost(first: int, chosen: Ints, second: int, offered: Ints) -> Floats:
        return np.array([[gap(first, second, (other - own) % 4) for other in offered] for own in chosen])

    choices, totals = best_choices([np.array(own) for own in options], cost)
    return choices[0].tolist() if totals[1] - totals[0] > _CLEARLY_WORSE else None


def turns_by_marks(marked: Sequence[tuple[Sighting, Floats]], options: Sequence[Sequence[int]]) -> list[int]:
    """The quarter turns that bring together the corners nearest to each group's marked pixel."""
    corners = [seen.points[np.argmin(np.linalg.norm(seen.pixels - pixel, axis=1))] for seen, pixel in marked]
    fixed = corners[min(range(len(options)), key=lambda group: len(options[group]))]
    return [
        own[int(np.argmax([quarter_turn(turn)[:3, :3] @ corner @ fixed for turn in own]))]
        for corner, own in zip(corners, options, strict=True)
    ]


def _gap(first: Cones, second: Cones) -> float:
    return float(known_mean(overhangs(*tangent_pair(first, second)).sum(axis=1), LEAST_FRAMES))
