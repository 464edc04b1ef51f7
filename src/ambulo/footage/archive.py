"""Silhouettes by frame. Those of a long recording go to a temporary file, so that memory stays bounded."""

import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, overload

import numpy as np
from numpy.typing import NDArray

from ambulo.core.errors import AmbuloError
from ambulo.footage.silhouette import Edges, Silhouette

FrameSet = tuple[Silhouette, ...]  # one view from each camera

_IN_MEMORY = 128_000_000  # bytes; over a minute from four cameras
_HEADER = 7  # numbers: origin, width, the shape of the bits, and the counts of outline and crease points


class Archive(Sequence[FrameSet]):
    """May be read from several threads. The file has no name, and goes when the archive does.

    Even in memory the views are bytes in one buffer. As small arrays they would lie between the decoder's pictures, and
    keep the allocator from using that room again: a gigabyte for 20 s of masks.
    """

    def __init__(self, frames: Iterable[FrameSet]) -> None:
        self._lock, self._cameras = threading.Lock(), 0
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        self._places = [self._write(views) for views in frames]

    def _write(self, views: FrameSet) -> int:
        self._cameras = len(views)
        try:
            place = self._file.tell()
            self._file.write(b"".join(array.tobytes() for view in views for array in _arrays(view)))
            self._file.flush()
        except OSError as error:
            cause = f"cannot keep the silhouettes of a long recording in the temporary folder: {error.strerror}"
            raise AmbuloError(f"{cause}; set TMPDIR to a folder with more room") from error
        return place

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> FrameSet: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[FrameSet]: ...
    def __getitem__(self, index: int | slice) -> FrameSet | Sequence[FrameSet]:
        if isinstance(index, slice):
            return tuple(self[n] for n in range(len(self))[index])
        with self._lock:
            self._file.seek(self._places[index])
            return tuple(self._read_view() for _ in range(self._cameras))

    def _read_view(self) -> Silhouette:
        left, top, width, lines, columns, *counts = self._read(np.int64, _HEADER).tolist()
        bits = self._read(np.uint8, lines, columns)
        outline, creases = (Edges(self._read(np.float32, n, 4), self._read(np.uint8, n, 2, 3)) for n in counts)
        return Silhouette((left, top), width, bits, outline, creases)

    def _read(self, dtype: type, *shape: int) -> NDArray[Any]:
        array: NDArray[Any] = np.empty(shape, dtype)
        self._file.readinto(array.data)
        return array


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk, closing tries the failed write again
        file.close()


def _arrays(view: Silhouette) -> Iterator[NDArray[Any]]:
    header = (*view.origin, view.width, *view.bits.shape, len(view.outline.points), len(view.creases.points))
    yield from (np.array(header, np.int64), view.bits, *view.outline, *view.creases)
