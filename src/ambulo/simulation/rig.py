"""A seeded ring of cameras, and the ways in which its calibration can be off."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ambulo.cameras import Camera, Rig, camera_matrix
from ambulo.core.arrays import Floats
from ambulo.core.limits import MAX_CAMERAS
from ambulo.core.series import unit_vectors
from ambulo.simulation.geometry import X, Y, Z, level, rotation

_TARGET = np.array([0, 0, 0.85])


def make_rig(
    cameras: int = 4,
    *,
    size: tuple[int, int] = (640, 480),
    distance: float = 6.0,
    field: float = 3.7,
    distortion: float = -0.12,
    fisheye: bool = False,
    seed: int = 0,
) -> Rig:
    """Cameras `cam01`, `cam02`... about `distance` metres from the origin, which they look at from above head height.

    `field` is the height in metres that a picture takes in there. `distortion` is about each lens's k1.
    """
    if not 3 <= cameras <= MAX_CAMERAS:
        raise ValueError(f"a rig needs 3 to {MAX_CAMERAS} cameras, got {cameras}")
    if not (2 <= distance <= 50 and 0 < field <= 1.5 * distance and abs(distortion) <= 0.4):
        raise ValueError("distance must be 2 to 50 m, field up to 1.5 times that, and distortion from -0.4 to 0.4")
    random = np.random.default_rng([seed, 3])
    rig = []
    for number in range(cameras):
        # Uneven spacing, for cameras that face each other see the same outline.
        bearing = 2 * np.pi * (number + 0.5 + random.uniform(-0.12, 0.12)) / cameras
        position = distance * random.uniform(0.95, 1.05) * level(np.array(bearing))
        position[Z] = random.uniform(1.9, 2.5)
        ahead = unit_vectors(_TARGET + random.normal(0, 0.04, 3) - position)
        right = unit_vectors(np.cross(ahead, (0, 0, 1)))
        turn = rotation(Z, random.normal(0, 0.015, ())) @ np.array([right, np.cross(ahead, right), ahead])
        focal = size[1] * distance / field * random.uniform(0.98, 1.02)
        x, y = (np.array(size) - 1) / 2 + random.normal(0, 0.005 * size[1], 2)
        matrix = camera_matrix(focal, focal, x, y)
        terms = distortion * np.array([random.uniform(0.8, 1.2), -0.3, *random.normal(0, 0.004, 2)])
        rig.append(Camera(f"cam{number + 1:02}", size, matrix, terms, turn, -turn @ position, fisheye))
    return tuple(rig)


def miscalibrate(rig: Rig, pixels: float, *, seed: int = 0) -> Rig:
    """The rig as an imperfect calibration gives it: each camera turned, so that its picture shifts by `pixels`."""
    random = np.random.default_rng([seed, 4])
    turned = []
    for camera in rig:
        angle, direction = pixels / camera.matrix[0, 0], random.uniform(0, 2 * np.pi)
        error = rotation(X, angle * np.cos(direction)) @ rotation(Y, angle * np.sin(direction))
        turned.append(_turned(camera, error))
    return tuple(turned)


def knocked(rig: Rig, number: int, degrees: Sequence[float]) -> Rig:
    """The rig with one camera turned on the spot, by a rotation vector in its own axes: (tilt, pan, roll)."""
    turn = Rotation.from_rotvec(np.radians(degrees)).as_matrix()
    return (*rig[:number], _turned(rig[number], turn), *rig[number + 1 :])


def in_world(
    rig: Rig, degrees: Sequence[float] = (0, 0, 0), scale: float = 1, shift: Sequence[float] = (0, 0, 0)
) -> Rig:
    """The rig as a calibration gives it whose world is turned about X, Y and Z, shifted by metres, and scaled."""
    turn = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    poses = [(camera.rotation @ turn.T, scale * (turn @ camera.position + shift)) for camera in rig]
    return tuple(replace(own, rotation=r, translation=-r @ place) for own, (r, place) in zip(rig, poses, strict=True))


def _turned(camera: Camera, turn: Floats) -> Camera:
    return replace(camera, rotation=turn @ camera.rotation, translation=turn @ camera.translation)
