"""TRC files as labs and spreadsheets write them, and markers with unusual names."""

import json
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from ambulo.body import JOINTS
from ambulo.cli.app import app
from ambulo.core.errors import InputError
from ambulo.mocap import read_motion
from ambulo.mocap.landmarks import read_marker_names
from ambulo.simulation import Walk, WalkOptions, make_person

RATE = 59.94
TRUTH = Walk(make_person(3), WalkOptions(duration=1.2, rate=RATE)).motion
LEGS = JOINTS[:10]


def trc(names=LEGS, unit="mm", scale=1000):
    """The simulated legs with Y up, from frame 31 on, with times rounded to milliseconds."""
    points = scale * TRUTH.positions[:, :10][..., [0, 2, 1]] * (1, 1, -1)
    lines = [
        "PathFileType\t4\t(X/Y/Z)\twalk.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits",
        f"{RATE}\t{RATE}\t{len(points)}\t10\t{unit}",
        "Frame#\tTime\t" + "\t\t\t".join(names),
        "\t\t" + "\t".join(f"{axis}{number}" for number in range(1, 11) for axis in "XYZ"),
        "",
    ]
    for frame, row in enumerate(points.reshape(len(points), -1), start=30):
        lines.append(f"{frame + 1}\t{frame / RATE:.3f}\t" + "\t".join(f"{value:.5f}" for value in row))
    return "\n".join(lines) + "\n"


def read(folder, text, **options):
    (folder / "Ölçüm 歩行.TRC").write_bytes(text.encode())
    return read_motion(folder / "Ölçüm 歩行.TRC", **options)


@pytest.mark.parametrize(
    "text",
    [
        trc(),
        trc(unit="m", scale=1),
        trc([f"Anna:{name}" for name in LEGS], unit="", scale=100),
        "\ufeffMy walk\r\n\r\n" + trc().replace("\n", "\t\t\r\n\r\n").upper(),
        trc().replace("\t", ";").replace(".", ","),
        trc().replace("\t", ", "),
        re.sub("\t+", "  ", trc()).strip(),
        re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', trc()).replace("\t", ","),
    ],
    ids=["plain", "metres", "prefix", "windows", "semicolons", "commas", "spaces", "quoted decimal commas"],
)
def test_every_way_of_saving_gives_the_true_joints_at_exact_times(tmp_path, text):
    motion = read(tmp_path, text)
    np.testing.assert_allclose(motion.times, TRUTH.times + 30 / RATE, atol=1e-9)
    np.testing.assert_allclose(motion.positions[:, :10], TRUTH.positions[:, :10], atol=1e-5)


def test_gaps_stay_gaps_and_a_cut_row_is_dropped(tmp_path):
    lines = trc().splitlines()
    lines[16:36] = [line.rsplit("\t", 3)[0] for line in lines[16:36]]
    motion = read(tmp_path, "\n".join(lines)[:-40])
    assert np.flatnonzero(np.isnan(motion.joint("right_toe")[:, 0])).tolist() == list(range(10, 30))
    assert f"declares {len(TRUTH.times)} frames and holds {len(TRUTH.times) - 1}" in motion.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a TRC file"),
        ("\n".join(trc().splitlines()[:6]), "no frames"),
        (trc().replace("\n33\t", "\n31\t"), "line 9 needs"),
        (trc().replace("\t0.517\t", "\tsoon\t"), "line 8 has something else"),
        (trc().replace(str(RATE), "100"), "declares 100 Hz, but its times run at 59.9.*--rate"),
        (trc(unit="m"), "try --unit mm"),
        ("Frame#\tTime" + "\tM" * 20_000 + "\n1\t0" * 3000, "split it"),
    ],
    ids=range(7),
)
def test_bad_files_name_their_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@given(st.integers(0, 1500), st.integers(0, 40), st.text("\t\n ,.-019eEnaif#\0", max_size=8))
def test_damage_gives_a_motion_or_an_input_error(tmp_path_factory, place, length, insert):
    text = trc()
    with suppress(InputError):
        motion = read(tmp_path_factory.getbasetemp(), text[:place] + insert + text[place + length :])
        assert len(motion.times) <= len(TRUTH.times) + 1


def test_unusual_names_are_listed_and_can_be_mapped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["P1:Hüfte li", "P1:M2", "P1:right_knee", "P1:left_knee", *(f"P1:{name}" for name in LEGS[4:])]
    (tmp_path / "walk.trc").write_text(trc(names), encoding="utf-8")
    table = "Marker;Landmark\nhu\u0308fte li;Left hip\nP1:M2;RHJC\n"
    table += "right_knee;LKNE\nleft_knee;RKNE\nleft_toe;\nother;C7\n"
    (tmp_path / "names.csv").write_text(table, encoding="utf-8")
    assert "P1:Hüfte li, P1:M2" in CliRunner().invoke(app, "analyze walk.trc --out out").stderr
    assert CliRunner().invoke(app, "analyze walk.trc --out out --markers names.csv").exit_code == 0
    motion = read_motion("out/walk/joints.csv")
    np.testing.assert_allclose(motion.positions[:, :8], TRUTH.positions[:, :8], atol=1e-5)
    assert np.isnan(motion.joint("left_toe")).all()
    assert json.loads((tmp_path / "out/walk/summary.json").read_text())["settings"]["markers"]["P1:M2"] == "right_hip"


@given(
    st.dictionaries(st.text("Mm1_:é ", max_size=4), st.sampled_from(["LKNE", "left knee", "", "kneecap"]), max_size=4)
)
def test_any_table_of_names_gives_landmarks_or_an_input_error(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    path.write_text("\n".join(["marker,landmark", *map(",".join, names.items())]), encoding="utf-8")
    with suppress(InputError):
        assert set(read_marker_names(path).values()) <= {"left_knee", ""}
        assert "kneecap" not in names.values()
