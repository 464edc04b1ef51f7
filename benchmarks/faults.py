"""Print how far a trial with a fault comes out from the sound one, with no option given, as Markdown.

python benchmarks/faults.py SUITE [--trials GLOB] [--faults NAME...]

Each fault is made in a copy of each trial of a walkbench suite with colour video. It strikes the first trial's first
camera, the second trial's second, and so on. Each trial's figures and notes go to the standard error.
"""

import argparse
import math
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from costs import print_header, print_row, recordings
from gait_accuracy import matched

from ambulo import AmbuloError, Gait, Work, load_walk
from ambulo.body import SIDES
from ambulo.cameras import Rig, calibration_text, read_calibration
from ambulo.core.series import sample
from ambulo.footage.writing import write_video
from ambulo.simulation.rig import in_world, knocked

ONE_CORE = Work(1)
KNOCK = 3  # degrees
LATE = 3  # frames


def recalibrate(trial: Path, change: Callable[[Rig], Rig]) -> None:
    file = trial / "calibration.toml"
    file.write_text(calibration_text(change(read_calibration(file))), encoding="utf-8")


def millimetres_and_y_up(trial: Path, camera: int) -> None:
    recalibrate(trial, partial(in_world, degrees=(-90, 0, 0), scale=1000))


def knock(trial: Path, camera: int, degrees: tuple[float, float, float]) -> None:
    recalibrate(trial, partial(knocked, number=camera, degrees=degrees))


def swap_names(trial: Path, camera: int, apart: int) -> None:
    """The backgrounds keep theirs."""
    videos = recordings(trial)
    one, other = videos[camera], videos[(camera + apart) % len(videos)]
    spare = one.rename(trial / "spare")
    other.rename(one)
    spare.rename(other)


def rewrite(trial: Path, camera: int, change: Callable[[np.ndarray], np.ndarray] = np.asarray, skip: int = 0) -> None:
    """Compress one video again, with its RGB pictures changed or its first ones dropped. Its times start at 0."""
    video = recordings(trial)[camera]
    with av.open(video) as source:
        pictures = (change(frame.to_ndarray(format="rgb24")) for frame in islice(source.decode(video=0), skip, None))
        write_video(video, pictures, float(source.streams.video[0].average_rate))


def halved(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def tag(trial: Path, camera: int) -> None:
    """Have one video ask to be turned anticlockwise by a right angle. Its pictures stay as they are."""
    video = recordings(trial)[camera]
    untagged = video.rename(trial / video.name)
    with av.open(untagged) as source, av.open(video, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(90)
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    untagged.unlink()


def store_sideways(trial: Path, camera: int) -> None:
    """As a phone does: the tag sets the pictures upright."""
    rewrite(trial, camera, partial(cv2.rotate, rotateCode=cv2.ROTATE_90_CLOCKWISE))
    tag(trial, camera)


def remove_background(trial: Path, camera: int) -> None:
    shutil.rmtree(trial / "background")


FAULTS = {
    "rewritten": ("None: one video compressed again", rewrite),
    "world": ("Millimetres and Y up", millimetres_and_y_up),
    "swap": ("Two neighbours' videos swapped", partial(swap_names, apart=1)),
    "far-swap": ("Two videos swapped, two cameras apart", partial(swap_names, apart=2)),
    "late": (f"One camera starts {LATE} frames late", partial(rewrite, skip=LATE)),
    "sideways": ("One video stored on its side, and set upright by its tag", store_sideways),
    "tag": ("One upright video turned on its side by its tag", tag),
    "half": ("One video at half size", partial(rewrite, change=halved)),
    "background": ("No background", remove_background),
    "tilt": (f"One camera tilted by {KNOCK}°", partial(knock, degrees=(KNOCK, 0, 0))),
    "pan": (f"One camera panned by {KNOCK}°", partial(knock, degrees=(0, KNOCK, 0))),
    "roll": (f"One camera rolled by {KNOCK}°", partial(knock, degrees=(0, 0, KNOCK))),
}


class Difference(NamedTuple):
    """From the sound trial. A trial that is refused has no strides."""

    strides: int = 0  # of the sound trial's, that are measured again
    stride_length: float = math.nan  # millimetres, of the worst stride
    knee: float = math.nan  # degrees RMS, of the worse knee


def difference(gait: Gait, sound: Gait) -> Difference:
    pairs = matched(gait, sound, ["stride_length"])
    lengths = np.abs([stride.measure("stride_length") - own["stride_length"] for stride, own in pairs])
    knees = [f"{side}_knee_flexion" for side in SIDES]
    gaps = [sample(gait.times, gait.angles[knee], sound.times) - sound.angles[knee] for knee in knees]
    knee = np.sqrt(np.nanmean(np.square(gaps), axis=1)).max()
    return Difference(np.isfinite(lengths).sum(), 1000 * np.fmax.reduce(lengths, initial=np.nan), np.degrees(knee))


def with_fault(trial: Path, fault: str, camera: int, sound: Gait) -> Difference:
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(trial, Path(folder, trial.name))
        FAULTS[fault][1](copy, camera)
        try:
            walk = load_walk(copy, work=ONE_CORE)
        except AmbuloError as error:
            found, notes = Difference(), [f"Refused: {error}"]
        else:
            found, notes = difference(walk.gait, sound), walk.motion.notes
    figures = "{} strides, {:.1f} mm, {:.2f}°.".format(*found)
    print(f"{trial.name}, {fault}: {figures}", *notes, file=sys.stderr)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--trials", default="*", help="a glob over the trials' names")
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS))
    options = parser.parse_args()
    trials = sorted(options.suite.glob(f"trials/{options.trials}"))
    if not trials:
        parser.error(f"{options.suite / 'trials'} holds nothing that matches {options.trials}")
    sound = {trial: load_walk(trial, work=ONE_CORE).gait for trial in trials}
    total = sum(math.isfinite(stride.measure("stride_length")) for gait in sound.values() for stride in gait.strides)
    print_header("Fault", "Strides found again", "Stride length (mm)", "Knee flexion, RMS (°)")
    for fault in options.faults:
        found = [with_fault(own, fault, n % len(recordings(own)), sound[own]) for n, own in enumerate(trials)]
        strides, lengths, knees = zip(*found, strict=True)
        print_row((FAULTS[fault][0], f"{sum(strides)} of {total}", f"{np.max(lengths):.1f}", f"{np.max(knees):.2f}"))
    print(f"\n{len(trials)} trials, in {time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
