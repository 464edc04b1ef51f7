"""Pictures of a flat board, for testing calibration."""

import cv2
import numpy as np

from ambulo.cameras import Camera
from ambulo.core.arrays import Bytes, Floats
from ambulo.core.series import unit_vectors
from ambulo.simulation.geometry import X, Y, Z, level, rotation

_PAPER, _INK, _ROOM = 215, 30, 120  # grey levels
_SAMPLES = 3  # along a pixel's side
_STEP = 4  # pixels between the rays that are traced exactly


def board_picture(camera: Camera, pattern: Bytes, width: float, world_from_board: Floats) -> Bytes:
    """What the camera sees (height, width) of a `pattern` that is `width` metres wide, with a margin of paper.

    The board's frame is at its middle, with X to the right and Z out of its face. Its back is not drawn.
    """
    margin, per_metre = pattern.shape[1] // 12, pattern.shape[1] / width
    sheet = np.pad(np.where(pattern > 127, _PAPER, _INK).astype(np.uint8), margin, constant_values=_PAPER)
    half = np.array(sheet.shape[::-1]) / 2
    rim = np.c_[np.mgrid[-1:1:9j, -1:1:9j].reshape(2, -1).T * half / per_metre, np.zeros(81), np.ones(81)]
    pixels = camera.project((rim @ world_from_board.T)[:, :3])
    picture = np.full(camera.size[::-1], _ROOM, np.uint8)
    if np.isnan(pixels).any() or (camera.position - world_from_board[:3, 3]) @ world_from_board[:3, 2] <= 0:
        return picture
    low, high = np.clip([pixels.min(axis=0) - 2, pixels.max(axis=0) + 3], 0, camera.size).astype(int)
    if np.all(high > low):
        board_to_ideal = (np.c_[camera.rotation, camera.translation] @ world_from_board)[:, [0, 1, 3]]
        to_sheet = np.array([[per_metre, 0, half[0] - 0.5], [0, -per_metre, half[1] - 0.5], [0, 0, 1]])
        places = cv2.perspectiveTransform(_ideal(camera, low, high), to_sheet @ np.linalg.inv(board_to_ideal))
        fine = cv2.remap(sheet, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderValue=(_ROOM,))
        picture[low[1] : high[1], low[0] : high[0]] = cv2.resize(fine, high - low, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), 0.6), np.uint8)


def _ideal(camera: Camera, low: Floats, high: Floats) -> Floats:
    """(lines, columns, 2) the place in the ideal picture of each sample in a window, interpolated between fewer."""
    x, y = (
        np.arange(start - _STEP, stop + 2 * _STEP, _STEP) + (_STEP - 1) / 2
        for start, stop in zip(low, high, strict=True)
    )
    pixels = np.stack(np.meshgrid(x, y), axis=-1)
    ideal = camera.undistort(pixels.reshape(-1, 2)).reshape(pixels.shape).astype(np.float32)
    border, (columns, lines) = _STEP * _SAMPLES, (high - low) * _SAMPLES
    fine = cv2.resize(ideal, None, fx=border, fy=border, interpolation=cv2.INTER_LINEAR)
    return np.ascontiguousarray(fine[border : border + lines, border : border + columns], np.float32)


def shown_places(camera: Camera, width: float, count: int, seed: int = 0) -> list[Floats]:
    """world_from_board for a board that is shown to one camera: close, tilted, and all over its picture."""
    random, places = np.random.default_rng([seed, 5]), []
    for number in range(count):
        towards = level(np.array(2.4 * number))[:2] * random.uniform(0.1, 0.27)
        ahead = unit_vectors(np.r_[camera.undistort(np.array([camera.size * (0.5 + towards)]))[0], 1])
        distance = width * camera.matrix[0, 0] / camera.size[0] * random.uniform(2.4, 3.0)
        right = unit_vectors(np.cross((0, 1, 0), ahead))
        tilt = rotation(X, random.uniform(-0.7, 0.7, ())) @ rotation(Y, random.uniform(-0.6, 0.6, ()))
        turn = np.c_[right, np.cross(right, ahead), -ahead] @ tilt @ rotation(Z, random.uniform(-0.3, 0.3, ()))
        places.append(_place(camera.rotation.T @ turn, camera.position + distance * ahead @ camera.rotation))
    return places


def carried_place(time: float) -> Floats:
    """world_from_board for a board that is carried round the origin, facing outwards and upwards, a lap in 8 s."""
    bearing = np.array(2 * np.pi * time / 8)
    turn = rotation(Z, bearing + np.pi / 2) @ rotation(X, np.array(0.8 + 0.2 * np.sin(1.9 * time)))
    return _place(turn, level(1.7 * bearing) * 0.6 + (0, 0, 0.9 + 0.35 * np.sin(1.3 * time)))


def _place(turn: Floats, position: Floats) -> Floats:
    return np.block([[turn, position[:, None]], [np.eye(4)[3]]])
