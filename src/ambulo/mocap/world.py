"""What files leave unsaid, found from the legs: the unit, the way up, the floor, and whether travel is known."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ambulo.body import JOINTS, LEG_JOINTS, Motion
from ambulo.core.arrays import Bools, Floats
from ambulo.core.errors import InputError
from ambulo.core.series import LONGEST_FILLED_GAP, fill_short_gaps, known_median, smooth, unit_vectors
from ambulo.core.upright import (
    FLOOR_TILT,
    FLOOR_TOLERANCE,
    UNITS,
    direction_text,
    fitting_unit,
    nearest_axis,
    rotation_to_z,
    statures_agree,
)
from ambulo.mocap.recording import Recording

_LEG_PER_STATURE = 0.49  # thigh plus shank, in an adult
_LEG_LENGTHS = (0.35, 1.25)  # metres, for statures of 0.8 to 2.3 m: a small child's legs are short for its height
_ANKLE_HEIGHT = 0.08  # in leg lengths, with the foot flat
_BODY_LEAN = math.radians(10)  # the legs' mean lean is a rough plumb line, to be believed only beyond this
_FOLLOWER_LEAN = math.radians(25)  # the same, with no footprints to confirm it


@dataclass(frozen=True, eq=False)
class World:
    """How a file's points come into ambulo's world."""

    world_from_file: Floats  # (3, 3) scale and rotation
    floor: float  # metres, its height before it is moved to 0
    has_floor: bool
    has_travel: bool
    notes: tuple[str, ...]

    def place(self, points: Floats) -> Floats:
        """Points (..., 3) of the file in metres, with Z up and the floor at 0."""
        placed: Floats = points @ self.world_from_file.T - np.array([0, 0, self.floor])
        return placed


def motion_from_joints(recording: Recording, *, unit: str | None, stature: float | None) -> Motion:
    world = find_world(recording, unit=unit, stature=stature)
    paths, filled = fill_short_gaps(recording.times, world.place(np.stack(list(recording.points.values()), axis=1)))
    joints = dict(zip(recording.points, paths.swapaxes(0, 1), strict=True))
    return build_motion(recording, world, joints, dict(zip(recording.points, filled.T, strict=True)), stature)


def build_motion(
    recording: Recording, world: World, joints: Mapping[str, Floats], filled: Mapping[str, Bools], stature: float | None
) -> Motion:
    """`joints` (frames, 3) are placed in the world already, and `filled` (frames,) flags their bridged gaps."""
    frames = len(recording.times)
    interpolated = np.stack([filled.get(name, np.zeros(frames, bool)) for name in JOINTS], axis=1)
    notes = [*recording.notes, *world.notes]
    if count := interpolated.any(axis=1).sum():
        notes.append(f"Gaps of up to {LONGEST_FILLED_GAP} s were interpolated, in {count} of {frames} frames.")
    return Motion(
        recording.times,
        np.stack([joints.get(name, np.full((frames, 3), np.nan)) for name in JOINTS], axis=1),
        interpolated=interpolated,
        shape={} if stature is None else {"stature": stature},
        events=recording.events,
        has_floor=world.has_floor,
        has_travel=world.has_travel,
        notes=tuple(notes),
    )


def find_world(recording: Recording, *, unit: str | None, stature: float | None) -> World:
    """`recording.points` needs LEG_JOINTS, though skin markers near them will do."""
    legs = np.stack([recording.points[name] for name in LEG_JOINTS], axis=1).reshape(-1, 2, 3, 3)  # side, joint
    whole = np.isfinite(legs).all(axis=(1, 2, 3))
    length = known_median(np.linalg.norm(np.diff(legs[whole], axis=2), axis=3).sum(axis=2))
    if not length > 0:
        raise InputError(recording.path, "has no frame with both hips, knees and ankles")
    scale, notes = _scale(recording, length, unit, stature)
    legs, length = legs * scale, length * scale
    plumb = unit_vectors((legs[whole, :, 0] - legs[whole, :, 2]).mean(axis=(0, 1)))
    if np.isnan(plumb).any():
        raise InputError(recording.path, "shows no way up: its hips lie at its ankles")
    planted = _planted_ankles(recording.times, legs[:, :, 2], length)
    up = nearest_axis(plumb, _FOLLOWER_LEAN) if planted is None else _floor_normal(planted, plumb, length)
    if up[2] < 1:
        notes.append(f"The file's up direction, {direction_text(up)}, was turned to +Z.")
    heights = (legs[whole, :, 2] @ up).min(axis=1) if planted is None else planted @ up
    floor, has_floor = _floor(heights, length, planted=planted is not None)
    if floor:
        notes.append(f"The floor lay at a height of {floor:.2f} m and was moved to 0.")
    # A treadmill and a sensor that follows the walker look alike, but only the first has a steady floor.
    has_travel = has_floor or planted is not None
    return World(scale * rotation_to_z(up), floor, has_floor, has_travel, tuple(notes))


def _floor(heights: Floats, leg: float, *, planted: bool) -> tuple[float, bool]:
    """The height to take off, and whether there is a floor, from the supporting ankle's heights (n,)."""
    low, usual = np.percentile(heights, [10, 50])  # it is lowest with the foot flat, before the heel rises
    floor = float(usual - _ANKLE_HEIGHT * leg)
    # In leg lengths. With no foot at rest, a floor far from 0 is believed only if it is very steady.
    unsteadiness = 0.04 if planted else 0.03 if abs(floor) < 0.3 * leg else 0.004
    has_floor = bool(usual - low < unsteadiness * leg)
    return floor if has_floor and abs(floor) >= FLOOR_TOLERANCE else 0.0, has_floor


