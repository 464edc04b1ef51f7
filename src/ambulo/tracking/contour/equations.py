"""Turn matches into each frame's normal equations, with analytic Jacobians.

A match moves only its link's two beads, each of which has nine numbers: its centre, its turn and its radii. Those 18
depend on few of the unknowns, so each link's matches make one small dense block of the equations.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ambulo.body import JOINTS
from ambulo.body.anthropometry import MEASURES
from ambulo.body.limbs import BEAD_CENTRES, BEAD_NODES, BEAD_RADII, LINKS, PosedBody
from ambulo.body.skeleton import AXIS, NODE_ORIGINS, PARENT, SIGN, SLIDES, TREE, ancestry
from ambulo.cameras import lens
from ambulo.core.arrays import Floats, Ints
from ambulo.core.kernels import inlined, kernel
from ambulo.tracking.contour.matches import ALONG, CAMERA, GAP, LINK, NU, NV, WEIGHT, U, V

POSE, SHAPE = len(TREE), len(MEASURES)
_GAP_SLOT = 18  # the gap follows a link's 18 numbers, so that one product gives the matrix and the right-hand side


class Equations(NamedTuple):
    """J'WJ and J'Wr. In `pose` and `shape` the last column is the right-hand side."""

    pose: Floats  # (frames, POSE, POSE + SHAPE + 1)
    shape: Floats  # (SHAPE, SHAPE + 1) summed over the frames
    joint_jacobians: Floats  # (frames, joints, 3, POSE)


class _Sparsity(NamedTuple):
    movers: Ints  # (n, 2): a bead, and a node that moves it
    levers: Ints  # (n, 4): a bead, a node (-1 for its radii), one of that node's axes, and a measure...
    ratios: Floats  # (n,) ...that moves the bead along that axis by this ratio
    columns: Ints  # (links, most): the unknowns that each link depends on, pose first; padded with -1


def normal_equations(
    matches: Floats, starts: Ints, body: PosedBody, frames: slice, cameras: Floats, with_shape: bool
) -> Equations:
    """`matches` and `starts` are those of `frames`, with their final weights."""
    count, shape = len(starts) - 1, SHAPE if with_shape else 0
    equations = Equations(
        np.zeros((count, POSE, POSE + shape + 1)), np.zeros((shape, shape + 1)), np.empty((count, len(JOINTS), 3, POSE))
    )
    posed = (body.nodes[frames], body.centres[frames], body.radii, BEAD_NODES, LINKS, TREE)
    _assemble(matches, starts, cameras, *posed, *_sparsity(with_shape), *equations)
    return equations


@cache
def _sparsity(with_shape: bool) -> _Sparsity:
    movers = [(bead, node) for bead, own in enumerate(BEAD_NODES) for node in ancestry(own)]
    # Each entry is a bead, the node along whose axes a length is laid off, and that length's weights (3, measures).
    lengths = [(bead, TREE[node, PARENT], NODE_ORIGINS[node]) for bead, node in movers]
    lengths += [(bead, node, BEAD_CENTRES[bead]) for bead, node in enumerate(BEAD_NODES)]
    lengths += [(bead, -1, weights) for bead, weights in enumerate(BEAD_RADII)]
    entries = [(bead, node, *at, weights[*at]) for bead, node, weights in lengths for at in np.argwhere(weights)]
    table = np.array(entries if with_shape else []).reshape(-1, 5)
    levers = table[:, :4].astype(np.int64)
    depends = np.zeros((len(BEAD_NODES), POSE + SHAPE), np.bool_)
    depends[tuple(np.transpose(movers))] = depends[levers[:, 0], POSE + levers[:, 3]] = True
    columns = np.full((len(LINKS), 1 + depends[LINKS].any(axis=1).sum(axis=1).max()), -1)
    for own, ends in zip(columns, LINKS, strict=True):
        used = np.flatnonzero(depends[ends].any(axis=0))
        own[: len(used)] = used
    return _Sparsity(np.array(movers), levers, table[:, 4].copy(), columns)


@kernel
def _assemble(
    matches: Floats,
    starts: Ints,
    cameras: Floats,
    nodes: Floats,
    centres: Floats,
    radii: Floats,
    bead_nodes: Ints,
    links: Ints,
    tree: Ints,
    movers: Ints,
    levers: Ints,
    ratios: Floats,
    columns: Ints,
    pose: Floats,
    shape: Floats,
    joint_jacobians: Floats,
) -> None:
    most = 0
    for frame in range(len(nodes)):
        most = max(most, starts[frame + 1] - starts[frame])
    slopes, counts = np.empty((len(links), most, _GAP_SLOT + 1), np.float32), np.empty(len(links), np.int64)
    jacobians = np.zeros((len(radii), POSE + SHAPE, 9), np.float32)
    local = np.empty((columns.shape[1], _GAP_SLOT + 1), np.float32)
    for frame in range(len(nodes)):
        counts[:], own_nodes = 0, nodes[frame]
        for match in range(starts[frame], starts[frame + 1]):
            link = int(matches[match, LINK])
            _slopes(matches[match], cameras, own_nodes, radii, bead_nodes, links, slopes[link, counts[link]])
            counts[link] += 1
        _bead_jacobians(own_nodes, centres[frame], tree, movers, levers, ratios, jacobians)
        for link in range(len(links)):
            if counts[link]:
                _add_link(
                    slopes[link, : counts[link]], jacobians, links[link], columns[link], local, pose[frame], shape
                )
        for joint in range(joint_jacobians.shape[1]):
            for k in range(3):
                for node in range(POSE):
                    joint_jacobians[frame, joint, k, node] = jacobians[joint, node, k]


@inlined
def _slopes(
    match: Floats, cameras: Floats, nodes: Floats, radii: Floats, bead_nodes: Ints, links: Ints, slopes: Floats
) -> None:
    """How far the contour moves along its normal with each of the link's 18 numbers; then the gap. All are weighted.

    The normal is that of the plane through the camera that touches the contour. Where the contour touches it may slide
    as the link moves, but to first order that changes nothing.
    """
    nu, nv = float(match[NU]), float(match[NV])
    nx, ny, nz = lens.rotate_to_world(cameras[int(match[CAMERA])], nu, nv, -nu * match[U] - nv * match[V])
    scale = 1 / math.sqrt(nx * nx + ny * ny + nz * nz)
    nx, ny, nz, weight = nx * scale, ny * scale, nz * scale, math.sqrt(match[WEIGHT])
    for end in range(2):
        bead, slot = links[int(match[LINK]), end], 9 * end
        share, node = weight * (match[ALONG] if end else 1 - match[ALONG]), bead_nodes[bead]
        x = y = z = 0.0  # from the bead's centre to where the plane touches it, times its reach
        for k in range(3):
            facing = nx * nodes[node, 0, k] + ny * nodes[node, 1, k] + nz * nodes[node, 2, k]
            pull = radii[bead, k] ** 2 * facing
            x, y, z = x + pull * nodes[node, 0, k], y + pull * nodes[node, 1, k], z + pull * nodes[node, 2, k]
            slopes[slot + 6 + k] = radii[bead, k] * facing**2
        lever = share / math.sqrt(x * nx + y * ny + z * nz)
        slopes[slot], slopes[slot + 1], slopes[slot + 2] = share * nx, share * ny, share * nz
        slopes[slot + 3], slopes[slot + 4], slopes[slot + 5] = y * nz - z * ny, z * nx - x * nz, x * ny - y * nx
        for k in range(3, 9):
            slopes[slot + k] *= lever
    slopes[_GAP_SLOT] = weight * match[GAP] * scale


@inlined
def _bead_jacobians(
    nodes: Floats, centres: Floats, tree: Ints, movers: Ints, levers: Ints, ratios: Floats, jacobians: Floats
) -> None:
    """Fill (beads, unknowns, 9). The entries that can differ from zero are the same in every frame."""
    for n in range(len(movers)):
        bead, node = movers[n, 0], movers[n, 1]
        axis, sign = tree[node, AXIS], tree[node, SIGN]
        for k in range(3):
            i, j = (k + 1) % 3, (k + 2) % 3
            if tree[node, SLIDES]:
                jacobians[bead, node, k] = sign * nodes[node, k, axis]
            else:
                swing = nodes[node, i, axis] * (centres[bead, j] - nodes[node, j, 3])
                swing -= nodes[node, j, axis] * (centres[bead, i] - nodes[node, i, 3])
                jacobians[bead, node, k], jacobians[bead, node, 3 + k] = sign * swing, sign * nodes[node, k, axis]
    for n in range(len(levers)):
        for k in range(3):
            jacobians[levers[n, 0], POSE + levers[n, 3], k] = 0
    for n in range(len(levers)):
        bead, node, axis, column = levers[n, 0], levers[n, 1], levers[n, 2], POSE + levers[n, 3]
        if node < 0:
            jacobians[bead, column, 6 + axis] = ratios[n]
        else:
            for k in range(3):
                jacobians[bead, column, k] += ratios[n] * nodes[node, k, axis]


@inlined
def _add_link(
    slopes: Floats, jacobians: Floats, ends: Ints, columns: Ints, local: Floats, pose: Floats, shape: Floats
) -> None:
    """Add one link's matches (n, 19) to the equations of the unknowns in `columns`."""
    count = 0
    while columns[count] >= 0:
        for end in range(2):
            for k in range(9):
                local[count, 9 * end + k] = jacobians[ends[end], columns[count], k]
        local[count, _GAP_SLOT] = 0
        count += 1
    local[count], local[count, _GAP_SLOT] = 0, 1
    rows = np.dot(slopes, local[: count + 1].T)
    block = np.dot(rows.T, rows)
    for a in range(count):
        row = columns[a]
        if row < POSE:
            for b in range(a, count + 1):
                pose[row, columns[b]] += block[a, b]  # the padding of `columns` picks the last column
        else:
            for b in range(a, count):
                shape[row - POSE, columns[b] - POSE] += block[a, b]
            shape[row - POSE, -1] += block[a, count]
