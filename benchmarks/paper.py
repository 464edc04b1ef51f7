"""The figures of Krzeszowski et al. in docs/figures.md, on a suite folder (manifest.csv, trials/ and truth/).

    python benchmarks/paper.py speed SUITE --trials 's0[0-4]_a'
    python benchmarks/paper.py study SUITE --out DIR --references 's*_a' --runs 2 --scorer score.py

`speed` times `apso` at 300x20 on one core and on two, beside decoding alone; its wall times need an idle machine.
`study` runs `ambulo study paper` with the true joints as references, and scores its results. Needs Linux.
"""

import argparse
import csv
import json
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from suite import Cost, Stopwatch, count_frame_sets, json_from, time_decoding, time_process

import ambulo

APSO = ambulo.Settings("apso")


def time_commands(batches: list[list[Path]], out: Path, jobs: int) -> Cost:
    command = (sys.executable, "-m", "ambulo", "analyze", "--tracker", "apso", "--jobs", jobs, "--out", out)
    costs = [time_process((*command, *trials)) for trials in batches]
    return Cost(sum(cost.cpu_seconds for cost in costs), sum(cost.wall_seconds for cost in costs))


def speed(options: argparse.Namespace) -> None:
    trials, watch = sorted(options.suite.glob(f"trials/{options.trials}")), Stopwatch()
    routes = ("a call for each trial", "one command for all", "a command for each trial")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        ambulo.analyze(trials[0], out / "warm-up", APSO)
        time_decoding(trials, out, 1, watch)
        for jobs in options.jobs:
            for trial in trials:
                with watch(f"{routes[0]}, {jobs}"):
                    ambulo.analyze(trial, out / str(jobs), APSO, ambulo.Work(jobs))
            watch.costs[f"{routes[1]}, {jobs}"] = time_commands([trials], out / f"all-{jobs}", jobs)
            watch.costs[f"{routes[2]}, {jobs}"] = time_commands([[each] for each in trials], out / f"each-{jobs}", jobs)
        results = {
            tuple((out / str(jobs) / each.name / "joints.csv").read_bytes() for each in trials) for jobs in options.jobs
        }
    frame_sets, decoding = sum(map(count_frame_sets, trials)), watch.costs["decoding alone"].cpu_seconds
    print(f"{len(trials)} trials, {frame_sets} frame sets; decoding alone takes {decoding:.2f} CPU s")
    print(f"{'':26}{'jobs':>5}{'CPU / decoding':>16}{'sets / CPU s':>14}{'sets / wall s':>15}{'speed-up':>10}")
    for route in routes:
        for jobs in options.jobs:
            cost, first = watch.costs[f"{route}, {jobs}"], watch.costs[f"{route}, {options.jobs[0]}"]
            print(
                f"{route:26}{jobs:5}{cost.cpu_seconds / decoding:16.1f}{frame_sets / cost.cpu_seconds:14.1f}"
                f"{frame_sets / cost.wall_seconds:15.1f}{first.wall_seconds / cost.wall_seconds:10.2f}"
            )
    print("The joints are the same on any number of cores." if len(results) == 1 else "THE JOINTS DIFFER.")


def write_reference(truth: Path, out: Path) -> Path:
    """Only the 12 joints that the suite's scorer judges."""
    with np.load(truth) as arrays:
        positions = np.full((len(arrays["times"]), len(ambulo.JOINTS), 3), np.nan)
        for name, path in zip(arrays["joint_names"], arrays["joints"].swapaxes(0, 1), strict=True):
            if name.endswith(("hip", "knee", "ankle", "shoulder", "elbow", "wrist")):
                positions[:, ambulo.JOINTS.index(name)] = path
        return ambulo.export(ambulo.Motion(arrays["times"], positions), out / f"{truth.stem}.csv")[0]


def study(options: argparse.Namespace) -> None:
    suite, out = options.suite.resolve(), options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with (suite / "manifest.csv").open(newline="") as old, (out / "manifest.csv").open("w", newline="") as new:
        writer = csv.writer(new)
        writer.writerow(("trial", "person", "group", "reference"))
        for row in csv.DictReader(old):
            if fnmatch(name := Path(row["trial"]).name, options.trials):
                wanted = fnmatch(name, options.references)
                reference = write_reference(suite / "truth" / f"{name}.npz", out / "references") if wanted else ""
                writer.writerow((suite / row["trial"], row["person"], row["group"], reference))
    result = ambulo.study_paper(out / "manifest.csv", out, runs=options.runs, work=ambulo.Work(options.jobs[-1]))
    print(result.report)
    for tracker in ("apso", "contour") if options.scorer else ():
        scores = json_from(
            (sys.executable, options.scorer, suite, out / "results" / tracker, "--trials", options.trials)
        )
        print(tracker, json.dumps(scores, indent=2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=("speed", "study"))
    parser.add_argument("suite", type=Path)
    parser.add_argument("--trials", default="*", help="a glob over the trials' names")
    parser.add_argument("--jobs", type=int, nargs="+", default=[1, 2], help="cores to compare; a study uses the last")
    parser.add_argument("--out", type=Path, default=Path("paper-study"), help="the study's folder")
    parser.add_argument("--references", default="s*_a", help="a glob over the trials on which the swarms are repeated")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--scorer", type=Path, help="a script that takes SUITE RESULTS --trials GLOB and prints JSON")
    options = parser.parse_args()
    if not any(options.suite.glob(f"trials/{options.trials}")):
        parser.error(f"{options.suite / 'trials'} holds nothing that matches {options.trials}")
    (speed if options.part == "speed" else study)(options)


if __name__ == "__main__":
    main()
