"""Solve the normal equations of a whole walk: banded in time, with a thin border for the shape."""

import ctypes
from typing import NamedTuple

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import lapack

from ambulo.core.arrays import Floats
from ambulo.core.kernels import kernel

# SciPy's own wrapper of this LAPACK routine holds the GIL, which stalls every other thread for milliseconds.
_DPBTRF = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 6)(
    get_cython_function_address("scipy.linalg.cython_lapack", "dpbtrf")
)


class System(NamedTuple):
    """Only the upper triangles of `frames` and `shape` are read."""

    frames: Floats  # (frames, pose, pose + shape + 1): each frame with itself, with the shape, and its right-hand side
    shape: Floats  # (shape, shape + 1)
    with_next: Floats  # (frames - 1, pose) each unknown with itself one frame later
    with_second: Floats  # (frames - 2, pose) and two frames later


def solve(system: System) -> tuple[Floats, Floats]:
    """The steps of the poses (frames, pose) and of the shape (shape,). The cost is linear in frames."""
    count, size, _ = system.frames.shape
    factor = _band(system.frames, system.with_next, system.with_second)
    _factorise(factor)
    border = system.frames[:, :, size:].reshape(count * size, -1).copy()
    _substitute(factor, border)
    reduced = system.shape - border[:, :-1].T @ border
    upper = np.triu(reduced[:, :-1])
    shape_step = np.linalg.solve(upper + np.triu(upper, 1).T, reduced[:, -1])
    remainder = border[:, -1] - border[:, :-1] @ shape_step
    return lapack.dtbtrs(factor.T, remainder[:, None], uplo="L", trans="T")[0].reshape(count, size), shape_step


def _factorise(band: Floats) -> None:
    """Cholesky's method, in place."""
    unknowns, width = band.shape
    failed = ctypes.c_int()
    sizes = [ctypes.byref(ctypes.c_int(size)) for size in (unknowns, width - 1, width)]
    _DPBTRF(b"L", *sizes[:2], band.ctypes.data, sizes[2], ctypes.byref(failed))
    if failed.value:
        raise np.linalg.LinAlgError("the normal equations are not positive definite")


@kernel
def _band(frames: Floats, with_next: Floats, with_second: Floats) -> Floats:
    """LAPACK's lower band storage, transposed."""
    count, size, _ = frames.shape
    band = np.zeros((count * size, 2 * size + 1))
    for frame in range(count):
        for i in range(size):
            for j in range(i, size):
                band[frame * size + i, j - i] = frames[frame, i, j]
            if frame + 1 < count:
                band[frame * size + i, size] = with_next[frame, i]
            if frame + 2 < count:
                band[frame * size + i, 2 * size] = with_second[frame, i]
    return band


@kernel
def _substitute(factor: Floats, sides: Floats) -> None:
    """Forward substitution, in place, on all right-hand sides (unknowns, n) at once. LAPACK takes them one by one."""
    size = factor.shape[1] // 2
    for first in range(0, len(sides), size):
        own, start = sides[first : first + size], max(first - 2 * size, 0)
        if first:
            before = np.zeros((size, first - start))
            for column in range(start, first):
                for row in range(first, min(first + size, column + 2 * size + 1)):
                    before[row - first, column - start] = factor[column, row - column]
            own -= np.dot(before, sides[start:first])
        for i in range(size):
            done = own[i]
            done /= factor[first + i, 0]
            for j in range(i + 1, size):
                share, later = factor[first + i, j - i], own[j]
                for k in range(len(done)):
                    later[k] -= share * done[k]
