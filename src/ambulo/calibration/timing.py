"""How many frames after the others each camera started, by the silhouettes alone."""

from typing import NamedTuple

import numpy as np

from ambulo.calibration.agreement import LEAST_FRAMES, Pairs, evenly
from ambulo.calibration.search import best_choices
from ambulo.calibration.tangents import Tangents, closer_ends, known_mean, overhangs
from ambulo.core.arrays import Bools, Floats, Ints, runs
from ambulo.core.series import usual_interval
from ambulo.footage.clock import nearest

LONGEST_OFFSET = 10.0  # seconds
_PROBES = 64  # frames of one camera, with which the other's are compared at each offset
_LEAST_MOVING = 16  # frames, for the probes to be taken from them alone
_LEAST_OVERLAP = 1 / 3  # of what the camera that sees less shows of the walk
_BETTER = 0.7  # of the gap with no offset; a smaller gain is chance
_FAR_BETTER, _MEETS = 0.5, 0.007  # likewise for the gap at the closer end alone, and heights that it may leave
_UNSEEN = 0.015  # stands for the gap of a camera that, with no offset, sees nobody together with another
_AS_GOOD, _NOISE = 1.25, 0.001  # a factor on the least gap, and heights on top of it
_LEAST_APART = 0.25  # seconds; nearer offsets are one answer


class Timing(NamedTuple):
    delays: Floats  # (cameras,) seconds to add to each camera's times
    gaps: Floats  # (cameras,) that are left
    rivals: dict[int, float]  # by camera, another delay that fits as well
    ends_meet: bool  # one end of each shifted camera's figures then meets the others', whatever gap shadows leave


def find_timing(pairs: Pairs, times: Floats, moving: Bools) -> Timing:
    """Offsets in whole frames from the cameras that agree with one another; on a tie, from the first.

    `moving` (frames, cameras) tells where each camera sees somebody move.
    """
    interval, count = usual_interval(times), 1 + max(j for _, j in pairs)
    reach = min(len(times), round(LONGEST_OFFSET / interval))
    steps = np.arange(-reach, reach + 1)
    # Both ends' gaps and the closer end's, by j's steps less i's; unknown beyond the reach.
    curves = np.full((2, count, count, len(steps) + 2), np.nan)
    for (i, j), (first, second) in pairs.items():
        curves[:, i, j, 1:-1] = _gap_curves(first, second, times, steps * interval, moving[:, i])
        curves[:, j, i] = curves[:, i, j, ::-1]

    def gaps(i: int | Ints, j: int, apart: Ints) -> Floats:
        return np.asarray(curves[:, i, j, np.clip(apart + reach + 1, 0, 2 * reach + 2)])

    def against_others(camera: int, offered: Ints) -> Floats:
        """(2, offered, cameras)"""
        return gaps(np.arange(count), camera, offered[:, None] - chosen)

    # Of offsets that fit equally, the smallest then comes first.
    options = [np.zeros(1, np.int64), *[steps[np.argsort(np.abs(steps), kind="stable")]] * (count - 1)]
    chosen = best_choices(options, lambda i, own, j, offered: gaps(i, j, offered - own[:, None])[0])[0][0]
    chosen -= max(chosen, key=chosen.tolist().count)
    # A camera that is out of step keeps its shadows, for the others do not see them in the same place.
    ends_meet = np.zeros(count, np.bool_)
    for camera in np.flatnonzero(chosen).tolist():
        whole, closer = known_mean(against_others(camera, np.array([chosen[camera], 0])))
        ends_meet[camera] = closer[0] < np.fmin(_FAR_BETTER * closer[1], _MEETS)
        chosen[camera] *= ends_meet[camera] or whole[0] < _BETTER * np.nan_to_num(whole[1], nan=_UNSEEN)
    rivals = {
        camera: float(rival * interval)
        for camera in np.flatnonzero(chosen).tolist()
        if (rival := _rival(steps, against_others(camera, steps)[0], chosen[camera], interval)) is not None
    }
    left = known_mean(np.concatenate([against_others(camera, chosen[[camera]])[0] for camera in range(count)]))
    return Timing(chosen * interval, left, rivals, bool(ends_meet[chosen != 0].all()))


def _gap_curves(first: Tangents, second: Tangents, times: Floats, delays: Floats, moving: Bools) -> Floats:
    """(2, delays): the mean gap for each delay of the second camera, at both ends and at the closer one."""
    seen, also_seen = (np.flatnonzero(np.isfinite(own.angles).any(axis=(1, 2))) for own in (first, second))
    probes = evenly(seen[moving[seen]] if moving[seen].sum() >= _LEAST_MOVING else seen, _PROBES)
    if min(len(seen), len(also_seen)) < LEAST_FRAMES:
        return np.full((2, len(delays)), np.nan)
    wanted = times[probes] - delays[:, None]
    frames = nearest(times, wanted)
    compared = first.at(probes), second.at(frames)
    gaps = np.stack([overhangs(*compared).sum(axis=-1), closer_ends(*compared)])
    gaps[:, np.abs(times[frames] - wanted) > usual_interval(times) / 2] = np.nan
    return known_mean(gaps, max(LEAST_FRAMES, _LEAST_OVERLAP * len(probes) * min(len(also_seen) / len(seen), 1)))


def _rival(steps: Ints, table: Floats, best: int, interval: float) -> int | None:
    """The best step of another dip in a camera's gaps (steps, other cameras), if that dip is as deep.

    Most of the others must still have a say there, as one alone may be blind to the offset.
    """
    gaps = known_mean(table, np.isfinite(table[steps == best]).sum() // 2 + 1)
    dips = runs(gaps < _AS_GOOD * gaps[steps == best].max(initial=0) + _NOISE)
    bottoms = np.array([dip.start + gaps[dip].argmin() for dip in dips], np.int64)
    bottoms = bottoms[np.abs(steps[bottoms] - best) * interval > _LEAST_APART]
    return int(steps[bottoms[gaps[bottoms].argmin()]]) if len(bottoms) else None
