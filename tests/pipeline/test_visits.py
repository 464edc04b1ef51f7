"""A batch's list, pooled reports and comparisons, as a user meets them."""

import csv
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from typer.testing import CliRunner

import ambulo
from ambulo.cli.app import app
from ambulo.mocap import joints_table_text
from ambulo.pipeline.results import joint_result_files
from ambulo.pipeline.store import ResultStore
from ambulo.simulation import Walk, WalkOptions, make_person
from ambulo.views import render_report

SPEEDS = {"monday": (1.0, 1.02, 0.99), "friday": (1.3, 1.27)}


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def rows(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))


def motion_at(speed, **person):
    return Walk(make_person(1, **person), WalkOptions(duration=4, rate=25, speed=speed)).motion


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("visits")
    for day, speeds in SPEEDS.items():
        paths = [folder / f"{day}{number}.csv" for number in range(len(speeds))]
        for path, speed in zip(paths, speeds, strict=True):
            path.write_text(joints_table_text(motion_at(speed)))
        ambulo.analyze(paths, folder / day)
    return folder


@pytest.fixture(autouse=True)
def _in_a_copy(visits, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(visits, tmp_path / "copy"))


def test_a_batch_lists_every_walker_of_this_run_and_earlier_ones():
    walks = [ambulo.load_walk(f"friday/friday{number}") for number in range(2)]
    ResultStore(Path("monday")).save(Path("pair"), walks[0].origin, joint_result_files(walks, walks[0].origin))
    odd = Path("friday0.csv").rename("=1+1 #é&.csv")
    ambulo.analyze([odd, "lost.c3d"], "monday")
    table, page = rows("monday/trials.csv"), Path("monday/index.html").read_text(encoding="utf-8")
    assert [row["trial"] for row in table] == ["'=1+1 #é&", "monday0", "monday1", "monday2", "pair", "pair"]
    assert [row["walker"] for row in table] == list("111112")
    assert [float(row["speed"]) for row in table] == pytest.approx([1.3, *SPEEDS["monday"], 1.3, 1.27], rel=0.02)
    assert all(0 < float(row["margin_speed"]) < 0.1 < float(row["knee_flexion_peak"]) for row in table)
    links = re.findall(r'<a href="([^"]+)"', page)
    assert len(links) == 7
    assert all(Path("monday", unquote(link)).is_file() for link in links)
    assert "lost.c3d: does not exist" in page


def test_the_list_never_replaces_a_users_file():
    Path("monday/trials.csv").write_text("my own columns")
    Path("friday/index.html").write_text("my own page")
    for day in ("monday", "friday", "monday"):
        assert run(f"analyze {day}0.csv --out {day}").exit_code == 0
    assert Path("monday/trials.csv").read_text() == "my own columns"
    assert Path("friday/index.html").read_text() == "my own page"
    assert [path.name for path in Path("monday").glob("*-*")] == ["trials-2.csv"]
    assert len(rows("monday/trials-2.csv")) == 3


def test_a_pattern_that_takes_in_the_lists_names_just_the_results():
    ambulo.pool("friday", "friday")
    done = run(f"analyze {' '.join(map(str, Path('friday').iterdir()))} --out friday")
    assert (done.exit_code, len(done.stdout.split())) == (0, 2)


def test_a_pool_weighs_every_stride_and_counts_a_recording_once():
    done = run("pool monday monday0.csv lost.c3d --out monday")
    assert (done.exit_code, done.stdout.strip()) == (1, str(Path("monday/pooled.html")))
    assert "same recording" in done.stderr
    strides = [row for path in Path("monday").glob("*/strides.csv") for row in rows(path)]
    left, summary = [float(row["speed"]) for row in strides if row["side"] == "left"], Path("monday/pooled.json")
    assert json.loads(summary.read_text())["left"]["speed"] == pytest.approx(np.mean(left), abs=2e-6)
    assert len(rows("monday/pooled_strides.csv")) == len(strides)
    assert "lost.c3d" in Path("monday/pooled.html").read_text(encoding="utf-8")


