"""A page on a calibrated rig: where its cameras stand and look, and how well each is known."""

import math
from typing import NamedTuple

import numpy as np

from ambulo.calibration.survey import Survey
from ambulo.cameras import Camera, Rig
from ambulo.core.arrays import Floats
from ambulo.views.page import render_page
from ambulo.views.svg import path_data

_WIDTH, _MARGIN = 2400, 260  # of a drawing, in its own units
_LETTER = (36, 64)  # its width and height, in the same units
_CONE = 0.14  # of the rig's extent


class _Drawing(NamedTuple):
    caption: str
    height: int
    grid: str
    axes: str
    boards: list[str]
    cameras: list[tuple[str, str, Floats, Floats]]  # name, path, place, and the place of its label


def render_rig(title: str, rig: Rig, notes: tuple[str, ...], survey: Survey | None, *, in_metres: bool) -> str:
    """A rig from another tool has no `survey`, and may be in a unit of its own."""
    boards = survey.boards if survey else np.empty((0, 4, 3))
    extent = float(np.ptp([np.zeros(3), *(camera.position for camera in rig)], axis=0).max()) or 1.0
    cones = np.array([_cone(camera, _CONE * extent) for camera in rig])
    step = 10.0 ** math.floor(math.log10(extent / 2))
    drawings = [
        _drawing(caption, rig, cones[..., axes], boards[..., axes], step)
        for caption, axes in (("X to the right, Y up the page", [0, 1]), ("X to the right, Z up the page", [0, 2]))
    ]
    unit = "m" if in_metres else "units"
    values = {"drawings": drawings, "width": _WIDTH, "step": f"{step:g} {unit}", "unit": unit}
    return render_page("rig.html", title=title, rig=rig, notes=notes, survey=survey, **values)


def _cone(camera: Camera, length: float) -> Floats:
    """(11, 3) one stroke over the edges of what the camera sees, from its position."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * np.subtract(camera.size, 1.0)
    ideal = np.clip(camera.undistort((corners + camera.matrix[:2, 2] * 0.1) / 1.1), -5, 5)  # lenses stray at the rim
    rays = np.c_[ideal, np.ones(4)] @ camera.rotation
    points = camera.position + np.r_[[np.zeros(3)], length * rays / np.linalg.norm(rays, axis=1, keepdims=True)]
    return np.asarray(points[[0, 1, 2, 0, 3, 4, 0, 2, 3, 4, 1]])


def _label_places(names: list[str], places: Floats) -> list[Floats]:
    """Above each camera, or below it where cameras in one line of sight would hide each other's names."""
    room, taken = np.array([_LETTER[0] * max(map(len, names)), _LETTER[1]]), list[Floats]()
    for place in places:
        options = [place + np.array([0, lines * _LETTER[1]]) for lines in (-0.7, 1.4, -1.8, 2.5)]
        free = (each for each in options if all(np.any(np.abs(each - other) >= room) for other in taken))
        taken.append(next(free, options[0]))
    return taken


def _drawing(caption: str, rig: Rig, cones: Floats, boards: Floats, step: float) -> _Drawing:
    points = np.concatenate([cones.reshape(-1, 2), boards.reshape(-1, 2), [(0, 0)]])
    low, high = points.min(axis=0), points.max(axis=0)
    scale = (_WIDTH - 2 * _MARGIN) / (high - low).max()
    size = np.array([_WIDTH, (high - low)[1] * scale + 2 * _MARGIN])

    def placed(world: Floats) -> Floats:
        return np.asarray((world - (low + high) / 2) * (scale, -scale) + size / 2)

    def lines(offsets: Floats) -> str:
        places = placed(np.c_[offsets, offsets])
        return "".join(f"M{x:.0f} 0V{size[1]:.0f}M0 {y:.0f}H{_WIDTH}" for x, y in places)

    names, places = [camera.name for camera in rig], placed(cones[:, 0])
    strokes = [path_data(placed(cone)) for cone in cones]
    cameras = list(zip(names, strokes, places, _label_places(names, places), strict=True))
    outlines = [path_data(placed(board), closed=True) for board in boards]
    return _Drawing(caption, round(size[1]), lines(step * np.arange(-40.0, 41)), lines(np.zeros(1)), outlines, cameras)
