"""A simulated walk's masks, spoilt in one way at a time. What is mended must give back the sound trial."""

import shutil
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

import ambulo
from ambulo.calibration.coverage import floor_coverage
from ambulo.calibration.diagnosis import Diagnosis
from ambulo.calibration.mending import read_mended
from ambulo.calibration.timing import _rival
from ambulo.cameras import calibration_text
from ambulo.cli.app import app
from ambulo.core.errors import InputError, UnusableWalkError
from ambulo.core.work import Work
from ambulo.footage import open_trial, read_footage
from ambulo.footage.writing import write_video
from ambulo.simulation import FilmOptions, Walk, WalkOptions, film, make_person, make_rig, make_skin
from ambulo.simulation.pictures import mask_picture
from ambulo.simulation.rig import in_world, knocked

RATE, FRAMES, STATURE, SIZE = 15, 36, 1.7, (320, 240)
RIG = make_rig(4, size=SIZE, seed=1)
NAMES = [camera.name for camera in RIG]
WALK = Walk(make_person(1, stature=STATURE), WalkOptions(duration=FRAMES / RATE, heading=0.4), seed=1)


def masks_of(walk, times, rig=RIG):
    """(cameras, frames, height, width)"""
    skin = make_skin(walk.person)
    poses = skin.pose(walk.segments_at(times))
    return np.array([[mask_picture(camera, skin, vertices) for vertices in poses] for camera in rig])


@cache
def long_masks():
    """Starts and ends 6 frames beyond the trial."""
    return masks_of(WALK, np.arange(-6, FRAMES + 6) / RATE)


def sound_masks(starts=(0, 0, 0, 0)):
    return [own[6 + start :][:FRAMES].copy() for own, start in zip(long_masks(), starts, strict=True)]


def write_trial(folder, masks=None, rig=RIG, rate=RATE):
    for camera, own in zip(rig, sound_masks() if masks is None else masks, strict=False):
        pictures = map(np.ascontiguousarray, own)
        write_video(folder / "masks" / f"{camera.name}.mp4", pictures, rate, layout="gray", quantiser=0)
    (folder / "calibration.toml").write_text(calibration_text(rig), encoding="utf-8")
    return folder


def mend(folder, **stated):
    return read_mended(open_trial(folder), Work(1), **stated).footage


def positions(rig):
    return np.array([camera.position for camera in rig])


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    trial = open_trial(write_trial(tmp_path_factory.mktemp("sound")))
    return trial, read_footage(trial, Work(1))


def assert_same_pictures(footage, sound_footage):
    """Wherever a camera has a picture, it is the one that it has at that time in the sound trial."""
    assert np.isfinite(footage.lags).mean() > 0.9
    for frame, number in np.argwhere(np.isfinite(footage.lags)):
        expected = sound_footage.silhouette(round(footage.times[frame] * RATE), NAMES.index(footage.rig[number].name))
        assert footage.silhouette(frame, number).origin == expected.origin
        np.testing.assert_array_equal(footage.silhouette(frame, number).bits, expected.bits)


def test_a_sound_trial_is_read_once_and_left_as_it_is(sound):
    reports = []
    mended = read_mended(sound[0], Work(1, lambda stage, done, total: reports.append(done)))
    assert reports.count(0) == 1
    assert mended.footage.notes == ()
    assert mended.footage.rig == sound[0].rig
    assert mended.stature == pytest.approx(STATURE, abs=0.05)


@pytest.mark.parametrize("order", [(1, 0, 2, 3), (2, 1, 0, 3), (1, 2, 3, 0)])
def test_misnamed_recordings_are_paired_anew(tmp_path, sound, order):
    footage = mend(write_trial(tmp_path, [sound_masks()[number] for number in order]))
    assert_same_pictures(footage, sound[1])
    assert f"cam01.mp4 shows the view of camera {NAMES[order[0]]}, not cam01, and is paired with it." in footage.notes


