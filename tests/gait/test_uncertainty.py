import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from ambulo.body import JOINT_INDEX, JOINTS, Motion
from ambulo.gait import MEASURES, PARAMETERS, Gait, Stride, Uncertainty, analyze_gait
from ambulo.gait.comparison import pool_gaits

OFFSET, NOISE = 0.007, 0.002  # metres along each axis
SEGMENTS = {"knee": "shin", "ankle": "foot", "heel": "foot", "toe": "foot"}  # with which an offset turns
TIMES = {name for name, parameter in PARAMETERS.items() if parameter.unit in ("s", "%", "steps/min")}


def tracked(walk, seed=0, offset=OFFSET, noise=NOISE):
    """As a tracker gives it, with the uncertainty stated truly. Both legs have the same offsets ahead and up."""
    truth, random = walk.motion_at(np.arange(0, walk.motion.times[-1], 1 / 25)), np.random.default_rng(seed)
    offsets = np.repeat(random.normal(0, offset, (len(JOINTS) // 2, 3)), 2, axis=0)
    offsets[:, 1] = random.normal(0, offset, len(JOINTS))
    positions = truth.positions + random.normal(0, noise, truth.positions.shape)
    for index, (side, _, part) in enumerate(name.rpartition("_") for name in JOINTS):
        positions[:, index] += (
            truth.rotations[f"{side}_{SEGMENTS[part]}" if part in SEGMENTS else "pelvis"] @ offsets[index]
        )
    return Motion(truth.times, positions, np.full(positions.shape[:2], math.sqrt(3) * math.hypot(offset, noise)))


def with_margins(stride):
    return {name for name in MEASURES if math.isfinite(stride.margin(name))}


def test_intervals_hold_the_truth_and_are_not_idly_wide(simulate):
    shares = defaultdict(list)  # each error over its margin
    for person in range(8):
        walk = simulate(person, duration=4)
        true = analyze_gait(walk.motion, events=walk.events).strides
        for seed in range(3):
            for stride in analyze_gait(tracked(walk, 3 * person + seed)).strides:
                twin = min(true, key=lambda own: abs(own.start - stride.start))
                for name in MEASURES if abs(twin.start - stride.start) < 0.1 else ():
                    shares[name].append(abs(stride.measure(name) - twin.measure(name)) / stride.margin(name))
    assert set(shares) == set(MEASURES)
    assert {name: held for name, own in shares.items() if not (held := np.mean(np.less(own, 1))) > 0.85} == {}
    assert {name: most for name, own in shares.items() if not (most := max(own)) > 0.25} == {}
    from_offsets = np.concatenate([own for name, own in shares.items() if name.endswith(("_peak", "_width", "_angle"))])
    assert 0.9 < np.mean(from_offsets < 1) < 0.99


def test_margins_of_means_in_closed_form():
    def stride(side, error):
        errors = dict.fromkeys(("speed", "step_time"), error) | {"stride_time": Uncertainty(0, 1)}
        return Stride(side, 0, 1, dict.fromkeys(errors, 1.0), {}, uncertainties=errors if error else {})

    gait = Gait(np.zeros(1), {}, strides=tuple(stride(side, Uncertainty(3, 8)) for side in ("left", "right") * 4))
    assert gait.strides[0].margin("speed") == pytest.approx(1.96 * math.sqrt(73))
    assert gait.margin("speed", "left") == gait.margin("speed") == pytest.approx(1.96 * 5)
    assert gait.margin("step_time") == pytest.approx(1.96 * 4)
    assert pool_gaits([gait] * 100).margin("speed") == pytest.approx(1.96 * math.hypot(3, 0.4))
    assert math.isnan(replace(gait, strides=(*gait.strides, stride("left", None))).margin("speed"))


def test_an_unsure_belt_speed_leaves_steps_half_as_unsure_as_strides(simulate):
    gait = analyze_gait(tracked(simulate(treadmill=True), noise=0))
    assert gait.margin("step_length") == pytest.approx(gait.margin("stride_length") / 2, rel=0.15)


def test_without_a_stated_uncertainty_only_what_needs_none_has_a_margin(simulate, observe):
    assert with_margins(analyze_gait(tracked(simulate())).strides[0]) == set(MEASURES)
    assert with_margins(analyze_gait(observe(simulate())).strides[0]) == TIMES | {"stride_length", "speed"}
    assert with_margins(analyze_gait(observe(simulate(treadmill=True))).strides[0]) == TIMES
    assert with_margins(analyze_gait(observe(simulate(), has_travel=False)).strides[0]) == set()


def test_margins_follow_the_recording(simulate, observe):
    def margin(motion, name):
        return analyze_gait(motion).margin(name, "left")

    walk = simulate()
    assert margin(observe(walk, 13), "stride_time") > 1.5 * margin(observe(walk, 50), "stride_time")
    assert margin(observe(walk, noise=0.01), "stride_length") > 2 * margin(observe(walk), "stride_length")
    assert margin(simulate(speed=0.45).motion, "stance_time") > 1.2 * margin(walk.motion, "stance_time")
    single, double = (margin(tracked(walk, offset=size, noise=0), "knee_flexion_peak") for size in (0.005, 0.01))
    assert double == pytest.approx(2 * single, rel=0.05)


@pytest.mark.parametrize("fault", ["gap", "poor view"])
def test_a_fault_at_one_strike_widens_only_the_strides_that_it_bounds(simulate, fault):
    motion = tracked(simulate(), noise=0)
    before = analyze_gait(motion).averaged_strides("left")
    near = np.argsort(np.abs(motion.times - before[0].end))[:2]
    positions, uncertainty = motion.positions.copy(), motion.uncertainty.copy()
    if fault == "gap":
        positions[near] = uncertainty[near] = np.nan
    else:
        uncertainty[near, JOINT_INDEX["left_ankle"]] *= 3
    after = analyze_gait(Motion(motion.times, positions, uncertainty)).averaged_strides("left")
    growth = [new.margin("stride_length") / old.margin("stride_length") for old, new in zip(before, after, strict=True)]
    assert min(growth[:2]) > 1.1
    assert growth[2:] == pytest.approx([1] * len(growth[2:]), abs=0.03)


def test_a_given_event_is_as_unsure_as_it_is_far_from_the_detected_one(simulate):
    motion = tracked(simulate())
    gait = analyze_gait(motion)
    first, second = gait.events[4], gait.events[8]
    moved = {first: first._replace(time=first.time + 0.05), second: second._replace(time=second.time + 0.2)}
    found = analyze_gait(motion, events=[moved.get(event, event) for event in gait.events]).event_uncertainties
    assert found[moved[first]].margin == pytest.approx(math.hypot(gait.event_uncertainties[first].margin, 1.96 * 0.05))
    assert math.isnan(found[moved[second]].margin)
    assert found[gait.events[0]] == pytest.approx(gait.event_uncertainties[gait.events[0]])
