"""How well each camera's silhouettes agree with the others'. Every gap is a share of the walker's height."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ambulo.calibration.figures import Cones, cast, find_figures
from ambulo.calibration.tangents import Tangents, known_mean, overhangs, tangent_pair
from ambulo.core.arrays import Floats, Ints
from ambulo.core.series import known_median
from ambulo.footage import Footage, Trial

LEAST_FRAMES = 4  # in which two cameras must both see somebody, to be compared
SAMPLE = 24  # frames, which are all that a sound trial pays for

Pairs = dict[tuple[int, int], tuple[Tangents, Tangents]]  # by the numbers of two cameras, the lower first


def pair_up(cones: Sequence[Cones]) -> Pairs:
    return {(i, j): tangent_pair(cones[i], cones[j]) for i, j in combinations(range(len(cones)), 2)}


@dataclass(frozen=True, eq=False)
class Agreement:
    """The tables start with (cameras, cameras), and are NaN for two cameras that cannot be compared."""

    frame_gaps: Floats  # in each frame; symmetric
    overhangs: Floats  # by which the row's figures reach further than the column's, in the median frame

    @classmethod
    def of(cls, pairs: Pairs) -> "Agreement":
        count, frames = 1 + max(j for _, j in pairs), len(pairs[0, 1][0].lags)
        gaps, medians = np.full((count, count, frames), np.nan), np.full((count, count), np.nan)
        for (i, j), pair in pairs.items():
            both = overhangs(*pair)
            gaps[i, j] = gaps[j, i] = both.sum(axis=1)
            if len(known := both[np.isfinite(both[:, 0])]) >= LEAST_FRAMES:
                medians[i, j], medians[j, i] = np.median(known, axis=0)
        return cls(gaps, medians)

    @cached_property
    def mean_gaps(self) -> Floats:
        """(cameras, cameras) over the frames."""
        return known_mean(self.frame_gaps, LEAST_FRAMES)

    @property
    def gaps(self) -> Floats:
        """(cameras,) the mean against all the others."""
        return known_mean(self.mean_gaps)

    @property
    def steady_gaps(self) -> Floats:
        """(cameras, cameras) what holds through most of the recording, and so is no bystander's doing."""
        return self.overhangs + self.overhangs.T

    @property
    def displacements(self) -> Floats:
        """(cameras,) Shadows only add to a silhouette, and furniture only takes away. A wrong camera does both."""
        return np.minimum(known_mean(self.overhangs), known_mean(self.overhangs.T))


class Look:
    """How the cameras agree in some frames. The trial's rig may be in any world."""

    def __init__(self, trial: Trial, footage: Footage, frames: Ints) -> None:
        self.frames, self.times = frames, footage.times[frames]
        self.figures = find_figures(footage, frames)
        self.cones = list(map(cast, self.figures, trial.rig))
        self.pairs = pair_up(self.cones)
        self.agreement = Agreement.of(self.pairs)


def evenly(frames: Ints, most: int) -> Ints:
    """At most `most` of the frames, spread over all."""
    return frames[np.linspace(0, len(frames) - 1, min(most, len(frames))).round().astype(np.int64)]


def among_others(table: Floats, camera: int) -> float:
    """The median of a (cameras, cameras) table over the pairs that leave this camera out."""
    return known_median(np.delete(np.delete(table, camera, axis=0), camera, axis=1))
