"""Where a picture differs from the empty room, and whether shade could explain it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ambulo.core.arrays import Bytes, Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.footage.filters import widened
from ambulo.footage.light import BLUE_SHIFT, CHROMA_NOISE, GAIN, LUMA_NOISE, RED_SHIFT, SLACK, measure_light
from ambulo.footage.room import CHROMA_CONTRAST, LUMA_CONTRAST, Room, cells_of, full_colour
from ambulo.footage.video import BLACK, GREY, Planes
from ambulo.footage.window import Box, place_window

# A pixel shows the room, or a thing. A state between these is the percentage by which its light differs from the
# room's: it shows the room in shade, or a thing of that colour.
CLEAR, COVERED = 0, 255

_Colour = tuple[Any, Any, Any]  # float32 luma, blue and red
_ZERO, _ONE, _BLACK, _GREY = np.float32(0), np.float32(1), np.float32(BLACK), np.float32(GREY)
_THRESHOLD = np.float32(4)  # noise levels
_DARKEST, _BRIGHTEST = np.float32(0.45), np.float32(1.15)  # the room's light in a shadow, and in a reflection
_DEEPEST = round(100 * (1 - float(_DARKEST)))  # as a state
LIGHTEST = 1 + round(100 * (float(_BRIGHTEST) - 1))  # the highest state of a pixel that is brighter than the room
_SHADE_TINT = np.float32(0.25)  # of the chroma that a shadow takes away may go another way
_RAISE, _MOST_RAISES = 1.25, 4  # of the noise
_HALO, _TINT_HALO = 35, 45  # per cent of the strongest change, and of the strongest tint, nearby
_STRONGEST_HALO = 16  # noise levels


@dataclass(frozen=True, eq=False)
class Change:
    """The window of a picture that holds everything that changed."""

    origin: tuple[int, int]  # x, y
    picture: Bytes  # (3, height, width) YCbCr
    states: Bytes  # (height, width) from CLEAR to COVERED
    nearby: Bytes  # the highest state near each pixel, which is what other cameras go by
    room: Room
    light: Floats

    @property
    def window(self) -> tuple[slice, slice]:
        """Its lines and columns in the whole picture."""
        (left, top), (height, width) = self.origin, self.states.shape
        return slice(top, top + height), slice(left, left + width)


def find_change(planes: Planes, room: Room) -> Change:
    """The window is empty where nothing changed."""
    light, (left, top, right, bottom), spans = _first_look(planes, room)
    halved = np.s_[top // 2 : (bottom + 1) // 2, left // 2 : (right + 1) // 2]
    picture = full_colour(Planes(planes.luma[top:bottom, left:right], planes.blue[halved], planes.red[halved]))
    states = _settled(compare(picture, room.layers, left, top, spans, light))
    if room.unseen is not None:
        states |= room.unseen[top:bottom, left:right] * np.uint8(COVERED)
    return Change((left, top), picture, states, widened(states), room, light)


def _first_look(planes: Planes, room: Room) -> tuple[Floats, Box, Ints]:
    """A picture's light, and the window and spans in which it changed, from its cells.

    A codec freezes the noise of still areas, which are most of a picture, and renews it beside whatever moves. So the
    noise is taken to be higher than it was measured for as long as the window is speckled.
    """
    cells, step = cells_of(planes), room.cell_size
    light = measure_light(cells, room.cells)
    for raises in range(_MOST_RAISES + 1):
        changed = _changed(cells, room.cells, light)
        if room.unseen is not None:
            changed |= room.unseen[::step, ::step]
        box, spans, is_speckled = place_window(changed, step, *planes.luma.shape)
        if not is_speckled or raises == _MOST_RAISES:
            break
        light[[LUMA_NOISE, CHROMA_NOISE]] *= _RAISE
    return light, box, spans


@inlined
def _length(x: Any, y: Any) -> Any:
    """`hypot`, in a form that vectorises and keeps float32."""
    return np.sqrt(x * x + y * y)


@inlined
def _seen(picture: Bytes, y: Any, x: Any, light: Any) -> _Colour:
    """A pixel's colour, measured from black and from grey."""
    luma, blue, red = np.float32(picture[0, y, x]), np.float32(picture[1, y, x]), np.float32(picture[2, y, x])
    return luma - _BLACK, blue - (_GREY + light[BLUE_SHIFT]), red - (_GREY + light[RED_SHIFT])


@inlined
def _behind(room: Bytes, y: Any, x: Any, light: Any) -> _Colour:
    """The room's colour in this light."""
    luma, blue, red = np.float32(room[0, y, x]), np.float32(room[1, y, x]), np.float32(room[2, y, x])
    return (luma - _BLACK) * light[GAIN], (blue - _GREY) * light[GAIN], (red - _GREY) * light[GAIN]


