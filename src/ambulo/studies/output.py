"""A study's files: `study.html`, and a CSV file for each table and plot."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ambulo.core.errors import InputError
from ambulo.core.files import atomic_path
from ambulo.core.tables import Cell, table_text
from ambulo.pipeline.batch import Outcome
from ambulo.views.study import Spread, Study, Table, render_study

REPORT_FILE = "study.html"
_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class StudyResult:
    report: Path
    tables: dict[str, Table]  # by the names of their CSV files, without the suffix
    left_out: tuple[tuple[str, str], ...]  # a trial, and the cause


def check_folder(out: Path) -> None:
    """Call it before the work begins."""
    if out.exists() and not out.is_dir():
        raise InputError(out, "is a file, and a study needs a folder")


def cause_of(failed: Outcome[Any]) -> str:
    """Why a trial is left out, without its own path, which a cluster makes absolute."""
    error = failed.error
    if isinstance(error, InputError) and Path(error.path).absolute() == failed.source.absolute():
        return error.cause
    return str(error)


def write_study(study: Study, out: Path) -> StudyResult:
    """No earlier file is replaced until all the new ones are whole."""
    tables = {table.name: table for section in study.sections for table in section.tables}
    files = {f"{name}.csv": _table_text(table) for name, table in tables.items()} | dict(_plot_texts(study))
    files |= {"left_out.csv": table_text(("trial", "cause"), study.left_out), REPORT_FILE: render_study(study)}
    with ExitStack() as stack:
        for name, text in files.items():
            stack.enter_context(atomic_path(out / name)).write_bytes(text.encode(errors="replace"))
    return StudyResult(out / REPORT_FILE, tables, tuple(study.left_out))


def _table_text(table: Table) -> str:
    """A `Spread` takes two columns. A last column says whose data each row is from."""
    header: list[str] = []
    rows: list[list[Cell]] = [[] for _ in table.rows]
    for index, column in enumerate(table.columns):
        cells = [row[index] for row in table.rows]
        is_spread = any(isinstance(cell, Spread) for cell in cells)
        header += [column, f"{column} (deviation)"] if is_spread else [column]
        for row, cell in zip(rows, cells, strict=True):
            row.extend(cell if isinstance(cell, Spread) else [cell, None][: 1 + is_spread])
    data = "the publication's" if table.published else "this study's"
    return table_text([*header, "data"], [[*row, data] for row in rows], decimals=_DECIMALS)


def _plot_texts(study: Study) -> Iterator[tuple[str, str]]:
    plots = defaultdict(list)
    for section in study.sections:
        for plot in section.plots:
            plots[plot.name].append(plot)
    for name, own in plots.items():
        rows = (
            (plot.title, line.name, x, y)
            for plot in own
            for line in plot.lines
            for x, y in zip(np.ravel(line.x).tolist(), np.ravel(line.y).tolist(), strict=True)
        )
        yield f"{name}.csv", table_text(("plot", "line", own[0].x_label, own[0].y_label), rows, decimals=_DECIMALS)
