"""MPCA against PCA and planted tensors; the gait tensor against the simulator; and both classifiers."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import check_estimator

from ambulo.body import JOINT_INDEX, Motion
from ambulo.body.bones import PARENTS
from ambulo.core.errors import UnusableWalkError
from ambulo.recognition import MATCHERS, Recognizer
from ambulo.recognition.mpca.tensors import SHAPE, cycle_tensors
from ambulo.recognition.mpca.transformer import MPCA

PEOPLE = range(12)


def planted(ranks, noise, seed=0):
    random = np.random.default_rng(seed)
    bases = [np.linalg.qr(random.normal(size=(size, rank)))[0] for size, rank in zip(SHAPE, ranks, strict=True)]
    clean = 5 + np.einsum("nabc,ia,jb,kc->nijk", random.normal(size=(80, *ranks)), *bases, optimize=True)
    return bases, clean, clean + random.normal(0, noise, clean.shape)


@given(st.integers(0, 999), st.floats(0.3, 0.999))
def test_on_vectors_it_is_pca(seed, q):
    random = np.random.default_rng(seed)
    vectors, others = random.normal(size=(2, 40, 8)) @ random.normal(size=(8, 8)) + 3
    expected = PCA(q, svd_solver="full").fit(vectors).transform(others)
    np.testing.assert_allclose(MPCA(q).fit(vectors).transform(others), expected, atol=1e-6)


def test_a_planted_low_rank_tensor_is_recovered():
    bases, clean, noisy = planted((4, 3, 2), noise=0.01)
    mpca = MPCA(0.97).fit(noisy)
    for found, basis in zip(mpca.components_, bases, strict=True):
        np.testing.assert_allclose(found.T @ found, basis @ basis.T, atol=0.01)
    assert mpca.transform(noisy).shape == (80, 4 * 3 * 2)
    assert np.std(mpca.inverse_transform(mpca.transform(noisy)) - clean) < 0.003


def test_refining_keeps_more_of_the_variation_and_all_of_it_at_q_of_1():
    noisy = planted((4, 3, 2), noise=0.5)[2]
    once, often, whole = (np.sum(each.fit_transform(noisy) ** 2) for each in (MPCA(0.3, 1), MPCA(0.3), MPCA(1.0)))
    assert once < often < whole == pytest.approx(np.sum((noisy - noisy.mean(axis=0)) ** 2))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_is_a_scikit_learn_transformer():
    check_estimator(MPCA())


def test_a_cycle_runs_from_one_left_strike_to_the_next(sample):
    walk = sample(0, duration=6.0)
    tensors = cycle_tensors(walk.motion)
    strides = [stride for stride in walk.gait.strides if stride.side == "left"]
    assert tensors.shape[1:] == (30, 11, 3)
    assert len(strides) - 1 <= len(tensors) <= len(strides) + 1
    thigh, knee = (tensors[:, :, list(PARENTS).index(bone), 0].mean(axis=0) for bone in ("left_thigh", "left_shank"))
    distance = tensors[:, :, -1, 0].mean(axis=0)
    assert thigh[0] < -0.2 < 0 < thigh[15]  # forward is a negative turn about y
    assert 20 <= knee.argmax() <= 24  # in mid swing
    assert min(distance[0], distance[15]) > 2 * max(distance[7], distance[22])
    np.testing.assert_allclose(tensors[:, :, -1, 1], walk.motion.shape["stature"])


def test_tensors_do_not_depend_on_place_heading_or_rate(sample):
    motion = sample(1, duration=6.0).motion
    moved = motion.positions @ Rotation.from_euler("z", 2.2).as_matrix() + (3, -7, 0)
    first, turned = (cycle_tensors(Motion(motion.times, positions)) for positions in (motion.positions, moved))
    np.testing.assert_allclose(first, turned, atol=1e-9)
    np.testing.assert_allclose(cycle_tensors(Motion(motion.times[::4], moved[::4])), first, atol=0.06)
    assert first[0, 0, -1, 1] == pytest.approx(motion.shape["stature"], rel=0.06)


def test_a_cycle_with_a_gap_is_left_out_and_a_walk_without_arms_is_unusable(sample):
    motion = sample(0, duration=6.0).motion
    positions = motion.positions.copy()
    positions[(motion.times > 3) & (motion.times < 3.2)] = positions[:, JOINT_INDEX["head"]] = np.nan
    assert 0 < len(cycle_tensors(Motion(motion.times, positions))) < len(cycle_tensors(motion))
    positions[:, JOINT_INDEX["left_wrist"]] = np.nan
    with pytest.raises(UnusableWalkError, match="no left forearm"):
        cycle_tensors(Motion(motion.times, positions))
    with pytest.raises(UnusableWalkError, match="no full gait cycle"):
        cycle_tensors(Motion(motion.times[:80], motion.positions[:80]))


@pytest.mark.parametrize("name", ["mpca-bayes", "mpca-mlp"])
def test_people_are_recognised_and_strangers_are_not(name, sample):
    matcher, names = MATCHERS[name], [f"p{person:02}" for person in PEOPLE]
    gallery = [matcher.describe(sample(person, occasion)) for occasion in (0, 2) for person in PEOPLE]
    recognizer = Recognizer(matcher, gallery, 2 * names)
    scores = recognizer.model.score([matcher.describe(sample(person, 1)) for person in PEOPLE])
    assert np.mean(scores.argmax(axis=1) == PEOPLE) > 0.9
    assert {recognizer.identify(matcher.describe(sample(person))).decision for person in range(12, 18)} == {"no_match"}
    assert replace(matcher, q=0.6).fit(gallery, 2 * names).attributes < recognizer.model.attributes


def test_scikit_learn_is_not_imported_until_it_is_needed():
    script = "from ambulo import *; import ambulo.cli.app, ambulo.tracking, sys; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
