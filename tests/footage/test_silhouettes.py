"""Silhouettes from filmed video, against the simulator's true ones."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ambulo.core.errors import UnusableWalkError
from ambulo.core.work import Work
from ambulo.footage import open_trial, read_footage
from ambulo.footage.change import find_change
from ambulo.footage.creases import find_creases
from ambulo.footage.edges import silhouette_of
from ambulo.footage.hidden_room import _median_outside
from ambulo.footage.room import Room, full_colour
from ambulo.footage.video import Clip, Planes, UnusableClipError
from ambulo.hull import carve
from ambulo.simulation import FilmOptions, Walk, WalkOptions, film, make_person, make_rig, make_skin
from ambulo.simulation.pictures import mask_picture

RIG = make_rig(seed=11)
WALK = Walk(make_person(11), WalkOptions(duration=2.4))
RATE = 5


class Scores(NamedTuple):
    overlap: float  # intersection over union
    found: float  # the share of the true silhouette that the mask covers
    on_edge: float  # the share of outline points within 1.5 pixels of the true outline
    bias: float  # their mean distance outwards, pixels
    points: float  # in a view


def filmed(folder, walk=WALK, **options):
    film(walk, folder, RIG, FilmOptions(rate=RATE, **options), seed=11, work=Work(1))
    return open_trial(folder)


def whole_mask(view, camera):
    mask = np.zeros(camera.size[::-1], bool)
    mask[view.origin[1] :, view.origin[0] :][: len(view.bits), : view.width] = view.mask
    return mask


def score(footage, walk=WALK, cameras=range(4)):
    skin, counts, distances = make_skin(walk.person), [], []
    for views, vertices in zip(footage.silhouettes[::2], skin.pose(walk.segments_at(footage.times[::2])), strict=True):
        for view, camera in ((views[n], RIG[n]) for n in cameras):
            truth, mask = mask_picture(camera, skin, vertices), whole_mask(view, camera)
            counts.append([np.sum(own) for own in (mask & (truth > 0), mask | (truth > 0), truth > 0)])
            outside, inside = (cv2.distanceTransform(own, cv2.DIST_L2, 5) for own in (255 - truth, truth))
            signed = np.where(truth, 0.5 - inside, outside - 0.5)
            distances += [cv2.getRectSubPix(signed, (1, 1), tuple(at[:2]))[0, 0] for at in view.outline.points.tolist()]
    (both, either, true), near = np.sum(counts, axis=0), np.abs(distances) < 1.5
    return Scores(both / either, both / true, near.mean(), np.array(distances)[near].mean(), len(near) / len(counts))


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    return filmed(tmp_path_factory.mktemp("plain"))


def test_an_ordinary_trial(trial):
    footage = read_footage(trial, Work(1))
    scores = score(footage)
    assert scores.overlap > 0.95
    assert scores.on_edge > 0.96
    assert abs(scores.bias) < 0.1
    assert scores.points > 180
    for views, again in zip(footage.silhouettes, read_footage(trial, Work(2)).silhouettes, strict=True):
        for view, twin in zip(views, again, strict=True):
            np.testing.assert_array_equal(view.outline.points, twin.outline.points)


@pytest.mark.parametrize(
    ("options", "overlap", "on_edge"),
    [
        ({"shadow": 0.5}, 0.94, 0.95),
        ({"flicker": 0.15}, 0.94, 0.95),
        ({"noise": 4, "quantiser": 30}, 0.9, 0.85),
        ({"noise": 4, "quantiser": 30, "output": "videos"}, 0.93, 0.94),
        ({"skin_floor": True}, 0.94, 0.92),
    ],
    ids=str,
)
def test_hard_pictures(tmp_path, options, overlap, on_edge):
    scores = score(read_footage(filmed(tmp_path, **options), Work(1)))
    assert scores.overlap > overlap
    assert scores.on_edge > on_edge
    assert scores.points > 180


@pytest.mark.parametrize("with_background", [True, False])
def test_bare_shins_of_the_floors_colour_stay_whole(tmp_path, with_background):
    walk = Walk(make_person(3), WalkOptions(duration=2.4))
    assert walk.person.outfit.shorts
    trial = filmed(tmp_path, walk, skin_floor=True)
    footage = read_footage(trial if with_background else replace(trial, backgrounds=(None,) * 4), Work(1))
    motion = walk.motion_at(footage.times)
    knees, ankles = (
        np.stack([motion.joint(f"{side}_{joint}") for side in ("left", "right")], 1) for joint in ("knee", "ankle")
    )
    inside = []
    for views, shins in zip(footage.silhouettes, np.linspace(knees, ankles, 10, axis=1), strict=True):
        for view, camera in zip(views, RIG, strict=True):
            columns, lines = np.rint(camera.project(shins.reshape(-1, 3))).astype(int).T
            inside.append(whole_mask(view, camera)[lines, columns])
    assert np.mean(inside) > 0.95
    assert score(footage, walk).on_edge > 0.88


@pytest.mark.parametrize("standing", [0, 2])
def test_without_a_background_whoever_walks_at_a_camera_stays_whole(tmp_path, standing):
    x, y, _ = RIG[0].position
    walk = Walk(WALK.person, WalkOptions(duration=3 + standing, heading=math.atan2(y, x), stand_before=standing))
    footage = read_footage(filmed(tmp_path, walk, output="videos"), Work(1))
    ahead, beside = score(footage, walk, [0]), score(footage, walk, [1, 3])
    assert ahead.found > 0.96
    assert ahead.on_edge > 0.93
    assert ahead.points > 80
    assert beside.overlap > 0.92
    assert footage.notes == (
        "There is no background for cam01, cam02, cam03, cam04; the empty room was taken from the video.",
    )


def test_somebody_who_walks_through_the_background_leaves_no_ghost(trial):
    assert score(read_footage(replace(trial, backgrounds=trial.clips), Work(1))).overlap > 0.93


def altered(monkeypatch, trial, alter, frames=range(99)):
    """The footage of a trial whose first camera's luma is passed through `alter` in some frames."""
    colour = Clip.colour

    def colour_altered(clip, colorspace, **options):
        for number, planes in colour(clip, colorspace, **options):
            is_altered = clip is trial.clips[0] and number in frames
            yield number, planes._replace(luma=alter(planes.luma.copy())) if is_altered else planes

    monkeypatch.setattr(Clip, "colour", colour_altered)
    return read_footage(trial, Work(1))


