"""The exports that need the recording itself: hull meshes, and the fitted body over the video."""

from collections.abc import Iterator
from pathlib import Path

from ambulo.core.errors import InputError, UnusableWalkError
from ambulo.core.files import write_files
from ambulo.core.work import Work
from ambulo.pipeline.inputs import find_origin, is_footage, load_walks, read_voxels
from ambulo.pipeline.native import native_code
from ambulo.pipeline.record import is_result_folder, read_record
from ambulo.pipeline.settings import Settings
from ambulo.pipeline.trials import read_trial
from ambulo.views.ply import PLY_START, ply_content

_TRIAL_PARTS = ("videos", "masks", "background")


def export_film(source: Path, out: Path, settings: Settings, work: Work) -> list[Path]:
    """Every camera, with every walker of `source` drawn over it."""
    from ambulo.footage import is_trial_folder
    from ambulo.views.film import write_film

    recording, settings = _recording(source, settings)
    if not is_trial_folder(recording):
        raise InputError(source, "has no video to draw on; name a trial folder, or the result of one")
    if out.resolve().parent.parent == recording.resolve() and out.parent.name.lower() in _TRIAL_PARTS:
        raise InputError(out, "would lie among the trial's recordings; choose another folder")
    motions = [walk.motion for walk in load_walks(source, settings, work)]
    with native_code():
        mended = read_trial(recording, settings, work)
        write_film(out, mended.trial, mended.footage.rig, mended.footage.times, motions, work)
    return [out]


def export_hulls(source: Path, out: Path, settings: Settings, work: Work) -> list[Path]:
    """The middle frame as `out`, and every frame that is not empty in a folder beside it."""
    recording, settings = _recording(source, settings)
    if not is_footage(recording):
        raise InputError(source, "has no hull; name a trial folder, a voxel sequence, or the result of either")
    with native_code():
        sequence = read_voxels(recording, settings, work)
    frames = [frame for frame, runs in enumerate(sequence.runs) if len(runs)]
    if not frames:
        raise UnusableWalkError("has no voxel in any frame")
    folder = out.with_name(f"{out.stem}_frames")
    paths = {out: frames[len(frames) // 2]} | {folder / f"{frame + 1:06}.ply": frame for frame in frames}
    earlier = {path: _is_our_mesh(path) for path in folder.glob("*.ply")}
    if theirs := [path for path in paths if not earlier.get(path, True)]:
        raise InputError(theirs[0], "is not a mesh that ambulo wrote, and would be replaced; choose another name")

    def meshes() -> Iterator[tuple[Path, bytes]]:
        for done, (path, frame) in enumerate(paths.items(), start=1):
            yield path, ply_content(sequence.points(frame), sequence.voxel_size, float(sequence.times[frame]))
            work.progress("Meshes", done, len(paths))

    written = write_files(meshes())
    for path, is_ours in earlier.items():
        if is_ours and path not in paths and path.stem.isdigit():
            path.unlink()  # a frame of a longer export would pass for one of this
    return written


def _recording(source: Path, settings: Settings) -> tuple[Path, Settings]:
    """The input itself, or for a result, the recording and the settings that made it."""
    origin = find_origin(source, settings)
    if not is_result_folder(source):
        return source, settings
    recording, settings = Path(origin.path), read_record(source).settings
    if not recording.exists():
        raise InputError(source, f"was made from {recording}, which is no longer there; export from the recording")
    now = find_origin(recording, settings)
    if not (now.same_content(origin) or now.part(source.resolve().name).same_content(origin)):
        raise InputError(source, f"was made from {recording}, which has changed since; export from the recording")
    return recording, settings


def _is_our_mesh(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(PLY_START)) == PLY_START
