"""Looking events up: within a stride, and in another list of the same walk's."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ambulo.body import Event, EventKind, Side
from ambulo.gait.walker import OTHER

SAME_EVENT = 0.15  # seconds between two timings of one event, at most


class Timeline:
    def __init__(self, events: Sequence[Event]) -> None:
        self._times: dict[tuple[Side, EventKind], list[float]] = {}
        for time, side, kind in sorted(events):
            self._times.setdefault((side, kind), []).append(time)

    def within(self, side: Side, kind: EventKind, start: float = -math.inf, end: float = math.inf) -> list[float]:
        times = self._times.get((side, kind), [])
        return times[bisect_right(times, start) : bisect_left(times, end)]

    def in_stride(self, side: Side, start: float, end: float) -> tuple[Event, Event, Event]:
        """The other foot's off and strike, and this foot's off. A time is NaN if there is no such event, or several."""

        def only(foot: Side, kind: EventKind) -> Event:
            times = self.within(foot, kind, start, end)
            return Event(times[0] if len(times) == 1 else math.nan, foot, kind)

        return only(OTHER[side], "foot_off"), only(OTHER[side], "foot_strike"), only(side, "foot_off")


def nearest_events(events: Sequence[Event], others: Sequence[Event]) -> Iterator[tuple[Event, Event]]:
    """Each event with the nearest of its side and kind among `others`, which are in order, if there is one."""
    for group in sorted({other[1:] for other in others}):
        alike = [other for other in others if other[1:] == group]
        borders = [(one.time + following.time) / 2 for one, following in pairwise(alike)]
        yield from ((event, alike[bisect_right(borders, event.time)]) for event in events if event[1:] == group)
