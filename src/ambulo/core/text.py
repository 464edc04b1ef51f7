"""Text files, and the numbers that people and programs write in them."""

import math
from pathlib import Path
from typing import Literal

from ambulo.core.errors import InputError

# A missing value, as spreadsheets, statistics packages and Microsoft's C library spell it. `float` knows "NaN".
_NO_VALUE = frozenset(("", "-", "na", "n/a", "#n/a", "null", "none", "-nan(ind)", "-1.#ind"))


def read_text(path: Path, most_bytes: int, *, errors: Literal["strict", "replace"] = "strict") -> str:
    """A UTF-8 file's text. Every line ends in "\\n", whichever system wrote it."""
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(path, f"is larger than the {most_bytes // 10**6:,} MB that such a file may take")
        return path.read_text(encoding="utf-8-sig", errors=errors)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(path, 'is not UTF-8 text; save it as UTF-8, or from a spreadsheet as "CSV UTF-8"') from error


def parse_number(text: str) -> float:
    """With a decimal point or a decimal comma; NaN for a missing value. Raises a ValueError."""
    try:
        return float(text)
    except ValueError:
        if text.strip().lower() in _NO_VALUE:
            return math.nan
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
