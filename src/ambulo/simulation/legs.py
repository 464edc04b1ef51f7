"""Legs that walk a plan with rigid bones and planted feet.

Near full extension, a millimetre between hip and ankle is several degrees at the knee. So the knee's curve is given,
and something better conditioned yields to it: the height of the pelvis in early stance, the rise of the heel in late
stance, and the height of the foot in swing.
"""

from typing import NamedTuple

import numpy as np

from ambulo.core.arrays import Floats, Ints
from ambulo.core.series import unit_vectors
from ambulo.simulation.geometry import Curve, X, Y, Z, ease, hermite, level, rotation, soft_maximum
from ambulo.simulation.person import Body
from ambulo.simulation.plan import STANDING_KNEE, Plan
from ambulo.simulation.trunk import Segment, Trunk

_INSTANT = 1e-4  # seconds, for slopes
_HANDOVER = 0.72  # the share of a step after which the pelvis makes for the height that the next leg needs
_FOOT_FLAT = 0.24  # the share of a step that the heel rocker takes
_MID_SWING = np.linspace(0.35, 0.7, 15)  # the shares of a swing over which clearance is taken
_HIGH_STEP = 0.025  # metres of clearance, above which the whole swing is raised
_UP = np.array([0.0, 0.0, 1.0])


class Foot(NamedTuple):
    ankle: Floats  # (..., 3)
    yaw: Floats
    pitch: Floats  # positive with the heel up
    toe_pitch: Floats  # that of the toes, which bend at the ball


