"""`ambulo study`: a command for each publication."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ambulo.cli.options import Cluster, GetSettings, Jobs, Manifest, with_settings_of
from ambulo.cli.session import Session, session

if TYPE_CHECKING:
    from ambulo.studies.output import StudyResult

Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the study goes. An interrupted one resumes from there.")]

app = typer.Typer(no_args_is_help=True, help="Make a publication's tables and figures on your own walks.")


@app.command()
@with_settings_of("unit", "rate", "stature", "voxel_size", "markers", "seed")
def paper(
    manifest: Manifest,
    out: Out,
    runs: Annotated[int, typer.Option(metavar="N", help="How often each swarm tracks a walk with a reference.")] = 10,
    jobs: Jobs = None,
    cluster: Cluster = None,
    *,
    get_settings: GetSettings,
) -> None:
    """Krzeszowski et al. (2013): tracking with particle swarms, and identification with MPCA."""
    with session(jobs, cluster) as run:
        from ambulo.studies.paper import study_paper

        _finish(run, study_paper(manifest, out, runs=runs, settings=get_settings(), work=run.work))


@app.command()
@with_settings_of("rate", "voxel_size", "seed")
def thesis(
    manifest: Manifest, out: Out, jobs: Jobs = None, cluster: Cluster = None, *, get_settings: GetSettings
) -> None:
    """Ariyanto (2013): three leg trackers on voxels, against averaged views, with and without damage."""
    with session(jobs, cluster) as run:
        from ambulo.studies.thesis import study_thesis

        _finish(run, study_thesis(manifest, out, settings=get_settings(), work=run.work))


def _finish(run: Session, result: "StudyResult") -> None:
    for trial, cause in result.left_out:
        run.fail(f"{trial}: {cause}")
    run.emit(str(result.report))