def test_misnamed_recordings_of_a_rig_that_is_alike_from_each_side_are_refused(tmp_path):
    rig = tuple(replace(in_world(RIG[:1], (0, 0, 90 * n))[0], name=name) for n, name in enumerate(NAMES))
    masks = masks_of(WALK, np.arange(8) / 4, rig)
    with pytest.raises(InputError, match=r"cam0.\.mp4, cam0.\.mp4.* several other pairings fit as well"):
        mend(write_trial(tmp_path, masks[[1, 0, 2, 3]], rig))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_pictures_are_turned_to_match_the_calibration_with_no_tag(tmp_path, sound, turns):
    masks = sound_masks()
    masks[1] = np.rot90(masks[1], turns, (1, 2))
    footage = mend(write_trial(tmp_path, masks))
    assert_same_pictures(footage, sound[1])
    assert len(footage.notes) == 1
    assert "camera cam02 are turned" in footage.notes[0]


@pytest.mark.parametrize("starts", [(3, 0, 0, 0), (0, 0, -1, 0), (0, 5, -4, 2)])
def test_cameras_that_start_at_other_moments_are_put_on_one_clock(tmp_path, sound, starts):
    footage = mend(write_trial(tmp_path, sound_masks(starts)))
    assert_same_pictures(footage, sound[1])
    assert len(footage.times) == (FRAMES if starts.count(0) == 3 else FRAMES - np.ptp(starts))
    assert [name for name in NAMES if any(f"{name} is out of step" in note for note in footage.notes)] == [
        name for name, start in zip(NAMES, starts, strict=True) if start
    ]


@pytest.mark.parametrize(("camera", "late"), [(0, 2), (2, 5)])
def test_a_late_camera_is_put_in_step_although_it_keeps_its_shadow(tmp_path, camera, late):
    starts = late * (np.arange(4) == camera)
    masks = sound_masks(starts)
    necks = WALK.motion_at((np.arange(FRAMES) + late) / RATE).joint("neck")
    for mask, spot in zip(masks[camera], necks * (1, 1, 0), strict=True):
        ends = RIG[camera].project(spot + np.outer([0, 0.2], RIG[camera].position * (1, 1, 0) - spot))
        cv2.line(mask, *ends.round().astype(int), 255, 5)
    clips = read_mended(open_trial(write_trial(tmp_path, masks)), Work(1)).trial.clips
    assert [clip.delay * RATE for clip in clips] == pytest.approx(starts, abs=0.01)


def test_an_offset_that_only_one_other_camera_can_judge_is_no_rival():
    steps = np.arange(-20, 21)
    gaps = 0.005 + np.outer(np.minimum(np.abs(steps - 3), np.abs(steps + 18)), [0, 0.01, 0.01])
    assert _rival(steps, gaps, 3, 0.1) == -18
    gaps[steps < -10, 1:] = np.nan
    assert _rival(steps, gaps, 3, 0.1) is None


def test_an_offset_that_fits_as_well_a_stride_later_is_refused(tmp_path):
    belt = Walk(WALK.person, WalkOptions(treadmill=True), seed=1)
    masks = np.tile(masks_of(belt, np.arange(16) / RATE), (1, 3, 1, 1))
    masks[2] = np.roll(masks[2], 4, axis=0)
    with pytest.raises(InputError, match=r"cam03\.mp4: is out of step .* fit equally well"):
        mend(write_trial(tmp_path, masks))


@pytest.mark.parametrize("degrees", [(3, 0, 0), (0, 3, 0), (0, 1, 0)])
def test_a_knocked_camera_is_named_and_left_out(tmp_path, degrees):
    footage = mend(write_trial(tmp_path, rig=knocked(RIG, 1, degrees)))
    assert [camera.name for camera in footage.rig] == ["cam01", "cam03", "cam04"]
    (note,) = footage.notes
    assert note.startswith("Camera cam02 points about")
    assert float(note.split()[4].rstrip("°")) == pytest.approx(max(degrees), abs=0.4)


