"""What is kept of a recording: each view's silhouette and edge points, and no pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ambulo.cameras import Rig
from ambulo.core.arrays import Bools, Bytes, Floats

_LEAST_OUTLINE = 50  # points; fewer outline no person


class Edges(NamedTuple):
    points: Floats  # (n, 4) float32: x and y in pixels, and a unit normal
    colours: Bytes  # (n, 2, 3) YCbCr just behind and just ahead of each point, along its normal; zero for masks


NO_EDGES = Edges(np.empty((0, 4), np.float32), np.empty((0, 2, 3), np.uint8))


@dataclass(frozen=True, eq=False)
class Silhouette:
    """What one camera sees of people at one instant, within a window of its picture."""

    origin: tuple[int, int]  # x and y of the window's top left pixel
    width: int
    bits: Bytes  # (height, bytes) the mask, packed along its rows
    outline: Edges  # normals point outwards
    creases: Edges  # colour edges inside the mask, such as an arm's in front of the trunk

    @property
    def mask(self) -> Bools:
        """(height, width); 0 by 0 where nobody is seen."""
        return np.unpackbits(self.bits, axis=1, count=self.width).view(np.bool_)

    @property
    def shows_somebody(self) -> bool:
        return len(self.outline.points) > _LEAST_OUTLINE

    @property
    def window(self) -> tuple[slice, slice]:
        """The lines and columns of the picture that the mask covers."""
        left, top = self.origin
        return slice(top, top + len(self.bits)), slice(left, left + self.width)

    def amended(self, mask: Bools, unknown: Bools) -> "Silhouette":
        """With another mask for the same window, and without the edges that lie on `unknown` pixels of it."""
        if not mask.any():
            return NOBODY

        def known(edges: Edges) -> Edges:
            pixels = np.clip(edges.points[:, :2] - self.origin + 0.5, 0, (self.width - 1, len(mask) - 1)).astype(int)
            kept = ~unknown[pixels[:, 1], pixels[:, 0]]
            return Edges(edges.points[kept], edges.colours[kept])

        return Silhouette(self.origin, self.width, np.packbits(mask, axis=1), known(self.outline), known(self.creases))


NOBODY = Silhouette((0, 0), 0, np.empty((0, 0), np.uint8), NO_EDGES, NO_EDGES)


@dataclass(frozen=True, eq=False)
class Footage:
    """The silhouettes of a whole recording, on one clock."""

    rig: Rig
    times: Floats  # (frames,) seconds
    lags: Floats  # (frames, cameras) each picture's time less its frame's; NaN where a camera has no picture
    silhouettes: Sequence[tuple[Silhouette, ...]]  # by frame, then camera
    notes: tuple[str, ...] = ()
    is_projected: bool = False  # from voxels, so that no silhouette misses a part of what the others show
    unseen_heights: tuple[tuple[float, float], ...] = ()  # metres, from and to, at which no camera shows the walker

    def silhouette(self, frame: int, camera: int) -> Silhouette:
        return self.silhouettes[frame][camera]
