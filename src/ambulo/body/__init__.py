"""The human body: its joints, proportions and limb shapes, and `Motion`, which every source of data makes."""

from ambulo.body.motion import JOINT_INDEX, JOINTS, LEFTWARD, LEG_JOINTS, SIDES, Event, EventKind, Motion, Side, Surface

__all__ = [
    "JOINTS",
    "JOINT_INDEX",
    "LEFTWARD",
    "LEG_JOINTS",
    "SIDES",
    "Event",
    "EventKind",
    "Motion",
    "Side",
    "Surface",
]
