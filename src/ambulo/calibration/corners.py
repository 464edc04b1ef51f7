"""Find a board's corners in a picture."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from ambulo.calibration.board import Board, Sighting
from ambulo.core.arrays import Bools, Bytes, Floats

_SEARCH_SIDE = 640  # pixels; enough for a board that is too large to be a patch
_SAMPLES = 8  # along the side of a rectified square
_REACH = (0.4, 0.25)  # of a square, round a corner: of a chessboard, and short of a ChArUco board's codes
_SMOOTHING, _USUAL_BLUR = 0.8, 0.7  # pixels
_LEAST_LIKENESS = 0.3  # a correlation
_RECTIFIED_SQUARES = (20, 12, 28)  # pixels; a board at the detector's limit is found at one size and not another
_UNGLARED = (255 * np.linspace(0, 1, 256) ** 3).astype(np.uint8)  # joins dark squares that glare has parted
_LEAST_CORNERS = 6
_LEAST_CONTRAST = 8.0  # grey levels between light and dark squares
_MOST_ASYMMETRY = 0.35  # of the spread of grey round a corner; more, and something covers it
_PATCHES = 3  # the most that are tried


def find_board(picture: Bytes, board: Board, *, thorough: bool = False) -> Sighting | None:
    """OpenCV's detectors look at each patch of corners, rectified as if seen from the front, and then at the whole."""
    if min(board.columns, board.rows) < 3:
        return None
    if board.dictionary and (found := _by_markers(picture, board, picture, np.eye(2, 3))):
        return found
    for patch, square in product(_patches(picture), _RECTIFIED_SQUARES if thorough else _RECTIFIED_SQUARES[:1]):
        if found := _in_patch(picture, board, patch, square):
            return found
    if board.dictionary:
        return None
    scale = min(1, _SEARCH_SIDE * (1 + 2 * thorough) / max(picture.shape))
    small = np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
    return _by_squares(picture, board, small, np.c_[np.eye(2) / scale, np.full(2, (1 / scale - 1) / 2)])


def from_grid(picture: Bytes, board: Board, grid: Floats) -> Sighting | None:
    """The board whose corners lie near `grid` (rows, columns, 2), in any order; None if its squares are not there."""
    across, down = grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]
    if across[0] * down[1] < across[1] * down[0]:  # mirrored
        grid = grid[::-1]
    greys = _rectified(picture, grid)
    contrasts = {turn: _contrast(np.rot90(greys, turn)) for turn in board.turns}
    if not contrasts[0]:
        return None
    # Where the corner squares are all white, no turn gives a dark one.
    alike = [turn for turn in board.turns if (contrasts[turn] > 0) == board.starts_dark] or list(board.turns)
    if board.dictionary and len(alike) > 1:
        alike = _by_likeness(greys, board, alike)
    turns = tuple(turn - alike[0] for turn in alike)
    return _polished(picture, board, Sighting(board.points, np.rot90(grid, alike[0]).reshape(-1, 2), turns))


def with_speeds(sighting: Sighting, board: Board, picture: Bytes, later: Bytes, seconds: float) -> Sighting | None:
    """Follow the corners into a later picture; None if they are lost."""
    start = sighting.pixels.astype(np.float32)
    moved = cv2.calcOpticalFlowPyrLK(picture, later, start, start.copy())[0]
    ends, sound = _centres_of_symmetry(later, board, replace(sighting, pixels=np.asarray(moved, np.float64)))
    # The board's one move has far less noise than each corner's own.
    move = cv2.findHomography(sighting.pixels[sound], ends[sound])[0] if sound.mean() > 0.8 else None
    if move is None:
        return None
    steps = cv2.perspectiveTransform(sighting.pixels[None], move)[0] - sighting.pixels
    return replace(sighting, speeds=np.asarray(steps / seconds, np.float64))


def _by_markers(picture: Bytes, board: Board, view: Bytes, picture_from_view: Floats) -> Sighting | None:
    corners, numbers = cv2.aruco.CharucoDetector(board.charuco).detectBoard(view)[:2]
    if numbers is None or len(numbers) < _LEAST_CORNERS:
        return None
    pixels = _mapped(picture_from_view, corners.reshape(-1, 2))
    return _polished(picture, board, Sighting(board.points[numbers.ravel().astype(int)], pixels, (0,)))


def _by_squares(picture: Bytes, board: Board, view: Bytes, picture_from_view: Floats) -> Sighting | None:
    found, corners = cv2.findChessboardCornersSB(view, (board.columns, board.rows))
    if not found:
        return None
    return from_grid(picture, board, _mapped(picture_from_view, corners.reshape(board.rows, board.columns, 2)))


def _mapped(affine: Floats, pixels: np.ndarray) -> Floats:
    return np.asarray(pixels @ affine[:, :2].T + affine[:, 2], np.float64)


