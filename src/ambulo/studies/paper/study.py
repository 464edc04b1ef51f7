"""`study_paper`: a manifest to the paper's tables and figures."""

from collections.abc import Sequence
from pathlib import Path

from ambulo.core.errors import InputError
from ambulo.core.wording import counted
from ambulo.core.work import Work
from ambulo.pipeline import AnyPath, Outcome, ResultStore, SettingError, Settings
from ambulo.pipeline.inputs import is_footage
from ambulo.pipeline.manifest import ManifestRow, nothing_usable, read_manifest, run_rows
from ambulo.pipeline.native import native_code
from ambulo.recognition.protocols import ProtocolError
from ambulo.studies.cache import Cache
from ambulo.studies.output import StudyResult, cause_of, check_folder, write_study
from ambulo.studies.paper.identification import Identification
from ambulo.studies.paper.published import SOURCE
from ambulo.studies.paper.tracking import error_section, figure_sections
from ambulo.studies.paper.trials import TRACKED_WITH, Studied, TrialStudy
from ambulo.views.study import Study

_MOST_RUNS = 1_000
_WALKS_DRAWN = 4  # as in the paper
_OWN_CHOICES = ("tracker", "particles", "iterations", "sizes", "first_pose", "tuning")


def study_paper(
    manifest: AnyPath, out: AnyPath, *, runs: int = 10, settings: Settings | None = None, work: Work | None = None
) -> StudyResult:
    """Write study.html and its CSV files in `out`, as `ambulo study paper` does.

    Each swarm tracks each walk that has a reference `runs` times. What is finished stays in `out`, for reuse.
    """
    manifest, out, settings, work = Path(manifest), Path(out), settings or Settings(), work or Work()
    _check_options(runs, settings)
    check_folder(out)
    rows, cache = read_manifest(manifest), Cache(out / "cache")
    with native_code():
        outcomes = _study_trials(rows, out, cache, runs, settings, work)
        studied = [outcome.value for outcome in outcomes]
        if not any(studied):
            raise nothing_usable(manifest, outcomes[0].error)
        try:
            identification = Identification(rows, studied, cache, work).section()
        except ProtocolError as error:
            raise InputError(manifest, str(error)) from error
    left_out = [(row.name, cause) for row, outcome in zip(rows, outcomes, strict=True) for cause in _causes(outcome)]
    trials = [(row, own) for row, own in zip(rows, studied, strict=True) if own]
    facts = [counted(len(rows), "walk"), counted(len({row.person for row in rows}), "person", "people"), manifest.name]
    sections = [error_section(trials, runs), identification, *figure_sections(trials)]
    return write_study(Study("Particle swarms and MPCA, on your data", SOURCE, facts, sections, left_out), out)


def _check_options(runs: int, settings: Settings) -> None:
    if not 1 <= runs <= _MOST_RUNS:
        raise SettingError(f"the runs must number from 1 to {_MOST_RUNS}, not {runs}")
    if given := [name for name in _OWN_CHOICES if getattr(settings, name) != getattr(Settings(), name)]:
        raise SettingError(f"the study chooses its own trackers and their settings, so it takes no {given[0]}")


def _study_trials(
    rows: Sequence[ManifestRow], out: Path, cache: Cache, runs: int, settings: Settings, work: Work
) -> list[Outcome[Studied]]:
    references = {row.trial: row.reference for row in rows if row.reference}
    trials = list(dict.fromkeys([*references, *(row.trial for row in rows)]))  # those with a reference are drawn first
    footage = list(filter(is_footage, trials))
    stores = {tracker: ResultStore(out / "results" / tracker, footage) for tracker in TRACKED_WITH if footage}
    each = TrialStudy(settings, runs, stores, cache, trials[:_WALKS_DRAWN])
    return run_rows(lambda trial, share: each.study(trial, references.get(trial), share), rows, work)


def _causes(outcome: Outcome[Studied]) -> list[str]:
    return outcome.value.problems if outcome.value else [cause_of(outcome)]
