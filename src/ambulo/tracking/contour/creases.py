"""Pair the contours that lie inside a silhouette, such as an arm's before the trunk, with colour edges."""

import math

import numpy as np

from ambulo.core.arrays import Bools, Bytes, Floats, Ints
from ambulo.core.kernels import inlined
from ambulo.tracking.contour import shapes
from ambulo.tracking.contour.matches import MAX_SAMPLES, ON_CREASE, SAMPLE_SPACING, SLACK, record
from ambulo.tracking.contour.shapes import DEPTH, NORMAL_U, NORMAL_V, RADIUS, SPAN_U, SPAN_V, START_U, START_V
from ambulo.tracking.contour.views import CREASES, END, mask_at

CREASE_CONTRAST = 12.0  # colour levels across a crease that earn it half the weight
_ALIGNED = 0.88  # the least cosine between a contour's normal and a crease's
_COLOUR_SPREAD = 14.0  # levels by which shading moves a limb's colour
_GRAZE = 0.003  # metres by which a link may cover a contour without hiding it
# What is kept of the best crease along each piece of a flank.
_SCORE, _POINT, _WEIGHT, _ALONG, _GAP = range(5)


@inlined
def match_creases(
    ellipses: Floats,
    links: Ints,
    flanks: Floats,
    boxes: Floats,
    bands: Ints,
    points: Floats,
    colours: Bytes,
    bits: Bytes,
    view: Ints,
    row: Floats,
    creased: Bools,
    palette: Floats,
    reach: float,
    matches: Floats,
    count: int,
) -> int:
    """Give each piece of each flank its best crease, if the piece is in sight and has the body behind it."""
    best = np.empty((MAX_SAMPLES, _GAP + 1))
    for link in range(len(links)):
        if not creased[link]:
            continue
        depth = shapes.link_depth(ellipses, links, link, 0.5)
        near = reach / depth
        first = _first_from(points, view, boxes[1, link] - near)
        for side in range(2):
            nu, nv = flanks[link, side, NORMAL_U], flanks[link, side, NORMAL_V]
            span_u, span_v = flanks[link, side, SPAN_U], flanks[link, side, SPAN_V]
            if math.isnan(nu):
                continue
            length = math.sqrt(span_u * span_u + span_v * span_v) * depth / SAMPLE_SPACING
            pieces = min(int(length) + 1, MAX_SAMPLES)
            _find_best(flanks, link, side, points, colours, palette, first, view[END], near, pieces, best)
            for piece in range(pieces):
                if not best[piece, _SCORE]:
                    continue
                along, beyond = best[piece, _ALONG], 1.5 * SLACK / depth
                u, v = flanks[link, side, START_U] + along * span_u, flanks[link, side, START_V] + along * span_v
                if mask_at(bits, view, row, u + beyond * nu, v + beyond * nv) == 1 and _stands_clear(
                    ellipses, links, flanks, boxes, bands, link, u, v, shapes.link_depth(ellipses, links, link, along)
                ):
                    point, place = int(best[piece, _POINT]), (along, u, v, nu, nv)
                    gap, weight = best[piece, _GAP], best[piece, _WEIGHT] * length / pieces
                    count = record(matches, count, ON_CREASE, link, point, place, depth, gap, weight)
    return count


@inlined
def _first_from(points: Floats, view: Ints, v: float) -> int:
    """The first crease at or below a line of the picture."""
    first, beyond = view[CREASES], view[END]
    while first < beyond:
        middle = (first + beyond) // 2
        first, beyond = (middle + 1, beyond) if points[1, middle] < v else (first, middle)
    return int(first)


@inlined
def _find_best(
    flanks: Floats,
    link: int,
    side: int,
    points: Floats,
    colours: Bytes,
    palette: Floats,
    first: int,
    end: int,
    near: float,
    pieces: int,
    best: Floats,
) -> None:
    """For each piece of a flank, the crease that is close, strong and of the link's colour on the link's side."""
    nu, nv = flanks[link, side, NORMAL_U], flanks[link, side, NORMAL_V]
    start_u, start_v = flanks[link, side, START_U], flanks[link, side, START_V]
    span_u, span_v = flanks[link, side, SPAN_U], flanks[link, side, SPAN_V]
    lowest, per_span = max(span_v, 0.0) + near * abs(nv), 1 / (span_u * span_u + span_v * span_v)
    for piece in range(pieces):
        best[piece, _SCORE] = 0
    for point in range(np.uint64(first), np.uint64(end)):
        du, dv = points[0, point] - start_u, points[1, point] - start_v
        if dv > lowest:
            break
        gap, along = nu * du + nv * dv, (span_u * du + span_v * dv) * per_span
        facing = nu * points[2, point] + nv * points[3, point]
        if (abs(gap) < near) & (abs(along - 0.5) < 0.5) & (abs(facing) > _ALIGNED):
            weight = _likeness(colours, int(point), 0 if facing > 0 else 1, palette, link)
            score, piece = weight / (1 + 4 * (gap / near) ** 2), min(int(along * pieces), pieces - 1)
            if score > best[piece, _SCORE]:
                best[piece, _SCORE], best[piece, _POINT], best[piece, _WEIGHT] = score, point, weight
                best[piece, _ALONG], best[piece, _GAP] = along, gap


@inlined
def _likeness(colours: Bytes, point: int, inner: int, palette: Floats, link: int) -> float:
    """From 0 to 1: how much a crease looks like a link's edge. `inner` is the crease's side on which the link lies."""
    contrast = strange = 0.0
    for channel in range(3):
        contrast += (float(colours[point, 0, channel]) - float(colours[point, 1, channel])) ** 2
        strange += (colours[point, inner, channel] - palette[link, channel]) ** 2
    weight = contrast / (contrast + CREASE_CONTRAST**2)
    return weight if math.isnan(strange) else weight / (1 + (strange / _COLOUR_SPREAD**2) ** 2 / 4)


@inlined
def _stands_clear(
    ellipses: Floats,
    links: Ints,
    flanks: Floats,
    boxes: Floats,
    bands: Ints,
    own: int,
    u: float,
    v: float,
    depth: float,
) -> bool:
    """Whether a point of one link's contour lies in front of every other link that covers it."""
    band = shapes.band_at(boxes, v)
    for entry in range(1, bands[band, 0] + 1):
        link = bands[band, entry]
        if link == own or shapes.box_gap(boxes, link, u, v) >= 0:
            continue
        first, second = links[link, 0], links[link, 1]
        nearest = min(ellipses[first, DEPTH], ellipses[second, DEPTH])
        thinnest = min(ellipses[first, RADIUS], ellipses[second, RADIUS])
        if depth < nearest * (1 - thinnest):  # the whole link is behind the point
            continue
        distance, _, _, along = shapes.link_distance(ellipses, links, flanks, link, u, v, -_GRAZE / depth)
        middle = shapes.link_depth(ellipses, links, link, along)
        if -distance * middle > _GRAZE:
            inside = min(-distance, thinnest)
            if depth > middle * (1 - math.sqrt(inside * (2 * thinnest - inside))):
                return False
    return True
