import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambulo.body import JOINT_INDEX, JOINTS
from ambulo.body.anthropometry import LENGTHS, Expectation, describe, measure, usual_shape
from ambulo.body.limbs import pose_body
from ambulo.body.skeleton import FREEDOMS, POSE_INDEX

SHAPE = usual_shape(1.7)
poses = st.integers(0, 10_000).map(lambda seed: np.random.default_rng(seed).uniform(-1, 1, len(FREEDOMS)))


def joints(pose):
    return dict(zip(JOINTS, pose_body(pose[None], SHAPE).joints[0], strict=True))


def test_a_bent_leg_has_its_closed_form():
    pose = np.zeros(len(FREEDOMS))
    pose[[POSE_INDEX["left_thigh_flexion"], POSE_INDEX["left_shank_flexion"]]] = 0.5, 0.8
    thigh, shank = (1.7 * LENGTHS[name].usual for name in ("thigh_length", "shank_length"))
    reach = thigh * np.array([np.sin(0.5), 0, -np.cos(0.5)]) + shank * np.array([np.sin(-0.3), 0, -np.cos(-0.3)])
    np.testing.assert_allclose(joints(pose)["left_ankle"] - joints(pose)["left_hip"], reach, atol=1e-12)


@given(poses)
def test_bones_keep_their_lengths(pose):
    places, sizes = joints(pose), describe(SHAPE)
    for name, first, second in (("thigh", "hip", "knee"), ("shank", "knee", "ankle"), ("forearm", "elbow", "wrist")):
        length = np.linalg.norm(places[f"right_{first}"] - places[f"right_{second}"])
        assert length == pytest.approx(sizes[f"{name}_length"])


@given(poses)
def test_one_angle_means_the_same_on_both_sides(pose):
    pose = np.array([pose[POSE_INDEX[name.replace("right", "left")]] * ("t_" in name[:6]) for name in FREEDOMS])
    places = pose_body(pose[None], SHAPE).joints[0]
    for name in (name for name in JOINTS if name.startswith("left")):
        mirrored = places[JOINT_INDEX[name.replace("left", "right")]] * (1, -1, 1)
        np.testing.assert_allclose(places[JOINT_INDEX[name]], mirrored, atol=1e-12)


def test_the_usual_body_is_as_tall_as_asked():
    body = pose_body(np.zeros((1, len(FREEDOMS))), SHAPE)
    heights = body.centres[0, :, 2, None] + np.outer(body.radii[:, 2], (-1, 1))
    assert np.ptp(heights) == pytest.approx(1.7) == describe(SHAPE)["stature"]


def test_a_taller_body_is_more_likely_than_one_with_only_its_shins_as_much_longer():
    expected = Expectation(1.7)
    taller, shins = usual_shape(1.75) - SHAPE, 0.05 * measure("shank_length")
    assert taller @ expected.precision @ taller < 1 < shins @ expected.precision @ shins
