"""Calibrations that other tools wrote."""

from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from ambulo.cameras import parse_calibration, read_calibration
from ambulo.cameras.entries import NO_SCALE, to_camera
from ambulo.cameras.importing import import_lenses, import_rig, parse_entries, scaled
from ambulo.core.errors import InputError
from ambulo.simulation import make_rig

SIZE = (640, 480)
POINTS = np.random.default_rng(0).uniform((-1, -1, 0), (1, 1, 1.8), (20, 3))


def imported(*paths, size=SIZE):
    return import_rig(paths, lambda name: size)


def joined(numbers, separator=" "):
    return separator.join(map(repr, np.ravel(numbers).tolist()))


def stored(suffix, **values):
    """As OpenCV itself writes it."""
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for key, value in values.items():
        storage.write(key, value)
    return storage.releaseAndGetString()


def opencv(camera, suffix, **more):
    lens = {"camera_matrix": camera.matrix.copy(), "DistortionCoeffs": camera.distortions[None].copy()}
    return stored(suffix, **lens, rvec=cv2.Rodrigues(camera.rotation)[0], T=camera.translation[:, None].copy(), **more)


def projection(camera):
    return camera.matrix @ np.c_[camera.rotation, camera.translation]


def humaneva(camera):
    lens = [*camera.matrix[[0, 1, 0, 1], [0, 1, 2, 2]], 0, *camera.distortions[:5]]
    return joined([*lens, *camera.rotation.ravel(), *camera.translation * 1000], "\n")


def caliscope(camera):
    values = {"size": camera.size, "matrix": camera.matrix, "distortions": camera.distortions[:5]}
    values |= {"rotation": camera.rotation, "translation": camera.translation}
    lines = "".join(f"{key} = {np.asarray(value).tolist()}\n" for key, value in values.items())
    return f"[cameras.3]\ncam_id = 3\nrotation_count = 0\n{lines}"


def qualisys(camera):
    (fx, _, cx), (_, fy, cy), _ = (camera.matrix + np.array([[0, 0, 8], [0, 0, 0], [0, 0, 0]])) * 64
    turn = " ".join(
        f'r{i + 1}{j + 1}="{value}"' for (i, j), value in np.ndenumerate(camera.rotation * [[1], [-1], [-1]])
    )
    x, y, z = camera.position * 1000
    k1, k2, p1, p2 = camera.distortions[:4]
    return f"""<calibration><cameras><camera serial="21" model="Miqus Video">
        <fov_video left="8" top="0" right="647" bottom="479"/><transform x="{x}" y="{y}" z="{z}" {turn}/>
        <intrinsic focalLengthU="{fx}" focalLengthV="{fy}" centerPointU="{cx}" centerPointV="{cy}"
        radialDistortion1="{k1}" radialDistortion2="{k2}" tangentalDistortion1="{p1}" tangentalDistortion2="{p2}"/>
        </camera><camera serial="22" model="Miqus M3"/></cameras></calibration>"""


def vicon(camera):
    centre, turn = joined(camera.matrix[:2, 2]), joined(Rotation.from_matrix(camera.rotation).as_quat())
    return f"""<Cameras><Camera DEVICEID="7" ISDV="2" PIXEL_ASPECT_RATIO="1" SENSOR_SIZE="640 480"><KeyFrames>
        <KeyFrame FOCAL_LENGTH="{camera.matrix[0, 0]}" PRINCIPAL_POINT="{centre}" ORIENTATION="{turn}"
        POSITION="{joined(camera.position * 1000)}" VICON_RADIAL2="Vicon3Parameter {centre} 0 0 0"/>
        </KeyFrames></Camera></Cameras>"""


def tsai(camera):
    (rx, ry, rz), (tx, ty, tz) = Rotation.from_matrix(camera.rotation).as_euler("xyz"), camera.translation * 1000
    (focal, _, cx), (_, _, cy), _ = camera.matrix
    return f"""<Camera name="c"><Geometry width="640" height="480" dpx="0.02" dpy="0.01"/>
        <Intrinsic focal="{focal / 100}" kappa1="0" cx="{cx}" cy="{cy}" sx="2"/>
        <Extrinsic tx="{tx}" ty="{ty}" tz="{tz}" rx="{rx}" ry="{ry}" rz="{rz}"/></Camera>"""


