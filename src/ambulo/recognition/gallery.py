"""`Gallery`: enrolled walks and their consent records."""

import json
import logging
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self, TypeVar
from zipfile import BadZipFile

import numpy as np

from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError, UnusableWalkError
from ambulo.core.work import Progress, silent
from ambulo.recognition import copies, gallery_file
from ambulo.recognition.labels import clean_consent, clean_text, differs_by_case
from ambulo.recognition.matcher import Matcher, Signature
from ambulo.recognition.sample import Sample, stored_motion

Content = TypeVar("Content")

_STORED_FLOAT = np.dtype("<f4")


class Enrolment(NamedTuple):
    """One walk's record."""

    person: str
    consent: str
    enrolled: str  # ISO 8601, UTC
    source: str  # the input that it was read from


@dataclass(frozen=True)
class Person:
    person: str
    walks: tuple[Enrolment, ...]


class Gallery:
    """An open gallery file, for use in a `with` block. Any number of processes may have it open at once."""

    def __init__(self, path: str | os.PathLike[str], *, create: bool = False) -> None:
        self.path = Path(path)
        self._database = gallery_file.connect(self.path, create=create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._database.close()

    def add(
        self, person: str, consent: str, sample: Sample, matcher: Matcher, *, source: Path, fingerprint: str
    ) -> Enrolment:
        """Enrol a walk that `matcher` can use. `fingerprint` is a digest of the recording that it was measured from."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        record = Enrolment(clean_text(person, "the person's ID"), clean_consent(consent), now, str(source))
        signature, archive = matcher.describe(sample), sample.to_bytes(matcher.measures)
        gaps = copies.ankle_gaps(sample.motion)
        trace = copies.trace_of(gaps)
        with gallery_file.transaction(self._database, self.path, write=True):
            self._refuse_copy(source, copies.Recording(record.person, fingerprint, gaps))
            # Else one person would stand under two IDs, and `forget` would erase only one of them.
            query = "SELECT person FROM walks WHERE person = ? COLLATE NOCASE AND person != ? LIMIT 1"
            if others := self._database.execute(query, (record.person, record.person)).fetchall():
                raise InputError(source, f"was not enrolled: {differs_by_case(record.person, others[0][0])}")
            gallery_file.keep_private(self.path)
            walk = self._database.execute(
                "INSERT INTO walks (person, consent, enrolled, source, fingerprint, trace_mean, trace) "
                "VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*record[:3], os.fsencode(source), fingerprint, float(trace.mean()), _pack(trace)),
            ).lastrowid
            self._database.execute("INSERT INTO samples VALUES (?, ?)", (walk, archive))
            self._keep(walk, matcher, signature)
        return record

    def people(self) -> list[Person]:
        """Everybody who is enrolled, sorted."""
        walks: dict[str, list[Enrolment]] = {}
        with gallery_file.explained(self.path):
            for record in self._records("ORDER BY person, id"):
                walks.setdefault(record.person, []).append(record)
        return [Person(person, tuple(records)) for person, records in walks.items()]

    def forget(self, person: str) -> Person:
        """Erase a person, and say what was held of them."""
        person = clean_text(person, "the person's ID")
        with gallery_file.transaction(self._database, self.path, write=True):
            records = tuple(self._records("WHERE person = ? ORDER BY id", person))
            self._database.execute("DELETE FROM walks WHERE person = ?", (person,))
            self._database.execute("DELETE FROM layouts WHERE id NOT IN (SELECT layout FROM signatures)")
        # Deleted rows are overwritten, but SQLite leaves copies of rows that it once moved. Rebuilding drops those,
        # and is done even for an unknown name, so that running `forget` again finishes one that was interrupted.
        with gallery_file.explained(self.path):
            self._database.execute("VACUUM")
        if not records:
            raise not_enrolled(self.path, person)
        return Person(person, records)

    def signatures(self, matcher: Matcher, progress: Progress = silent) -> tuple[list[Signature], list[str]]:
        """A signature of each walk that `matcher` can use, and whose it is. Missing ones are made from the samples."""
        with gallery_file.transaction(self._database, self.path, write=False):
            owners: dict[int, str] = dict(self._database.execute("SELECT id, person FROM walks ORDER BY id"))
            kept = dict(self._kept(matcher))
        made = dict(self._describe([walk for walk in owners if walk not in kept], owners, matcher, progress))
        if made and matcher.version is not None:
            # Only a cache: a gallery on a read-only disk works without it.
            with suppress(InputError), gallery_file.transaction(self._database, self.path, write=True):
                for walk, signature in made.items():
                    self._keep(walk, matcher, signature)
        known = kept | made
        return [known[walk] for walk in owners if walk in known], [owners[walk] for walk in owners if walk in known]

    def _records(self, clause: str, *values: str | int) -> Iterator[Enrolment]:
        query = f"SELECT person, consent, enrolled, source FROM walks {clause}"
        for person, consent, enrolled, source in self._database.execute(query, values):
            yield Enrolment(person, consent, enrolled, os.fsdecode(source))

    def _refuse_copy(self, source: Path, recording: copies.Recording) -> None:
        if (walk := self._whole_copy(recording) or self._partial_copy(recording)) is not None:
            (held,) = self._records("WHERE id = ?", walk)
            raise InputError(source, f"is already in {self.path}, enrolled for {held.person} from {held.source}")

    def _whole_copy(self, recording: copies.Recording) -> int | None:
        """Anybody's walk from the same file, or with its joints saved in another way."""
        trace = copies.trace_of(recording.ankle_gaps)
        near = self._database.execute(
            "SELECT id, fingerprint, trace FROM walks WHERE fingerprint = ? OR trace_mean BETWEEN ? AND ?",
            (recording.fingerprint, float(trace.mean()) - copies.TOLERANCE, float(trace.mean()) + copies.TOLERANCE),
        ).fetchall()
        for walk, fingerprint, packed in near:
            if fingerprint == recording.fingerprint or copies.same_trace(trace, np.frombuffer(packed, _STORED_FLOAT)):
                return int(walk)
        return None

    def _partial_copy(self, recording: copies.Recording) -> int | None:
        """A walk of the same person's that is a longer or a shorter cut of this recording."""
        own = self._database.execute("SELECT id FROM walks WHERE person = ?", (recording.person,)).fetchall()
        held = {walk: copies.ankle_gaps(motion) for (walk,) in own if (motion := self._read(walk, stored_motion))}
        pairs = copies.overlaps([recording.ankle_gaps, *held.values()])
        return next((list(held)[max(pair) - 1] for pair in pairs if 0 in pair), None)

    def _keep(self, walk: int | None, matcher: Matcher, signature: Signature) -> None:
        """Store a signature, unless its walk has been forgotten meanwhile."""
        if (
            matcher.version is None
            or not self._database.execute("SELECT 1 FROM walks WHERE id = ?", (walk,)).fetchall()
        ):
            return
        traits, numbers = json.dumps(signature.traits), _pack(signature.rows)
        self._database.execute("INSERT OR IGNORE INTO layouts (traits) VALUES (?)", (traits,))
        self._database.execute(
            "INSERT OR REPLACE INTO signatures SELECT ?, ?, ?, id, ?, ? FROM layouts WHERE traits = ?",
            (walk, matcher.name, matcher.version, zlib.crc32(numbers, zlib.crc32(traits.encode())), numbers, traits),
        )

    def _kept(self, matcher: Matcher) -> Iterator[tuple[int, Signature]]:
        """The stored signatures that pass their checksum. The others are made again, like missing ones."""
        texts: dict[int, bytes] = dict(self._database.execute("SELECT id, CAST(traits AS BLOB) FROM layouts"))
        seeds = {layout: zlib.crc32(text) for layout, text in texts.items()}
        traits: dict[int, tuple[str, ...]] = {}
        query = "SELECT walk, layout, checksum, CAST(numbers AS BLOB) FROM signatures WHERE method = ? AND version = ?"
        for walk, layout, checksum, numbers in self._database.execute(query, (matcher.name, matcher.version)):
            if zlib.crc32(numbers, seeds.get(layout, 0)) == checksum:
                names = traits.get(layout) or traits.setdefault(layout, tuple(json.loads(texts[layout])))
                yield walk, Signature(names, np.frombuffer(numbers, _STORED_FLOAT).reshape(-1, len(names)))

    def _describe(
        self, walks: Sequence[int], owners: dict[int, str], matcher: Matcher, progress: Progress
    ) -> Iterator[tuple[int, Signature]]:
        for done, walk in enumerate(walks, start=1):
            try:
                if sample := self._read(walk, Sample.from_bytes):
                    yield walk, matcher.describe(sample)
            except UnusableWalkError as error:
                logging.getLogger("ambulo").warning(f"note: left out a walk of {owners[walk]}, which {error}")
            progress("signatures", done, len(walks))

    def _read(self, walk: int, parse: Callable[[bytes], Content]) -> Content | None:
        """A walk's archive. None if another process has just forgotten it."""
        with gallery_file.explained(self.path):
            found = self._database.execute("SELECT archive FROM samples WHERE walk = ?", (walk,)).fetchall()
        try:
            return parse(found[0][0]) if found else None
        except (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            raise gallery_file.damaged(self.path, f"walk {walk} cannot be read") from error


def not_enrolled(path: Path, person: str) -> InputError:
    return InputError(path, f"holds nobody with the ID {person!r}; `ambulo people` lists who is enrolled")


def _pack(values: Floats) -> bytes:
    return values.astype(_STORED_FLOAT).tobytes()
