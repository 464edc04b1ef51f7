"""CSV tables: read as people save them, and written so that a spreadsheet takes text for text."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_TABLE_BYTES
from ambulo.core.text import parse_number, read_text

Cell = str | float | None

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 50
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")
_ONE_MARK = "save the numbers with one decimal mark, and no separator for thousands"
_UNIT = re.compile(r"[(\[]?(-|s|sec|m|cm|mm|m/s|steps/min|px|deg|°|%)?[)\]]?", re.IGNORECASE)
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|median|sd|stdev):?", re.IGNORECASE)
_FORMULA_START = r"(?='*[=+\-@\t\r])"  # apostrophes too, so that taking one off undoes putting one on


@dataclass(frozen=True, eq=False)
class Table:
    """The rows under a header, without the empty ones. Rows are split only when asked for, which saves memory."""

    path: Path
    columns: tuple[str, ...]  # in lower case, with underscores for spaces and hyphens
    line_numbers: tuple[int, ...]  # of each row in the file, from 1, for messages
    _rows: tuple[str, ...]
    _separator: str

    def __len__(self) -> int:
        return len(self._rows)

    def texts(self, column: str) -> list[str]:
        """A column's cells, trimmed. A cell that `table_text` guarded comes back as it was given."""
        index = self._index(column)
        return [re.sub(f"^'{_FORMULA_START}", "", self._cells(row)[index].strip()) for row in range(len(self))]

    def numbers(self, columns: Sequence[str]) -> Floats:
        """Some columns as (rows, columns) numbers, NaN where blank. A comma within a cell is a decimal comma."""
        indices = [self._index(column) for column in columns]
        self._refuse_thousands(indices)
        values = np.empty((len(self), len(indices)))
        for row in range(len(self)):
            cells = self._cells(row)
            try:  # the usual row, without a call for each cell
                values[row] = [float(cells[index].replace(",", ".") or "nan") for index in indices]
            except ValueError:
                values[row] = [self._number(cells[index], row, index) for index in indices]
        return values

    def measurements(self) -> "Table":
        """Without what people add to a table of numbers: a row of units under the header, and totals at the foot."""
        first, stop = int(len(self) > 0 and all(_UNIT.fullmatch(cell.strip()) for cell in self._cells(0))), len(self)
        while stop > 1 and _SUMMARY.fullmatch(label := self._cells(stop - 1)[0].strip()):
            if label == self._cells(stop - 2)[0].strip():  # rows of something that has this name
                break
            stop -= 1
        return replace(self, line_numbers=self.line_numbers[first:stop], _rows=self._rows[first:stop])

    def _index(self, column: str) -> int:
        if (count := self.columns.count(column)) != 1:
            raise InputError(self.path, f"needs one column named {column}, and has {count}")
        return self.columns.index(column)

    def _cells(self, row: int) -> list[str]:
        cells = split_cells(self._rows[row], self._separator)
        if any(cell.strip() for cell in cells[len(self.columns) :]):
            raise InputError(
                self.path,
                f"line {self.line_numbers[row]} has {len(cells)} cells under a header of {len(self.columns)}; "
                f"put quotes around cells that hold {self._separator!r}",
            )
        return cells + [""] * (len(self.columns) - len(cells))

    def _number(self, cell: str, row: int, index: int) -> float:
        try:
            return parse_number(cell)
        except ValueError:
            raise InputError(self.path, f"{self._place(row, index)}: {cell[:40]!r} is not a number") from None

    def _refuse_thousands(self, indices: Sequence[int]) -> None:
        """Refuse 1,352 where no cell shows that commas are decimal, and something says they are not. 1.352 alike."""
        for mark, other in (",.", ".,"):
            first = next(self._holding(mark, indices), None)
            if first is None or not all(_GROUPED.fullmatch(cell) for cell, _ in self._holding(mark, indices)):
                continue
            if mark == self._separator or any(self._holding(other, indices)):
                cell, place = first
                raise InputError(self.path, f"{place}: {cell!r} could be in thousands; {_ONE_MARK}")

    def _holding(self, mark: str, indices: Sequence[int]) -> Iterator[tuple[str, str]]:
        """The cells of these columns that hold a mark, and their places."""
        sign = '"' if mark == self._separator else mark
        for row in (row for row, text in enumerate(self._rows) if sign in text):
            cells = self._cells(row)
            yield from ((cells[index].strip(), self._place(row, index)) for index in indices if mark in cells[index])

    def _place(self, row: int, index: int) -> str:
        return f"line {self.line_numbers[row]}, column {self.columns[index]}"


