"""Lens models, rigs and calibration files."""

from ambulo.cameras.camera import Camera, Rig, camera_matrix
from ambulo.cameras.toml_file import calibration_text, parse_calibration, read_calibration

__all__ = ["Camera", "Rig", "calibration_text", "camera_matrix", "parse_calibration", "read_calibration"]
