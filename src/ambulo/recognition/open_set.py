"""Open-set rates: what `identify` would decide when some of the walkers are strangers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ambulo.core.arrays import Ints
from ambulo.core.work import Work
from ambulo.recognition.matcher import Matcher
from ambulo.recognition.protocols import Entry, Split
from ambulo.recognition.rates import FEWEST_PEOPLE, Figures, share
from ambulo.recognition.recognizer import Recognizer

_HALVES = 20
_MOST_PAIRS = 50_000_000  # over all halves: a large set needs fewer of them
_FEWEST_STRANGERS = 10  # people, for a false match rate
_STRANGER, _FALSE_MATCH, _ENROLLED, _RIGHT_MATCH, _WRONG_MATCH = _COUNTS = range(5)


@dataclass(frozen=True, eq=False)
class OpenSet:
    counts: Ints  # (entries, _COUNTS) how often each walk was searched for as a stranger, got a false match...
    rounds: int

    def figures(self, probes: Ints, owners: Ints) -> Figures:
        """`probes` are indices of entries, and `owners` numbers their people."""
        counts = self.counts[probes].T
        return {
            "rounds": self.rounds,
            "stranger_searches": int(counts[_STRANGER].sum()),
            "false_matches": int(counts[_FALSE_MATCH].sum()),
            "enrolled_searches": int(counts[_ENROLLED].sum()),
            **share("false_match_rate", counts[_FALSE_MATCH], counts[_STRANGER], owners, _FEWEST_STRANGERS),
            **share("right_match_rate", counts[_RIGHT_MATCH], counts[_ENROLLED], owners, FEWEST_PEOPLE),
            **share("wrong_match_rate", counts[_WRONG_MATCH], counts[_ENROLLED], owners, FEWEST_PEOPLE),
        }


def with_half_enrolled(
    entries: Sequence[Entry], splits: Sequence[Split], matcher: Matcher, false_match_rate: float, work: Work
) -> OpenSet:
    """Enrol a random half of the people, fit and calibrate on those alone, and search for every probe. Repeat."""
    people = sorted({entries[index].person for split in splits for index in split.gallery})
    pairs = len(people) * sum(len(split.probes) for split in splits)
    rounds = int(np.clip(_MOST_PAIRS // pairs, 1, _HALVES))
    random = np.random.default_rng(0)
    halves = [{people[i] for i in random.permutation(len(people))[: (len(people) + 1) // 2]} for _ in range(rounds)]

    def search(half: set[str]) -> Ints:
        counts = (_decide(entries, _only(entries, split, half), matcher, false_match_rate) for split in splits)
        return sum(counts, np.zeros((len(entries), len(_COUNTS)), int))

    return OpenSet(np.sum(work.map(search, halves, "strangers"), axis=0), rounds)


def with_all_enrolled(
    entries: Sequence[Entry], splits: Sequence[Split], matcher: Matcher, false_match_rate: float
) -> OpenSet:
    """The strangers are the probes whose person has no walk in the gallery."""
    return OpenSet(np.sum([_decide(entries, split, matcher, false_match_rate) for split in splits], axis=0), 1)


def _only(entries: Sequence[Entry], split: Split, people: Collection[str]) -> Split:
    return split._replace(gallery=np.array([index for index in split.gallery if entries[index].person in people], int))


def _decide(entries: Sequence[Entry], split: Split, matcher: Matcher, false_match_rate: float) -> Ints:
    """An unusable walk is a miss for an enrolled person, and no trial at all for a stranger."""
    counts = np.zeros((len(entries), len(_COUNTS)), int)
    enrolled = {entries[index].person for index in split.gallery}
    counts[split.probes, _ENROLLED] = [entries[index].person in enrolled for index in split.probes]
    (signatures, people), (rows, probes) = split.enrolled(entries), split.usable_probes(entries)
    if not (signatures and probes):
        return counts
    recognizer = Recognizer(matcher, signatures, people)
    scores, names = recognizer.model.score(probes), recognizer.model.people
    matched = scores.max(axis=1) > recognizer.calibration.threshold(false_match_rate, len(names)).score
    right = np.array(
        [names[best] == entries[row].person for best, row in zip(scores.argmax(axis=1), rows, strict=True)]
    )
    stranger = counts[rows, _ENROLLED] == 0
    counts[rows, _STRANGER], counts[rows, _FALSE_MATCH] = stranger, stranger & matched
    counts[rows, _RIGHT_MATCH], counts[rows, _WRONG_MATCH] = matched & right, matched & ~right & ~stranger
    return counts
