"""How long work is spread over cores and reports its progress."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from threading import Lock, Semaphore, Thread
from typing import Generic, Protocol, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Progress(Protocol):
    def __call__(self, stage: str, done: int, total: int, /) -> None:
        """Report that `done` of `total` units of `stage` are finished. May be called from any thread."""


class Remote(Protocol):
    """Other machines."""

    @property
    def slots(self) -> int:
        """How many calls at once keep them busy."""

    def call(self, task: Callable[..., Outcome], *arguments: object) -> Outcome:
        """Wait for `task(*arguments, work)`, with a `Work` of one core there."""


def silent(stage: str, done: int, total: int, /) -> None:
    """Report nothing."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Work:
    """The cores or machines that a task may use, and where it reports. Results never depend on any of them."""

    jobs: int = field(default_factory=available_cores)
    progress: Progress = silent
    remote: Remote | None = None
    spare: Semaphore = field(init=False, repr=False, compare=False)  # counts the cores on which no thread works

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise ValueError(f"jobs must be at least 1, got {self.jobs}")
        object.__setattr__(self, "spare", Semaphore(self.jobs - 1))

    def shared(self, jobs: int, progress: Progress, spare: Semaphore) -> "Work":
        """That of one of several tasks: it can count on `jobs` cores, and borrows those that the others leave."""
        share = replace(self, jobs=jobs, progress=progress)
        object.__setattr__(share, "spare", spare)
        return share

    def delegate(self, task: Callable[..., Outcome], *arguments: object) -> Outcome:
        """`task(*arguments, work)`, on another machine if there are any. It must write nothing."""
        return self.remote.call(task, *arguments) if self.remote else task(*arguments, self)

    def map(self, task: Callable[[Item], Outcome], items: Iterable[Item], stage: str | None = None) -> list[Outcome]:
        """Run `task` on every item, keeping their order. Reports progress if `stage` is named.

        The calling thread does the work, and a thread on each spare core helps it. So a task may call `map` too.
        """
        todo = list(items)
        report = (lambda done: self.progress(stage, done, len(todo))) if stage else (lambda done: None)
        return _Crew(task, todo, report, self.spare).run()


class _Crew(Generic[Item, Outcome]):
    """The threads of one `Work.map`, which each take the next item until none is left or one has failed."""

    def __init__(
        self, task: Callable[[Item], Outcome], items: list[Item], report: Callable[[int], None], spare: Semaphore
    ) -> None:
        self._task, self._report, self._spare = task, report, spare
        self._waiting = deque(enumerate(items))
        self._outcomes: dict[int, Outcome] = {}
        self._failures: dict[int, BaseException] = {}
        self._helpers: list[Thread] = []
        self._lock = Lock()

    def run(self) -> list[Outcome]:
        try:
            self._work()
        finally:
            self._dismiss()
        if self._failures:
            raise self._first_failure()
        return [self._outcomes[number] for number in range(len(self._outcomes))]

    def _work(self) -> None:
        while taken := self._take():
            number, item = taken
            try:
                outcome = self._task(item)
                with self._lock:
                    self._outcomes[number] = outcome
                    self._report(len(self._outcomes))
            except BaseException as error:  # noqa: BLE001 - raised again in the calling thread
                self._failures[number] = error

    def _take(self) -> tuple[int, Item] | None:
        """Also enlists a core that has come free, if there is an item for it."""
        with self._lock:
            if self._failures or not self._waiting:
                return None
            if len(self._waiting) > 1 and self._spare.acquire(blocking=False):
                helper = Thread(target=self._help)
                helper.start()
                self._helpers.append(helper)
            return self._waiting.popleft()

    def _help(self) -> None:
        try:
            self._work()
        finally:
            self._spare.release()

    def _dismiss(self) -> None:
        """Wait for the helpers, and meanwhile lend this thread's core to their tasks."""
        with self._lock:
            self._waiting.clear()
        if self._helpers:
            self._spare.release()
            for helper in self._helpers:
                helper.join()
            self._spare.acquire()

    def _first_failure(self) -> BaseException:
        """Ctrl-C, or else the failure that one thread alone would have met."""
        failures = [self._failures.pop(number) for number in sorted(self._failures)]
        return min(failures, key=lambda failure: isinstance(failure, Exception))
