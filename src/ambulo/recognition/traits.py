"""The default matcher's traits: body measures, the shapes of the gait cycle's curves, and timing.

Sizes and durations are logarithms, so that a spread is a share of the size and a child is judged like an adult.
A curve's traits are named `<segment>.<direction>.<both|difference>.<mean|cos1|sin1...>`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ambulo.body.motion import SIDES, Motion
from ambulo.core.arrays import Floats
from ambulo.core.errors import UnusableWalkError
from ambulo.recognition import priors
from ambulo.recognition.cycles import Cycles
from ambulo.recognition.leg_swaps import has_loose_bones, unswap_legs
from ambulo.recognition.matcher import Signature
from ambulo.recognition.sample import Sample

Traits = Iterator[tuple[str, Floats]]  # names, and a value for each cycle or frame

_FORWARD, _LEFT, _UP = range(3)
_LIMBS = {
    "thigh": ("hip", "knee"),
    "shin": ("knee", "ankle"),
    "foot": ("ankle", "toe"),
    "upper_arm": ("shoulder", "elbow"),
    "forearm": ("elbow", "wrist"),
}
# Measures of the body that its joints give too, and that must not count twice.
_SAME_AS = {"shank_length": "shin_length", "hip_spacing": "hip_span", "shoulder_spacing": "shoulder_span"}
_HARMONICS = {"thigh": 4, "shin": 4, "foot": 4}
_OTHER_HARMONICS = 2
_DIFFERENCE_HARMONICS = 2
_MOST_ROWS = 8  # longer walks pool neighbouring cycles, which bounds a signature's size
_WILD_SHARE = 0.05  # of frames, at each extreme of a length, that count as no more than the next
_SHORTEST = 1e-3  # metres; anything shorter has no direction


def describe(sample: Sample) -> Signature:
    motion = unswap_legs(sample.motion)
    gait = sample.gait if motion is sample.motion else sample.with_motion(motion).gait
    if not (strides := gait.averaged_strides()):
        raise UnusableWalkError("has every stride excluded in its strides.csv; keep at least one")
    cycles = Cycles.of(motion, strides)
    if not cycles.strides:
        raise UnusableWalkError("holds no full gait cycle in which both hips, knees and ankles are seen throughout")
    cycles = cycles.typical()
    rows = min(len(cycles.strides), _MOST_ROWS)
    series = {_SAME_AS.get(name, name): np.log([size]) for name, size in motion.shape.items() if size > 0}
    series |= dict((*_limbs(cycles), *_trunk(cycles), *_timing(cycles), *_lengths(motion)))
    series[f"{priors.SOURCE}.{_kind_of_source(sample.motion)}"] = np.ones(1)
    known = {name: values[np.isfinite(values)] for name, values in series.items()}
    names = tuple(sorted(name for name, values in known.items() if len(values)))
    return Signature(names, np.column_stack([_pooled(known[name], rows) for name in names]))


def source_of(traits: tuple[str, ...]) -> str:
    """The trait that says how a signature's walk was measured, or "" if it has none."""
    return next((trait for trait in traits if priors.family_of(trait) == priors.SOURCE), "")


def _kind_of_source(motion: Motion) -> str:
    """Each kind places the joints in its own way, and has its own noise."""
    if any(priors.family_of(name) in priors.BUILD_FAMILIES for name in motion.shape):
        return "outlines"
    if motion.rotations:
        return "segments"
    return "loose_joints" if has_loose_bones(motion) else "joints"


def _pooled(values: Floats, rows: int) -> Floats:
    """The means of `rows` equal stretches of a series, which may be shorter than that."""
    return np.asarray(values.repeat(rows).reshape(rows, -1).mean(axis=1))


