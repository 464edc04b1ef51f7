"""Recordings of any length for the price of a short one: a stretch of treadmill walking that ends as it begins."""

import shutil
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from costs import recordings

from ambulo.cameras import Rig
from ambulo.core.arrays import Floats
from ambulo.core.files import atomic_path
from ambulo.simulation import FilmOptions, Walk, WalkOptions, film, make_person

RATE = 25
_SEARCHED = WalkOptions(duration=60, rate=RATE, treadmill=True)


class Loop(Walk):
    """Repeats the stretch of `strides` strides whose ends are most alike. `motion_at` gives the truth at any time."""

    def __init__(self, strides: int, person: int = 3) -> None:
        whole = Walk(make_person(person), _SEARCHED)
        poses = whole.motion.positions.reshape(len(whole.motion.times), -1)
        usual = round(strides * RATE * np.mean([stride.end - stride.start for stride in whole.strides]))
        jumps = {n: np.abs(poses[n:] - poses[:-n]).max(axis=1)[: -2 * RATE] for n in (usual - 1, usual, usual + 1)}
        self.frames = min(jumps, key=lambda n: jumps[n].min())
        self.period, self._start = self.frames / RATE, jumps[self.frames].argmin() / RATE
        self.own_strides = [stride for stride in whole.strides if 0 <= stride.start - self._start < self.period]
        belt_speed = sum(own.stride_length for own in whole.strides) / sum(own.end - own.start for own in whole.strides)
        self.stride_length = belt_speed * self.period / strides  # the mean, since the walker ends where they began
        super().__init__(whole.person, _SEARCHED)
        self.options = replace(_SEARCHED, duration=self.period)

    def segments_at(self, times: Floats) -> dict:
        return super().segments_at(self._start + (times + 1e-6) % self.period)

    def count_strides(self, seconds: float) -> int:
        """The strides of both feet that lie whole within a recording."""
        return sum(int((seconds - (stride.end - self._start)) // self.period) + 1 for stride in self.own_strides)


def filmed(walk: Walk, folder: Path, rig: Rig, **options: str) -> Path:
    """A trial that is filmed only if it is not there yet."""
    look = FilmOptions(rate=RATE, calibration_error=1, quantiser=27, **options)
    return folder if folder.exists() else film(walk, folder, rig, look)


def repeated(trial: Path, folder: Path, seconds: float) -> Path:
    """A trial that shows `trial` over and over, made of the same packets."""
    if not folder.exists():
        with atomic_path(folder) as draft:
            shutil.copytree(trial, draft)
            for video in recordings(trial):
                _repeat_packets(video, draft / video.relative_to(trial), round(seconds * RATE))
    return folder


def _repeat_packets(source: Path, target: Path, count: int) -> None:
    """The simulator's videos begin with a key frame, and hold their frames in order."""
    with av.open(source) as short, av.open(target, "w") as long:
        stream, unit = long.add_stream_from_template(short.streams.video[0]), short.streams.video[0].time_base
        packets = [(bytes(packet), packet.is_keyframe) for packet in short.demux(video=0) if packet.size]
        step = round(1 / (RATE * unit))
        for number in range(count):
            content, is_keyframe = packets[number % len(packets)]
            packet = av.Packet(content)
            packet.stream, packet.time_base, packet.is_keyframe = stream, unit, is_keyframe
            packet.pts, packet.dts, packet.duration = number * step, number * step, step
            long.mux(packet)
