"""Heel and toe at one height above the sole, as `Motion` has them, from markers that were placed at two."""

import math

import numpy as np

from ambulo.core.arrays import Floats
from ambulo.core.series import is_known, unit_vectors

_FLAT_SHARE = 0.2  # of the frames; a walker's foot lies flat for about a third of them
_PITCHES = (math.radians(1), math.radians(20))  # less needs no mending, and more is not a matter of placing markers
_STEADY = math.radians(8)  # between the quartiles of a flat foot's pitch; real arches sink and rise by about 3 degrees
_HEEL_ROCKER = math.radians(5)  # toes up, as the heel lands
_HEEL_DOWN = 0.05  # foot lengths by which a heel marker rises as the foot rocks on the heel


def level_foot(heel: Floats, toe: Floats, ankle: Floats) -> tuple[Floats, float]:
    """The heel, moved to the toe's height above the sole, and by how many metres it rose.

    All three are markers, (frames, 3) with Z up. Where the recording shows no flat foot, the heel stays as it is.
    """
    forward = unit_vectors(toe - heel)
    across = unit_vectors(np.cross(ankle - heel, forward))
    world_from_foot = np.stack([forward, across, np.cross(forward, across)], axis=-1)
    seen = np.flatnonzero(is_known(across))
    if not len(seen):
        return heel, 0.0
    # Rocking on the heel or on the ball lifts the foot's middle, so that is lowest when it lies flat, also on a belt.
    flat = seen[np.argsort((heel + toe)[seen, 2])[: math.ceil(_FLAT_SHARE * len(seen))]]
    pitches = np.arcsin(forward[:, 2])  # positive with the toe up
    low, pitch, high = np.percentile(pitches[flat], [25, 50, 75])
    if high - low > _STEADY or not _PITCHES[0] < abs(pitch) < _PITCHES[1]:
        return heel, 0.0
    length = float(np.median(np.linalg.norm((toe - heel)[flat], axis=1)))
    # A high heel marker looks like a walk on the toes, which must not be mended away. Only one lands on the heel.
    heel_down = heel[:, 2] < np.median(heel[flat, 2]) + _HEEL_DOWN * length
    if pitch < 0 and not np.any(heel_down & (pitches > pitch + _HEEL_ROCKER)):
        return heel, 0.0
    rise, up_in_foot = length * math.sin(pitch), unit_vectors(np.median(world_from_foot[flat, 2], axis=0))
    return heel + rise * world_from_foot @ up_in_foot, rise