def _in_patch(picture: Bytes, board: Board, patch: tuple[Floats, Floats], square: int) -> Sighting | None:
    """Search a view in which the patch is as wide as high, and a square has about `square` pixels."""
    (middle, spread), side = patch, square * max(board.columns, board.rows)
    variances, axes = np.linalg.eigh(spread)
    stretch = axes * np.sqrt(12 * variances) @ axes.T / side  # an even spread over a side s has a variance s^2 / 12
    affine = np.c_[stretch, middle - stretch @ (side, side)]
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    view = cv2.warpAffine(picture, affine, (2 * side, 2 * side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    view = cv2.normalize(view, view, 0, 255, cv2.NORM_MINMAX)
    if not board.dictionary:
        return _by_squares(picture, board, _UNGLARED[view.astype(np.uint8)], affine)
    without_markers = cv2.morphologyEx(view, cv2.MORPH_CLOSE, np.ones((square // 4 | 1,) * 2, np.uint8))
    return _by_squares(picture, board, without_markers.astype(np.uint8), affine)


def _patches(picture: Bytes) -> Iterator[tuple[Floats, Floats]]:
    """The middle (2,) and covariance (2, 2) of the patches that are richest in saddles of brightness."""
    level, found = picture.astype(np.float32), []
    for step in (1, 2, 4, 8):
        smooth = cv2.GaussianBlur(level, (0, 0), 1.0)
        xx, yy, xy = (cv2.Sobel(smooth, -1, *orders) for orders in ((2, 0), (0, 2), (1, 1)))
        richness = cv2.GaussianBlur(np.maximum(xy * xy - xx * yy, 0), (0, 0), 5)
        _, labels, stats, _ = cv2.connectedComponentsWithStats((richness > 0.2 * richness.max()).view(np.uint8))
        totals = np.bincount(labels.ravel(), richness.ravel())[1:]
        for label in np.argsort(-totals)[:_PATCHES] + 1:
            if stats[label, cv2.CC_STAT_AREA] > 800:  # a lone corner covers 250 pixels
                places = np.argwhere(labels == label)[:, ::-1] * float(step)
                found.append((totals[label - 1], places.mean(axis=0), np.cov(places.T)))
        level = np.asarray(cv2.pyrDown(level), np.float32)
    for _, middle, spread in sorted(found, key=lambda patch: -patch[0])[:_PATCHES]:
        yield middle, spread


def _rectified(picture: Bytes, grid: Floats) -> Floats:
    """The greys of the squares round a grid's corners, and of one more ring of squares, `_SAMPLES` along each."""
    wider = np.pad(grid, ((2, 2), (2, 2), (0, 0)), "reflect", reflect_type="odd")
    lines, columns = ((np.arange((count - 1) * _SAMPLES) + 0.5) / _SAMPLES for count in wider.shape[:2])
    places = np.meshgrid(lines, columns, indexing="ij")
    return _sampled(picture, np.stack([map_coordinates(wider[..., axis], places, order=1) for axis in (0, 1)], -1))


def _by_likeness(greys: Floats, board: Board, turns: list[int]) -> list[int]:
    """Markers too small to read still look more like the board one way round than another."""
    pattern = cv2.resize(board.picture(6 * _SAMPLES), None, fx=1 / 6, fy=1 / 6, interpolation=cv2.INTER_AREA)
    own = pattern - np.mean([np.rot90(pattern, turn - turns[0]) for turn in turns], axis=0)
    seen = np.array([np.rot90(greys[_SAMPLES:-_SAMPLES, _SAMPLES:-_SAMPLES], turn) for turn in turns])
    seen -= seen.mean(axis=0)
    likeness = np.sum(seen * own, axis=(1, 2)) / (np.linalg.norm(seen[0]) * np.linalg.norm(own) + 1e-9)
    return [turns[int(np.argmax(likeness))]] if likeness.max() > _LEAST_LIKENESS else turns


def _contrast(greys: Floats) -> float:
    """How much darker the first square's colour is than the other; 0 unless the squares alternate, and end there."""
    squares = greys.reshape(len(greys) // _SAMPLES, _SAMPLES, -1, _SAMPLES).mean(axis=(1, 3))
    signs = np.indices(squares.shape).sum(axis=0) % 2 * 2 - 1
    steps = np.diff(squares, axis=1) * signs[:, 1:], np.diff(squares, axis=0).T * signs[1:].T  # along rows; columns
    inner = np.concatenate([own[1:-1, 1:-1].ravel() for own in steps])
    contrast = float(np.median(inner))
    if abs(contrast) < _LEAST_CONTRAST or np.mean(inner / contrast > 0.2) < 0.85:
        return 0.0
    goes_on = any(np.median(own[side, 1:-1]) / contrast > 0.5 for own in steps for side in (0, -1))
    return 0.0 if goes_on else contrast


def _polished(picture: Bytes, board: Board, rough: Sighting) -> Sighting | None:
    """The sound corners, at their exact places; None if they are too few."""
    pixels, sound = _centres_of_symmetry(picture, board, rough)
    points = rough.points[sound]
    if len(points) < max(_LEAST_CORNERS, len(sound) / 2):
        return None
    in_one_line = np.linalg.eigvalsh(np.cov(points.T))[1] < board.square**2 / 5  # which gives no pose
    return None if in_one_line else Sighting(points, pixels[sound], rough.turns)


def _centres_of_symmetry(picture: Bytes, board: Board, rough: Sighting) -> tuple[Floats, Bools]:
    """Move each corner to where the picture is the same after a half turn, which blur, glare and tilt do not shift.

    Gives the corners (n, 2), and whether each (n,) is sound.
    """
    homography = cv2.findHomography(rough.points[:, :2], rough.pixels)[0]
    if homography is None:
        return rough.pixels, np.zeros(len(rough.pixels), np.bool_)
    half = np.mgrid[-1:1:14j, 1 / 13 : 1 : 7j].reshape(2, -1).T * _REACH[bool(board.dictionary)] * board.square
    ahead, behind = (cv2.perspectiveTransform(rough.points[:, None, :2] + s * half, homography) for s in (1, -1))
    offsets, pixels = (ahead - behind) / 2, rough.pixels.copy()  # (n, samples, 2)
    smooth = cv2.GaussianBlur(picture, (0, 0), _SMOOTHING)
    codes = _asymmetry(board, homography, ahead, behind) if board.dictionary else np.zeros(offsets.shape[:2])
    nudges = np.array([[0, 0], [0.5, 0], [-0.5, 0], [0, 0.5], [0, -0.5]])[:, None, None]
    for _ in range(6):
        one, other = (_sampled(smooth, pixels[:, None] + sign * offsets + nudges) for sign in (1, -1))
        gaps = one - other
        gaps -= codes * np.sum(gaps * codes, axis=-1, keepdims=True)
        slopes = np.stack([gaps[1] - gaps[2], gaps[3] - gaps[4]], axis=1)  # (n, 2, samples)
        step = np.linalg.solve(slopes @ slopes.mT + 1e-3 * np.eye(2), slopes @ gaps[0][..., None])[..., 0]
        pixels -= np.clip(step, -2, 2)
        if np.abs(step).max() < 0.02:
            break
    spread = np.std(one[0] + other[0], axis=1)
    sound = (np.std(gaps[0], axis=1) < _MOST_ASYMMETRY * spread) & (spread > 0.3 * np.median(spread))
    sound &= np.linalg.norm(pixels - rough.pixels, axis=1) < np.linalg.norm(offsets, axis=2).max(axis=1)
    sound &= np.abs(step).max(axis=1) < 0.2  # it has come to rest
    extent = np.abs(offsets).max(axis=1)
    sound &= np.all((pixels > extent) & (pixels + extent < np.subtract(picture.shape[::-1], 1)), axis=1)
    return pixels, sound


def _asymmetry(board: Board, homography: np.ndarray, ahead: np.ndarray, behind: np.ndarray) -> Floats:
    """(n, samples), of length 1: how the markers beside each corner, once blurred, upset its symmetry."""
    places = np.concatenate([ahead, behind], axis=1)
    low, high = places.min(axis=(0, 1)) - 4, places.max(axis=(0, 1)) + 4
    scale = min(2, _SEARCH_SIDE / (high - low).max())
    side = 6 * _SAMPLES
    x, y = (np.array([board.columns, board.rows]) + 1) * side / 2 - 0.5
    board_from_pattern = np.linalg.inv(np.array([[side / board.square, 0, x], [0, -side / board.square, y], [0, 0, 1]]))
    window = np.array([[scale, 0, -scale * low[0]], [0, scale, -scale * low[1]], [0, 0, 1]])
    size = np.ceil((high - low) * scale).astype(int).tolist()
    drawn = cv2.warpPerspective(board.picture(side), window @ homography @ board_from_pattern, size)
    blurred = cv2.GaussianBlur(drawn, (0, 0), scale * np.hypot(_SMOOTHING, _USUAL_BLUR))
    gaps = _sampled(blurred, (ahead - low) * scale) - _sampled(blurred, (behind - low) * scale)
    # The 3 grey levels keep rounding from passing for a code, where none is near.
    return np.asarray(gaps / np.sqrt(np.sum(gaps**2 + 3**2, axis=1, keepdims=True)))


def _sampled(picture: np.ndarray, pixels: Floats) -> Floats:
    return np.asarray(map_coordinates(picture, (pixels[..., 1], pixels[..., 0]), np.float64, order=1, mode="nearest"))
