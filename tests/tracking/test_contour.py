"""The default tracker against the simulator's truth."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from ambulo.body import JOINT_INDEX, JOINTS
from ambulo.core.work import Work
from ambulo.footage.edges import silhouette_of
from ambulo.footage.silhouette import NOBODY
from ambulo.tracking import ContourTracker, Observations
from ambulo.tracking.contour import tracker

LEGS = [index for index, name in enumerate(JOINTS) if name.endswith(("hip", "knee", "ankle"))]
LIMBS = LEGS + [index for index, name in enumerate(JOINTS) if name.endswith(("shoulder", "elbow", "wrist"))]
WALKS = {
    "three cameras": {"cameras": 3, "heading": 4.0, "output": "videos_and_background"},
    "a curve": {"curvature": 0.6, "heading": 1.0},
    "a limp": {"limp": "left", "heading": 3.0},
    "a shuffle": {"style": "shuffle", "heading": 5.5},
    "a treadmill": {"treadmill": True, "heading": 2.2},
    "a child": {"stature": 1.05},
    "a turn": {"duration": 4.0, "turn_back": 1.2, "start": (-0.7, 0.0)},
}


def track(observations):
    return ContourTracker().track(observations, Work(1))


@pytest.mark.parametrize("name", WALKS)
def test_a_walk_is_followed_with_each_leg_on_its_side(name, observe, errors):
    walk, observations = observe(seed=len(name), **WALKS[name])
    motion = track(observations)
    off = errors(motion, walk)
    assert np.isfinite(off).mean() > 0.95
    assert np.nanmean(off[:, LIMBS]) < 0.018
    assert np.nanmax(off[:, LEGS]) < 0.05
    assert motion.shape["stature"] == pytest.approx(walk.motion.shape["stature"], abs=0.025)


def test_bare_shins_on_a_floor_of_their_colour_are_not_lost(observe, errors):
    walk, observations = observe(seed=39, heading=2.1, output="videos_and_background", skin_floor=True)
    assert np.nanmax(errors(track(observations), walk)[:, LEGS]) < 0.05


def test_the_body_is_measured_and_not_assumed(observe):
    walks, measured = zip(*(observe(seed=seed, cameras=6, duration=1.6) for seed in range(4)), strict=True)
    shapes = [track(observations).shape for observations in measured]
    for name in ("stature", "thigh_girth"):
        truth, found = (np.array([own[name] for own in each]) for each in ([w.motion.shape for w in walks], shapes))
        assert np.std(found - truth) < 0.35 * np.std(truth)


def widened(view, pixels):
    mask = np.zeros((480, 640), np.uint8)
    (left, top), (height, width) = view.origin, view.mask.shape
    mask[top : top + height, left : left + width] = view.mask
    return silhouette_of(cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * pixels + 1,) * 2)))


def test_masks_that_are_too_wide_give_the_same_body(observe, errors):
    walk, observations = observe(cameras=4, heading=0.4)
    views = tuple(tuple(widened(view, 3) for view in own) for own in observations.footage.silhouettes)
    exact, wide = (
        track(observations),
        track(Observations.from_footage(replace(observations.footage, silhouettes=views))),
    )
    assert wide.shape["stature"] == pytest.approx(exact.shape["stature"], abs=0.01)
    assert wide.shape["calf_girth"] == pytest.approx(exact.shape["calf_girth"], rel=0.06)
    assert np.nanmean(errors(wide, walk)[:, LIMBS]) < 0.012
    assert "too wide" in wide.notes[-1]
    assert not exact.notes


def test_a_walker_out_of_view_is_missing_and_never_guessed(observe, errors):
    walk, observations = observe(duration=8.0)
    motion = track(observations)
    off = errors(motion, walk)
    assert np.isnan(off[:10]).all()
    assert np.isnan(off[-10:]).all()
    assert np.isfinite(off[80:120]).all()
    assert np.nanmax(off[:, LEGS]) < 0.07
    known = np.isfinite(motion.uncertainty)
    assert np.mean(off[known] < 1.6 * motion.uncertainty[known]) > 0.8  # 95% of a round normal error lie within that


@pytest.mark.parametrize(("lost", "is_filled"), [(2, True), (12, False)])
def test_lost_frames_are_filled_and_flagged_only_if_they_are_few(observe, errors, lost, is_filled):
    walk, observations = observe(cameras=4, heading=0.4)
    views = list(observations.footage.silhouettes)
    views[25 : 25 + lost] = [(NOBODY,) * 4] * lost
    motion = track(Observations.from_footage(replace(observations.footage, silhouettes=tuple(views))))
    knee = JOINT_INDEX["left_knee"]
    assert np.all(motion.interpolated[25 : 25 + lost, knee] == is_filled)
    assert np.all(np.isfinite(errors(motion, walk)[25 : 25 + lost, knee]) == is_filled)
    assert np.nanmax(errors(motion, walk)[:, LEGS]) < 0.05


def test_the_windows_of_a_long_recording_join_without_a_step(observe, monkeypatch):
    _, observations = observe(cameras=4, heading=0.4)
    whole = track(observations)
    monkeypatch.setattr(tracker, "_WINDOW_FRAMES", 25)
    monkeypatch.setattr(tracker, "_WINDOW_TIME", 1.0)
    apart = np.linalg.norm(track(observations).positions - whole.positions, axis=-1)[:, LEGS]
    assert 0 < apart.max() < 0.015
