"""`hull`: a trial folder to a voxel sequence."""

from pathlib import Path
from typing import TYPE_CHECKING

from ambulo.core.limits import USUAL_VOXEL_SIZE
from ambulo.core.work import Work
from ambulo.pipeline.batch import AnyPath, blaming
from ambulo.pipeline.native import native_code
from ambulo.pipeline.settings import SettingError, Settings
from ambulo.pipeline.trials import read_trial

if TYPE_CHECKING:
    from ambulo.hull import VoxelSequence


def carve_hull(
    trial: AnyPath,
    out: AnyPath | None = None,
    *,
    voxel_size: float = USUAL_VOXEL_SIZE,
    min_views: int | None = None,
    rate: float | None = None,
    work: Work | None = None,
) -> "VoxelSequence":
    """Carve a trial's visual hull, and save it as `out` if that is given, as `ambulo hull` does.

    `voxel_size` is in metres. A voxel is kept if it lies inside `min_views` silhouettes.
    """
    from ambulo.hull import VOXEL_SUFFIXES, carve, save_voxels

    folder, work = Path(trial), work or Work()
    if out is not None and Path(out).suffix.lower() not in VOXEL_SUFFIXES:
        raise SettingError(f"{out}: the name of a voxel sequence ends in {' or '.join(VOXEL_SUFFIXES)}")
    settings = Settings(rate=rate, voxel_size=voxel_size)
    with blaming(folder), native_code():
        footage = read_trial(folder, settings, work).footage
        sequence = carve(footage, voxel_size=voxel_size, min_views=min_views, work=work)
    if out is not None:
        save_voxels(sequence, Path(out))
    return sequence
