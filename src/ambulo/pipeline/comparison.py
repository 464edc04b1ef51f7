"""`compare`: two inputs side by side. docs/compare.md defines every column."""

import math
from collections.abc import Iterator
from pathlib import Path

from ambulo.core.errors import InputError
from ambulo.core.files import write_files
from ambulo.core.tables import Cell, table_text
from ambulo.core.work import Work
from ambulo.gait import ANGLES, MEASURES
from ambulo.gait.alignment import coincide, find_offset
from ambulo.gait.comparison import Agreement, Comparison, angle_differences, compare_systems, compare_visits
from ambulo.pipeline.batch import AnyPath, blaming
from ambulo.pipeline.origin import input_name
from ambulo.pipeline.settings import SettingError, Settings
from ambulo.pipeline.visits import Visit, checked_output, mixed_people, pool
from ambulo.pipeline.walk import Walk
from ambulo.views.comparison import render_comparison

COMPARISON_REPORT = "comparison.html"
_VALUES = ("first", "second", "difference", "lower_limit", "upper_limit", "detectable_change")
_MEASURE_COLUMNS = ("measure", "side", "unit", *_VALUES, "detectable", "first_strides", "second_strides")


def compare(
    first: AnyPath,
    second: AnyPath,
    out: AnyPath | None = None,
    settings: Settings | None = None,
    work: Work | None = None,
    *,
    same_walk: bool = False,
    offset: float | None = None,
) -> Comparison:
    """Compare two inputs, and write a report into the folder `out` if that is given, as `ambulo compare` does.

    Either may be a folder of results, which is pooled. With `same_walk`, or an `offset` (the second's clock less the
    first's, in seconds), they hold the same walks, measured twice. So they do if they coincide in time and place.
    """
    if offset is not None and not math.isfinite(offset):
        raise SettingError(f"the offset is a number of seconds, not {offset}")
    folder, sources = checked_output(out), (Path(first), Path(second))
    for source in sources:
        with blaming(source):
            source.stat()  # a slip in the second name must not wait until the first is tracked
    before, after = (_whole_visit(source, settings, work) for source in sources)
    comparison = _comparison(sources, before, after, same_walk=same_walk or offset is not None, offset=offset)
    if folder:
        page = render_comparison(_names(*sources), comparison, list(_notes(comparison, before, after)))
        texts = {
            COMPARISON_REPORT: page,
            "comparison.csv": table_text(_MEASURE_COLUMNS, _measure_rows(comparison)),
            "comparison_angles.csv": table_text(("angle", "side", *Agreement._fields), _angle_rows(comparison)),
        }
        write_files((folder / name, text.encode(errors="replace")) for name, text in texts.items())
    return comparison


def _whole_visit(source: Path, settings: Settings | None, work: Work | None) -> Visit:
    visit = pool(source, None, settings, work)
    if visit.errors:
        raise visit.errors[0]
    return visit


def _comparison(
    sources: tuple[Path, Path], before: Visit, after: Visit, *, same_walk: bool, offset: float | None
) -> Comparison:
    pairs = _namesakes(before, after)
    if same_walk and not pairs:
        cause = f"does not hold the same walks as {sources[0]}; results are paired by their names, which must match"
        raise InputError(sources[1], cause)
    if same_walk or (pairs and all(coincide(first.motion, second.motion) for first, second in pairs)):
        return compare_systems([(first.gait, second.gait, _offset(first, second, offset)) for first, second in pairs])
    return compare_visits(*([walk.gait for walk in visit.walks] for visit in (before, after)))


def _namesakes(before: Visit, after: Visit) -> list[tuple[Walk, Walk]]:
    """Two lone walks, or each walk with the other visit's of its name; nothing unless every walk has one."""
    pairs = list(zip(before.walks, after.walks, strict=False))  # both are in the order of their names
    alike = len(pairs) == 1 or all(first.name.casefold() == second.name.casefold() for first, second in pairs)
    return pairs if alike and len(before.walks) == len(after.walks) else []


def _offset(first: Walk, second: Walk, stated: float | None) -> float:
    if stated is None:
        with blaming(second.source):
            return 0.0 if coincide(first.motion, second.motion) else find_offset(first.motion, second.motion)
    if not any(len(angle_differences(first.gait, second.gait, stated, column)) for column in first.gait.angles):
        raise InputError(second.source, f"shares no tracked time with {first.source} at an offset of {stated:g} s")
    return stated


def _names(first: Path, second: Path) -> tuple[str, str]:
    """Their names, or their paths where the names are alike."""
    names = input_name(first), input_name(second)
    return (str(first), str(second)) if names[0] == names[1] else names


def _notes(comparison: Comparison, before: Visit, after: Visit) -> Iterator[str]:
    yield from mixed_people([*before.walks, *after.walks])
    if comparison.offsets and not comparison.first.strides:
        yield "No stride is in both inputs, so only their angles are compared."
    for letter, visit in (("A", before), ("B", after)):
        if not visit.gait.averaged_strides():
            yield f"{letter} has no stride to average."
    if not comparison.offsets and not any(each.detectable_change >= 0 for each in comparison.measures.values()):
        yield "There are too few strides to tell a change from chance. Compare folders with several results each."
    belts = {walk.gait.belt_speed is None for walk in (*before.walks, *after.walks)}
    if len(belts) > 1:
        yield "Walks on a treadmill are set against walks over the ground."


def _measure_rows(comparison: Comparison) -> Iterator[tuple[Cell, ...]]:
    for (name, side), each in comparison.measures.items():
        values = (MEASURES[name].in_unit(getattr(each, field)) for field in _VALUES)
        judged = not comparison.offsets and math.isfinite(each.detectable_change)
        verdict = int(each.is_detectable) if judged else None
        yield name, side or "both", MEASURES[name].unit, *values, verdict, each.first_strides, each.second_strides


def _angle_rows(comparison: Comparison) -> Iterator[tuple[Cell, ...]]:
    for (name, side), agreement in comparison.angles.items():
        yield name, side, *map(ANGLES[name].in_unit, agreement)