class Legs:
    """Methods take `prints`, which index the plan, with `times` of the same shape."""

    def __init__(self, body: Body, plan: Plan, trunk: Trunk) -> None:
        self._body, self._plan, self._trunk = body, plan, trunk
        prints = np.arange(len(plan.strikes))
        self._handovers = plan.strikes + _HANDOVER * plan.step_times
        self._stance_knees = [self._stance_knee(prints[foot::2]) for foot in (0, 1)]
        self._bridges = self._bridge(prints)
        self._leaving = self._boundary(prints[:-2], plan.offs[:-2], -_INSTANT)
        self._landing = self._boundary(prints[2:], plan.strikes[2:], _INSTANT)
        self._swing_knees, self._swing_pitches = self._swing_curves()
        self._lifts = np.zeros(len(prints))
        self._lifts[2:] = self._lifts_for_clearance(prints[2:])

    def pelvis(self, times: Floats) -> Segment:
        times = self._within_plan(times)
        pelvis = self._trunk.pelvis(times)
        prints = np.searchsorted(self._plan.strikes[1:], times, side="right")
        height = np.where(
            times < self._handovers[prints], self._needed_height(prints, times, pelvis), self._bridges(times)
        )
        return Segment(pelvis.origin + height[..., None] * _UP, pelvis.rotation)

    def leg(self, side: int, times: Floats, pelvis: Segment) -> dict[str, Segment]:
        """The thigh, shin, foot and toes of one side: 1 for left, -1 for right."""
        plan, body, times = self._plan, self._body, self._within_plan(times)
        own = np.flatnonzero(plan.sides == side)
        prints = own[np.searchsorted(plan.strikes[own[1:]], times, side="right")]
        hip = self._hip(prints, pelvis)
        foot, swings = self._stance(prints, times, hip), times > plan.offs[prints]
        for whole, part in zip(foot, self._swing(prints[swings] + 2, times[swings], hip[swings]), strict=True):
            whole[swings] = part
        # The knee points between the pelvis and the foot.
        reach = np.linalg.norm(hip - foot.ankle, axis=-1)
        along = unit_vectors(hip - foot.ankle)
        pointing = level(foot.yaw - side * plan.habit.toe_out) + 0.6 * pelvis.rotation[..., X]
        axis = unit_vectors(np.cross(along, pointing))
        cosine = np.minimum((body.thigh**2 + reach**2 - body.shin**2) / (2 * body.thigh * reach), 1)[:, None]
        knee = hip + body.thigh * (np.sqrt(1 - cosine**2) * np.cross(axis, along) - cosine * along)

        def bone(top: Floats, bottom: Floats) -> Segment:
            up = unit_vectors(top - bottom)
            return Segment(top, np.stack([np.cross(axis, up), axis, up], axis=-1))

        facing = rotation(Z, foot.yaw)
        sole = Segment(foot.ankle, facing @ rotation(Y, foot.pitch))
        toes = Segment(sole.point(body.ball, 0, -body.ankle_height), facing @ rotation(Y, foot.toe_pitch))
        return {"thigh": bone(hip, knee), "shin": bone(knee, foot.ankle), "foot": sole, "toes": toes}

    def clearances(self, prints: Ints) -> Floats:
        """The least height of the forefoot in the middle of the swing that ends on each print."""
        return np.asarray(self._sole_heights(self._swing(*self._mid_swing(prints)))[1].min(axis=1))

    def _within_plan(self, times: Floats) -> Floats:
        return np.clip(times, self._plan.strikes[0], self._plan.strikes[-1] + self._plan.step_times[-1] / 2)

    def _hip(self, prints: Ints, pelvis: Segment) -> Floats:
        leftward = self._plan.sides[prints] * self._body.hip_width / 2
        return pelvis.origin + pelvis.rotation[..., Y] * leftward[..., None]

    def _reach(self, knee: Floats) -> Floats:
        """The distance from hip to ankle at a knee flexion."""
        thigh, shin = self._body.thigh, self._body.shin
        return np.sqrt(thigh**2 + shin**2 + 2 * thigh * shin * np.cos(knee))

    def _drop(self, hip: Floats, ankle: Floats, knee: Floats) -> Floats:
        """How far the ankle must be below the hip."""
        return np.asarray(np.sqrt(self._reach(knee) ** 2 - np.sum((hip - ankle)[..., :2] ** 2, axis=-1)))

    def _stance_knee(self, prints: Ints) -> Curve:
        """One knee's flexion in stance: at the strike, loaded, straightest, and on its way into the swing."""
        plan, habit = self._plan, self._plan.habit
        strikes, steps, vigours = plan.strikes[prints], plan.step_times[prints], np.minimum(plan.vigours[prints], 1)
        strike = STANDING_KNEE + (habit.knee_strike - STANDING_KNEE) * (vigours > 0)
        least = STANDING_KNEE + (habit.knee_stance - STANDING_KNEE) * (vigours > 0)
        loading = strike + (plan.knee_loadings[prints] - strike) * vigours
        return Curve.repeating(
            (strikes, strike, 4.5 * (loading - strike) / steps),
            (strikes + 0.28 * steps, loading, 0),
            (strikes + 0.76 * steps, least, 0),
            (strikes + 1.4 * steps, least + np.radians(22) * plan.pushes[prints], 0),
        )

    def _knee(self, prints: Ints, times: Floats) -> Floats:
        return np.where(prints % 2, self._stance_knees[1](times), self._stance_knees[0](times))

    def _rockers(self, prints: Ints, times: Floats) -> tuple[Floats, Floats]:
        """The planned pitches of foot and toes: down from the heel, flat, up over the ball, then over the toe tips."""
        plan = self._plan
        landing = np.clip(1 - (times - plan.strikes[prints]) / (_FOOT_FLAT * plan.step_times[prints]), 0, 1)
        rising = np.clip((times - plan.heel_offs[prints]) / (plan.offs - plan.heel_offs)[prints], 0, 1)
        tipping = np.clip(1 - (plan.offs[prints] - times) / (0.16 * plan.step_times[prints]), 0, 1)
        off = plan.off_pitches[prints]
        pitch = off * rising**2.9 - plan.strike_pitches[prints] * landing**2
        return pitch, 0.55 * off * plan.pushes[prints] * tipping**2

    def _planted(self, prints: Ints, pitch: Floats, toe_pitch: Floats) -> Foot:
        """The foot on its print, rocked about the heel or the ball without sliding."""
        body, plan = self._body, self._plan
        pivot = np.where(pitch < 0, -body.heel, body.ball)
        ahead = pivot * (1 - np.cos(pitch)) + body.ankle_height * np.sin(pitch) + body.toes * (1 - np.cos(toe_pitch))
        up = pivot * np.sin(pitch) + body.ankle_height * np.cos(pitch) + body.toes * np.sin(toe_pitch)
        ankle = plan.places[prints] + ahead[..., None] * level(plan.yaws[prints]) + up[..., None] * _UP
        return Foot(ankle, plan.yaws[prints], pitch, toe_pitch)

    def _needed_height(self, prints: Ints, times: Floats, pelvis: Segment) -> Floats:
        """The height of the pelvis that gives a standing leg its planned knee flexion."""
        hip, ankle = self._hip(prints, pelvis), self._planted(prints, *self._rockers(prints, times)).ankle
        # Late in a long step the planned foot is out of reach, but by then the bridge has taken over.
        with np.errstate(invalid="ignore"):
            return ankle[..., Z] + self._drop(hip, ankle, self._knee(prints, times)) - hip[..., Z]

    def _bridge(self, prints: Ints) -> Curve:
        """The height of the pelvis from each handover to the next strike."""

        def knot(times: Floats) -> tuple[Floats, Floats, Floats]:
            now, soon = (self._needed_height(prints, at, self._trunk.pelvis(at)) for at in (times, times + _INSTANT))
            return times, now, (soon - now) / _INSTANT

        return Curve.repeating(knot(self._plan.strikes), knot(self._handovers))

    def _stance(self, prints: Ints, times: Floats, hip: Floats) -> Foot:
        """The planted foot, with its heel raised further than planned where the leg would not reach."""
        body, plan = self._body, self._plan
        pitch, toe_pitch = self._rockers(prints, times)
        forward = level(plan.yaws[prints])
        flat = self._planted(prints, np.zeros_like(pitch), toe_pitch)
        ball = flat.ankle + body.ball * forward - body.ankle_height * _UP
        ahead, up = np.sum((hip - ball) * forward, axis=-1), (hip - ball)[..., Z]
        instep = np.hypot(body.ball, body.ankle_height)
        excess = np.sum((hip - ball) ** 2, axis=-1) + instep**2 - self._reach(self._knee(prints, times)) ** 2
        opening = np.arccos(np.clip(excess / (2 * instep * np.hypot(ahead, up)), -1, 1))
        needed = np.arctan2(body.ball, body.ankle_height) + np.arctan2(ahead, up) - opening
        late = (times - np.maximum(self._handovers, plan.heel_offs)[prints]) / (0.3 * plan.step_times[prints])
        raised = soft_maximum(pitch, needed, np.radians(6) * ease(late))
        return self._planted(prints, np.where(times > self._handovers[prints], raised, pitch), toe_pitch)

    def _boundary(self, prints: Ints, times: Floats, into_stance: float) -> tuple[Floats, Floats]:
        """Ankle x and y, yaw, pitch, toe bend and knee flexion (6, prints) at one end of stance, and their slopes."""
        body, states = self._body, []
        for at in (times, times + into_stance):
            hip = self._hip(prints, self.pelvis(at))
            ankle, yaw, pitch, toe_pitch = self._stance(prints, at, hip)
            cosine = (np.sum((hip - ankle) ** 2, axis=-1) - body.thigh**2 - body.shin**2) / (2 * body.thigh * body.shin)
            bend = np.maximum(pitch, 0) - toe_pitch
            states.append(np.array([*ankle.T[:2], yaw, pitch, bend, np.arccos(np.minimum(cosine, 1))]))
        return states[0], (states[1] - states[0]) / into_stance

    def _swing_curves(self) -> tuple[Curve, Curve]:
        """Knee flexion and foot pitch through all swings, which never overlap."""
        (*_, pitch, _, knee), (*_, pitch_rate, _, knee_rate) = self._leaving
        (*_, end_pitch, _, end_knee), (*_, end_pitch_rate, _, end_knee_rate) = self._landing
        start, end = self._plan.offs[:-2], self._plan.strikes[2:]
        span = end - start
        knees = Curve.repeating(
            (start, knee, knee_rate),
            (start + 0.28 * span, np.maximum(self._plan.knee_swings[2:], knee + 0.09 * span * knee_rate), 0),
            (end - 0.05 * span, end_knee - 0.025 * span * end_knee_rate, 0),
            (end, end_knee, end_knee_rate),
        )
        pitches = Curve.repeating(
            (start, pitch, pitch_rate),
            (start + 0.1 * span, pitch + 0.045 * span * pitch_rate, 0),
            (end - 0.06 * span, end_pitch - 0.025 * span * end_pitch_rate, 0),
            (end, end_pitch, end_pitch_rate),
        )
        return knees, pitches

    def _free_swing(self, prints: Ints, times: Floats, hip: Floats) -> tuple[Foot, Floats]:
        """The foot as the knee alone would carry it, and the share of the swing that is done."""
        start = self._plan.offs[prints - 2]
        span = self._plan.strikes[prints] - start
        share = (times - start) / span
        (first, leaving), (last, landing) = (
            [part[:, prints - 2] for part in end] for end in (self._leaving, self._landing)
        )
        x, y, yaw, *_ = hermite(share, first, leaving * span, last, landing * span)
        # A real foot gets under way later than a cubic does.
        lag = (share * (1 - share)) ** 2 * (0.9 - 0.9 * share)
        x, y = x - lag * (last[X] - first[X]), y - lag * (last[Y] - first[Y])
        ankle = np.stack([x, y, hip[..., Z]], axis=-1)
        ankle[..., Z] -= self._drop(hip, ankle, self._swing_knees(times))
        pitch = self._swing_pitches(times)
        return Foot(ankle, yaw, pitch, pitch - first[4] * (1 - ease((share - 0.3) / 0.7))), share

    def _swing(self, prints: Ints, times: Floats, hip: Floats) -> Foot:
        """The free swing, raised to give the planned clearance and to stay off the floor."""
        foot, share = self._free_swing(prints, times, hip)
        height = np.minimum(*self._sole_heights(foot))
        floor = 0.6 * np.minimum(self._plan.clearances[prints], 0.02) * ease(share / 0.12) * ease((1 - share) / 0.22)
        high_step = np.maximum(self._plan.clearances[prints] - _HIGH_STEP, 0) * np.sin(np.pi * share) ** 2
        lift = self._lifts[prints] * _hump(share) + high_step
        lifted = soft_maximum(height + lift, floor, 0.4 * floor)
        return foot._replace(ankle=foot.ankle + (lifted - height)[..., None] * _UP)

    def _mid_swing(self, prints: Ints) -> tuple[Ints, Floats, Floats]:
        """Prints, times and hips, (prints, samples), through the middle of the swing on to each print."""
        start, end = self._plan.offs[prints - 2, None], self._plan.strikes[prints, None]
        times = start + _MID_SWING * (end - start)
        repeated = np.broadcast_to(prints[:, None], times.shape)
        return repeated, times, self._hip(repeated, self.pelvis(times))

    def _lifts_for_clearance(self, prints: Ints) -> Floats:
        foot, share = self._free_swing(*self._mid_swing(prints))
        wanted = self._plan.clearances[prints]
        lifts = ((np.minimum(wanted, _HIGH_STEP)[:, None] - self._sole_heights(foot)[1]) / _hump(share)).max(axis=1)
        return np.asarray(np.maximum(lifts, -0.015 * self._body.leg))  # lowered any further, the knee could lock

    def _sole_heights(self, foot: Foot) -> tuple[Floats, Floats]:
        """The height of the heel, and that of the forefoot: the lower of ball and toe tip."""
        body = self._body
        below_ankle = foot.ankle[..., Z] - body.ankle_height * np.cos(foot.pitch)
        heel, ball = below_ankle + body.heel * np.sin(foot.pitch), below_ankle - body.ball * np.sin(foot.pitch)
        return heel, ball - body.toes * np.maximum(np.sin(foot.toe_pitch), 0)


def _hump(share: Floats) -> Floats:
    """Rises from 0 to 1 in mid-swing, and falls back."""
    return ease(share / 0.45) * ease((0.88 - share) / 0.43)
