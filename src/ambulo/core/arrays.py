"""Array types and helpers that every package shares."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]


def frozen(values: ArrayLike, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A read-only copy: a frozen dataclass alone leaves its arrays writable."""
    array = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


def archive_bytes(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """A compressed .npz file of plain arrays."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def read_archive(path: Path) -> dict[str, NDArray[Any]]:
    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)


def runs(flags: Bools) -> list[slice]:
    """The stretches in which `flags` (n,) is true."""
    padded = np.zeros(len(flags) + 2, np.bool_)
    padded[1:-1] = flags
    edges = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    return list(map(slice, edges[::2], edges[1::2]))
