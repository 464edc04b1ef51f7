"""Manifests: CSV files that say whose each trial is."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ambulo.core.errors import AmbuloError, InputError
from ambulo.core.tables import read_table
from ambulo.core.work import Work
from ambulo.pipeline.batch import AnyPath, Outcome, run_batch
from ambulo.recognition.labels import clean_text, differs_by_case

Value = TypeVar("Value")

_REQUIRED = ("trial", "person")
_OPTIONAL = ("role", "condition", "group", "consent", "reference")
_ROLES = ("gallery", "probe")


@dataclass(frozen=True)
class ManifestRow:
    """A cell that is blank, or whose column is absent, is an empty string."""

    name: str  # the trial, as the manifest spells it
    trial: Path
    person: str
    role: str  # "gallery" or "probe" in every row, or in none
    condition: str
    group: str
    consent: str
    reference: Path | None = None  # a marker file or joints table of the same walk


def read_manifest(path: AnyPath) -> list[ManifestRow]:
    """Read a manifest, whose paths are relative to it. Whether its trials exist is left to whoever loads them."""
    path = Path(path)
    table = read_table(path, _REQUIRED)
    if not len(table):
        raise InputError(path, "lists no trials")
    columns = [table.texts(name) if name in table.columns else [""] * len(table) for name in _REQUIRED + _OPTIONAL]
    has_roles = any(columns[len(_REQUIRED)])
    rows, spellings = [], dict[str, str]()
    for line, (trial, person, role, condition, group, consent, reference) in zip(
        table.line_numbers, zip(*columns, strict=True), strict=True
    ):
        try:
            if has_roles and role.casefold() not in _ROLES:
                raise AmbuloError(f"the role is {role!r}; write gallery or probe in every row, or in none")
            clean_text(trial, "the trial")
            source, person = _resolve(path.parent, trial), clean_text(person, "the person")
            if (first := spellings.setdefault(person.casefold(), person)) != person:
                raise AmbuloError(differs_by_case(person, first))
        except AmbuloError as error:
            raise InputError(path, f"line {line}: {error}") from error
        file = _resolve(path.parent, reference) if reference else None
        rows.append(ManifestRow(trial, source, person, role.casefold(), condition, group, consent, file))
    return rows


def run_rows(task: Callable[[Path, Work], Value], rows: Sequence[ManifestRow], work: Work) -> list[Outcome[Value]]:
    """An outcome for each row. A trial that is listed twice is worked on once."""
    with closing(run_batch(task, dict.fromkeys(row.trial for row in rows), work, "Trials")) as outcomes:
        by_trial = {outcome.source: outcome for outcome in outcomes}
    return [by_trial[row.trial] for row in rows]


def nothing_usable(manifest: Path, first_cause: object) -> InputError:
    return InputError(manifest, f"lists no trial that can be used; the first says: {first_cause}")


def _resolve(folder: Path, trial: str) -> Path:
    """A manifest that was written on Windows has backslashes between folders."""
    return folder / (trial if os.path.lexists(folder / trial) else trial.replace("\\", "/"))
