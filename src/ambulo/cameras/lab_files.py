"""The XML calibrations of Qualisys (`.qca.txt`) and Vicon (`.xcp`), and those of Tsai's camera model."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from ambulo.cameras.entries import Entries, Entry, check_count
from ambulo.core.arrays import Floats

_QUALISYS_SUBPIXELS = 64
_OPENCV_FROM_QUALISYS = np.diag([1.0, -1, -1])  # its cameras look along -Z, with Y up
_LARGEST = 1e12  # no calibration holds a larger number, and products of smaller ones cannot overflow
_WORST_FIT = 0.25  # pixels


def qualisys_entries(root: Element) -> Entries:
    used = [
        camera
        for camera in root.iterfind("cameras/camera")
        if camera.get("active") != "0" and camera.get("calibrated") != "false"
    ]
    chosen = [camera for camera in used if "video" in camera.get("model", "").lower()] or used
    check_count(len(chosen))
    return [(_text(camera, "serial"), _qualisys(camera)) for camera in chosen]


def _qualisys(camera: Element) -> Entry:
    left, top, right, bottom = _numbers(_part(camera, "fov_video"), "left top right bottom")
    lens, pose = _part(camera, "intrinsic"), _part(camera, "transform")
    fx, fy, cx, cy = _numbers(lens, "focalLengthU focalLengthV centerPointU centerPointV") / _QUALISYS_SUBPIXELS
    terms = "radialDistortion1 radialDistortion2 tangentalDistortion1 tangentalDistortion2"  # as the files spell them
    if "radialDistortion3" in lens.attrib:
        terms += " radialDistortion3"
    rotation = _OPENCV_FROM_QUALISYS @ _numbers(pose, "r11 r12 r13 r21 r22 r23 r31 r32 r33").reshape(3, 3)
    return {
        "size": [right - left + 1, bottom - top + 1],
        "matrix": [[fx, 0, cx - left], [0, fy, cy - top], [0, 0, 1]],
        "distortions": _numbers(lens, terms).tolist(),
    } | _pose(rotation, -rotation @ _numbers(pose, "x y z"))


def vicon_entries(root: Element) -> Entries:
    used = [camera for camera in root.iterfind("Camera") if camera.find("KeyFrames/KeyFrame") is not None]
    chosen = [camera for camera in used if camera.get("ISDV", "0") != "0"] or used
    check_count(len(chosen))
    return [(_text(camera, "DEVICEID"), _vicon(camera)) for camera in chosen]


def _vicon(camera: Element) -> Entry:
    frame = _part(camera, "KeyFrames/KeyFrame")
    focal, cx, cy = _numbers(frame, "FOCAL_LENGTH PRINCIPAL_POINT", 3)
    width, height, aspect = _numbers(camera, "SENSOR_SIZE PIXEL_ASPECT_RATIO", 3)
    if "VICON_RADIAL2" in frame.attrib:
        kind, _, rest = _text(frame, "VICON_RADIAL2").partition(" ")
        if kind != "Vicon3Parameter":
            raise ValueError(f"has the lens type {kind[:40]!r}; of Vicon's, only Vicon3Parameter is known")
        terms = _numbers(Element(frame.tag, VICON_RADIAL2=rest), "VICON_RADIAL2", 5)[2:]  # after their centre
    else:
        terms = _numbers(frame, "VICON_RADIAL", 2)
    rotation = Rotation.from_quat(_numbers(frame, "ORIENTATION", 4)).as_matrix()
    lens = _undistorting_lens((width, height), (focal, _ratio(focal, aspect)), (cx, cy), terms, focal)
    return lens | _pose(rotation, -rotation @ _numbers(frame, "POSITION", 3))


def tsai_entries(root: Element, name: str) -> Entries:
    width, height, dpx, dpy = _numbers(_part(root, "Geometry"), "width height dpx dpy")
    focal, kappa, cx, cy, sx = _numbers(_part(root, "Intrinsic"), "focal kappa1 cx cy sx")
    pose = _numbers(_part(root, "Extrinsic"), "rx ry rz tx ty tz")
    lens = _undistorting_lens((width, height), (_ratio(focal * sx, dpx), _ratio(focal, dpy)), (cx, cy), [kappa], focal)
    return [(root.get("name") or name, lens | _pose(Rotation.from_euler("xyz", pose[:3]).as_matrix(), pose[3:]))]


def _pose(rotation: Floats, translation: Floats) -> Entry:
    return {"rotation": rotation.tolist(), "translation": translation.tolist(), "unit": 0.001}


def _undistorting_lens(
    size: Sequence[float], focals: Sequence[float], centre: Sequence[float], terms: Floats | list[float], focal: float
) -> Entry:
    """OpenCV's rational model, fitted to one that runs the other way: ideal = bent * (1 + k1 bent^2 + k2 bent^4...).

    `terms` are the k, for radii in the unit of `focal`.
    """
    if min(focals) < 1:
        raise ValueError(f"has focal lengths of {focals[0]:g} and {focals[1]:g} pixels")
    reach = np.hypot(*np.maximum(centre, np.subtract(size, centre)) / focals)
    bent = np.linspace(0, reach, 400)
    ideal = bent * np.polyval([*terms[::-1], 1], (bent * focal) ** 2)
    rising = np.cumprod(np.r_[True, np.diff(ideal) > 0]).astype(np.bool_) & (ideal < 10)
    bent, ideal = bent[rising], ideal[rising]
    for below in (0, 1, 2, 3):  # the fewest terms in the denominator that fit, as more could put a pole in the picture
        powers = ideal[:, None] ** [2, 4, 6]
        fitted = np.linalg.lstsq(np.c_[ideal[:, None] * powers, -bent[:, None] * powers[:, :below]], bent - ideal)[0]
        k = np.r_[fitted, np.zeros(3 - below)]
        if np.abs(ideal * (1 + powers @ k[:3]) / (1 + powers @ k[3:]) - bent).max() * max(focals) < _WORST_FIT:
            matrix = [[focals[0], 0, centre[0]], [0, focals[1], centre[1]], [0, 0, 1]]
            return {"size": list(size), "matrix": matrix, "distortions": [k[0], k[1], 0, 0, *k[2:]]}
    raise ValueError("has a distortion too strong for OpenCV's lens model to follow")


def _ratio(length: float, pixel: float) -> float:
    """0 for a pixel with no size, which is then refused as a focal length."""
    return length / pixel if pixel > 1 / _LARGEST else 0.0


def _part(element: Element, path: str) -> Element:
    if (found := element.find(path)) is None:
        raise ValueError(f"has a <{element.tag}> with no <{path}>")
    return found


def _text(element: Element, attribute: str) -> str:
    if not (text := element.get(attribute, "").strip()):
        raise ValueError(f"has a <{element.tag}> with no {attribute}")
    return text


def _numbers(element: Element, attributes: str, count: int | None = None) -> Floats:
    """The numbers in the attributes that `attributes` lists: one in each, or `count` in all."""
    names = attributes.split()
    words = [word.replace(",", ".") for name in names for word in _text(element, name).split()]
    try:
        numbers = np.array(words, np.float64)
    except ValueError:
        numbers = np.empty(0)
    if len(numbers) != (count or len(names)) or not np.all(np.abs(numbers) < _LARGEST):
        raise ValueError(f"needs {count or len(names)} finite numbers in {', '.join(names)} of <{element.tag}>")
    return numbers
