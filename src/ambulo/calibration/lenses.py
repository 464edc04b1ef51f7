"""Measure a lens from pictures of a board."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ambulo.calibration.board import Sighting
from ambulo.calibration.bundle import Fit, View, refine
from ambulo.calibration.poses import board_pose
from ambulo.cameras import Camera, camera_matrix

LEAST_VIEWS = 5
_FIRST_FOCALS = (0.35, 0.5, 0.8, 1.3, 2.5)  # times the picture's longer side
_LEAST_TILT = np.radians(15)  # between two of the views
_CLEARLY_BETTER = 0.95  # of the pinhole model's error


def measure_lens(name: str, size: tuple[int, int], sightings: Sequence[Sighting], fisheye: bool) -> Camera | None:
    """A camera at the origin; None if the sightings fit no lens, or any.

    Unless `fisheye` insists, that model is taken only where it fits clearly better, or the other folds in the picture.
    """
    wide = _fit(name, size, sightings, fisheye=True)
    plain = None if fisheye else _fit(name, size, sightings, fisheye=False)
    if wide and plain and _fills_its_picture(plain.rig[0]):
        wide = wide if np.mean(wide.errors) < _CLEARLY_BETTER * np.mean(plain.errors) else None
    chosen = wide or plain
    if chosen is None:
        return None
    normals = chosen.places[:, :3, 2]  # boards that all face one way fit any focal length
    return chosen.rig[0].placed(np.eye(4)) if np.min(normals @ normals.T) < np.cos(_LEAST_TILT) else None


def picture_coverage(size: tuple[int, int], sightings: Sequence[Sighting]) -> float:
    """The share of the cells of a 6 by 6 grid over the picture in which a corner was seen."""
    pixels = np.concatenate([sighting.pixels for sighting in sightings])
    return float(np.mean(np.histogram2d(pixels[:, 0], pixels[:, 1], 6, [(0, size[0]), (0, size[1])])[0] > 0))


def _fit(name: str, size: tuple[int, int], sightings: Sequence[Sighting], *, fisheye: bool) -> Fit | None:
    x, y = (np.array(size) - 1) / 2
    matrices = [camera_matrix(focal, focal, x, y) for focal in np.multiply(_FIRST_FOCALS, max(size))]
    guesses = [Camera(name, size, matrix, np.zeros(4), np.eye(3), np.zeros(3), fisheye) for matrix in matrices]
    some = sightings[:: max(1, len(sightings) // 8)]
    guess = min(guesses, key=lambda camera: np.mean([board_pose(camera, seen)[1] for seen in some]))
    places = np.array([board_pose(guess, seen)[0] for seen in sightings])
    with suppress(ValueError):
        return refine((guess,), places, [View(0, n, seen) for n, seen in enumerate(sightings)], [0])
    return None


def _fills_its_picture(camera: Camera) -> bool:
    """Whether the lens model reaches the corners of the picture before it folds back."""
    corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * np.subtract(camera.size, 1.0)
    return bool(np.all(np.abs(camera.project(camera.position + camera.rays(corners)) - corners) < 1))
