# The names that `import ambulo` offers, for type checkers and for lazy_loader. docs/python.md describes them.

from .body import JOINTS, Motion
from .core.errors import AmbuloError, InputError, UnusableWalkError
from .core.work import Work
from .gait import Gait, analyze_gait
from .gait.comparison import Comparison
from .mocap.reading import read_reference
from .mocap.virtual_markers import tracking_errors, virtual_markers
from .pipeline import (
    Outcome,
    SettingError,
    Settings,
    Walk,
    analyze,
    analyze_each,
    carve_hull,
    load_walk,
    load_walks,
)
from .pipeline.calibration import Calibration, calibrate, convert_calibration, print_board
from .pipeline.checking import CameraCheck, Check, check
from .pipeline.cluster import cluster
from .pipeline.comparison import compare
from .pipeline.demo import Demo, demo
from .pipeline.evaluation import evaluate
from .pipeline.exporting import export
from .pipeline.identity import Answer, enroll, enroll_manifest, forget, identify, load_gallery, people, verify
from .pipeline.measures import summarize
from .pipeline.visits import Visit, pool
from .studies.paper import study_paper
from .studies.thesis import study_thesis

__version__: str
__all__ = [
    "JOINTS",
    "AmbuloError",
    "Answer",
    "Calibration",
    "CameraCheck",
    "Check",
    "Comparison",
    "Demo",
    "Gait",
    "InputError",
    "Motion",
    "Outcome",
    "SettingError",
    "Settings",
    "UnusableWalkError",
    "Visit",
    "Walk",
    "Work",
    "analyze",
    "analyze_each",
    "analyze_gait",
    "calibrate",
    "carve_hull",
    "check",
    "cluster",
    "compare",
    "convert_calibration",
    "demo",
    "enroll",
    "enroll_manifest",
    "evaluate",
    "export",
    "forget",
    "identify",
    "load_gallery",
    "load_walk",
    "load_walks",
    "people",
    "pool",
    "print_board",
    "read_reference",
    "study_paper",
    "study_thesis",
    "summarize",
    "tracking_errors",
    "verify",
    "virtual_markers",
]
