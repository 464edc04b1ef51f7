"""The tracker's mathematics against brute force, dense algebra and finite differences."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambulo.body.anthropometry import Expectation
from ambulo.body.limbs import pose_body
from ambulo.core.work import Work
from ambulo.hull.walker import find_walker
from ambulo.tracking.contour.confidence import excursions
from ambulo.tracking.contour.equations import POSE, SHAPE, normal_equations
from ambulo.tracking.contour.fitting import Fit, Round
from ambulo.tracking.contour.matches import GAP, KIND, LINK, ON_OUTLINE, POINT
from ambulo.tracking.contour.matching import Search
from ambulo.tracking.contour.priors import smoothness
from ambulo.tracking.contour.solver import System, solve
from ambulo.tracking.contour.start import first_poses
from ambulo.tracking.contour.views import pack_views
from ambulo.tracking.paths import cheapest_path

randoms = st.integers(0, 10_000).map(np.random.default_rng)


def symmetric(upper):
    return np.triu(upper) + np.triu(upper, 1).T


@given(randoms, st.integers(1, 5), st.integers(1, 4))
def test_the_cheapest_path_is_the_best_of_all_paths(random, frames, candidates):
    costs, features = random.normal(size=(frames, candidates)), random.normal(size=(frames, candidates, 2))

    def total(path):
        return costs[range(frames), path].sum() + np.square(np.diff(features[range(frames), path], axis=0)).sum()

    assert total(cheapest_path(costs, features)) == pytest.approx(
        min(map(total, product(range(candidates), repeat=frames)))
    )


@given(randoms, st.integers(3, 6), st.integers(1, 4), st.integers(0, 3))
def test_the_banded_solver_equals_a_dense_one(random, count, size, border):
    poses = count * size
    apart = np.abs(np.subtract.outer(np.arange(poses), np.arange(poses)))
    dense = symmetric(random.uniform(-1, 1, (poses + border,) * 2)) + (poses + border + 1) * np.eye(poses + border)
    dense[:poses, :poses] *= np.kron(np.eye(count), np.ones((size, size))).astype(bool) | np.isin(
        apart, (size, 2 * size)
    )
    full = np.c_[dense, random.normal(size=len(dense))]
    blocks = [np.arange(start, start + size) for start in range(0, poses, size)]
    frames = np.array([np.c_[full[np.ix_(own, own)], full[own, poses:]] for own in blocks])
    bands = (np.diag(dense[:poses, :poses], lag * size).reshape(-1, size) for lag in (1, 2))
    pose_step, shape_step = solve(System(frames, full[poses:, poses:], *bands))
    np.testing.assert_allclose(np.r_[pose_step.ravel(), shape_step], np.linalg.solve(dense, full[:, -1]), atol=1e-12)


@given(randoms)
def test_steady_motion_costs_nothing_on_an_uneven_clock(random):
    times = np.cumsum(random.uniform(0.01, 0.06, 8))
    steady = random.normal(size=POSE) + np.outer(times, random.normal(size=POSE))
    assert np.abs(smoothness(steady, times, 1.0)[-1]).max() < 1e-5
    assert np.abs(smoothness(steady + times[:, None] ** 2, times, 1.0)[-1]).max() > 1


@pytest.fixture(scope="module")
def fit(observe):
    footage, frames = observe(cameras=4, heading=0.4)[1].footage, np.arange(20, 28)
    walker = find_walker(footage, Work(1))
    expected, poses = Expectation(walker.stature), first_poses(footage, walker, frames, Work(1))[0]
    start = Fit(pack_views(footage, frames), footage.times[frames], poses, expected.shape, expected, Work(1))
    return start.improved([Round(0.04, 2, with_shape=True)] * 4)


def test_the_joints_jacobians_equal_finite_differences(fit):
    jacobians = fit.compare(Round(0.02, 2))[2]
    for node, step in enumerate(1e-6 * np.eye(POSE)):
        moved = (pose_body(fit.poses + step, fit.shape).joints - fit.body.joints) / 1e-6
        np.testing.assert_allclose(jacobians[..., node], moved, atol=1e-4)


@pytest.mark.parametrize("with_pose", [True, False])
def test_the_normal_equations_predict_how_the_gaps_change(fit, with_pose):
    random = np.random.default_rng(0)
    step = 1e-4 * np.r_[random.normal(size=POSE) * with_pose, random.normal(size=SHAPE) * (not with_pose)]
    moved = replace(fit, poses=fit.poses + step[:POSE], shape=fit.shape + step[POSE:])
    before, after = (own.look(Search(0.01, 1, 0.0)) for own in (fit, moved))
    before, after = (own.matches[(own.frames == 0) & (own.matches[:, KIND] == ON_OUTLINE)] for own in (before, after))
    _, first, second = np.intersect1d(
        *(own[:, POINT] * 100 + own[:, LINK] for own in (before, after)), return_indices=True
    )
    changes = before[first]
    changes[:, GAP] -= after[second, GAP]
    pose, shape, _ = normal_equations(changes, np.array([0, len(changes)]), fit.body, slice(1), fit.views.cameras, True)
    full = np.r_[pose[0], np.c_[np.zeros((SHAPE, POSE)), shape]]
    predicted = symmetric(full[:, :-1]) @ step
    assert np.linalg.norm(predicted - full[:, -1]) < 0.05 * np.linalg.norm(predicted)


def test_a_joint_that_jumps_away_and_back_is_astray_all_the_while():
    times, joints = np.arange(50) / 25, np.zeros((50, 3, 3))
    joints[10:16, 0, 0] = joints[10:30, 1, 0] = 0.4
    brief, long, steady = (np.flatnonzero(own).tolist() for own in excursions(times, joints).T)
    assert brief == list(range(8, 18))
    assert long == [*range(8, 12), *range(28, 32)]
    assert not steady
