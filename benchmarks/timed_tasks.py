"""The rows of timings.py: each task as a command and as a Python call on one core, and any baseline."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import ezc3d
import h5py
import numpy as np
import timed_inputs as inputs
from costs import decode
from loops import RATE

import ambulo
from ambulo import Settings
from ambulo.pipeline.exporting import EXPORT_SUFFIXES
from ambulo.recognition import MATCHERS
from ambulo.tracking import TRACKERS

ONE = ambulo.Work(1)
_JOBS = ("--jobs", 1)
_SMALL_SWARM = {"particles": 100, "iterations": 10}


class Size(NamedTuple):
    count: int  # of the small input
    unit: str
    scales: tuple[int, ...] = (1, 10)


class Baseline(NamedTuple):
    name: str
    call: Callable[[Path], object]


class Task(NamedTuple):
    """`command` and `call` take the input and a new path for the output."""

    name: str
    size: Size
    source: inputs.Input
    command: Callable[[Path, Path], Sequence[object]]
    call: Callable[[Path, Path], object]
    baseline: Baseline | None = None
    warms_up: bool = True  # false where a run is so long that imports and loading kernels do not count


def _read_hdf5(path: Path) -> None:
    with h5py.File(path) as file:
        for dataset in file.values():
            dataset[()]


def _read_pictures(trial: Path) -> None:
    for path in trial.glob("videos/*/*"):
        cv2.imread(str(path))


FILM = Size(inputs.FILM_SECONDS * RATE, "frame sets")
MOCAP = Size(inputs.MOCAP_SECONDS * inputs.MOCAP_RATE, "frames")
WALKS = Size(inputs.PEOPLE * inputs.WALKS_EACH, "walks")
DECODING = Baseline("decoding", decode)
HDF5 = Baseline("h5py", _read_hdf5)


def _options(settings: dict[str, object]) -> list[object]:
    return [word for name, value in settings.items() for word in (f"--{name.replace('_', '-')}", value)]


def _analysis(name: str, size: Size, source: inputs.Input, baseline: Baseline | None = None, **settings) -> Task:
    return Task(
        name,
        size,
        source,
        lambda path, out: ("analyze", path, "--out", out, *_options(settings), *_JOBS),
        lambda path, out: ambulo.analyze(path, out, Settings(**settings), ONE),
        baseline,
    )


def _hull(name: str, source: inputs.Input, baseline: Baseline, **settings) -> Task:
    return Task(
        name,
        FILM,
        source,
        lambda path, out: ("hull", path, "--out", out / "hull.h5", *_options(settings), *_JOBS),
        lambda path, out: ambulo.carve_hull(path, out / "hull.h5", work=ONE, **settings),
        baseline,
    )


def _tracker(name: str) -> Task:
    if name in ("apso", "pso"):
        label = "analyze: tracker {}, {particles} particles, {iterations} iterations".format(name, **_SMALL_SWARM)
        return _analysis(label, FILM, inputs.masks, DECODING, tracker=name, **_SMALL_SWARM)
    if name == "contour":
        return _analysis(f"analyze: tracker {name}, videos", FILM, inputs.videos, DECODING)
    return _analysis(f"analyze: tracker {name}, voxel file", FILM, inputs.voxel_file, HDF5, tracker=name)


def _readers() -> Iterator[Task]:
    yield _hull("hull: read videos", inputs.videos, DECODING)
    yield _hull("hull: read masks", inputs.masks, DECODING)
    yield _hull("hull: read JPEG folders", inputs.pictures, Baseline("OpenCV", _read_pictures), rate=RATE)
    grids = Baseline("NumPy", lambda folder: [np.load(path).any() for path in folder.iterdir()])
    stated = {"tracker": "cylinders", "voxel_size": inputs.VOXEL_SIZE, "rate": RATE}
    yield _analysis("analyze: read voxel frames, cylinders", FILM, inputs.voxel_frames, grids, **stated)
    yield _analysis("analyze: read .c3d", MOCAP, inputs.markers, Baseline("ezc3d", lambda path: ezc3d.c3d(str(path))))
    for suffix in (".trc", ".bvh", ".amc"):
        yield _analysis(f"analyze: read {suffix}", MOCAP, inputs.exported(suffix))
    table = Baseline("NumPy", lambda path: np.loadtxt(path, delimiter=",", skiprows=1))
    yield _analysis("analyze: read .csv", MOCAP, inputs.exported(".csv"), table)
    yield _analysis("analyze: read a result folder", MOCAP, inputs.marker_result)


def _export(suffix: str) -> Task:
    of_footage = {".mp4": inputs.video_result, ".ply": inputs.voxel_file, ".glb": inputs.video_result}
    return Task(
        f"export: {suffix}",
        FILM if suffix in of_footage else MOCAP,
        of_footage.get(suffix, inputs.marker_result),
        lambda path, out: ("export", path, "--out", out / f"walk{suffix}", *_JOBS),
        lambda path, out: ambulo.export(path, out / f"walk{suffix}", work=ONE),
    )


def _matcher(name: str) -> Task:
    return Task(
        f"evaluate: matcher {name}, one split",
        WALKS,
        inputs.cohort,
        lambda path, out: ("evaluate", path / "roles.csv", "--out", out, "--method", name, *_JOBS),
        lambda path, out: ambulo.evaluate(path / "roles.csv", out, method=name, work=ONE),
    )


def _gallery_tasks() -> Iterator[Task]:
    def probe(gallery: Path) -> Path:
        return inputs.marker_result(gallery.parent, 1)

    def copied(gallery: Path, out: Path) -> Path:
        return Path(shutil.copy(gallery, out))

    yield Task(
        "enroll",
        WALKS,
        inputs.cohort,
        lambda path, out: ("enroll", out, "--manifest", path / "manifest.csv", "--consent", "Simulated", *_JOBS),
        lambda path, out: ambulo.enroll_manifest(out, path / "manifest.csv", consent="Simulated", work=ONE),
    )
    enrolled = (WALKS._replace(unit="enrolled"), inputs.gallery)
    yield Task(
        "identify",
        *enrolled,
        lambda path, out: ("identify", path, probe(path), *_JOBS),
        lambda path, out: ambulo.identify(path, probe(path), work=ONE),
    )
    yield Task(
        "verify",
        *enrolled,
        lambda path, out: ("verify", path, probe(path), "--person", "0", *_JOBS),
        lambda path, out: ambulo.verify(path, probe(path), person="0", work=ONE),
    )
    yield Task("people", *enrolled, lambda path, out: ("people", path), lambda path, out: ambulo.people(path))
    yield Task(
        "forget",
        *enrolled,
        lambda path, out: ("forget", copied(path, out), "--person", "0"),
        lambda path, out: ambulo.forget(copied(path, out), person="0"),
    )


def _other_commands() -> Iterator[Task]:
    yield Task(
        "check",
        FILM,
        inputs.videos,
        lambda path, out: ("check", path, *_JOBS),
        lambda path, out: ambulo.check(path, work=ONE),
        DECODING,
    )
    yield Task(
        "pool",
        WALKS,
        inputs.cohort,
        lambda path, out: ("pool", path, "--out", out, *_JOBS),
        lambda path, out: ambulo.pool(path, out, work=ONE),
    )
    yield Task(
        "compare",
        MOCAP,
        inputs.marker_result,
        lambda path, out: ("compare", path, inputs.marker_result(path.parent, 1), "--out", out, *_JOBS),
        lambda path, out: ambulo.compare(path, inputs.marker_result(path.parent, 1), out, work=ONE),
    )
    yield Task(
        "calibrate: read a file",
        Size(inputs.CAMERAS, "cameras"),
        inputs.rig_file,
        lambda path, out: ("calibrate", path, "--out", out / "calibration.toml"),
        lambda path, out: ambulo.convert_calibration(path, out / "calibration.toml"),
    )
    yield Task(
        "board",
        Size(1, "sheet", (1,)),
        inputs.nothing,
        lambda path, out: ("board", "--out", out / "board.pdf"),
        lambda path, out: ambulo.print_board(out / "board.pdf"),
    )


def _long_commands() -> Iterator[Task]:
    """At one size only, since their parts have rows of their own."""
    yield Task(
        "demo",
        Size(5, "walks", (1,)),
        inputs.nothing,
        lambda path, out: ("demo", "--out", out, *_JOBS),
        lambda path, out: ambulo.demo(out, ONE),
    )
    yield Task(
        "study thesis",
        Size(4, "walks", (1,)),
        inputs.filmed_cohort,
        lambda path, out: ("study", "thesis", path / "manifest.csv", "--out", out, "--voxel-size", 0.02, *_JOBS),
        lambda path, out: ambulo.study_thesis(path / "manifest.csv", out, settings=Settings(voxel_size=0.02), work=ONE),
    )
    yield Task(
        "study paper: identification",
        WALKS._replace(scales=(1,)),
        inputs.cohort,
        lambda path, out: ("study", "paper", path / "manifest.csv", "--out", out, *_JOBS),
        lambda path, out: ambulo.study_paper(path / "manifest.csv", out, work=ONE),
    )
    yield Task(
        "calibrate: board videos",
        Size(inputs.CAMERAS, "cameras", (1,)),
        inputs.board_videos,
        lambda path, out: ("calibrate", path, "--board", inputs.BOARD, "--out", out / "calibration.toml", *_JOBS),
        lambda path, out: ambulo.calibrate(path, out / "calibration.toml", board=inputs.BOARD, work=ONE),
    )


TASKS = [  # the longest first, so that the cores finish together
    *(task._replace(warms_up=False) for task in _long_commands()),
    *map(_tracker, TRACKERS),
    *_readers(),
    *(_export(suffix) for suffix in EXPORT_SUFFIXES if suffix != ".asf"),  # which is written with .amc
    *map(_matcher, MATCHERS),
    *_gallery_tasks(),
    *_other_commands(),
]
