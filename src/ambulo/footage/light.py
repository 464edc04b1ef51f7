"""How a picture is exposed against the empty room, and how noisy and shaky it is."""

import numpy as np

from ambulo.core.arrays import Bytes, Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.footage.room import LUMA_CONTRAST
from ambulo.footage.video import BLACK, GREY

# The entries of a picture's `light`. SLACK is the share of the room's local contrast by which a pixel may differ.
GAIN, BLUE_SHIFT, RED_SHIFT, LUMA_NOISE, CHROMA_NOISE, SLACK = range(6)

_LEAST_LUMA_NOISE, _LEAST_CHROMA_NOISE = 1.5, 0.9  # codecs keep still areas cleaner than those beside motion
_LEAST_SLACK, MOST_SLACK = 0.12, 1.0
_EDGE_CONTRAST = 24  # luma levels; room edges this strong show how far the camera has shaken
_SAMPLES = 1000
_ROUNDS = 4
_BINS = 100  # for a ratio of 1


@kernel
def measure_light(cells: Bytes, room_cells: Bytes) -> Floats:
    """Fit the `light` of a picture's cells (3, lines, columns) against the room's, ignoring what differs most."""
    picture, room = cells.reshape(len(cells), -1), room_cells.reshape(len(room_cells), -1)
    step = picture.shape[1] // _SAMPLES | 1
    gain, luma_noise = _medians(picture, room, step)
    blue_shift, red_shift, chroma_noise = 0.0, 0.0, 10.0
    for _ in range(_ROUNDS):
        count = along = norm = blue_sum = red_sum = luma_spread = chroma_spread = 1e-6
        for n in range(0, picture.shape[1], step):
            room_luma = gain * (float(room[0, n]) - BLACK)
            luma = float(picture[0, n]) - BLACK - room_luma
            blue = float(picture[1, n]) - GREY - gain * (float(room[1, n]) - GREY) - blue_shift
            red = float(picture[2, n]) - GREY - gain * (float(room[2, n]) - GREY) - red_shift
            if abs(luma) < 3 * luma_noise and abs(blue) + abs(red) < 5 * chroma_noise:
                count += 1
                along, norm = along + luma * room_luma, norm + room_luma * room_luma
                blue_sum, red_sum = blue_sum + blue, red_sum + red
                luma_spread, chroma_spread = luma_spread + abs(luma), chroma_spread + (abs(blue) + abs(red)) / 2
        gain *= 1 + along / (norm + 1)
        blue_shift, red_shift = blue_shift + blue_sum / count, red_shift + red_sum / count
        # A normal deviation is 1.25 times the mean distance, which people sway less than they sway the mean square.
        luma_noise = max(1.25 * luma_spread / count, _LEAST_LUMA_NOISE)
        chroma_noise = max(1.25 * chroma_spread / count, _LEAST_CHROMA_NOISE)
    light = np.empty(6, np.float32)
    light[GAIN], light[BLUE_SHIFT], light[RED_SHIFT] = gain, blue_shift, red_shift
    light[LUMA_NOISE], light[CHROMA_NOISE], light[SLACK] = luma_noise, chroma_noise, _slack(picture, room, gain)
    return light


@inlined
def _median_bin(counts: Ints) -> int:
    median, above = 0, counts.sum() / 2
    while counts[median] < above:
        above, median = above - counts[median], median + 1
    return median


@inlined
def _medians(picture: Bytes, room: Bytes, step: int) -> tuple[float, float]:
    """A first gain and luma noise, which hold while people fill less than half of the picture."""
    ratios, distances = np.zeros(4 * _BINS + 1, np.int64), np.zeros(256, np.int64)
    for n in range(0, picture.shape[1], step):
        if room[0, n] > 2 * BLACK:  # darker pixels give no ratio
            ratio = max(float(picture[0, n]) - BLACK, 0.0) / (float(room[0, n]) - BLACK)
            ratios[min(int(_BINS * ratio + 0.5), 4 * _BINS)] += 1
    gain = _median_bin(ratios) / _BINS or 1.0
    for n in range(0, picture.shape[1], step):
        distances[min(int(abs(float(picture[0, n]) - BLACK - gain * (float(room[0, n]) - BLACK))), 255)] += 1
    return gain, 1.5 * (_median_bin(distances) + 1)


@inlined
def _slack(picture: Bytes, room: Bytes, gain: float) -> float:
    """Several times the median share of their contrast by which the room's edges differ."""
    counts = np.zeros(_BINS + 1, np.int64)
    for n in range(picture.shape[1]):
        if room[LUMA_CONTRAST, n] >= _EDGE_CONTRAST:
            change = abs(float(picture[0, n]) - BLACK - gain * (float(room[0, n]) - BLACK))
            counts[min(int(_BINS * change / room[LUMA_CONTRAST, n]), _BINS)] += 1
    return min(max(5 * _median_bin(counts) / _BINS, _LEAST_SLACK), MOST_SLACK)
