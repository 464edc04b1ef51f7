"""Strangers are turned away at the rate that was asked for, whatever the gallery's size."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from threadpoolctl import threadpool_info, threadpool_limits

from ambulo.body import Motion
from ambulo.recognition import Entry, PldaMatcher, Recognizer, Signature, evaluate_signatures

CROWD = 40


def searches(recognizer, probes, rate):
    """Who each probe is matched to, or None."""
    scores, names = recognizer.model.score(probes), recognizer.model.people
    needed = recognizer.calibration.threshold(rate, len(names)).score
    return [names[row.argmax()] if row.max() > needed else None for row in scores]


@pytest.mark.parametrize("size", [1, 2, 5, 20])
def test_false_matches_stay_near_one_percent_and_the_enrolled_are_found(signature, size):
    """A few hundred searches cannot pin a rate down, so this asks that they give no sign of a higher one."""
    false, right = [], []
    for enrolled in np.arange(CROWD).reshape(-1, size)[:8].tolist():
        recognizer = Recognizer(PldaMatcher(), [signature(each) for each in enrolled], list(map(str, enrolled)))
        for person, name in enumerate(searches(recognizer, [signature(each, 1) for each in range(CROWD)], 0.01)):
            if person in enrolled:
                right.append(name == str(person))
            else:
                false.append(name is not None)
    assert binomtest(sum(false), len(false), 0.01, alternative="greater").pvalue > 0.05
    assert np.mean(right) >= 0.8


def test_each_kind_of_source_is_judged_among_its_own(sample, signature):
    def joints_alone(person, occasion):
        walk = sample(person, occasion)
        return PldaMatcher().describe(replace(walk, motion=Motion(walk.motion.times, walk.motion.positions)))

    tables, probe = [joints_alone(0, 0), joints_alone(1, 0)], joints_alone(1, 1)
    mixed = Recognizer(PldaMatcher(), [*tables, *map(signature, range(2, 8))], list("abcdefgh"))
    np.testing.assert_allclose(mixed.model.score([probe])[:, :2], PldaMatcher().fit(tables, "ab").score([probe]))
    for person, walk in (("b", probe), ("d", signature(3, 1))):
        decision = mixed.identify(walk)
        assert decision.person == person
        assert sum(decision.traits.values()) == pytest.approx(decision.candidates[0].score, abs=0.01)


@pytest.mark.parametrize(("size", "rate", "basis"), [(30, 0.01, "modelled"), (400, 0.05, "measured")])
def test_any_method_is_calibrated_on_its_gallery(nearest, size, rate, basis):
    random, shares = np.random.default_rng(0), []
    for _ in range(10):
        points = [Signature(tuple("abcdef"), point) for point in random.normal(size=(size + 500, 1, 6))]
        recognizer = Recognizer(nearest, points[:size], list(map(str, range(size))))
        shares.append(np.mean([name is not None for name in searches(recognizer, points[size:], rate)]))
    assert recognizer.identify(points[-1], false_match_rate=rate).threshold.basis == basis
    assert np.mean(shares) <= 1.2 * rate
    assert basis == "modelled" or np.mean(shares) > rate / 2


def test_a_method_with_no_model_of_strangers_matches_nobody_in_a_tiny_gallery(nearest, sample):
    walk = nearest.describe(sample(0))
    decision = Recognizer(nearest, [walk], ["a"]).identify(walk)
    assert (decision.decision, decision.person, decision.threshold.score) == ("no_match", None, math.inf)


def test_a_stricter_rate_or_a_wider_search_needs_a_higher_score(signature):
    recognizer, probe = Recognizer(PldaMatcher(), [signature(n) for n in range(6)], list("abcdef")), signature(2, 1)
    claim, search = recognizer.verify(probe, "c"), recognizer.identify(probe)
    strict = recognizer.identify(probe, false_match_rate=1e-30)
    assert claim.threshold.score < search.threshold.score < strict.threshold.score
    assert (claim.person, search.person, strict.person, recognizer.verify(probe, "a").person) == ("c", "c", None, None)
    assert [each.score for each in search.candidates] == sorted(
        (each.score for each in search.candidates), reverse=True
    )


def test_matchers_run_with_one_blas_thread_and_the_callers_setting_comes_back(nearest, sample, monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    signatures, seen = [nearest.describe(sample(person, take)) for person in range(2) for take in range(2)], set()
    model = type(nearest.fit(signatures, list("aabb")))
    score = model.score
    monkeypatch.setattr(model, "score", lambda *given: seen.update(threads()) or score(*given))
    with threadpool_limits(2):
        recognizer = Recognizer(nearest, signatures, list("aabb"))
        recognizer.identify(signatures[0])
        recognizer.verify(signatures[0], "a")
        evaluate_signatures([Entry("", *each) for each in zip("aabb", signatures, strict=True)], nearest)
        assert (seen, threads()) == ({1}, {2})
