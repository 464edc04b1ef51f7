"""From one reading of a trial to the next thing that must be mended in it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ambulo.calibration.agreement import SAMPLE, Look, evenly
from ambulo.calibration.culprit import Culprit, find_culprit
from ambulo.calibration.figures import presence
from ambulo.calibration.knock import Knock, find_knock
from ambulo.calibration.pairing import Pairing, find_pairing
from ambulo.calibration.tangents import known_mean
from ambulo.calibration.timing import LONGEST_OFFSET, Timing, find_timing
from ambulo.calibration.world import World, find_world
from ambulo.core.errors import InputError
from ambulo.footage import Footage, Trial

_WINDOW = 1500  # frames in a row, in which offsets are sought
# Gaps, in heights. A careful calibration and clean silhouettes leave about 0.003.
_SOUND = 0.007  # below this, nothing more is looked for
_MISPAIRED = 0.015  # below this, no other pairing is tried
_FITS = 0.025  # a new pairing or offset must leave less
_DISPLACED = 0.015  # a rig that cannot be brought below this is refused


@dataclass(frozen=True)
class LeaveOut:
    cameras: tuple[int, ...]
    cause: str  # follows the name of a camera


Remedy = LeaveOut | Pairing | Timing | Knock


class Diagnosis:
    def __init__(self, trial: Trial, footage: Footage) -> None:
        self.trial, self.footage = trial, footage
        self.seen, self._moving = presence(footage)
        witnesses = self.seen.sum(axis=1)
        self._best_seen = np.flatnonzero(witnesses >= min(np.median(witnesses[witnesses >= witnesses.max() / 2]), 3))
        # Somebody who stands looks the same at any offset, so only the walk can vouch for the timing.
        lively = self._best_seen[(2 * self._moving.sum(axis=1) >= witnesses.clip(1))[self._best_seen]]
        self.has_motion = len(lively) >= SAMPLE // 2
        if self.has_motion:
            self._best_seen = lively
        self.look = Look(trial, footage, evenly(self._best_seen, SAMPLE))
        self._is_sound = bool(self.look.agreement.gaps.max() < _SOUND)

    @cached_property
    def culprit(self) -> Culprit | None:
        return None if self._is_sound else find_culprit(self.look.cones, self.look.agreement)

    def remedy(self) -> Remedy | None:
        """None if there is nothing to mend. Raises `InputError` for what cannot be mended."""
        if not self.seen.any():
            return None
        if self._is_sound:
            return self._knock()  # a late one hardly shows in the mean
        if blank := tuple(np.flatnonzero(~self.seen.any(axis=0)).tolist()):
            return LeaveOut(blank, "sees nobody")
        remedy = self._pairing() or self._timing() or self._leave_out() or self._knock()
        if remedy is None:
            self._refuse_if_displaced()
        return remedy

    def world(self, unit: str | None, stature: float | None) -> World:
        """Noisy silhouettes take more frames to show it."""
        look = self.look if self._is_sound else self._window
        return find_world(self.trial.rig, look.cones, look.pairs, unit=unit, stature=stature)

    def _pairing(self) -> Pairing | None:
        gaps = self.look.agreement.gaps
        pairing = None if np.all(gaps < _MISPAIRED) else find_pairing(self.trial, self.look.figures, gaps)
        if pairing is None or not pairing.gap < _FITS:
            return None
        if not pairing.is_clear:
            moved = [number for number, source in enumerate(pairing.sources) if source != (number, 0)]
            cause = f"{self._files(moved)} do not fit the cameras that they are named after"
            raise InputError(self.trial.folder, f"{cause}, and several other pairings fit as well; rename them")
        return pairing

    @cached_property
    def _window(self) -> Look:
        count, middle = len(self.footage.times), self._best_seen[len(self._best_seen) // 2]
        start = max(min(middle - _WINDOW // 2, count - _WINDOW), 0)
        return Look(self.trial, self.footage, np.arange(start, min(start + _WINDOW, count)))

    def _timing(self) -> Timing | None:
        window = self._window
        timing = find_timing(window.pairs, window.times, self._moving[window.frames]) if len(window.times) > 1 else None
        if timing is None or not timing.delays.any():
            return None
        if not (timing.ends_meet or np.max([*timing.gaps[timing.delays != 0], known_mean(timing.gaps)]) < _FITS):
            return None
        if self.culprit and self.culprit.gap_if_turned < timing.gaps[self.culprit.camera]:
            return None  # a camera that is turned along the walk looks much like one that is late
        for camera, rival in timing.rivals.items():
            offsets = " and ".join(f"{delay:+.2f} s" for delay in sorted((timing.delays[camera], rival)))
            cause = f"is out of step with the other cameras, and offsets of {offsets} fit equally well"
            raise InputError(self.trial.clips[camera].path, f"{cause}; cut the recordings to start together")
        return timing

    def _leave_out(self) -> LeaveOut | None:
        uncompared = np.isnan(self._window.agreement.gaps)
        busy = uncompared & (self.seen[self._best_seen].mean(axis=0) > 0.5)
        if busy.any() and not uncompared.all():
            return LeaveOut(tuple(np.flatnonzero(busy).tolist()), "has silhouettes that show no person's outline")
        culprit = self.culprit
        if culprit is None or not culprit.is_unusable:
            return None
        if culprit.cause == "turned":
            cause = f"points about {np.degrees(culprit.turn):.1f}° away from its calibration, as if it was knocked"
            return LeaveOut((culprit.camera,), cause)
        return LeaveOut((culprit.camera,), "has silhouettes that do not agree with those of the other cameras")

    def _knock(self) -> Knock | None:
        return find_knock(self.look, self._best_seen, partial(Look, self.trial, self.footage))

    def _refuse_if_displaced(self) -> None:
        shifts = np.nan_to_num(self.look.agreement.displacements)
        displaced = np.flatnonzero(shifts > shifts.max() / 3).tolist() if shifts.max() > _DISPLACED else []
        if self.culprit and self.culprit.rival is not None:
            pair = [self.culprit.camera, self.culprit.rival]
            displaced += pair if self.look.agreement.steady_gaps[*pair] > 4 * _DISPLACED else []
        if displaced:
            cause = f"the silhouettes of {self._files(displaced)} disagree, and the faulty camera cannot be told apart"
            tried = f"no other pairing, turn or offset of up to {LONGEST_OFFSET:g} s fits"
            raise InputError(self.trial.folder, f"{cause}: {tried}; calibrate again, or check {self.trial.calibration}")

    def _files(self, cameras: Iterable[int]) -> str:
        return ", ".join(self.trial.clips[camera].path.name for camera in sorted(set(cameras)))
