"""Pair the body's contours with the edges in each view."""

import math
from typing import NamedTuple

import numpy as np

from ambulo.body.limbs import ARM_PARTS, BEAD_NODES, LINKS, PosedBody, links_except
from ambulo.core.arrays import Bools, Bytes, Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.tracking.contour import shapes
from ambulo.tracking.contour.creases import match_creases
from ambulo.tracking.contour.matches import (
    CAMERA,
    MAX_SAMPLES,
    ON_OUTLINE,
    SAMPLE_SPACING,
    SLACK,
    STICKS_OUT,
    WEIGHT,
    record,
)
from ambulo.tracking.contour.shapes import NORMAL_U, NORMAL_V, SPAN_U, SPAN_V, START_U, START_V
from ambulo.tracking.contour.views import CREASES, END, OUTLINE, Views, mask_at

_ALIGNED = 0.4  # the least cosine between a contour's normal and an outline point's
# Limbs pass before the body. Colour edges near the other parts are mostly hair, collars, straps and shoes.
_CREASED = ~links_except("thigh", "shank", *ARM_PARTS)
_NEARBY = 0.03  # metres; only an outline point with no link this near is compared with all links


class Search(NamedTuple):
    reach: float  # metres within which edges are matched
    stride: int  # every so many outline points are used
    crease_reach: float  # metres; 0 leaves creases out


def match_frames(
    views: Views, frames: slice, body: PosedBody, speeds: Floats, chosen: Bools, search: Search, palette: Floats
) -> tuple[Floats, Ints]:
    """The matches (n, 12) of some frames, and where each frame's begin (frames + 1,).

    `speeds` (frames, beads, 3) carries the body to each picture's own instant. Only the `chosen` links take
    part. `palette` (links, 3) holds each link's colour, or NaN.
    """
    index = views.spans[frames]
    samples = index[..., 0].size * len(LINKS) * 4 * MAX_SAMPLES
    matches = np.empty(((index[..., CREASES] - index[..., OUTLINE]).sum() + samples, WEIGHT + 1), np.float32)
    posed = (body.nodes[frames], BEAD_NODES, body.centres[frames], speeds[frames], body.radii, LINKS, chosen)
    seen = (views.cameras, views.lags[frames], index, views.points, views.colours, views.bits)
    starts = _match_frames(*posed, *seen, _CREASED, palette, *search, matches)
    return matches[: starts[-1]], starts


@kernel
def _match_frames(
    nodes: Floats,
    bead_nodes: Ints,
    centres: Floats,
    speeds: Floats,
    radii: Floats,
    links: Ints,
    chosen: Bools,
    cameras: Floats,
    lags: Floats,
    index: Ints,
    points: Floats,
    colours: Bytes,
    bits: Bytes,
    creased: Bools,
    palette: Floats,
    reach: float,
    stride: int,
    crease_reach: float,
    matches: Floats,
) -> Ints:
    moved, ellipses = np.empty(radii.shape), np.empty((len(radii), shapes.ELLIPSE_LENGTH))
    flanks, boxes = np.empty((len(links), 2, shapes.FLANK_LENGTH)), np.empty((4, len(links) + 1))
    bands = np.empty((shapes.BANDS + 1, len(links) + 1), np.int64)
    starts, count = np.zeros(len(index) + 1, np.int64), 0
    for frame in range(len(index)):
        for camera in range(len(cameras)):
            view, row, first = index[frame, camera], cameras[camera], count
            for bead in range(len(moved)):
                for k in range(3):
                    moved[bead, k] = centres[frame, bead, k] + lags[frame, camera] * speeds[frame, bead, k]
            if view[CREASES] > view[OUTLINE] and shapes.project_beads(
                row, nodes[frame], bead_nodes, moved, radii, ellipses
            ):
                shapes.wrap_links(ellipses, links, chosen, flanks, boxes)
                shapes.sort_into_bands(boxes, _NEARBY / ellipses[0, shapes.DEPTH], bands)
                count = _match_outline(
                    ellipses, links, flanks, boxes, bands, points, view, reach, stride, matches, count
                )
                count = _match_overhangs(ellipses, links, flanks, points, bits, view, row, reach, matches, count)
                if crease_reach and view[END] > view[CREASES]:
                    count = match_creases(
                        ellipses, links, flanks, boxes, bands, points, colours, bits, view, row, creased, palette,
                        crease_reach, matches, count,
                    )  # fmt: skip
            for match in range(first, count):
                matches[match, CAMERA] = camera
        starts[frame + 1] = count
    return starts


