"""The pelvis, trunk, head and arms, which swing in time with the steps."""

from typing import NamedTuple

import numpy as np

from ambulo.body import LEFTWARD
from ambulo.core.arrays import Floats
from ambulo.simulation.geometry import Curve, X, Y, Z, rotation
from ambulo.simulation.person import Body
from ambulo.simulation.plan import Plan

WAIST_SHARE = 0.25  # how far up from the hips to the neck the trunk bends
SHOULDER_DROP = 0.11  # of the shoulder joints below the base of the neck, as a share of the trunk
HEAD_CENTRE = (0.07, 0.0, 0.64)  # from the base of the neck, as shares of `Body.head`


class Segment(NamedTuple):
    """A rigid part over time. Its origin is the joint that it hangs from; when standing, x is forward and z up."""

    origin: Floats  # (frames, 3)
    rotation: Floats  # (frames, 3, 3) world_from_segment

    def point(self, forward: float, left: float, up: float) -> Floats:
        return np.asarray(self.origin + self.rotation @ np.array([forward, left, up]))


class Trunk:
    """Swings follow a phase that gains pi at each strike, and fade with the vigour of the steps."""

    def __init__(self, body: Body, plan: Plan) -> None:
        self._body, self._plan = body, plan
        steps = np.arange(len(plan.strikes)) + (plan.sides[0] < 0)
        self._phase = Curve.through(plan.strikes, np.pi * steps)  # a multiple of 2 pi at each left strike
        even = np.sqrt(plan.vigours * np.roll(plan.vigours, 1)) / 2 + plan.vigours / 2
        self._vigour = Curve.through(plan.strikes, even)
        self._arm_swing = Curve.through(plan.strikes, plan.arm_swings * even)

    def pelvis(self, times: Floats) -> Segment:
        """The pelvis, at a height of 0: the legs decide how high it rides."""
        plan, habit = self._plan, self._plan.habit
        phase, vigour = self._phase(times), self._vigour(times)
        surge = 0.011 * self._body.leg * vigour**2 * np.sin(2 * phase - 0.3)  # fastest in double support
        distance = plan.progress(times) + surge
        sway = habit.pelvis_sway * np.minimum(2 * vigour, 1) ** 2 * np.sin(phase - 0.25)
        yaw = plan.path.heading(distance) - habit.pelvis_rotation * vigour * np.cos(phase - 0.1)
        roll = habit.pelvis_obliquity * vigour * (0.75 * np.sin(phase + 0.75) + 0.25 * np.sin(3 * phase - 0.9))
        roll += np.radians(2.5) * vigour * (plan.limp - abs(plan.limp) * np.sin(phase))  # hitching a stiff leg through
        tilt = vigour * (habit.pelvis_tilt - np.radians(0.8) * np.sin(2 * phase))
        return Segment(plan.path.place(distance, sway), rotation(Z, yaw) @ rotation(X, roll) @ rotation(Y, tilt))

    def above(self, pelvis: Segment, times: Floats) -> dict[str, Segment]:
        """The segments that ride on the pelvis."""
        body, plan, habit = self._body, self._plan, self._plan.habit
        phase, vigour = self._phase(times), self._vigour(times)
        heading = plan.path.heading(plan.progress(times))
        drift = np.radians(0.4) * (np.sin(1.3 * times + plan.strikes[0]) + np.sin(0.47 * times))  # nobody is ever still
        lurch = np.radians(3) * (plan.limp + np.sin(phase)) * abs(plan.limp)  # over the sore leg
        roll = -vigour * (habit.trunk_sway * np.sin(phase + 0.5) + lurch)
        lean = habit.trunk_lean + np.radians(0.8) * vigour * np.cos(2 * phase) + drift
        twist = habit.trunk_rotation * vigour * np.cos(phase + 0.3)
        chest = rotation(Z, heading + twist) @ rotation(X, roll) @ rotation(Y, lean)
        trunk = Segment(pelvis.point(0, 0, WAIST_SHARE * body.trunk), chest)
        gaze = plan.path.heading(plan.progress(times + 0.2)) + 0.3 * twist + 2 * drift  # the head leads a turn
        neck = trunk.point(0, 0, (1 - WAIST_SHARE) * body.trunk)
        segments = {"trunk": trunk, "head": Segment(neck, rotation(Z, gaze) @ rotation(Y, 0.6 * lean))}
        # Hands must pass the hips.
        spread = np.array(
            0.05 + (0.185 * body.girths["hip"] + 0.03 * body.stature - body.shoulder_width / 2) / body.leg
        )
        for side, sign in LEFTWARD.items():
            swing = -sign * self._arm_swing(times) * (1 + sign * habit.arm_asymmetry)
            flexion = habit.arm_carriage * vigour + lean + swing * np.cos(phase - 0.05)
            bend = habit.elbow_flexion * (0.6 + 0.4 * vigour) + 0.65 * swing * np.cos(phase - 0.35)
            shoulder = trunk.point(0, sign * body.shoulder_width / 2, (1 - WAIST_SHARE - SHOULDER_DROP) * body.trunk)
            upper = Segment(shoulder, chest @ rotation(X, sign * spread) @ rotation(Y, -flexion))
            forearm = Segment(upper.point(0, 0, -body.upper_arm), upper.rotation @ rotation(Y, -np.hypot(bend, 0.1)))
            segments |= {f"{side}_upper_arm": upper, f"{side}_forearm": forearm}
        return segments
