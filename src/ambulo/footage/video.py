"""Clips: a video, a picture or a folder of numbered pictures, with each frame's own time."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, Colorspace

from ambulo.core.arrays import Bytes, Floats
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_FRAME_RATE, MAX_FRAMES, MAX_PICTURE_SIDE
from ambulo.core.numbering import frame_numbers, in_order

PICTURE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})
BLACK, GREY = 16, 128  # the luma of black, and the chroma of grey, in the planes that a clip gives

# Only plain media: a playlist in disguise would make FFmpeg open other files, or the network.
_CONTAINERS = (
    "mov,matroska,avi,mpegts,mpeg,asf,flv,mxf,nut,ogg,dv,h264,hevc,mjpeg,yuv4mpegpipe,gif,apng,"
    "image2,bmp_pipe,jpeg_pipe,pgm_pipe,png_pipe,ppm_pipe,tiff_pipe,webp_pipe"
)
_INDEXED = ("mov", "matroska")
_REORDERED = 16  # frames by which a codec may store a picture out of order
_SHORTFALL = 5  # frames; containers differ by a few in how they count a duration
_CAPTURE_RATE = "com.android.capture.fps"  # the tag in which a phone records how fast it filmed
_SLOWED = 1.5  # times; a rate that differs less from the capture rate is that of a phone short of light
_GLANCE = 48  # pixels along each side
_OPEN_OPTIONS = {"format_whitelist": _CONTAINERS, "pattern_type": "none"}
# FFmpeg decodes a frame to learn about a stream, unless told not to. These containers' headers say all that is needed.
_SELF_DESCRIBED, _NO_PROBE = {".m4v", ".mov", ".mp4"}, {"skip_frame": "all"}


class UnusableClipError(InputError):
    """A clip that decodes, but gives no silhouettes. The rest of its trial may do without it."""


class Planes(NamedTuple):
    """A colour picture as decoders give it: limited-range YCbCr with half-size chroma."""

    luma: Bytes
    blue: Bytes
    red: Bytes


@dataclass(frozen=True, eq=False)
class Clip:
    path: Path
    files: tuple[Path, ...]
    stamps: Floats  # (frames,) the file's own timestamps, seconds; NaN for pictures
    size: tuple[int, int]  # width and height, once turned upright
    colorspace: Colorspace
    frames_are_stamped: bool  # AVI stamps its packets, which are not in the order in which frames are shown
    glance: Bytes  # the first picture's brightness, shrunk to a small square
    tagged_turns: int = 0  # right angles, anticlockwise, by which the file asks to be turned
    capture_rate: float | None = None  # frames a second, where the file says that it plays slower than it was filmed
    turns: int = 0  # right angles by which pictures are turned beyond the tag's
    scaled_from: tuple[int, int] | None = None  # the upright size in the file, where pictures are scaled to `size`
    delay: float = 0.0  # seconds that are added to its times
    excerpt: range | None = None  # the numbers of the only frames that are given

    @property
    def numbers(self) -> range:
        return range(len(self.stamps)) if self.excerpt is None else self.excerpt

    def turned(self, turns: int) -> "Clip":
        """The clip with its pictures turned anticlockwise by so many right angles."""
        size, scaled_from = _turned_size(self.size, turns), self.scaled_from and _turned_size(self.scaled_from, turns)
        glance = np.rot90(self.glance, turns)
        return replace(self, size=size, scaled_from=scaled_from, glance=glance, turns=(self.turns + turns) % 4)

    def scaled(self, size: tuple[int, int]) -> "Clip":
        return self if size == self.size else replace(self, size=size, scaled_from=self.scaled_from or self.size)

    def times(self, rate: float | None) -> Floats:
        """Each frame's time. A stated rate overrules the file, as slow motion stores its playback rate."""
        return self._own_times(rate or self.capture_rate) + self.delay

    def _own_times(self, rate: float | None) -> Floats:
        if np.isnan(self.stamps).any():
            if rate is None:
                raise InputError(self.path, "stores no frame rate; state it with --rate")
            return (frame_numbers(self.files) if len(self.files) > 1 else np.arange(len(self.stamps))) / rate
        if rate is None or len(self.stamps) < 2:
            return self.stamps
        steps = np.diff(self.stamps)
        usual = steps[steps < 1.5 * np.median(steps)].mean()  # a mean, because containers round their stamps
        return np.asarray(self.stamps / (usual * rate))

    def colour(self, colorspace: Colorspace, *, hasty: bool = False) -> Iterator[tuple[int, Planes]]:
        """Each frame's number and picture. Pictures stored as RGB are converted with `colorspace`.

        `hasty` leaves the seams of the codec's blocks unsmoothed in those frames from which no other is predicted.
        """
        for number, frame in self._frames(hasty):
            turns = _tagged_turns(frame) + self.turns
            width, height = _turned_size(self.size, turns)
            if frame.format.name != "yuv420p" or frame.color_range == ColorRange.JPEG or self.scaled_from:
                target = {"dst_colorspace": colorspace, "dst_color_range": ColorRange.MPEG}
                yield number, Planes(*_planes(frame.reformat(width, height, "yuv420p", **target), turns))
            else:
                yield number, Planes(*_planes(frame, turns))

    def grey(self) -> Iterator[tuple[int, Bytes]]:
        for number, frame in self._frames():
            yield number, _planes(frame.reformat(format="gray"), _tagged_turns(frame) + self.turns)[0]

    def _frames(self, hasty: bool = False) -> Iterator[tuple[int, av.VideoFrame]]:
        """A frame that the decoder had to patch up is left out."""
        number, sound, expected = -1, False, _turned_size(self.scaled_from or self.size, self.turns)
        skipped = self.numbers.start if len(self.files) > 1 else 0
        number += skipped
        for file in self.files[skipped:]:
            with _opened(file) as container:
                if hasty:
                    container.streams.video[0].codec_context.options = {"skip_loop_filter": "noref"}
                self._seek(container)
                for frame in container.decode(video=0):
                    if (size := _upright_size(frame)) != expected:
                        raise InputError(file, f"changes its picture size from {by(expected)} to {by(size)}")
                    number = self._number_of(frame, after=number)
                    if sound and self.excerpt and number >= self.excerpt.stop:
                        return
                    if number >= self.numbers.start and not frame.is_corrupt:
                        sound = True
                        yield number, frame
        if not sound:
            raise InputError(self.path, "is damaged: none of its frames can be decoded")

    def _seek(self, container: InputContainer) -> None:
        """Jump to a key frame before the excerpt. Containers without an index would land just anywhere."""
        stream, first = container.streams.video[0], self.numbers.start - _REORDERED
        if first > 0 and self.frames_are_stamped and stream.time_base and container.format.name.startswith(_INDEXED):
            container.seek(round(self.stamps[first] / stream.time_base), stream=stream)

    def _number_of(self, frame: av.VideoFrame, after: int) -> int:
        """The next number, unless the frame's stamp shows that the decoder skipped some."""
        if frame.time is None or not self.frames_are_stamped:
            return after + 1
        return max(after + 1, int(self.stamps.searchsorted(frame.time - 1e-6)))


