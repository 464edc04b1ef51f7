"""Evaluation protocols: which walks are enrolled, and which are tested against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ambulo.core.arrays import Ints
from ambulo.core.errors import AmbuloError
from ambulo.recognition.matcher import Signature

GALLERY_PROBE, LEAVE_ONE_OUT, K_FOLD = PROTOCOLS = ("gallery-probe", "leave-one-out", "k-fold")
DEFAULT_FOLDS = 5
MOST_FOLDS = 1_000  # each is a fit of its own; past this, several people's walks are left out together


class ProtocolError(AmbuloError):
    """Walks that cannot be split as a protocol asks."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One walk of an evaluation. All its cycles are in its one signature, so no split can part them."""

    name: str
    person: str
    signature: Signature | None  # None for an unusable walk, which counts as a miss
    role: str = ""  # "gallery" or "probe"
    condition: str = ""
    group: str = ""  # entries of one group stay on one side of every split


class Split(NamedTuple):
    """Indices of entries."""

    gallery: Ints
    probes: Ints

    def enrolled(self, entries: Sequence[Entry]) -> tuple[list[Signature], list[str]]:
        """The gallery's usable signatures, and whose each is."""
        usable = [(each.signature, each.person) for each in (entries[i] for i in self.gallery) if each.signature]
        return [signature for signature, _ in usable], [person for _, person in usable]

    def usable_probes(self, entries: Sequence[Entry]) -> tuple[Ints, list[Signature]]:
        usable = {int(index): signature for index in self.probes if (signature := entries[index].signature)}
        return np.array(list(usable), int), list(usable.values())


def default_protocol(entries: Sequence[Entry]) -> str:
    return GALLERY_PROBE if any(entry.role for entry in entries) else LEAVE_ONE_OUT


def make_splits(entries: Sequence[Entry], protocol: str, folds: int = DEFAULT_FOLDS) -> list[Split]:
    """Every entry is a probe in at most one split."""
    if protocol not in PROTOCOLS or folds < 2:
        raise ValueError(f"need one of {', '.join(PROTOCOLS)} and 2 or more folds, got {protocol!r} and {folds}")
    if protocol == GALLERY_PROBE:
        return [_by_role(entries)]
    return deal(entries, folds if protocol == K_FOLD else MOST_FOLDS)


def deal(entries: Sequence[Entry], folds: int) -> list[Split]:
    """Deal each person's walks, or groups, round the folds in turn, so that the others stay behind to match them."""
    units = sorted(_units(entries), key=lambda unit: entries[unit[0]].person)
    if len(units) < 2:
        raise ProtocolError("needs two or more walks that are not in one group")
    fold_of = np.empty(len(entries), int)
    for place, unit in enumerate(units):
        fold_of[unit] = place % folds
    return [Split(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in np.unique(fold_of)]


def refuse_leak(entries: Sequence[Entry], splits: Sequence[Split], copies: Sequence[tuple[int, int]]) -> None:
    """Raise `ProtocolError` if a pair of entries that hold one recording falls on opposite sides of a split."""
    side = np.full(len(entries), -1)
    for number, split in enumerate(splits):
        side[split.probes] = number
    for first, second in copies:
        if side[first] != side[second]:
            raise ProtocolError(
                f"{entries[first].name} and {entries[second].name} are the same recording, in whole or in part, which "
                "would be tested against itself; remove one of them, or give both one role and one group"
            )


def _units(entries: Sequence[Entry]) -> list[list[int]]:
    units: dict[str | int, list[int]] = {}
    for index, entry in enumerate(entries):
        units.setdefault(entry.group or index, []).append(index)
    return list(units.values())


def _by_role(entries: Sequence[Entry]) -> Split:
    roles = np.array([entry.role for entry in entries])
    split = Split(np.flatnonzero(roles == "gallery"), np.flatnonzero(roles == "probe"))
    if not (len(split.gallery) and len(split.probes)):
        raise ProtocolError(f"{GALLERY_PROBE} needs rows with the role gallery and rows with the role probe")
    for unit in _units(entries):
        if len({entries[index].role for index in unit}) > 1:
            raise ProtocolError(f"the group {entries[unit[0]].group!r} has both gallery and probe rows")
    return split
