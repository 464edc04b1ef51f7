"""Decisions: who a walk belongs to, if anybody."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ambulo.core.errors import UnusableWalkError
from ambulo.core.threads import one_blas_thread
from ambulo.recognition.calibration import DEFAULT_FALSE_MATCH_RATE, Calibration, Threshold
from ambulo.recognition.matcher import Matcher, Signature

DEFAULT_CANDIDATES = 10


class Candidate(NamedTuple):
    person: str
    score: float  # higher is closer


@dataclass(frozen=True)
class Decision:
    decision: Literal["match", "no_match"]
    person: str | None  # None unless there is a match
    candidates: tuple[Candidate, ...]  # best first
    threshold: Threshold
    traits: Mapping[str, float]  # each family's evidence for the best candidate: positive where it agrees


class Recognizer:
    """A gallery in memory, fitted and calibrated once for any number of searches."""

    @one_blas_thread()
    def __init__(self, matcher: Matcher, signatures: Sequence[Signature], people: Sequence[str]) -> None:
        if not 0 < len(signatures) == len(people):
            raise ValueError(f"need a person for each of 1 or more signatures, got {len(people)} and {len(signatures)}")
        self.matcher = matcher
        self.calibration = Calibration.of(matcher, signatures, people)
        self.model = matcher.fit(signatures, people)
        self._enrolled_traits = {signature.traits for signature in signatures}

    @one_blas_thread()
    def identify(
        self,
        probe: Signature,
        *,
        false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
        candidates: int = DEFAULT_CANDIDATES,
    ) -> Decision:
        """Rank everybody, and decide. A stranger gets a match in at most `false_match_rate` of searches."""
        scores = self.model.score([probe])[0]
        best = np.argsort(-scores, kind="stable")[: max(1, candidates)]
        ranked = [Candidate(self.model.people[index], float(scores[index])) for index in best]
        return self._decide(probe, ranked, self.calibration.threshold(false_match_rate, len(scores)))

    @one_blas_thread()
    def verify(self, probe: Signature, person: str, *, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE) -> Decision:
        """Test the claim that the walker is `person`. At most `false_match_rate` of false claims pass."""
        score = float(self.model.score([probe])[0, self.model.people.index(person)])
        return self._decide(probe, [Candidate(person, score)], self.calibration.threshold(false_match_rate, 1))

    def _decide(self, probe: Signature, ranked: list[Candidate], threshold: Threshold) -> Decision:
        comparable = tuple(candidate for candidate in ranked if candidate.score > -np.inf)
        if not comparable:
            raise UnusableWalkError("has no trait in common with the enrolled walks")
        if probe.traits not in self._enrolled_traits:  # no walk of this kind was among the trials
            threshold = threshold._replace(basis="modelled")
        person, score = comparable[0]
        traits = self.model.explain(probe, person)
        if score > threshold.score:
            return Decision("match", person, comparable, threshold, traits)
        return Decision("no_match", None, comparable, threshold, traits)
