"""`ambulo study paper`, on simulated joints and on one filmed walk."""

import copy
import csv
import re

import numpy as np
import pytest
from typer.testing import CliRunner

import ambulo
from ambulo.cli.app import app
from ambulo.pipeline.manifest import read_manifest
from ambulo.recognition import Signature, protocols
from ambulo.simulation import FilmOptions, Walk, WalkOptions, film, make_person, make_rig
from ambulo.studies.paper import identification, published, repeats, tracking, trials
from ambulo.studies.paper.repeats import Search


def write_manifest(folder, rows, header="trial,person"):
    (folder / "manifest.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return folder / "manifest.csv"


def table(out, name):
    return list(csv.DictReader((out / f"{name}.csv").read_text(encoding="utf-8").splitlines()))


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Two walks each of three people, as joints tables."""
    folder, rows = tmp_path_factory.mktemp("walks"), []
    for person, take in np.ndindex(3, 2):
        motion = Walk(make_person(person), WalkOptions(duration=4.0, heading=2.0 * take), seed=take).motion
        (file,) = ambulo.export(ambulo.Motion(motion.times[::4], motion.positions[::4]), folder / f"{person}{take}.csv")
        rows.append((file, f"p{person}"))
    return rows


@pytest.fixture
def few_shares(monkeypatch):
    monkeypatch.setattr(published, "SHARES", (0.6, 0.99))


@pytest.mark.usefixtures("few_shares")
def test_identification_is_tabled_and_a_walk_without_a_cycle_is_listed(tables, tmp_path):
    motion = Walk(make_person(0), WalkOptions(duration=4.0), seed=2).motion
    ambulo.export(ambulo.Motion(motion.times[:56:4], motion.positions[:56:4]), tmp_path / "short.csv")
    manifest, out = write_manifest(tmp_path, [*tables, ("short.csv", "p0"), ("absent.csv", "p1")]), tmp_path / "out"
    run = CliRunner().invoke(app, ["study", "paper", str(manifest), "--out", str(out), "--jobs", "1"])
    assert (run.exit_code, run.stdout.strip()) == (1, str(out / "study.html"))
    causes = {row["trial"]: row["cause"] for row in table(out, "left_out")}
    assert list(causes) == ["short.csv", "absent.csv"]
    assert "no full gait cycle" in causes["short.csv"]
    for name in ("table3", "table3_whole_walks"):
        few, most = table(out, name)
        assert int(few["A"]) < int(most["A"])
        assert 80 < float(most["Bayes rank 1"]) <= float(most["Bayes rank 2"]) <= float(most["MLP rank 3"]) == 100
    assert {row["Method"]: float(row["Walks"]) for row in table(out, "table3_methods")}["mpca-bayes"] == 100 * 6 / 8
    assert table(out, "table3_published")[-1]["MLP rank 1"] == "89.6000"
    assert "2 of the manifest&#39;s walks gave no cycle" in (out / "study.html").read_text(encoding="utf-8")


def test_only_the_papers_folds_split_a_walk(tmp_path):
    rows = read_manifest(
        write_manifest(tmp_path, [(n, n // 4, "g" * (n < 2)) for n in range(12)], "trial,person,group")
    )
    studied = [trials.Studied("", {("apso", "m"): Signature(("walk",), np.full((3, 1), n))}) for n in range(12)]

    def shared_walks(protocol):
        entries = identification.Identification(rows, studied, None, None)._entries("apso", "m", protocol)
        walks = np.array([max(entry.signature.rows[0, 0], 1) for entry in entries])  # the first two are one group
        return sum(
            len(np.intersect1d(walks[gallery], walks[probes])) for gallery, probes in protocols.deal(entries, 10)
        )

    assert shared_walks("cycles") > shared_walks("whole") == shared_walks("walks") == 0


def test_a_recording_that_is_listed_twice_is_refused(tables, tmp_path):
    (tmp_path / "copy.csv").write_bytes(tables[0][0].read_bytes())
    with pytest.raises(ambulo.InputError, match="same recording"):
        ambulo.study_paper(write_manifest(tmp_path, [*tables, ("copy.csv", "p0")]), tmp_path / "out")


def filmed_manifest(folder):
    walk = Walk(make_person(1), WalkOptions(duration=1.6), seed=1)
    film(walk, folder / "walk", make_rig(4, seed=1), FilmOptions(output="masks"), work=ambulo.Work(1))
    ambulo.export(walk.motion, folder / "truth.csv")
    return write_manifest(folder, [("walk", "anna", "truth.csv")], "trial,person,reference")


class Elsewhere:
    """A cluster of one, which gets copies of what is sent to it."""

    slots = 1

    def __init__(self):
        self.tasks = []

    def call(self, *job):
        task, *arguments = copy.deepcopy(job)
        self.tasks.append(task.__name__)
        return task(*arguments, ambulo.Work(1))


def test_swarms_run_on_the_cluster_and_again_once_the_calibration_is_mended(tmp_path, monkeypatch):
    monkeypatch.setattr(repeats, "SWARMS", (Search("pso", 8, 2), Search("apso", 8, 2)))
    monkeypatch.setattr(trials, "TRACKED_WITH", ("contour",))
    manifest, calibration = filmed_manifest(tmp_path), tmp_path / "walk" / "calibration.toml"

    def sent():
        remote = Elsewhere()
        ambulo.study_paper(manifest, tmp_path / "out", runs=1, work=ambulo.Work(1, remote=remote))
        return remote.tasks

    assert sent() == ["load_walk", "_track", "_track"]
    assert sent() == []
    mended = re.sub(r"(translation = \[\s*)([^,]+)", lambda x: f"{x[1]}{float(x[2]) + 0.001}", calibration.read_text())
    calibration.write_text(mended)
    assert sent() == ["load_walk", "_track", "_track"]


def test_errors_are_tabled_and_an_interrupted_study_resumes(tmp_path, monkeypatch):
    manifest = filmed_manifest(tmp_path)
    monkeypatch.setattr(repeats, "SWARMS", (Search("pso", 8, 2), Search("apso", 60, 10)))
    seeds, track = [], repeats._track

    def interrupted_once(source, settings, *rest):
        seeds.append((settings.tracker, settings.seed))
        if len(seeds) == 3:
            raise KeyboardInterrupt
        return track(source, settings, *rest)

    monkeypatch.setattr(repeats, "_track", interrupted_once)
    monkeypatch.setattr(tracking, "_SEARCHES", (*repeats.SWARMS, Search("contour")))
    with pytest.raises(KeyboardInterrupt):
        ambulo.study_paper(manifest, tmp_path / "out", runs=2, work=ambulo.Work(1))
    written = (result := tmp_path / "out/results/apso/walk/joints.csv").stat().st_mtime_ns
    made = ambulo.study_paper(manifest, tmp_path / "out", runs=2, work=ambulo.Work(1))
    assert seeds == [("pso", 0), ("pso", 1), ("apso", 0), ("apso", 0), ("apso", 1)]
    assert result.stat().st_mtime_ns == written

    few, more, contour = table(tmp_path / "out", "table1")
    assert float(contour["walk"]) < float(more["walk"]) < min(float(few["walk"]), 60)
    errors = ambulo.tracking_errors(
        ambulo.load_walk(tmp_path / "out/results/contour/walk").motion, ambulo.read_reference(tmp_path / "truth.csv")
    )
    judged = 1000 * np.array([own for name, own in errors.items() if not name.endswith(("heel", "toe"))])
    expected = np.nanmean(judged), np.nanstd(judged), 100 * np.isfinite(judged).mean()
    assert [float(contour[name]) for name in ("walk", "walk (deviation)", "Tracked, %")] == pytest.approx(
        expected, abs=0.01
    )
    assert {row["line"] for row in table(tmp_path / "out", "figure4")} == {"measured", "reference"}
    assert len({row["line"] for row in table(tmp_path / "out", "figure8")}) == 5
    assert 'class="silhouette"' in made.report.read_text(encoding="utf-8")


@pytest.mark.parametrize("options", [{"runs": 0}, {"settings": ambulo.Settings("pso")}])
def test_wrong_options_are_refused_before_any_work(options, tmp_path):
    with pytest.raises(ambulo.SettingError):
        ambulo.study_paper(tmp_path / "manifest.csv", tmp_path / "out", **options)
