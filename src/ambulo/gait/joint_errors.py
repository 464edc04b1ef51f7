"""The error of the legs' joints, in three parts that reach a stride measure in different ways."""

from typing import NamedTuple

import numpy as np

from ambulo.body import JOINT_INDEX, SIDES, Motion
from ambulo.core.arrays import Bools, Floats
from ambulo.core.series import is_known, known_median, sample, usual_interval
from ambulo.gait.walker import Walker, jitter

# Both shares are those of the simulator's walks.
_DRIFT_SHARE = 0.4  # of a joint's usual uncertainty
_BRIDGE_SHARE = 0.2  # of the distance from a bridged gap's curve to its chord
_JITTER_SPAN = 2.0  # seconds over which jitter is measured
_LEG_JOINTS = [f"{side}_{part}" for side in SIDES for part in ("hip", "knee", "ankle", "heel", "toe")]


class JointError(NamedTuple):
    """Standard deviations along any one axis, in metres. Only `jitter` is known if the source states no uncertainty."""

    offset: float  # stays the same throughout the walk
    drift: float  # changes with the pose and the view
    jitter: float  # new in every frame


class JointErrors:
    def __init__(self, motion: Motion, walker: Walker) -> None:
        self._walker = walker
        self._parts = {name: _parts(motion, walker, name) for name in _LEG_JOINTS}

    def at(self, joint: str, time: float) -> JointError:
        """The worse of the frames on either side of `time`."""
        frames = self._walker.between(time, time)
        return JointError(*np.fmax.reduce(self._parts[joint][frames], initial=np.nan).tolist())


def _parts(motion: Motion, walker: Walker, joint: str) -> Floats:
    """(frames, 3): a `JointError` for each of the walker's frames."""
    times, path, index = walker.times, walker.joint(joint), JOINT_INDEX[joint]
    seen = is_known(motion.joint(joint))
    if motion.interpolated is not None:
        seen = seen & ~motion.interpolated[:, index]
    measured = np.zeros(len(times), bool)
    measured[walker.motion_frames] = seen
    stated = np.full(len(times), np.nan)
    if motion.uncertainty is not None and (given := seen & np.isfinite(motion.uncertainty[:, index])).any():
        stated = np.interp(times, motion.times[given], motion.uncertainty[given, index]) / np.sqrt(3)
    # What a frame has above the usual uncertainty comes from a poor view, and passes with it.
    offset = np.minimum(stated, known_median(stated)) * np.sqrt(1 - _DRIFT_SHARE**2)
    noise = np.hypot(_local_jitter(times, path), _bridging_error(times, path, measured))
    return np.column_stack([offset, np.sqrt(stated**2 - offset**2), noise])


def _local_jitter(times: Floats, path: Floats) -> Floats:
    pieces = np.array_split(path, max(round(len(path) * usual_interval(times) / _JITTER_SPAN), 1))
    return np.repeat([jitter(piece) for piece in pieces], [len(piece) for piece in pieces])


def _bridging_error(times: Floats, path: Floats, measured: Bools) -> Floats:
    """Zero in measured frames. The more a path bends within a gap, the less sure is the curve that bridges it."""
    errors, bridged = np.zeros(len(times)), is_known(path) & ~measured
    if bridged.any() and measured.sum() > 1:
        chords = sample(times[measured], path[measured], times[bridged])
        errors[bridged] = _BRIDGE_SHARE * np.linalg.norm(path[bridged] - chords, axis=1)
    return errors
