"""What one camera records. Colour pictures are made in the encoder's own layout, which spares a conversion."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from ambulo.cameras import Camera
from ambulo.core.arrays import Bytes, Floats
from ambulo.core.series import unit_vectors
from ambulo.simulation.geometry import Z
from ambulo.simulation.raster import Layer, draw_mesh, draw_shadow
from ambulo.simulation.skin import Skin

# BT.601 in the limited range: luma and two colour differences, less their values for black.
_YUV_FROM_RGB = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112.0], [112.0, -93.786, -18.214]], np.float32)
_BLACK = (16, 128, 128)
_TO_LIGHT = unit_vectors(np.array([0.25, -0.35, 1.0]))
_AMBIENT = 0.68  # the brightness of a face that is edge-on to the light
_NOISE_OFFSETS = 50_000


def mask_picture(camera: Camera, skin: Skin, vertices: Floats | None) -> Bytes:
    """255 where the walker covers most of a pixel and 0 elsewhere, (height, width)."""
    mask = np.zeros(camera.size[::-1], np.uint8)
    if vertices is not None and (layer := draw_mesh(camera, vertices, skin.faces, skin.colours)):
        height, width = layer.cover.shape
        mask[layer.top : layer.top + height, layer.left : layer.left + width][layer.cover > 0.5] = 255
    return mask


class ColourCamera:
    """Films in a room (height, width, 3). Pictures are "yuv420p", (height * 3 / 2, width)."""

    def __init__(
        self, camera: Camera, room: Floats, random: np.random.Generator, *, noise: float, flicker: float, shadow: float
    ) -> None:
        self._camera, self._random, self._flicker, self._shadow = camera, random, flicker, shadow
        width, height = camera.size
        self._room = np.zeros((height * 3 // 2, width), np.uint8)
        colour = np.tensordot(_YUV_FROM_RGB, np.clip(room, 0, 1), (1, 2))
        _lay(Layer(0, 0, np.ones((height, width), np.float32), colour), self._room)
        # Each picture takes its noise from a random place in one long run.
        run = random.standard_normal(self._room.size + _NOISE_OFFSETS, np.float32) * noise
        self._noise = np.clip(np.rint(run), -127, 127).astype(np.int8)

    def pictures(self, skin: Skin, poses: Iterable[Floats | None]) -> Iterator[Bytes]:
        """A picture for each set of vertices, or of the empty room for None."""
        colours = (skin.colours @ _YUV_FROM_RGB.T).astype(np.float32)
        for vertices in poses:
            picture = self._room.copy()
            if vertices is not None:
                flattened = vertices - vertices[:, Z:] * (_TO_LIGHT / _TO_LIGHT[Z])
                _lay(draw_shadow(self._camera, flattened, skin.faces, self._shadow), picture)
                _lay(draw_mesh(self._camera, vertices, skin.faces, colours * _brightness(vertices, skin)), picture)
            yield self._expose(picture)

    def _expose(self, picture: Bytes) -> Bytes:
        gain = 1 + self._flicker * self._random.uniform(-1, 1)
        for plane, black in zip(_planes(picture), _BLACK, strict=True):
            cv2.convertScaleAbs(plane, plane, gain, black * (1 - gain))
        start = self._random.integers(_NOISE_OFFSETS)
        noise = self._noise[start : start + picture.size].reshape(picture.shape)
        return np.asarray(cv2.add(picture, noise, dtype=cv2.CV_8U), np.uint8)


def _brightness(vertices: Floats, skin: Skin) -> Floats:
    """(faces, 1): matt surfaces under one broad lamp."""
    first, second, third = vertices.T.astype(np.float32).take(skin.faces.T, axis=1).swapaxes(0, 1)
    (ax, ay, az), (bx, by, bz) = second - first, third - first
    x, y, z = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
    east, north, up = _TO_LIGHT.tolist()
    facing = (x * east + y * north + z * up) / np.sqrt(x * x + y * y + z * z + 1e-20)
    return np.asarray(_AMBIENT + (1 - _AMBIENT) * np.tanh(2 * facing))[:, None]


def _planes(picture: Bytes) -> tuple[Bytes, Bytes, Bytes]:
    height, width = len(picture) * 2 // 3, picture.shape[1]
    blue, red = picture[height:].reshape(2, height // 2, width // 2)
    return picture[:height], blue, red


def _lay(layer: Layer | None, picture: Bytes) -> None:
    if layer is None:
        return
    clear = 1 - layer.cover
    for channel, (plane, black, step) in enumerate(zip(_planes(picture), _BLACK, (1, 2, 2), strict=True)):
        kept = _shrunk(clear, step)
        top, left = layer.top // step, layer.left // step
        window = plane[top : top + kept.shape[0], left : left + kept.shape[1]]
        mixed = (window - np.float32(black)) * kept + (black + 0.5)
        window[:] = mixed if layer.colour is None else mixed + _shrunk(layer.colour[channel], step)


def _shrunk(plane: Floats, step: int) -> Floats:
    if step == 1:
        return plane
    return np.asarray(cv2.resize(plane, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA), np.float32)
