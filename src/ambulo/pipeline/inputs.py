"""Any INPUT to a `Walk`. Footage needs Numba, OpenCV and PyAV, which are imported only when there is some."""

from pathlib import Path
from typing import TYPE_CHECKING

from ambulo.core.errors import InputError
from ambulo.core.limits import USUAL_VOXEL_SIZE
from ambulo.core.work import Work
from ambulo.gait import analyze_gait
from ambulo.gait.analysis import SLOWED
from ambulo.mocap import MOCAP_SUFFIXES, read_motion
from ambulo.mocap.reading import refuse_companion
from ambulo.pipeline.batch import AnyPath, blaming
from ambulo.pipeline.native import native_code
from ambulo.pipeline.origin import Origin, file_origin, frames_origin, input_name, trial_origin
from ambulo.pipeline.record import is_result_folder, read_record, walker_name
from ambulo.pipeline.results import read_results
from ambulo.pipeline.settings import Settings
from ambulo.pipeline.tracking import Tracked, track_walkers
from ambulo.pipeline.trials import open_trial_folder, read_trial
from ambulo.pipeline.walk import Walk

if TYPE_CHECKING:
    from ambulo.footage import Trial
    from ambulo.hull import VoxelSequence
    from ambulo.tracking import Observations


def load_walk(path: AnyPath, settings: Settings | None = None, work: Work | None = None) -> Walk:
    """Measure a trial folder, voxel sequence, marker file or joints table, or read a result folder. Writes nothing.

    Raises `InputError`, which names the file and the cause, unless it holds the walk of exactly one person.
    """
    first, *others = load_walks(path, settings, work)
    if others:
        hint = f"name one of the folders that `ambulo analyze` makes of it, such as {walker_name(1)}"
        raise InputError(Path(path), f"holds {1 + len(others)} walkers; {hint}")
    if first.has_unmeasured_company:
        hint = "run `ambulo analyze`, see in the report whose walk it is, and name that result folder"
        raise InputError(Path(path), f"shows two people on the move, of whom only one could be measured; {hint}")
    return first


def load_walks(path: AnyPath, settings: Settings | None = None, work: Work | None = None) -> list[Walk]:
    """`load_walk` for an input in which any number of people walk."""
    source, settings, work = Path(path), settings or Settings(), work or Work()
    with blaming(source):
        if is_result_folder(source):
            return read_results(source)
        trial = open_trial_folder(source, settings.rate) if _is_trial(source) else None
        origin = trial_origin(trial) if trial else find_origin(source, settings)
        if _is_mocap_file(source):
            motion = read_motion(
                source, unit=settings.unit, rate=settings.rate, stature=settings.stature, markers=settings.markers
            )
            walkers = [Tracked(motion, analyze_gait(motion))]
        else:
            with native_code():
                scene = observe(trial or source, settings, work)
                walkers = track_walkers(scene, settings.make_tracker(), work, with_overlays=trial is not None)
    if settings.rate is None and trial and all(SLOWED in own.gait.notes for own in walkers):
        raise InputError(source, f"looks slowed down. {SLOWED} If it is not, state the files' own rate.")
    name = input_name(source)
    if len(walkers) == 1:
        return [Walk(name, source, origin, settings, *walkers[0])]
    named = {walker_name(number): own for number, own in enumerate(walkers, start=1)}
    return [Walk(f"{name}/{part}", source, origin.part(part), settings, *own) for part, own in named.items()]


def is_footage(source: Path) -> bool:
    """Whether an input has to be tracked. Mocap files and result folders hold their joints already."""
    return not (_is_mocap_file(source) or is_result_folder(source))


def _is_mocap_file(source: Path) -> bool:
    return source.suffix.lower() in MOCAP_SUFFIXES and not source.is_dir()


def find_origin(source: Path, settings: Settings) -> Origin:
    """Tell which recording an input holds, without analysing it."""
    with blaming(source):
        if is_result_folder(source):
            return read_record(source).origin
        if _is_trial(source):
            return trial_origin(open_trial_folder(source, settings.rate))
        if source.is_dir():
            from ambulo.hull.voxel_folder import frame_files

            return frames_origin(source, frame_files(source))
        _check_file(source)
        return file_origin(source)


def _check_file(source: Path) -> None:
    if not source.exists():
        raise InputError(source, "does not exist")
    if not source.is_file():
        raise InputError(source, "is neither a file nor a folder")
    refuse_companion(source)
    if source.suffix.lower() not in MOCAP_SUFFIXES:
        from ambulo.hull import VOXEL_SUFFIXES

        if source.suffix.lower() not in VOXEL_SUFFIXES:
            known = ", ".join((*MOCAP_SUFFIXES, *VOXEL_SUFFIXES))
            raise InputError(
                source, f"is no kind of file that ambulo reads ({known}); for video, name the trial folder"
            )


def observe(source: "Path | Trial", settings: Settings, work: Work) -> "Observations":
    """What trackers see of a trial folder, a voxel file or a folder of voxel frames."""
    from ambulo.tracking import Observations

    if not isinstance(source, Path) or _is_trial(source):
        footage = read_trial(source, settings, work).footage
        return Observations.from_footage(footage, settings.voxel_size)
    return Observations.from_voxels(read_voxels(source, settings, work), work)


def read_voxels(source: Path, settings: Settings, work: Work) -> "VoxelSequence":
    """Those of a voxel file or a folder of frames, or a trial's visual hull."""
    from ambulo.hull import carve, load_voxel_folder, load_voxels

    if _is_trial(source):
        footage = read_trial(source, settings, work).footage
        return carve(footage, voxel_size=settings.voxel_size or USUAL_VOXEL_SIZE, work=work)
    if source.is_dir():
        return load_voxel_folder(source, voxel_size=settings.voxel_size, rate=settings.rate, work=work)
    return load_voxels(source)


def _is_trial(source: Path) -> bool:
    """Whether a path is meant as a trial: any folder is, unless it holds voxel frames and no recordings."""
    if not source.is_dir():
        return False
    from ambulo.footage import is_trial_folder
    from ambulo.hull.voxel_folder import frame_files

    return is_trial_folder(source) or not frame_files(source)
