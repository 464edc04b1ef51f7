"""Arguments and options that several commands share. The default of each option is None."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from ambulo.pipeline import Settings


def without_listings(paths: list[Path] | None) -> list[Path] | None:
    """`results/*` names a batch's index and table too, and they are no walks."""
    from ambulo.pipeline.overview import is_listing

    return [path for path in paths or () if not is_listing(path)] or paths


# `readable=False` turns off Typer's own check: an input that cannot be read must not stop the rest of the batch.
Inputs = Annotated[
    list[Path],
    typer.Argument(
        metavar="INPUT...",
        help="Trial folders, voxel sequences, C3D, TRC, AMC or BVH files, joints tables or result folders.",
        readable=False,
        show_default=False,
        callback=without_listings,
    ),
]
Manifest = Annotated[
    Path, typer.Argument(metavar="MANIFEST", help="A CSV file with the columns trial and person.", readable=False)
]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, help="The most cores to use; by default, all.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to track the trials on.")]
Tracker = Annotated[
    str | None, typer.Option(metavar="NAME", help="contour (the default), cylinders, genetic, marionette, apso or pso.")
]
Unit = Annotated[str | None, typer.Option(metavar="m|cm|mm", help="The unit of length, where a file has none.")]
Rate = Annotated[float | None, typer.Option(metavar="HZ", help="Frames a second, where a file has no true rate.")]
Stature = Annotated[
    float | None, typer.Option(metavar="METRES", help="The walker's height, where a file has no scale.")
]
VoxelSize = Annotated[
    float | None, typer.Option(metavar="METRES", help="The edge of a voxel, in a folder of frames or to carve with.")
]
Tuning = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Another setting of the tracker; repeatable.")
]
Markers = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Unusual names, as a table of marker and landmark.", readable=False)
]
Particles = Annotated[int | None, typer.Option(metavar="N", help="The size of a swarm; by default, 300.")]
Iterations = Annotated[
    int | None, typer.Option(metavar="N", help="A swarm's iterations for each frame; by default, 20.")
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Seeds a tracker that draws lots; by default, 0.")]
Sizes = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The walker's sizes, as a table of name and value.", readable=False)
]
FirstPose = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The first pose, as a table of name and value.", readable=False)
]

# Call it inside `session`, which reports a wrong value as wrong usage.
GetSettings = Callable[[], "Settings"]

_SETTINGS = {  # by their names in `Settings`
    "tracker": Tracker,
    "unit": Unit,
    "rate": Rate,
    "stature": Stature,
    "voxel_size": VoxelSize,
    "tuning": Tuning,
    "markers": Markers,
    "particles": Particles,
    "iterations": Iterations,
    "seed": Seed,
    "sizes": Sizes,
    "first_pose": FirstPose,
}


def with_settings(command: Callable[..., None], names: Iterable[str] = _SETTINGS) -> Callable[..., None]:
    """Offer an option for each setting, in place of the command's parameter `get_settings`."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        given = {name: value for name in names if (value := options.pop(name)) is not None}
        command(get_settings=functools.partial(_settings, given), **options)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "get_settings"]
    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [inspect.Parameter(name, keyword, default=None, annotation=_SETTINGS[name]) for name in names]
    run.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in own + added}
    return run


def with_settings_of(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """`with_settings`, for a command that takes only some."""
    return functools.partial(with_settings, names=names)


def _settings(given: dict[str, Any]) -> "Settings":
    from ambulo.mocap.landmarks import read_marker_names
    from ambulo.pipeline.settings import Settings, read_values

    readers: dict[str, Callable[[Any], Any]] = {
        "unit": str.lower,
        "markers": read_marker_names,
        "sizes": read_values,
        "first_pose": read_values,
    }
    readers["tuning"] = lambda texts: dict(text.partition("=")[::2] for text in texts) or None
    return Settings(**{name: readers[name](value) if name in readers else value for name, value in given.items()})