@pytest.mark.parametrize(("degrees", "first"), [((3, 0, 0), 22), ((0, 3, 0), 26), ((2, 2, 0), 31)])
def test_a_camera_that_is_knocked_late_is_used_until_then(tmp_path, degrees, first):
    masks = sound_masks()
    masks[1][first:] = masks_of(WALK, np.arange(first, FRAMES) / RATE, knocked(RIG, 1, degrees)[1:2])[0]
    footage = mend(write_trial(tmp_path, masks))
    assert footage.notes[0].startswith(f"Camera cam02 is left out after {(first - 1) / RATE:.2f} s.")
    assert np.argwhere(np.isnan(footage.lags)).tolist() == [[frame, 1] for frame in range(first, FRAMES)]


@pytest.mark.parametrize(
    ("rig", "message"),
    [
        (knocked(RIG, 1, (3, 0, 0))[:3], "camera cam02 points about .* leaves 2 usable cameras"),
        (knocked(knocked(RIG, 1, (3, 0, 0)), 2, (-2, 2, 0)), r"cam02\.mp4, cam03\.mp4.* cannot be told apart"),
    ],
)
def test_a_rig_with_too_few_good_cameras_is_refused(tmp_path, rig, message):
    with pytest.raises(InputError, match=message):
        mend(write_trial(tmp_path, rig=rig))


def blotches(masks):
    coarse = np.random.default_rng(0).random((len(masks), 12, 16)) < 0.3
    return coarse.repeat(20, 1).repeat(20, 2) * np.uint8(255)


@pytest.mark.parametrize("spoil", [np.zeros_like, np.invert, blotches])
def test_unusable_masks_are_left_out_until_too_few_remain(tmp_path, spoil):
    masks = sound_masks()
    masks[2] = spoil(masks[2])
    footage = mend(write_trial(tmp_path, masks))
    assert [camera.name for camera in footage.rig] == ["cam01", "cam02", "cam04"]
    assert footage.notes[0].startswith("Camera cam03")
    (tmp_path / "masks" / "cam04.mp4").unlink()
    with pytest.raises(InputError, match="cam03"):
        mend(tmp_path)


def test_a_bystander_whom_one_camera_sees_is_no_fault(tmp_path):
    masks = sound_masks()
    masks[0][:, 20:150, 4:34] = 255
    assert mend(write_trial(tmp_path, masks)).notes == ()


def test_a_shadow_in_every_mask_does_not_tilt_the_world(tmp_path):
    masks, round_ = sound_masks(), np.linspace(0, 2 * np.pi, 24)
    aside = np.array([-np.sin(0.4), np.cos(0.4), 0])
    rim = 0.35 * aside + 0.3 * np.c_[np.cos(round_), np.sin(round_), 0 * round_]
    for camera, own in zip(RIG, masks, strict=True):
        for mask, neck in zip(own, WALK.motion_at(np.arange(FRAMES) / RATE).joint("neck"), strict=True):
            cv2.fillConvexPoly(mask, camera.project(rim + neck * (1, 1, 0)).round().astype(np.int32), 255)
    assert mend(write_trial(tmp_path, masks)).notes == ()


def test_a_camera_whose_view_of_the_legs_is_blocked_is_kept(tmp_path):
    masks = sound_masks()
    masks[3][:, 140:] = 0
    footage = mend(write_trial(tmp_path, masks))
    assert len(footage.rig) == 4
    assert "cam04 misses a part of the walker" in footage.notes[0]


def test_a_hole_and_a_stray_blob_in_one_cameras_masks_cost_no_limb(tmp_path):
    masks = sound_masks()
    for mask, knee in zip(masks[0], WALK.motion_at(np.arange(FRAMES) / RATE).joint("left_knee"), strict=True):
        cv2.circle(mask, RIG[0].project(knee).round().astype(int), 6, 0, cv2.FILLED)
        cv2.circle(mask, (30, 30), 15, 255, cv2.FILLED)
    motion = ambulo.load_walk(write_trial(tmp_path, masks), work=Work(1)).motion
    for joint in ("left_knee", "left_ankle"):
        assert np.linalg.norm(motion.joint(joint) - WALK.motion_at(motion.times).joint(joint), axis=1).mean() < 0.05


