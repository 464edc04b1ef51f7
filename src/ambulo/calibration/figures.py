"""Silhouettes reduced to what a check needs: the convex outline of each figure in them."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ambulo.cameras import Camera
from ambulo.core.arrays import Bools, Floats, Ints
from ambulo.core.series import unit_vectors
from ambulo.footage import Footage, Silhouette
from ambulo.footage.clock import nearest

_MOST_FIGURES = 4  # in one picture; the largest are kept
_CORNERS = 40  # of an outline; a person's has about 25
_SPECK, _SMALL = 0.01, 0.15  # of the largest blob's area: noise, and too little for a figure of its own
_NEAR = 0.1  # of a figure's size; a blob this near is its hand or foot
_LEAST_SIZE = 16  # pixels
_BORDER = 2  # pixels
_SPECKS = 0.2  # of the moving frames of the camera that has most; one with fewer does not confirm them
_MOVED, _INSTANT = 0.04, 0.15  # of a silhouette's size, from so many seconds before a frame to as many after


class Figures(NamedTuple):
    """What one recording shows in some frames, largest figure first, with NaN where there are fewer."""

    corners: Floats  # (frames, figures, corners, 2) pixels
    size: tuple[int, int]  # of the picture
    lags: Floats  # (frames,) seconds

    def turned(self, turns: int) -> "Figures":
        """As in pictures that are turned anticlockwise by so many right angles."""
        corners, (width, height) = self.corners, self.size
        for _ in range(turns % 4):
            corners, width, height = np.stack([corners[..., 1], width - 1 - corners[..., 0]], axis=-1), height, width
        return Figures(corners, (width, height), self.lags)


class Cones(NamedTuple):
    """Figures as a camera casts them into the world."""

    apex: Floats  # (3,)
    rays: Floats  # (frames, figures, corners, 3) unit vectors
    cut: Bools  # (frames, figures, corners) the corner lies on the picture's border, and not on a person's outline
    spans: Floats  # (frames, figures) radians; about a person's height
    lags: Floats  # (frames,) seconds


def presence(footage: Footage) -> tuple[Bools, Bools]:
    """(frames, cameras) each: whether a camera sees somebody, and whether they move."""
    boxes = np.array([[_box(view) for view in views] for views in footage.silhouettes])
    before, after = (boxes[nearest(footage.times, footage.times + shift)] for shift in (-_INSTANT, _INSTANT))
    sizes = (boxes[..., 2:] - boxes[..., :2]).max(axis=-1)
    moving = np.abs(after - before).max(axis=-1) > _MOVED * sizes
    # Most cameras see a body move. What only some see is specks that come and go in their masks.
    counts = moving.sum(axis=0)[np.isfinite(sizes).any(axis=0)]
    is_real = 2 * np.sum(counts > _SPECKS * counts.max(initial=0)) > len(counts)
    return np.isfinite(sizes), moving & is_real


def _box(view: Silhouette) -> tuple[float, ...]:
    """Left, top, right and bottom; NaN where nobody is seen."""
    if not view.shows_somebody:
        return (np.nan,) * 4
    lines, columns = view.window
    return columns.start, lines.start, columns.stop, lines.stop


def find_figures(footage: Footage, frames: Ints) -> list[Figures]:
    """Each camera's figures in these frames."""
    outlines = [list(map(_outlines, footage.silhouettes[frame])) for frame in frames]
    found, most = [], max(1, *(len(figures) for views in outlines for figures in views))
    for number, camera in enumerate(footage.rig):
        own = [views[number] for views in outlines]
        corners = np.full((len(frames), most, _CORNERS, 2), np.nan)
        for row, figures in zip(corners, own, strict=True):
            row[: len(figures)] = np.reshape(figures, (-1, _CORNERS, 2))
        found.append(Figures(corners, camera.size, np.nan_to_num(footage.lags[frames, number])))
    return found


def cast(figures: Figures, camera: Camera) -> Cones:
    corners, known = figures.corners, np.isfinite(figures.corners[..., 0])
    rays = np.full((*known.shape, 3), np.nan)
    rays[known] = unit_vectors(camera.rays(corners[known]))
    cut = np.any((corners < _BORDER) | (corners > np.subtract(figures.size, 1 + _BORDER)), axis=-1)
    spans = np.ptp(corners, axis=2).max(axis=-1) / camera.matrix[0, 0]
    return Cones(camera.position, rays, cut, spans, figures.lags)


def _outlines(view: Silhouette) -> list[Ints]:
    if not view.width:
        return []
    contours, _ = cv2.findContours(view.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    blobs = [np.asarray(contour, np.int32) for contour in contours]
    hulls = [np.asarray(cv2.convexHull(figure), np.int32)[:, 0] for figure in _grouped(blobs)]
    spread = (hull[np.arange(_CORNERS) * len(hull) // _CORNERS] + view.origin for hull in hulls)
    return [corners for corners in spread if max(cv2.boundingRect(corners.astype(np.int32))[2:]) >= _LEAST_SIZE]


def _grouped(contours: Sequence[Ints]) -> list[Ints]:
    """The points of each figure: a blob, and the smaller ones beside it."""
    areas = np.array([cv2.contourArea(contour) for contour in contours])
    figures: list[Ints] = []
    for number in np.argsort(-areas, kind="stable")[: np.count_nonzero(areas > _SPECK * areas.max(initial=0))]:
        blob = contours[number]
        owner = next((n for n, figure in enumerate(figures) if _is_beside(blob, figure)), None)
        if owner is not None:
            figures[owner] = np.concatenate([figures[owner], blob])
        elif areas[number] > _SMALL * areas.max() and len(figures) < _MOST_FIGURES:
            figures.append(blob)
    return figures


def _is_beside(blob: Ints, figure: Ints) -> bool:
    (x, y, across, down), (left, top, width, height) = cv2.boundingRect(blob), cv2.boundingRect(figure)
    return max(x - left - width, left - x - across, y - top - height, top - y - down) < _NEAR * max(width, height)
