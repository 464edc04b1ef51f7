"""Leave out the measures of those parts of the body that no camera shows."""

from dataclasses import replace

import numpy as np

from ambulo.body import JOINTS, Motion
from ambulo.body.anthropometry import HEAD_SECTIONS, LIMB_SECTIONS, TRUNK_SECTIONS, measure
from ambulo.body.limbs import BEAD_RADII, PosedBody
from ambulo.core.arrays import Floats
from ambulo.footage import Footage

_INSTEP = 0.04  # statures over the floor
_FEET = np.array([name.endswith(("heel", "toe")) for name in JOINTS])


def without_unseen_feet(errors: Floats, stature: float, footage: Footage) -> Floats:
    """`errors` (frames, joints), with NaN for heels and toes if no part of a planted foot is seen."""
    are_hidden = any(low <= 0 and high > _INSTEP * stature for low, high in footage.unseen_heights)
    return np.where(_FEET & are_hidden, np.nan, errors)


def without_unseen_sections(motion: Motion, body: PosedBody, footage: Footage) -> Motion:
    """A section that mostly lies at unseen heights has the size that was expected of it, and none of its own."""
    heights, hidden = body.centres[..., 2], np.zeros(body.centres.shape[:2], np.bool_)
    for low, high in footage.unseen_heights:
        hidden |= (heights > low) & (heights < high)
    guessed = {
        f"{name}_{size}"
        for name in TRUNK_SECTIONS | HEAD_SECTIONS | LIMB_SECTIONS
        if hidden[:, BEAD_RADII[:, 1] @ measure(f"{name}_width") > 0].mean() > 0.5
        for size in ("depth", "width", "girth")
    }
    if np.isnan(motion.positions[:, _FEET]).all():
        guessed.add("foot_length")
    return replace(motion, shape={name: size for name, size in motion.shape.items() if name not in guessed})