def _lengths(motion: Motion) -> Traits:
    """From every frame, since a bone needs no cycle."""

    def gaps(first: Floats, second: Floats) -> Floats:
        return np.asarray(np.log(np.maximum(np.linalg.norm(first - second, axis=-1), _SHORTEST)))

    def pair(part: str) -> Floats:
        return np.array([motion.joint(f"{side}_{part}") for side in SIDES])

    hips = pair("hip").mean(axis=0)
    sizes = {f"{limb}_length": _mean_of_known(*gaps(*map(pair, ends))) for limb, ends in _LIMBS.items()}
    sizes["midfoot_length"] = sizes.pop("foot_length")  # a body's foot runs on to its heel and toes
    sizes |= {f"{part}_span": gaps(*pair(part)) for part in ("hip", "shoulder")}
    sizes["trunk_length"] = gaps(pair("shoulder").mean(axis=0), hips)
    sizes["spine_length"] = gaps(motion.joint("neck"), hips)
    sizes["head_length"] = gaps(motion.joint("head"), motion.joint("neck"))
    for name, values in sizes.items():
        if np.isfinite(values).any():
            yield name, np.clip(values, *np.nanquantile(values, (_WILD_SHARE, 1 - _WILD_SHARE)))


def _limbs(cycles: Cycles) -> Traits:
    for limb, (upper, lower) in _LIMBS.items():
        left, right = (_direction(cycles.joint(f"{side}_{lower}") - cycles.joint(f"{side}_{upper}")) for side in SIDES)
        swing = _UP if limb == "foot" else _FORWARD
        yield from _paired(cycles, f"{limb}.swing", left[..., swing], right[..., swing], _HARMONICS.get(limb))
        yield from _paired(cycles, f"{limb}.outward", left[..., _LEFT], -right[..., _LEFT])


def _trunk(cycles: Cycles) -> Traits:
    upright = {
        "trunk": cycles.middle("shoulder") - cycles.middle("hip"),
        "spine": cycles.joint("neck") - cycles.middle("hip"),
        "head": cycles.joint("head") - cycles.joint("neck"),
    }
    for segment, vectors in upright.items():
        direction = _direction(vectors)
        yield from _central(cycles, f"{segment}.swing", direction[..., _FORWARD], per_step=True)
        yield from _central(cycles, f"{segment}.outward", direction[..., _LEFT], per_step=False)
    for part in ("hip", "shoulder"):
        direction = _direction(cycles.across(part))
        yield from _central(cycles, f"{part}s.turn", direction[..., _FORWARD], per_step=False)
        yield from _central(cycles, f"{part}s.tilt", direction[..., _UP], per_step=False)
    height = cycles.middle("hip")[..., _UP]
    yield from _terms("hips.rise.both", 2, cycles.harmonics(height, 2)[:, 2])


def _timing(cycles: Cycles) -> Traits:
    yield "stride_time", np.log([stride.end - stride.start for stride in cycles.strides])
    yield "step_reach", np.log(np.maximum(cycles.across("ankle")[..., _FORWARD].std(axis=1), _SHORTEST))
    yield "stance_share", np.array([stride.parameters["stance_percent"] / 100 for stride in cycles.strides])


def _paired(cycles: Cycles, name: str, left: Floats, right: Floats, count: int | None = None) -> Traits:
    """What two limbs' curves share, and how they differ, once the right one is moved by half a cycle."""
    count = count or _OTHER_HARMONICS
    first, second = cycles.harmonics(left, count), cycles.harmonics(right, count) * (-1) ** np.arange(count + 1)
    for order in range(count + 1):
        yield from _terms(f"{name}.both", order, _mean_of_known(first[:, order], second[:, order]))
        if order <= _DIFFERENCE_HARMONICS:
            yield from _terms(f"{name}.difference", order, (first[:, order] - second[:, order]) / 2)


def _central(cycles: Cycles, name: str, curves: Floats, *, per_step: bool) -> Traits:
    """In a symmetric walk, a curve that repeats with each step has only even harmonics, a sideways one only odd."""
    for order, values in enumerate(cycles.harmonics(curves, _OTHER_HARMONICS).T):
        yield from _terms(f"{name}.{'both' if (order % 2 == 0) == per_step else 'difference'}", order, values)


def _terms(name: str, order: int, values: NDArray[Any]) -> Traits:
    if order:
        yield from ((f"{name}.cos{order}", values.real), (f"{name}.sin{order}", -values.imag))
    else:
        yield f"{name}.mean", values.real


def _direction(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), _SHORTEST))


def _mean_of_known(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    return np.where(np.isnan(first), second, np.where(np.isnan(second), first, (first + second) / 2))
