"""What the trackers of Ariyanto's thesis share: they fit a stick figure of usual proportions to voxels."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ambulo.body import JOINT_INDEX, JOINTS, Motion
from ambulo.core.arrays import Floats
from ambulo.core.series import fill_short_gaps
from ambulo.core.work import Work
from ambulo.hull.walker_hull import HIP_HEIGHT, WalkerHull
from ambulo.tracking.protocol import Observations


@dataclass(frozen=True)
class Proportions:
    """Shares of stature. The heights are Winter's, which the thesis uses; it gives no widths."""

    hip_height: float = HIP_HEIGHT
    knee_height: float = 0.285
    ankle_height: float = 0.039
    hip_spacing: float = 0.1

    def __post_init__(self) -> None:
        require(
            0 <= self.ankle_height < self.knee_height < self.hip_height < 1, "ankle, knee and hip must rise in turn"
        )
        require(0 < self.hip_spacing < 0.5, "hip_spacing must lie between 0 and 0.5")

    @property
    def bones(self) -> Floats:
        """The thigh's length and the shin's."""
        return -np.diff([self.hip_height, self.knee_height, self.ankle_height])


class HullTracker(ABC):
    """A subclass is a frozen dataclass, whose fields are its settings."""

    def track(self, observations: Observations, work: Work) -> Motion:
        return self.follow(observations.hull(work), work)

    @abstractmethod
    def follow(self, hull: WalkerHull, work: Work) -> Motion:
        """`track`, for voxels that are at hand."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def motion_of(hull: WalkerHull, joints: Mapping[str, Floats]) -> Motion:
    """A motion from some joints' paths (frames, 3). The other joints are missing."""
    positions = np.full((len(hull.times), len(JOINTS), 3), np.nan)
    for name, path in joints.items():
        positions[:, JOINT_INDEX[name]] = path
    positions, filled = fill_short_gaps(hull.times, positions)
    note = "The bones have usual lengths for the walker's height; they were not measured."
    notes = (*hull.voxels.notes, note)
    return Motion(hull.times, positions, interpolated=filled, shape={"stature": hull.stature}, notes=notes)
