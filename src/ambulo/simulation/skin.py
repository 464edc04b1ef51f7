"""A person's dressed surface: closed tubes lofted through cross-sections, which follow the skeleton."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ambulo.body import LEFTWARD, SIDES
from ambulo.core.arrays import Bools, Floats, Ints
from ambulo.simulation.geometry import Curve, X, Z, ease
from ambulo.simulation.person import Body, Colour, Outfit, Person
from ambulo.simulation.trunk import SHOULDER_DROP, WAIST_SHARE, Segment


@dataclass(frozen=True, eq=False)
class Skin:
    faces: Ints  # (faces, 3) vertex indices, anticlockwise from outside
    colours: Floats  # (faces, 3) red, green and blue
    segments: tuple[str, ...]
    binding: Floats  # (vertices, segments * 4): a vertex's place (x, y, z, 1) in each segment, times its weight

    def pose(self, segments: Mapping[str, Segment]) -> Floats:
        """Vertices (frames, vertices, 3) for `Walk.segments_at(times)`."""
        rows = [
            np.concatenate([segments[name].rotation.mT, segments[name].origin[:, None]], 1) for name in self.segments
        ]
        return np.asarray(self.binding @ np.concatenate(rows, axis=1))


class _Tube(NamedTuple):
    """A part of the body as it stands upright, facing X, with its limbs hanging straight."""

    rings: Floats  # (rings, sides, 3)
    weights: dict[str, Floats]  # segment -> (rings,)
    colours: Floats  # (rings, sides, 3)


def make_skin(person: Person) -> Skin:
    body, outfit = person.body, person.outfit
    origins = _standing_origins(body)
    tubes = [_torso(body, outfit)]
    tubes += [make(body, outfit, side, origins) for side in SIDES for make in (_leg, _arm, _shoe)]
    faces, colours, bindings, count = [], [], [], 0
    for tube in tubes:
        rings, sides, _ = tube.rings.shape
        vertices = tube.rings.reshape(-1, 3)
        binding = np.zeros((len(vertices), len(origins), 4))
        for name, weights in tube.weights.items():
            local = np.c_[vertices - origins[name], np.ones(len(vertices))]
            binding[:, list(origins).index(name)] = local * np.repeat(weights, sides)[:, None]
        triangles = _closed_tube(rings, sides)
        faces.append(triangles + count)
        colours.append(tube.colours.reshape(-1, 3)[triangles.min(axis=1)])
        bindings.append(binding.reshape(len(vertices), -1))
        count += len(vertices)
    folds = np.random.default_rng([person.seed, 5]).normal(1, 0.025, (sum(map(len, faces)), 1))
    dyed = np.clip(np.concatenate(colours) * folds, 0, 1)
    return Skin(np.concatenate(faces).astype(np.int32), dyed, tuple(origins), np.concatenate(bindings))


def _standing_origins(body: Body) -> dict[str, Floats]:
    hips = body.ankle_height + body.leg
    shoulders = hips + (1 - SHOULDER_DROP) * body.trunk
    origins = {
        "pelvis": (0.0, 0.0, hips),
        "trunk": (0, 0, hips + WAIST_SHARE * body.trunk),
        "head": (0, 0, hips + body.trunk),
    }
    for side, sign in LEFTWARD.items():
        leg, arm = sign * body.hip_width / 2, sign * body.shoulder_width / 2
        origins |= {
            f"{side}_thigh": (0, leg, hips),
            f"{side}_shin": (0, leg, hips - body.thigh),
            f"{side}_foot": (0, leg, body.ankle_height),
            f"{side}_toes": (body.ball, leg, 0),
            f"{side}_upper_arm": (0, arm, shoulders),
            f"{side}_forearm": (0, arm, shoulders - body.upper_arm),
        }
    return {name: np.array(origin) for name, origin in origins.items()}


def _closed_tube(rings: int, sides: int) -> Ints:
    here = np.arange(rings * sides).reshape(rings, sides)
    beside = np.roll(here, -1, axis=1)
    walls = [np.stack([here[:-1], beside[:-1], beside[1:]], -1), np.stack([here[:-1], beside[1:], here[1:]], -1)]
    fan = np.c_[np.zeros(sides - 2, int), np.arange(1, sides - 1), np.arange(2, sides)]
    return np.concatenate([*(wall.reshape(-1, 3) for wall in walls), fan[:, ::-1], fan + here[-1, 0]])


def _outline(sides: int, squareness: float) -> Floats:
    """A superellipse (sides, 2) of half-width 1: a circle at a squareness of 2."""
    angles = np.arange(sides) * 2 * np.pi / sides
    circle = np.c_[np.cos(angles), np.sin(angles)]
    return np.asarray(np.sign(circle) * np.abs(circle) ** (2 / squareness))


def _loft(sections: Floats, sides: int, squareness: float) -> tuple[Floats, Floats]:
    """Rings about a vertical line, through rising sections and halfway between them; and their heights.

    A section is its height, the forward offset of its middle, its girth, and its depth over its width.
    """
    given, *columns = sections.T
    heights = np.interp(np.arange(2 * len(given) - 1) / 2, np.arange(len(given)), given)
    forward, girths, depths = (Curve.through(given, column)(heights) for column in columns)
    flat = _outline(sides, squareness) * np.c_[depths, np.ones_like(depths)][:, None]
    flat *= (girths / np.linalg.norm(flat - np.roll(flat, 1, axis=1), axis=-1).sum(axis=1))[:, None, None]
    flat[..., X] += forward[:, None]
    return np.dstack([flat, np.broadcast_to(heights[:, None], flat.shape[:2])]), heights


def _chain(heights: Floats, lowest: str, *joints: tuple[float, float, str]) -> dict[str, Floats]:
    """Weights of stacked segments. Each joint is its height, the length of its blend and the segment above."""
    weights = {lowest: np.ones_like(heights)}
    for height, blend, name in joints:
        above = ease((heights - height) / blend + 0.5)
        weights = {below: weight * (1 - above) for below, weight in weights.items()} | {name: above}
    return weights


def _dress(rings: Floats, base: Colour, *layers: tuple[Bools, Colour]) -> Floats:
    colours = np.full(rings.shape, base)
    for covered, colour in layers:
        colours[covered] = colour
    return colours


def _torso(body: Body, outfit: Outfit) -> _Tube:
    """From the crotch to the crown."""
    hips, trunk, head, girth = body.ankle_height + body.leg, body.trunk, body.head, body.girths
    neck, skull, belly = hips + trunk, 2.05 * head, 0.2 * (body.build - 1)
    # Sections as `_loft` takes them, with heights and offsets as shares of the trunk, and then of the head.
    lower = [
        (-0.17, -0.03, 0.35 * girth["hip"], 0.9),
        (-0.11, -0.04, 0.86 * girth["hip"], 0.68),
        (0.0, -0.045, girth["hip"], 0.70),  # buttocks
        (0.14, -0.015, 0.55 * girth["hip"] + 0.45 * girth["waist"], 0.70),
        (0.32, 0.02 + belly, girth["waist"], 0.72 + belly),
        (0.50, 0.02, 0.35 * girth["waist"] + 0.65 * girth["chest"], 0.73),
        (0.68, 0.015, girth["chest"], 0.73),
        (0.84, 0.0, 0.5 * girth["chest"] + 1.3 * body.shoulder_width, 0.56),
        (0.95, -0.01, 2.5 * body.shoulder_width, 0.40),  # the slope of the shoulders
        (1.02, -0.01, 1.35 * girth["neck"], 0.75),
    ]
    upper = [
        (0.12, 0.01, girth["neck"], 1.0),
        (0.21, 0.04, girth["neck"], 1.08),
        (0.29, 0.11, 0.80 * skull, 1.32),  # chin
        (0.50, 0.09, 0.95 * skull, 1.28),
        (0.70, 0.06, skull, 1.27),
        (0.88, 0.05, 0.84 * skull, 1.25),
        (0.97, 0.04, 0.50 * skull, 1.25),
        (1.0, 0.04, 0.12 * skull, 1.25),
    ]
    sections = [(hips + up * trunk, ahead * trunk, *rest) for up, ahead, *rest in lower]
    sections += [(neck + up * head, ahead * head, *rest) for up, ahead, *rest in upper]
    rings, heights = _loft(np.array(sections), 20, 2.3)
    rings[np.abs(heights - neck - 0.5 * head).argmin(), 0, X] += 0.08 * head  # nose
    waist = (hips + WAIST_SHARE * trunk, 0.5 * trunk, "trunk")
    hairline = 0.5 * head + 0.8 * np.minimum(rings[..., X], 0.33 * head)  # above the neck; higher at the front
    hair = (rings[..., Z] - neck > hairline) & (heights > neck + 0.3 * head)[:, None]
    layers = ((heights < neck + 0.02 * trunk, outfit.top), (heights < hips + 0.13 * trunk, outfit.trousers))
    colours = _dress(rings, outfit.skin, *layers, (hair, outfit.hair))
    return _Tube(rings, _chain(heights, "pelvis", waist, (neck + 0.12 * head, 0.3 * head, "head")), colours)


def _leg(body: Body, outfit: Outfit, side: str, origins: dict[str, Floats]) -> _Tube:
    ankle, shin, thigh = body.ankle_height, body.shin, body.thigh
    knee, calf, top = ankle + shin, body.girths["calf"], body.girths["thigh"]
    sections = [
        (0.6 * ankle, -0.01 * shin, 0.55 * calf, 1.2),
        (ankle + 0.02 * shin, 0, 0.66 * calf, 1.1),
        (ankle + 0.16 * shin, -0.005 * shin, 0.61 * calf, 1.15),
        (ankle + 0.42 * shin, -0.025 * shin, 0.82 * calf, 1.05),
        (ankle + 0.68 * shin, -0.045 * shin, calf, 1.05),
        (ankle + 0.88 * shin, -0.015 * shin, 0.92 * calf, 1.05),
        (knee, 0.005 * shin, 0.75 * calf + 0.17 * top, 1.05),
        (knee + 0.16 * thigh, 0.012 * thigh, 0.74 * top, 1.08),
        (knee + 0.48 * thigh, 0.025 * thigh, 0.91 * top, 1.08),
        (knee + 0.76 * thigh, 0.005 * thigh, top, 1.08),
        (knee + thigh, -0.02 * thigh, 0.96 * top, 1.08),
        (knee + 1.2 * thigh, 0, 0.6 * top, 1.2),
    ]
    rings, heights = _loft(np.array(sections), 14, 2.1)
    joints = (
        (ankle, 0.5 * ankle, f"{side}_shin"),
        (knee, 0.2 * shin, f"{side}_thigh"),
        (knee + thigh, 0.4 * thigh, "pelvis"),
    )
    hem = knee + 0.3 * thigh if outfit.shorts else ankle + 0.05 * shin
    colours = _dress(rings, outfit.skin, (heights > hem, outfit.trousers))
    return _Tube(rings + origins[f"{side}_thigh"] * (0, 1, 0), _chain(heights, f"{side}_foot", *joints), colours)


def _arm(body: Body, outfit: Outfit, side: str, origins: dict[str, Floats]) -> _Tube:
    """From the fingertips, with the palm facing the thigh, to the top of the shoulder."""
    upper, fore, hand = body.upper_arm, body.forearm, 0.1 * body.stature
    biceps, girth = body.girths["upper_arm"], body.girths["forearm"]
    wrist = -upper - fore
    sections = [
        (wrist - hand, 0.03 * hand, 0.4 * hand, 2.0),
        (wrist - 0.75 * hand, 0.02 * hand, 1.05 * hand, 2.2),
        (wrist - 0.35 * hand, 0.05 * hand, 1.35 * hand, 2.2),
        (wrist, 0, 0.63 * girth, 1.35),
        (wrist + 0.35 * fore, 0, 0.78 * girth, 1.2),
        (wrist + 0.75 * fore, 0, girth, 1.1),
        (-upper, 0, 0.96 * girth, 1.0),
        (-0.8 * upper, 0, 0.88 * biceps, 1.1),
        (-0.5 * upper, 0, biceps, 1.18),
        (-0.1 * upper, 0, 1.14 * biceps, 1.15),  # deltoid
        (0.07 * upper, 0, 0.98 * biceps, 1.1),
        (0.15 * upper, 0, 0.4 * biceps, 1.1),
    ]
    rings, heights = _loft(np.array(sections), 12, 2.1)
    weights = _chain(
        heights, f"{side}_forearm", (-upper, 0.25 * fore, f"{side}_upper_arm"), (0.1 * upper, 0.3 * upper, "trunk")
    )
    cuff = -0.55 * upper if outfit.short_sleeves else wrist + 0.05 * fore
    return _Tube(
        rings + origins[f"{side}_upper_arm"], weights, _dress(rings, outfit.skin, (heights > cuff, outfit.top))
    )


def _shoe(body: Body, outfit: Outfit, side: str, origins: dict[str, Floats]) -> _Tube:
    """Upright sections from heel to tip, on a flat sole."""
    heel, ball, toes = body.heel, body.ball, body.toes
    along = np.array(
        [-heel, -0.85 * heel, -0.4 * heel, 0.3 * heel, 0.5 * ball, ball, *(ball + toes * np.array([0.45, 0.8, 1]))]
    )
    half_widths = body.foot * np.array([0.05, 0.105, 0.135, 0.145, 0.165, 0.185, 0.165, 0.115, 0.04])
    tops = body.ankle_height * np.array([0.62, 0.85, 0.95, 1.0, 0.85, 0.58, 0.48, 0.40, 0.25])
    left, up = _outline(12, 3).T
    up = np.maximum(up, -0.85)
    up = (up + 0.85) / 1.85
    rings = np.stack(np.broadcast_arrays(along[:, None], half_widths[:, None] * left, tops[:, None] * up), axis=-1)
    weights = _chain(along, f"{side}_foot", (ball, 0.2 * toes, f"{side}_toes"))
    return _Tube(rings + origins[f"{side}_foot"] * (0, 1, 0), weights, _dress(rings, outfit.shoes))
