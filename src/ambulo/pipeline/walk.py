"""`Walk`: everything that is known of one input."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ambulo import __version__
from ambulo.body import Motion
from ambulo.core.arrays import Floats
from ambulo.gait import Gait
from ambulo.pipeline.origin import Origin
from ambulo.pipeline.settings import Settings
from ambulo.views import Overlay


@dataclass(frozen=True, eq=False)
class Walk:
    name: str  # the input's name without its suffix
    source: Path  # the input, as it was given
    origin: Origin  # the recording; for a result folder, the one that it was made from
    settings: Settings  # those that made `motion`
    motion: Motion
    gait: Gait
    overlays: tuple[Overlay, ...] = ()  # the fitted outline over some silhouettes, where there was footage
    measures: Mapping[str, Floats] = field(default_factory=dict)  # of the hull, where it shows a full cycle
    has_unmeasured_company: bool = False  # somebody else moved through the footage, and may be the one who was meant
    release: str = __version__  # of ambulo, that made `motion`

    @property
    def fingerprint(self) -> str:
        """The recording's SHA-256, which survives renaming and is the same for the result folder made from it."""
        return self.origin.fingerprint
