"""One task over many inputs, of which any may fail without stopping the others."""

import itertools
import os
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from ambulo.core.errors import AmbuloError, InputError, UnusableWalkError
from ambulo.core.work import Work
from ambulo.pipeline.origin import input_name

Value = TypeVar("Value")
AnyPath = str | os.PathLike[str]

_QUEUED_PER_WORKER = 2  # enough that one slow input does not idle the other workers, and few enough to bound memory


@dataclass(frozen=True)
class Outcome(Generic[Value]):
    """What became of one input: its `value`, or else the `error` that names the cause."""

    source: Path
    value: Value | None = None
    error: AmbuloError | None = None


def as_paths(inputs: AnyPath | Iterable[AnyPath]) -> list[Path]:
    """One path or many, as a list: a lone string must not be taken letter by letter."""
    return [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [Path(each) for each in inputs]


@contextmanager
def blaming(source: Path) -> Iterator[None]:
    """Turn the errors that do not know their input into ones that name `source`."""
    try:
        yield
    except UnusableWalkError as error:
        raise InputError(source, str(error)) from error
    except OSError as error:
        raise InputError(error.filename or source, f"cannot be read: {error.strerror or error}") from error
    except MemoryError as error:
        raise InputError(source, "needs more memory than there is; try fewer jobs or a shorter recording") from error


def run_batch(
    task: Callable[[Path, Work], Value], inputs: AnyPath | Iterable[AnyPath], work: Work, label: str = "Inputs"
) -> Generator[Outcome[Value], None, None]:
    """Run `task(input, its share of work)` on each input, in threads, and yield the outcomes in the inputs' order.

    Only a few outcomes are held at a time. When the caller stops early, as on Ctrl-C, the running tasks end at their
    next report of progress.
    """
    sources = as_paths(inputs)
    workers = max(1, min(work.remote.slots if work.remote else work.jobs, len(sources)))
    stopped, finished = threading.Event(), itertools.count(1)
    spare = threading.Semaphore(max(work.jobs - workers, 0))

    def attempt(source: Path) -> Outcome[Value]:
        name, unfinished = input_name(source), dict[str, int]()

        def progress(stage: str, done: int, total: int, /) -> None:
            if stopped.is_set():
                raise CancelledError
            unfinished[stage] = total * (done < total)
            work.progress(f"{name}: {stage}", done, total)

        outcome = _attempt(task, source, work.shared(max(work.jobs // workers, 1), progress, spare))
        if len(sources) - next(finished) < min(workers, work.jobs):
            spare.release()  # no input is left for this core, so it helps with the last ones
        for stage, total in list(unfinished.items()):
            if total:  # cut short by an error; its bar would stay for the rest of the batch
                progress(stage, total, total)
        return outcome

    def count(done: int) -> None:
        if len(sources) > 1:
            work.progress(label, done, len(sources))

    pool = ThreadPoolExecutor(workers)
    try:
        count(0)
        for done, outcome in enumerate(_in_order(pool, attempt, sources, workers * _QUEUED_PER_WORKER), start=1):
            count(done)
            yield outcome
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


def _in_order(
    pool: ThreadPoolExecutor, task: Callable[[Path], Value], sources: list[Path], window: int
) -> Iterator[Value]:
    pending: deque[Future[Value]] = deque()
    for source in sources:
        pending.append(pool.submit(task, source))
        if len(pending) >= window:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _attempt(task: Callable[[Path, Work], Value], source: Path, work: Work) -> Outcome[Value]:
    try:
        with blaming(source):
            return Outcome(source, task(source, work))
    except AmbuloError as error:
        failure = error
    except Exception as error:  # noqa: BLE001 - a fault that one input uncovers must not cost the rest of the batch
        failure = InputError(source, f"failed through a fault in ambulo, which is worth reporting: {error!r}")
        failure.__cause__ = error
    cause: BaseException | None = failure
    while cause is not None:  # a kept error would keep its frames' footage alive
        traceback.clear_frames(cause.__traceback__)
        cause = cause.__context__ or cause.__cause__
    return Outcome(source, error=failure)
