"""The empty room, pieced together from a recording with people in it.

A plain median over time swallows whoever walks towards the camera. So each sampled frame counts only outside the
convex hull of what moves in it. Where that leaves no frame, colours decide; what they cannot decide stays unseen.
"""

from collections.abc import Sequence
from itertools import islice

import cv2
import numpy as np
from av.video.reformatter import Colorspace

from ambulo.core.arrays import Bools, Bytes, Floats, Ints
from ambulo.core.kernels import kernel
from ambulo.footage.change import compare
from ambulo.footage.filters import widened
from ambulo.footage.light import measure_light
from ambulo.footage.room import LUMA_CONTRAST, Room, cell_size, cells_of, mean_room
from ambulo.footage.video import Clip, Planes

_EMPTY_FRAMES = 10  # of a background are averaged
_SAMPLES = 31  # frames
_NEIGHBOURS = (1, 3)  # samples between two frames that are compared; the larger gap shows slow motion
_LINK = 9  # cells; moving spots this close belong to one person
_LEAST_MOTION = 8  # noise levels; both frames are noisy, and one stray spot would stretch a hull
_LEAST_MOVING = 12  # cells; fewer are noise
_LEAST_SIGHTINGS = 2  # frames in which a pixel must show the room
_BRISK = 0.15  # of the motion in the busiest frames
_SETTLING = 3  # samples; one foot is still planted when the rest of a body starts to move
_ROOM_ODDS = 3.0  # a colour is the room's if it is this many times commoner there than on people
_SHADOW = 30  # per cent of the light; a change of no more than this, with no tint, may be a shadow
_STRIP = 64  # lines of chroma whose median is taken at once, which bounds the memory
_COLOUR_BINS = (32, 64, 64)
_SQUARE = np.ones((3, 3), np.uint8)


def empty_room(background: Clip | None, recording: Clip) -> Room:
    """The mean of a background's first frames. If somebody moves in them, or there is none, it is pieced together."""
    if background:
        frames = [planes for _, planes in islice(background.colour(recording.colorspace), _EMPTY_FRAMES)]
        room = mean_room(frames)
        if not _hulls(_moving(cells_of(frames[0]), cells_of(frames[-1]), room.cells[LUMA_CONTRAST:])).any():
            return room
    return _room_behind(background or recording, recording.colorspace)


