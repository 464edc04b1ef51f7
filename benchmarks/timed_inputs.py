"""The simulated inputs of timings.py. Each is made on first use, at a `scale` of 1 or 10, and kept in a folder."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path

import av
import calibration
import cv2
import ezc3d
import numpy as np
from loops import RATE, Loop, filmed, repeated

import ambulo
from ambulo.calibration.board import parse_board
from ambulo.cameras import calibration_text
from ambulo.core.files import atomic_path
from ambulo.pipeline.results import result_files
from ambulo.simulation import FilmOptions, Walk, WalkOptions, film, make_person, make_rig

Input = Callable[[Path, int], Path]  # given the folder and the scale

FILM_SECONDS, MOCAP_SECONDS, MOCAP_RATE = 2, 5, 100
PEOPLE, WALKS_EACH, CAMERAS = 4, 3, 4
VOXEL_SIZE = 0.02
BOARD = calibration.CHESSBOARD
_RIG = make_rig(CAMERAS, size=(960, 540))


def kept(suffix: str = "") -> Callable[[Callable[[Path, Path, int], object]], Input]:
    """Turns `build(path, folder, scale)` into an input that is built only if it is not there yet."""

    def decorate(build: Callable[[Path, Path, int], object]) -> Input:
        @wraps(build)
        def made(folder: Path, scale: int) -> Path:
            if not (path := folder / f"{build.__name__}-{scale}{suffix}").exists():
                with atomic_path(path) as draft:
                    build(draft, folder, scale)
            return path

        return made

    return decorate


def videos(folder: Path, scale: int) -> Path:
    short = filmed(Loop(4), folder / "4x540p-loop", _RIG)
    return repeated(short, folder / f"videos-{scale}", FILM_SECONDS * scale)


def masks(folder: Path, scale: int) -> Path:
    short = filmed(Loop(4), folder / "4x540p-loop-masks", _RIG, output="masks")
    return repeated(short, folder / f"masks-{scale}", FILM_SECONDS * scale)


@kept()
def pictures(path: Path, folder: Path, scale: int) -> None:
    shutil.copytree(videos(folder, scale), path)
    for video in list(path.glob("videos/*")):
        video.with_suffix("").mkdir()
        with av.open(video) as container:
            for number, frame in enumerate(container.decode(video=0)):
                cv2.imwrite(str(video.with_suffix("") / f"{number:04}.jpg"), frame.to_ndarray(format="bgr24"))
        video.unlink()


@kept(".h5")
def voxel_file(path: Path, folder: Path, scale: int) -> None:
    ambulo.carve_hull(masks(folder, scale), path, voxel_size=VOXEL_SIZE)


@kept()
def voxel_frames(path: Path, folder: Path, scale: int) -> None:
    path.mkdir()
    hull = ambulo.carve_hull(masks(folder, scale), voxel_size=VOXEL_SIZE)
    for frame in range(len(hull.times)):
        grid = np.zeros((100, 100, 110), np.bool_)
        grid[tuple((hull.points(frame) / VOXEL_SIZE + (50, 50, 0)).astype(int).T)] = True
        np.save(path / f"{frame:04}.npy", grid)


def _result(source: Path, path: Path) -> None:
    (outcome,) = ambulo.analyze(source, path.parent / "results")
    if outcome.error:
        raise outcome.error
    outcome.value.rename(path)


@kept()
def video_result(path: Path, folder: Path, scale: int) -> None:
    _result(videos(folder, scale), path)


def _mocap_walk(scale: int) -> ambulo.Motion:
    return Walk(make_person(3), WalkOptions(duration=MOCAP_SECONDS * scale, rate=MOCAP_RATE)).motion


@kept(".c3d")
def markers(path: Path, folder: Path, scale: int) -> None:
    """39 markers, as another program writes them."""
    points, file = ambulo.virtual_markers(_mocap_walk(scale)), ezc3d.c3d()
    for name, value in {"RATE": [MOCAP_RATE], "LABELS": list(points), "UNITS": ["mm"]}.items():
        file["parameters"]["POINT"][name]["value"] = value
    file["data"]["points"] = 1000 * np.transpose(list(points.values()), (2, 0, 1))
    file.write(str(path))


@kept()
def marker_result(path: Path, folder: Path, scale: int) -> None:
    _result(markers(folder, scale), path)


def exported(suffix: str) -> Input:
    def made(folder: Path, scale: int) -> Path:
        if not (path := folder / f"joints-{scale}{suffix}").exists():
            ambulo.export(_mocap_walk(scale), path)
        return path

    return made


@kept()
def cohort(path: Path, folder: Path, scale: int) -> None:
    """Result folders with true joints, and manifests. They share one hull's measures, with noise to part them."""
    measured, rows, roles = ambulo.load_walk(video_result(folder, 10)), ["trial,person"], ["role"]
    options = WalkOptions(duration=measured.measures["cycle"][-1] + 1, rate=RATE)
    for person, occasion in np.ndindex(PEOPLE * scale, WALKS_EACH):
        name, random = f"{person}-{occasion}", np.random.default_rng([person, occasion])
        whole = Walk(make_person(person), options, seed=occasion)
        motion = whole.motion_at(whole.motion.times[-4 * RATE :])
        noisy = {key: (own * random.normal(1, 0.01)).astype(own.dtype) for key, own in measured.measures.items()}
        hull = noisy | {key: measured.measures[key] for key in ("cycle", "hip_centre")}
        origin, gait = replace(measured.origin, fingerprint=name), ambulo.analyze_gait(motion)
        (path / name).mkdir(parents=True)
        walk = ambulo.Walk(name, path / name, origin, measured.settings, motion, gait, measures=hull)
        for file, content in result_files(walk).items():
            (path / name / file).write_bytes(content)
        rows.append(f"{name},{person}")
        roles.append("gallery" if occasion else "probe")
    (path / "manifest.csv").write_text("\n".join(rows))
    (path / "roles.csv").write_text("\n".join(map(",".join, zip(rows, roles, strict=True))))


@kept(".sqlite")
def gallery(path: Path, folder: Path, scale: int) -> None:
    ambulo.enroll_manifest(path, cohort(folder, scale) / "manifest.csv", consent="Simulated")


@kept()
def filmed_cohort(path: Path, folder: Path, scale: int) -> None:
    """The masks of two walks each of two people."""
    rows = ["trial,person"]
    for person, occasion in np.ndindex(2, 2):
        walk = Walk(make_person(person), WalkOptions(duration=2.6, heading=occasion), seed=occasion)
        film(walk, path / f"{person}-{occasion}", options=FilmOptions(output="masks"))
        rows.append(f"{person}-{occasion},{person}")
    (path / "manifest.csv").write_text("\n".join(rows))


@kept(".toml")
def rig_file(path: Path, folder: Path, scale: int) -> None:
    path.write_text(calibration_text(make_rig(CAMERAS * scale)))


@kept()
def board_videos(path: Path, folder: Path, scale: int) -> None:
    rig = make_rig(CAMERAS, size=calibration.SIZE, distance=4.5, field=3.2)
    calibration.film(path, rig, parse_board(BOARD), None)


def nothing(folder: Path, scale: int) -> Path:
    return folder
