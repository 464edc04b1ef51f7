"""The commands that measure walks."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ambulo.cli.options import Cluster, GetSettings, Inputs, Jobs, Rate, with_settings
from ambulo.cli.session import session
from ambulo.core.limits import USUAL_VOXEL_SIZE


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where its files go.")] = Path("ambulo-demo"),
    jobs: Jobs = None,
) -> None:
    """Film synthetic walks, measure them and recognise a walker."""
    with session(jobs) as run:
        from ambulo.pipeline import demo

        run.say("Filming five simulated walks with four cameras, then tracking them from the video alone.")
        made = demo.demo(out, run.work)
        run.emit(f"Enrolled {', '.join(made.enrolled)} in {made.gallery}")
        for walk, answer in ((f"A new walk of {made.returning_person}", made.returning), ("A stranger", made.stranger)):
            run.emit(f"{walk}: {answer.decision}" + (f", {answer.person}" if answer.person else ""))
            if answer.reason:
                run.fail(answer.reason)
        run.emit(f"Report: {made.report.absolute()}")


@with_settings
def analyze(
    inputs: Inputs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where each input gets its result folder.")],
    jobs: Jobs = None,
    cluster: Cluster = None,
    *,
    get_settings: GetSettings,
) -> None:
    """Measure walks, and write a report on each.

    Each INPUT gets a folder with its joints, angles, events, strides and report, whose path is printed.
    A batch also gets index.html and trials.csv, which set its results side by side.
    """
    with session(jobs, cluster) as run:
        from ambulo.pipeline import analyze_each, input_name

        with closing(analyze_each(inputs, out, get_settings(), run.work)) as outcomes:
            for outcome in outcomes:
                if outcome.error:
                    run.fail(outcome.error)
                elif folder := outcome.value:
                    if folder.name != (name := input_name(outcome.source)):
                        run.say(f"note: {outcome.source} went to {folder}, so that nothing else named {name} is lost")
                    run.emit(str(folder))


def hull(
    trial: Annotated[Path, typer.Argument(metavar="TRIAL", help="A trial folder.", readable=False)],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The voxel sequence to write: a .h5 file.")],
    voxel_size: Annotated[float, typer.Option(metavar="METRES", help="The edge of a voxel.")] = USUAL_VOXEL_SIZE,
    min_views: Annotated[
        int | None,
        typer.Option(metavar="K", min=2, help="Keep the voxels inside K silhouettes; by default, 5 in 6."),
    ] = None,
    rate: Rate = None,
    jobs: Jobs = None,
) -> None:
    """Carve a trial's visual hull into a voxel sequence.

    The file is an INPUT for the other commands. It holds no picture.
    """
    with session(jobs) as run:
        from ambulo.pipeline import carve_hull

        carve_hull(trial, out, voxel_size=voxel_size, min_views=min_views, rate=rate, work=run.work)
        run.emit(str(out))


@with_settings
def export(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="Anything that `analyze` takes.", readable=False)],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write. Its suffix names the format.")],
    jobs: Jobs = None,
    *,
    get_settings: GetSettings,
) -> None:
    """Write a walk's motion in the format that the suffix names.

    .c3d (with events), .trc and .mot (for OpenSim), .bvh, .amc, .csv, .glb or .gltf (an animated body), .ply (the
    hull's meshes) or .mp4 (the fitted body over each camera). Each file's path is printed.
    """
    with session(jobs) as run:
        from ambulo.pipeline import exporting

        for path in exporting.export(source, out, get_settings(), run.work):
            run.emit(str(path))
