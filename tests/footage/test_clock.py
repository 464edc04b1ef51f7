import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ambulo.footage.clock import shared_clock

TICKS = np.arange(50) / 25


def test_the_cameras_that_agree_set_the_clock():
    clock = shared_clock([np.arange(60) / 30, TICKS, TICKS.round(3)])
    np.testing.assert_array_equal(clock.times, TICKS)
    np.testing.assert_array_equal(clock.numbers[:, 0], np.rint(TICKS * 30))
    np.testing.assert_allclose(clock.lags[:, 0], np.rint(TICKS * 30) / 30 - TICKS)


def test_only_the_shared_span_is_used():
    np.testing.assert_array_equal(shared_clock([TICKS, TICKS[5:], TICKS[:-7]]).times, TICKS[5:-7])
    assert len(shared_clock([TICKS, TICKS, TICKS + 9]).times) == 0


def test_a_dropped_frame_is_missing_and_shifts_no_other():
    clock = shared_clock([TICKS, TICKS, np.delete(TICKS, 20)])
    assert clock.numbers[18:23, 2].tolist() == [18, 19, -1, 20, 21]
    assert np.flatnonzero(np.isnan(clock.lags[:, 2])).tolist() == [20]


def test_frames_that_the_first_camera_dropped_are_kept_for_the_others():
    clock = shared_clock([np.delete(TICKS, [20, 21]), np.delete(TICKS, [21, 30]), np.delete(TICKS, 7)])
    np.testing.assert_array_equal(clock.times, TICKS)
    assert np.argwhere(clock.numbers < 0).tolist() == [[7, 2], [20, 0], [21, 0], [21, 1], [30, 1]]


@given(st.lists(st.tuples(st.floats(10, 120), st.floats(0, 0.5)), min_size=3, max_size=5))
def test_each_tick_gets_each_cameras_nearest_picture(cameras):
    stamps = [start + np.arange(int(2 * rate)) / rate for rate, start in cameras]
    clock = shared_clock(stamps)
    assert len(clock.times) > 10
    for own, numbers, lags in zip(stamps, clock.numbers.T, clock.lags.T, strict=True):
        np.testing.assert_allclose(own[numbers] - clock.times, lags, atol=1e-12)
        np.testing.assert_allclose(np.abs(lags), np.abs(own - clock.times[:, None]).min(axis=1), atol=1e-12)
