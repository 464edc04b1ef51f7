"""Table 3: identification in ten folds, as the paper splits them and with each walk kept whole."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ambulo.core.work import Work
from ambulo.pipeline.inputs import is_footage
from ambulo.pipeline.manifest import ManifestRow
from ambulo.pipeline.settings import DEFAULT_TRACKER
from ambulo.recognition import DEFAULT_METHOD, MATCHERS, Entry, Matcher, Signature, closed_set_figures, protocols
from ambulo.recognition.copies import Recording, find_copies
from ambulo.recognition.mpca import MpcaMatcher
from ambulo.studies.cache import Cache
from ambulo.studies.paper import published
from ambulo.studies.paper.trials import MPCA, PAPERS_TRACKER, Studied
from ambulo.views.study import Cell, Section, Table

# What is dealt round the folds: cycles, as in the paper; cycles, with each walk's kept together; or walks.
Folding = Literal["cycles", "whole", "walks"]

_FOLDS, _RANKS = 10, 3
_CLASSIFIERS: tuple[Literal["bayes"], Literal["mlp"]] = ("bayes", "mlp")
_TITLE = "Identification (table 3)"
_FOLDINGS: dict[Folding, str] = {"cycles": "Cycles, walks split", "whole": "Cycles, walks whole", "walks": "Walks"}


@dataclass(frozen=True, eq=False)
class Identification:
    rows: Sequence[ManifestRow]
    studied: Sequence[Studied | None]  # None for a trial that gave no motion
    cache: Cache
    work: Work

    def section(self) -> Section:
        """Raises `ProtocolError` if one recording would be tested against itself."""
        walks, cycles = (self._entries(PAPERS_TRACKER, MPCA, folding) for folding in ("walks", "whole"))
        if len({entry.person for entry in cycles}) < 2 or len({entry.group for entry in walks}) < 2:
            why = "Not measured: that needs a full gait cycle from each of two or more people, in separate groups."
            return Section(_TITLE, why, [published.TABLE_3])
        protocols.refuse_leak(walks, protocols.deal(walks, _FOLDS), find_copies(self._recordings()))
        used, people = sum(bool(entry.signature) for entry in walks), len({entry.person for entry in cycles})
        unused = f"; {len(walks) - used} of the manifest's walks gave no cycle" if used < len(walks) else ""
        text = (
            f"Per cent recognised of {len(cycles)} cycles from {used} walks of {people} people, in ten "
            f"folds{unused}. Footage is tracked by {PAPERS_TRACKER}. Q is the share of the variation that MPCA keeps "
            "in each mode, and A the number of attributes when it is fitted on all cycles."
        )
        split = "As in the paper. A cycle may be matched with another of its own walk, which flatters a method."
        whole = "No walk, and no group of the manifest, has cycles on both sides of a fold."
        tables = [
            self._by_share("table3", "Table 3: ten folds of cycles", "cycles", split),
            published.TABLE_3,
            self._by_share("table3_whole_walks", "Table 3: ten folds of whole walks", "whole", whole),
            self._by_method(),
        ]
        return Section(_TITLE, text, tables)

    def _recordings(self) -> dict[int, Recording]:
        return {
            number: Recording(row.person, own.fingerprint, own.ankle_gaps)
            for number, (row, own) in enumerate(zip(self.rows, self.studied, strict=True))
            if own and own.ankle_gaps is not None
        }

    def _by_share(self, name: str, title: str, folding: Folding, note: str) -> Table:
        entries, rows = self._entries(PAPERS_TRACKER, MPCA, folding), list[list[Cell]]()
        signatures = [entry.signature for entry in entries if entry.signature]
        for done, share in enumerate(published.SHARES):
            self.work.progress(title, done, len(published.SHARES))
            attributes = MpcaMatcher("bayes", share).fit(signatures, [entry.person for entry in entries]).attributes
            ranks = [rank for each in _CLASSIFIERS for rank in self._ranks(entries, MpcaMatcher(each, share))]
            rows.append([f"{share:.2f}", attributes, *ranks])
        self.work.progress(title, len(rows), len(rows))
        return Table(name, title, published.RANK_COLUMNS, rows, note)

    def _by_method(self) -> Table:
        has_footage = any(is_footage(row.trial) for row in self.rows)
        rows: list[list[Cell]] = []
        for tracker in (PAPERS_TRACKER, DEFAULT_TRACKER)[: 1 + has_footage]:
            for method in (*(MpcaMatcher(each).name for each in _CLASSIFIERS), DEFAULT_METHOD):
                is_default, matcher = method == DEFAULT_METHOD, MATCHERS[method]
                ranks = [
                    self._ranks(self._entries(tracker, method if is_default else MPCA, folding), matcher)[0]
                    if folding == "walks" or not is_default
                    else None
                    for folding in _FOLDINGS
                ]
                rows.append([tracker if has_footage else "as recorded", method, *ranks])
        note = (
            "Rank 1 in per cent, at Q = 0.99. The columns of cycles have the folds of table 3. The last one tests "
            f"each of the {len(self.rows)} walks as one, and counts an unusable one as a miss. The default matcher, "
            f"{DEFAULT_METHOD}, compares only whole walks."
        )
        return Table(
            "table3_methods", "Beside ambulo's defaults", ("Motion", "Method", *_FOLDINGS.values()), rows, note
        )

    def _entries(self, tracker: str, method: str, folding: Folding) -> list[Entry]:
        entries = []
        for number, (row, own) in enumerate(zip(self.rows, self.studied, strict=True)):
            signature = own.signatures.get((tracker, method)) if own else None
            group = "" if folding == "cycles" else f"group {row.group}" if row.group else f"walk {number}"
            if folding == "walks":
                entries.append(Entry(row.name, row.person, signature, group=group))
            elif signature:
                cycles = (Signature(signature.traits, cycle[None]) for cycle in signature.rows)
                entries += [Entry(row.name, row.person, cycle, group=group) for cycle in cycles]
        return entries

    def _ranks(self, entries: Sequence[Entry], matcher: Matcher) -> list[float]:
        """Per cent at ranks 1 to 3; NaN if no probe's person is left in its gallery."""

        def measure() -> dict[str, list[float]]:
            try:
                cmc = closed_set_figures(entries, matcher, protocols.deal(entries, _FOLDS), self.work)["all"]["cmc"]
            except protocols.ProtocolError:
                cmc = [np.nan]
            return {"cmc": (cmc + cmc[-1:] * _RANKS)[:_RANKS]}

        digest = hashlib.sha256()
        for entry in entries:
            digest.update(entry.signature.rows.tobytes() if entry.signature else b"-")
        key = repr(matcher), digest.hexdigest(), [(entry.person, entry.group) for entry in entries]
        return [100 * float(share) for share in self.cache.get(key, measure)["cmc"]]
