from dataclasses import replace

import numpy as np
import pytest

from ambulo.core.errors import InputError, UnusableWalkError
from ambulo.gait import analyze_gait
from ambulo.mocap import read_motion
from ambulo.mocap.c3d_file import read_c3d


@pytest.fixture
def files(shared):
    return shared / "data/formats/c3d"


def test_detected_events_match_the_labs(shared):
    errors = {"foot_strike": [], "foot_off": []}
    for path in sorted((shared / "data/mocap/schreiber").glob("*_C?_*.c3d")):
        motion = read_motion(path)
        found = analyze_gait(replace(motion, events=())).events
        for event in motion.events:
            if motion.times[0] + 0.12 < event.time < motion.times[-1] - 0.12:
                errors[event.kind].append(min(abs(e.time - event.time) for e in found if e[1:] == event[1:]))
    assert len(errors["foot_strike"]) >= 48
    assert max(np.mean(values) for values in errors.values()) < 0.015


@pytest.mark.parametrize("suffix", ["c3d", "trc"])
def test_knee_flexion_matches_opensim(shared, suffix):
    folder = shared / "data/formats/schreiber_same_trial"
    lines = (folder / "C4_05_ik.mot").read_text().splitlines()
    table = np.genfromtxt(lines[lines.index("endheader") + 1 :], names=True)
    gait = analyze_gait(read_motion(folder / f"2014001_C4_05.{suffix}"))
    for side in ("left", "right"):
        ours = np.degrees(np.interp(table["time"], gait.times, gait.angles[f"{side}_knee_flexion"]))
        assert np.sqrt(np.mean((ours - np.abs(table[f"knee_angle_{side[0]}"])) ** 2)) < 5


def test_plug_in_gait(files):
    path = files / "c3d_org/sample09/PlugInC3D.c3d"
    motion, vicon = read_motion(path), read_c3d(path, None).points
    gait = analyze_gait(motion)
    assert gait.mean("stride_time") == pytest.approx(1.2, abs=0.02)
    for stride in gait.strides:
        start, end = vicon[f"{stride.side[0].upper()}ANK"][[round(60 * stride.start), round(60 * stride.end)]] / 1000
        assert stride.parameters["stride_length"] == pytest.approx(np.linalg.norm(end - start), abs=0.01)
    for joint, name in (("left_knee", "LFEO"), ("right_knee", "RFEO"), ("left_ankle", "LTIO"), ("right_ankle", "RTIO")):
        assert np.nanmean(np.linalg.norm(motion.joint(joint) - vicon[name] / 1000, axis=1)) < 0.015


def test_ankle_dorsiflexion_matches_vicons(files):
    path = files / "c3d_org/sample09/PlugInC3D.c3d"
    angles, vicon = analyze_gait(read_motion(path)).angles, read_c3d(path, None).points
    for side in ("left", "right"):
        differences = np.degrees(angles[f"{side}_ankle_dorsiflexion"]) - vicon[f"{side[0].upper()}AnkleAngles"][:, 0]
        assert abs(np.nanmean(differences)) < 4


def test_qualisys(files):
    motion = read_motion(files / "ezc3d_vendors/Qualisys.c3d")
    assert motion.times[0] == 704 / 200
    assert motion.events[0] == (3.59, "left", "foot_strike")
    assert [round(s.parameters["stride_length"], 2) for s in analyze_gait(motion).strides] == [1.39, 1.44]


def test_a_treadmill_with_y_up(files):
    gait = analyze_gait(read_motion(files / "wbds/fukuchi_WBDS19walkT01.c3d"))
    assert gait.mean("speed") == pytest.approx(0.48, rel=0.03)
    assert gait.mean("stride_time") == pytest.approx(1.89, abs=0.01)


def test_every_byte_order_and_layout_gives_the_same_markers(files):
    paths = sorted(files.glob("c3d_org/sample0[18]/*.c3d"))
    first, *others = (np.array(list(read_c3d(path, None).points.values())) for path in paths)
    assert len(others) == 9
    for markers in others:
        np.testing.assert_allclose(markers, first, atol=0.1)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("c3d_org/sample01/Eb015si.c3d", "no marker with a known name.*RFT1, RFT2"),
        ("c3d_org/sample06/MACsample.c3d", "in no frame sees, the markers for: left knee"),
        ("ezc3d_vendors/Optotrak.c3d", "Marker_1, Marker_2"),
    ],
)
def test_files_without_landmarks_say_so(files, name, cause):
    with pytest.raises(InputError, match=cause):
        read_motion(files / name)


def test_one_walk_as_trc_and_as_c3d(shared):
    folder = shared / "data/formats/schreiber_same_trial"
    trc, c3d = (read_motion(folder / f"2014001_C4_05.{suffix}") for suffix in ("trc", "c3d"))
    np.testing.assert_allclose(trc.times, c3d.times, atol=1e-9)
    np.testing.assert_allclose(trc.positions * (-1, -1, 1), c3d.positions, atol=0.001)  # saved with a half turn


def test_a_motion_analysis_file_with_gaps_and_unnamed_markers(shared):
    gait = analyze_gait(read_motion(shared / "data/formats/trc_mot/btk/Gait.trc"))
    assert (gait.mean("stride_length"), gait.mean("stride_time")) == pytest.approx((1.42, 0.97), abs=0.02)


def test_a_treadmill_walk_without_knee_markers_is_measured_once_they_are_mapped(shared):
    path = shared / "data/formats/trc_mot/opensim/subject01_walk1.trc"
    stand_ins = {"Shank.Upper": "KNE", "Midfoot.Lat": "ANK"}
    markers = {f"{side}.{name}": side + landmark for side in "LR" for name, landmark in stand_ins.items()}
    assert analyze_gait(read_motion(path, markers=markers)).belt_speed > 1


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("subject01_walk1.trc", "no marker with a known name for: left knee.*standing trial.*R.Thigh.Upper"),
        ("gait10dof18musc_walk_CRLF_line_ending.trc", "no marker with a known name for: left knee"),
        ("walk_free_01.trc", "left knee.*declares 900 frames and holds 73"),
        ("std_subject01_walk1_ik.mot", "no positions"),
    ],
)
def test_opensims_files_name_what_they_lack(shared, name, cause):
    with pytest.raises(InputError, match=cause):
        read_motion(shared / "data/formats/trc_mot/opensim" / name)


def test_pose2sims_joints_are_taken_as_they_are(shared):
    motion = read_motion(shared / "data/footage/balancing/pose2sim_result.trc")
    assert motion.joint("right_hip")[0, :2] == pytest.approx((-0.065, 1.4006), abs=1e-4)
    assert np.isfinite(motion.joint("left_toe")).all()


def test_a_standing_trial_is_no_walk(shared):
    with pytest.raises(UnusableWalkError, match="nobody walks"):
        analyze_gait(read_motion(shared / "data/mocap/schreiber/2014001_ST.c3d"))
