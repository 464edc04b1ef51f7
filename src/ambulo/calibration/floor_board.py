"""Tie groups of cameras to the board on the floor, which gives the world its origin and its up."""

from collections.abc import Sequence

import numpy as np

from ambulo.calibration.board import quarter_turn
from ambulo.calibration.poses import Group, Instant, aligned, board_pose
from ambulo.calibration.stations import CARRIED, CLICKS, FLOOR, Session, Station, not_found
from ambulo.calibration.turns import turns_by_marks, turns_by_silhouettes
from ambulo.core.errors import InputError
from ambulo.core.work import Work
from ambulo.footage import open_trial, read_footage


def lay_floor(
    session: Session,
    stations: Sequence[Station],
    groups: Sequence[Group],
    instants: Sequence[Instant],
    work: Work,
    notes: list[str],
) -> Instant:
    """Move every group into the floor board's world. Gives that board's sightings, turned to agree."""
    floor = {number: station.floor for number, station in enumerate(stations) if station.floor}
    if not floor and len(groups) == 1:
        return {}
    for group in sorted(groups, key=lambda group: len(group.poses)):
        if floor.keys().isdisjoint(group.poses):
            raise _untied(session, stations, min(group.poses), instants)
    options = []  # for each group, the quarter turns that its best view of the board leaves open
    for group in groups:
        seeing = [camera for camera in group.poses if camera in floor]
        # The view that leaves the fewest turns open, and of those the largest.
        best = min(seeing, key=lambda n: (len(floor[n].turns), -np.linalg.det(np.cov(floor[n].pixels.T))))
        group.move(np.linalg.inv(board_pose(stations[best].camera, floor[best])[0]) @ group.poses[best])
        floor |= {n: aligned(stations[n].camera, floor[n], group.poses[n]) for n in seeing}
        options.append(floor[best].turns)
    options[int(np.argmin(list(map(len, options))))] = (0,)  # the surest group decides which way the world faces
    if max(map(len, options)) > 1:
        for group, turn in zip(groups, _turns(session, stations, groups, floor, options, work, notes), strict=True):
            group.move(quarter_turn(turn))
            floor |= {number: floor[number].turned(turn) for number in group.poses if number in floor}
    return floor


def _turns(
    session: Session,
    stations: Sequence[Station],
    groups: Sequence[Group],
    floor: Instant,
    options: Sequence[Sequence[int]],
    work: Work,
    notes: list[str],
) -> list[int]:
    """Each group's quarter turns, out of its `options`: from silhouettes, or else from marked corners."""
    symmetric = "floor board looks the same after a turn"
    if session.trial:
        rig = tuple(stations[n].camera.placed(pose) for group in groups for n, pose in group.poses.items())
        footage = read_footage(open_trial(session.trial, rate=session.rate, rig=rig), work)
        names = [[stations[number].camera.name for number in group.poses] for group in groups]
        if turns := turns_by_silhouettes(footage, names, options):
            notes.append(f"The {symmetric}; the silhouettes in {session.trial} settle each camera's side.")
            return turns
    marks = [[(floor[n], m) for n in g.poses if n in floor and (m := stations[n].mark) is not None] for g in groups]
    if all(marks):
        notes.append(f"The {symmetric}; each camera's first row in {CLICKS} is taken for one and the same corner.")
        return turns_by_marks([own[0] for own in marks], options)
    doubt = f", and the silhouettes in {session.trial} do not settle which side each camera is on"
    ways = f"give a recording of somebody walking with --trial, or mark one corner for every camera in {CLICKS}"
    raise InputError(session.folder, f"its {symmetric}{doubt if session.trial else ''}; {ways}")


def _untied(session: Session, stations: Sequence[Station], camera: int, instants: Sequence[Instant]) -> InputError:
    path = stations[camera].sources[CARRIED]
    if not any(camera in instant for instant in instants):
        return InputError(path, not_found(session.board))
    return InputError(
        path,
        "does not show the board, in enough different places, at the same time as the other cameras; start the "
        f"recordings together and carry the board where two cameras see it, or lay it where all see it, for {FLOOR}/",
    )
