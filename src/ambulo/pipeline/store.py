"""An output folder of results: which name each walk gets, and how it replaces its own earlier result."""

import os
import re
import shutil
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

from ambulo.core.errors import InputError
from ambulo.core.files import atomic_path, restore_folders
from ambulo.pipeline.batch import blaming
from ambulo.pipeline.origin import Origin, input_name
from ambulo.pipeline.record import Record, record_if_any
from ambulo.pipeline.users_files import keep_users_files


class ResultStore:
    """The result folders in `folder`, for the length of one run.

    A walk goes to `name`, or to `name-2`, `name-3`... where that holds anything but its own earlier result. Names that
    differ only by case count as one, because they are one on Windows and macOS. `inputs` are those of the run: no
    numbered name is made that one of them will want.
    """

    def __init__(self, folder: Path, inputs: Iterable[Path] = ()) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            restore_folders(folder)
            entries = sorted(entry.name for entry in folder.iterdir())
        except FileExistsError as error:
            raise InputError(folder, "is a file, and results need a folder") from error
        except OSError as error:
            raise InputError(folder, f"cannot be written: {error.strerror}") from error
        self.folder = folder
        self._absolute = folder.resolve()
        self._present = {_folded(name) for name in entries}
        self._wanted = {_folded(input_name(source)) for source in inputs}
        self._earlier: dict[str, list[tuple[str, Record]]] = defaultdict(list)  # by fingerprint
        self._by_path: dict[str, list[tuple[str, Record]]] = defaultdict(list)
        for name in entries:
            if record := record_if_any(self._absolute / name):
                self._earlier[record.origin.fingerprint].append((name, record))
                self._by_path[record.origin.path].append((name, record))
        self._written: dict[Path, str] = {}  # each input of this run -> its folder's name
        self._taken: set[str] = set()  # those names
        self._lock = threading.Lock()

    def earlier_results(self, origin: Origin) -> list[tuple[Path, Record]]:
        """The folders that earlier runs made from this recording, under any name."""
        return [(self.folder / name, record) for name, record in self._earlier.get(origin.fingerprint, ())]

    def results_of(self, source: Path) -> list[tuple[Path, Record]]:
        """The folders that earlier runs made, under its own name, from whatever then lay at `source`."""
        earlier = self._by_path.get(os.path.realpath(source), ())
        return [(self.folder / name, record) for name, record in earlier if _stems_from(name, input_name(source))]

    def save(self, source: Path, origin: Origin, files: Mapping[str, bytes]) -> Path:
        """Write `files` as the result of `source`, whole or not at all, and say where."""
        with self._lock, blaming(self.folder):
            name = self._written.get(source) or self._choose_name(input_name(source), origin)
            target, here = self._absolute / name, Path.cwd()
            with atomic_path(target) as draft:
                draft.mkdir()
                for file_name, content in files.items():
                    (draft / file_name).parent.mkdir(exist_ok=True)
                    (draft / file_name).write_bytes(content)
                if target.is_dir():
                    keep_users_files(target, draft, origin)
                    shutil.copymode(target, draft)  # a folder that was made private stays so
            if here.is_relative_to(target):
                os.chdir(here)  # the working folder was replaced, and relative paths would lead nowhere
            self._present.add(_folded(name))
            self._written[source] = name
            self._taken.add(name)
        return self.folder / name

    def _choose_name(self, wanted: str, origin: Origin) -> str:
        own = [
            (record.origin.path != origin.path, folder.name != wanted, folder.name)
            for folder, record in self.earlier_results(origin)
            if origin.same_input(record.origin) and _stems_from(folder.name, wanted) and folder.name not in self._taken
        ]
        if own:
            return min(own)[-1]
        if self._is_free(wanted):
            return wanted
        numbered = (f"{wanted}-{number}" for number in count(2))
        return next(name for name in numbered if _folded(name) not in self._wanted and self._is_free(name))

    def _is_free(self, name: str) -> bool:
        target = self._absolute / name
        if target.is_dir() and not target.is_symlink():
            return not any(target.iterdir())
        return _folded(name) not in self._present and not os.path.lexists(target)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _stems_from(folder_name: str, wanted: str) -> bool:
    return re.fullmatch(rf"{re.escape(_folded(wanted))}(-\d+)?", _folded(folder_name)) is not None
