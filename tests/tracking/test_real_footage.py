"""A real person, captured as a mesh and drawn into masks, and real videos in which nobody walks."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial import Delaunay, KDTree
from scipy.spatial.transform import Rotation

import ambulo
from ambulo.body import SIDES
from ambulo.core.series import unit_vectors

BONES = (("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"), ("elbow", "wrist"))


@pytest.fixture(scope="module")
def high_steps(shared):
    return ambulo.load_walk(shared / "data/footage/high_steps")


def test_the_seven_high_steps_are_found(high_steps):
    lifts = [event.side for event in high_steps.gait.events if event.kind == "foot_off"]
    assert len(lifts) == 7
    assert all(first != second for first, second in pairwise(lifts))
    assert np.isfinite(high_steps.motion.positions).mean() > 0.97


def share_inside(points, surfaces):
    """Of points (n, frames, 3), the share that the nearest 40 points of the surface enclose."""
    return np.mean(
        [
            Delaunay(surface[nearest]).find_simplex(point) >= 0
            for own, surface in zip(points.swapaxes(0, 1), surfaces, strict=True)
            for point, nearest in zip(own, KDTree(surface).query(own, 40)[1], strict=True)
        ]
    )


def test_the_limbs_lie_inside_the_true_surface(high_steps, shared):
    surfaces, motion = np.load(shared / "data/footage/high_steps/surface.npz")["points_mm"] / 1000, high_steps.motion
    ends = np.array([[motion.joint(f"{side}_{part}") for part in bone] for side in SIDES for bone in BONES])
    points = np.concatenate([(1 - along) * ends[:, 0] + along * ends[:, 1] for along in (0.4, 0.9)])[:, ::2]
    assert share_inside(points, surfaces[::2]) > 0.99
    assert share_inside(points + 0.06, surfaces[::2]) < 0.7


@pytest.mark.parametrize("name", ["seated", "balancing"])
def test_nobody_walks_in_the_other_videos(shared, name):
    with pytest.raises(ambulo.AmbuloError, match="nobody walks"):
        ambulo.load_walk(shared / "data/footage" / name)


def rigid_motion(points):
    """Rotations (frames, 3, 3) and centres (frames, 3) of a cluster (frames, n, 3)."""
    offsets = points - points.mean(axis=1, keepdims=True)
    return np.array([Rotation.align_vectors(own, offsets[0])[0].as_matrix() for own in offsets]), points.mean(axis=1)


def centre_of_rotation(first, second):
    """(frames, 3): the point that is most nearly fixed in both of two clusters."""
    (turns, centres), (other_turns, other_centres) = rigid_motion(first), rigid_motion(second)
    both = np.concatenate([turns, -other_turns], axis=2).reshape(-1, 6)
    local = np.linalg.lstsq(both, (other_centres - centres).ravel())[0]
    return (turns @ local[:3] + centres + other_turns @ local[3:] + other_centres) / 2


def sleeve(surfaces, start, end, shares, radius):
    """The surface points that stay round a part of a bone."""
    offsets, bone = surfaces - start[:, None], (end - start)[:, None]
    along = np.sum(offsets * bone, axis=2) / np.sum(bone**2, axis=2)
    near = np.quantile(np.linalg.norm(offsets - along[..., None] * bone, axis=2), 0.9, axis=0) < radius
    return surfaces[:, near & (np.median(along, axis=0) > shares[0]) & (np.median(along, axis=0) < shares[1])]


def test_the_hips_lie_as_deep_as_the_true_surface_turns(high_steps, shared):
    surfaces = np.load(shared / "data/footage/high_steps/surface.npz")["points_mm"] / 1000
    hips, knees, shoulders = (
        np.array([high_steps.motion.joint(f"{side}_{part}") for side in SIDES]) for part in ("hip", "knee", "shoulder")
    )
    waist = sleeve(surfaces, hips.mean(axis=0), shoulders.mean(axis=0), (0.12, 0.35), 0.22)
    centres = [
        centre_of_rotation(waist, sleeve(surfaces, *leg, (0.4, 0.85), 0.13)) for leg in zip(hips, knees, strict=True)
    ]
    forward = unit_vectors(np.cross(hips[0] - hips[1], (0, 0, 1)))
    assert abs(np.mean(np.sum((hips - centres) * forward, axis=2))) < 0.015
