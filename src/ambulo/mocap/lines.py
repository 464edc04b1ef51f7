"""The lines of TRC, BVH, ASF and AMC files, and the numbers on them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_TABLE_BYTES
from ambulo.core.text import read_text


def read_lines(path: Path) -> list[str]:
    """These formats name no encoding, and letters beyond ASCII occur only in paths, comments and unknown names."""
    return read_text(path, MAX_TABLE_BYTES, errors="replace").split("\n")


def numbers(path: Path, line: int, words: Sequence[str], count: int) -> Floats:
    """Exactly `count` finite numbers, from the words of a line that is numbered from 1."""
    try:
        values = np.array(words, np.float64)
    except ValueError as error:
        raise InputError(path, f"line {line} has something else where a number belongs") from error
    if len(values) != count or not np.isfinite(values).all():
        raise InputError(path, f"line {line} needs {count} numbers, and has {np.isfinite(values).sum()}")
    return values
