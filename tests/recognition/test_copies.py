"""One recording under two names, whole or cut."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ambulo.recognition.copies import Recording, find_copies


def gaps(seed, frames=300):
    """Like steps, with a tracker's noise."""
    return 0.4 + 0.25 * np.sin(np.arange(frames) / 3) + np.random.default_rng(seed).normal(0, 0.004, frames)


def copies(*walks, people=None):
    people = people or "a" * len(walks)
    return find_copies({10 + n: Recording(people[n], f"digest {n}", walk) for n, walk in enumerate(walks)})


@given(st.integers(0, 270), st.integers(25, 300))
def test_any_cut_is_found_though_it_was_saved_in_whole_millimetres(start, frames):
    assert copies(gaps(0)[start : start + frames].round(3), gaps(1), gaps(0)) == [(10, 12)]


def test_two_cuts_are_one_recording_if_they_share_half_of_either():
    assert copies(gaps(0)[:200], gaps(0)[140:260]) == [(10, 11)]
    assert copies(gaps(0)[:150], gaps(0)[150:]) == []


def test_standing_alike_does_not_make_two_walks_one():
    assert copies(*(np.r_[np.full(400, 0.2), gaps(seed)] for seed in range(2))) == []


def test_a_whole_copy_is_found_under_another_persons_name():
    assert copies(gaps(0), gaps(1), gaps(0).round(3), people="abc") == [(10, 12)]
