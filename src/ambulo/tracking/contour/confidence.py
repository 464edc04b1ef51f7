"""How far to trust each joint, and which joints the pictures do not support at all."""

from itertools import product

import numpy as np

from ambulo.body import JOINT_INDEX, JOINTS, SIDES
from ambulo.body.limbs import LEG_PARTS, links_except
from ambulo.body.skeleton import POSE_INDEX
from ambulo.cameras import lens
from ambulo.core.arrays import Bools, Bytes, Floats, Ints
from ambulo.core.kernels import kernel
from ambulo.core.series import known_median, unit_vectors
from ambulo.tracking.contour.equations import POSE
from ambulo.tracking.contour.fitting import Comparison, Fit, Look
from ambulo.tracking.contour.matches import CAMERA, DEPTH, GAP, KIND, LINK, ON_OUTLINE, POINT
from ambulo.tracking.contour.matching import Search
from ambulo.tracking.contour.views import CREASES, OUTLINE, Views, mask_at

# No picture shows a joint's centre. These shares of stature are how far it may lie from where the surface suggests:
# furthest for the joints under most flesh.
_HIDDEN = {"hip": 0.012, "shoulder": 0.014, "elbow": 0.010, "wrist": 0.010, "neck": 0.012, "head": 0.010}
_HIDDEN_ELSEWHERE = 0.007
_CORRELATION = 2.0  # by which the equations understate an error, as they take frames for independent
_MOST_UNCERTAIN = 0.06  # statures
_LEAST_CROSSING = 1 - np.cos(np.radians(25))  # as of two lines of sight that meet at this angle
_SLACK = 0.025  # statures from a joint within which a silhouette must be found
_STEP = 0.28  # statures before and behind the hips that a foot may be
_NEAR, _CLOSE = 0.25, 0.02  # statures; outline this near the body is its to explain, and this close is explained
_THINNEST = 0.032  # statures; a shin is thicker
_LEAST_POINTS = 10  # for a view to have a say
_MOST_UNEXPLAINED = 0.15  # of the near outline, in the best quarter of the frames; past that, a good one is luck
_MORE_THAN_USUAL = 0.13  # that a single frame may have over those, which loose clothes and ragged masks raise
_JITTER, _TOP_ACCELERATION = 0.02, 70.0  # metres; m/s², well over that of a foot in a fast walk
_EXCURSION = 0.2  # seconds; a joint that jumps twice within this has gone astray and come back
_LIMBS = (("knee", "ankle", "heel", "toe"), ("shoulder", "elbow", "wrist"))  # a joint falls with those before it
_HIPS = [JOINT_INDEX[f"{side}_hip"] for side in SIDES]
_LEGS = [JOINT_INDEX[f"{side}_{part}"] for side in SIDES for part in _LIMBS[0]]


def uncertainty(fit: Fit, last: Comparison) -> Floats:
    """Each joint's root-mean-square error (frames, joints) in metres; NaN where the pictures do not support it."""
    system, _, jacobians = last
    upper = np.triu(system.frames[:, :, :POSE])
    flat = jacobians.reshape(len(upper), -1, POSE)
    variances = np.einsum("fjp,fpj->fj", flat, np.linalg.solve(upper + np.triu(upper, 1).mT, flat.mT))
    loose = _CORRELATION**2 * variances.reshape(*jacobians.shape[:3]).sum(axis=2)
    hidden = [_HIDDEN.get(name.rpartition("_")[2], _HIDDEN_ELSEWHERE) * fit.expected.stature for name in JOINTS]
    errors = np.sqrt(loose + np.square(hidden))
    return np.where(_supported(fit) & (errors < _MOST_UNCERTAIN * fit.expected.stature), errors, np.nan)


def _supported(fit: Fit) -> Bools:
    """(frames, joints): seen from crossing directions, inside most silhouettes, and on a body that explains them."""
    joints, stature = fit.body.joints, fit.expected.stature
    supported = in_sight(fit.views, joints, fit.poses[:, [0, 1, POSE_INDEX["pelvis_heading"]]], stature)
    legs, whole = explained(fit)
    supported[:, _LEGS] &= legs[:, None]
    return with_whole_limbs(supported & whole[:, None] & ~excursions(fit.times, joints))


def explained(fit: Fit) -> tuple[Bools, Bools]:
    """The frames in which the legs explain the outline near them, and those in which the whole body does."""
    stature = fit.expected.stature
    look = _without_rods(fit.views, fit.look(Search(_NEAR * stature, 4, 0.0)), stature)
    return _explains(fit, look, ~links_except(*LEG_PARTS)), _explains(fit, look, links_except())


def in_sight(views: Views, joints: Floats, stance: Floats, stature: float) -> Bools:
    """(frames, joints): seen from crossing directions, and inside most silhouettes.

    `stance` (frames, 3) is the pelvis's x, y and heading.
    """
    seen, inside = _sightings(views, joints, _SLACK * stature)
    supported = _is_crossed(views, joints, seen) & (2 * inside.sum(axis=2) >= seen.sum(axis=2))
    # A leg that steps out of view would be fitted beside the other, so all the floor that it may reach must be seen.
    heading = stance[:, 2:]
    floor = stance[:, :2] @ (1, 1j)
    spots = floor[:, None] + np.exp(1j * heading) * (_STEP * stature, -_STEP * stature)
    steps = np.stack([spots.real, spots.imag, np.full(spots.shape, 0.08 * stature)], axis=2)
    supported[:, _LEGS] &= _is_crossed(views, steps, _sightings(views, steps, 0.0)[0]).all(axis=1, keepdims=True)
    return np.asarray(supported)


