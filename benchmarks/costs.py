"""What a process or a stretch of one costs. Needs Linux."""

import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av

AMBULO = (sys.executable, "-m", "ambulo")
# A process's peak of memory starts from its parent's, so the parent has to be a small one.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status)
"""


@dataclass
class Cost:
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    peak_megabytes: float = 0.0  # resident, of the whole process


class Stopwatch:
    """Adds up the cost of named stretches of this process."""

    def __init__(self) -> None:
        self.costs: dict[str, Cost] = {}

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        Path("/proc/self/clear_refs").write_text("5")  # starts the peak of memory afresh
        cpu, wall = time.process_time(), time.perf_counter()
        yield
        cost = self.costs.setdefault(name, Cost())
        cost.cpu_seconds += time.process_time() - cpu
        cost.wall_seconds += time.perf_counter() - wall
        peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
        cost.peak_megabytes = max(cost.peak_megabytes, int(peak) / 1024)


def time_process(command: Sequence[object], *, may_fail: bool = False) -> Cost:
    """The whole of a process, start-up included."""
    words = [str(word) for word in command]
    done = subprocess.run([sys.executable, "-c", _LAUNCHER, *words], stdout=subprocess.PIPE, check=False)
    if done.returncode and not may_fail:
        raise subprocess.CalledProcessError(done.returncode, words)
    return Cost(*map(float, done.stdout.split()))


def recordings(trial: Path) -> list[Path]:
    return sorted(path for part in ("videos", "masks") for path in trial.glob(f"{part}/*"))


def decode(trial: Path) -> None:
    """Every frame of every camera, in the codec's own pixel format: the least that any method must do."""
    for video in recordings(trial):
        with av.open(video) as container:
            container.streams.video[0].thread_count = 1
            for _ in container.decode(video=0):
                pass


def print_header(*columns: str, texts: int = 1) -> None:
    """Of a Markdown table whose first `texts` columns are set to the left."""
    print_row(columns)
    print_row(["---"] * texts + ["---:"] * (len(columns) - texts))


def print_row(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