def read_table(path: Path, required: Collection[str]) -> Table:
    """Read the table whose header names the `required` columns, which is also how header and separator are found."""
    lines = re.findall(".*\n|.+", read_text(path, MAX_TABLE_BYTES))  # `splitlines` would split at form feeds too
    header_line, separator, columns = _find_header(lines, required)
    if missing := [name for name in required if name not in columns]:
        found = ", ".join(name[:40] for name in columns[:12]) + (", ..." if len(columns) > 12 else "")
        raise InputError(path, f"has no column named {', '.join(missing)} (found: {found or 'nothing'})")
    try:
        records = list(_records(lines, header_line + 1, separator))
    except csv.Error as error:
        raise InputError(path, f"has a quote that is not closed, or a cell that is too long ({error})") from error
    return Table(path, columns, tuple(number for number, _ in records), tuple(text for _, text in records), separator)


def table_text(columns: Sequence[str], rows: Iterable[Sequence[Cell]] | Floats, *, decimals: int = 6) -> str:
    """A CSV file's text. None and NaN are blank; text that would start a formula gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_cell_text(column, decimals) for column in columns)
    if isinstance(rows, np.ndarray):
        pattern = ",".join([f"%.{decimals}f"] * len(columns)) + "\n"
        for row in np.where(np.isfinite(rows), rows, np.nan):
            text.write((pattern % tuple(row.tolist())).replace("nan", ""))
    else:
        writer.writerows([_cell_text(cell, decimals) for cell in row] for row in rows)
    return text.getvalue()


def _cell_text(cell: Cell, decimals: int) -> str:
    if isinstance(cell, str):
        return re.sub(f"^{_FORMULA_START}", "'", re.sub("\r\n?", "\n", cell))
    if isinstance(cell, int | np.integer | np.bool_):
        return str(int(cell))
    return f"{cell:.{decimals}f}" if cell is not None and math.isfinite(cell) else ""


def _find_header(lines: list[str], required: Collection[str]) -> tuple[int, str, tuple[str, ...]]:
    """The line, separator and names that give the most required columns."""
    best: tuple[int, str, tuple[str, ...]] = (0, ",", ())
    best_score = (0, 0)
    filled = ((number, line) for number, line in enumerate(lines) if line.strip(_SEPARATORS + " \n"))
    for number, line in islice(filled, _HEADER_SEARCH_LINES):
        for separator in _SEPARATORS:
            cells = split_cells(line[: csv.field_size_limit()], separator)
            names = tuple(re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells)
            score = (sum(name in names for name in required), len(names))
            if score > best_score:
                best, best_score = (number, separator, names), score
        if best_score[0] == len(required):
            break
    return best


def _records(lines: list[str], first: int, separator: str) -> Iterable[tuple[int, str]]:
    """The line number and text of each row that is not empty. A quoted cell may run over several lines."""
    index = first
    while index < len(lines):
        count = 1
        if '"' in lines[index]:
            reader = csv.reader(
                (lines[i] for i in range(index, len(lines))), delimiter=separator, skipinitialspace=True
            )
            if next(reader)[-1].endswith("\n") and index + reader.line_num == len(lines) > index + 1:
                raise csv.Error(f"from line {index + 1}")
            count = reader.line_num
        text = "".join(lines[index : index + count])
        if text.strip(separator + '" \t\n\N{NO-BREAK SPACE}'):
            yield index + 1, text
        index += count


def split_cells(text: str, separator: str) -> list[str]:
    """The cells of one row, without their quotes. Raises a csv.Error for one that is absurdly long."""
    if '"' in text:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    return text.rstrip("\n").split(separator)
