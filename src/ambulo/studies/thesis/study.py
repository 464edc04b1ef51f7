"""From a manifest to the tables and figures of chapters 4 to 7."""

from collections.abc import Iterator
from pathlib import Path

from ambulo.core.errors import InputError
from ambulo.core.work import Work
from ambulo.pipeline.batch import Outcome
from ambulo.pipeline.manifest import nothing_usable, read_manifest
from ambulo.pipeline.native import native_code
from ambulo.pipeline.settings import Settings
from ambulo.recognition import Entry, protocols
from ambulo.recognition.copies import find_copies
from ambulo.studies.cache import Cache
from ambulo.studies.output import StudyResult, cause_of, write_study
from ambulo.studies.thesis.cohort import Cohort, leave_one_out
from ambulo.studies.thesis.gathering import Measured, gather, with_example
from ambulo.studies.thesis.sections import sections
from ambulo.studies.thesis.trial import Record
from ambulo.views.study import Study

SOURCE = "G. Ariyanto, Model-Based 3D Gait Biometrics, PhD thesis, University of Southampton, 2013"


def run_study(manifest: Path, out: Path, settings: Settings, work: Work) -> StudyResult:
    rows, cache = read_manifest(manifest), Cache(out / "cache")
    entries = [Entry(row.name, row.person, None, group=row.group) for row in rows]
    try:
        splits = protocols.deal(entries, len(entries))
        protocol = leave_one_out(entries, splits)  # a manifest that cannot work fails before any tracking
        outcomes = gather(rows, cache, settings, work)
        usable = {n: each.value for n, each in enumerate(outcomes) if each.value and each.value.record["cylinders"]}
        if not usable:
            raise nothing_usable(manifest, next(_causes(outcomes[0])))
        copies = find_copies({n: own.recording(rows[n].person) for n, own in usable.items()})
        protocols.refuse_leak(entries, splits, copies)
    except protocols.ProtocolError as error:
        raise InputError(manifest, str(error)) from error
    cohort = Cohort([each.value.record if each.value else Record({}) for each in outcomes], protocol)
    first = min(usable)
    shown = with_example(rows[first].trial, usable[first], cache, settings, work)
    with native_code():
        parts = list(sections(cohort, shown, rows[first].name))
    facts = [f"{len(rows)} walks of {protocol.owners.max() + 1} people", f"{len(rows) - len(usable)} unusable"]
    if not protocol.mated.all():
        facts.append(f"{(~protocol.mated).sum()} only in the gallery, for want of another walk")
    left_out = [(row.name, cause) for row, each in zip(rows, outcomes, strict=True) for cause in _causes(each)]
    title = "Model-based 3D gait biometrics, on your data"
    return write_study(Study(title, SOURCE, [*facts, manifest.name], parts, left_out), out)


def _causes(outcome: Outcome[Measured]) -> Iterator[str]:
    if outcome.value:
        yield from (f"{version}: {cause}" for version, cause in outcome.value.record["failed"].items())
    else:
        yield cause_of(outcome)
