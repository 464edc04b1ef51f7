"""The body as one camera sees it: each bead is an ellipse, and each link the convex hull of two.

Everything is in the camera's ideal picture. A convex shape is described by its support: how far it reaches along a
unit normal. The distance of a point from it is the largest, over all normals, of the point's reach less the shape's.
"""

import math

import numpy as np

from ambulo.cameras import lens
from ambulo.core.arrays import Bools, Floats, Ints
from ambulo.core.kernels import inlined

# A row of `ellipses`: its centre, its shape matrix, its depth in metres and its mean radius.
U, V, UU, UV, VV, DEPTH, RADIUS = range(7)
ELLIPSE_LENGTH = 7
# A row of `flanks`, the two straight sides of a link: its normal, where it starts, and the way to where it ends.
NORMAL_U, NORMAL_V, START_U, START_V, SPAN_U, SPAN_V = range(6)
FLANK_LENGTH = 6
BANDS = 32  # level strips across the body, each of which lists the links near it


@inlined
def project_beads(
    row: Floats, nodes: Floats, bead_nodes: Ints, centres: Floats, radii: Floats, ellipses: Floats
) -> bool:
    """False if a bead lies behind the camera or nearly so."""
    for bead in range(len(centres)):
        u, v, depth = lens.to_ideal(row, centres[bead, 0], centres[bead, 1], centres[bead, 2])
        if not depth > 0.3:
            return False
        uu = uv = vv = 0.0
        for k in range(3):
            node = bead_nodes[bead]
            right, down, ahead = lens.rotate_to_camera(row, nodes[node, 0, k], nodes[node, 1, k], nodes[node, 2, k])
            du, dv = (right - u * ahead) * radii[bead, k] / depth, (down - v * ahead) * radii[bead, k] / depth
            uu, uv, vv = uu + du * du, uv + du * dv, vv + dv * dv
        ellipses[bead, U], ellipses[bead, V], ellipses[bead, DEPTH] = u, v, depth
        ellipses[bead, UU], ellipses[bead, UV], ellipses[bead, VV] = uu, uv, vv
        ellipses[bead, RADIUS] = math.sqrt((uu + vv) / 2)
    return True


@inlined
def rim(ellipses: Floats, bead: int, nu: float, nv: float) -> tuple[float, float]:
    """The point of an ellipse that reaches furthest along a normal."""
    du, dv = ellipses[bead, UU] * nu + ellipses[bead, UV] * nv, ellipses[bead, UV] * nu + ellipses[bead, VV] * nv
    scale = 1 / math.sqrt(du * nu + dv * nv)
    return ellipses[bead, U] + du * scale, ellipses[bead, V] + dv * scale


@inlined
def wrap_links(ellipses: Floats, links: Ints, chosen: Bools, flanks: Floats, boxes: Floats) -> None:
    """Find each link's two common tangents (NaN if one ellipse holds the other) and its bounding box.

    `boxes` is (4, links + 1): the least u and v, then the greatest. The last box is the whole body's.
    """
    boxes[:2, -1], boxes[2:, -1] = np.inf, -np.inf
    for link in range(len(links)):
        first, second = links[link, 0], links[link, 1]
        for axis in range(2):
            reach_first = math.sqrt(ellipses[first, UU + 2 * axis])
            reach_second = math.sqrt(ellipses[second, UU + 2 * axis])
            low = min(ellipses[first, axis] - reach_first, ellipses[second, axis] - reach_second)
            high = max(ellipses[first, axis] + reach_first, ellipses[second, axis] + reach_second)
            boxes[axis, link], boxes[2 + axis, link] = (low, high) if chosen[link] else (np.inf, np.inf)
            boxes[axis, -1], boxes[2 + axis, -1] = min(boxes[axis, -1], low), max(boxes[2 + axis, -1], high)
            for side in range(2):
                flanks[link, side, SPAN_U + axis] = ellipses[second, axis] - ellipses[first, axis]
    for _ in range(3):  # outermost, so that the processor works on several links at once
        for link in range(len(links)):
            for side in range(2):
                _turn_flank(ellipses, links[link, 0], links[link, 1], flanks, link, side)
    for link in range(len(links)):
        for side in range(2):
            nu, nv = flanks[link, side, NORMAL_U], flanks[link, side, NORMAL_V]
            du, dv = flanks[link, side, SPAN_U], flanks[link, side, SPAN_V]
            if not (chosen[link] and abs(nu * du + nv * dv) < 0.2 * (1 - 2 * side) * (nu * dv - nv * du)):
                flanks[link, side, NORMAL_U] = flanks[link, side, NORMAL_V] = np.nan