def open_clip(path: Path) -> Clip:
    """Read a clip's size and timestamps, which takes decoding one frame."""
    files = _numbered_pictures(path) if path.is_dir() else (path,)
    with _opened(files[0]) as container:
        is_avi = container.format.name == "avi"
        first, stamps = _scan(files[0], container, is_avi)
        capture_rate = _capture_rate(container.metadata.get(_CAPTURE_RATE, ""), stamps)
    if files[0].suffix.lower() in PICTURE_SUFFIXES:
        stamps = np.full(len(files), np.nan)
    elif len(stamps) > 1 and np.median(np.diff(stamps)) < 1 / MAX_FRAME_RATE:
        raise InputError(path, f"has timestamps that claim more than {MAX_FRAME_RATE:,} frames a second")
    colorspace = Colorspace.ITU709 if first.colorspace == Colorspace.ITU709 else Colorspace.ITU601
    stamped, turns = not (is_avi or np.isnan(stamps).any()), _tagged_turns(first)
    return Clip(path, files, stamps, _upright_size(first), colorspace, stamped, _glance(first), turns, capture_rate)


def _capture_rate(tag: str, stamps: Floats) -> float | None:
    rate = float(tag) if re.fullmatch(r"\d+(\.\d*)?", tag) else 0.0
    slowed = len(stamps) > 1 and rate <= MAX_FRAME_RATE and rate * np.median(np.diff(stamps)) > _SLOWED
    return rate if slowed else None


