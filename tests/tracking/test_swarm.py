"""`apso` and `pso` on whole walks."""

from dataclasses import replace

import numpy as np
import pytest

import ambulo
from ambulo.body import JOINT_INDEX, JOINTS
from ambulo.core.arrays import runs
from ambulo.core.errors import InputError, UnusableWalkError
from ambulo.core.work import Work
from ambulo.footage.silhouette import NOBODY
from ambulo.pipeline.settings import read_values
from ambulo.tracking import Observations
from ambulo.tracking.swarm import AnnealedSwarmTracker, tracker
from ambulo.tracking.swarm.cones import FREEDOMS, ConeBody
from ambulo.tracking.swarm.start import pose_from_joints

MODELLED = [index for index, name in enumerate(JOINTS) if not name.endswith(("heel", "toe"))]
LEGS = [JOINT_INDEX[name] for name in JOINTS[:6]]
PLACE = {"pelvis_x": 0, "pelvis_y": 0, "pelvis_z": 0.9, "pelvis_heading": 0}


def track(footage, **options):
    return AnnealedSwarmTracker(100, 10, **options).track(Observations.from_footage(footage), Work(1))


@pytest.fixture(scope="module")
def filmed(observe):
    walk, observations = observe(cameras=8, heading=2.0)
    return walk, observations.footage, track(observations.footage)


def test_the_whole_body_is_followed_and_measured(filmed, errors):
    walk, _, motion = filmed
    assert np.mean(errors(motion, walk)[:, MODELLED]) < 0.04
    assert np.isnan(np.delete(motion.positions, MODELLED, axis=1)).all()
    for name in ("stature", "thigh_length", "forearm_length"):
        assert motion.shape[name] == pytest.approx(walk.motion.shape[name], rel=0.05)


def test_given_sizes_and_pose_need_no_measuring_and_each_seed_has_its_own_luck(filmed, errors, monkeypatch):
    walk, footage, measured = filmed
    pose = pose_from_joints(ConeBody(measured.shape), walk.motion_at(footage.times).positions[0])
    first_pose = dict(zip(FREEDOMS, np.r_[pose[:3], np.degrees(pose[3:])], strict=True))
    monkeypatch.delattr(tracker, "sight")
    one, other = (track(footage, sizes=measured.shape, first_pose=first_pose, seed=seed) for seed in (1, 2))
    assert max(np.mean(errors(motion, walk)[:, LEGS]) for motion in (one, other)) < 0.04
    assert np.nanmax(np.abs(one.positions - other.positions)) > 0.01
    with pytest.raises(UnusableWalkError, match="first pose does not fit"):
        track(footage, sizes=measured.shape, first_pose=first_pose | {"pelvis_x": pose[0] + 1.5})


def test_one_given_size_is_used_beside_the_measured_ones(filmed):
    _, footage, measured = filmed
    motion = track(footage, sizes={"forearm_length": 0.3})
    assert motion.shape == {**measured.shape, "forearm_length": 0.3}
    forearm = np.linalg.norm(motion.joint("left_wrist") - motion.joint("left_elbow"), axis=1)
    assert np.nanmedian(forearm) == pytest.approx(0.3)


def test_a_walker_who_vanishes_is_missing_and_found_again(filmed, errors):
    walk, footage, _ = filmed
    gone = (footage.times > 0.9) & (footage.times < 1.4)
    views = [(NOBODY,) * len(own) if hidden else own for own, hidden in zip(footage.silhouettes, gone, strict=True)]
    motion = track(replace(footage, silhouettes=views))
    assert np.isnan(motion.positions[gone]).all()
    assert np.mean(errors(motion, walk)[~gone][:, LEGS]) < 0.04
    assert "lost the walker" in motion.notes[-1]


def test_a_walker_who_outruns_the_swarm_is_found_again(filmed, errors):
    walk, footage, _ = filmed
    kept = np.flatnonzero((footage.times < 1.2) | (footage.times > 1.5))
    views = [footage.silhouettes[frame] for frame in kept]
    motion = track(replace(footage, times=footage.times[: len(kept)], lags=footage.lags[kept], silhouettes=views))
    legs = errors(replace(motion, times=footage.times[kept]), walk)[:, LEGS].mean(axis=1)
    assert np.isfinite(legs).mean() > 0.8
    assert np.nanmax(legs) < 0.08


def test_high_steps_are_followed(shared):
    walk = ambulo.load_walk(shared / "data/footage/high_steps", ambulo.Settings("apso"))
    assert np.isfinite(walk.motion.positions[:, MODELLED]).mean() > 0.9
    heights = walk.motion.joint("left_ankle")[:, 2] - walk.motion.joint("right_ankle")[:, 2]
    lifts = [np.sign(heights[run][0]) for run in runs(np.abs(heights) > 0.12)]
    assert len(lifts) == 7 or (len(lifts) == 6 and np.isnan(heights[165]))  # by chance, a swarm may lose the last one
    assert np.all(np.diff(lifts))


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"particles": 1}, "particles must be from 2"),
        ({"seed": -1}, "seed must be from 0"),
        ({"tracker": "contour", "iterations": 5}, "contour takes no iterations"),
        ({"sizes": {"tail_length": 0.3}}, "no size named 'tail_length'"),
        ({"sizes": {"thigh_length": 42}}, "thigh_length is in metres"),
        ({"first_pose": {"pelvis_x": 0}}, "needs pelvis_y, pelvis_z, pelvis_heading"),
        ({"first_pose": PLACE | {"left_shank_flexion": -40}}, "from -5 to 140 degrees"),
        ({"first_pose": PLACE | {"pelvis_x": np.nan}}, "pelvis_x must be a number"),
    ],
)
def test_wrong_options_are_refused_before_any_work(options, complaint):
    with pytest.raises(ambulo.SettingError, match=complaint):
        ambulo.Settings(**{"tracker": "apso"} | options)


def test_options_reach_the_tracker(tmp_path):
    (file := tmp_path / "sizes.csv").write_text("Anna\n\nName;Value\nThigh length;0,42\n")
    made = ambulo.Settings("pso", particles=50, iterations=7, seed=3, sizes=read_values(file)).make_tracker()
    assert (made.particles, made.iterations, made.seed, made.sizes) == (50, 7, 3, {"thigh_length": 0.42})
    file.write_text("name,value\nthigh_length,0.42\nthigh_length,0.44\n")
    with pytest.raises(InputError, match="line 3: 'thigh_length' needs one value"):
        read_values(file)
