"""Calibrate a rig from a folder of board recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ambulo.calibration.board import Sighting
from ambulo.calibration.board_clips import carried_sightings, frame_period, shared_instants
from ambulo.calibration.bundle import Fit, View, refine
from ambulo.calibration.floor_board import lay_floor
from ambulo.calibration.poses import Instant, board_pose, link
from ambulo.calibration.stations import CARRIED, CLICKS, FLOOR, LENS, Session, Station, find_stations
from ambulo.cameras import Rig
from ambulo.core.arrays import Floats, Ints
from ambulo.core.errors import InputError
from ambulo.core.series import unit_vectors
from ambulo.core.upright import rotation_to_z
from ambulo.core.work import Work

_WORST_ERROR = 1.5  # pixels, in pictures up to `_USUAL_SIDE`; larger ones may have more in proportion
_USUAL_SIDE = 1280
_WORST_FOCAL_SPREAD = 0.01  # its standard error, as a share of it
_WEAK_POSITION = 0.05  # metres
_OUTLIER = 4.0  # times the camera's median error
_SURELY_SOUND = 0.3  # pixels; a view with less error is never an outlier
_LEAST_NOISE = 0.02  # pixels
_MOST_READINGS = 6  # of the carried board, while clocks are being matched
_NOTED_DELAY = 0.02  # seconds


@dataclass(frozen=True, eq=False)
class Survey:
    """A rig in metres with Z up, and how well it is known. The arrays run over its cameras."""

    rig: Rig
    errors: Floats  # pixels, RMS: from each corner to where the rig puts it
    views: Ints  # of a board
    position_spreads: Floats  # metres, standard error
    boards: Floats  # (places, 4, 3) the outermost corners of the floor board, and of the carried one at each instant
    notes: tuple[str, ...]


class _Solution(NamedTuple):
    fit: Fit
    views: list[View]  # those that the fit rests on
    shared: int  # how many of its first places are of the floor board or the carried one
    notes: list[str]


def survey_rig(session: Session, work: Work) -> Survey:
    stations = find_stations(session, work)
    (fit, views, shared, own_notes), delays = _solve_on_one_clock(session, stations, work)
    errors = np.sqrt([np.mean(own**2) for own in _by_camera(fit, views)])
    _check_errors(stations, fit, views, errors)
    _check_lenses(stations, fit)
    notes = [*(note for station in stations for note in station.notes), *own_notes, *_remarks(fit, delays)]
    has_floor = any(station.floor for station in stations)
    rig, boards = fit.rig, _outlines(session, fit.places[:shared], has_floor)
    if not has_floor:
        rig, boards = _roughly_upright(rig, boards)
        notes.append("No floor board was seen, so up and the floor are rough; an analysis finds them from the walker.")
    return Survey(rig, errors, np.bincount([v.camera for v in views]), fit.position_spreads, boards, tuple(notes))


def _solve_on_one_clock(session: Session, stations: Sequence[Station], work: Work) -> tuple[_Solution, Floats]:
    """Also gives each camera's delay. A clip that is over half a frame off is read again, at the right instants."""
    clips = {number: station.carried for number, station in enumerate(stations) if station.carried}
    delays, stale, carried = np.zeros(len(stations)), list(clips), dict[int, dict[int, Sighting]]()
    if not clips:
        return _solve(session, stations, {}, work), delays
    times = shared_instants(list(clips.values()))

    def read(number: int) -> dict[int, Sighting]:
        return carried_sightings(clips[number], session.board, times + delays[number])

    for _ in range(_MOST_READINGS):
        carried |= dict(zip(stale, work.map(read, stale, "Following the board"), strict=True))
        solution, further = _solve(session, stations, carried, work), np.zeros(len(stations))
        own = solution.fit.delays[list(clips)]
        further[list(clips)] = own - np.quantile(own, 0.5, method="higher")
        stale = [number for number, clip in clips.items() if abs(further[number]) > frame_period(clip) / 2]
        if not stale:
            delays += further
            delays[list(clips)] -= np.median(delays[list(clips)])
            return solution, delays
        delays[stale] += further[stale]
    cause = "cannot be matched in time with the other recordings; start them within half a second of one another"
    furthest = max(clips, key=lambda number: abs(delays[number] - np.median(delays[list(clips)])))
    raise InputError(clips[furthest].path, cause)


def _solve(
    session: Session, stations: Sequence[Station], carried: dict[int, dict[int, Sighting]], work: Work
) -> _Solution:
    """`carried` holds each camera's sightings of the carried board, by instant."""
    lenses, notes = tuple(station.camera for station in stations), list[str]()
    numbers = sorted({number for own in carried.values() for number in own})
    instants = [{camera: own[number] for camera, own in carried.items() if number in own} for number in numbers]
    groups = link(lenses, instants)
    floor = lay_floor(session, stations, groups, instants, work, notes)
    poses = {camera: pose for group in groups for camera, pose in group.poses.items()}
    placed: list[tuple[Floats, Instant]] = [(np.eye(4), floor)] if floor else []
    for group in groups:
        own = [(at, {c: s for c, s in instants[n].items() if c in group.poses}) for n, at in group.places.items()]
        placed += sorted(own, key=lambda place: -len(place[1]))  # with no floor, the first holds the world
    shared = len(placed)
    for number, station in enumerate(stations):
        for seen in station.lens_views or ():
            placed.append((np.linalg.inv(poses[number]) @ board_pose(station.camera, seen)[0], {number: seen}))
    rig = tuple(lens.placed(poses[number]) for number, lens in enumerate(lenses))
    free = [number for number, station in enumerate(stations) if station.lens_views is not None]
    try:
        return _Solution(*_refine_twice(rig, placed, shared, free), shared, notes)
    except ValueError as error:
        cause = "has recordings that no rig explains; check the board's size, and that they were filmed together"
        raise InputError(session.folder, cause) from error