def _glance(frame: av.VideoFrame) -> Bytes:
    plain = frame if frame.format.name == "yuv420p" else frame.reformat(format="gray")
    step = max(min(frame.width, frame.height) // (4 * _GLANCE), 1)
    luma = np.ascontiguousarray(_planes(plain, _tagged_turns(frame))[0][step // 2 :: step, step // 2 :: step])
    return np.asarray(cv2.resize(luma, (_GLANCE, _GLANCE), interpolation=cv2.INTER_AREA), np.uint8)


def by(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"


def pictures_in(folder: Path) -> list[Path]:
    return [file for file in folder.iterdir() if file.suffix.lower() in PICTURE_SUFFIXES and file.name[0] != "."]


def _numbered_pictures(folder: Path) -> tuple[Path, ...]:
    files = pictures_in(folder)
    if not files:
        raise InputError(folder, "holds no pictures")
    return tuple(in_order(files))


def _scan(path: Path, container: InputContainer, is_avi: bool) -> tuple[av.VideoFrame, Floats]:
    """A file's first frame, and the sorted timestamps of all."""
    stream = container.streams.video[0]
    first, ticks, end = None, [], -math.inf
    for packet in container.demux(stream):
        first = first or _decoded_at_once(packet, stream.codec_context)
        if packet.size and not packet.is_discard:
            tick = packet.dts if packet.pts is None or is_avi else packet.pts
            ticks.append(math.nan if tick is None else tick)
            end = max(end, ticks[-1] + (packet.duration or 0))
            if len(ticks) > MAX_FRAMES:
                raise InputError(path, f"has more than the {MAX_FRAMES:,} frames that a recording may have")
    if first is None:
        raise InputError(path, "holds no frame that can be decoded")
    unit = float(stream.time_base or math.nan)
    stated = _stated_end(container, is_avi, unit)
    if len(ticks) > 1 and stated - end * unit > _SHORTFALL * (end - ticks[0]) * unit / len(ticks):
        cause = f"is cut short: it ends at {end * unit:.2f} s, but its header says {stated:.2f} s"
        raise InputError(path, f"{cause}; copy it again")
    return first, np.sort(np.array(ticks, np.float64)) * unit


def _decoded_at_once(packet: "av.Packet[av.VideoStream]", decoder: av.VideoCodecContext) -> av.VideoFrame | None:
    """The next frame. A decoder would hold a key frame back until it has decoded those that follow."""
    frames = decoder.decode(packet)
    if not frames and packet.is_keyframe and not packet.is_discard:
        frames = decoder.decode(None)
        decoder.flush_buffers()
    return next(iter(frames), None)


def _stated_end(container: InputContainer, is_avi: bool, unit: float) -> float:
    """When the video should end, in seconds; NaN if the file does not say."""
    stream = container.streams.video[0]
    if is_avi:
        return stream.frames * unit
    if stream.duration:
        return ((stream.start_time or 0) + stream.duration) * unit
    # Matroska times only the whole file, in which the sound may outlast the pictures.
    return container.duration / av.time_base if container.duration and len(container.streams) == 1 else math.nan


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    if not path.is_file():
        raise InputError(path, "is a link to nothing, or no ordinary file")
    if not path.stat().st_size:
        raise InputError(path, "is empty: it has 0 bytes")
    try:
        options = _OPEN_OPTIONS | (_NO_PROBE if path.suffix.lower() in _SELF_DESCRIBED else {})
        with av.open(str(path.absolute()), options=options) as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise InputError(path, "holds no video that can be decoded")
            decoder = container.streams.video[0].codec_context
            if max(decoder.width, decoder.height) > MAX_PICTURE_SIDE:
                raise InputError(path, f"has pictures with a side of more than {MAX_PICTURE_SIDE:,} pixels")
            decoder.thread_count = 1  # cameras are decoded side by side, within the caller's share of cores
            yield container
    except av.FFmpegError as error:
        cause = "it is damaged, cut short or of another kind" if isinstance(error, ValueError) else error.strerror
        raise InputError(path, f"cannot be read as a video or a picture: {cause}") from error


def _tagged_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def _turned_size(size: tuple[int, int], turns: int) -> tuple[int, int]:
    return (size[1], size[0]) if turns % 2 else size


def _upright_size(frame: av.VideoFrame) -> tuple[int, int]:
    return _turned_size((frame.width, frame.height), _tagged_turns(frame))


def _planes(frame: av.VideoFrame, turns: int) -> list[Bytes]:
    rows = [np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1) for plane in frame.planes]
    planes = [padded[:, : plane.width] for padded, plane in zip(rows, frame.planes, strict=True)]
    return [np.rot90(plane, turns) for plane in planes] if turns % 4 else planes
