"""The gallery file: consent, privacy, erasure, and survival of kills, rivals and damage."""

import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ambulo.core.errors import AmbuloError, InputError, UnusableWalkError
from ambulo.gait import analyze_gait
from ambulo.recognition import Gallery, PldaMatcher, Sample

PLDA = PldaMatcher()
SCRIPT = """
import os, sys
from pathlib import Path
from ambulo.recognition import Gallery, PldaMatcher, Sample

path, ending, *files = sys.argv[1:]
with Gallery(path, create=True) as gallery:
    if ending == "killed":
        gallery._database.execute("PRAGMA cache_size = 1")  # so that half of the write reaches the file
        gallery._keep = lambda *_: os._exit(9)
    for file in map(Path, files):
        sample = Sample.from_bytes(file.read_bytes())
        gallery.add(file.name, "yes", sample, PldaMatcher(), source=file, fingerprint=file.name)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.sqlite"


@pytest.fixture
def add(path, sample):
    def enrol(name, person, occasion=0, consent="yes"):
        with Gallery(path, create=True) as gallery:
            source, fingerprint = Path(f"walks/{name}"), f"digest-{person}-{occasion}"
            gallery.add(name, consent, sample(person, occasion), PLDA, source=source, fingerprint=fingerprint)

    return enrol


@pytest.fixture
def start(path, sample, tmp_path):
    """Enrol some people from a process of its own."""

    def process(people, ending="finished"):
        for person in people:
            (tmp_path / f"p{person}").write_bytes(sample(person).to_bytes())
        return subprocess.Popen([sys.executable, "-c", SCRIPT, path, ending, *(tmp_path / f"p{n}" for n in people)])

    return process


def contents(path, matcher=PLDA):
    with Gallery(path) as gallery:
        signatures, people = gallery.signatures(matcher)
    return people, [each.rows.tolist() for each in signatures]


def sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


@pytest.mark.parametrize("consent", ["", " \t\n", "\N{NO-BREAK SPACE}"])
def test_nobody_is_enrolled_without_consent(path, add, consent):
    with pytest.raises(AmbuloError, match="consent is empty"):
        add("ann", 0, consent=consent)
    assert contents(path) == ([], [])


@pytest.mark.parametrize("consent", ["No", "FALSE", "n/a", "-", "0", "Withdrawn.", "\N{ZERO WIDTH SPACE}"])
def test_a_refusal_is_no_consent(path, add, consent):
    with pytest.raises(AmbuloError, match="records no agreement"):
        add("ann", 0, consent=consent)
    add("bob", 1, consent="No. 12, signed")
    assert contents(path)[0] == ["bob"]


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
@pytest.mark.parametrize("touched", [False, True])
def test_only_the_owner_can_read_it(path, add, touched):
    if touched:
        path.touch(0o644)
    add("ann", 0)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(path.parent.iterdir()) == [path]
    path.chmod(0o644)  # as a copy may be
    add("bob", 1)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_recording_is_held_once_whatever_its_name_or_world(path, add, sample):
    add("ann", 0)
    moved = replace(sample(0), motion=replace(sample(0).motion, positions=(sample(0).motion.positions + 2).round(4)))
    with Gallery(path) as gallery:
        for walk, fingerprint in ((sample(1), "digest-0-0"), (moved, "another digest")):
            with pytest.raises(InputError, match=r"renamed: is already in .* for ann"):
                gallery.add("bob", "yes", walk, PLDA, source=Path("renamed"), fingerprint=fingerprint)
    add("ann", 0, 1)
    assert contents(path)[0] == ["ann", "ann"]


def test_an_id_that_differs_only_by_case_is_refused(path, add):
    add("ann", 0)
    with pytest.raises(InputError, match="'Ann' differs only by case from 'ann'"):
        add("Ann", 0, 1)
    assert contents(path)[0] == ["ann"]


def test_forget_leaves_no_byte_and_nothing_learned(path, add, signature):
    for person in range(12):
        add(f"other{person}", person)
        if person % 4 == 1:
            add("Zebedee", 20, person, consent="signed at Xanadu")
    query = "SELECT archive, numbers, trace FROM samples JOIN signatures USING (walk) JOIN walks ON id = walk WHERE "
    theirs, others = (sum(sql(path, f"{query} person {test} 'Zebedee'"), ()) for test in ("=", "!="))
    pieces = [blob[start : start + 32] for blob in theirs for start in range(0, len(blob) - 32, 500)]
    secrets = [b"Zebedee", b"Xanadu", b"digest-20", *(each for each in pieces if each not in b"".join(others))]
    assert np.mean([secret in path.read_bytes() for secret in secrets]) > 0.9  # some straddle two pages

    with Gallery(path) as gallery:
        assert [walk.source for walk in gallery.forget("Zebedee").walks] == [str(Path("walks/Zebedee"))] * 3
        left = b"".join(file.read_bytes() for file in path.parent.iterdir())
        with pytest.raises(InputError, match="holds nobody with the ID 'Zebedee'"):
            gallery.forget("Zebedee")
    assert [secret for secret in secrets if secret in left] == []
    assert contents(path) == ([f"other{n}" for n in range(12)], [signature(n).rows.tolist() for n in range(12)])


def test_a_kill_in_the_middle_of_a_write_loses_nothing(path, add, start):
    add("ann", 0)
    before, untouched = contents(path), path.read_bytes()
    assert start([1], "killed").wait() == 9
    assert path.read_bytes() != untouched
    assert contents(path) == before
    add("bob", 1)
    assert contents(path)[0] == ["ann", "bob"]


def test_several_processes_make_and_fill_one_gallery(path, start):
    processes = [start(range(first, first + 6)) for first in (0, 6)]
    assert [process.wait() for process in processes] == [0, 0]
    assert sorted(contents(path)[0]) == sorted(f"p{person}" for person in range(12))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:30_000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\7")), "damaged"),
        (lambda path: path.write_text("trial,person\n" * 50), "not an ambulo gallery"),
        (lambda path: sql(path, "PRAGMA application_id = 7"), "another program's"),
        (lambda path: sql(path, "PRAGMA user_version = 99"), "newer ambulo"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_refused_and_unchanged(path, add, spoil, cause):
    add("ann", 0)
    spoil(path)
    before = path.read_bytes()
    for use in (lambda: add("bob", 1), lambda: contents(path)):
        with pytest.raises(InputError, match=f"{path.name}: .*{cause}"):
            use()
    assert path.read_bytes() == before


@pytest.mark.parametrize("change", ["version = 0", "numbers = zeroblob(length(numbers))"])
def test_old_or_spoilt_signatures_are_made_again_from_the_walks(path, add, signature, change):
    add("ann", 0)
    sql(path, f"UPDATE signatures SET {change}")
    np.testing.assert_allclose(contents(path)[1][0], signature(0).rows, atol=1e-4)
    sql(path, f"UPDATE signatures SET {change}")
    sql(path, "UPDATE samples SET archive = zeroblob(100)")
    with pytest.raises(InputError, match="damaged"):
        contents(path)


def test_a_renewed_signature_keeps_the_corrections_made_by_hand(path, sample, signature):
    motion, gait = sample(0).motion, sample(0).gait
    events = [event._replace(time=event.time - 0.04 * (event.kind == "foot_off")) for event in gait.events]
    excluded = [(stride.side, stride.start + 0.1) for stride in gait.strides[1:]]
    corrected = Sample(motion, analyze_gait(motion, events=events, excluded=excluded))
    with Gallery(path, create=True) as gallery:
        gallery.add("ann", "yes", corrected, PLDA, source=Path("walk"), fingerprint="digest")
    (enrolled,) = contents(path)[1]
    assert len(enrolled) == 1 < len(signature(0).rows)
    sql(path, "UPDATE signatures SET version = 0")
    np.testing.assert_allclose(contents(path)[1][0], enrolled, atol=1e-4)


def test_a_walk_with_every_stride_excluded_is_unusable(sample):
    motion, strides = sample(0).motion, sample(0).gait.strides
    gait = analyze_gait(motion, excluded=[(stride.side, stride.start) for stride in strides])
    with pytest.raises(UnusableWalkError, match="every stride excluded"):
        PLDA.describe(Sample(motion, gait))


def test_another_method_works_on_walks_that_are_enrolled_already(path, add, nearest, sample):
    add("ann", 0)
    assert contents(path, nearest) == (["ann"], [nearest.describe(sample(0)).rows.tolist()])
