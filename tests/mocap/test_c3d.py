"""Files written by ezc3d, which shares no code with the reader, from markers placed on a simulated walker."""

import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambulo.body import SIDES, Event
from ambulo.core.errors import InputError
from ambulo.mocap import read_motion
from ambulo.mocap.event_labels import labelled_events
from ambulo.mocap.flat_foot import level_foot
from ambulo.simulation import Walk, WalkOptions, make_person

ezc3d = pytest.importorskip("ezc3d")

RATE = 50
PLUG_IN_GAIT = ("{}ASI", "{}PSI", "{}KNE", "{}ANK", "{}HEE", "{}TOE")
HELEN_HAYES = ("{}.ASIS", "{}.PSIS", "{}.Knee", "{}.Ankle", "{}.Heel", "{}.Toe", "{}.Knee.Medial", "{}.Ankle.Medial")
ISB = ("{}_IAS", "{}_IPS", "{}_FLE", "{}_FAL", "{}_FCC", "{}_FM2", "{}_FME", "{}_TAM")


@pytest.fixture(scope="module")
def truth():
    return Walk(make_person(3), WalkOptions(duration=2, rate=RATE)).motion


def markers_on(truth, names, prefix=""):
    """The pelvis is 16 cm deep, and as wide as the hip regression needs to land on the true hips."""
    width = (truth.shape["hip_width"] / 2 - 0.0073) / 0.33
    pelvis = truth.rotations["pelvis"]
    front = truth.positions[:, :2].mean(axis=1) + pelvis @ [0.24 * 0.16 + 0.0099, 0, 0.30 * width + 0.0109]
    markers = {}
    for side, sign in zip(SIDES, (1, -1), strict=True):
        knee, ankle, heel, toe = (truth.joint(f"{side}_{part}") for part in ("knee", "ankle", "heel", "toe"))
        outward = sign * truth.rotations[f"{side}_shin"][..., 1]
        places = [front + pelvis @ [0, sign * width / 2, 0], front + pelvis @ [-0.16, sign * 0.04, 0]]
        places += [knee + 0.055 * outward, ankle + 0.04 * outward, heel, toe]
        places += [knee - 0.055 * outward, ankle - 0.04 * outward]
        markers |= {prefix + name.format(side[0].upper()): place for name, place in zip(names, places, strict=False)}
    return markers


def write(folder, markers, unit="mm", scale=1000, first_frame=1, events=()):
    file = ezc3d.c3d()
    for key, value in (("RATE", [RATE]), ("LABELS", list(markers)), ("UNITS", [unit])):
        file["parameters"]["POINT"][key]["value"] = value
    points = scale * np.array(list(markers.values())).transpose(2, 0, 1)
    file["data"]["points"] = np.concatenate([points, np.ones_like(points[:1])])
    file["header"]["points"]["first_frame"] = first_frame - 1
    for time, context, label in events:
        file.add_event(list(divmod(time, 60)), context, label)
    file.write(str(folder / "written.c3d"))
    return (folder / "written.c3d").replace(folder / "Ölçüm 歩行.C3D")


@pytest.mark.parametrize(
    ("names", "prefix", "tolerance"), [(PLUG_IN_GAIT, "Anna:", 0.015), (HELEN_HAYES, "", 1e-5), (ISB, "P_01_", 1e-5)]
)
def test_marker_sets_give_the_true_joints(tmp_path, truth, names, prefix, tolerance):
    motion = read_motion(write(tmp_path, markers_on(truth, names, prefix)))
    np.testing.assert_allclose(motion.positions[:, :10], truth.positions[:, :10], atol=tolerance)
    np.testing.assert_allclose(motion.rotations["pelvis"], truth.rotations["pelvis"], atol=1e-4)
    assert np.isnan(motion.positions[:, 10:]).all()
    assert ("left_thigh" in motion.rotations) == (names != PLUG_IN_GAIT)


def test_metres_with_y_up_and_gaps(tmp_path, truth):
    markers = {name: path[:, [0, 2, 1]] * [1, 1, -1] for name, path in markers_on(truth, ISB).items()}
    markers["L_FLE"][10:14] = markers["L_FLE"][50:60] = np.nan
    markers["R_FCC"][70:90] = 0
    motion = read_motion(write(tmp_path, markers, "m", 1))
    np.testing.assert_allclose(motion.positions[:50, :10], truth.positions[:50, :10], atol=0.01)
    assert np.argwhere(motion.interpolated).tolist() == [[frame, 2] for frame in range(10, 14)]
    assert np.isnan(motion.joint("left_knee")[50:60]).all()
    assert np.isnan(motion.joint("right_heel")[70:90]).all()


