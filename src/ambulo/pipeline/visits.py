"""`pool`: one person's trials as one visit, with one report."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ambulo.core.errors import AmbuloError, InputError
from ambulo.core.files import write_files
from ambulo.core.tables import table_text
from ambulo.core.work import Work
from ambulo.gait import Gait
from ambulo.gait.comparison import pool_gaits
from ambulo.gait.reference import has_adult_legs
from ambulo.gait.walker import leg_length
from ambulo.pipeline import measures
from ambulo.pipeline.batch import AnyPath, as_paths, blaming, run_batch
from ambulo.pipeline.inputs import load_walk
from ambulo.pipeline.origin import input_name
from ambulo.pipeline.overview import POOLED_FILES, find_results
from ambulo.pipeline.record import FORMAT_VERSION, is_result_folder
from ambulo.pipeline.settings import SettingError, Settings
from ambulo.pipeline.walk import Walk
from ambulo.views.report import render_pooled_report

POOLED_REPORT = POOLED_FILES[0]
_OTHER_LEGS = 1.08  # one person's legs differ by less, even between video and markers


@dataclass(frozen=True, eq=False)
class Visit:
    walks: tuple[Walk, ...]
    gait: Gait  # all their strides
    errors: tuple[AmbuloError, ...]  # of the inputs that were left out
    notes: tuple[str, ...]


def pool(
    inputs: AnyPath | Iterable[AnyPath],
    out: AnyPath | None = None,
    settings: Settings | None = None,
    work: Work | None = None,
) -> Visit:
    """Pool one person's walks, and write their report into the folder `out` if that is given, as `ambulo pool` does.

    A folder of results stands for all the results in it. Raises the first input's error if none can be used.
    """
    folder = checked_output(out)
    sources = [trial for source in as_paths(inputs) for trial in _trials(source)]
    if not sources:
        raise SettingError("there is no input to pool")
    walks: dict[str, Walk] = {}
    errors = []
    for outcome in run_batch(lambda source, share: load_walk(source, settings, share), sources, work or Work()):
        if outcome.error:
            errors.append(outcome.error)
        elif (walk := outcome.value) and (earlier := walks.setdefault(walk.fingerprint, walk)) is not walk:
            errors.append(InputError(walk.source, f"is the same recording as {earlier.source}, and counts only once"))
    if not walks:
        raise errors[0]
    used = tuple(walks.values())
    notes = (*(f"Left out: {error}" for error in errors), *mixed_people(used))
    visit = Visit(used, pool_gaits([walk.gait for walk in used]), tuple(errors), notes)
    if folder:
        texts = zip(POOLED_FILES, _texts(visit, input_name(folder)), strict=True)
        write_files((folder / name, text.encode(errors="replace")) for name, text in texts)
    return visit


def checked_output(out: AnyPath | None) -> Path | None:
    """Refuse at once, not after the tracking."""
    if out is not None and Path(out).is_file():
        raise InputError(out, "is a file, and the report needs a folder")
    return None if out is None else Path(out)


def mixed_people(walks: Sequence[Walk]) -> Iterator[str]:
    """A note, if the walkers' legs differ in length."""
    (short, shortest), *_, (long, longest) = sorted(2 * [(leg_length(walk.motion), walk.name) for walk in walks])
    if long > _OTHER_LEGS * short:
        yield f"These may be different people: legs are {short:.2f} m long in {shortest}, {long:.2f} m in {longest}."


def _trials(source: Path) -> list[Path]:
    with blaming(source):
        if not source.is_dir() or is_result_folder(source):
            return [source]
        from ambulo.footage import is_trial_folder

        results = [] if is_trial_folder(source) else find_results(source)
        if walker := next((path for path in results if path.parent != source), None):
            raise InputError(walker.parent, f"holds several walkers; name the results to use, such as {walker}")
        if not results and (source / POOLED_REPORT).is_file():
            raise InputError(source, "holds a pooled report but no results; name the folder that holds the results")
    return results or [source]


def _texts(visit: Visit, name: str) -> Iterator[str]:
    """Those of `POOLED_FILES`."""
    gait, walks = visit.gait, visit.walks
    adult = all(has_adult_legs(walk.motion) for walk in walks)
    trials = [(walk.name, walk.gait) for walk in walks]
    yield render_pooled_report(name, gait, trials, visit.notes, adult=adult)
    summary = {"format_version": FORMAT_VERSION, **measures.statistics(gait), "notes": visit.notes}
    summary["trials"] = [measures.summarize(walk) for walk in walks]
    yield json.dumps(summary, indent=2, allow_nan=False) + "\n"
    rows = ((walk.name, *row) for walk in walks for row in measures.stride_rows(walk.gait))
    yield table_text(("trial", *measures.STRIDE_COLUMNS), rows)
    yield measures.cycles_text(gait)
