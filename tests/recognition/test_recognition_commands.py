"""From files to answers, through the command line."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ambulo.cli.app import app
from ambulo.core.errors import InputError
from ambulo.mocap import joints_table_text
from ambulo.pipeline.manifest import read_manifest

NAMES = ["Robert'); DROP TABLE walks;--", '<script>alert("x")</script>', "=1+1", "[red]Zoë, 李[/red]"]


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(arguments), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def write_manifest(*extra):
    rows = [
        (f"{n}{take}.csv", name, role) for n, name in enumerate(NAMES) for take, role in enumerate(("gallery", "probe"))
    ]
    with Path("manifest.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [("trial", "person", "role", "condition"), *((*row, "<i>coat</i>") for row in (*rows, *extra))]
        )


@pytest.fixture(scope="module")
def tables(sample):
    return {f"{n}{take}.csv": joints_table_text(sample(n, take).motion) for n in range(5) for take in range(2)}


@pytest.fixture(autouse=True)
def folder(tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in tables.items():
        Path(name).write_text(text)
    Path("short.csv").write_text("\n".join(Path("01.csv").read_text().splitlines()[:50]))
    write_manifest()


def test_enrol_identify_verify_and_forget_with_awkward_names():
    run("enroll", "g", "--manifest", "manifest.csv", "--consent", "Form <7>")
    listed = {
        each["person"]: [walk["consent"] for walk in each["walks"]] for each in lines(run("people", "g", "--json"))
    }
    assert listed == {name: ["Form <7>"] for name in NAMES}

    known, stranger, short = lines(run("identify", "g", "01.csv", "41.csv", "short.csv", "--json", status=1))
    assert (known["decision"], known["person"], known["candidates"][0]["person"]) == ("match", NAMES[0], NAMES[0])
    assert (stranger["decision"], stranger["person"], stranger["rate_basis"]) == ("no_match", None, "modelled")
    assert (short["decision"], short["person"]) == ("unusable", None)
    assert "short.csv" in short["reason"]

    text = run("verify", "g", "31.csv", "21.csv", "--person", NAMES[3]).stdout
    for expected in (f"31.csv: match, {NAMES[3]}", "21.csv: no_match", "modelled, not measured", "traits that agree"):
        assert expected in text

    assert str(Path("00.csv").resolve()) in run("forget", "g", "--person", NAMES[0]).stdout
    assert Path("00.csv").exists()
    assert lines(run("identify", "g", "01.csv", "--json"))[0]["decision"] == "no_match"


def test_forget_names_the_recording_behind_a_result_folder():
    run("analyze", "00.csv", "--out", "results")
    run("enroll", "g", "results/00", "--person", "ann", "--consent", "yes")
    listed = run("forget", "g", "--person", "ann").stdout.splitlines()[2:]
    assert [line.strip() for line in listed] == [str(Path(name).resolve()) for name in ("results/00", "00.csv")]


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_a_private_result_folder_stays_private_when_it_is_replaced():
    Path("results/00").mkdir(0o700, parents=True)
    for _ in range(2):
        assert run("analyze", "00.csv", "--out", "results").stdout == "results/00\n"
        assert Path("results/00").stat().st_mode & 0o777 == 0o700


def test_a_manifest_with_a_refusal_enrols_nobody():
    Path("manifest.csv").write_text("trial,person,consent\n00.csv,ann,yes\n10.csv,bob,no\n")
    assert "consent for bob is 'no'" in run("enroll", "g", "--manifest", "manifest.csv", status=2).stderr
    assert not Path("g").exists()


@pytest.mark.parametrize("name", ["report.html", "scores.csv", "evaluation.json"])
def test_evaluate_replaces_no_file_of_the_users(name):
    Path(name).write_text("mine")
    assert name in run("evaluate", "manifest.csv", "--out", ".", status=1).stderr
    assert Path(name).read_text() == "mine"


def test_evaluate_replaces_its_own_files_and_keeps_the_signatures_private():
    Path("manifest.csv").write_text("trial,person,role\n00.csv,ann,gallery\n01.csv,ann,probe\n")
    for rate in (0.01, 0.05):
        run("evaluate", "manifest.csv", "--out", "out", "--false-match-rate", str(rate))
        assert json.loads(Path("out/evaluation.json").read_text())["all"]["target_false_match_rate"] == rate
    assert os.name != "posix" or Path("out/signatures.csv").stat().st_mode & 0o777 == 0o600


def test_a_path_that_cannot_be_reached_gets_a_sentence():
    path = "x" * 300
    for command in (f"people {path}", f"enroll {path} 00.csv --person ann --consent yes"):
        assert f"{path}: " in run(*command.split(), status=1).stderr
    Path("manifest.csv").write_text(f"trial,person,role\n00.csv,ann,gallery\n01.csv,ann,probe\n{path},bob,probe\n")
    result = run("evaluate", "manifest.csv", "--out", "out", status=1)
    assert path in result.stderr
    assert "2 probes (1 of people with no walk in the gallery" in result.stdout


def test_a_renamed_copy_is_refused_and_the_other_walks_are_enrolled():
    shutil.copy("00.csv", "copy.csv")
    result = run("enroll", "g", "00.csv", "copy.csv", "01.csv", "--person", "ann", "--consent", "yes", status=1)
    assert "copy.csv: is already in g" in result.stderr
    assert run("people", "g").stdout.startswith("ann: 2 walks; consent: yes")


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("enroll g 00.csv --person ann", 2, "consent"),
        ("enroll g --manifest manifest.csv", 2, "consent"),
        ("enroll g short.csv --person ann --consent yes", 1, "short.csv"),
        ("enroll g 00.csv --person ann --consent yes --method tea-leaves", 2, "choose from"),
        ("identify g 00.csv", 1, "does not exist"),
        ("identify g 00.csv --false-match-rate 5", 2, "between 0 and 1"),
        ("evaluate manifest.csv --out g --protocol luck", 2, "choose from"),
    ],
)
def test_bad_use_is_explained_and_makes_nothing(command, status, cause):
    assert cause in run(*command.split(), status=status).stderr
    assert not Path("g").exists()


def test_evaluate_counts_a_missing_trial_as_a_miss_and_keeps_names_as_text():
    write_manifest(("gone.csv", NAMES[0], "probe"))
    assert "gone.csv: does not exist" in run("evaluate", "manifest.csv", "--out", "out", status=1).stderr
    figures = json.loads(Path("out/evaluation.json").read_text())
    assert list(figures) == ["all", "<i>coat</i>"]
    assert [figures["all"][key] for key in ("probes", "unusable_probes", "rank1")] == [5, 1, 0.8]
    assert set(figures["all"]["parts"]) == {"shape", "motion"}

    with Path("out/scores.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    guarded = [name.replace("=", "'=") for name in NAMES]
    for row, name in zip(rows, guarded, strict=False):
        assert row[1] == name == max(zip(map(float, row[3:]), header[3:], strict=True))[1]
    assert rows[-1][3:] == [""] * 4
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;coat" in page
    assert "<i>coat" not in page
    assert "<script>alert" not in page


@pytest.mark.parametrize("protocol", ["gallery-probe", "leave-one-out"])
def test_evaluate_refuses_a_recording_on_both_sides(protocol):
    Path("copy.csv").write_text(Path("00.csv").read_text().replace(",", ";"))
    write_manifest(("copy.csv", NAMES[0], "probe"))
    result = run("evaluate", "manifest.csv", "--out", "out", "--protocol", protocol, status=1)
    assert "00.csv and copy.csv are the same recording" in result.stderr
    assert not Path("out/evaluation.json").exists()


def test_a_trimmed_copy_is_neither_enrolled_nor_tested_against_its_original():
    header, *rows = Path("00.csv").read_text().splitlines()
    Path("cut.csv").write_text("\n".join([header, *rows[17:-23]]))
    for gallery, order in (("g", ("00.csv", "cut.csv")), ("h", ("cut.csv", "00.csv"))):
        result = run("enroll", gallery, "01.csv", *order, "--person", "ann", "--consent", "yes", status=1)
        assert f"{order[1]}: is already in {gallery}, enrolled for ann from {Path(order[0]).resolve()}" in result.stderr
    write_manifest(("cut.csv", NAMES[0], "probe"))
    assert "00.csv and cut.csv are the same recording" in run("evaluate", "manifest.csv", "--out", "o", status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffTrial;Person;Role\r\nwalks/a;007;Gallery\r\n;;\r\nwalks/b;007;PROBE\r\n",
        'Study 4,,,\n\nrole,notes,person,trial\ngallery,"late, again", 007 ,walks\\a\nprobe,,007,walks\\b\n,,,\n',
        '"trial"\t"person"\t"role"\t\n"walks/a"\t"007"\t"gallery"\t\n"walks/b"\t"007"\t"probe"',
    ],
)
def test_manifests_as_spreadsheets_save_them(text):
    Path("manifest.csv").write_bytes(text.encode())
    rows = [(row.trial, row.person, row.role) for row in read_manifest("manifest.csv")]
    assert rows == [(Path("walks/a"), "007", "gallery"), (Path("walks/b"), "007", "probe")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("trial,name\na,b", "no column named person"),
        ("trial,person\n", "no trials"),
        ("trial,person\na,b\nc,", "line 3: the person is empty"),
        ("trial,person\na,p7\nc,P7", "line 3: the ID 'P7' differs only by case"),
        ("trial,person,role\na,b,gallery\nc,d,test", "line 3: the role is 'test'"),
    ],
)
def test_a_faulty_manifest_is_explained(text, cause):
    Path("manifest.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_manifest("manifest.csv")