def test_slow_motion_is_refused_until_its_rate_is_stated(tmp_path):
    write_trial(tmp_path, rate=RATE / 4)
    with pytest.raises(InputError, match=r"slow motion, state the rate with --rate"):
        ambulo.load_walk(tmp_path, work=Work(1))
    speed = ambulo.load_walk(tmp_path, ambulo.Settings(rate=RATE), Work(1)).gait.mean("speed")
    path = WALK.motion.joint("neck")
    assert speed == pytest.approx(np.linalg.norm(path[-1] - path[0]) / np.ptp(WALK.motion.times), rel=0.05)


def found_world(sound, rig, unit=None, stature=None):
    return Diagnosis(replace(sound[0], calibrated=rig), sound[1]).world(unit, stature)


@settings(max_examples=15)
@given(
    degrees=st.tuples(*[st.integers(-180, 180)] * 3),
    scale=st.sampled_from([1, 100, 1000]),
    shift=st.tuples(*[st.integers(-60, 60)] * 3),
)
def test_any_unit_and_way_up_give_back_the_walkers_floor(sound, degrees, scale, shift):
    rig = in_world(RIG, degrees, scale, shift)
    placed, true = positions(found_world(sound, rig).place(rig)), positions(RIG)
    np.testing.assert_allclose(np.linalg.norm(placed - placed[0], axis=1), np.linalg.norm(true - true[0], axis=1))
    assert np.abs(placed).max() < 50
    # The cameras fix the transform, which must keep the ends of the walk on the floor and the walker upright.
    turn = Rotation.align_vectors(placed - placed.mean(axis=0), true - true.mean(axis=0))[0]
    ends = WALK.motion.joint("neck")[[0, -1]] * (1, 1, 0)
    assert np.abs((turn.apply(ends - true.mean(axis=0)) + placed.mean(axis=0))[:, 2]).max() < 0.1
    assert turn.apply([0, 0, 1])[2] > np.cos(np.radians(8))


@pytest.mark.parametrize(
    ("degrees", "height", "changed"), [(1.2, 0.03, False), (0, -0.03, False), (4, 0, True), (0, 0.1, True)]
)
def test_a_floor_near_zero_is_left_as_it_is(sound, degrees, height, changed):
    rig = in_world(RIG, (0, degrees, 0), shift=(0, 0, height))
    assert (found_world(sound, rig).place(rig) is not rig) == changed


@pytest.mark.parametrize(
    ("scale", "stated", "message"),
    [
        (39.37, {}, "no person in m, cm or mm; .* --stature"),
        (1000, {"unit": "cm"}, "its unit is mm"),
        (1, {"stature": 1.2}, "not the stated 1.2 m"),
    ],
)
def test_a_scale_that_fits_no_walker_is_refused(sound, scale, stated, message):
    with pytest.raises(UnusableWalkError, match=message):
        found_world(sound, in_world(RIG, scale=scale), **stated)


def test_a_stated_height_gives_the_scale(sound):
    assert found_world(sound, in_world(RIG, scale=39.37), stature=STATURE).scale == pytest.approx(0.0254, rel=0.03)