def _room_behind(recording: Clip, colorspace: Colorspace) -> Room:
    """Decodes the whole recording, and keeps a fixed number of its frames."""
    stride = max((len(recording.numbers) - 1) / (_SAMPLES - 1), 1)
    frames: list[Planes] = []
    for number, planes in recording.colour(colorspace):
        if number - recording.numbers.start >= int(len(frames) * stride) and len(frames) < _SAMPLES:
            frames.append(planes)
    cells, step = [cells_of(planes) for planes in frames], cell_size(frames[0])
    contrast = Room.from_planes(frames[0]).cells[LUMA_CONTRAST:]
    hidden = np.array([_enlarged(hull, step // 2, frames[0].blue) for hull in _moving_hulls(cells, contrast)])
    room = _room_outside(frames, hidden)
    if room.unseen is None:
        return room
    unseen = room.unseen[::2, ::2].astype(np.bool_)
    odds = _room_odds(cells, room.cells, np.ascontiguousarray(room.unseen[::step, ::step]))
    left, top, width, height = cv2.boundingRect(unseen.view(np.uint8))
    window = np.s_[top : top + height, left : left + width]
    for planes, own in zip(frames, hidden, strict=True):
        colours = np.array([planes.luma[::2, ::2][window], planes.blue[window], planes.red[window]])
        doubtful = cv2.dilate((odds[_bins(colours)] < _ROOM_ODDS).view(np.uint8), _SQUARE)
        own[window] &= ~unseen[window] | (doubtful > 0)
    return _room_outside(frames, hidden)


def _compared(cells: Bytes, layers: Bytes) -> Bytes:
    spans = np.array([(line, 0, cells.shape[2]) for line in range(cells.shape[1])], np.int32)
    return compare(cells, layers, 0, 0, spans, measure_light(cells, layers))


def _moving(cells: Bytes, later: Bytes, contrast: Bytes) -> Bytes:
    """Compressed noise comes in lone spots, so a weak change counts only beside a strong or a solid one."""
    strengths = _compared(cells, np.concatenate([later, contrast]))[0]
    weak = np.greater_equal(strengths, _LEAST_MOTION).view(np.uint8)
    sure = cv2.erode(weak, _SQUARE[:2, :2]) | (strengths >= 2 * _LEAST_MOTION)
    return np.asarray(weak & widened(np.asarray(sure, np.uint8)), np.uint8)


def _moving_hulls(cells: Sequence[Bytes], contrast: Bytes) -> list[Bytes]:
    moving = np.zeros((len(cells), *contrast.shape[1:]), np.uint8)
    for gap in _NEIGHBOURS:
        for n in range(len(cells) - gap):
            moving[[n, n + gap]] |= _moving(cells[n], cells[n + gap], contrast)
    hulls, amounts = [_hulls(own) for own in moving], moving.sum(axis=(1, 2))
    # Whoever stands still is where they were last seen to move, or will next be.
    brisk = np.flatnonzero(amounts >= _BRISK * np.quantile(amounts, 0.9))
    for n in np.setdiff1d(np.arange(len(hulls)), brisk):
        for nearest in (*brisk[brisk < n][-_SETTLING:], *brisk[brisk > n][:_SETTLING]):
            hulls[n] |= hulls[nearest]
    return hulls


def _hulls(moving: Bytes) -> Bytes:
    count, labels = cv2.connectedComponents(cv2.dilate(moving, np.ones((_LINK, _LINK), np.uint8)))
    lines, columns = np.nonzero(moving)
    spots, owners = np.c_[columns, lines].astype(np.int32), labels[lines, columns]
    hulls = np.zeros_like(moving)
    for label in np.flatnonzero(np.bincount(owners, minlength=count) >= _LEAST_MOVING):
        cv2.fillConvexPoly(hulls, cv2.convexHull(spots[owners == label]), (1,))
    return np.asarray(cv2.dilate(hulls, _SQUARE), np.uint8)


def _enlarged(flags: Bytes | Bools, factor: int, like: Bytes) -> Bools:
    large = cv2.resize(flags.view(np.uint8), None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
    return np.asarray(large[: like.shape[0], : like.shape[1]], np.uint8).view(np.bool_)


def _room_outside(frames: Sequence[Planes], hidden: Bools) -> Room:
    """Each pixel's median over the frames in which it is not `hidden` (frames, lines, columns of the chroma)."""
    unseen = len(frames) - hidden.sum(axis=0, dtype=np.uint8) < min(_LEAST_SIGHTINGS, len(frames))
    room = Planes(*(np.empty(plane.shape, np.uint8) for plane in frames[0]))
    for top in range(0, len(unseen), _STRIP):
        halved = hidden[:, top : top + _STRIP] & ~unseen[top : top + _STRIP]
        for layer, factor in enumerate((2, 1, 1)):
            lines = slice(factor * top, factor * (top + _STRIP))
            stack = np.array([planes[layer][lines] for planes in frames])
            room[layer][lines] = _median_outside(stack, np.array([_enlarged(own, factor, stack[0]) for own in halved]))
    flags = np.array(_enlarged(unseen, 2, frames[0].luma), np.uint8)
    return Room.from_planes(room, flags if flags.any() else None)


@kernel
def _median_outside(stack: Bytes, hidden: Bools) -> Bytes:
    """The lower median of (frames, height, width), found a bit at a time so that whole lines are counted at once."""
    frames, height, width = stack.shape
    median = np.zeros((height, width), np.uint8)
    trials, balance = np.empty(width, np.uint8), np.empty(width, np.int8)
    for y in range(height):
        for bit in range(7, -1, -1):
            for x in range(width):
                trials[x], balance[x] = median[y, x] | 1 << bit, 0
            for frame in range(frames):
                for x in range(width):
                    vote = 1 if stack[frame, y, x] >= trials[x] else -1
                    balance[x] += 0 if hidden[frame, y, x] else vote
            for x in range(width):
                median[y, x] |= (balance[x] > 0) << bit
    return median


def _room_odds(cells: Sequence[Bytes], room: Bytes, unseen: Bytes) -> Floats:
    """For each bin of colours, how much commoner it is in the room round the unseen pixels than on people."""
    around = cv2.dilate(unseen, np.ones((2 * _LINK + 1, 2 * _LINK + 1), np.uint8)) > unseen
    people = []
    for own in cells:
        strengths, tints, states = _compared(own, room)
        surely = (strengths > 0) & ((tints > 0) | (states > _SHADOW)) & (unseen == 0)
        people.append(own[:, cv2.erode(surely.view(np.uint8), _SQUARE) > 0])
    return _shares(room[:3, around]) / (_shares(np.concatenate(people, axis=1)) + 1e-4)


def _shares(colours: Bytes) -> Floats:
    """The share of the colours (3, n) that lies in or next to each bin."""
    counts = np.bincount(_bins(colours), minlength=np.prod(_COLOUR_BINS)).reshape(_COLOUR_BINS)
    for axis in range(3):
        counts = counts + np.roll(counts, 1, axis) + np.roll(counts, -1, axis)
    return counts.ravel() / max(colours.shape[1], 1)


def _bins(colours: Bytes) -> Ints:
    places = tuple(plane // (256 // bins) for plane, bins in zip(colours, _COLOUR_BINS, strict=True))
    return np.asarray(np.ravel_multi_index(places, _COLOUR_BINS))
