"""Print, as Markdown, what `ambulo analyze` costs as inputs grow, on one core and on two, and whether it stays right.

    python benchmarks/scale.py FOLDER [CASE...] [--jobs 1 2]

FOLDER keeps the simulated inputs for the next run, and the last results. Needs Linux.
"""

import argparse
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from costs import AMBULO, print_header, print_row, time_process
from loops import Loop, filmed, repeated

import ambulo
from ambulo.simulation import make_rig


class Case(NamedTuple):
    seconds: float
    trials: int = 1
    cameras: int = 4
    size: tuple[int, int] = (960, 540)
    strides: int = 4  # in the loop; filming is what making a case costs


CASES = {
    "trial": Case(4),
    "batch": Case(4, trials=11),
    "1-minute": Case(60),
    "3-minutes": Case(180),
    "10-minutes": Case(600),
    "24-cameras": Case(4, cameras=24, size=(1920, 1080), strides=1),
    "24-cameras-long": Case(30, cameras=24, size=(1920, 1080), strides=1),
}


def make_trials(case: Case, loop: Loop, folder: Path) -> list[Path]:
    rig_name = f"{case.cameras}x{case.size[1]}p"
    short = filmed(loop, folder / f"{rig_name}-loop", make_rig(case.cameras, size=case.size))
    return [repeated(short, folder / f"{rig_name}-{case.seconds:g}s-{n + 1}", case.seconds) for n in range(case.trials)]


def accuracy(result: Path, loop: Loop) -> list[str]:
    """Joints tracked and their error; then the strides and their mean length, each beside the truth."""
    walk = ambulo.load_walk(result)
    errors = np.linalg.norm(walk.motion.positions - loop.motion_at(walk.motion.times).positions, axis=-1)
    return [
        f"{100 * np.isfinite(errors).mean():.1f}",
        f"{1000 * np.nanmean(errors):.1f}",
        f"{len(walk.gait.strides)} ({loop.count_strides(walk.motion.times[-1])})",
        f"{walk.gait.mean('stride_length'):.3f} ({loop.stride_length:.3f})",
    ]


def measure(name: str, folder: Path, all_jobs: list[int]) -> None:
    loop, out = Loop(CASES[name].strides), folder / "results" / name
    trials, walls = make_trials(CASES[name], loop, folder), []
    for jobs in all_jobs:
        shutil.rmtree(out, ignore_errors=True)  # or the batch would resume
        cost = time_process((*AMBULO, "analyze", *trials, "--out", out, "--jobs", jobs))
        walls.append(cost.wall_seconds)
        times = (f"{cost.wall_seconds:.1f}", f"{walls[0] / walls[-1]:.2f}", f"{cost.cpu_seconds:.1f}")
        print_row((name, jobs, *times, f"{cost.peak_megabytes:.0f}", *accuracy(out / trials[0].name, loop)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; by default, all")
    parser.add_argument("--jobs", type=int, nargs="+", default=[1, 2], help="each case runs with each of these")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case named {', '.join(unknown)}")
    ambulo.load_walk(make_trials(CASES["trial"], Loop(CASES["trial"].strides), options.folder)[0])  # compiles
    costs = ("Jobs", "Wall (s)", "Speed-up", "CPU (s)", "Peak (MB)")
    print_header("Case", *costs, "Tracked (%)", "Joints (mm)", "Strides (true)", "Stride length, m (true)")
    for name in options.cases or CASES:
        measure(name, options.folder, options.jobs)


if __name__ == "__main__":
    main()
