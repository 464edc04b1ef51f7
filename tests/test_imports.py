"""Imports run one way, and the package depends on exactly what it imports."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "src" / "ambulo"

# What each package may import besides `core`. Those from `views` on may import all that is listed before them.
MAY_IMPORT = {
    "core": set(),
    "cameras": set(),
    "body": set(),
    "footage": {"cameras"},
    "hull": {"cameras", "footage"},
    "calibration": {"cameras", "footage", "hull"},
    "tracking": {"cameras", "body", "footage", "hull"},
    "gait": {"body"},
    "mocap": {"body"},
    "recognition": {"body", "hull", "gait"},
    "simulation": {"cameras", "body", "footage"},
}
for upper in ("views", "pipeline", "studies", "cli"):
    MAY_IMPORT[upper] = set(MAY_IMPORT)


def imported_names(folder):
    """The full name of everything that the files in `folder` import, in functions too, and the file that does."""
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((alias.name, path) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                yield from ((f"{node.module}.{alias.name}", path) for alias in node.names)


def test_every_package_has_its_place():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} == set(MAY_IMPORT)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    allowed = {"core", "__version__", package, *MAY_IMPORT[package]}
    wrong = [
        f"{path.relative_to(SOURCE)} imports {name}"
        for name, path in imported_names(SOURCE / package)
        if name == "ambulo" or (name.startswith("ambulo.") and name.split(".")[1] not in allowed)
    ]
    assert not wrong


def test_dependencies_are_what_the_code_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = project["dependencies"] + project["optional-dependencies"]["cluster"]
    modules = {name.split(".")[0] for name, _ in imported_names(SOURCE)} - sys.stdlib_module_names - {"ambulo"}
    providers = packages_distributions()
    needed = {providers[module][0].lower().replace("_", "-") for module in modules}
    assert needed == {re.match(r"[\w-]+", requirement)[0] for requirement in declared}


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import ambulo, ambulo.cli.app", {"numpy", "pydantic", "jinja2"}),
        ("from ambulo import analyze", {"numba", "cv2", "av", "h5py", "scipy"}),  # marker files need none of them
        ("import ambulo.tracking, ambulo.calibration.mending", {"scipy.optimize", "scipy.spatial", "scipy.special"}),
    ],
)
def test_slow_libraries_are_imported_late(code, unwanted):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not unwanted & set(loaded)
