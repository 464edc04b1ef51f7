"""`result.json`, which marks a folder as a result and says where it came from and which files are ambulo's."""

import hashlib
import json
from dataclasses import asdict, dataclass
from itertools import count, takewhile
from pathlib import Path

from ambulo import __version__
from ambulo.core.errors import InputError
from ambulo.pipeline.origin import Origin, file_digest
from ambulo.pipeline.settings import Settings

FORMAT_VERSION = 1
RECORD_FILE = "result.json"
MOTION_FILE = "motion.npz"
SUMMARY_FILE = "summary.json"
_FORMAT = "ambulo result"


@dataclass(frozen=True)
class Record:
    release: str  # of ambulo, that made the motion
    origin: Origin
    settings: Settings
    files: dict[str, str]  # the name and SHA-256 of each other file that ambulo wrote
    corrected: tuple[str, ...] = ()  # those of them that hold corrections by the user

    def stands_for(self, origin: Origin, settings: Settings) -> bool:
        """Whether analysing that recording now, with those settings, would give the same motion again."""
        return origin.same_content(self.origin) and (self.settings, self.release) == (settings, __version__)

    def is_intact(self, folder: Path, name: str) -> bool:
        """Whether `folder` holds the file of this name just as ambulo wrote it."""
        return name in self.files and (folder / name).is_file() and file_digest(folder / name) == self.files[name]

    def is_whole(self, folder: Path) -> bool:
        return all(self.is_intact(folder, name) for name in self.files)

    @property
    def walkers(self) -> list[str]:
        """The folders of the walkers, where there are several."""
        return list(takewhile(lambda name: f"{name}/{RECORD_FILE}" in self.files, map(walker_name, count(1))))


def is_result_folder(path: Path) -> bool:
    """Whether `path` is meant as a result folder. A damaged one is too, so that it gets the right message."""
    record, motion, summary = ((path / name).is_file() for name in (RECORD_FILE, MOTION_FILE, SUMMARY_FILE))
    return record + motion + summary + (path / walker_name(1) / RECORD_FILE).is_file() >= 2


def walker_name(number: int) -> str:
    """The folder, inside a result folder, of one of several walkers."""
    return f"walker_{number}"


def with_record(
    files: dict[str, bytes],
    origin: Origin,
    settings: Settings,
    release: str = __version__,
    corrected: tuple[str, ...] = (),
) -> dict[str, bytes]:
    """A result's files, and the record of them."""
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    fields = {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        **asdict(Record(release, origin, settings, digests, corrected)),
    }
    return files | {RECORD_FILE: f"{json.dumps(fields, indent=2)}\n".encode()}


def read_record(folder: Path) -> Record:
    try:
        fields = json.loads((folder / RECORD_FILE).read_bytes())
        if fields["format"] != _FORMAT:
            raise ValueError("another program's file")
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(
                folder,
                f"was written by a newer ambulo (format {fields['format_version']}, and this one reads up to "
                f"{FORMAT_VERSION}); upgrade ambulo to read it",
            )
        origin, settings = Origin(**fields["origin"]), Settings(**fields["settings"])
        record = Record(fields["release"], origin, settings, dict(fields["files"]), tuple(fields.get("corrected", ())))
        if not all(isinstance(text, str) for text in (record.release, *fields["origin"].values())):
            raise TypeError("a number where text belongs")
    except FileNotFoundError as error:
        raise damaged(folder, f"{RECORD_FILE} is missing") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(folder, f"{RECORD_FILE} is not as ambulo wrote it") from error
    return record


def record_if_any(folder: Path) -> Record | None:
    try:
        return read_record(folder)
    except (InputError, OSError):
        return None


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(folder, f"is a damaged result folder: {cause}; analyse its recording again")
