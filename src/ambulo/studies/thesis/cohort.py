"""`Cohort`: the walks of a study, and the distances between them, each worked out once."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ambulo.core.arrays import Floats
from ambulo.recognition import DEFAULT_METHOD, MATCHERS, Entry, Signature, Split, ThesisMatcher
from ambulo.recognition.protocols import ProtocolError
from ambulo.recognition.thesis.distances import DISTANCES, feature_distances
from ambulo.recognition.thesis.features import ANGLES, Features
from ambulo.recognition.thesis.subsets import AngleDistances, LeaveOneOut, Search
from ambulo.studies.thesis.trial import Record

NEIGHBOURS = (1, 3, 5)
NORMALISATION = ThesisMatcher.normalisation


def leave_one_out(entries: Sequence[Entry], splits: Sequence[Split]) -> LeaveOneOut:
    units = np.empty(len(entries), np.int64)
    for number, split in enumerate(splits):
        units[split.probes] = number
    protocol = LeaveOneOut(np.unique([entry.person for entry in entries], return_inverse=True)[1], units)
    if not protocol.mated.any() or not protocol.owners.any():
        raise ProtocolError("needs two or more people, and two walks of somebody that are not in one group")
    return protocol


class Cohort:
    """A version is a part of the trials' records, such as "hull" or "marionette". Distances are (walks, walks)."""

    def __init__(self, records: Sequence[Record], protocol: LeaveOneOut) -> None:
        self.records, self.protocol = records, protocol
        self.distances, self.search = cache(self._distances), cache(self._search)

    def walks(self, version: str) -> list[Features]:
        return [record[version] for record in self.records]

    def rate(self, distances: Floats, k: int = 1) -> float:
        """The correct classification rate, in percent."""
        return self.rate_of(self.protocol.scores(distances, k))

    def rate_of(self, scores: Floats) -> float:
        return 100 * float(self.protocol.hits_of(scores)[self.protocol.mated].mean())

    def rates(self, distances: Floats) -> list[float]:
        return [self.rate(distances, k) for k in NEIGHBOURS]

    def subset_rates(self, version: str) -> Floats:
        return np.asarray(100 * self.search(version).rates / self.protocol.mated.mean())

    def by_angle(self, version: str) -> AngleDistances:
        return {distance: {name: self.distances(version, name, distance) for name in ANGLES} for distance in DISTANCES}

    def all_angles(self, version: str, distance: str = "dtw") -> Floats:
        return np.asarray(sum(self.distances(version, name, distance) for name in ANGLES))

    def views(self, version: str, names: Sequence[str]) -> Floats:
        return np.asarray(np.linalg.norm([self.distances(version, name) for name in names], axis=0))

    def fused(self, *parts: Floats) -> Floats:
        return self.protocol.fused(list(parts), NORMALISATION) if len(parts) > 1 else parts[0]

    def best(self, version: str, *others: Floats, chosen_on: str = "") -> Floats:
        """With the subset of angles that does best on these very walks, fused with `others`."""
        return self.fused(self.search(chosen_on or version).best.distances(self.by_angle(version)), *others)

    def nested(self, version: str, *others: Floats, chosen_on: str = "") -> Floats:
        """`best`, with each probe's subset chosen without it."""
        search = self.search(chosen_on or version)
        return search.nested(self.by_angle(version), self.protocol, list(others), NORMALISATION)

    def default_scores(self) -> Floats:
        """(walks, people) from the default matcher on `contour`'s motion, fitted anew for each probe."""
        owners, units = self.protocol.owners, self.protocol.units
        signatures = {
            walk: Signature(tuple(own["traits"].tolist()), own["rows"])
            for walk, own in enumerate(self.walks("default"))
            if own
        }
        scores = np.full((len(owners), owners.max() + 1), -np.inf)
        for unit in np.unique(units):
            probes, gallery = ([walk for walk in signatures if (units[walk] == unit) == side] for side in (True, False))
            if probes and gallery:
                model = MATCHERS[DEFAULT_METHOD].fit([signatures[n] for n in gallery], list(map(str, owners[gallery])))
                scores[np.ix_(probes, list(map(int, model.people)))] = model.score([signatures[n] for n in probes])
        return scores

    def _distances(self, version: str, feature: str, distance: str = "dtw") -> Floats:
        walks = self.walks(version)
        return feature_distances(feature, walks, walks, distance)

    def _search(self, version: str) -> Search:
        return Search.of(self.by_angle(version), self.protocol)
