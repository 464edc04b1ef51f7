"""Leave out the measures of those parts of the body that no camera shows."""

from dataclasses import replace

import numpy as np

from ambulo.body import Motion
from ambulo.body.anthropometry import HEAD_SECTIONS, LIMB_SECTIONS, TRUNK_SECTIONS, measure
from ambulo.body.limbs import BEAD_RADII, PosedBody
from ambulo.footage import Footage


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
    return replace(motion, shape={name: size for name, size in motion.shape.items() if name not in guessed})
