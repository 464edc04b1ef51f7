"""What a result folder holds, and reading it back."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ambulo
from ambulo.body import JOINTS, Event, Surface
from ambulo.gait import ANGLES, PARAMETERS
from ambulo.pipeline import ResultStore, load_or_analyze
from ambulo.pipeline.motion_file import motion_bytes, read_motion_file
from ambulo.pipeline.results import result_files

DOCS = Path(__file__).resolve().parents[2] / "docs"


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def result(table, tmp_path):
    (outcome,) = ambulo.analyze(table("walk.csv"), tmp_path / "out")
    assert outcome.error is None
    return outcome.value


def test_the_files_hold_the_true_walk(result, true_walks):
    truth = true_walks[0]
    joints = rows(result / "joints.csv")
    assert [float(row["time"]) for row in joints] == pytest.approx(truth.motion.times, abs=1e-6)
    assert [float(row["left_knee_z"]) for row in joints] == pytest.approx(
        truth.motion.joint("left_knee")[:, 2], abs=1e-4
    )
    assert 45 < max(float(row["right_knee_flexion"]) for row in rows(result / "angles.csv")) < 80
    assert 45 < max(float(row["left_knee_flexion"]) for row in rows(result / "cycles.csv")) < 80
    events, strides = rows(result / "events.csv"), rows(result / "strides.csv")
    assert len(events) >= len(truth.events) - 2
    for row in events:
        alike = [event.time for event in truth.events if (event.side, event.kind) == (row["side"], row["event"])]
        assert np.abs(np.subtract(alike, float(row["time"]))).min() < 0.05
    assert list(events[0]) == ["time", "side", "event"]
    assert list(strides[0])[:4] == ["side", "start", "end", "stride_length"]
    summary = json.loads((result / "summary.json").read_text())
    length, time = np.mean([(stride.stride_length, stride.end - stride.start) for stride in truth.strides], axis=0)
    assert (summary["format_version"], summary["strides"], summary["belt_speed"]) == (1, len(strides), None)
    measured = (summary["stride_length"], summary["speed"], summary["cadence"])
    assert measured == pytest.approx((length, length / time, 120 / time), rel=0.02)


def test_the_files_hold_the_margins_and_the_joints_uncertainty(result):
    walk = ambulo.load_walk(result)
    assert not (result / "uncertainty.csv").exists()
    assert rows(result / "strides.csv")[0]["knee_flexion_peak_margin"] == ""
    motion = replace(walk.motion, uncertainty=np.full(walk.motion.positions.shape[:2], 0.012))
    gait = ambulo.analyze_gait(motion)
    for name, content in result_files(replace(walk, motion=motion, gait=gait)).items():
        (result / name).write_bytes(content)
    assert {row["left_knee"] for row in rows(result / "uncertainty.csv")} == {"0.012000"}
    written = float(rows(result / "strides.csv")[0]["knee_flexion_peak_margin"])
    assert written == pytest.approx(np.degrees(gait.strides[0].margin("knee_flexion_peak")), abs=1e-6)
    margins = json.loads((result / "summary.json").read_text())["margin"]
    expected = (gait.margin("step_time"), gait.margin("step_time", "left"))
    assert (margins["step_time"], margins["left"]["step_time"]) == pytest.approx(expected, abs=1e-6)


def test_the_manual_names_every_file_column_and_key(result):
    summary, record = (json.loads((result / name).read_text()) for name in ("summary.json", "result.json"))
    names = {*files(result), *JOINTS, *ANGLES, *PARAMETERS, *rows(result / "strides.csv")[0]}
    names |= {*summary, *summary["settings"], *record, *record["origin"]}
    manual = (DOCS / "files.md").read_text(encoding="utf-8")
    names = {"<measure>_margin" if name.endswith("_margin") else name for name in names}
    assert not {name for name in names if f"`{name}`" not in manual}


def test_a_result_is_rebuilt_from_its_own_files_alone(result, tmp_path):
    (tmp_path / "walk.csv").unlink()
    moved = tmp_path / "elsewhere" / "walk"
    moved.mkdir(parents=True)
    for name in ("result.json", "motion.npz"):
        shutil.copy(result / name, moved)
    (outcome,) = ambulo.analyze(moved, tmp_path / "again", ambulo.Settings(rate=7))
    assert files(outcome.value) == files(result)


def test_a_result_is_rebuilt_in_place_from_inside(result, monkeypatch):
    before = files(result) | {"notes.txt": b"barefoot"}
    (result / "notes.txt").write_bytes(b"barefoot")
    (result / "report.html").unlink()
    monkeypatch.chdir(result)
    (outcome,) = ambulo.analyze(".", "..")
    assert outcome.value.resolve() == Path.cwd() == result
    assert files(result) == before


def test_the_fingerprint_follows_content_and_not_names(table, result):
    same, renamed, other = (ambulo.load_walk(path) for path in (result, table("b/x.csv"), table("b/walk.csv", 1)))
    assert same.fingerprint == renamed.fingerprint != other.fingerprint


def test_every_part_of_a_motion_is_kept(true_walks, tmp_path):
    random, truth = np.random.default_rng(0), true_walks[0].motion
    frames = len(truth.times)
    motion = replace(
        truth,
        uncertainty=random.random((frames, len(JOINTS))),
        interpolated=random.random((frames, len(JOINTS))) < 0.1,
        surface=Surface(random.random((frames, 2, 3)), random.random((frames, 2, 3, 3)), [[0, 1]], ("trunk",)),
        events=(Event(0.5, "left", "foot_off"),),
        has_floor=False,
        has_travel=False,
        notes=("Caméra 2 is left out.",),
    )
    (tmp_path / "motion.npz").write_bytes(motion_bytes(motion))
    read = read_motion_file(tmp_path / "motion.npz")
    np.testing.assert_equal(
        vars(read) | vars(read.surface) | {"surface": 0}, vars(motion) | vars(motion.surface) | {"surface": 0}
    )


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("motion.npz", None, "damaged result folder: motion.npz is missing"),
        ("motion.npz", lambda old: old[:-9], "damaged result folder: motion.npz is not as"),
        ("result.json", None, "damaged result folder: result.json is missing"),
        ("result.json", lambda old: old[:50], "damaged result folder: result.json is not as"),
        ("result.json", lambda old: b"[]", "damaged result folder: result.json is not as"),
        ("result.json", lambda old: old.replace(b'"format_version": 1', b'"format_version": 2'), "a newer ambulo"),
    ],
)
def test_a_damaged_or_newer_result_is_refused_by_name(result, name, damage, cause):
    old = (result / name).read_bytes()
    (result / name).unlink()
    if damage:
        (result / name).write_bytes(damage(old))
    with pytest.raises(ambulo.InputError, match=cause) as refusal:
        ambulo.load_walk(result)
    assert str(refusal.value).startswith(str(result))


def test_an_older_releases_motion_opens_but_is_never_taken_for_this_ones(table, tmp_path):
    source, out = table("walk.csv"), tmp_path / "out"
    record = ambulo.analyze(source, out)[0].value / "result.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"release": "0.0.1"}))
    assert ambulo.analyze(record.parent, out)[0].value == record.parent
    assert json.loads(record.read_text())["release"] == "0.0.1"
    load_or_analyze(source, ResultStore(out), ambulo.Settings(), ambulo.Work(1))
    assert json.loads(record.read_text())["release"] == ambulo.__version__


def test_a_result_is_reused_only_for_the_same_content_and_settings(table, tmp_path):
    def was_written(source, **settings):
        out = tmp_path / "out"
        before = {path.stat().st_ino for path in out.glob("*")}
        walk = load_or_analyze(source, ResultStore(out), ambulo.Settings(**settings), ambulo.Work(1))
        assert walk.source == source
        return {path.stat().st_ino for path in out.glob("*")} != before

    assert was_written(table("a/walk.csv"))
    assert not was_written(table("moved/renamed.csv"))
    assert was_written(table("a/walk.csv"), unit="m")
    assert was_written(table("a/walk.csv", person=1), unit="m")
