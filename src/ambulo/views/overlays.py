"""The fitted body over each camera's silhouette, as plain values that a result folder can keep."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ambulo.body import JOINTS, Motion
from ambulo.core.arrays import Bytes, Floats, Ints

if TYPE_CHECKING:  # importing these loads OpenCV and Numba, which the report of a marker file has no use for
    from ambulo.cameras import Camera
    from ambulo.footage import Footage, Silhouette

Point = tuple[float, float]
Ring = tuple[Point, ...]

FRAMES_PER_CAMERA = 4
_CANDIDATE_FRAMES = 200
_RASTER_SIDE = 480  # pixels along the longer side of the picture in which the body's parts are merged
_TOLERANCE = 1 / 400  # how far a simplified ring may stray, as a share of its picture's longer side
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True)
class Overlay:
    """One camera's view of one frame, in that camera's pixels. It holds no colour from the picture.

    Rings are closed, and a ring inside another is a hole.
    """

    camera: str
    time: float  # seconds
    silhouette: tuple[Ring, ...]  # what the camera saw
    outline: tuple[Ring, ...]  # the fitted body; empty if the tracker fits no surface
    joints: Mapping[str, Point]  # those that were tracked


def fit_overlays(footage: "Footage", motion: Motion) -> tuple[Overlay, ...]:
    """A few frames from each camera, spread evenly over the time in which it sees the walker best.

    How well the body fits plays no part in the choice. `motion` must be in the world of `footage.rig`.
    """
    tracked = np.flatnonzero(np.isfinite(motion.positions[..., 0]).any(axis=1))
    candidates = _spread(tracked, _CANDIDATE_FRAMES)
    pictures = np.rint(np.interp(motion.times[candidates], footage.times, np.arange(len(footage.times)))).astype(int)
    overlays = []
    for index, camera in enumerate(footage.rig):
        taken = footage.times[pictures] + footage.lags[pictures, index]
        in_view = camera.sees(motion.positions[candidates]).sum(axis=1) * np.isfinite(taken)
        for chosen in _spread(np.flatnonzero(in_view >= in_view.max(initial=1)), FRAMES_PER_CAMERA):
            seen = footage.silhouette(int(pictures[chosen]), index)
            overlays.append(_overlay(camera, seen, motion, float(taken[chosen])))
    return tuple(overlays)


def _overlay(camera: "Camera", seen: "Silhouette", motion: Motion, time: float) -> Overlay:
    """`time` is when the picture was taken: near a frame, but not on it if the cameras do not fire together."""
    posed = partial(posed_at, motion.times, time=time)
    outline: tuple[Ring, ...] = ()
    if surface := motion.surface:
        polygons = projected_links(camera, posed(surface.centres), posed(surface.axes), surface.links)
        outline = _union(polygons[np.isfinite(polygons).all(axis=(1, 2))])
    pixels = camera.project(posed(motion.positions)).round(1).tolist()
    joints = {name: (x, y) for name, (x, y) in zip(JOINTS, pixels, strict=True) if math.isfinite(x)}
    silhouette = _rings(seen.mask.astype(np.uint8), np.array(seen.origin, np.float64))
    return Overlay(camera.name, time, silhouette, outline, joints)


def posed_at(times: Floats, series: Floats, time: float) -> Floats:
    """`series` (frames, ...) between two frames; beside a gap, as in the nearer of them."""
    place = float(np.interp(time, times, np.arange(len(times))))
    before, after = series[math.floor(place)], series[math.ceil(place)]
    between = before + place % 1 * (after - before)
    return np.asarray(np.where(np.isnan(between), series[round(place)], between))


def _spread(frames: Ints, count: int) -> Ints:
    """The middles of `count` equal stretches of `frames`, or all of them if there are no more."""
    return frames if len(frames) <= count else frames[((np.arange(count) + 0.5) * len(frames) / count).astype(int)]


def projected_links(camera: "Camera", centres: Floats, axes: Floats, links: Ints) -> Floats:
    """Each link's convex outline in pixels, (links, directions, 2); NaN for one that is unknown or out of sight."""
    middles, semi_axes = camera.project(centres), axes.swapaxes(1, 2)
    # Over the width of a limb the lens is as good as linear, so an ellipsoid becomes an ellipse.
    spans = (camera.project(centres[:, None] + semi_axes) - camera.project(centres[:, None] - semi_axes)) / 2
    along = _DIRECTIONS @ spans.swapaxes(1, 2)  # (ellipsoids, directions, 3)
    rims = middles[:, None] + along @ spans / np.maximum(np.linalg.norm(along, axis=-1, keepdims=True), 1e-9)
    # In each direction, the hull of two ellipses touches the one that reaches farther.
    first, second = rims[links.T]
    hulls = np.where(np.sum((first - second) * _DIRECTIONS, axis=-1, keepdims=True) > 0, first, second)
    return np.where(np.isfinite(first + second), hulls, np.nan)


def _union(polygons: Floats) -> tuple[Ring, ...]:
    """The outline of overlapping convex polygons (n, corners, 2)."""
    import cv2

    if not len(polygons):
        return ()
    corner = polygons.min(axis=0).min(axis=0)
    extent = polygons.max(axis=0).max(axis=0) - corner
    zoom = _RASTER_SIDE / max(float(extent.max()), 1.0)
    picture = np.zeros((extent[::-1] * zoom).astype(int) + 2, np.uint8)
    for polygon in np.rint((polygons - corner) * zoom).astype(np.int32):
        cv2.fillConvexPoly(picture, polygon, 1)
    return _rings(picture, corner, zoom)


def _rings(mask: Bytes, origin: Floats, zoom: float = 1.0) -> tuple[Ring, ...]:
    import cv2

    if not mask.size:
        return ()
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = (cv2.approxPolyDP(contour, _TOLERANCE * max(mask.shape), True).reshape(-1, 2) for contour in contours)
    return tuple(tuple(map(tuple, (ring / zoom + origin).round(1).tolist())) for ring in rings if len(ring) > 2)