def test_a_camera_that_shook_by_a_pixel(monkeypatch, trial):
    footage = altered(monkeypatch, trial, lambda luma: np.r_[luma[:1], luma[:-1]])
    assert score(footage, cameras=[0]).overlap > 0.88
    assert not footage.notes


def knocked(luma, shift=(12, 12), roll=0):
    moved = cv2.getRotationMatrix2D((320, 240), roll, 1) + np.c_[np.zeros((2, 2)), shift]
    return cv2.warpAffine(luma, moved, luma.shape[::-1], borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize(("shift", "roll", "frames"), [((12, 12), 0, range(9, 12)), ((0, 0), 3, range(3, 7))])
def test_a_camera_is_left_out_while_its_picture_has_moved(monkeypatch, trial, shift, roll, frames):
    footage = altered(monkeypatch, trial, lambda luma: knocked(luma, shift, roll), frames)
    assert np.argwhere(np.isnan(footage.lags)).tolist() == [[frame, 0] for frame in frames]
    span = f"{len(frames)} frames from {frames[0] / RATE:.2f} to {frames[-1] / RATE:.2f} s"
    assert footage.notes == (f"Camera cam01 is left out in {span}. Its picture has moved, as if it was knocked.",)


def test_a_walker_who_fills_the_picture_and_never_leaves_is_no_knock(tmp_path):
    walk, rig = (
        Walk(make_person(5), WalkOptions(duration=2, treadmill=True)),
        make_rig(3, size=(240, 480), field=2.1, distance=3),
    )
    film(walk, tmp_path, rig, FilmOptions(output="videos", noise=3), work=Work(1))
    assert np.isfinite(read_footage(open_trial(tmp_path), Work(1)).lags).all()


def test_a_background_from_before_a_knock_is_refused(monkeypatch, trial):
    with pytest.raises(UnusableClipError, match=r"background.cam01\.mp4: does not show the view of cam01\.mp4"):
        altered(monkeypatch, trial, knocked)


def test_a_thing_that_one_camera_alone_sees_is_dropped(monkeypatch, trial):
    footage = altered(monkeypatch, trial, lambda luma: cv2.rectangle(luma, (20, 20), (50, 50), 20, cv2.FILLED))
    assert not any(whole_mask(views[0], RIG[0])[20:50, 20:50].any() for views in footage.silhouettes)
    assert score(footage, cameras=[0]).overlap > 0.95


@pytest.mark.parametrize("with_background", [True, False])
def test_an_empty_scene_is_said_to_be_empty(tmp_path, with_background):
    trial = filmed(tmp_path, Walk(WALK.person, WalkOptions(duration=1)), empty=True)
    footage = read_footage(trial if with_background else replace(trial, backgrounds=(None,) * 4), Work(1))
    with pytest.raises(UnusableWalkError, match="the scene is empty: no camera sees anybody"):
        carve(footage, work=Work(1))


@given(st.floats(50, 70), st.floats(50, 70), st.floats(15, 35), st.sampled_from([30, 150, 220]))
def test_a_disc_is_traced_to_a_fraction_of_a_pixel_with_the_crease_inside_it(x, y, radius, level):
    lines, columns = np.mgrid[:120, :120]
    cover = np.clip(radius + 0.5 - np.hypot(columns - x, lines - y), 0, 1)
    stripe = 12 * np.clip(columns - x + 0.5, 0, 1)
    grey = np.full((60, 60), 128, np.uint8)
    room = Room.from_planes(Planes(np.full((120, 120), 100, np.uint8), grey, grey))
    change = find_change(Planes(np.rint(100 + cover * (level + stripe - 100)).astype(np.uint8), grey, grey), room)
    view = silhouette_of((change.states > 0).view(np.uint8), change)
    outwards = view.outline.points[:, :2] - (x, y)
    assert len(outwards) > 2 * radius
    np.testing.assert_allclose(np.hypot(*outwards.T), radius, atol=0.3)
    assert np.all(np.sum(outwards * view.outline.points[:, 2:], axis=1) > 0.97 * radius)
    assert np.all(view.outline.colours[:, 1] == (100, 128, 128))
    assert len(view.creases.points) > radius / 2
    assert np.median(np.abs(view.creases.points[:, 0] - x)) < 0.25


def test_a_crease_has_a_normal_even_where_two_channels_change_across_each_other():
    grey = np.full((30, 30), 128, np.uint8)
    planes = Planes(np.full((60, 60), 100, np.uint8), grey, grey)
    picture = np.full((3, 60, 60), 100, np.uint8)
    picture[0, :, 30:] = picture[1, 30:] = 140
    change = replace(find_change(planes, Room.from_planes(planes)), picture=picture)
    points = find_creases(np.ones((60, 60), np.uint8), (0, 0), 1, change)
    assert len(points) > 80
    np.testing.assert_allclose(np.hypot(*points[:, 2:].T), 1, atol=1e-5)


@given(arrays(np.uint8, st.tuples(st.integers(1, 40), st.integers(1, 40)), elements=st.integers(0, 1)))
def test_any_mask_is_kept_exactly(mask):
    view = silhouette_of(mask)
    np.testing.assert_array_equal(whole_mask(view, RIG[0])[: len(mask), : mask.shape[1]], mask)
    np.testing.assert_allclose(np.hypot(*view.outline.points[:, 2:].T), 1, atol=1e-5)


@given(st.integers(1, 30), st.integers(1, 70), st.integers(0, 999))
def test_chroma_is_enlarged_as_opencv_enlarges_it(height, width, seed):
    chroma = np.random.default_rng(seed).integers(0, 256, (2, (height + 1) // 2, (width + 1) // 2), np.uint8)
    expected = [cv2.resize(plane, None, fx=2, fy=2)[:height, :width] for plane in chroma]
    colour = full_colour(Planes(np.zeros((height, width), np.uint8), *chroma))
    np.testing.assert_allclose(colour[1:].astype(int), expected, atol=1)


@given(st.integers(1, 31), st.integers(0, 999))
def test_the_median_leaves_out_hidden_frames(frames, seed):
    random = np.random.default_rng(seed)
    stack, hidden = random.integers(0, 256, (frames, 2, 70), np.uint8), random.random((frames, 2, 70)) < 0.4
    hidden[0] = False
    expected = np.nanquantile(np.where(hidden, np.nan, stack), 0.5, axis=0, method="lower")
    np.testing.assert_array_equal(_median_outside(stack, hidden), expected)
