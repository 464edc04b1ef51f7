"""The cost of changes to one frame's pose: the four cylinders' energy, and a penalty for legs that cross (5.4)."""

import math
from typing import Any

import numpy as np

from ambulo.core.arrays import Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.tracking.cylinders.model import ANGLES, POSE_LENGTH, SHIN, THIGH, TURN, Legs, Vector, bone_axes, energy

_REMEMBERED = 4093  # cylinders; a population soon consists of few different ones
_MIXER = 1_000_003
_CENTIMETRE = 0.01


class PoseCost:
    """Maps genes (candidates, genes) to costs in square centimetres.

    Each step of gene n adds `units[places[n]]` to that place of `start`, which is one of `Poses.rows`.
    """

    def __init__(
        self, legs: Legs, frame: int, start: Floats, places: Ints, units: Floats, penalty: tuple[float, float]
    ) -> None:
        field, size = legs.field(frame), legs.hull.voxels.voxel_size
        scale = np.where(np.arange(POSE_LENGTH) < TURN, 1 / size, 1)
        origin = start * scale - np.pad(field.corner, (0, POSE_LENGTH - TURN))
        sizes = np.r_[legs.lengths, np.multiply(legs.radii, legs.hull.stature), legs.half_spacing] / size
        memory = np.zeros((4, _REMEMBERED), np.int64), np.empty((4, _REMEMBERED, 4))
        scene = (field.squares, legs.clouds(), sizes, float(legs.hull.heading[frame]), size / _CENTIMETRE)
        self._given: tuple[Any, ...] = (*scene, origin, places, units * scale, tuple(map(float, penalty)), *memory)

    def __call__(self, genes: Ints) -> Floats:
        return _costs(genes, *self._given)


@inlined
def penetration(distance: float, radius: float, penalty: tuple[float, float]) -> float:
    """Equation 5.2."""
    return penalty[0] + penalty[1] * (radius - distance) if distance <= radius else 0.0


@kernel
def _costs(
    genes: Ints,
    squares: Ints,
    clouds: Floats,
    sizes: Floats,
    heading: float,
    centimetres: float,
    origin: Floats,
    places: Ints,
    units: Floats,
    penalty: tuple[float, float],
    keys: Ints,
    known: Floats,
) -> Floats:
    """Lengths are in voxels, each of so many `centimetres`.

    `sizes` are the lengths of thigh and shin, their radii, and half the hips' spacing. `known` (cylinders, slots, 4)
    holds the lower end and the energy of each cylinder whose genes hash to `keys` (cylinders, slots).
    """
    costs, changes, ends = np.zeros(len(genes)), np.zeros(POSE_LENGTH, np.int64), np.empty((2, 2, 3))
    pose = origin.copy()
    for candidate in range(len(genes)):
        for gene in range(len(places)):
            changes[places[gene]] = genes[candidate, gene]
            pose[places[gene]] = origin[places[gene]] + genes[candidate, gene] * units[places[gene]]
        turn = heading + pose[TURN]
        out_x, out_y = -sizes[4] * math.sin(turn), sizes[4] * math.cos(turn)
        for side in range(2):
            top: Vector = (pose[0] + (1 - 2 * side) * out_x, pose[1] + (1 - 2 * side) * out_y, pose[2])
            key = 1
            for place in range(ANGLES):
                key = key * _MIXER + changes[place]
            for part in (THIGH, SHIN):
                limb = 2 * side + part
                at = ANGLES + 2 * limb
                key = (key * _MIXER + changes[at]) * _MIXER + changes[at + 1]
                slot = key % _REMEMBERED
                if keys[limb, slot] != key:
                    axes = bone_axes(heading, pose[at], pose[at + 1])
                    keys[limb, slot], known[limb, slot, 3] = key, energy(squares, clouds, part, top, axes)
                    for axis in range(3):
                        known[limb, slot, axis] = top[axis] + sizes[part] * axes[2][axis]
                top = (known[limb, slot, 0], known[limb, slot, 1], known[limb, slot, 2])
                ends[side, part, 0], ends[side, part, 1], ends[side, part, 2] = top
                costs[candidate] += known[limb, slot, 3] * centimetres**2
        for part in (THIGH, SHIN):
            apart = 0.0
            for axis in range(3):
                apart += (ends[0, part, axis] - ends[1, part, axis]) ** 2
            costs[candidate] += penetration(math.sqrt(apart) * centimetres, sizes[2 + part] * centimetres, penalty)
    return costs
