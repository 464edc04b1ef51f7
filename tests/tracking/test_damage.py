"""The default tracker on damaged voxels and failing cameras, against the simulator's truth."""

from dataclasses import replace

import numpy as np
import pytest

from ambulo.body import JOINTS
from ambulo.core.work import Work
from ambulo.footage.silhouette import NOBODY
from ambulo.gait import analyze_gait
from ambulo.hull import Carver, carve
from ambulo.hull.damage import corrupt, occlude
from ambulo.hull.voxels import layer
from ambulo.hull.walker_hull import isolate_walker
from ambulo.tracking import ContourTracker, Observations

LEGS = [index for index, name in enumerate(JOINTS) if name.endswith(("hip", "knee", "ankle"))]


@pytest.fixture
def filmed(observe):
    return observe(cameras=8, heading=2.0)


def check(scene, walk, errors):
    (person,) = scene.each_person(Work(1))
    motion = ContourTracker().track(person, Work(1))
    legs = errors(motion, walk)[:, LEGS]
    assert np.isfinite(legs).mean() > 0.95
    assert np.nanmean(legs) < 0.025
    assert motion.shape["stature"] == pytest.approx(walk.motion.shape["stature"], abs=0.04)
    return motion


@pytest.mark.parametrize(
    ("damage", "seed", "unseen", "seen"),
    [(corrupt, 0, "knee_girth", "shin_girth"), (occlude, 1, "shin_girth", "knee_girth")],
)
def test_a_walker_is_followed_through_three_thick_bands(filmed, errors, damage, seed, unseen, seen):
    walk, observations = filmed
    hull = isolate_walker(carve(observations.footage, min_views=8, work=Work(1)))
    motion = check(Observations.from_voxels(damage(hull, 0.14, seed=seed), Work(1)), walk, errors)
    assert any("are not used" in note for note in motion.notes)
    assert motion.shape.keys() & {seen, unseen} == {seen}


@pytest.mark.parametrize(("height", "are_missing"), [(0.04, False), (0.14, True)])
def test_feet_that_no_voxel_shows_are_not_guessed(filmed, errors, height, are_missing):
    walk, observations = filmed
    hull = carve(observations.footage, min_views=8, work=Work(1))
    cut = replace(hull, runs=tuple(layer(own, round(height / hull.voxel_size), 9999) for own in hull.runs))
    motion = check(Observations.from_voxels(cut, Work(1)), walk, errors)
    assert np.isnan(motion.joint("left_toe")).all() == np.isnan(motion.joint("right_heel")).all() == are_missing
    assert ("foot_length" not in motion.shape) == are_missing
    assert np.isnan(analyze_gait(motion).mean("foot_clearance")) == are_missing


def test_projected_voxels_are_not_fattened_by_carving_them_again(voxel_walk):
    voxels = voxel_walk(heading=0.0, duration=1.0)[1]
    footage = Observations.from_voxels(voxels, Work(1)).footage
    again, lenient = (Carver(footage, 0.02, views).runs(12)[:, 3].sum() for views in (None, 5))
    assert voxels.runs[12][:, 3].sum() <= again < 0.9 * lenient


def test_a_blank_camera_and_lost_frames_cost_little(filmed, errors):
    walk, observations = filmed
    footage, random = observations.footage, np.random.default_rng(0)
    kept = np.flatnonzero(random.random(len(footage.times)) > 0.05)
    lost = (random.random(footage.lags.shape) < 0.05) | (np.arange(8) == 3)
    views = [tuple(NOBODY if lost[n, c] else view for c, view in enumerate(footage.silhouettes[n])) for n in kept]
    lags = np.where(lost, np.nan, footage.lags)[kept]
    assert len(kept) < len(footage.times)
    faulty = replace(footage, times=footage.times[kept], lags=lags, silhouettes=views)
    check(Observations.from_footage(faulty), walk, errors)
