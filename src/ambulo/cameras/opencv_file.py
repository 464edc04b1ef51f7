"""OpenCV's XML and YAML storage, with EasyMocap's pair of files. The writer chooses the keys, so many are known."""

import re
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import yaml

from ambulo.cameras.entries import LENS_TYPE_KEYS, Entries, Entry, OtherKindError, check_count, plain
from ambulo.cameras.number_files import projection_entry
from ambulo.core.limits import MAX_CALIBRATION_DEPTH

_TOO_DEEP = f"is nested more than {MAX_CALIBRATION_DEPTH} levels deep"
_SPELLINGS = {
    "matrix": "k m mtx cameramatrix intrinsic intrinsics intrinsicmatrix",
    "distortions": "d dist distortion distortions distcoeff distcoeffs distortioncoeffs distortioncoefficients",
    "rotation": "r rot rvec rvecs rotation rotationvector rotationmatrix",
    "translation": "t tvec tvecs translation translationvector",
    "width": "w width imagewidth",
    "height": "h height imageheight",
    "size": "size imagesize resolution",
    "fisheye": "fisheye fisheyemodel",
    "projection": "p matrix projection projectionmatrix",
}
_FIELDS = {key: field for field, keys in _SPELLINGS.items() for key in keys.split()}
_FIELDS |= {key: key for key in (*LENS_TYPE_KEYS, "xi")}


def xml_entries(root: Element, name: str) -> Entries:
    return _entries(_xml_value(root, 0), name)


def yaml_entries(text: str, name: str) -> Entries:
    text = re.sub(r"(?m)^[ \t]*%YAML.*", "", text)  # OpenCV's `%YAML:1.0` is not YAML
    try:
        _check_yaml(text)
        return _entries(yaml.load(text, yaml.BaseLoader), name)  # it builds only strings, lists and dictionaries
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise ValueError(f"is not valid YAML: {cause[:200]}") from error


def _check_yaml(text: str) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_CALIBRATION_DEPTH:
            raise ValueError(_TOO_DEEP)
        if isinstance(event, yaml.AliasEvent):
            raise OtherKindError("uses YAML aliases, which OpenCV does not write")


def _xml_value(element: Element, depth: int) -> Any:
    if depth > MAX_CALIBRATION_DEPTH:
        raise ValueError(_TOO_DEEP)
    if len(element):
        return {child.tag: _xml_value(child, depth + 1) for child in element}
    words = (element.text or "").replace('"', "").split()
    return words[0] if len(words) == 1 else words


def _entries(tree: object, name: str) -> Entries:
    found: dict[str, Entry] = {}
    if isinstance(tree, dict):
        _collect(tree, name, found)
    cameras = {own: entry for own, entry in found.items() if entry.keys() & {"matrix", "rotation", "projection"}}
    if not cameras:
        raise OtherKindError("holds no camera matrix, pose or projection matrix under a name that is known")
    check_count(len(cameras))
    return [(own, _finished(own, entry)) for own, entry in cameras.items()]


def _collect(tree: dict[str, Any], name: str, found: dict[str, Entry]) -> None:
    """A value belongs to the camera that its key names (`K_01`, `cam1_matrix`), or else to its section or file."""
    for key, value in tree.items():
        if isinstance(value, dict) and "data" not in value:
            _collect(value, name if plain(key) in _FIELDS or plain(key).startswith("extrinsic") else key, found)
            continue
        (head, _, after), (before, _, tail) = key.partition("_"), key.rpartition("_")
        readings = [(key, name)]
        if isinstance(value, dict) or head in ("H", "W"):
            readings += [(head, after), (tail, before)]
        for spelling, camera in readings:
            if field := _FIELDS.get(plain(spelling)):
                found.setdefault(camera, {})[field] = value["data"] if isinstance(value, dict) else value
                break


def _finished(name: str, entry: Entry) -> Entry:
    width, height = entry.pop("width", "-1"), entry.pop("height", "-1")
    if "-1" not in (width, height):  # EasyMocap's mark for a size that it does not know
        entry["size"] = [width, height]
    projection = entry.pop("projection", None)
    if projection is None or "matrix" in entry:
        return entry
    try:
        matrix = np.array(projection, np.float64).reshape(3, 4)
    except (TypeError, ValueError) as error:
        raise ValueError(f"camera {name} needs its projection matrix as 3 rows of 4 numbers") from error
    return projection_entry(matrix, name) | entry
