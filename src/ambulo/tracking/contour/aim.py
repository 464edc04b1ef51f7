"""Take up the small errors that every calibration has, by turning each camera towards its own outlines."""

import cv2
import numpy as np

from ambulo.cameras import lens
from ambulo.core.arrays import Floats
from ambulo.tracking.contour.matches import CAMERA, DEPTH, GAP, KIND, NU, NV, ON_OUTLINE, WEIGHT
from ambulo.tracking.contour.views import Views

_DAMPING = 0.1  # of a camera's own evidence; also settles a camera that sees next to nothing


def aimed(views: Views, matches: Floats) -> Views:
    """A shift that all cameras agree on is the body's to make, and its step takes that out of the next round's gaps."""
    rows = views.cameras.copy()
    for number, row in enumerate(rows):
        own = matches[(matches[:, CAMERA] == number) & (matches[:, KIND] == ON_OUTLINE)]
        slopes = own[:, [NU, NV]] * own[:, DEPTH, None]
        weighted = slopes.T * own[:, WEIGHT]
        normal = weighted @ slopes
        right, down = np.linalg.solve(normal + (_DAMPING * np.trace(normal) + 1e9) * np.eye(2), weighted @ own[:, GAP])
        turn = cv2.Rodrigues(np.array([-down, right, 0]))[0]
        row[lens.ROTATION : lens.TRANSLATION] = (turn @ row[lens.ROTATION : lens.TRANSLATION].reshape(3, 3)).ravel()
        row[lens.TRANSLATION : lens.CENTRE] = turn @ row[lens.TRANSLATION : lens.CENTRE]
    return views._replace(cameras=rows)
