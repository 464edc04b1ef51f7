"""A match says: in this view, the contour of this link should move this far along this normal."""

from ambulo.core.arrays import Floats
from ambulo.core.kernels import inlined

# The columns of a match. POINT is the edge's index in `Views`. GAP is in metres, outward from the link.
CAMERA, LINK, KIND, POINT, ALONG, U, V, NU, NV, DEPTH, GAP, WEIGHT = range(12)
ON_OUTLINE, STICKS_OUT, ON_CREASE = range(3)  # kinds

SAMPLE_SPACING = 0.03  # metres along a link's contour
MAX_SAMPLES = 8  # on one flank
SLACK = 0.01  # metres by which a contour may miss the silhouette's edge and still count as on it


@inlined
def record(
    matches: Floats,
    count: int,
    kind: int,
    link: int,
    point: int,
    place: tuple[float, float, float, float, float],
    depth: float,
    gap: float,
    weight: float,
) -> int:
    """Write match number `count`, and return the next number. `gap` is in the ideal picture."""
    matches[count, LINK], matches[count, KIND], matches[count, POINT] = link, kind, point
    matches[count, ALONG], matches[count, U], matches[count, V], matches[count, NU], matches[count, NV] = place
    matches[count, DEPTH], matches[count, GAP], matches[count, WEIGHT] = depth, gap * depth, weight
    return count + 1
