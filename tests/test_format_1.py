"""Files in format version 1 keep opening.

Release 0.1.0 wrote `format1.zip` from two simulated walks, so it is never made again. It holds ann's result folder
(without its page) and voxels, and a gallery of her and bob.
"""

import csv
import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import ambulo
from ambulo.hull import load_voxels
from ambulo.recognition import MATCHERS, Gallery, Sample
from ambulo.simulation import Walk, WalkOptions, make_person


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    with ZipFile(Path(__file__).with_name("format1.zip")) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_result_folder_opens_whole():
    walk, summary = ambulo.load_walk("ann"), json.loads(Path("ann/summary.json").read_text())
    rows = list(csv.DictReader(Path("ann/joints.csv").read_text().splitlines()))
    for joint in ambulo.JOINTS:
        written = [[float(row[f"{joint}_{axis}"] or "nan") for axis in "xyz"] for row in rows]
        np.testing.assert_allclose(walk.motion.joint(joint), written, atol=1e-4)
    assert walk.motion.shape == pytest.approx(summary["shape"], abs=1e-6)
    assert len(walk.motion.surface.centres) == len(walk.motion.uncertainty) == summary["frames"]
    assert (len(walk.overlays), len(walk.measures), walk.origin.path) == (16, 8, "/walks/ann")
    assert walk.gait.mean("stride_length") == pytest.approx(summary["stride_length"], abs=0.02)
    (again,) = ambulo.analyze("ann", "again")
    assert (again.value / "report.html").is_file()


def test_a_voxel_file_opens_whole():
    voxels = load_voxels("ann.h5")
    np.testing.assert_array_equal(voxels.times, ambulo.load_walk("ann").motion.times)
    assert (voxels.voxel_size, len(voxels.rig)) == (0.04, 4)
    assert sum(int(runs[:, 3].sum()) for runs in voxels.runs) == 106812


def test_a_gallery_lists_searches_grows_and_forgets():
    listed = [
        (walk.person, walk.consent, walk.source) for each in ambulo.people("people.sqlite") for walk in each.walks
    ]
    assert listed == [("ann", "Form 1", "/walks/ann"), ("bob", "Form 2", "/walks/bob")]
    (answer,) = ambulo.identify("people.sqlite", "ann")
    assert (answer.decision, answer.person) == ("match", "ann")
    (refused,) = ambulo.enroll("people.sqlite", "ann", person="cy", consent="yes")
    assert "enrolled for ann" in str(refused.error)
    ambulo.export(Walk(make_person(1), WalkOptions(), seed=1).motion, "later.csv")
    assert ambulo.enroll("people.sqlite", "later.csv", person="ann", consent="yes")[0].error is None
    assert len(ambulo.forget("people.sqlite", person="ann").walks) == 2


@pytest.mark.parametrize("method", ["mpca-bayes", "structural"])
def test_a_gallerys_walks_give_the_signatures_that_it_does_not_hold(method):
    walk = ambulo.load_walk("ann")
    with Gallery("people.sqlite") as gallery:
        signatures, people = gallery.signatures(MATCHERS[method])
    expected = MATCHERS[method].describe(Sample(walk.motion, walk.gait, walk.measures))
    assert (people[0], signatures[0].traits) == ("ann", expected.traits)
    np.testing.assert_allclose(signatures[0].rows, expected.rows, atol=1e-3)
