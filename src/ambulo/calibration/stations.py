"""What a folder of board recordings holds for each camera: its lens, and its view of the floor board."""

from dataclasses import dataclass, field
from pathlib import Path

from ambulo.calibration.board import Board, Sighting
from ambulo.calibration.board_clips import lens_sightings, still_picture
from ambulo.calibration.clicks import clicked_board, read_clicks
from ambulo.calibration.corners import find_board
from ambulo.calibration.lenses import LEAST_VIEWS, measure_lens, picture_coverage
from ambulo.cameras import Camera, Rig
from ambulo.core.arrays import Floats
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_CAMERAS
from ambulo.core.work import Work
from ambulo.footage.sizes import camera_for, size_notes, turned_for
from ambulo.footage.trial import matching_name, recordings_in
from ambulo.footage.video import Clip, by, open_clip

LENS, CARRIED, FLOOR, CLICKS = "lens_board", "carried_board", "floor_board", "corners.csv"
_LEAST_COVERAGE = 0.6  # of the picture


@dataclass(frozen=True)
class Session:
    """A folder of board recordings, and what is known beforehand."""

    folder: Path
    board: Board  # the one that is held or carried
    floor_board: Board
    lenses: Rig = ()
    fisheye: bool = False  # insist on that model, for the lenses that are measured
    trial: Path | None = None  # a recording of somebody, which tells a floor board's turns apart
    rate: float | None = None  # the trial's frames a second, where its files do not say


@dataclass(frozen=True, eq=False)
class Station:
    """One camera, before it is placed."""

    camera: Camera  # at the origin, for the picture size of its carried or floor board
    lens_views: list[Sighting] | None  # None where the lens is not to be refined
    carried: Clip | None
    floor: Sighting | None
    mark: Floats | None  # (2,) the pixel of the corner that is marked in every camera
    sources: dict[str, Path]  # by their kind
    notes: list[str] = field(default_factory=list)


def is_board_folder(path: Path) -> bool:
    return path.is_dir() and any(entry.name.lower() in (LENS, CARRIED, FLOOR, CLICKS) for entry in path.glob("*"))


def find_stations(session: Session, work: Work) -> list[Station]:
    """Sorted by name."""
    files = {kind: recordings_in(session.folder, kind) for kind in (CARRIED, FLOOR, LENS)}
    table = next((path for path in session.folder.glob("*") if path.name.lower() == CLICKS), None)
    clicks = read_clicks(table) if table else {}
    files[CLICKS] = dict.fromkeys(clicks, table) if table else {}
    known = [camera.name for camera in session.lenses]
    sources: dict[str, dict[str, Path]] = {}
    for kind, paths in files.items():
        for name, path in paths.items():
            sources.setdefault(matching_name(name, [*sources, *known]) or name, {})[kind] = path
    if not 2 <= len(sources) <= MAX_CAMERAS:
        cause = f"holds board recordings of {len(sources)} cameras, and a rig has 2 to {MAX_CAMERAS}"
        raise InputError(session.folder, f"{cause}; name each file in {FLOOR}/ or {CARRIED}/ after its camera")
    for name, own in sources.items():
        if set(own) == {LENS}:
            raise InputError(own[LENS], f"gives only a lens; camera {name} needs a file in {FLOOR}/ or {CARRIED}/ too")

    def station(name: str) -> Station:
        return _station(session, name, sources[name], clicks.get(matching_name(name, clicks) or ""))

    return work.map(station, sorted(sources), "Finding the board")


def not_found(board: Board) -> str:
    """Advice on a board that is not found."""
    if board.dictionary:
        return f'no board "{board}" is found in it; check the squares along each side, and the dictionary'
    squares = f"{board.columns + 1}x{board.rows + 1}"
    return f"no chessboard of {board.columns}x{board.rows} inner corners ({squares} squares) is found whole in it"


def _station(session: Session, name: str, sources: dict[str, Path], clicks: Floats | None) -> Station:
    notes: list[str] = []
    lens = next((camera for camera in session.lenses if camera.name == name), None)
    views = None
    if lens is None:
        lens, views = _measured_lens(session, name, sources, notes)
    clips = {kind: turned_for(open_clip(sources[kind]), lens) for kind in (CARRIED, FLOOR) if kind in sources}
    if len({clip.size for clip in clips.values()}) > 1:
        raise InputError(sources[FLOOR], f"is {by(clips[FLOOR].size)}, unlike {sources[CARRIED]}; film both alike")
    camera = lens
    if clip := next(iter(clips.values()), None):
        if clip.turns:  # nothing here could confirm the turn
            raise InputError(clip.path, f"lies on its side beside its lens of {by(lens.size)} pixels; film both alike")
        camera = camera_for(clip.size, lens)
        notes += size_notes(clip, lens)
    floor = _floor_view(session.floor_board, camera, clips.get(FLOOR), clicks, sources)
    if floor is None and FLOOR in clips:
        notes.append(f"Camera {name} does not see the floor board; it is placed by the carried one.")
    mark = None if clicks is None else clicks[0]
    return Station(camera, views if camera is lens else None, clips.get(CARRIED), floor, mark, sources, notes)


def _measured_lens(
    session: Session, name: str, sources: dict[str, Path], notes: list[str]
) -> tuple[Camera, list[Sighting]]:
    path = sources.get(LENS) or sources.get(CARRIED)
    if path is None:
        cause = f"has no lens for camera {name}; film the board close up into {LENS}/, or give a file with --lenses"
        raise InputError(session.folder, cause)
    clip = open_clip(path)
    views = lens_sightings(clip, session.board)
    if not views:
        raise InputError(path, not_found(session.board))
    lens = measure_lens(name, clip.size, views, session.fisheye) if len(views) >= LEAST_VIEWS else None
    if lens is None:
        cause = f"shows the board in {len(views)} different places, which do not measure a lens"
        raise InputError(path, f"{cause}; move and tilt it all over the picture")
    if (share := picture_coverage(clip.size, views)) < _LEAST_COVERAGE:
        notes.append(f"The board covered {share:.0%} of the picture of camera {name}; its lens is unmeasured beyond.")
    # The carried board's views come into the refinement as they are placed, and must not count twice.
    return lens, views if LENS in sources else []


def _floor_view(
    board: Board, camera: Camera, clip: Clip | None, clicks: Floats | None, sources: dict[str, Path]
) -> Sighting | None:
    picture = still_picture(clip) if clip else None
    if picture is not None and (found := find_board(picture, board, thorough=True)):
        return found
    if clicks is not None and len(clicks) == 4:
        try:
            return clicked_board(camera, board, clicks, picture)
        except ValueError as error:
            raise InputError(sources[CLICKS], f"the corners of camera {camera.name} {error}") from error
    if CARRIED in sources:
        return None
    if clip is None:
        raise InputError(sources[CLICKS], f"needs four corners for camera {camera.name}, which has no file in {FLOOR}/")
    raise InputError(clip.path, f"{not_found(board)}; if it is there, give its four outermost corners in {CLICKS}")