def with_whole_limbs(supported: Bools) -> Bools:
    """(frames, joints): only the supported joints that hang from supported ones."""
    supported = supported.copy()
    for side, limb in product(SIDES, _LIMBS):
        chain = [JOINT_INDEX[f"{side}_{part}"] for part in limb]
        supported[:, chain] = np.logical_and.accumulate(supported[:, chain], axis=1)
    return np.asarray(supported & supported[:, _HIPS].all(axis=1, keepdims=True))


def jumps(times: Floats, joints: Floats, share: float = 1.0) -> Bools:
    """(frames, joints): at or beside this `share` of a jolt that no limb makes, unless it takes another's edges."""
    before, after = np.diff(times)[:-1, None], np.diff(times)[1:, None]
    between = (joints[:-2] * after[..., None] + joints[2:] * before[..., None]) / (before + after)[..., None]
    jolts = np.linalg.norm(joints[1:-1] - between, axis=2) > share * (_JITTER + _TOP_ACCELERATION * before * after / 2)
    padded = np.pad(jolts, ((2, 2), (0, 0)))
    return np.asarray(padded[:-2] | padded[1:-1] | padded[2:])


def excursions(times: Floats, joints: Floats) -> Bools:
    """(frames, joints): the `jumps`, and the frames between two that follow closely, however smooth those are."""
    jumped = jumps(times, joints)
    last = np.maximum.accumulate(np.where(jumped, times[:, None], -np.inf))
    following = np.minimum.accumulate(np.where(jumped, times[:, None], np.inf)[::-1])[::-1]
    return np.asarray(following - last < _EXCURSION)


def _without_rods(views: Views, look: Look, stature: float) -> Look:
    """Without the outline of anything beside the body that is thinner than a limb, such as a cane or a frame."""
    frames, matches = look.frames, look.matches
    thin = _is_thin(views.cameras, views.spans, views.points, views.bits, frames, matches, _THINNEST * stature)
    kept = ~thin | (np.abs(matches[:, GAP]) <= _CLOSE * stature)
    return Look(matches[kept], np.searchsorted(frames[kept], np.arange(len(look.starts))))


@kernel
def _is_thin(
    cameras: Floats, spans: Ints, points: Floats, bits: Bytes, frames: Ints, matches: Floats, width: float
) -> Bools:
    thin = np.zeros(len(matches), np.bool_)
    for n in range(len(matches)):
        camera, point, inward = int(matches[n, CAMERA]), int(matches[n, POINT]), width / matches[n, DEPTH]
        u, v = points[0, point] - inward * points[2, point], points[1, point] - inward * points[3, point]
        thin[n] = mask_at(bits, spans[frames[n], camera], cameras[camera], u, v) == 0
    return thin


def _explains(fit: Fit, look: Look, links: Bools) -> Bools:
    """(frames,): whether the outline nearest to some links lies on them. One camera's shadow does not count."""
    views = fit.views.spans[..., 0]
    near = (look.matches[:, KIND] == ON_OUTLINE) & links[look.matches[:, LINK].astype(int)]
    off = near & (np.abs(look.matches[:, GAP]) > _CLOSE * fit.expected.stature)
    numbers = look.frames * views.shape[1] + look.matches[:, CAMERA].astype(int)
    offs, nears = (np.bincount(numbers, flags, views.size).reshape(views.shape) for flags in (off, near))
    shares = np.array([known_median(own) for own in offs / np.where(nears < _LEAST_POINTS, np.nan, nears)])
    usual = np.quantile(np.nan_to_num(shares, nan=1), 0.25)
    return np.asarray((shares < usual + _MORE_THAN_USUAL) & (usual < _MOST_UNEXPLAINED))


def _is_crossed(views: Views, points: Floats, seen: Bools) -> Bools:
    """Whether the cameras that see each point (frames, n, 3) fix it in every direction."""
    rays = unit_vectors(points[:, :, None] - views.cameras[:, lens.CENTRE : lens.CENTRE + 3]) * seen[..., None]
    return np.asarray(seen.sum(axis=2) - np.linalg.eigvalsh(rays.mT @ rays)[..., -1] > _LEAST_CROSSING)


def _sightings(views: Views, points: Floats, slack: float) -> tuple[Bools, Bools]:
    """(frames, n, cameras): which cameras have each point in their picture, and which within `slack` of a body."""
    states = _mask_states(views.cameras, views.spans, views.bits, np.ascontiguousarray(points), slack)
    return states >= 0, states > 0


@kernel
def _mask_states(cameras: Floats, index: Ints, bits: Bytes, points: Floats, slack: float) -> Ints:
    states = np.full((len(points), points.shape[1], len(cameras)), -1)
    for frame in range(len(points)):
        for camera in range(len(cameras)):
            view, row = index[frame, camera], cameras[camera]
            for n in range(points.shape[1] if view[CREASES] > view[OUTLINE] else 0):
                u, v, depth = lens.to_ideal(row, points[frame, n, 0], points[frame, n, 1], points[frame, n, 2])
                if depth > 0 and mask_at(bits, view, row, u, v) >= 0:
                    for spot in range(9):
                        du, dv = (spot % 3 - 1) * slack / depth, (spot // 3 - 1) * slack / depth
                        states[frame, n, camera] = max(
                            states[frame, n, camera], mask_at(bits, view, row, u + du, v + dv)
                        )
    return states
