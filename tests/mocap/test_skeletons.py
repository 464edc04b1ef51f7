"""ASF/AMC and BVH, against closed forms, a plain reader and one real walk in both."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

import ambulo
from ambulo.body import JOINT_INDEX, JOINTS, Motion
from ambulo.cli.app import app
from ambulo.mocap import read_motion
from ambulo.mocap.acclaim_reading import read_amc
from ambulo.mocap.bvh_file import read_bvh
from ambulo.simulation import Walk, WalkOptions, make_person

LEGS = "".join(
    f"begin\nname {side}{bone}\ndirection {direction}\nlength {length}\naxis {axis}\n{freedoms}end\n"
    for side, outward in (("l", 1), ("r", -1))
    for bone, direction, length, axis, freedoms in (
        ("hipjoint", f"{outward} 0 0", 2, "0 0 0 XYZ", ""),
        ("femur", "0 -1 0", 8, "0 90 0 XYZ", "dof rx rz\nlimits (-180, 180)\n(-inf inf)\n"),
        ("tibia", "0 -1 0", 7, "0 0 0 XYZ", "dof rx l\n"),
    )
)
ASF = f""":units\nlength 0.45\nangle deg\n:root\norder RY RX RZ TX TY TZ\naxis XYZ\nposition 0 1 0\n:bonedata\n{LEGS}
:hierarchy\nbegin\nroot lhipjoint rhipjoint\nlhipjoint lfemur\nlfemur ltibia\nrhipjoint rfemur\nrfemur rtibia\nend\n"""
AMC = ":DEGREES\n4\nroot 90 0 0 5 15 0\nlfemur 90 0\nltibia 0 1\nrfemur 0 0\nrtibia 90 0\n"
BVH_LEG = """JOINT {0}UpLeg\n{{\nOFFSET {1} 0 0\nCHANNELS 2 Yrotation Xrotation\nJOINT {0}Leg\n{{\nOFFSET 0 -45 0
CHANNELS 1 Xrotation\nJOINT {0}Foot\n{{\nOFFSET 0 -40 0\nEnd Site\n{{\nOFFSET 0 0 9\n}}\n}}\n}}\n}}\n"""
BVH = f"""HIERARCHY\nROOT Hips\n{{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition
{BVH_LEG.format("rig:Left", 9)}{BVH_LEG.format("rig:Right", -9)}}}\nMOTION\nFrames: 2\nFrame Time: 0.04
1 90 0 90 -90 90 0 0 0\n2 90 0 90 -90 90 0 0 0\n"""


@pytest.fixture(scope="module")
def walk():
    motion = Walk(make_person(2), WalkOptions(duration=3.0, heading=2.5)).motion
    return Motion(3.2 + np.arange(len(motion.times[::3])) / 29.97, motion.positions[::3])


def acclaim(folder, asf=ASF, amc=AMC):
    (folder / "07.asf").write_text(asf)
    (folder / "07_01.amc").write_text(amc)
    return folder / "07_01.amc"


def test_an_amc_frame_is_posed_as_the_format_defines(tmp_path):
    recording = read_amc(acclaim(tmp_path), 100)
    assert recording.times.tolist() == [0.03]
    # The root turns the skeleton's X to -Z. The femur's x is the skeleton's -Z, so the left leg swings to -X.
    expected = {"left_hip": (5, 16, -2), "left_knee": (5, 16, 6), "left_ankle": (5, 16, 14), "right_ankle": (-2, 8, 2)}
    for joint, place in expected.items():
        np.testing.assert_allclose(recording.points[joint][0], place, atol=1e-9)


def test_a_bvh_frame_is_posed_as_the_format_defines(tmp_path):
    (file := tmp_path / "walk.bvh").write_text(BVH)
    recording = read_bvh(file, None)
    assert recording.times.tolist() == [0, 0.04]
    for joint, place in {"left_knee": (55, 90, 0), "left_ankle": (55, 50, 0), "right_ankle": (-8, 5, 0)}.items():
        np.testing.assert_allclose(recording.points[joint][0], place, atol=1e-9)


def test_one_real_walk_gives_the_same_strides_in_both_formats(shared):
    amc = ambulo.load_walk(shared / "data/formats/asf_amc/07_01.amc", ambulo.Settings(rate=120))
    bvh = ambulo.load_walk(shared / "data/formats/bvh/07_01.bvh")
    for name in ("stride_time", "stride_length"):
        assert amc.gait.mean(name) == pytest.approx(bvh.gait.mean(name), rel=0.02)
    for walk in (amc, bvh):  # the clip ends just before a strike
        assert walk.gait.events[-1].kind == "foot_off"
    assert np.nanmax(np.linalg.norm(np.diff(bvh.motion.positions[:20], axis=0), axis=2)) < 0.06
    assert any("rest pose" in note for note in bvh.motion.notes)


def test_a_motion_reads_back_with_its_clock_and_its_gaps(walk, tmp_path):
    positions = walk.positions.copy()
    positions[:5] = positions[40:50] = positions[60:70, JOINT_INDEX["left_wrist"]] = np.nan
    positions[:, [JOINT_INDEX["right_heel"], JOINT_INDEX["neck"]]] = np.nan
    written = ambulo.export(replace(walk, positions=positions), tmp_path / "Zoë's walk.amc")
    assert [path.name for path in written] == ["Zoë's walk.amc", "Zoë's walk.asf"]
    again = read_motion(written[0])
    np.testing.assert_allclose(again.times, walk.times, atol=1e-6)
    np.testing.assert_allclose(again.positions, positions, atol=0.001)


@given(st.integers(0, 10**6), st.booleans())
def test_any_joints_read_back(tmp_path_factory, seed, on_grid):
    """On a grid, bones point along the axes and against their parents, where angles have no single value."""
    random = np.random.default_rng(seed)
    points = random.integers(1, 3, (4, len(JOINTS), 3)) if on_grid else random.normal(size=(4, len(JOINTS), 3))
    points[:, JOINT_INDEX["left_hip"]] = points[:, JOINT_INDEX["right_hip"]] + (0, 1, 0)
    file, _ = ambulo.export(Motion(np.arange(4) / 25, points), tmp_path_factory.getbasetemp() / "any.amc")
    recording = read_amc(file, None)
    x, y, z = np.stack([recording.points[name] * recording.scale for name in JOINTS], axis=1).transpose(2, 0, 1)
    np.testing.assert_allclose(np.dstack([x, -z, y]), points, atol=0.001)


def test_a_plain_reader_finds_the_ankle_with_y_up(walk, tmp_path):
    amc, asf = (path.read_text() for path in ambulo.export(walk, tmp_path / "walk.asf"))
    values = {
        name: np.array(rest, float)
        for name, *rest in map(str.split, amc.split("\n1\n")[1].split("\n2\n")[0].split("\n"))
    }
    place, turn = values["root"][:3], Rotation.from_euler("xyz", values["root"][3:], degrees=True)
    for bone in ("lhipjoint", "lfemur", "ltibia"):
        words = asf.split(f"name {bone}\n")[1].split()
        turn *= Rotation.from_euler("xyz", values[bone][:3], degrees=True)
        place = place + turn.apply(np.array(words[1:4], float)) * float(words[5])
    x, y, z = walk.joint("left_ankle")[0]
    np.testing.assert_allclose(place / 0.45 * 0.0254, (x, z, -y), atol=0.001)


def test_a_varying_rate_is_evened_out(walk, tmp_path):
    kept = np.arange(len(walk.times)) % 7 != 3
    again = read_motion(ambulo.export(Motion(walk.times[kept], walk.positions[kept]), tmp_path / "walk.amc")[0])
    np.testing.assert_allclose(again.times, walk.times, atol=1e-6)
    np.testing.assert_allclose(again.positions[kept], walk.positions[kept], atol=0.001)
    assert np.abs(again.positions - walk.positions).max() < 0.04


def test_real_markers_read_back_and_those_that_hang_from_gaps_are_counted(shared, tmp_path, caplog):
    motion = read_motion(shared / "data/formats/c3d/c3d_org/sample09/PlugInC3D.c3d")
    again = read_motion(ambulo.export(motion, tmp_path / "walk.amc")[0])
    known, kept = (np.isfinite(each.positions[..., 0]) for each in (motion, again))
    np.testing.assert_allclose(again.positions[kept], motion.positions[kept], atol=0.001)
    assert kept[known[:, :10].all(axis=1), :10].all()
    assert f"{np.sum(known & ~kept)} joint positions were left out" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (":hierarchy", ":notes", "not a whole ASF"),
        ("lfemur ltibia", "lfemur lhipjoint", "one parent"),
        ("length 8\n", "", "has no length"),
        ("dof rx l", "dof rx q", "degree of freedom"),
        ("0 90 0 XYZ", "0 90 0 XXZ", "order of the axes"),
        ("tibia", "stick", "no bone with a known name at the left ankle"),
        ("lfemur 90 0", "lfemur 90", "line 4 needs 2 numbers"),
        ("lfemur 90 0", "tail 90 0", "line 4 is neither"),
        ("rtibia 90 0\n", "rtibia 90 0\n3\n", "does not increase"),
        ("rtibia 90 0\n", "rtibia 90 0\n99999999999\n", "spans"),
    ],
)
def test_a_faulty_acclaim_file_is_refused(tmp_path, old, new, complaint):
    with pytest.raises(ambulo.InputError, match=complaint):
        read_amc(acclaim(tmp_path, ASF.replace(old, new), AMC.replace(old, new)), 100)


def test_an_amc_file_needs_a_rate_and_a_skeleton_of_its_own(tmp_path):
    with pytest.raises(ambulo.InputError, match="--rate"):
        read_motion(file := acclaim(tmp_path))
    (tmp_path / "0.asf").write_text("")
    assert read_amc(file, 100).notes == ("The skeleton is 07.asf.",)
    with pytest.raises(ambulo.InputError, match=r"named 09_01\.asf"):
        read_amc(file.rename(tmp_path / "09_01.amc"), 100)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (BVH, "", "not a whole BVH"),
        ("MOTION", "ROOT Other", "several skeletons"),
        ("Xposition", "Xscale", "line 5 is no part"),
        ("Time: 0.04", "Time: 0", "--rate"),
        ("2 90 0 90 -90 90 0 0 0", "2 90 0", "needs 9 numbers"),
        ("Foot", "Paw", "Its bones are: Hips"),
    ],
)
def test_a_faulty_bvh_file_is_refused(tmp_path, old, new, complaint):
    (file := tmp_path / "walk.bvh").write_text(BVH.replace(old, new))
    with pytest.raises(ambulo.InputError, match=complaint):
        read_bvh(file, None)


def test_the_command_exports_and_loses_nothing(walk, tmp_path):
    def run(source, out):
        return CliRunner().invoke(app, ["export", str(tmp_path / source), "--out", str(tmp_path / out)])

    ambulo.export(walk, tmp_path / "walk.csv")
    assert run("walk.csv", "walk.amc").stdout.split() == [str(tmp_path / name) for name in ("walk.amc", "walk.asf")]
    acclaim(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert [run("walk.amc", out).exit_code for out in ("walk.asf", "07.amc", "walk.fbx")] == [1, 1, 2]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
