"""`Sample`: all that any matcher may read of one walk, and the form in which a gallery keeps it."""

import io
import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ambulo.body.motion import JOINT_INDEX, JOINTS, Event, Motion
from ambulo.core.arrays import archive_bytes
from ambulo.core.errors import UnusableWalkError
from ambulo.gait import Gait, analyze_gait

Arrays = Mapping[str, NDArray[Any]]

_MEASURE, _ROTATION = "measure/", "rotation/"


@dataclass(frozen=True, eq=False)
class Sample:
    """One walk with at least one full gait cycle."""

    motion: Motion
    gait: Gait
    measures: Arrays = field(default_factory=dict)  # taken beside the motion, as from the hull

    def __post_init__(self) -> None:
        if not self.gait.strides:
            strikes = sum(event.kind == "foot_strike" for event in self.gait.events)
            raise UnusableWalkError(
                f"holds no full gait cycle, from one foot's strike to its next (foot strikes found: {strikes}); "
                "record a longer stretch of walking"
            )

    def with_motion(self, motion: Motion) -> "Sample":
        """The sample of a mended motion, which keeps the user's corrections."""
        return Sample(motion, _corrected_gait(motion, _corrections(self.gait)), self.measures)

    def to_bytes(self, measures: Collection[str] = ()) -> bytes:
        """A NumPy archive of the motion, without its surface, and of the named measures.

        Of the gait, only the user's corrections are kept: the rest is measured again by whichever release reads it.
        """
        motion = self.motion
        header = {
            "joints": JOINTS,
            "shape": {name: float(value) for name, value in motion.shape.items()},
            "events": _plain(motion.events),
            "has_floor": bool(motion.has_floor),
            "has_travel": bool(motion.has_travel),
            **_corrections(self.gait),
        }
        arrays: dict[str, Any] = {
            "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
            "times": motion.times,
            "positions": motion.positions.astype(np.float32),
            **{_MEASURE + name: values for name, values in self.measures.items() if name in measures},
            **{_ROTATION + segment: turns.astype(np.float32) for segment, turns in motion.rotations.items()},
        }
        if motion.uncertainty is not None:
            arrays["uncertainty"] = motion.uncertainty.astype(np.float16)
        if motion.interpolated is not None:
            arrays["interpolated"] = motion.interpolated
        return archive_bytes(arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Sample":
        header, arrays = _unpack(data)
        motion = _motion(header, arrays)
        return cls(motion, _corrected_gait(motion, header), _under(_MEASURE, arrays))


def stored_motion(data: bytes) -> Motion:
    """The motion of `Sample.from_bytes`, without the time that measuring its gait takes."""
    return _motion(*_unpack(data))


def _corrections(gait: Gait) -> dict[str, Any]:
    """What the user changed by hand, as JSON. A stride is known by its side and its middle."""
    corrections: dict[str, Any] = {"corrected_events": _plain(gait.events)} if gait.corrected else {}
    if excluded := [(each.side, float(each.start + each.end) / 2) for each in gait.strides if each.excluded]:
        corrections["excluded_strides"] = excluded
    return corrections


def _corrected_gait(motion: Motion, corrections: Mapping[str, Any]) -> Gait:
    events, excluded = corrections.get("corrected_events"), corrections.get("excluded_strides", ())
    return analyze_gait(motion, events=events, excluded=excluded)


def _plain(events: Iterable[Event]) -> list[tuple[float, str, str]]:
    return [(float(time), side, kind) for time, side, kind in events]


def _unpack(data: bytes) -> tuple[dict[str, Any], Arrays]:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays["header"].tobytes()), arrays


def _motion(header: Mapping[str, Any], arrays: Arrays) -> Motion:
    columns = [JOINT_INDEX[name] for name in header["joints"]]

    def by_joint(name: str, missing: float) -> Any:
        if name not in arrays:
            return None
        values = np.full((len(arrays["times"]), len(JOINTS), *arrays[name].shape[2:]), missing)
        values[:, columns] = arrays[name]
        return values

    return Motion(
        arrays["times"],
        by_joint("positions", np.nan),
        uncertainty=by_joint("uncertainty", np.nan),
        interpolated=by_joint("interpolated", False),
        rotations=_under(_ROTATION, arrays),
        shape=header["shape"],
        events=tuple(Event(*event) for event in header["events"]),
        has_floor=header["has_floor"],
        has_travel=header["has_travel"],
    )


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): values for name, values in arrays.items() if name.startswith(prefix)}
