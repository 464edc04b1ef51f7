"""Find what stands between a camera and the walker, and take that part of the picture as unknown.

Furniture belongs to the empty room, so it cuts the walker's silhouette short. An upright person has some of their body
at every height. Where a camera sees none, at a spot where it never sees anybody, something hides them.
"""

from dataclasses import replace

import cv2
import numpy as np

from ambulo.cameras import Camera
from ambulo.core.arrays import Bools, Bytes, Floats, Ints
from ambulo.footage import Footage, Silhouette
from ambulo.footage.archive import Archive, FrameSet
from ambulo.footage.edges import silhouette_of
from ambulo.hull.walker import Walker

_HEIGHTS, _ACROSS = np.linspace(0.06, 0.9, 15), np.linspace(-0.36, 0.36, 25)  # statures, on a screen through the walker
_LOOKS = 24  # frames that are searched at first, so that a clear view costs next to nothing
_LEAST_LOOKS, _LEAST_HEIGHTS = 2, 2  # in which, and at which, a camera must miss the walker
_FRINGE = 7  # pixels across which an outline counts as the furniture's


def behind_furniture(footage: Footage, walker: Walker) -> Footage:
    """The footage with masks that go on behind whatever hides the walker, and no edges along it."""
    frames = np.flatnonzero(np.isfinite(walker.path[:, 0]))
    looks = frames[:: len(frames) // _LOOKS + 1]
    hidden = {
        number: _hidden_pixels(footage, walker, number, frames)
        for number in range(len(footage.rig))
        if np.sum(_unseen(footage, walker, number, looks).sum(axis=1) >= _LEAST_HEIGHTS) >= _LEAST_LOOKS
    }
    hidden = {number: pixels for number, pixels in hidden.items() if pixels.any()}
    if not hidden:
        return footage

    def views(frame: int) -> FrameSet:
        own = list(footage.silhouettes[frame])
        for number, pixels in hidden.items() if np.isfinite(walker.path[frame, 0]) else ():
            own[number] = _completed(own[number], pixels & _box(footage.rig[number], walker, frame))
        return tuple(own)

    names = ", ".join(footage.rig[number].name for number in hidden)
    notes = (*footage.notes, f"Something hides a part of the walker from {names}; the other cameras measure that part.")
    return replace(footage, silhouettes=Archive(map(views, range(len(footage.times)))), notes=notes)


def _screens(camera: Camera, walker: Walker, frames: Ints, heights: Floats) -> Floats:
    """Pixels (frames, heights, across, 2) of an upright plane through the walker that faces the camera."""
    places = walker.path[frames] @ (1, 1j)
    sideways = 1j * np.exp(1j * np.angle(complex(*camera.position[:2]) - places))
    spots = places[:, None, None] + sideways[:, None, None] * _ACROSS * walker.stature
    return camera.project(np.stack(np.broadcast_arrays(spots.real, spots.imag, heights[:, None] * walker.stature), -1))


def _unseen(footage: Footage, walker: Walker, number: int, frames: Ints) -> Bools:
    """(frames, heights): where the camera should see the walker and does not."""
    camera = footage.rig[number]
    x, y = np.moveaxis(np.nan_to_num(_screens(camera, walker, frames, _HEIGHTS) + 0.5, nan=-1), -1, 0)
    unseen: Bools = ((x > 0) & (y > 0) & (x < camera.size[0]) & (y < camera.size[1])).all(axis=2)
    for frame, own, across, down in zip(frames, unseen, x, y, strict=True):
        view = footage.silhouette(frame, number)
        if view.width:
            columns, lines = (across - view.origin[0]).astype(int), (down - view.origin[1]).astype(int)
            inside = (columns >= 0) & (columns < view.width) & (lines >= 0) & (lines < len(view.bits))
            own &= ~(inside & view.mask[lines * inside, columns * inside]).any(axis=1)
        else:
            own[:] = False
    return unseen


def _hidden_pixels(footage: Footage, walker: Walker, number: int, frames: Ints) -> Bytes:
    """A picture with 1 round the heights at which the walker went unseen, wherever nobody is ever seen."""
    camera, half = footage.rig[number], (_HEIGHTS[1] - _HEIGHTS[0]) * 1.2
    missed, ever_seen = np.zeros((2, *camera.size[::-1]), np.uint8)
    for frame in frames:
        view = footage.silhouette(frame, number)
        ever_seen[view.window] |= view.mask
        for height in _HEIGHTS[_unseen(footage, walker, number, np.array([frame]))[0]]:
            missed |= _box(camera, walker, frame, height - half, height + half)
    never = cv2.morphologyEx(missed & (1 - ever_seen), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return np.asarray(never, np.uint8)


def _box(camera: Camera, walker: Walker, frame: int, low: float = -0.08, high: float = 1.05) -> Bytes:
    """A picture with 1 on the walker's screen between two heights."""
    corners = _screens(camera, walker, np.array([frame]), np.array([low, high]))[0][:, [0, -1]].reshape(4, 2)
    picture = np.zeros(camera.size[::-1], np.uint8)
    if np.all(np.abs(corners) < 1e5):
        cv2.fillConvexPoly(picture, corners[[0, 1, 3, 2]].round().astype(np.int32), (1,))
    return picture


def _completed(view: Silhouette, hidden: Bytes) -> Silhouette:
    if not view.width or not hidden.any():
        return view
    unknown = cv2.dilate(hidden, np.ones((_FRINGE, _FRINGE), np.uint8)) > 0
    mask = unknown.astype(np.uint8)
    mask[view.window] |= view.mask
    wider = replace(silhouette_of(mask), outline=view.outline, creases=view.creases)
    return wider.amended(wider.mask, unknown[wider.window])
