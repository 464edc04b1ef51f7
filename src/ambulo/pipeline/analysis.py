"""`analyze`: inputs to result folders."""

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ambulo.core.errors import AmbuloError
from ambulo.core.work import Work
from ambulo.pipeline.batch import AnyPath, Outcome, as_paths, run_batch
from ambulo.pipeline.inputs import find_origin, is_footage, load_walk, load_walks
from ambulo.pipeline.origin import Origin, input_name
from ambulo.pipeline.overview import write_overview
from ambulo.pipeline.record import is_result_folder
from ambulo.pipeline.results import joint_result_files, result_files
from ambulo.pipeline.settings import Settings
from ambulo.pipeline.store import ResultStore
from ambulo.pipeline.walk import Walk


def analyze(
    inputs: AnyPath | Iterable[AnyPath], out: AnyPath, settings: Settings | None = None, work: Work | None = None
) -> list[Outcome[Path]]:
    """Write a result folder in `out` for each input, as `ambulo analyze` does.

    Gives an `Outcome` for each input, in order: its `value` is the folder, or its `error` says why there is none.
    """
    return list(analyze_each(inputs, out, settings, work))


def analyze_each(
    inputs: AnyPath | Iterable[AnyPath], out: AnyPath, settings: Settings | None = None, work: Work | None = None
) -> Generator[Outcome[Path], None, None]:
    """`analyze`, yielding each outcome as soon as its folder is written. The list of results comes last."""
    sources = as_paths(inputs)
    store = ResultStore(Path(out), sources)

    def prepare(source: Path, share: Work) -> Path | tuple[Origin, dict[str, bytes]]:
        return _finished(source, store, settings or Settings()) or share.delegate(_result, source, settings)

    errors = []
    # Folders are named here, in the inputs' order, so that no name depends on which thread was the quickest.
    with closing(run_batch(prepare, sources, work or Work())) as outcomes:
        for outcome in outcomes:
            try:
                made = outcome.value
                folder = store.save(outcome.source, *made) if isinstance(made, tuple) else made
                saved = Outcome(outcome.source, folder, outcome.error)
            except AmbuloError as error:
                saved = Outcome(outcome.source, error=error)
            errors += [str(saved.error)] if saved.error else []
            yield saved
    write_overview(store.folder, is_batch=len(sources) > 1, errors=errors)


def _result(source: Path, settings: Settings | None, work: Work) -> tuple[Origin, dict[str, bytes]]:
    walks = load_walks(source, settings, work)
    if len(walks) == 1:
        return walks[0].origin, result_files(walks[0])
    origin = find_origin(source, walks[0].settings)
    return origin, joint_result_files(walks, origin)


def _finished(source: Path, store: ResultStore, settings: Settings) -> Path | None:
    """This input's own folder from an earlier run, if it still stands and holds every file as it was written."""
    if not is_footage(source):
        return None  # as quick to do again as to check
    for folder, record in store.results_of(source):
        if record.stands_for(find_origin(source, settings), settings) and record.is_whole(folder):
            return folder
    return None


def load_or_analyze(source: Path, store: ResultStore, settings: Settings, work: Work) -> Walk:
    """The walk from any result in `store` that still stands for `source`; else analyse it into there.

    Safe to call from the tasks of one batch. An input that is itself a result folder is only read.
    """
    if is_result_folder(source):
        return load_walk(source)
    origin = find_origin(source, settings)
    for folder, record in store.earlier_results(origin):
        if record.stands_for(origin, settings):
            try:
                walk = load_walk(folder)
            except AmbuloError:
                continue  # damaged, and about to be made again
            if walk.origin == record.origin and walk.settings == settings:  # not replaced since it was listed
                return replace(walk, name=input_name(source), source=source)
    walk = replace(work.delegate(load_walk, source, settings), source=source)
    store.save(source, walk.origin, result_files(walk))
    return walk
