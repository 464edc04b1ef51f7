"""Corners of the floor board that somebody read off its pictures."""

from pathlib import Path

import cv2
import numpy as np

from ambulo.calibration.board import Board, Sighting
from ambulo.calibration.corners import from_grid
from ambulo.calibration.poses import board_pose
from ambulo.cameras import Camera
from ambulo.core.arrays import Bytes, Floats
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_CAMERAS
from ambulo.core.tables import read_table
from ambulo.footage.trial import matching_name

_CLICK_ERROR = 0.5  # pixels
_LEAST_AREA = 50  # square pixels within the four clicks


def read_clicks(path: Path) -> dict[str, Floats]:
    """Each camera's pixels: (4, 2) for the board's outermost inner corners, or (1, 2) to mark one of them."""
    table = read_table(path, ("camera", "x", "y")).measurements()
    if not 1 <= len(table) <= 4 * MAX_CAMERAS:
        raise InputError(path, f"has {len(table)} rows; it needs 1 or 4 for each camera")
    rows: dict[str, list[Floats]] = {}
    for line, name, pixel in zip(table.line_numbers, table.texts("camera"), table.numbers(("x", "y")), strict=True):
        if not name or not np.isfinite(pixel).all():
            raise InputError(path, f"line {line} needs a camera's name, and x and y in pixels")
        rows.setdefault(matching_name(name, rows) or name, []).append(pixel)
    for name, pixels in rows.items():
        if len(pixels) not in (1, 4):
            raise InputError(path, f"has {len(pixels)} rows for camera {name}; give 4 corners, or 1 to mark a corner")
    return {name: np.array(pixels) for name, pixels in rows.items()}


def clicked_board(camera: Camera, board: Board, clicks: Floats, picture: Bytes | None) -> Sighting:
    """The board within four clicks (4, 2), in any order. A picture gives all its corners. Raises a ValueError."""
    if np.any(clicks < -0.5) or np.any(clicks > camera.size):
        raise ValueError(f"lie outside its picture of {camera.size[0]}x{camera.size[1]} pixels")
    order = cv2.convexHull(clicks.astype(np.float32), returnPoints=False).ravel().astype(int)  # clockwise on screen
    if len(order) != 4 or cv2.contourArea(clicks[order].astype(np.float32)) < _LEAST_AREA:
        raise ValueError("are not the four corners of a board")
    ways = [Sighting(board.outermost, clicks[np.roll(order, first)], board.turns) for first in (0, 1)]
    if picture is None:
        misses = [board_pose(camera, way)[1] for way in ways]
        if board.columns != board.rows and not max(misses) > 2 * min(misses) + _CLICK_ERROR:
            raise ValueError("do not show which side of the board is the longer; check them, and the board's size")
        return ways[int(np.argmin(misses))]
    for way in ways:
        homography = cv2.findHomography(board.outermost[:, :2], camera.undistort(way.pixels))[0]
        rays = np.c_[board.points[:, :2], np.ones(len(board.points))] @ homography.T
        grid = camera.project(camera.position + rays / rays[:, 2:] @ camera.rotation)
        if np.isfinite(grid).all() and (found := from_grid(picture, board, grid.reshape(board.rows, -1, 2))):
            return found
    raise ValueError(
        "do not enclose the board's squares in its picture; give the outermost points at which four squares meet, or "
        "remove the picture to have the clicks taken as they are"
    )
