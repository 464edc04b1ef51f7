"""Print, as Markdown, the CPU time of every command, tracker, matcher, reader and export on simulated inputs.

    python benchmarks/timings.py FOLDER [WORD...] [--at-once 2]

Each runs on one core, on a small input and on one ten times as large: as a command, start-up included, and as a call in
a Python process that has made it once already. FOLDER keeps the inputs for the next run. Words select the rows whose
names hold any of them. Needs Linux, ambulo's test extra, and kernels that are compiled: a first run leaves them so.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
from costs import AMBULO, print_header, print_row, time_process
from timed_tasks import TASKS, Task

from ambulo import Outcome
from ambulo.core.work import available_cores


def cpu_seconds(call: Callable[..., object], *arguments: Path) -> float:
    """A call that hands back an error did not do its work, so its time would mislead."""
    start, made = time.process_time(), call(*arguments)
    seconds = time.process_time() - start
    for each in made if isinstance(made, list) else ():
        if isinstance(each, Outcome) and each.error:
            raise each.error
    return seconds


def time_calls(task: Task, folder: Path) -> list[list[float]]:
    """For each size, the seconds of the Python call and of any baseline."""
    cv2.setNumThreads(1)
    sources = [task.source(folder, scale) for scale in task.size.scales]
    with tempfile.TemporaryDirectory() as scratch:
        if task.warms_up:
            task.call(sources[0], Path(scratch, "warm-up"))
        calls = [[cpu_seconds(task.call, source, Path(scratch, str(n)))] for n, source in enumerate(sources)]
    for own, source in zip(calls, sources, strict=True):
        own += [min(cpu_seconds(task.baseline.call, source) for _ in range(2))] if task.baseline else []
    return calls


def row(task: Task, folder: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        lines = [task.command(task.source(folder, scale), Path(scratch, str(scale))) for scale in task.size.scales]
        commands = [time_process((*AMBULO, *line)) for line in lines]
    own_process = (sys.executable, __file__, folder, "--call", task.name)
    calls = json.loads(subprocess.run(own_process, stdout=subprocess.PIPE, check=True).stdout)
    return [
        task.name,
        f"{' / '.join(str(task.size.count * scale) for scale in task.size.scales)} {task.size.unit}",
        task.baseline.name if task.baseline else "",
        " / ".join(f"{cost.cpu_seconds:.2f}" for cost in commands),
        " / ".join(f"{own[0]:.3f}" for own in calls),
        " / ".join(f"{own[1]:.3f}" for own in calls if task.baseline),
        f"{commands[-1].peak_megabytes:.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--at-once", type=int, default=available_cores(), help="how many rows are timed side by side")
    parser.add_argument("--call", help=argparse.SUPPRESS)
    options = parser.parse_args()
    folder = options.folder.resolve()
    if options.call:
        print(json.dumps(time_calls(next(task for task in TASKS if task.name == options.call), folder)))
        return
    tasks = [task for task in TASKS if any(word in task.name for word in options.words or [""])]
    if not tasks:
        parser.error(f"no row has such a name; there are: {'; '.join(task.name for task in TASKS)}")
    with tempfile.TemporaryDirectory() as scratch:  # every input is made first, and by one thread
        for task in tasks:
            for scale in task.size.scales:
                task.command(task.source(folder, scale), Path(scratch))
    print_header("Task", "Input", "Baseline", "Command (s)", "Python (s)", "Baseline (s)", "Peak (MB)", texts=3)
    with ThreadPoolExecutor(options.at_once) as pool:
        rows = [pool.submit(row, task, folder) for task in tasks]
        for task, own in zip(tasks, rows, strict=True):
            print_row([task.name, f"failed: {error}"] if (error := own.exception()) else own.result())
    sys.exit(any(own.exception() for own in rows))


if __name__ == "__main__":
    main()