@inlined
def _turn_flank(ellipses: Floats, first: int, second: int, flanks: Floats, link: int, side: int) -> None:
    """One step towards the common tangent, whose normal is square to the line between the points that it touches."""
    du, dv = flanks[link, side, SPAN_U], flanks[link, side, SPAN_V]
    scale = (1 - 2 * side) / math.sqrt(du * du + dv * dv + 1e-18)
    nu, nv = dv * scale, -du * scale
    start_u, start_v = rim(ellipses, first, nu, nv)
    end_u, end_v = rim(ellipses, second, nu, nv)
    flanks[link, side, NORMAL_U], flanks[link, side, NORMAL_V] = nu, nv
    flanks[link, side, START_U], flanks[link, side, START_V] = start_u, start_v
    flanks[link, side, SPAN_U], flanks[link, side, SPAN_V] = end_u - start_u, end_v - start_v


@inlined
def band_at(boxes: Floats, v: float) -> int:
    return int(min(max((v - boxes[1, -1]) * BANDS / (boxes[3, -1] - boxes[1, -1]), 0.0), BANDS - 1.0))


@inlined
def sort_into_bands(boxes: Floats, margin: float, bands: Ints) -> None:
    """Fill (BANDS + 1, 1 + links): how many links come within `margin` of each band, and which. The last has all."""
    bands[:, 0] = 0
    for link in range(boxes.shape[1] - 1):
        if boxes[0, link] < np.inf:
            for band in range(band_at(boxes, boxes[1, link] - margin), band_at(boxes, boxes[3, link] + margin) + 1):
                bands[band, 0] += 1
                bands[band, bands[band, 0]] = link
            bands[BANDS, 0] += 1
            bands[BANDS, bands[BANDS, 0]] = link


@inlined
def link_depth(ellipses: Floats, links: Ints, link: int, along: float) -> float:
    return float((1 - along) * ellipses[links[link, 0], DEPTH] + along * ellipses[links[link, 1], DEPTH])


@inlined
def box_gap(boxes: Floats, link: int, u: float, v: float) -> float:
    """A lower bound on a point's signed distance from a link."""
    return float(max(max(boxes[0, link] - u, u - boxes[2, link]), max(boxes[1, link] - v, v - boxes[3, link])))


@inlined
def link_distance(
    ellipses: Floats, links: Ints, flanks: Floats, link: int, u: float, v: float, limit: float
) -> tuple[float, float, float, float]:
    """A point's signed distance from a link, the outward normal there, and how far along the link (0 to 1) that is.

    A distance over `limit` is only a lower bound.
    """
    best, nu, nv, along = -np.inf, 0.0, 0.0, -1.0
    for side in range(2):
        du, dv = u - flanks[link, side, START_U], v - flanks[link, side, START_V]
        distance = flanks[link, side, NORMAL_U] * du + flanks[link, side, NORMAL_V] * dv
        if distance > best:
            span_u, span_v = flanks[link, side, SPAN_U], flanks[link, side, SPAN_V]
            best, nu, nv = distance, flanks[link, side, NORMAL_U], flanks[link, side, NORMAL_V]
            along = (du * span_u + dv * span_v) / (span_u * span_u + span_v * span_v)
    is_beside = best > -0.3 * ellipses[links[link, 0], RADIUS]  # and not deep inside, or off an end with no flanks
    if best >= limit or (is_beside and 0 <= along <= 1):
        return best, nu, nv, along
    ends = range(int(along > 1), int(along > 1) + 1) if is_beside else range(2)
    along = min(max(along, 0.0), 1.0)
    for end in ends:
        bead, other = links[link, end], links[link, 1 - end]
        du, dv = u - ellipses[bead, U], v - ellipses[bead, V]
        # On the rim the normal is the ellipse's gradient; far away it points from the centre.
        radius = ellipses[bead, RADIUS]
        far = max(math.sqrt(du * du + dv * dv) - 1.2 * radius, 0.0) * radius
        gu = (ellipses[bead, VV] + far) * du - ellipses[bead, UV] * dv
        gv = (ellipses[bead, UU] + far) * dv - ellipses[bead, UV] * du
        scale = 1 / math.sqrt(gu * gu + gv * gv + 1e-30)
        gu, gv = gu * scale, gv * scale
        rim_u, rim_v = rim(ellipses, bead, gu, gv)
        distance = gu * (u - rim_u) + gv * (v - rim_v)
        if distance > best:
            rim_u, rim_v = rim(ellipses, other, gu, gv)
            distance = min(distance, gu * (u - rim_u) + gv * (v - rim_v))
            if distance > best:
                best, nu, nv, along = distance, gu, gv, float(end)
    return best, nu, nv, along
