"""Print what damage costs the default tracker and matcher on a walkbench `tunnel12` suite, as Markdown.

python benchmarks/damage.py SUITE --cache FOLDER [--people N] [--takes abc] [--conditions NAME...]

Voxels are damaged as in `ambulo study thesis`: one cycle of every walk, at the same heights, and each walk is matched
against all others outside its group. Faults of the cameras strike the probes' files, and the gallery stays sound.
The cache keeps each walk's joints, so a run resumes and a new matcher needs no tracking. Empty it for a new tracker.
"""

import argparse
import hashlib
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path

import av
import numpy as np

from ambulo import AmbuloError, Work, analyze_gait
from ambulo.body import SIDES, Motion
from ambulo.core.errors import UnusableWalkError
from ambulo.hull.layers import Layers
from ambulo.hull.period import find_cycle
from ambulo.hull.voxels import united
from ambulo.pipeline.inputs import find_origin, observe
from ambulo.pipeline.manifest import ManifestRow, read_manifest
from ambulo.pipeline.native import native_code
from ambulo.pipeline.settings import Settings
from ambulo.recognition import DEFAULT_METHOD, MATCHERS, Entry, Sample
from ambulo.recognition.evaluation import closed_set_figures
from ambulo.recognition.protocols import GALLERY_PROBE, LEAVE_ONE_OUT, make_splits
from ambulo.studies.cache import Cache
from ambulo.studies.thesis.trial import DAMAGE, DAMAGE_HEIGHTS, DAMAGED_MARGIN, damage_seed, the_walker
from ambulo.tracking import Observations

