"""Boards as people describe and print them, their corners in pictures, and the refinement."""

import shutil
import subprocess
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ambulo
from ambulo.calibration.board import Board, Sighting, parse_board
from ambulo.calibration.bundle import View, refine
from ambulo.calibration.clicks import clicked_board, read_clicks
from ambulo.calibration.corners import find_board
from ambulo.calibration.lenses import measure_lens
from ambulo.calibration.poses import board_pose, link
from ambulo.simulation import make_rig
from ambulo.simulation.boards import board_picture, carried_place, shown_places

RIG = make_rig(4, size=(480, 360), distance=4, field=2.8)
CAMERA = RIG[0]


def picture(board, place):
    return board_picture(CAMERA, board.picture(48), board.square * (board.columns + 1), place)


def projected(camera, points, place):
    return camera.project(points @ place[:3, :3].T + place[:3, 3])


@pytest.mark.parametrize(
    "text", ["8x6 115mm", " 8 X 6, 11,5 cm", "Chessboard:8\N{MULTIPLICATION SIGN}6:0.115m", "115MM 8*6"]
)
def test_a_board_however_it_is_typed(text):
    assert str(parse_board(text)) == "8x6 115mm"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("8x6 115", "a board is given as"),
        ("8x6 -115mm", "a board is given as"),
        ("8x6 115m", "not 115 m"),
        ("900x6 10mm", "2 to 40"),
        ("charuco 7x5 40mm 50mm", "smaller than its square"),
        ("charuco 7x5 40mm DICT_9", "no dictionary named DICT_9"),
        ("charuco 20x20 40mm DICT_4X4_50", "too few markers"),
    ],
)
def test_a_wrong_board_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_board(text)


@given(
    st.integers(2, 12), st.integers(2, 12), st.integers(3, 999), st.sampled_from([None, "DICT_5X5_100"]), st.booleans()
)
def test_a_board_reads_its_own_description(columns, rows, side, dictionary, legacy):
    board = Board(columns, rows, side / 1000, dictionary, legacy=legacy and bool(dictionary))
    read = parse_board(str(board))
    assert (read.columns, read.rows, read.dictionary, read.legacy) == (columns, rows, dictionary, board.legacy)
    assert (read.square, read.marker_share) == pytest.approx((board.square, 0.75))


@pytest.mark.parametrize(
    ("text", "near", "turns"),
    [
        ("5x4 150mm", False, (0,)),
        ("6x4 150mm", False, (0, 2)),
        ("4x4 150mm", False, (0, 1, 2, 3)),
        ("charuco 7x5 200mm", False, (0,)),  # its markers are too small to read
        ("charuco 5x4 40mm legacy", True, (0,)),
    ],
)
def test_corners_are_found_where_they_are(text, near, turns):
    board = parse_board(text)
    place = shown_places(CAMERA, 0.2, 1)[0] if near else np.diag([-1.0, -1, 1, 1])
    seen = find_board(picture(board, place), board, thorough=True)
    assert seen.turns == turns
    misses = [np.abs(projected(CAMERA, seen.turned(turn).points, place) - seen.pixels).mean() for turn in turns]
    assert min(misses) < 0.1


def test_a_part_of_a_larger_board_is_not_taken_for_the_board():
    board = parse_board("6x4 150mm")
    clicks = CAMERA.project(parse_board("5x4 150mm").outermost + np.array([0.075, 0, 0]))
    with pytest.raises(ValueError, match="do not enclose"):
        clicked_board(CAMERA, parse_board("5x4 150mm"), clicks, picture(board, np.eye(4)))


@pytest.mark.parametrize("with_picture", [True, False])
def test_four_rough_clicks_in_any_order_give_the_pose(with_picture):
    board = parse_board("7x4 200mm")
    clicks = CAMERA.project(board.outermost).round()[[2, 0, 1, 3]]
    clicks += with_picture * np.array([[2, 1], [-2, 1], [2, -1], [-1, -1]])  # a square is about 8 pixels high
    seen = clicked_board(CAMERA, board, clicks, picture(board, np.eye(4)) if with_picture else None)
    positions = [CAMERA.placed(board_pose(CAMERA, seen.turned(turn))[0]).position for turn in seen.turns]
    assert np.linalg.norm(positions - CAMERA.position, axis=1).min() < (0.005 if with_picture else 0.08)