def test_two_visits_show_the_true_change():
    assert run("compare monday friday --out change").exit_code == 0
    table = {(row["measure"], row["side"]): row for row in rows("change/comparison.csv")}
    speed = table["speed", "both"]
    assert float(speed["difference"]) == pytest.approx(0.282, abs=0.02)
    assert speed["detectable"] == "1"
    assert not ambulo.compare("monday", "monday0.csv").measures["speed", None].is_detectable
    page = Path("change/comparison.html").read_text(encoding="utf-8")
    assert "spread between trials" in page
    assert not re.search(r"\bnan\b", page)


def test_one_walk_measured_twice_shows_its_bias():
    motion = motion_at(1.0)
    larger = replace(motion, times=motion.times + 2.5, positions=motion.positions * 1.01)
    Path("larger.csv").write_text(joints_table_text(larger))
    assert ambulo.compare("monday0.csv", "monday/monday0").offsets == (0,)
    assert ambulo.compare("monday0.csv", "friday0.csv").offsets == ()
    assert run("compare monday0.csv larger.csv --offset 2.5 --out agreement").exit_code == 0
    speed = next(row for row in rows("agreement/comparison.csv") if row["measure"] == "speed")
    assert float(speed["difference"]) == pytest.approx(0.01, abs=0.001)
    assert max(float(row["rms"]) for row in rows("agreement/comparison_angles.csv")) < 0.01


def test_folders_of_the_same_walks_are_paired_by_name():
    for number, speed in enumerate(SPEEDS["monday"]):
        motion = motion_at(speed)
        Path(f"monday{number}.csv").write_text(joints_table_text(replace(motion, times=motion.times + 10 * number)))
    ambulo.analyze(Path().glob("monday?.csv"), "markers")
    comparison = ambulo.compare("markers", "monday", "agreement", same_walk=True)
    assert comparison.offsets == pytest.approx((0, -10, -20), abs=0.002)
    assert comparison.measures["speed", None].first_strides == len(ambulo.pool("monday").gait.strides)
    assert comparison.measures["speed", None].detectable_change < 1e-4


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("monday0.csv lost.c3d --out out", "lost.c3d"),
        ("monday friday0.csv --same-walk --out out", "paired by their names"),
        ("monday0.csv friday0.csv --same-walk --out out", "not one walk"),
        ("monday0.csv monday1.csv --offset 90 --out out", "shares no tracked time"),
        ("monday0.csv monday1.csv --out friday0.csv", "is a file"),
    ],
)
def test_what_cannot_be_compared_is_named(line, cause):
    done = run(f"compare {line}")
    assert (done.exit_code, cause in done.stderr, Path("out").exists()) == (1, True, False)


def test_a_full_disk_leaves_the_earlier_comparison_whole(monkeypatch):
    ambulo.compare("monday0.csv", "friday0.csv", "out")
    before, write = {path: path.read_bytes() for path in Path("out").iterdir()}, Path.write_bytes

    def fill_up(path, content):
        if content.startswith(b"angle,"):
            raise OSError(28, "No space left on device")
        write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    assert "No space left" in run("compare monday1.csv friday1.csv --out out").stderr
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_normal_ranges_mark_a_slow_adult_and_are_kept_from_a_child():
    slow, child = motion_at(0.55), motion_at(0.8, stature=1.0)
    adult_page, child_page = (render_report("walk", each, ambulo.analyze_gait(each)) for each in (slow, child))
    row = adult_page.partition('data-measure="speed"')[2].partition("</tr>")[0]
    assert (row.count('class="outside"'), "0.73 to 1.56" in row, "Schreiber" in adult_page) == (2, True, True)
    assert (adult_page.count("band normal"), child_page.count("band normal")) == (2, 0)
    assert 'class="outside"' not in child_page
    Path("child.csv").write_text(joints_table_text(child))
    assert "different people" in ambulo.pool(["monday", "child.csv"]).notes[0]
