"""The kernels for small pictures, against OpenCV and NumPy."""

import cv2
import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ambulo.footage import filters
from ambulo.footage.regions import AREA, BOTTOM, LEFT, LEVEL, RIGHT, TOP, find_regions
from ambulo.footage.window import place_window

SHAPES, SEEDS = st.tuples(st.integers(1, 40), st.integers(1, 90)), st.integers(0, 999)


def random_mask(shape, seed):
    random = np.random.default_rng(seed)
    return (random.random(shape) < random.random()).view(np.uint8)


def assert_same_within(rim, found, expected):
    np.testing.assert_array_equal(found[rim:-rim, rim:-rim], expected[rim:-rim, rim:-rim])


@numba.njit  # not cached, as the cache would not see a change to the filters
def filtered(mask):
    return filters.closed(mask), filters.by_majority(mask), filters.blurred(mask)


@given(SHAPES, SEEDS)
def test_filters_agree_with_opencv_within_their_rims(shape, seed):
    levels, mask = np.random.default_rng(seed).integers(0, 256, shape, np.uint8), random_mask(shape, seed)
    closed, by_majority, blurred = filtered(mask)
    assert_same_within(2, filters.widened(levels), cv2.dilate(levels, np.ones((5, 5))))
    assert_same_within(2, filters.narrowed(levels), cv2.erode(levels, np.ones((5, 5))))
    assert_same_within(6, closed, cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((7, 7))))
    assert_same_within(1, by_majority, cv2.medianBlur(mask, 3))
    assert_same_within(2, blurred, cv2.GaussianBlur(mask * np.uint8(255), (5, 5), 0))
    np.testing.assert_array_equal(filters.flagged(mask.ravel()), np.flatnonzero(mask))


@given(SHAPES, SEEDS)
def test_nothing_spills_from_one_side_of_a_picture_to_the_other(shape, seed):
    levels = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    assert np.all(filters.widened(levels) <= cv2.dilate(levels, np.ones((5, 5))))


@given(SHAPES, SEEDS)
def test_blobs_and_holes_are_those_that_opencv_finds(shape, seed):
    mask = random_mask(shape, seed)
    table = find_regions(mask)[2]
    for level, neighbours in ((1, 8), (0, 4)):
        stats = cv2.connectedComponentsWithStats((mask == level).view(np.uint8), connectivity=neighbours)[2][1:]
        found = table[table[:, LEVEL] == level][:, [LEFT, TOP, RIGHT, BOTTOM, AREA]]
        found[:, 2:4] -= found[:, :2]
        assert sorted(found.tolist()) == sorted(stats.tolist())


@given(st.tuples(st.integers(30, 200), st.integers(30, 200)), st.sampled_from([2, 6]), SEEDS)
def test_spans_hold_a_changed_box_and_stay_inside_their_window(shape, step, seed):
    random, picture = np.random.default_rng(seed), np.zeros(shape, np.uint8)
    y, x = (random.integers(0, side - 20) for side in shape)
    picture[y : y + random.integers(20, 200), x : x + random.integers(20, 200)] = 1
    (left, top, right, bottom), spans, _ = place_window(picture[::step, ::step].copy(), step, *shape)
    assert np.all((spans >= 0) & (spans <= (bottom - top - 1, right - left, right - left)))
    assert (min(right, shape[1]), min(bottom, shape[0])) == (right, bottom)
    for line, start, stop in spans:
        picture[top + line, left + start : left + stop] = 0
    assert not picture.any()
