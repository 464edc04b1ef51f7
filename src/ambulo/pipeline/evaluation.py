"""`evaluate`: a manifest to recognition figures, raw scores and a report."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ambulo import __version__
from ambulo.core.arrays import Floats
from ambulo.core.errors import AmbuloError, InputError
from ambulo.core.files import OWNER_ONLY, atomic_path
from ambulo.core.tables import table_text
from ambulo.core.work import Work
from ambulo.pipeline.analysis import load_or_analyze
from ambulo.pipeline.batch import AnyPath, Outcome, blaming
from ambulo.pipeline.identity import Method, check_rate, find_matcher, sample_of
from ambulo.pipeline.inputs import is_footage, load_walk
from ambulo.pipeline.manifest import ManifestRow, nothing_usable, read_manifest, run_rows
from ambulo.pipeline.settings import SettingError, Settings
from ambulo.pipeline.store import ResultStore
from ambulo.recognition import (
    DEFAULT_FALSE_MATCH_RATE,
    PROTOCOLS,
    Entry,
    Evaluation,
    Matcher,
    Signature,
    evaluate_signatures,
    protocols,
)
from ambulo.recognition.copies import Recording, ankle_gaps, find_copies
from ambulo.recognition.evaluation import ALL
from ambulo.recognition.matcher import trait_table
from ambulo.views.evaluation import render_evaluation

FORMAT_VERSION = 1
REPORT_FILE = "report.html"
_FIGURES_FILE, _SCORES_FILE, _SIGNATURES_FILE = "evaluation.json", "scores.csv", "signatures.csv"
_RESULTS_FOLDER = "results"
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class EvaluationResult:
    evaluation: Evaluation
    report: Path
    errors: tuple[AmbuloError, ...]  # of the trials that could not be used


class _Described(NamedTuple):
    signature: Signature
    fingerprint: str
    ankle_gaps: Floats


def evaluate(
    manifest: AnyPath,
    out: AnyPath,
    *,
    method: Method = None,
    protocol: str | None = None,
    folds: int = protocols.DEFAULT_FOLDS,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    settings: Settings | None = None,
    work: Work | None = None,
) -> EvaluationResult:
    """Write evaluation.json, scores.csv, signatures.csv and report.html in `out`, as `ambulo evaluate` does.

    Footage is tracked into `out/results/`, where later runs with the same settings find it.
    """
    manifest, out, work, matcher = Path(manifest), Path(out), work or Work(), find_matcher(method)
    with blaming(out):
        _check_options(out, protocol, folds, false_match_rate)
    rows = read_manifest(manifest)
    entries = [Entry(row.name, row.person, None, row.role, row.condition, row.group) for row in rows]
    protocol = protocol or protocols.default_protocol(entries)
    try:
        splits = protocols.make_splits(entries, protocol, folds)  # a manifest that cannot work fails before tracking
        outcomes = _describe(rows, out, matcher, settings or Settings(), work)
        errors = tuple(outcome.error for outcome in outcomes if outcome.error)
        usable = {index: outcome.value for index, outcome in enumerate(outcomes) if outcome.value}
        if not usable:
            raise nothing_usable(manifest, errors[0])
        copies = find_copies(
            {index: Recording(rows[index].person, each.fingerprint, each.ankle_gaps) for index, each in usable.items()}
        )
        protocols.refuse_leak(entries, splits, copies)
        for index, described in usable.items():
            entries[index] = replace(entries[index], signature=described.signature)
        evaluation = evaluate_signatures(
            entries, matcher, protocol=protocol, folds=folds, false_match_rate=false_match_rate, work=work
        )
    except protocols.ProtocolError as error:
        raise InputError(manifest, str(error)) from error
    notes = [f"{entries[first].name} and {entries[second].name} are the same recording." for first, second in copies]
    write_evaluation(evaluation, out, title=manifest.name, notes=[*map(str, errors), *notes])
    return EvaluationResult(evaluation, out / REPORT_FILE, errors)


def write_evaluation(evaluation: Evaluation, out: Path, *, title: str, notes: Sequence[str] = ()) -> None:
    """No earlier file is replaced until all four new ones are whole."""
    run = {
        "format_version": FORMAT_VERSION,
        "release": __version__,
        "method": evaluation.method,
        "protocol": evaluation.protocol,
        "folds": evaluation.folds,
        "target_false_match_rate": evaluation.false_match_rate,
        "notes": list(notes),
    }
    figures = evaluation.figures | {ALL: run | evaluation.figures[ALL]}
    traits, table = trait_table([entry.signature for entry in evaluation.entries if entry.signature])
    files = {
        _FIGURES_FILE: [json.dumps(figures, indent=1, allow_nan=False), "\n"],
        REPORT_FILE: [render_evaluation(title, evaluation, notes)],
        _SCORES_FILE: _table(
            [evaluation.entries[i] for i in evaluation.probes], evaluation.people, evaluation.scores, 3
        ),
        _SIGNATURES_FILE: _table([entry for entry in evaluation.entries if entry.signature], traits, table, 6),
    }
    with ExitStack() as stack:
        for name, pieces in files.items():
            draft = stack.enter_context(atomic_path(out / name))
            with draft.open("w", encoding="utf-8", errors="replace") as file:
                file.writelines(pieces)
            if name == _SIGNATURES_FILE:  # it holds what a gallery does
                draft.chmod(OWNER_ONLY)


def _check_options(out: Path, protocol: str | None, folds: int, false_match_rate: float) -> None:
    check_rate(false_match_rate)
    if protocol not in (None, *PROTOCOLS):
        raise SettingError(f"there is no protocol named {protocol!r}; choose from {', '.join(PROTOCOLS)}")
    if not 2 <= folds <= protocols.MOST_FOLDS:
        raise SettingError(f"the folds must number from 2 to {protocols.MOST_FOLDS}, not {folds}")
    if out.is_file():
        raise InputError(out, "is a file, and an evaluation needs a folder")
    present = [name for name in (_FIGURES_FILE, REPORT_FILE, _SCORES_FILE, _SIGNATURES_FILE) if (out / name).exists()]
    if present and not _holds_evaluation(out):
        raise InputError(
            out, f"holds a {present[0]} that no evaluation wrote, and would lose it; choose another folder"
        )


def _holds_evaluation(folder: Path) -> bool:
    try:
        return "target_false_match_rate" in json.loads((folder / _FIGURES_FILE).read_bytes())[ALL]
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _describe(
    rows: Sequence[ManifestRow], out: Path, matcher: Matcher, settings: Settings, work: Work
) -> list[Outcome[_Described]]:
    tracked = {row.trial for row in rows if _needs_tracking(row.trial)}
    store = ResultStore(out / _RESULTS_FOLDER, tracked) if tracked else None

    def describe(source: Path, share: Work) -> _Described:
        if store and source in tracked:
            walk = load_or_analyze(source, store, settings, share)
        else:
            walk = load_walk(source, settings, share)
        return _Described(matcher.describe(sample_of(walk)), walk.fingerprint, ankle_gaps(walk.motion))

    return run_rows(describe, rows, work)


def _needs_tracking(source: Path) -> bool:
    """Reading joints again is quicker than keeping a result for them."""
    try:
        return is_footage(source) and source.exists()
    except OSError:
        return False  # loading it names the cause


def _table(entries: Sequence[Entry], columns: Sequence[str], values: Floats, decimals: int) -> Iterator[str]:
    """A row for each entry, in pieces, because 10,000 by 10,000 scores would not fit in memory as one text."""
    yield table_text(("trial", "person", "condition", *columns), [])
    step = _CELLS_AT_ONCE // len(columns) + 1
    for start in range(0, len(entries), step):
        lines = table_text(["_"] * len(columns), values[start : start + step], decimals=decimals).splitlines()[1:]
        for entry, line in zip(entries[start : start + step], lines, strict=True):
            labels = table_text((entry.name, entry.person, entry.condition), []).removesuffix("\n")
            yield f"{labels},{line}\n"
