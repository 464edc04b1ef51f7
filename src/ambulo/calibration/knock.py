"""A camera that agrees with the others at first, and from some moment on does not."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ambulo.calibration.agreement import LEAST_FRAMES, SAMPLE, Agreement, Look, evenly
from ambulo.calibration.culprit import find_culprit, only_misses
from ambulo.calibration.tangents import known_mean
from ambulo.core.arrays import Ints

_ASTRAY, _STANDS_OUT = 0.01, 2.5  # a camera's gap in one frame: in heights, and times that among the others
_LASTING_SHARE, _LASTING_FRAMES = 0.15, 100  # over fewer, only a turn is believed: a crowd or a shadow soon passes


class Knock(NamedTuple):
    camera: int
    time: float  # seconds; of the last frame in which it agrees


def find_knock(look: Look, frames: Ints, look_at: Callable[[Ints], Look]) -> Knock | None:
    """From a `look` at a sample of the `frames`. Closer looks find the moment, and must confirm the fault."""
    leads = _leads(look.agreement)[:, 1:]
    if leads.max(initial=0) <= 0:
        return None
    camera = int(leads.max(axis=1).argmax())
    while True:
        good = int(_leads(look.agreement)[camera, 1:].argmax())
        between = frames[(frames >= look.frames[good]) & (frames <= look.frames[good + 1])]
        if len(between) == 2:
            break
        look = look_at(evenly(between, SAMPLE))
    later = frames[frames > look.frames[good]]
    if len(later) < LEAST_FRAMES:
        return None
    after = look_at(evenly(later, SAMPLE))
    if only_misses(after.agreement, camera):  # common as walkers leave a picture, so it is ruled out at no cost
        return None
    culprit = find_culprit(after.cones, after.agreement)
    if culprit is None or culprit.camera != camera or not culprit.is_unusable:
        return None
    is_sure = culprit.cause == "turned" or len(later) > min(_LASTING_SHARE * len(frames), _LASTING_FRAMES)
    return Knock(camera, float(look.times[good])) if is_sure else None


def _leads(agreement: Agreement) -> Ints:
    """(cameras, frames): from each frame on, in how many more frames a camera is astray than it agrees."""
    gaps = agreement.frame_gaps.transpose(2, 0, 1)
    own, known = known_mean(gaps), np.isfinite(gaps)
    sums, counts = np.nansum(gaps, axis=2), known.sum(axis=2)
    others = (sums.sum(axis=1, keepdims=True) - 2 * sums) / (counts.sum(axis=1, keepdims=True) - 2 * counts).clip(1)
    votes = np.sign(np.nan_to_num(own - np.maximum(_ASTRAY, _STANDS_OUT * others))).astype(np.int64)
    return np.asarray(votes[::-1].cumsum(axis=0)[::-1].T)