def _scale(recording: Recording, leg: float, unit: str | None, stature: float | None) -> tuple[float, list[str]]:
    """Metres for each of the file's units, given the length of thigh plus shank in them."""
    fitting = fitting_unit(leg, _LEG_LENGTHS)
    if unit is not None and unit not in UNITS:
        raise InputError(recording.path, f"the unit must be one of {', '.join(UNITS)}, not {unit!r}")
    custom = recording.scale if unit is None else None
    if custom and _LEG_LENGTHS[0] <= leg * custom <= _LEG_LENGTHS[1]:
        _check_stature(recording, "its own unit", leg * custom, stature)
        return custom, []
    in_file = (recording.unit or "").lower()
    declared = unit or (in_file if in_file in UNITS else None)
    if declared and declared != fitting:
        cause = f"in {declared}, its legs would be {leg * UNITS[declared]:.3g} m long"
        raise InputError(recording.path, f"{cause}; " + (f"try --unit {fitting}" if fitting else "check its scale"))
    if fitting is None:
        if stature is None:
            cause = f"its legs are {leg:.3g} units long, which fits none of {', '.join(UNITS)}"
            raise InputError(recording.path, f"{cause}; state the walker's height with --stature")
        return _LEG_PER_STATURE * stature / leg, [f"Lengths were scaled to the usual legs of a person of {stature} m."]
    _check_stature(recording, fitting, leg * UNITS[fitting], stature)
    notes = [] if declared or fitting == "m" else [f"Lengths were read as {fitting}, from the legs' size."]
    return UNITS[fitting], notes


def _check_stature(recording: Recording, unit: str, leg: float, stature: float | None) -> None:
    implied = leg / _LEG_PER_STATURE
    if stature is not None and not statures_agree(stature, implied):
        cause = f"in {unit}, its legs are those of a person of about {implied:.1f} m, not the stated {stature:g} m"
        raise InputError(recording.path, cause)


def _planted_ankles(times: Floats, ankles: Floats, leg: float) -> Floats | None:
    """Where one ankle rests while the other swings, (n, 3); None unless the supporting foot rests in this frame."""
    speeds = np.stack([np.linalg.norm(smooth(times, ankles[:, side], 0.05)[1], axis=1) for side in range(2)], axis=1)
    frames = np.flatnonzero(np.isfinite(speeds).all(axis=1))
    slower, faster = speeds[frames].min(axis=1), speeds[frames].max(axis=1)
    swinging = faster > max(0.5 * np.percentile(faster, 95), 0.3 * leg)
    if not swinging.any() or np.median(slower[swinging] / faster[swinging]) > 0.2:  # on a belt it is about 0.4
        return None
    planted: Floats = ankles[frames[swinging], speeds[frames[swinging]].argmin(axis=1)]
    return planted


def _floor_normal(planted: Floats, plumb: Floats, leg: float) -> Floats:
    """Footprints give the floor's slope in the directions along which they spread; the legs give the rest."""
    up = nearest_axis(plumb, 2 * _BODY_LEAN)
    variances, directions = np.linalg.eigh(np.cov(planted.T, bias=True))
    along = directions[:, variances > (0.4 * leg) ** 2][:, -2:]
    level, upright = (unit_vectors(guess - along @ (along.T @ guess)) for guess in (up, plumb))
    # The lean evens out over several steps, but not in somebody who stays on the spot.
    if level @ upright < math.cos(_BODY_LEAN / 2 if along.size else _BODY_LEAN):
        return upright
    return up if level @ up > math.cos(FLOOR_TILT) else level
