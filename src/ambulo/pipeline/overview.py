"""`trials.csv` and `index.html`: every result in an output folder, a row for each walker."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path

from ambulo.body import SIDES
from ambulo.core.errors import InputError
from ambulo.core.files import write_files
from ambulo.core.tables import Cell, read_table, table_text
from ambulo.gait import MAIN_ANGLES, MEASURES
from ambulo.pipeline.batch import blaming
from ambulo.pipeline.measures import summarize
from ambulo.pipeline.origin import file_digest, input_name
from ambulo.pipeline.record import SUMMARY_FILE, is_result_folder, read_record
from ambulo.pipeline.results import CYCLES_FILE, read_result
from ambulo.views.overview import MOST_CURVES, Entry, render_overview

POOLED_FILES: tuple[str, ...] = ("pooled.html", "pooled.json", "pooled_strides.csv", "pooled_cycles.csv")

_MARK = re.compile(rb'<meta name="ambulo-table" content="(\w+)">')  # by which a page is ambulo's, and so its table
_MARK_WITHIN = 2000  # bytes from the start of the page
_OVERALL = ("stature", "strides", "averaged_strides", *MEASURES, "belt_speed")
_GROUPED = [(group, name) for group in (*SIDES, "variability", "symmetry", "margin") for name in MEASURES]
_COLUMNS = ("trial", "walker", *_OVERALL, *(f"{group}_{name}" for group, name in _GROUPED), "notes")


def find_results(folder: Path) -> list[Path]:
    """The result folders directly in `folder`, and those of several walkers one level down, in natural order."""
    found = []
    for entry in folder.iterdir():
        if os.access(entry, os.R_OK | os.X_OK) and is_result_folder(entry):
            try:
                found += [entry / name for name in read_record(entry).walkers] or [entry]
            except InputError:
                found.append(entry)  # whoever reads it says what is wrong
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path).casefold()))


def is_listing(path: Path) -> bool:
    """Whether ambulo wrote `path` about the results beside it, so that `results/*` takes it in by accident."""
    try:
        if path.name in POOLED_FILES:
            return path.with_name(POOLED_FILES[0]).is_file()
        if not (re.fullmatch(r"index(-\d+)?\.html|trials(-\d+)?\.csv", path.name) and path.is_file()):
            return False
        if path.suffix == ".html":
            return _table_digest(path) is not None
        return file_digest(path) in map(_table_digest, path.parent.glob("index*.html"))
    except OSError:
        return False


def write_overview(folder: Path, *, is_batch: bool, errors: Sequence[str] = ()) -> list[Path]:
    """List the results of this run and of earlier ones, and the `errors` of this one. A lone result gets no list."""
    with blaming(folder):
        results = find_results(folder)
        page = _free_path(folder / "index.html", lambda path: _table_digest(path) is not None)
        if is_result_folder(folder) or not (page.exists() or len(results) > 1 or (results and is_batch)):
            return []
        digest = _table_digest(page) if page.exists() else None
        table = _free_path(folder / "trials.csv", lambda path: file_digest(path) == digest)
    entries: list[Entry] = []
    unlisted = list(errors)
    for result in results:
        try:
            entries.append(_entry(result, folder, with_cycles=len(entries) < MOST_CURVES))
        except InputError as error:
            unlisted.append(str(error))
    rows = table_text(_COLUMNS, map(_row, entries)).encode(errors="replace")
    text = render_overview(input_name(folder), entries, unlisted, (table.name, hashlib.sha256(rows).hexdigest()))
    return write_files([(page, text.encode(errors="replace")), (table, rows)])


def _free_path(wanted: Path, is_ours: Callable[[Path], bool]) -> Path:
    """`wanted`, or a numbered name where that is a file of the user's, or one of ambulo's that they edited."""
    paths = (wanted if number == 1 else wanted.with_stem(f"{wanted.stem}-{number}") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path) or (path.is_file() and is_ours(path)))


def _table_digest(page: Path) -> str | None:
    with page.open("rb") as file:
        mark = _MARK.search(file.read(_MARK_WITHIN))
    return mark[1].decode() if mark else None


def _entry(result: Path, folder: Path, *, with_cycles: bool) -> Entry:
    with blaming(result):
        record = read_record(result)
        intact = record.is_intact(result, SUMMARY_FILE)
        summary = json.loads((result / SUMMARY_FILE).read_bytes()) if intact else summarize(read_result(result))
        cycles = {}
        if with_cycles and record.is_intact(result, CYCLES_FILE):
            table = read_table(result / CYCLES_FILE, ["percent"])
            columns = [column for column in table.columns if column.partition("_")[2] in MAIN_ANGLES]
            cycles = dict(zip(columns, table.numbers(columns).T, strict=True))
    return Entry(result.relative_to(folder).as_posix(), summary, cycles)


def _row(entry: Entry) -> list[Cell]:
    trial, _, walker = entry.folder.partition("/")
    grouped: Iterator[Cell] = (entry.summary.get(group, {}).get(name) for group, name in _GROUPED)
    overall = map(entry.summary.get, _OVERALL)
    return [trial, walker.removeprefix("walker_") or 1, *overall, *grouped, " ".join(entry.summary["notes"])]
