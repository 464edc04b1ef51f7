"""How well a matcher does on a set of signatures, under a protocol in which nothing is fitted on probes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ambulo.core.arrays import Floats, Ints
from ambulo.core.threads import one_blas_thread
from ambulo.core.work import Work
from ambulo.recognition import open_set, protocols
from ambulo.recognition.calibration import DEFAULT_FALSE_MATCH_RATE
from ambulo.recognition.matcher import Matcher, place
from ambulo.recognition.protocols import Entry, ProtocolError, Split
from ambulo.recognition.rates import Figures, Tally

ALL = "all"
_PROBES_AT_ONCE = 2_000


@dataclass(frozen=True, eq=False)
class Evaluation:
    method: str
    protocol: str
    folds: int
    false_match_rate: float  # that the open-set decisions aimed at
    entries: tuple[Entry, ...]
    probes: Ints  # (probes,) indices of entries
    people: tuple[str, ...]  # with a row in some gallery, sorted
    scores: Floats  # (probes, people); -inf where there is none
    rows: dict[str, Ints]  # "all" and each condition -> its rows of `scores`
    figures: dict[str, Figures]  # by the same keys


@one_blas_thread()
def evaluate_signatures(
    entries: Sequence[Entry],
    matcher: Matcher,
    *,
    protocol: str | None = None,
    folds: int = protocols.DEFAULT_FOLDS,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    work: Work | None = None,
) -> Evaluation:
    """The default protocol is gallery-probe where the entries have roles, and else leave-one-out."""
    protocol, work = protocol or protocols.default_protocol(entries), work or Work()
    splits = protocols.make_splits(entries, protocol, folds)
    layout = _Layout(entries, splits)

    # These come first, so that their scores are gone by the time that the kept ones take up memory.
    details = _open_set_figures(layout, protocol, matcher, false_match_rate, work)
    for name, part in matcher.parts.items():
        tally = Tally.of(layout.score(part, work, name), layout.mates, layout.owners)
        for condition, probes in layout.rows.items():
            details[condition]["parts"][name] = tally.summary(probes)
    scores = layout.score(matcher, work, "scores")
    figures = {condition: each | details[condition] for condition, each in layout.figures(scores).items()}
    return Evaluation(
        method=matcher.name,
        protocol=protocol,
        folds=len(splits),
        false_match_rate=false_match_rate,
        entries=tuple(entries),
        probes=layout.probes,
        people=layout.people,
        scores=scores,
        rows=layout.rows,
        figures=figures,
    )


@one_blas_thread()
def closed_set_figures(
    entries: Sequence[Entry], matcher: Matcher, splits: Sequence[Split], work: Work | None = None
) -> dict[str, Figures]:
    """Only the ranks, rates and curves of each condition, for one fit a split. For studies that try many settings."""
    layout = _Layout(entries, splits)
    return layout.figures(layout.score(matcher, work or Work(), None))


class _Layout:
    """Where each probe and each enrolled person stand in the matrix of scores."""

    def __init__(self, entries: Sequence[Entry], splits: Sequence[Split]) -> None:
        self.entries, self.splits = entries, splits
        names, person_of = np.unique([entry.person for entry in entries], return_inverse=True)
        self.probes = np.sort(np.concatenate([split.probes for split in splits]))
        self.owners = person_of[self.probes]  # (probes,) a number for each one's person
        ever_enrolled, mated = np.zeros(len(names), bool), np.zeros(len(entries), bool)
        for split in splits:
            ever_enrolled[person_of[split.gallery]] = True
            mated[split.probes] = np.isin(person_of[split.probes], person_of[split.gallery])
        self.people: tuple[str, ...] = tuple(names[ever_enrolled].tolist())
        # (probes,) the column of each one's own person; -1 for a stranger to its split's gallery
        self.mates = np.where(mated[self.probes], (np.cumsum(ever_enrolled) - 1)[self.owners], -1)
        if not (self.mates >= 0).any():
            raise ProtocolError("no probe's person has a walk in the gallery, so there is nobody to recognise")
        self.rows = _conditions([entries[index] for index in self.probes])

    def score(self, matcher: Matcher, work: Work, stage: str | None) -> Floats:
        scores = np.full((len(self.probes), len(self.people)), -np.inf, np.float32)
        column_of = {person: column for column, person in enumerate(self.people)}

        def fill(split: Split) -> None:
            (signatures, people), (indices, probes) = split.enrolled(self.entries), split.usable_probes(self.entries)
            if signatures and probes:
                model, rows = matcher.fit(signatures, people), np.searchsorted(self.probes, indices)
                columns = np.array([column_of[person] for person in model.people])
                for start in range(0, len(probes), _PROBES_AT_ONCE):
                    chunk = slice(start, start + _PROBES_AT_ONCE)
                    place(scores, rows[chunk], columns, model.score(probes[chunk]))

        work.map(fill, self.splits, stage)
        return scores

    def figures(self, scores: Floats) -> dict[str, Figures]:
        tally = Tally.of(scores, self.mates, self.owners)
        return {
            condition: self._counts(probes) | tally.summary(probes) | tally.curves(probes, len(self.people))
            for condition, probes in self.rows.items()
        }

    def _counts(self, rows: Ints) -> Figures:
        return {
            "probes": len(rows),
            "people": len(np.unique(self.owners[rows])),
            "gallery_people": len(self.people),
            "unusable_probes": sum(self.entries[index].signature is None for index in self.probes[rows]),
            "stranger_probes": int((self.mates[rows] < 0).sum()),
        }


def _conditions(probes: Sequence[Entry]) -> dict[str, Ints]:
    conditions = np.array([f"{ALL} (condition)" if probe.condition == ALL else probe.condition for probe in probes])
    named = {name: np.flatnonzero(conditions == name) for name in dict.fromkeys(conditions.tolist()) if name}
    return {ALL: np.arange(len(probes)), **named}


def _open_set_figures(
    layout: _Layout, protocol: str, matcher: Matcher, false_match_rate: float, work: Work
) -> dict[str, Figures]:
    entries, splits = layout.entries, layout.splits
    if protocol == protocols.LEAVE_ONE_OUT:  # calibrating anew for every walk in every half would take hours
        splits = protocols.deal(entries, protocols.DEFAULT_FOLDS)
    halves = open_set.with_half_enrolled(entries, splits, matcher, false_match_rate, work)
    whole = open_set.with_all_enrolled(entries, splits, matcher, false_match_rate) if (layout.mates < 0).any() else None
    return {
        condition: {
            "open_set": halves.figures(layout.probes[probes], layout.owners[probes]),
            "listed_strangers": whole and whole.figures(layout.probes[probes], layout.owners[probes]),
            "parts": {},
        }
        for condition, probes in layout.rows.items()
    }
