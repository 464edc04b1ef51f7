from dataclasses import replace

import numpy as np
import pytest

from ambulo.body import JOINT_INDEX, JOINTS, Event, Motion
from ambulo.core.errors import UnusableWalkError
from ambulo.gait import analyze_gait
from ambulo.gait.timeline import nearest_events

WALKS = {
    "normal": {"heading": 2.0},
    "slow": {"speed": 0.45},
    "shuffle": {"style": "shuffle"},
    "high steps on a curve": {"style": "high_steps", "curvature": 0.5},
    "limp": {"limp": "left"},
    "child": {"stature": 1.0},
    "treadmill": {"treadmill": True},
    "standing at both ends": {"stand_before": 1.5, "stand_after": 1.5, "duration": 7},
    "turn": {"turn_back": 2.0},
}


def gaps(events, others, times):
    """From each event that is not at an end of the recording to the nearest other of its side and kind."""
    inner = [event for event in events if times[0] + 0.12 < event.time < times[-1] - 0.12]
    return np.array([min(abs(o.time - event.time) for o in others if o[1:] == event[1:]) for event in inner])


def assert_same_events(gait, true, mean_error):
    assert gaps(true, gait.events, gait.times).mean() < mean_error
    assert gaps(true, gait.events, gait.times).max() < 0.12
    assert gaps(gait.events, true, gait.times).max() < 0.12


@pytest.mark.parametrize(("rate", "noise"), [(200, 0.0), (25, 0.008)])
@pytest.mark.parametrize("name", WALKS)
def test_every_event_is_found_and_no_other(simulate, observe, name, rate, noise):
    walk = simulate(**WALKS[name])
    assert_same_events(analyze_gait(observe(walk, rate, noise)), walk.events, 0.03)


@pytest.mark.parametrize("without", [("heel",), ("toe",), ("heel", "toe", "shoulder", "elbow", "wrist")])
def test_the_legs_are_enough(simulate, observe, without):
    walk = simulate()
    gait = analyze_gait(observe(walk, 50, without=without))
    assert_same_events(gait, walk.events, 0.03)
    assert "left_ankle_dorsiflexion" not in gait.angles
    assert np.isnan(gait.mean("foot_clearance")) == ("toe" in without)


@pytest.mark.parametrize("rate", [15, 25, 50, 200])
def test_strikes_are_neither_early_nor_late_at_any_rate(simulate, observe, rate):
    walk = simulate()
    strikes = [event for event in analyze_gait(observe(walk, rate)).events[1:-1] if event.kind == "foot_strike"]
    assert abs(np.mean([found.time - true.time for found, true in nearest_events(strikes, walk.events)])) < 0.005


def test_wrong_heights_of_heel_and_toe_move_no_event(simulate, observe):
    motion = observe(simulate())
    positions = motion.positions.copy()
    positions[:, JOINT_INDEX["left_heel"], 2] += 0.04
    positions[:, JOINT_INDEX["left_toe"], 2] -= 0.03
    moved, unmoved = ([e.time for e in analyze_gait(m).events] for m in (Motion(motion.times, positions), motion))
    assert moved == pytest.approx(unmoved)


def test_events_close_to_the_ends_are_found(simulate):
    walk = simulate()
    true = walk.events[2:9]
    gait = analyze_gait(walk.motion_at(np.arange(true[0].time - 0.05, true[-1].time + 0.06, 0.01)))
    assert [event[1:] for event in gait.events] == [event[1:] for event in true]


@pytest.mark.parametrize("rows_dropped", [False, True])
def test_nothing_is_taken_from_a_long_gap(simulate, observe, rows_dropped):
    motion = observe(simulate(), 50)
    gap = (motion.times > 2.5) & (motion.times < 3.0)
    blanked = Motion(motion.times, np.where(gap[:, None, None], np.nan, motion.positions))
    gait = analyze_gait(Motion(motion.times[~gap], motion.positions[~gap]) if rows_dropped else blanked)
    assert not [event for event in gait.events if 2.5 < event.time < 3.0]
    assert len(gait.strides) >= 4
    assert all(stride.end < 2.5 or stride.start > 3.0 for stride in gait.strides)
    assert np.isnan(gait.angles["left_knee_flexion"]).sum() == (0 if rows_dropped else gap.sum())


def test_short_gaps_cost_no_stride(simulate, observe):
    motion = observe(simulate(), 50)
    gap = np.isin(np.arange(len(motion.times)) % 40, range(10, 15))
    gait = analyze_gait(Motion(motion.times, np.where(gap[:, None, None], np.nan, motion.positions)))
    assert len(gait.strides) == len(analyze_gait(motion).strides)
    assert "interpolated" in " ".join(gait.notes)


def test_a_low_rate_gives_angles_but_no_events(simulate, observe):
    gait = analyze_gait(observe(simulate(), 5))
    assert gait.events == gait.strides == ()
    assert np.isfinite(gait.angles["left_knee_flexion"]).all()
    assert "5 frames a second" in gait.notes[0]


@pytest.mark.parametrize("start", [0.0, 0.2, 0.4])
def test_a_walk_with_no_whole_stride_has_no_stride_measures(simulate, start):
    gait = analyze_gait(simulate().motion_at(start + np.arange(20) / 25))
    assert np.isnan(gait.mean("stride_length"))
    assert "no complete stride" in gait.notes[-1]


def test_labelled_events_are_used_unless_they_do_not_fit(simulate):
    walk = simulate()
    assert analyze_gait(replace(walk.motion, events=walk.events)).events == walk.events
    late = tuple(event._replace(time=event.time + 0.4) for event in walk.events)
    for unfit in (late, walk.events[:2]):
        assert analyze_gait(replace(walk.motion, events=unfit)).events == analyze_gait(walk.motion).events


def test_unlabelled_strikes_do_not_make_a_double_stride(simulate):
    walk = simulate()
    some = tuple(event for event in walk.events if not 2 < event.time < 3.2)
    gait = analyze_gait(replace(walk.motion, events=(*some, Event(99.0, "left", "foot_strike"))))
    assert gait.events == some
    assert max(stride.parameters["stride_time"] for stride in gait.strides) < 1.5


def test_standing_gliding_and_swinging_a_leg_are_not_walking(simulate, observe):
    standing = observe(simulate(style="standing"), noise=0.01)
    times, swinging = standing.times, standing.positions.copy()
    for part, reach in (("knee", 0.15), ("ankle", 0.3), ("heel", 0.3), ("toe", 0.3)):
        swinging[:, JOINT_INDEX[f"left_{part}"], 0] += reach * np.sin(5 * times)
    gliding = standing.positions + times[:, None, None] * [1.2, 0, 0]
    for positions in (standing.positions, gliding, swinging, np.full((len(times), len(JOINTS), 3), np.nan)):
        for has_travel in (True, False):
            with pytest.raises(UnusableWalkError, match="nobody walks"):
                analyze_gait(Motion(times, positions, has_travel=has_travel))
