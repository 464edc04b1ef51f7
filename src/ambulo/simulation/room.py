"""The empty room, as a camera sees it."""

import cv2
import numpy as np

from ambulo.cameras import Camera
from ambulo.core.arrays import Floats
from ambulo.simulation.person import Colour

_TEXELS_PER_METRE, _TEXTURE_SIDE = 50, 360
_TILE = 30  # texels
_RAY_SPACING = 8  # pixels between the rays that are undistorted; the rest are interpolated
_WALLS = ((0.74, 0.74, 0.70), (0.62, 0.68, 0.70))


def room_picture(camera: Camera, floor: Colour, half_width: float, seed: int) -> Floats:
    """Red, green and blue (height, width, 3) of a square room with a tiled floor and panelled walls."""
    x, y, z = (cv2.resize(axis, camera.size, interpolation=cv2.INTER_CUBIC) for axis in _rays(camera))
    east, north, up = camera.position.tolist()
    with np.errstate(divide="ignore"):
        to_x, to_y = (half_width - np.sign(x) * east) / np.abs(x), (half_width - np.sign(y) * north) / np.abs(y)
        to_floor = up / np.maximum(-z, 0)
    reach = np.minimum(np.minimum(to_x, to_y), to_floor)
    on_floor, facing_x = to_floor == reach, to_x == reach
    x, y, z = east + reach * x, north + reach * y, up + reach * z
    across, along = np.where(on_floor, x, (x + y) / 3), np.where(on_floor, y, z / 3)  # panels are 3 tiles wide
    maps = (np.asarray(axis * _TEXELS_PER_METRE, np.float32) for axis in (across, along))
    brightness = cv2.remap(_texture(seed), next(maps), next(maps), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    brightness = np.where(~on_floor & (z < 0.12), brightness / 2, brightness)  # a skirting board
    colours = np.array([*_WALLS, floor], np.float32).take(np.where(on_floor, 2, facing_x), axis=0)
    return np.asarray(cv2.GaussianBlur(colours * brightness[..., None], (3, 3), 0.6), np.float32)


def _rays(camera: Camera) -> Floats:
    """World directions (3, rows, columns) at the centres of a coarse grid of cells."""
    cells = [-(-side // _RAY_SPACING) for side in camera.size]
    centres = [(np.arange(count) + 0.5) * side / count - 0.5 for count, side in zip(cells, camera.size, strict=True)]
    pixels = np.stack(np.meshgrid(*centres), axis=-1)
    rays = camera.rays(pixels.reshape(-1, 2))
    return np.ascontiguousarray(rays.T.reshape(3, *pixels.shape[:2]), np.float32)


def _texture(seed: int) -> Floats:
    """Brightness about 1: tiles of uneven shade, with joints, stains and grain."""
    random = np.random.default_rng([seed, 6])
    texture = np.ones((_TEXTURE_SIDE, _TEXTURE_SIDE), np.float32)
    layers = ((_TILE, 0.03, cv2.INTER_NEAREST), (12, 0.02, cv2.INTER_CUBIC), (2, 0.02, cv2.INTER_LINEAR))
    for texels, spread, interpolation in layers:
        coarse = random.normal(0, spread, (_TEXTURE_SIDE // texels,) * 2).astype(np.float32)
        texture += cv2.resize(coarse, texture.shape, interpolation=interpolation)
    texture[::_TILE] *= 0.85
    texture[:, ::_TILE] *= 0.85
    return texture
