"""From a manifest to a record of each trial, kept as soon as it is made."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ambulo.core.work import Work
from ambulo.pipeline.batch import Outcome, blaming
from ambulo.pipeline.inputs import find_origin
from ambulo.pipeline.manifest import ManifestRow, run_rows
from ambulo.pipeline.native import native_code
from ambulo.pipeline.settings import Settings
from ambulo.recognition.copies import Recording
from ambulo.recognition.thesis.features import ANGLES
from ambulo.studies.cache import Cache
from ambulo.studies.thesis.example import draw_example
from ambulo.studies.thesis.trial import Record, measure_trial, the_walker


class Measured(NamedTuple):
    record: Record
    fingerprint: str
    key: object  # of the record in the cache

    def recording(self, person: str) -> Recording:
        """What tells a copy. A thigh's angle stands in for the ankles where `contour` failed."""
        thigh = np.radians(self.record["cylinders"][ANGLES[0]][:, 0])
        return Recording(person, self.fingerprint, self.record["default"].get("ankle_gaps", thigh))


def gather(rows: Sequence[ManifestRow], cache: Cache, settings: Settings, work: Work) -> list[Outcome[Measured]]:
    seed = settings.seed or 0

    def measure(source: Path, share: Work) -> Measured:
        origin = find_origin(source, settings)
        key = ["thesis trial", origin.fingerprint, origin.setup, settings.rate, settings.voxel_size, seed]
        arrays = cache.get(key, lambda: share.delegate(_measure, source, settings, origin.fingerprint).arrays)
        return Measured(Record(arrays), origin.fingerprint, key)

    return run_rows(measure, rows, work)


def with_example(source: Path, measured: Measured, cache: Cache, settings: Settings, work: Work) -> Record:
    """A trial's record, and what the figures of a single walk need beyond it."""
    drawn = cache.get(["example", measured.key], lambda: work.delegate(_example, source, settings).arrays)
    return Record(measured.record.arrays | drawn)


def _measure(source: Path, settings: Settings, fingerprint: str, work: Work) -> Record:
    with blaming(source), native_code():
        return measure_trial(the_walker(source, settings, work), settings.seed or 0, fingerprint, work)


def _example(source: Path, settings: Settings, work: Work) -> Record:
    with blaming(source), native_code():
        return draw_example(the_walker(source, settings, work).hull(work), settings.seed or 0, work)
