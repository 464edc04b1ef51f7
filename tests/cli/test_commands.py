"""The command's contract: exit status, what goes to which stream, and bad input. These tests need no video."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import ambulo
from ambulo.cli.app import app
from ambulo.mocap import joints_table_text
from ambulo.recognition import MATCHERS
from ambulo.simulation import Walk, make_person
from ambulo.tracking import TRACKERS

COMMAND = (sys.executable, "-m", "ambulo")
DOCS = Path(__file__).resolve().parents[2] / "docs"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def tables():
    return [joints_table_text(Walk(make_person(seed)).motion) for seed in range(2)]


@pytest.fixture(autouse=True)
def folder(tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("walk.csv").write_text(tables[0])


def test_bad_inputs_are_named_and_the_others_are_done(tables):
    header, first_row = tables[0].splitlines()[:2]
    pose = first_row.split(",", 1)[1]
    Path("still.csv").write_text("\n".join([header, *(f"{frame / 50},{pose}" for frame in range(150))]))
    Path("empty.c3d").touch()
    Path("clip.mp4").touch()
    Path("session/visit/videos").mkdir(parents=True)
    causes = {
        "[red]lost[/red]": "does not exist",
        "x" * 300: "cannot be read",
        "still.csv": "walk",
        "empty.c3d": "C3D",
        "clip.mp4": "name the trial folder",
        "session": "name the trials inside it",
        "session/visit": "calibration.toml",
    }
    result = run("analyze", *causes, "walk.csv", "--out", "out")
    assert (result.exit_code, result.stdout.splitlines()) == (1, [str(Path("out/walk"))])
    errors = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
    for line, (name, cause) in zip(errors, causes.items(), strict=True):
        assert line.startswith(f"error: {Path(name)}")
        assert cause in line
    assert sorted(path.name for path in Path("out").iterdir()) == ["index.html", "trials.csv", "walk"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("analyze walk.csv", "--out"),
        ("analyze --out out", "INPUT"),
        ("analyze walk.csv --out out --jobs 0", "--jobs"),
        ("analyze walk.csv --out out --tracker magic", "contour"),
        ("analyze walk.csv --out out --unit furlong", "m, cm, mm"),
        ("analyze walk.csv --out out --rate nan", "rate"),
        ("analyze walk.csv --out out --stature 175", "metres"),
        ("hull trial --out walk.csv", ".h5"),
        ("hull trial --out hull.h5 --voxel-size 20", "metres"),
        ("stroll", "stroll"),
    ],
)
def test_wrong_usage_is_status_2_and_writes_nothing(arguments, cause):
    result = run(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert [path.name for path in Path().iterdir()] == ["walk.csv"]


@pytest.mark.parametrize("command", [("analyze", "walk.csv"), ("demo",)])
def test_an_output_folder_that_is_a_file_is_refused(command, tables):
    result = run(*command, "--out", "walk.csv")
    assert result.exit_code == 1
    assert "error: walk.csv" in result.stderr
    assert Path("walk.csv").read_text() == tables[0]


def test_a_namesake_is_told_where_it_went(tables):
    Path("other").mkdir()
    Path("other/Walk.csv").write_text(tables[1])
    result = run("analyze", "walk.csv", "other/Walk.csv", "--out", "out/")
    assert (result.exit_code, result.stdout.split()) == (0, [str(Path("out/walk")), str(Path("out/Walk-2"))])
    assert "Walk-2" in result.stderr


def test_names_in_any_script_work_on_an_ascii_terminal():
    name = "chód <b>歩 & 'x'"
    Path("walk.csv").rename(f"{name}.csv")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*COMMAND, "analyze", f"{name}.csv", "--out", "out"], env=environment, capture_output=True)
    assert (done.returncode, b"error" in done.stderr.lower()) == (0, False)
    assert "chód &lt;b&gt;歩" in Path("out", name, "report.html").read_text(encoding="utf-8")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_leaves_only_whole_results(tables):
    names = [f"walk{number}.csv" for number in range(200)]
    for name in names:
        Path(name).symlink_to("walk.csv")
    with subprocess.Popen(
        [*COMMAND, "analyze", *names, "--out", "out"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert 1 <= len(results := list(Path("out").iterdir())) < len(names)
    assert all(ambulo.load_walk(result).gait.strides for result in results)


def test_the_manual_names_every_command_option_and_call():
    manual = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    for name, command in typer.main.get_command(app).commands.items():
        assert f"ambulo {name}" in (DOCS / "commands.md").read_text(encoding="utf-8")
        options = {flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")}
        assert options <= set(re.findall(r"--[\w-]+", manual))
    calls = (DOCS / "python.md").read_text(encoding="utf-8")
    assert not [name for name in ambulo.__all__ if not re.search(rf"`{name}\b", calls)]


def test_the_help_lists_every_tracker_and_matcher():
    options = {each.name: each.help for each in typer.main.get_command(app).commands["evaluate"].params}
    assert set(TRACKERS) <= set(re.findall(r"[\w-]+", options["tracker"]))
    assert set(MATCHERS) <= set(re.findall(r"[\w-]+", options["method"]))
