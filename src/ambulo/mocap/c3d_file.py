"""C3D files in Intel, DEC and MIPS byte order, through the `c3d` package."""

import math
import struct
import warnings
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import c3d
import numpy as np

from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_FRAMES
from ambulo.mocap.event_labels import labelled_events
from ambulo.mocap.recording import Recording, check_rate, points_by_name

_SIGNATURE = b"\x50"  # the second byte of every C3D file
# The package has no error of its own: these are what a damaged file makes it raise.
_DAMAGE = (ArithmeticError, AssertionError, AttributeError, LookupError, NameError, TypeError, ValueError, struct.error)


class _Reader(c3d.Reader):  # type: ignore[misc]
    """Takes the layout of frames from the header alone.

    The format repeats the layout among the parameters, and the package refuses a file in which the two differ at all,
    even about analog channels, which are only skipped here.
    """

    analog_per_frame = 1
    analog_format_unsigned = False
    analog_used = property(lambda self: self.header.analog_count)
    point_used = property(lambda self: self.header.point_count)
    point_scale = property(lambda self: self.header.scale_factor)

    def _check_metadata(self) -> None:
        """Replaced by `_check_layout` and `_frame_rate`."""

    def get_analog_transform(self) -> tuple[float, float]:
        return 1.0, 0.0

    @property
    def first_frame(self) -> int:
        """The header's stops at 65,535, and some writers reset it. TRIAL's goes stale when others crop a file."""
        fields = [self.get(f"TRIAL:ACTUAL_{end}_FIELD") for end in ("START", "END")]
        if all(fields):
            first, last = (int(field.uint16_array.ravel() @ np.array([1, 1 << 16])) for field in fields)
            if first > 0xFFFF or last - first == self.header.last_frame - self.header.first_frame:
                return first
        return int(self.header.first_frame)


def read_c3d(path: Path, rate: float | None) -> Recording:
    """Markers and labelled events, at (frame number - 1) / rate seconds."""
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # what matters among them is checked here
            if file.read(2)[1:] != _SIGNATURE:
                raise InputError(path, "is not a C3D file: it does not start with a C3D header")
            return _recording(path, _Reader(file), rate)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise InputError(path, "is a C3D file whose header or parameters are damaged or cut short") from error


def _recording(path: Path, reader: _Reader, stated_rate: float | None) -> Recording:
    _check_layout(path, reader)
    own_rate = _frame_rate(path, reader, stated_rate)
    rate = own_rate if stated_rate is None else stated_rate
    check_rate(path, rate)
    positions, notes = _positions(reader), []
    if len(positions) < reader.frame_count:
        notes.append(f"The file is cut short: it declares {reader.frame_count} frames and holds {len(positions)}.")
    if rate != own_rate:
        notes.append(f"Frames are timed at the stated {rate:g} Hz, not at the file's {own_rate:g} Hz.")
    times = (reader.first_frame - 1 + np.arange(len(positions))) / rate
    points = points_by_name(zip(_marker_names(reader), positions.swapaxes(0, 1), strict=False))
    labels = [(time * own_rate / rate, text) for time, text in _event_labels(reader) if math.isfinite(time)]
    unit = next(iter(_texts(reader, "POINT:UNITS")), None)
    return Recording(path, times, points, unit, labelled_events(labels), tuple(notes))


def _check_layout(path: Path, reader: _Reader) -> None:
    declared = reader.get("POINT:USED")
    if not reader.point_used:
        raise InputError(path, "holds no markers")
    if declared and declared.bytes_per_element == 2 and declared.uint16_value != reader.point_used:
        counts = f"{reader.point_used} markers in its header and {declared.uint16_value} in POINT:USED"
        raise InputError(path, f"is damaged: it declares {counts}; export it again")
    if reader.header.data_block <= reader.header.parameter_block or not 0 < abs(reader.point_scale) < math.inf:
        raise InputError(path, "is damaged: its header does not say where the frames start, or their scale")


def _frame_rate(path: Path, reader: _Reader, stated: float | None) -> float:
    """The rate on which the file's own events are timed."""
    rates = [float(f"{rate:.7g}") for rate in (reader.point_rate, reader.header.frame_rate) if 0 < rate < math.inf]
    if rates and math.isclose(rates[0], rates[-1], rel_tol=1e-3):
        return rates[0]
    if stated is None:
        found = " and ".join(f"{rate:g} Hz" for rate in rates) or "no frame rate"
        raise InputError(path, f"declares {found}; state the true rate with --rate")
    return stated


def _positions(reader: _Reader) -> Floats:
    """(frames, markers, 3). A negative residual marks a marker that was not seen."""
    frames = [points for _, points, _ in islice(reader.read_frames(), MAX_FRAMES + 1)]
    points = np.array(frames, np.float32).reshape(len(frames), reader.point_used, 5)
    return np.where(points[..., 3:4] < 0, np.nan, points[..., :3])


def _marker_names(reader: _Reader) -> list[str]:
    """A parameter holds 255 names at most; LABELS2 and so on hold the rest."""
    keys = ("POINT:LABELS", *(f"POINT:LABELS{part}" for part in range(2, reader.point_used // 255 + 2)))
    names = [name for key in keys for name in _texts(reader, key)]
    return names or [f"unnamed {index + 1}" for index in range(reader.point_used)]


def _event_labels(reader: _Reader) -> list[tuple[float, str]]:
    """The events in the header and in the EVENT group, as (seconds, context and label)."""
    labels = [(float(time), str(text)) for time, text in reader.header.events]
    stamps: Any = reader.get("EVENT:TIMES")
    if stamps and stamps.bytes:
        minutes, seconds = stamps.float_array.astype(float).reshape(-1, 2).T
        texts = zip_longest(_texts(reader, "EVENT:CONTEXTS"), _texts(reader, "EVENT:LABELS"), fillvalue="")
        labels += zip((60 * minutes + seconds).round(6).tolist(), map(" ".join, texts), strict=False)
    return labels


def _texts(reader: _Reader, key: str) -> list[str]:
    parameter = reader.get(key)
    if not parameter or not parameter.bytes or len(parameter.dimensions) > 2:
        return []
    return [str(text).strip(" \0") for text in parameter.string_array]
