import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambulo.body import JOINT_INDEX, JOINTS, SIDES, Motion
from ambulo.core.errors import UnusableWalkError
from ambulo.gait import ANGLE_COLUMNS, ANGLES, PARAMETERS, Gait, Stride, analyze_gait


def turned(angle, axis):
    """The rotation by `angle` about axis 0, 1 or 2."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[first, first] = matrix[second, second] = math.cos(angle)
    matrix[second, first], matrix[first, second] = math.sin(angle), -math.sin(angle)
    return matrix


@pytest.mark.parametrize("options", [{}, {"stature": 1.0}, {"limp": "right"}, {"treadmill": True}])
def test_strides_match_the_truth(simulate, options):
    walk = simulate(**options)
    gait = analyze_gait(replace(walk.motion, events=walk.events))
    for stride, true in zip(gait.strides, walk.strides, strict=True):
        found = stride.parameters
        assert (stride.side, stride.start, stride.turning) == (true.side, true.start, False)
        assert found["stride_length"] == pytest.approx(true.stride_length, abs=0.01)
        assert found["step_length"] == pytest.approx(true.step_length, abs=0.02)
        assert found["step_width"] == pytest.approx(true.step_width, abs=0.01)
        assert found["stance_time"] == pytest.approx(true.foot_off - true.start)
        assert found["foot_progression_angle"] == pytest.approx(true.foot_progression, abs=0.03)
        assert found["foot_clearance"] == pytest.approx(true.clearance, abs=0.012)
    assert gait.mean("double_support_percent") == pytest.approx(2 * gait.mean("stance_percent") - 100, abs=1)
    assert len(gait.footprints) >= len(gait.strides) + 2


@pytest.mark.parametrize("without", [(), ("heel", "toe")])
def test_belt_and_floor_give_the_same_speed(simulate, observe, without):
    floor, belt = (analyze_gait(observe(simulate(treadmill=on), noise=0.005, without=without)) for on in (False, True))
    assert floor.belt_speed is None
    assert belt.belt_speed == pytest.approx(floor.mean("speed"), rel=0.03)
    assert belt.mean("stride_length") == pytest.approx(floor.mean("stride_length"), rel=0.03)


@given(st.floats(-4, 4))
def test_heading_and_place_change_nothing(simulate, observe, angle):
    motion = observe(simulate(limp="left", duration=3))
    first = analyze_gait(motion)
    second = analyze_gait(Motion(motion.times, motion.positions @ turned(angle, 2).T + [30, -4, 0]))
    for name, series in first.angles.items():
        np.testing.assert_allclose(second.angles[name], series, atol=1e-6)
    assert second.strides[0].parameters == pytest.approx(first.strides[0].parameters, abs=1e-6)


def test_a_mirrored_walk_swaps_its_sides(simulate):
    def other(name):
        return name.replace("left", "_").replace("right", "left").replace("__", "right_")

    motion, mirror = simulate(limp="left").motion, np.diag([1, -1, 1])
    positions = motion.positions[:, [JOINT_INDEX[other(name)] for name in JOINTS]] @ mirror
    rotations = {other(name): mirror @ rotation @ mirror for name, rotation in motion.rotations.items()}
    first, second = analyze_gait(motion), analyze_gait(Motion(motion.times, positions, rotations=rotations))
    for name in ANGLES:
        assert len(first.curves(name, "left")) >= 3
        np.testing.assert_allclose(second.curves(name, "right"), first.curves(name, "left"), atol=1e-6)
    for name in PARAMETERS:
        assert second.mean(name, "right") == pytest.approx(first.mean(name, "left"))


def test_angles_of_a_known_pose(simulate):
    """One frame of a walk along +X is replaced by a pose in which every segment is turned by a known angle."""
    motion, frame = simulate().motion, 300
    positions = motion.positions.copy()
    rotations = {name: motion.rotations[name].copy() for name in ("pelvis", "left_thigh", "left_foot")}
    down, forward, left = np.array([0, 0, -1.0]), np.array([1.0, 0, 0]), np.array([0, 1.0, 0])
    centre = positions[frame, :2].mean(axis=0)
    pose = {"left_hip": centre + 0.1 * left, "right_hip": centre - 0.1 * left}
    pose["left_knee"] = pose["left_hip"] + 0.4 * turned(-0.5, 1) @ down
    pose["left_ankle"] = pose["left_heel"] = pose["left_knee"] + 0.4 * turned(-0.6, 1) @ down
    pose["left_toe"] = pose["left_heel"] + 0.2 * turned(-0.8, 1) @ forward
    pose["right_knee"] = pose["right_hip"] + 0.4 * turned(0.15, 0) @ down
    for side, sign in zip(SIDES, (1, -1), strict=True):
        pose[f"{side}_shoulder"] = centre - 0.5 * turned(0.1, 1) @ down + 0.2 * sign * left
    pose["left_elbow"] = pose["left_shoulder"] + 0.3 * turned(-0.2, 1) @ down
    pose["left_wrist"] = pose["left_elbow"] + 0.3 * turned(-0.9, 1) @ down
    pose["right_elbow"] = pose["right_shoulder"] + 0.3 * turned(0.1, 1) @ turned(-0.25, 0) @ down
    for name, place in pose.items():
        positions[frame, JOINT_INDEX[name]] = place
    rotations["pelvis"][frame] = turned(0.2, 1)
    rotations["left_thigh"][frame] = turned(-0.5, 1) @ turned(-0.3, 2)
    rotations["left_foot"][frame] = turned(-0.6, 1) @ turned(-0.12, 0)
    angles = analyze_gait(Motion(motion.times, positions, rotations=rotations)).angles
    expected = {"pelvis_tilt": 0.2, "trunk_tilt": 0.1, "left_hip_flexion": 0.5, "left_hip_flexion_to_pelvis": 0.7}
    expected |= {"left_knee_flexion": -0.1, "left_ankle_dorsiflexion": 0.2, "right_hip_adduction": 0.15}
    expected |= {"left_hip_rotation": 0.3, "left_ankle_inversion": 0.12, "left_shoulder_flexion": 0.3}
    expected |= {"left_elbow_flexion": 0.7, "right_shoulder_abduction": 0.25}
    assert {name: angles[name][frame] for name in expected} == pytest.approx(expected, abs=1e-3)


def test_the_pelvis_and_trunk_swing_the_right_way(simulate):
    gait = analyze_gait(simulate().motion)
    at_left_strike = {name: gait.curves(name, "left")[:, 0].mean() for name in ("pelvis_rotation", "trunk_rotation")}
    assert at_left_strike["pelvis_rotation"] < 0 < at_left_strike["trunk_rotation"]  # left hip, right shoulder ahead
    assert gait.curves("pelvis_obliquity", "left")[:, 15].mean() > 0  # the loaded hip is the higher


def test_positions_alone_give_no_angle_that_needs_a_rotation(simulate, observe):
    left_out = {
        angle.name for name, angle in ANGLE_COLUMNS.items() if name not in analyze_gait(observe(simulate())).angles
    }
    assert left_out == {"pelvis_tilt", "hip_flexion_to_pelvis", "hip_rotation", "ankle_inversion"}


def test_turns_are_labelled_and_left_out(simulate, observe):
    gait = analyze_gait(observe(simulate(turn_back=3.0, duration=9)))
    assert all(stride.end > 2.5 and stride.start < 6 for stride in gait.strides if stride.turning)
    assert 4 <= len(gait.averaged_strides()) < len(gait.strides) - 1
    assert gait.mean("stride_length") == pytest.approx(analyze_gait(simulate().motion).mean("stride_length"), rel=0.03)
    circle = analyze_gait(observe(simulate(curvature=0.5)))
    assert circle.averaged_strides() == circle.strides
    assert "No stride is straight" in circle.notes[-1]


def test_a_sensor_that_follows_the_walker_gives_cycles_but_no_distances(simulate, observe):
    walk = simulate(curvature=0.3)
    motion = observe(walk, 30, noise=0.015)
    followed = motion.positions - walk.motion_at(motion.times).positions[:, :2].mean(axis=1, keepdims=True)
    gait = analyze_gait(Motion(motion.times, followed, has_floor=False, has_travel=False))
    assert gait.mean("stride_time") == pytest.approx(np.mean([s.end - s.start for s in walk.strides]), abs=0.02)
    true_curve = analyze_gait(walk.motion).curves("knee_flexion", "left").mean(axis=0)
    assert np.degrees(np.abs(gait.curves("knee_flexion", "left").mean(axis=0) - true_curve).mean()) < 6
    assert np.isnan([gait.mean(name) for name in ("speed", "step_width", "foot_clearance")]).all()
    assert gait.footprints == ()


def test_statistics_in_closed_form():
    def stride(side, length, turning=False):
        return Stride(side, 0, 1, {"step_length": length, "step_width": length}, {}, turning)

    strides = (stride("left", 0.5), stride("left", 0.7), stride("right", 0.4), stride("right", 9, turning=True))
    gait = Gait(np.zeros(1), {}, strides=strides)
    assert gait.statistic("step_length") == pytest.approx((0.5, 0.02**0.5, 200 * 0.02**0.5, 3))
    assert gait.symmetry("step_length") == pytest.approx(40)
    assert np.isnan([gait.statistic("step_length", "right").deviation, gait.symmetry("step_width")]).all()


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.sets(st.integers(0, 9)), st.integers(0, 99), st.integers(1, 100)), max_size=6))
def test_any_pattern_of_gaps_gives_true_strides_or_none(simulate, observe, holes):
    walk = simulate(duration=4)
    motion = observe(walk)
    positions = motion.positions.copy()
    for joints, start, length in holes:
        positions[start : start + length, list(joints)] = np.nan
    with suppress(UnusableWalkError):
        for stride in analyze_gait(Motion(motion.times, positions)).strides:
            assert stride.parameters["stride_length"] == pytest.approx(walk.strides[0].stride_length, rel=0.1)


def test_the_stride_that_comes_to_a_stand_is_labelled_and_left_out(simulate, observe):
    gait = analyze_gait(observe(simulate(stand_before=1.5, stand_after=1.5, duration=8)))
    steady = analyze_gait(observe(simulate(duration=5)))
    assert [stride for stride in gait.strides if stride.halting] == [gait.strides[-1]]
    assert gait.mean("speed") == pytest.approx(steady.mean("speed"), rel=0.03)
    assert "Strides that slow to a stand or start from one are left out of the means: 1." in gait.notes


@pytest.mark.parametrize("side", ["Left", "both", ""])
def test_a_mistyped_side_is_refused(simulate, side):
    gait = analyze_gait(simulate().motion)
    for call in (gait.mean, gait.margin, gait.curves):
        with pytest.raises(ValueError, match="side must be"):
            call("knee_flexion" if call == gait.curves else "speed", side)