@inlined
def _slacks(room: Bytes, y: Any, x: Any, light: Any) -> tuple[Any, Any]:
    """By how much the luma and the chroma may differ, as the room's edges shake."""
    return light[SLACK] * np.float32(room[LUMA_CONTRAST, y, x]), light[SLACK] * np.float32(room[CHROMA_CONTRAST, y, x])


@inlined
def _squared_distance(seen: _Colour, behind: _Colour, share: Any, slacks: tuple[Any, Any], light: Any) -> Any:
    """In noise levels, from the room in this share of its light."""
    hue = _length(seen[1] - share * behind[1], seen[2] - share * behind[2])
    light_off = max(abs(seen[0] - share * behind[0]) - slacks[0], _ZERO) / light[LUMA_NOISE]
    hue_off = max(hue - slacks[1], _ZERO) / light[CHROMA_NOISE]
    return light_off * light_off + hue_off * hue_off


@inlined
def _as_level(squared: Any) -> Any:
    distance = np.sqrt(squared)
    return np.int32(min(distance, np.float32(255)) if distance >= _THRESHOLD else _ZERO)


@inlined
def _held(light: Floats) -> Any:
    """As a tuple, which a loop need not read again after every store."""
    return light[0], light[1], light[2], light[3], light[4], light[5]


@kernel
def _changed(cells: Bytes, room: Bytes, light: Floats) -> Bytes:
    """Flags on the cells (3, lines, columns) that differ from the room's."""
    flags, held = np.empty((cells.shape[1], cells.shape[2]), np.uint8), _held(light)
    for y in range(cells.shape[1]):
        for x in range(cells.shape[2]):
            seen, behind, slacks = _seen(cells, y, x, held), _behind(room, y, x, held), _slacks(room, y, x, held)
            flags[y, x] = _squared_distance(seen, behind, _ONE, slacks, held) >= _THRESHOLD * _THRESHOLD
    return flags


@kernel
def compare(picture: Bytes, room: Bytes, left: int, top: int, spans: Ints, light: Floats) -> Bytes:
    """Three layers for a window (3, height, width) of a picture, against the layers of the whole room.

    They are each pixel's distance from the room, its distance from the room in any shade (both in noise levels, and 0
    below the threshold), and that shade as a state. They are 0 outside the `spans` (n, 3): a line, and where it starts
    and stops. All is float32 and free of branches, so that it vectorises.
    """
    found, held = np.zeros(picture.shape, np.uint8), _held(light)
    for span in range(len(spans)):
        y, line, start = np.uint64(spans[span, 0]), np.uint64(top + spans[span, 0]), np.int64(spans[span, 1])
        for along in range(spans[span, 2] - start):
            x, column = np.uint64(start + along), np.uint64(left + start + along)  # unsigned: no test for a negative
            seen, behind = _seen(picture, y, x, held), _behind(room, line, column, held)
            slacks = _slacks(room, line, column, held)
            share = min(max(seen[0] / max(behind[0], _ONE), _DARKEST), _BRIGHTEST)
            in_shade = slacks[0], slacks[1] + _SHADE_TINT * abs(_ONE - share) * _length(behind[1], behind[2])
            found[0, y, x] = _as_level(_squared_distance(seen, behind, _ONE, slacks, held))
            found[1, y, x] = _as_level(_squared_distance(seen, behind, share, in_shade, held))
            found[2, y, x] = np.int32(_ONE + np.float32(100) * abs(_ONE - share))
    return found


@inlined
def _stands_out(level: int, nearby: int, halo: int) -> bool:
    return bool((np.uint16(100 * level) > np.uint16(halo * nearby)) | (level > _STRONGEST_HALO))


@kernel
def _settled(found: Bytes) -> Bytes:
    """Blur and half-size chroma smear an edge over its neighbours; so a weak change beside a strong one is none."""
    size = found.shape[1] * found.shape[2]
    layers, strong, tinted = found.reshape(3, size), widened(found[0]).reshape(size), widened(found[1]).reshape(size)
    states = np.empty(size, np.uint8)
    for at in range(size):
        strength, tint, shade = layers[0, at], layers[1, at], layers[2, at]
        is_thing = _stands_out(tint, tinted[at], _TINT_HALO)
        is_thing |= (shade >= _DEEPEST) & (tint > 0)  # darker than any shadow, so not by a smear of chroma
        states[at] = (COVERED if is_thing else shade) if _stands_out(strength, strong[at], _HALO) else CLEAR
    return states.reshape(found.shape[1:])