ONE_CORE, SETTINGS, MATCHER = Work(1), Settings(), MATCHERS[DEFAULT_METHOD]
LOST_SHARE = 0.05
KEPT = ("times", "positions", "uncertainty", "interpolated")  # of a motion, beside its shape
SCORED = [f"{side}_{part}" for side in SIDES for part in ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")]


def rewrite(file: Path, lost: Sequence[int] = (), *, blank: bool = False) -> None:
    """Drop some of a mask video's frames, or blacken all. The others keep their timestamps."""
    with av.open(file) as source:
        rate, frames = source.streams.video[0].average_rate, list(source.decode(video=0))
    with av.open(file, "w") as target:
        stream = target.add_stream("ffv1", rate, width=frames[0].width, height=frames[0].height, pix_fmt="gray")
        stream.codec_context.thread_count = 1
        for number in np.setdiff1d(np.arange(len(frames)), lost).tolist():
            frame = av.VideoFrame.from_ndarray(frames[number].to_ndarray() * np.uint8(not blank), format="gray")
            frame.pts = number
            target.mux(stream.encode(frame))
        target.mux(stream.encode())


def blank_camera(files: list[Path], frames: int, random: np.random.Generator) -> None:
    rewrite(files[random.integers(len(files))], blank=True)


def lose_frames(files: list[Path], frames: int, random: np.random.Generator, *, together: bool) -> None:
    draws = [random.choice(frames, round(LOST_SHARE * frames), replace=False) for _ in files]
    for file, own in zip(files, draws, strict=True):
        rewrite(file, draws[0] if together else own)


FAULTS = {
    "clean": lambda *_: None,
    "blank-camera": blank_camera,
    "lost-pictures": partial(lose_frames, together=False),
    "lost-frame-sets": partial(lose_frames, together=True),
}
VOXELS = {"voxels": lambda hull, seed: hull.voxels} | {
    f"{kind}-{height}": partial(damage, height=height / 100)
    for kind, damage in DAMAGE.items()
    for height in DAMAGE_HEIGHTS
}


def truth_of(trial: Path) -> dict[str, np.ndarray]:
    return dict(np.load(trial.parents[1] / "truth" / f"{trial.name}.npz"))


@lru_cache(maxsize=1)
def one_cycle(trial: Path):
    hull = the_walker(trial, SETTINGS, ONE_CORE).hull(ONE_CORE)
    return hull.during(find_cycle(hull).frames(hull.times, DAMAGED_MARGIN))


def track(scene: Observations) -> dict:
    person, *others = scene.each_person(ONE_CORE)
    if others:
        raise UnusableWalkError(f"is taken for {1 + len(others)} people")
    motion = SETTINGS.make_tracker().track(person, ONE_CORE)
    return {name: getattr(motion, name) for name in KEPT} | {"shape": json.dumps(dict(motion.shape))}


def attempt(task: Callable[[], dict]) -> dict:
    try:
        return task()
    except AmbuloError as error:
        return {"failure": str(error)}


def with_fault(trial: Path, condition: str, seed: int) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(trial, Path(folder, trial.name))
        FAULTS[condition](sorted(copy.glob("masks/*")), len(truth_of(trial)["times"]), np.random.default_rng(seed))
        return track(observe(copy, SETTINGS, ONE_CORE))


def with_damage(trial: Path, condition: str, seed: int, cache: Cache) -> dict:
    """Where strips and cuboids at the same heights leave the tracker the very same voxels, it runs once."""
    voxels = VOXELS[condition](one_cycle(trial), seed=seed)
    layers = Layers.of(voxels)
    left = hashlib.sha256(b"".join(united([layers.observed(own)]).tobytes() for own in voxels.runs))
    return cache.get([left.hexdigest(), str(layers.gaps)], lambda: track(Observations.from_voxels(voxels, ONE_CORE)))


def result(row: ManifestRow, condition: str, cache: Cache) -> dict:
    own = "clean" if condition in FAULTS and row.role == "gallery" else condition
    fingerprint = find_origin(row.trial, SETTINGS).fingerprint
    measure = with_fault if own in FAULTS else partial(with_damage, cache=cache)
    return cache.get([fingerprint, own], lambda: attempt(partial(measure, row.trial, own, damage_seed(fingerprint))))


def joint_errors(motion: Motion, trial: Path) -> np.ndarray:
    """(joints, frames) in millimetres."""
    truth = truth_of(trial)
    frames = np.abs(truth["times"] - motion.times[:, None]).argmin(axis=1)
    true = dict(zip(truth["joint_names"], truth["joints"][frames].swapaxes(0, 1), strict=True))
    return 1000 * np.linalg.norm([motion.joint(name) - true[name] for name in SCORED], axis=2)


def motion_of(found: dict) -> Motion:
    return Motion(**{name: found[name] for name in KEPT}, shape=json.loads(found["shape"].item()))


def described(motion: Motion) -> dict:
    return {"signature": MATCHER.describe(Sample(motion, analyze_gait(motion)))}


def figures(rows: list[ManifestRow], condition: str, cache: Cache) -> list[object]:
    """A walk that is refused, or has no full cycle, is a failure and counts as a miss."""
    entries, errors = [], []
    for row in rows:
        found = result(row, condition, cache)
        if "failure" not in found:
            motion = motion_of(found)
            found = attempt(partial(described, motion))
            errors += [joint_errors(motion, row.trial)] if condition in VOXELS or row.role == "probe" else []
        if "failure" in found:
            print(f"{row.name}, {condition}: {found['failure']}", file=sys.stderr)
        entries.append(Entry(row.name, row.person, found.get("signature"), row.role, group=row.group))
    splits = make_splits(entries, LEAVE_ONE_OUT if condition in VOXELS else GALLERY_PROBE)
    rates = closed_set_figures(entries, MATCHER, splits, ONE_CORE)["all"]
    means, coverage = [np.nanmean(own) for own in errors], np.mean([np.isfinite(own).mean() for own in errors])
    shares = (f"{100 * share:.1f}" for share in (rates["rank1"], coverage))
    return [condition, rates["probes"], rates["unusable_probes"], *shares, f"{np.mean(means):.1f}", f"{max(means):.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--people", type=int, help="take so many, spread evenly over the suite")
    parser.add_argument("--takes", default="abc")
    parser.add_argument("--conditions", nargs="+", choices=[*FAULTS, *VOXELS], default=[*FAULTS, *VOXELS])
    options = parser.parse_args()
    rows, cache = read_manifest(options.suite / "manifest.csv"), Cache(options.cache)
    everybody = sorted({row.person for row in rows})
    people = [everybody[n] for n in np.linspace(0, len(everybody) - 1, options.people or len(everybody)).astype(int)]
    rows = [row for row in rows if row.person in people and row.name[-1] in options.takes]
    for row in rows:  # trial by trial, so that each is carved once
        for condition in options.conditions:
            result(row, condition, cache)
        print(row.name, file=sys.stderr)
    heads = ("Condition", "Probes", "Failures", "Rank 1 (%)", "Joints given (%)", "Joint error (mm)", "Worst walk (mm)")
    for cells in (heads, ["---"] * len(heads), *(figures(rows, own, cache) for own in options.conditions)):
        print("|", " | ".join(map(str, cells)), "|")
    print(f"\n{len(people)} people, in {time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    with native_code():
        main()