def _refine_twice(
    rig: Rig, placed: list[tuple[Floats, Instant]], shared: int, free: list[int]
) -> tuple[Fit, list[View]]:
    """The first fit measures each camera's noise, near and far, and finds views far worse, such as blurred ones."""
    views = [View(camera, n, seen) for n, (_, instant) in enumerate(placed) for camera, seen in instant.items()]
    fit = refine(rig, np.array([place for place, _ in placed]), views, free)
    kinds = np.array([2 * view.camera + (view.place < shared) for view in views])
    usual = {kind: float(np.median(fit.errors[kinds == kind])) for kind in set(kinds)}
    kept = [
        view._replace(noise=max(usual[kind], _LEAST_NOISE))
        for view, kind, error in zip(views, kinds, fit.errors, strict=True)
        if not view.place or error < max(_OUTLIER * usual[kind], _SURELY_SOUND)
    ]
    return refine(fit.rig, fit.places, kept, free), kept


def _by_camera(fit: Fit, views: Sequence[View]) -> list[Floats]:
    return [fit.errors[[view.camera == number for view in views]] for number in range(len(fit.rig))]


def _check_errors(stations: Sequence[Station], fit: Fit, views: Sequence[View], errors: Floats) -> None:
    """A camera's first view, which is of the floor if it has one, must fit too: its many others could hide it."""
    limits = _WORST_ERROR * np.maximum(1, np.array([max(camera.size) for camera in fit.rig]) / _USUAL_SIDE)
    on_floor = [own[0] if station.floor else 0 for own, station in zip(_by_camera(fit, views), stations, strict=True)]
    worst = np.maximum(errors, on_floor)
    number = int(np.argmax(worst / limits))
    if worst[number] < limits[number]:
        return
    sources = stations[number].sources
    cause = f"camera {fit.rig[number].name} fits with an error of {worst[number]:.1f} pixels"
    causes = "its lens or its corners are wrong, the board is not flat, or the camera or the floor board was moved"
    if CARRIED in sources and errors[number] >= on_floor[number]:
        raise InputError(sources[CARRIED], f"{cause}; the recordings did not start together, {causes}")
    raise InputError(sources.get(FLOOR) or sources[CLICKS], f"{cause}; {causes}")


def _check_lenses(stations: Sequence[Station], fit: Fit) -> None:
    for station, spread in zip(stations, fit.focal_spreads, strict=True):
        if not spread < _WORST_FOCAL_SPREAD:
            cause = f"leaves the focal length uncertain by {spread:.1%}; film the board closer and tilted, into {LENS}/"
            raise InputError(station.sources.get(LENS) or station.sources[CARRIED], cause)


def _remarks(fit: Fit, delays: Floats) -> list[str]:
    notes = []
    for camera, delay in zip(fit.rig, delays, strict=True):
        if abs(delay) > _NOTED_DELAY:
            offset = f"{abs(delay):.2f} s {'early' if delay > 0 else 'late'}"
            notes.append(f"Camera {camera.name} started {offset} on the carried board, which is allowed for.")
    for camera, spread in zip(fit.rig, fit.position_spreads, strict=True):
        if spread > _WEAK_POSITION:
            notes.append(f"The position of camera {camera.name} is uncertain by {spread:.2f} m; use a larger board.")
    return notes


def _outlines(session: Session, places: Floats, has_floor: bool) -> Floats:
    """(places, 4, 3) in the world. The floor board's place is the first."""
    boards = [session.floor_board] * has_floor + [session.board] * (len(places) - has_floor)
    corners = np.array([board.outermost for board in boards])
    return np.asarray(corners @ places[:, :3, :3].mT + places[:, None, :3, 3])


def _roughly_upright(rig: Rig, boards: Floats) -> tuple[Rig, Floats]:
    """With no floor board: up is where the tops of the pictures point, and 0 is under the lowest board."""
    rotations = np.array([camera.rotation for camera in rig])
    mean_up = -rotations[:, 1].mean(axis=0)
    up = np.linalg.solve(10 * rotations[:, 0].T @ rotations[:, 0] + np.eye(3), mean_up)  # pictures are nearly level
    turn = rotation_to_z(unit_vectors(up))
    turned = boards @ turn.T
    origin = np.r_[turned[..., :2].mean(axis=(0, 1)), turned[..., 2].min()]
    moved = (
        replace(c, rotation=c.rotation @ turn.T, translation=c.translation + c.rotation @ turn.T @ origin) for c in rig
    )
    return tuple(moved), turned - origin
