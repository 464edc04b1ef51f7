"""A `Motion` as BVH files: rigid bones, in centimetres, with Y up."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ambulo.body import JOINT_INDEX, LEG_JOINTS, SIDES, Motion
from ambulo.core.arrays import Floats
from ambulo.core.series import is_known
from ambulo.mocap.animation import PosedBone, animate, euler_degrees
from ambulo.mocap.sampling import numbered, on_even_clock, report_left_out, unbroken_stretches
from ambulo.mocap.skeletons import ROOT

_PER_METRE = 100
# A BVH joint is named for the bone that starts there. The second name is that of its end, if no bone follows.
_NAMES = {"thorax": ("Spine", "Chest"), "lowerneck": ("Spine1", "Neck"), "head": ("Neck", "Head")} | {
    side[0] + bone: (side.title() + start, side.title() + end)
    for side in SIDES
    for bone, start, end in (
        ("hipjoint", "HipJoint", "UpLeg"),
        ("femur", "UpLeg", "Leg"),
        ("tibia", "Leg", "Foot"),
        ("foot", "Foot", "ToeBase"),
        ("heel", "Heel", "HeelEnd"),
        ("clavicle", "Collar", "Arm"),
        ("humerus", "Arm", "ForeArm"),
        ("radius", "ForeArm", "Hand"),
    )
}
# The middle axis of three locks at a quarter turn, so it is not the one about which the root or a limb turns most.
_ROOT_CHANNELS = "CHANNELS 6 Xposition Yposition Zposition Yrotation Xrotation Zrotation"
_CHANNELS = "CHANNELS 3 Zrotation Yrotation Xrotation"
_ZXY = [2, 0, 1]

Lines = Iterator[tuple[str, Floats | None]]  # each line of the hierarchy, with the values of its channels


def bvh_texts(motion: Motion, path: Path) -> dict[Path, str]:
    """A file for each stretch in which both legs are known, as the format has no mark for a gap."""
    motion, rate = on_even_clock(motion)
    legs = is_known(motion.positions[:, [JOINT_INDEX[name] for name in LEG_JOINTS]]).all(axis=1)
    parts = unbroken_stretches(motion.times, np.asarray(legs))
    return numbered(path, [_text(motion.times[part], motion.positions[part], rate) for part in parts])


def _text(times: Floats, positions: Floats, rate: float) -> str:
    known = is_known(positions)
    whole = Motion(times, np.where(np.asarray(known.all(axis=0))[:, None], positions, np.nan))
    place, turn, bones = animate(whole, rigid=True)
    written = {bone.joint for bone in bones.values()}
    report_left_out([name for name, at in JOINT_INDEX.items() if known[:, at].any() and name not in written], times)
    root = np.c_[_PER_METRE * place, _angles(turn[:, _ZXY][:, :, _ZXY])]
    lines = [("HIERARCHY", None), ("ROOT Hips", None), ("{", None), ("\tOFFSET 0 0 0", None)]
    hierarchy = [*lines, (f"\t{_ROOT_CHANNELS}", root), *_children(ROOT, np.zeros(3), bones, "\t"), ("}", None)]
    frames = np.hstack([values for _, values in hierarchy if values is not None])
    pattern = " ".join(["%.4f"] * frames.shape[1])
    head = [*(line for line, _ in hierarchy), "MOTION", f"Frames: {len(frames)}", f"Frame Time: {1 / rate:.9f}"]
    return "\n".join([*head, *(pattern % tuple(row) for row in frames.tolist()), ""])


def _children(parent: str, offset: Floats, bones: dict[str, PosedBone], indent: str) -> Lines:
    """The joints at the end of `parent`, which lies at `offset` from its start."""
    names = [name for name, bone in bones.items() if bone.parent == parent]
    for name in names:
        bone = bones[name]
        inner = _children(name, _PER_METRE * bone.length * np.array(bone.direction), bones, indent + "\t")
        title = "HeadStalk" if name == "head" and parent == "thorax" else _NAMES[name][0]  # it starts at no neck
        yield from _joint(title, offset, _angles(bone.turn), inner, indent)
    if not names:
        tip: Lines = ((f"{indent}\t{line}", None) for line in ("End Site", "{", "\tOFFSET 0 0 0", "}"))
        yield from _joint(_NAMES[parent][1], offset, np.zeros((len(bones[parent].turn), 3)), tip, indent)


def _joint(name: str, offset: Floats, angles: Floats, inner: Lines, indent: str) -> Lines:
    yield f"{indent}JOINT {name}", None
    yield f"{indent}{{", None
    yield f"{indent}\tOFFSET {' '.join(f'{value:.4f}' for value in offset)}", None
    yield f"{indent}\t{_CHANNELS}", angles
    yield from inner
    yield f"{indent}}}", None


def _angles(turns: Floats) -> Floats:
    """Degrees about Z, Y and X. They do not jump at a half turn, as programs interpolate between frames."""
    return np.unwrap(euler_degrees(turns)[:, ::-1], period=360, axis=0)