def test_video_with_several_faults_gives_the_sound_trials_hull(tmp_path):
    options = FilmOptions(rate=10, shadow=0.4)
    sound = film(WALK, tmp_path / "sound", RIG, options, work=Work(1))
    faulty = shutil.copytree(sound, tmp_path / "faulty")
    for source, target in (("cam01", "cam02"), ("cam02", "cam01")):
        shutil.copy(sound / "videos" / f"{source}.mp4", faulty / "videos" / f"{target}.mp4")
    (faulty / "calibration.toml").write_text(calibration_text(in_world(RIG, (-90, 0, 0), 1000)), encoding="utf-8")
    expected, hull = (ambulo.carve_hull(folder, voxel_size=0.05, work=Work(1)) for folder in (sound, faulty))
    for frame in range(len(expected.times)):
        np.testing.assert_array_equal(hull.points(frame), expected.points(frame))
    assert expected.notes == ()
    assert all(words in " ".join(hull.notes) for words in ("paired", "read as mm", "(0, 1, 0), was turned"))

    write_video(sound / "background" / "cam03.mp4", blotches([0]), 10, layout="gray")
    footage = mend(sound)
    assert len(footage.rig) == 4
    assert footage.notes[0] == "The background cam03.mp4 does not show the view of cam03.mp4, and is not used."


def test_the_floor_under_cameras_that_look_straight_down():
    matrix, down = np.array([[200, 0, 159.5], [0, 200, 119.5], [0, 0, 1]]), np.diag([1.0, -1, -1])
    places = [(-1, 0, 5), (0, 0, 5), (1, 0, 5)]
    rig = [replace(RIG[0], matrix=matrix, distortions=[], rotation=down, translation=-down @ own) for own in places]
    width, depth = 3 * 320 / 200 - 2, 3 * 240 / 200  # at the height of the head
    np.testing.assert_allclose(floor_coverage(tuple(rig), 2.0), (width * depth, np.hypot(width, depth)), rtol=0.02)


def test_check_lists_each_camera_and_what_is_mended(tmp_path):
    folder = write_trial(tmp_path, sound_masks((0, 3, 0, 0)))
    found = ambulo.check(folder, work=Work(1))
    assert [camera.delay for camera in found.cameras] == pytest.approx([0, 3 / RATE, 0, 0])
    assert all(camera.gap < 0.015 and camera.rate == pytest.approx(RATE) for camera in found.cameras)
    shown = CliRunner().invoke(app, ["check", str(folder)])
    assert shown.exit_code == 0
    assert shown.stdout.splitlines()[2].split()[:7] == ["cam02", "cam02.mp4", "320x240", "15", "Hz", "+0.200", "s"]
    assert f"note: {found.notes[0]}" in shown.stdout


def test_check_fails_on_an_empty_scene(tmp_path):
    shown = CliRunner().invoke(app, ["check", str(write_trial(tmp_path, np.zeros((4, 3, *SIZE[::-1]), np.uint8)))])
    assert shown.exit_code == 1
    assert "the scene is empty" in shown.stderr


def test_four_real_walkers_with_noisy_masks_pass_unchanged(shared):
    found = ambulo.check(shared / "data/footage/four_walkers", work=Work(1))
    assert len(found.cameras) == len(found.statures) == 4
    assert max(found.statures) == pytest.approx(1.82, abs=0.05)
    assert found.notes == ()
    assert "Foot strikes need 12 frames a second" in found.advice[-1]


def test_a_late_camera_is_found_although_the_walker_mostly_stands(tmp_path):
    frames = np.clip(np.arange(-150, 24 + 150), 0, 24)  # 10 s before and after
    masks = [own[np.roll(frames, -late)][:-2] for own, late in zip(long_masks(), (0, 0, 2, 0), strict=True)]
    (note, *_) = mend(write_trial(tmp_path, masks)).notes
    assert note == f"Camera cam03 is out of step with the others; its times are shifted by {2 / RATE:+.3f} s."


@pytest.mark.parametrize("hidden", [slice(0), slice(8, 28)])
def test_check_reads_the_middle_of_a_long_recording_unless_nobody_is_there(tmp_path, monkeypatch, hidden):
    monkeypatch.setattr("ambulo.pipeline.checking.EXCERPT", 1.1)
    masks = np.array(sound_masks())
    masks[:, hidden] = 0
    found = ambulo.check(write_trial(tmp_path, masks), work=Work(1))
    assert found.duration == pytest.approx((FRAMES - 1) / RATE)
    assert found.checked == pytest.approx(16 / RATE if masks[:, 18].any() else found.duration)
    assert found.notes == ()