WRITERS = {  # each with the distortion that it can hold
    "a.xml": (lambda camera: opencv(camera, ".xml"), -0.12),
    "a.yml": (lambda camera: opencv(camera, ".yml"), -0.12),
    "a.yaml": (lambda camera: "# Labor Süd\n" + opencv(camera, ".yml"), -0.12),
    "a.cal": (humaneva, -0.12),
    "a.toml": (caliscope, -0.12),
    "a.qca.txt": (qualisys, -0.12),
    "a.xcp": (vicon, 0),
    "tsai.xml": (tsai, 0),
    "a.txt": (lambda camera: joined(-3 * projection(camera)), 0),
    "matrices.xml": (lambda camera: stored(".xml", a_matrix=projection(camera)), 0),
}
CAMERA = make_rig(3, distortion=0)[0]


@pytest.mark.parametrize("name", WRITERS)
@given(seed=st.integers(0, 999))
def test_a_camera_projects_as_the_one_that_was_written(name, seed):
    write, distortion = WRITERS[name]
    camera = make_rig(3, distortion=distortion, seed=seed)[seed % 3]
    ((_, entry),) = parse_entries(write(camera), Path(name))
    (read,) = scaled((to_camera("a", {"size": SIZE} | entry),), entry.get("unit") or 1)
    np.testing.assert_allclose(read.project(POINTS), camera.project(POINTS), atol=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", WRITERS)
@given(st.randoms(use_true_random=True), st.sampled_from(["", "-", "[", "nan", "e308", "0", ",", '"', "<a/>", ": {"]))
def test_a_damaged_file_is_read_or_refused(name, random, typed):
    text = WRITERS[name][0](CAMERA)
    at = random.randrange(len(text))
    try:
        entries = parse_entries(text[:at] + typed + text[at + random.choice([0, 1, 18, 9999]) :], Path(name))
        cameras = [to_camera(own, {"size": SIZE} | entry) for own, entry in entries]
    except ValueError:
        return
    assert all(np.isfinite(camera.position).all() for camera in cameras)


@pytest.mark.parametrize(
    "text",
    [
        "800 0 320 640.5\n0 800 240 480\n0 0 1 2\n",
        "\ufeffCONTOUR\r\n\r\n800,0,320,640.5\r\n0,800,240,480\r\n,,,\r\n0,0,1,2\r\n",
        "800;0;320;640,5\n0;800;240;480\n0;0;1;2\n",
        "800\t0\t320\t640,5\n0\t800\t240\t480\n0\t0\t1\t2\n",
        "# 1 camera\nP = [8e2, 0, 320, 640.5;\n 0, 800, 240, 480; % y\n 0, 0, 1, 2]",
        "1600,0,640,1281\n0,1600,480,960\n0,0,2,4\n",
    ],
)
def test_a_matrix_however_it_was_saved(tmp_path, text):
    (tmp_path / "côté.txt").write_bytes(text.encode())
    result = imported(tmp_path)
    assert (result.rig[0].name, result.unit) == ("côté", NO_SCALE)
    np.testing.assert_allclose(result.rig[0].position, [-0.5 / 800, 0, -2], atol=1e-12)


def test_lenses_and_poses_in_separate_files_meet_by_name(tmp_path):
    rig = make_rig(3, fisheye=True)
    for camera in rig:
        lens = {"K": camera.matrix.copy(), "D": camera.distortions[None].copy(), "distortion_model": "equidistant"}
        (tmp_path / camera.name).mkdir()
        (tmp_path / camera.name / "intrinsics.yaml").write_text(stored(".yml", **lens))
    pose = stored(".xml", R=rig[1].rotation.round(4), t=rig[1].translation[:, None].copy())
    (tmp_path / "cam01" / "extr_cam02.XML").write_text(pose)
    (tmp_path / "cam01" / "notes.txt").write_text("Filmed on Monday")
    result = imported(tmp_path)
    assert [camera.name for camera in result.rig] == ["cam02"]
    np.testing.assert_allclose(result.rig[0].project(POINTS), rig[1].project(POINTS), atol=0.05)
    assert "notes.txt is passed over" in result.notes[0]
    assert "left out: cam01, cam03" in result.notes[1]
    assert [camera.fisheye for camera in import_lenses([tmp_path], lambda name: SIZE)] == [True] * 3


def test_cameras_that_caliscope_ignores_or_could_not_place_are_left_out():
    text = caliscope(CAMERA)
    unplaced = text.replace(".3]\ncam_id = 3", ".4]\ncam_id = 4").split("rotation =")[0] + 'rotation = "null"\n'
    ignored = text.replace(".3]\ncam_id = 3", ".5]\ncam_id = 5\nignore = true")
    assert [camera.name for camera in parse_calibration(text + unplaced + ignored)] == ["cam_3"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", "", "is empty"),
        ("a.xml", opencv(CAMERA, ".xml")[:300], "cut short"),
        ("a.xml", "<svg/>", "root <svg>"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
        ("a.xml", "<opencv_storage>" + "<a>" * 5000 + "</a>" * 5000 + "</opencv_storage>", "nested more than 16"),
        ("a.yml", "a: " + "[" * 5000, "nested more than 16"),
        ("a.yml", "a: &b [1]\nc: *b", "aliases"),
        ("a.yml", opencv(CAMERA, ".yml", camera_model="double_sphere"), "lens type 'double_sphere'"),
        ("a.yml", opencv(CAMERA, ".yml", xi=0.9), "omnidirectional"),
        ("a.yml", stored(".yml", K=np.eye(3), D=np.zeros((1, 5))), "lenses but no poses"),
        ("a.yml", stored(".yml", R=np.eye(3), T=np.zeros((3, 1))), "no camera matrix"),
        ("a.yml", opencv(CAMERA, ".yml", K=np.full((3, 3), np.nan)), "`matrix` as 3 rows of 3 finite"),
        ("a.yml", opencv(CAMERA, ".yml", R=np.diag([1.0, 1, -1])), "not a proper rotation"),
        ("a.toml", caliscope(CAMERA) + 'model = "omni"', "lens type 'omni'"),
        ("a.xcp", vicon(CAMERA).replace("Vicon3Parameter", "ViconFisheye"), "lens type 'ViconFisheye'"),
        ("a.cal", humaneva(CAMERA)[:100], "holds 10 numbers"),
        ("a.txt", joined(np.ones(12)), "singular"),
        ("a.txt", joined(np.full(12, np.nan)), "not finite"),
        ("a.txt", "1 " * 12 * 129, "129 cameras"),
        ("a.txt", "2000 0 960 0 0 2000 540 0 0 0 1 2", "not made at 640x480"),
        ("a.png", b"\x89PNG", "not UTF-8 text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        imported(tmp_path / name)


@pytest.fixture
def real(shared):
    return shared / "data" / "calibration"


def test_qualisys_gives_what_pose2sim_made_of_it(real):
    result = imported(real / "qualisys_qca")
    theirs = read_calibration(real / "pose2sim_toml" / "Calib_qualisys.toml")
    for ours, other in zip(scaled(result.rig, result.unit), theirs, strict=True):
        assert ours.size == other.size
        np.testing.assert_allclose(ours.matrix, other.matrix, atol=1e-3)
        np.testing.assert_allclose(ours.rotation, other.rotation, atol=1e-6)
        np.testing.assert_allclose(ours.position, other.position, atol=1e-6)
        np.testing.assert_allclose(ours.distortions, other.distortions * 64, atol=1e-9)


def corner_to_corner(camera):
    return np.linspace((0, 0), np.subtract(camera.size, 1), 30)


def seen_at(camera, ideal):
    return camera.project(camera.position + np.c_[ideal, np.ones(len(ideal))] @ camera.rotation)


def test_vicon_video_cameras_look_at_the_floor_through_their_own_lens(real):
    result = imported(real / "vicon_xcp")
    assert len(result.rig) == 5
    root = ElementTree.parse(real / "vicon_xcp" / "testCalibration.xcp")
    for camera in scaled(result.rig, result.unit):
        frame = root.find(f"Camera[@DEVICEID='{camera.name}']/KeyFrames/KeyFrame")
        np.testing.assert_allclose(camera.position * 1000, np.array(frame.get("POSITION").split(), float))
        assert camera.sees(np.array([1.5, 0.4, 0.9]))
        assert camera.rotation[1, 2] < -0.7  # upright
        k1, k2, k3 = map(float, frame.get("VICON_RADIAL2").split()[3:])
        offsets = corner_to_corner(camera) - camera.matrix[:2, 2]
        r2 = np.sum(offsets**2, axis=1, keepdims=True)
        ideal = offsets * (1 + k1 * r2 + k2 * r2**2 + k3 * r2**3) / camera.matrix[0, 0]
        np.testing.assert_allclose(seen_at(camera, ideal), corner_to_corner(camera), atol=0.25)
        np.testing.assert_allclose(camera.undistort(corner_to_corner(camera)), ideal, atol=1e-3)


def test_tsai_cameras_stand_at_head_height_round_a_terrace(real):
    result = imported(real / "tsai_xml_epfl")
    rig = scaled(result.rig, result.unit)
    assert [camera.name for camera in rig] == [f"camera{n}" for n in range(4)]
    assert all(1.8 < camera.position[2] < 2.6 and camera.sees(np.array([3.5, 5, 1])) for camera in rig)
    sensor = (corner_to_corner(rig[0]) - (366.514507, 305.832552)) * 0.023
    ideal = sensor * (1 + 5.720865e-04 * np.sum(sensor**2, axis=1, keepdims=True)) / 20.16192
    np.testing.assert_allclose(seen_at(rig[0], ideal), corner_to_corner(rig[0]), atol=0.05)


@pytest.mark.parametrize(
    ("folder", "size", "count", "name", "focal", "translation", "unit"),
    [
        ("anipose_toml", None, 4, "back", 769.886, (0.11101, -5.94277, -122.27937), None),
        ("caliscope_toml", None, 4, "cam_0", 903.550, (0.17126, -0.03235, 1.20839), None),
        ("pose2sim_toml", None, 4, "cam_01", 1681.245, (0.32110, 0.95633, 2.89071), None),
        ("humaneva_layout_cal", (656, 490), 4, "Camera1", 584.242, (206.11832, -197.32268, 4524.53648), 0.001),
        ("../footage/seated/original_calibration", SIZE, 4, "cam1", 488.855, (239.85381, 731.1611, 4745.83286), None),
    ],
)
def test_known_values(real, folder, size, count, name, focal, translation, unit):
    result = imported(real / folder, size=size)
    assert (len(result.rig), result.rig[0].name, result.unit) == (count, name, unit)
    assert result.rig[0].matrix[0, 0] == pytest.approx(focal, abs=1e-3)
    np.testing.assert_allclose(result.rig[0].translation, translation, atol=1e-5)


def test_easymocap_and_matrices_agree_with_opencv(real):
    folder = real / "easymocap_opencv_yaml"
    lenses, poses = (cv2.FileStorage(str(folder / name), cv2.FILE_STORAGE_READ) for name in ("intri.yml", "extri.yml"))
    rig = imported(folder, size=(1920, 1080)).rig
    assert len(rig) == 11
    for camera in rig:
        np.testing.assert_array_equal(camera.matrix, lenses.getNode(f"K_{camera.name}").mat())
        np.testing.assert_array_equal(camera.distortions[:5], lenses.getNode(f"dist_{camera.name}").mat().ravel())
        np.testing.assert_allclose(camera.rotation, poses.getNode(f"Rot_{camera.name}").mat(), atol=1e-5)
        np.testing.assert_array_equal(camera.translation, poses.getNode(f"T_{camera.name}").mat().ravel())
    with pytest.raises(InputError, match="stores no picture size"):
        imported(folder, size=None)
    matrices = cv2.FileStorage(str(real / "matrices_3x4" / "viff.xml"), cv2.FILE_STORAGE_READ)
    rig = imported(real / "matrices_3x4", size=(1280, 960)).rig
    assert len(rig) == 36
    for camera in rig:
        np.testing.assert_allclose(projection(camera), matrices.getNode(f"{camera.name}_matrix").mat(), 1e-4, 1e-4)
