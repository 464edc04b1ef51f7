"""Gather a rig from the files of another tool: one for all cameras, one for each, or lenses and poses apart."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

from ambulo.cameras import lab_files, number_files, opencv_file
from ambulo.cameras.camera import Camera, Rig
from ambulo.cameras.entries import Entries, Entry, OtherKindError, has_pose, to_camera
from ambulo.cameras.toml_file import calibration_file, toml_entries
from ambulo.core.errors import InputError
from ambulo.core.limits import MAX_CAMERAS

SizeOf = Callable[[str], tuple[int, int] | None]  # the picture size of the camera with a name, if it is known

_SUFFIXES = frozenset((".toml", ".xml", ".yml", ".yaml", ".xcp", ".qca", ".txt", ".cal", ".csv", ".p"))
_MOST_FILES = 4 * MAX_CAMERAS
_KIND_WORDS = re.compile(
    r"(?<![^\W_])(?:(?:in|ex)tr(?:i|insics?)?|config|calib(?:ration)?|params?|projection)(?![^\W_])", re.IGNORECASE
)
_OFF_CENTRE = 0.15  # of the picture; a lens's centre that lies further from its middle was measured at another size
_AT_ORIGIN = {"rotation": [0, 0, 0], "translation": [0, 0, 0]}


@dataclass(frozen=True, eq=False)
class Imported:
    rig: Rig  # sorted by name, in the files' own unit and world
    unit: float | None  # metres per unit where the format fixes it; `entries.NO_SCALE` where there may be no unit
    notes: tuple[str, ...]


def import_rig(sources: Sequence[Path], size_of: SizeOf) -> Imported:
    """The cameras in files, or folders of them. `size_of` is asked about those whose picture size is not stored."""
    found, files, notes = _gather(sources)
    placed = {name: entry for name, entry in found.items() if has_pose(entry)}
    if not placed:
        raise InputError(sources[0], "holds lenses but no poses; give the files that hold the poses too")
    if bare := [name for name in found if name not in placed]:
        notes.append(f"These cameras have a lens but no pose, and are left out: {', '.join(bare)}.")
    rig = tuple(_camera(name, entry, files[name], size_of) for name, entry in placed.items())
    units = {entry.get("unit") for entry in placed.values()}
    if len(units) > 1:
        raise InputError(sources[0], "mixes the files of several tools, whose worlds differ; give those of one")
    return Imported(rig, units.pop(), tuple(notes))


def import_lenses(sources: Sequence[Path], size_of: SizeOf) -> Rig:
    """The same for lenses alone: every camera stands at the origin."""
    found, files, _ = _gather(sources)
    return tuple(_camera(name, entry | _AT_ORIGIN, files[name], size_of) for name, entry in found.items())


def scaled(rig: Rig, factor: float) -> Rig:
    return tuple(replace(camera, translation=camera.translation * factor) for camera in rig)


def parse_entries(text: str, path: Path) -> Entries:
    """What the text of the file at `path` says. XML is known by its root, and other formats by their suffix."""
    suffix = path.suffix.lower()
    name = _KIND_WORDS.sub("", path.stem).strip("_-. ") or path.absolute().parent.name
    if not text.strip():
        raise ValueError("is empty")
    if text.lstrip().startswith("<") or suffix in (".xml", ".xcp", ".qca"):
        return _xml_entries(text.lstrip(), name)
    if suffix == ".toml":
        return toml_entries(text)
    if suffix in (".yml", ".yaml"):
        return opencv_file.yaml_entries(text, name)
    return (number_files.humaneva_entries if suffix == ".cal" else number_files.matrix_entries)(text, name)


def _xml_entries(text: str, name: str) -> Entries:
    if "<!ENTITY" in text:
        raise OtherKindError("declares XML entities, which no calibration does")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError(f"is cut short, or is not valid XML: {error}") from error
    match root.tag:
        case "opencv_storage":
            return opencv_file.xml_entries(root, name)
        case "calibration":
            return lab_files.qualisys_entries(root)
        case "Cameras":
            return lab_files.vicon_entries(root)
        case "Camera":
            return lab_files.tsai_entries(root, name)
    raise OtherKindError(f"is XML with the root <{root.tag[:40]}>, and not a calibration of a kind that is known")


def _gather(sources: Sequence[Path]) -> tuple[dict[str, Entry], dict[str, list[Path]], list[str]]:
    """Each camera's entry, sorted by name, the files that it comes from, and notes."""
    found: dict[str, Entry] = {}
    files: dict[str, list[Path]] = {}
    notes: list[str] = []
    for path, entries in _read(sources, notes):
        for name, entry in entries:
            if found.setdefault(name, {}).keys() & entry.keys() & {"matrix", "rotation"}:
                raise InputError(path, f"describes camera {name}, and so does {files[name][0]}; give only one of them")
            found[name] |= entry
            files.setdefault(name, []).append(path)
        if len(found) > MAX_CAMERAS:
            raise InputError(path, f"brings the cameras to more than the {MAX_CAMERAS} that a calibration may have")
    if not found:
        raise InputError(sources[0], "holds no calibration file of a kind that is known")
    return dict(sorted(found.items())), files, notes


def _read(sources: Sequence[Path], notes: list[str]) -> Iterator[tuple[Path, Entries]]:
    for source in sources:
        for path in _files_in(source) if source.is_dir() else [source]:
            with calibration_file(path) as text:
                try:
                    entries = parse_entries(text, path)
                except OtherKindError as error:
                    if path == source:
                        raise
                    notes.append(f"{path.name} is passed over: it {error}.")
                    continue
            yield path, entries


def _files_in(folder: Path) -> list[Path]:
    """The files that could be calibrations: in the folder, or else in the folders just inside it."""
    for pattern in ("[!.]*", "[!.]*/[!.]*"):
        files = sorted(path for path in folder.glob(pattern) if path.suffix.lower() in _SUFFIXES and path.is_file())
        if len(files) > _MOST_FILES:
            raise InputError(folder, f"holds more than {_MOST_FILES} files; name those of the calibration")
        if files:
            break
    return files


def _camera(name: str, entry: Entry, files: list[Path], size_of: SizeOf) -> Camera:
    if "matrix" not in entry:
        raise InputError(files[0], f"has no camera matrix for camera {name}; give the file of the lenses too")
    size = entry.get("size") or size_of(name)
    if size is None:
        raise InputError(files[0], f"stores no picture size for camera {name}; state it with --size, as in 1920x1080")
    try:
        camera = to_camera(name, entry | {"size": size})
    except ValueError as error:
        raise InputError(" and ".join(map(str, files)), str(error)) from error
    x, y = camera.matrix[:2, 2]
    if "size" not in entry and max(abs(x / size[0] - 0.5), abs(y / size[1] - 0.5)) > _OFF_CENTRE:
        cause = f"puts the centre of camera {name} at ({x:.0f}, {y:.0f}), so it was not made at {size[0]}x{size[1]}"
        raise InputError(files[0], f"{cause}; state the size at which it was calibrated with --size")
    return camera