@given(st.sampled_from(",;\t"), st.sampled_from(["", "Clicked on Monday\n\n"]), st.floats(0, 2000), st.booleans())
def test_clicks_however_they_were_saved(tmp_path_factory, separator, title, x, upper):
    text = f"{title}camera,x,y\ncam_01,{x!r},2\n\nCam1,3,4\ncam1,5,6\ncam1,7,8\nb,9,10\n"
    text = (text + "Total,25,30\n" * bool(title)).replace(",", separator)
    path = tmp_path_factory.getbasetemp() / "corners.csv"
    path.write_text(text.replace(".", "," if separator == ";" else ".").upper() if upper else text)
    assert [own.tolist() for own in read_clicks(path).values()] == [[[x, 2], [3, 4], [5, 6], [7, 8]], [[9, 10]]]


@pytest.mark.parametrize("fisheye", [False, True])
def test_the_fit_finds_the_kind_of_lens(fisheye):
    camera = make_rig(3, distance=3, field=4.4 if fisheye else 2, distortion=-0.04, fisheye=fisheye)[0]
    board, random = parse_board("9x6 25mm"), np.random.default_rng(0)
    pixels = [projected(camera, board.points, place) for place in shown_places(camera, 0.25, 12)]
    seen = [Sighting(board.points, own + random.normal(0, 0.1, own.shape), (0,)) for own in pixels]
    lens = measure_lens("a", camera.size, seen, fisheye=False)
    assert lens.fisheye == fisheye
    np.testing.assert_allclose(np.diag(lens.matrix), np.diag(camera.matrix), rtol=0.005)


def test_a_board_that_is_never_tilted_measures_no_lens():
    board, first = parse_board("9x6 25mm"), shown_places(CAMERA, 0.25, 1)[0]
    slid = [board.points + np.array([x, y, 0]) for x in (-0.05, 0, 0.05) for y in (-0.03, 0.03)]
    seen = [Sighting(board.points, projected(CAMERA, points, first), (0,)) for points in slid]
    assert measure_lens("a", CAMERA.size, seen, fisheye=False) is None


def carried(board, places, random):
    """Each camera's noisy sightings, each in a random half turn."""
    instants = []
    for place in places:
        facing = [n for n, camera in enumerate(RIG) if (camera.position - place[:3, 3]) @ place[:3, 2] > 1]
        pixels = {n: projected(RIG[n], board.points, place) + random.normal(0, 0.1, (24, 2)) for n in facing}
        instants.append(
            {n: Sighting(board.points, own, (0, 2)).turned(random.choice([0, 2])) for n, own in pixels.items()}
        )
    return instants


def test_a_symmetric_board_ties_cameras_together_only_if_it_moves():
    board, random = parse_board("6x4 100mm"), np.random.default_rng(0)
    assert len(link(RIG, carried(board, [np.eye(4)] * 4, random))) == 4
    instants = carried(board, map(carried_place, np.arange(0, 8, 0.4)), random)
    (group,) = link(RIG, instants)
    rig = tuple(camera.placed(group.poses[n]) for n, camera in enumerate(RIG))
    views = [View(camera, n, seen) for n, instant in enumerate(instants) for camera, seen in instant.items()]
    fit = refine(rig, np.array([group.places[n] for n in range(len(instants))]), views, ())
    found, true = (np.array([[np.linalg.norm(a.position - b.position) for a in r] for b in r]) for r in (fit.rig, RIG))
    np.testing.assert_allclose(found, true, atol=0.005)
    assert np.mean(fit.errors) == pytest.approx(0.1 * np.sqrt(2), rel=0.1)


def test_a_positions_standard_error_is_that_of_repeated_fits():
    board, random, misses = parse_board("6x4 100mm"), np.random.default_rng(1), []
    seen = Sighting(board.points, CAMERA.project(board.points), (0,))
    for _ in range(60):
        noisy = replace(seen, pixels=seen.pixels + random.normal(0, 0.2 / np.sqrt(2), seen.pixels.shape))
        fit = refine((CAMERA,), np.eye(4)[None], [View(0, 0, noisy, 0.2)], ())
        misses.append(np.sum((fit.rig[0].position - CAMERA.position) ** 2))
    assert fit.position_spreads[0] == pytest.approx(np.sqrt(np.mean(misses)), rel=0.2)


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs Poppler")
@pytest.mark.parametrize(("text", "paper"), [("9x6 25mm", "A4"), ("charuco 5x7 40mm", "A3")])
def test_a_printed_board_has_its_true_size(tmp_path, text, paper):
    assert ambulo.print_board(tmp_path / "é.pdf", text) == paper
    drawn = subprocess.run(["pdftoppm", "-gray", "-r", "50.8", tmp_path / "é.pdf"], capture_output=True, check=True)
    assert not drawn.stderr
    seen = find_board(cv2.imdecode(np.frombuffer(drawn.stdout, np.uint8), cv2.IMREAD_GRAYSCALE), parse_board(text))
    assert np.ptp(seen.pixels - seen.points[:, :2] * (2000, -2000), axis=0).max() < 1.5  # at 2 pixels a millimetre
