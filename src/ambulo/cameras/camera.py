"""A calibrated camera, and a rig of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ambulo.cameras import lens
from ambulo.core.arrays import Bools, Floats, frozen
from ambulo.core.limits import MAX_PICTURE_SIDE

_FOCAL_LENGTHS = (0.05, 1000)  # times the longer side of the picture
_MOST_SKEW = 0.01  # of the focal length; less is ignored, as OpenCV ignores it
_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-3)


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera in OpenCV's conventions: x right, y down, z ahead, and pixel centres at whole numbers."""

    name: str
    size: tuple[int, int]  # width, height in pixels
    matrix: Floats  # (3, 3)
    distortions: Floats  # k1, k2, p1, p2[, k3[, k4, k5, k6]]; for a fisheye, k1 to k4
    rotation: Floats  # (3, 3) the rotation of camera_from_world
    translation: Floats  # (3,) metres
    fisheye: bool = False

    def __post_init__(self) -> None:
        terms = 4 if self.fisheye else 8
        given = np.ravel(self.distortions)
        if np.any(given[terms:]):
            raise ValueError(f"has {len(given)} distortion terms, and this lens model has {terms}")
        object.__setattr__(self, "distortions", np.r_[given, np.zeros(terms)][:terms])
        for name, shape in (("matrix", (3, 3)), ("distortions", (terms,)), ("rotation", (3, 3)), ("translation", (3,))):
            array = frozen(getattr(self, name))
            if array.shape != shape or not np.isfinite(array).all():
                raise ValueError(f"needs its {name} as {'x'.join(map(str, shape))} finite numbers")
            object.__setattr__(self, name, array)
        if not all(0 < side <= MAX_PICTURE_SIDE for side in self.size):
            raise ValueError(f"has a size of {self.size}; each side must be 1 to {MAX_PICTURE_SIDE} pixels")
        self._check_matrix()
        if not np.allclose(self.rotation @ self.rotation.T, np.eye(3), atol=1e-5) or np.linalg.det(self.rotation) < 0:
            raise ValueError("has a rotation that is not a proper rotation")

    def _check_matrix(self) -> None:
        (fx, skew, _), (below, fy, _), last = self.matrix
        if not np.allclose((below, *last), (0, 0, 0, 1)) or abs(skew) > _MOST_SKEW * abs(fx):
            raise ValueError("needs a matrix of the form [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
        shortest, longest = (share * max(self.size) for share in _FOCAL_LENGTHS)
        if not (shortest <= fx <= longest and shortest <= fy <= longest):
            raise ValueError(f"has focal lengths of {fx:g} and {fy:g} in its matrix; they must be positive, in pixels")

    @property
    def position(self) -> Floats:
        """(3,) in the world."""
        return -self.rotation.T @ self.translation

    @property
    def pose(self) -> Floats:
        """(4, 4) camera_from_world."""
        return np.vstack([np.c_[self.rotation, self.translation], (0, 0, 0, 1)])

    @cached_property
    def row(self) -> Floats:
        """The camera as kernels take it; `lens` names the entries."""
        row = np.zeros(lens.ROW_LENGTH)
        row[: lens.FX] = np.r_[self.rotation.ravel(), self.translation, self.position]
        row[lens.FX : lens.MAX_RADIUS_SQUARED] = (*self.matrix[[0, 1, 0, 1], [0, 1, 2, 2]], *self.size, self.fisheye)
        row[lens.MAX_RADIUS_SQUARED] = self._folding_radius() ** 2
        row[lens.DISTORTION : lens.DISTORTION + len(self.distortions)] = self.distortions
        return row

    @cached_property
    def ideal_grid(self) -> Floats:
        """(lines, columns, 2): `undistort` at every `lens.GRID_STEP`th pixel, for kernels to interpolate."""
        columns, lines = (np.arange(side // lens.GRID_STEP + 2.0) * lens.GRID_STEP for side in self.size)
        pixels = np.stack(np.meshgrid(columns, lines), axis=-1)
        return self.undistort(pixels.reshape(-1, 2)).reshape(pixels.shape)

    def placed(self, camera_from_world: Floats) -> "Camera":
        """The same lens, with another pose (4, 4)."""
        return replace(self, rotation=camera_from_world[:3, :3], translation=camera_from_world[:3, 3])

    def resized(self, size: tuple[int, int]) -> "Camera":
        """The same view, with its picture scaled to `size`."""
        scale = np.divide(size, self.size)
        matrix = self.matrix * np.r_[scale, 1][:, None]
        matrix[:2, 2] += (scale - 1) / 2  # the picture's corner, not its first pixel's centre, stays in place
        return replace(self, size=size, matrix=matrix)

    def project(self, points: Floats) -> Floats:
        """World points (..., 3) to pixels (..., 2). NaN behind the camera, or where the lens model does not reach."""
        flat = np.array(points, np.float64, order="C").reshape(-1, 3)
        pixels = np.empty((len(flat), 2))
        lens.project_points(self.row, flat, pixels)
        return pixels.reshape(*np.shape(points)[:-1], 2)

    def sees(self, points: Floats) -> Bools:
        """Whether each world point (..., 3) falls inside the picture."""
        pixels = self.project(points)
        return np.asarray(np.all((pixels > -0.5) & (pixels < np.subtract(self.size, 0.5)), axis=-1))

    def undistort(self, pixels: Floats) -> Floats:
        """Pixels (n, 2) to the ideal picture (n, 2), which has no distortion and a focal length of 1."""
        if not len(pixels):
            return np.empty((0, 2))
        points = np.array(pixels, np.float64).reshape(-1, 1, 2)
        if self.fisheye:
            ideal = cv2.fisheye.undistortPoints(points, self.matrix, self.distortions)
        else:
            ideal = cv2.undistortPoints(points, self.matrix, self.distortions, criteria=_UNDISTORT_UNTIL)
        return np.asarray(ideal, np.float64).reshape(-1, 2)

    def rays(self, pixels: Floats) -> Floats:
        """Pixels (n, 2) to directions in the world (n, 3), each as long as takes it to a depth of 1."""
        return np.asarray(np.c_[self.undistort(pixels), np.ones(len(pixels))] @ self.rotation)

    def _folding_radius(self) -> float:
        """Past this ideal radius the polynomial turns back, and would put points from outside the view into it."""
        angles = np.linspace(0, np.radians(88), 400)
        radii, k = np.tan(angles), self.distortions
        if self.fisheye:
            bent = angles * np.polyval([*k[::-1], 1], angles**2)
        else:
            bent = radii * np.polyval([k[4], k[1], k[0], 1], radii**2) / np.polyval([*k[:4:-1], 1], radii**2)
        return float(radii[np.argmax(np.r_[np.diff(bent), 0] <= 0)])


Rig = tuple[Camera, ...]


def camera_matrix(fx: float, fy: float, cx: float, cy: float) -> Floats:
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
