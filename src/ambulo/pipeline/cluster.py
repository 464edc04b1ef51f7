"""Run each input's work on a Dask cluster whose machines see the same files under the same paths."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from ambulo import __version__
from ambulo.core.errors import AmbuloError
from ambulo.core.work import Work

Value = TypeVar("Value")

_PATIENCE = 10  # seconds for the scheduler to answer
_WORKER_PATIENCE = 60  # and for its first worker to start
_QUEUED_PER_THREAD = 2  # so that no worker idles while its last result travels


@contextmanager
def cluster(address: str, work: Work | None = None) -> Iterator[Work]:
    """A `Work` that sends the trials of `analyze`, `evaluate` and the studies to the Dask scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError as error:
        raise AmbuloError("a cluster needs Dask: in ambulo's checkout, run pip install '.[cluster]'") from error
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AmbuloError(f"{address}: no Dask scheduler answers there; start one with `dask scheduler`") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_PATIENCE)
        except TimeoutError as error:
            raise AmbuloError(f"{address}: has no worker; start some with `dask worker {address}`") from error
        yield replace(work or Work(), remote=_Dask(client, _QUEUED_PER_THREAD * sum(client.nthreads().values())))


@dataclass(frozen=True)
class _Dask:
    client: Any
    slots: int

    def call(self, task: Callable[..., Value], *arguments: object) -> Value:
        """Dask runs a task again elsewhere if its worker dies. Workers only read: this process writes the results."""
        from distributed import KilledWorker

        placed = [each.absolute() if isinstance(each, Path) else each for each in arguments]
        try:
            return cast(Value, self.client.submit(_run, _Job(task, placed, __version__), pure=False).result())
        except KilledWorker as error:
            raise AmbuloError(f"{placed[0]}: every worker that took it died, perhaps for lack of memory") from error


@dataclass(frozen=True)
class _Job:
    task: Callable[..., Any]
    arguments: list[object]
    release: str


def _run(job: _Job) -> object:
    if job.release != __version__:
        raise AmbuloError(f"a worker has ambulo {__version__}, and this machine {job.release}; install one release")
    return job.task(*job.arguments, Work(1))
