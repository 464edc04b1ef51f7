"""A video of all cameras side by side, with the fitted body drawn over each."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from av.video.reformatter import Colorspace

from ambulo.body import JOINTS, Motion
from ambulo.cameras import Camera, Rig
from ambulo.core.arrays import Bytes, Floats
from ambulo.core.series import is_known, usual_interval
from ambulo.core.work import Work
from ambulo.footage import Trial
from ambulo.footage.clock import nearest
from ambulo.footage.video import Clip
from ambulo.footage.writing import write_video
from ambulo.mocap.sampling import even_clock
from ambulo.views.overlays import posed_at, projected_links
from ambulo.views.skeleton import SIDE_COLOURS, bones, side_of

_LONGEST_SIDE = 1920  # pixels, of the whole picture
_FILL = 0.3  # the opacity of the body
_SHIFT = 4  # bits of a pixel's fraction in what OpenCV draws
_FARTHEST = 1e5  # pixels; a point beside the camera projects to no end


def write_film(path: Path, trial: Trial, rig: Rig, times: Floats, motions: Sequence[Motion], work: Work) -> None:
    """`rig` has the trial's cameras in the world of `motions`, and `times` is the clock that they share."""
    even, rate = even_clock(times)
    columns = math.ceil(math.sqrt(len(rig)))
    rows = math.ceil(len(rig) / columns)
    largest = np.max([clip.size for clip in trial.clips], axis=0)
    cell = _even(largest * min(1, _LONGEST_SIDE / max(largest * (columns, rows))))
    views = [
        _view(clip.scaled(_even(np.multiply(clip.size, min(np.divide(cell, clip.size))))), camera, trial, even, motions)
        for clip, camera in zip(trial.clips, rig, strict=True)
    ]

    def pictures() -> Iterator[Bytes]:
        for number in range(1, len(even) + 1):
            picture = np.zeros((rows * cell[1], columns * cell[0], 3), np.uint8)
            for index, tile in enumerate(work.map(next, views)):
                top, left = index // columns * cell[1], index % columns * cell[0]
                picture[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
            work.progress("Drawing", number, len(even))
            yield picture

    write_video(path, pictures(), rate)


def _even(size: Floats) -> tuple[int, int]:
    width, height = (max(2, 2 * int(side / 2 + 1e-6)) for side in size)
    return width, height


def _view(clip: Clip, camera: Camera, trial: Trial, times: Floats, motions: Sequence[Motion]) -> Iterator[Bytes]:
    """The camera's nearest picture at each of `times`, with the bodies as they were then; black where it has none."""
    stamps, frames = clip.times(trial.rate), clip.colour(Colorspace.ITU601)
    width, height = clip.size
    zoom = np.divide(clip.size, camera.size)
    number, planes = -1, None
    for time, wanted in zip(times, nearest(stamps, times), strict=True):
        while number < wanted:
            number, planes = next(frames, (len(stamps), None))
        picture = np.zeros((height, width, 3), np.uint8)
        if planes and number == wanted:
            packed = np.concatenate([plane.ravel() for plane in planes]).reshape(-1, width)
            cv2.cvtColor(packed, cv2.COLOR_YUV2RGB_I420, picture)
            for motion in motions:
                _draw(picture, camera, zoom, motion, float(stamps[wanted]))
        _label(picture, f"{camera.name.encode('ascii', 'replace').decode()}  {time:.2f} s")
        yield picture


def _draw(picture: Bytes, camera: Camera, zoom: Floats, motion: Motion, time: float) -> None:
    if np.abs(motion.times - time).min() > usual_interval(motion.times):
        return

    def fixed_point(pixels: Floats) -> Floats:
        return np.asarray(np.rint(((pixels + 0.5) * zoom - 0.5).clip(-_FARTHEST, _FARTHEST) * 2**_SHIFT), np.int32)

    if surface := motion.surface:
        centres, axes = (posed_at(motion.times, series, time) for series in (surface.centres, surface.axes))
        polygons = projected_links(camera, centres, axes, surface.links)
        depths = np.linalg.norm(centres[surface.links].mean(axis=1) - camera.position, axis=1)
        tinted = picture.copy()
        masks: dict[str, Bytes] = defaultdict(lambda: np.zeros(picture.shape[:2], np.uint8))
        for link in np.argsort(-depths):
            if is_known(polygons[link]).all():
                side, corners = side_of(surface.parts[link]), fixed_point(polygons[link])
                cv2.fillConvexPoly(tinted, corners, SIDE_COLOURS[side], shift=_SHIFT)
                cv2.fillConvexPoly(masks[side], corners, 1, shift=_SHIFT)
        cv2.addWeighted(tinted, _FILL, picture, 1 - _FILL, 0, picture)
        for side, mask in masks.items():
            rings, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
            cv2.drawContours(picture, rings, -1, SIDE_COLOURS[side], 1, cv2.LINE_AA)
    pixels = camera.project(posed_at(motion.times, motion.positions, time))
    joints = {name: fixed_point(pixel) for name, pixel in zip(JOINTS, pixels, strict=True) if is_known(pixel)}
    for part, first, second in bones(joints):
        ends = joints[first].tolist(), joints[second].tolist()
        cv2.line(picture, *ends, SIDE_COLOURS[side_of(part)], 1 if motion.surface else 2, cv2.LINE_AA, _SHIFT)


def _label(picture: Bytes, text: str) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)
    picture[: height + 12, : width + 12] //= 3
    cv2.putText(picture, text, (6, height + 5), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