@pytest.mark.parametrize("treadmill", [False, True])
@pytest.mark.parametrize("misplaced", [0.02, -0.015])
def test_a_heel_marker_at_another_height_than_the_toes_is_levelled(tmp_path, misplaced, treadmill):
    truth = Walk(make_person(3), WalkOptions(duration=3, rate=RATE, treadmill=treadmill)).motion
    markers = markers_on(truth, ISB)
    markers["L_FCC"] = markers["L_FCC"] + misplaced * truth.rotations["left_foot"][..., 2]
    motion = read_motion(write(tmp_path, markers))
    np.testing.assert_allclose(motion.positions[:, :10], truth.positions[:, :10], atol=0.002)
    assert f"left heel is placed {1000 * abs(misplaced):.0f} mm" in motion.notes[-1]
    assert "right" not in motion.notes[-1]


def test_a_walk_on_the_toes_is_not_levelled():
    cycle = np.arange(200) / 100 % 1
    swing = np.sin(np.pi * np.clip((cycle - 0.6) / 0.4, 0, 1))
    pitch = np.radians(10 + 40 * swing)  # the heel never comes down
    toe = np.c_[np.zeros((200, 2)), 0.03 + 0.05 * swing]
    heel = toe + 0.18 * np.c_[-np.cos(pitch), 0 * pitch, np.sin(pitch)]
    levelled, rise = level_foot(heel, toe, np.add(heel, [0.05, 0.04, 0.04]))
    assert rise == 0
    np.testing.assert_array_equal(levelled, heel)


def test_frames_and_events_share_the_files_clock(tmp_path, truth):
    events = [(61.5, "Left", "Foot Strike"), (61.0, "General", "Start"), (60.5, "", "RTO")]
    path = write(tmp_path, markers_on(truth, ISB), first_frame=3001, events=events)
    for rate, stretch in ((None, 1), (100, 0.5)):
        motion = read_motion(path, rate=rate)
        np.testing.assert_allclose(motion.times, (60 + truth.times) * stretch)
        assert motion.events == ((60.5 * stretch, "right", "foot_off"), (61.5 * stretch, "left", "foot_strike"))


@pytest.mark.parametrize("text", ["Left Foot Strike2", "LHS", "l_heel_strike", "Left LHS", "IC left", "General LON"])
def test_spellings_of_an_event(text):
    assert labelled_events([(1, text), (1.01, "LON"), (2, "Left Event")]) == (Event(1, "left", "foot_strike"),)


def test_markers_that_cannot_be_used_name_the_cause(tmp_path, truth):
    markers = markers_on(truth, ISB)
    for arguments, cause in (
        (({"Top": markers["L_IAS"], "Tail": markers["R_IAS"]},), "Its markers are: Top, Tail"),
        ((markers | {"L_FAL": markers["L_FAL"] * np.nan},), "in no frame sees, the markers for: left ankle"),
        ((markers_on(truth, ISB, "A:") | markers_on(truth, ISB, "B:"),), r"several subjects \(A, B\)"),
        ((markers, "m"), "try --unit mm"),
    ):
        with pytest.raises(InputError, match=cause):
            read_motion(write(tmp_path, *arguments))


@pytest.fixture(scope="module")
def good_bytes(tmp_path_factory, truth):
    return write(
        tmp_path_factory.mktemp("c3d"), markers_on(truth, ISB), events=[(1.0, "Left", "Foot Off")]
    ).read_bytes()


def read_bytes(folder, content, **stated):
    (folder / "walk.c3d").write_bytes(content)
    return read_motion(folder / "walk.c3d", **stated)


def test_a_file_that_is_cut_short_gives_the_frames_that_it_holds(tmp_path, truth, good_bytes):
    motion = read_bytes(tmp_path, good_bytes[:-10_000])
    assert 50 < len(motion.times) < 70
    assert f"declares 100 frames and holds {len(motion.times)}" in motion.notes[0]
    np.testing.assert_allclose(motion.positions[:, :10], truth.positions[: len(motion.times), :10], atol=1e-5)


def test_a_header_that_disagrees_with_the_parameters(tmp_path, good_bytes):
    other_rate = good_bytes[:20] + struct.pack("<f", 120) + good_bytes[24:]
    assert read_bytes(tmp_path, other_rate, rate=RATE).rate == pytest.approx(RATE)
    for content, cause in (
        (other_rate, "declares 50 Hz and 120 Hz"),
        (good_bytes[:2] + struct.pack("<H", 9) + good_bytes[4:], "9 markers in its header and 16"),
        (good_bytes[:600], "damaged or cut short"),
        (good_bytes[:515] + b"\x07" + good_bytes[516:], "damaged or cut short"),  # no such byte order
        (b"time,x\n", "not a C3D file"),
        (b"", "not a C3D file"),
    ):
        with pytest.raises(InputError, match=cause):
            read_bytes(tmp_path, content)


@given(st.dictionaries(st.integers(0, 23) | st.integers(512, 1500), st.integers(0, 255), min_size=1, max_size=3))
def test_damage_gives_a_motion_or_an_input_error(tmp_path_factory, good_bytes, damage):
    content = bytes(damage.get(index, byte) for index, byte in enumerate(good_bytes))
    with suppress(InputError):
        assert len(read_bytes(tmp_path_factory.getbasetemp(), content).times) > 0