@inlined
def _match_outline(
    ellipses: Floats,
    links: Ints,
    flanks: Floats,
    boxes: Floats,
    bands: Ints,
    points: Floats,
    view: Ints,
    reach: float,
    stride: int,
    matches: Floats,
    count: int,
) -> int:
    """Give each outline point to the link that reaches furthest past it, of those that face its way."""
    per_metre = 1 / ellipses[0, shapes.DEPTH]
    for point in range(view[OUTLINE], view[CREASES], stride):
        u, v = float(points[0, point]), float(points[1, point])
        best, best_link, place = 0.0, -1, (0.0, 0.0, 0.0, 0.0, 0.0)
        for band, limit in ((shapes.band_at(boxes, v), min(_NEARBY, reach)), (shapes.BANDS, reach)):
            best = limit * per_metre
            for entry in range(1, bands[band, 0] + 1):
                link = bands[band, entry]
                if shapes.box_gap(boxes, link, u, v) < best:
                    distance, nu, nv, along = shapes.link_distance(ellipses, links, flanks, link, u, v, best)
                    if distance < best and nu * points[2, point] + nv * points[3, point] > _ALIGNED:
                        best, best_link, place = distance, link, (along, u, v, nu, nv)
            if best_link >= 0:
                depth = shapes.link_depth(ellipses, links, best_link, place[0])
                count = record(matches, count, ON_OUTLINE, best_link, point, place, depth, best, float(stride))
                break
    return count


@inlined
def _match_overhangs(
    ellipses: Floats,
    links: Ints,
    flanks: Floats,
    points: Floats,
    bits: Bytes,
    view: Ints,
    row: Floats,
    reach: float,
    matches: Floats,
    count: int,
) -> int:
    """Draw contours that stick out of the silhouette back to its outline."""
    for link in range(len(links)):
        depth = shapes.link_depth(ellipses, links, link, 0.5)
        for side in range(2):
            nu, nv = flanks[link, side, NORMAL_U], flanks[link, side, NORMAL_V]
            span_u, span_v = flanks[link, side, SPAN_U], flanks[link, side, SPAN_V]
            length = math.sqrt(span_u * span_u + span_v * span_v) * depth / (2 * SAMPLE_SPACING)
            samples = 0 if math.isnan(nu) else min(int(length) + 1, MAX_SAMPLES)
            for sample in range(samples):
                along, slack = (sample + 0.5) / samples, SLACK / depth
                u, v = flanks[link, side, START_U] + along * span_u, flanks[link, side, START_V] + along * span_v
                if mask_at(bits, view, row, u - slack * nu, v - slack * nv) == 0:
                    point = _nearest_outline(points, view, u, v, nu, nv, reach / depth)
                    if point >= 0:
                        gap, place = nu * (points[0, point] - u) + nv * (points[1, point] - v), (along, u, v, nu, nv)
                        count = record(matches, count, STICKS_OUT, link, point, place, depth, gap, 2 * length / samples)
    return count


@inlined
def _nearest_outline(points: Floats, view: Ints, u: float, v: float, nu: float, nv: float, reach: float) -> int:
    best, nearest = reach * reach, -1
    for point in range(view[OUTLINE], view[CREASES]):
        squared = (points[0, point] - u) ** 2 + (points[1, point] - v) ** 2
        if squared < best and nu * points[2, point] + nv * points[3, point] > _ALIGNED:
            best, nearest = squared, point
    return nearest
