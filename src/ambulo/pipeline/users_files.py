"""When a result is made again, whatever the user added to its folder or edited in it is kept."""

import os
import shutil
from itertools import count
from pathlib import Path

from ambulo.core.errors import InputError
from ambulo.pipeline.origin import Origin
from ambulo.pipeline.record import RECORD_FILE, Record, read_record, record_if_any


def keep_users_files(old: Path, draft: Path, origin: Origin) -> None:
    """Copy to `draft` all in `old` that ambulo did not write. An edited `events.csv` becomes `events.edited.csv`."""
    record = record_if_any(old)
    if any(old.iterdir()) and not (record and origin.same_input(record.origin)):
        raise InputError(old, "was taken by another run in the meantime; analyse this input again")
    _carry_over(old, draft, record)


def _carry_over(old: Path, draft: Path, record: Record | None) -> None:
    # A walker's folder that the new result lacks is kept whole.
    walkers = [name for name in (record.walkers if record else ()) if (old / name).is_dir() and (draft / name).is_dir()]
    for name in walkers:
        _carry_over(old / name, draft / name, record_if_any(old / name))
    # Corrections by hand that the new result does not carry on are the user's, although ambulo wrote them last.
    dropped = set(record.corrected) - set(read_record(draft).corrected) if record and record.corrected else set()
    theirs = [
        entry
        for entry in old.iterdir()
        if entry.name not in (RECORD_FILE, *walkers)
        and (entry.name in dropped or not (record and record.is_intact(old, entry.name)))
    ]
    for entry in sorted(theirs, key=lambda entry: (draft / entry.name).exists()):  # those that keep their names first
        tags = (".edited" if number == 1 else f".edited-{number}" for number in count(1))
        kept = draft / entry.name
        while os.path.lexists(kept):
            kept = draft / f"{entry.stem}{next(tags)}{entry.suffix}"
        if entry.is_dir() and not entry.is_symlink():
            shutil.copytree(entry, kept, symlinks=True)
        else:
            shutil.copy2(entry, kept, follow_symlinks=False)
