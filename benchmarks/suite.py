"""Accuracy, CPU time and peak memory on a suite folder (trials/ and truth/), beside decoding alone and a peer.

    python benchmarks/suite.py SUITE --scorer score.py --peer keypoint_peer.py --peer-python PYTHON --trials 's*_[ab]'

Each route runs in a process of its own, after one trial has filled the cache of compiled kernels. Needs Linux.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import av
from costs import AMBULO, Cost, Stopwatch, decode, recordings, time_process


def time_decoding(trials: list[Path], out: Path, jobs: int, watch: Stopwatch) -> None:
    for trial in trials:
        with watch("decoding alone"):
            decode(trial)


def time_api(trials: list[Path], out: Path, jobs: int, watch: Stopwatch) -> None:
    import ambulo

    ambulo.load_walk(trials[0])  # imports, and kernels from the cache: the command's row counts these
    with watch("Python API"):
        ambulo.analyze(trials, out, work=ambulo.Work(jobs))


def time_stages(trials: list[Path], out: Path, jobs: int, watch: Stopwatch) -> None:
    from ambulo import AmbuloError, load_walk
    from ambulo.pipeline.native import native_code

    load_walk(trials[0])
    with native_code():
        for trial in trials:
            try:
                run_stages(trial, out, watch)
            except AmbuloError as error:
                print(f"{trial}: {error}", file=sys.stderr)


def run_stages(trial: Path, out: Path, watch: Stopwatch) -> None:
    """The steps of `ambulo analyze`, one by one and on one core."""
    from ambulo import Settings, Walk, Work, gait, pipeline, views
    from ambulo.pipeline.inputs import observe
    from ambulo.pipeline.results import result_files

    settings, work = Settings(), Work(1)
    with watch("  fingerprint"):
        origin = pipeline.find_origin(trial, settings)
    with watch("  silhouettes and checks"):
        scene = observe(trial, settings, work)
    with watch("  finding the walker"):
        person = next(scene.each_person(work))
    with watch("  tracking"):
        motion = settings.make_tracker().track(person, work)
    with watch("  gait"):
        measured = gait.analyze_gait(motion)
    with watch("  hull measures"):
        measures = person.measures(work)
    with watch("  report and files"):
        overlays = views.fit_overlays(person.footage, motion)
        files = result_files(Walk(trial.name, trial, origin, settings, motion, measured, overlays, measures))
        pipeline.ResultStore(out).save(trial, origin, files)


ROUTES = {"api": time_api, "stages": time_stages, "decoding": time_decoding}


def json_from(command: Sequence[object]) -> dict:
    return json.loads(subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, check=True).stdout)


def count_frame_sets(trial: Path) -> int:
    with av.open(recordings(trial)[0]) as container:
        return sum(packet.size > 0 for packet in container.demux(video=0))


def measure(options: argparse.Namespace, trials: list[Path], out: Path) -> dict:
    analyze = (*AMBULO, "analyze", "--jobs", options.jobs, "--out")
    time_process((*analyze, out / "warm-up", trials[0]), may_fail=True)
    costs = {"command": time_process((*analyze, out / "command", *trials), may_fail=True)}
    for route in ROUTES:
        shared = (options.suite, "--trials", options.trials, "--jobs", options.jobs, "--out", out / route)
        timed = json_from((sys.executable, __file__, *shared, "--route", route))
        costs |= {name: Cost(**cost) for name, cost in timed.items()}
    scored = {"command": "command", "Python API": "api"}
    if options.peer:
        costs["keypoint peer"] = time_process((options.peer_python, options.peer, out / "peer", *trials), may_fail=True)
        scored["keypoint peer"] = "peer"
    accuracy = {
        name: json_from((sys.executable, options.scorer, options.suite, out / folder, "--trials", options.trials))
        for name, folder in scored.items()
        if options.scorer
    }
    frame_sets = sum(map(count_frame_sets, trials))
    speed = {name: asdict(c) | {"frame_sets_per_cpu_second": frame_sets / c.cpu_seconds} for name, c in costs.items()}
    return {"trials": len(trials), "frame_sets": frame_sets, "jobs": options.jobs, "speed": speed, "accuracy": accuracy}


def print_tables(figures: dict) -> None:
    print(f"{figures['trials']} trials, {figures['frame_sets']} frame sets, --jobs {figures['jobs']}\n")
    print(f"{'':28}{'CPU s':>9}{'wall s':>9}{'peak MB':>9}{'frame sets / CPU s':>20}")
    for name, row in figures["speed"].items():
        print("{:28}{:9.2f}{:9.2f}{:9.0f}{:20.1f}".format(name, *row.values()))
    accuracy = figures["accuracy"]
    print(f"\n{'':28}" + "".join(f"{name:>15}" for name in accuracy))
    for key in dict.fromkeys(key for scores in accuracy.values() for key in scores):
        print(f"{key:28}" + "".join(f"{scores.get(key, '-'):>15}" for scores in accuracy.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--trials", default="*", help="a glob over the trials' names")
    parser.add_argument("--jobs", type=int, default=1, help="cores for the command and the Python API")
    parser.add_argument("--scorer", type=Path, help="a script that takes SUITE RESULTS --trials GLOB and prints JSON")
    parser.add_argument("--peer", type=Path, help="a script that takes RESULTS TRIAL...")
    parser.add_argument("--peer-python", default=sys.executable, help="the interpreter that has the peer's packages")
    parser.add_argument("--out", type=Path, help="a new folder in which to keep the results")
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    parser.add_argument("--route", choices=ROUTES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    trials = sorted(options.suite.glob(f"trials/{options.trials}"))
    if not trials:
        parser.error(f"{options.suite / 'trials'} holds nothing that matches {options.trials}")
    if options.out and options.out.exists():
        parser.error(f"{options.out} exists, and earlier results in it would be scored too")
    if options.route:
        watch = Stopwatch()
        ROUTES[options.route](trials, options.out, options.jobs, watch)
        print(json.dumps({name: asdict(cost) for name, cost in watch.costs.items()}))
        return
    with tempfile.TemporaryDirectory() as scratch:
        figures = measure(options, trials, options.out or Path(scratch))
    if options.json:
        print(json.dumps(figures, indent=2))
    else:
        print_tables(figures)


if __name__ == "__main__":
    main()
