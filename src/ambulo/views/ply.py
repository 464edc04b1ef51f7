"""A frame of the visual hull as a PLY mesh: the outer faces of its voxels, in metres with Z up."""

import numpy as np

from ambulo.core.arrays import Floats, Ints

PLY_START = b"ply\nformat binary_little_endian 1.0\ncomment ambulo visual hull\n"
_SQUARE = np.array([(0, 0, 0), (0, 1, 0), (0, 1, 1), (0, 0, 1)])  # anticlockwise, seen from +X
_TRIANGLES = [(0, 1, 2), (0, 2, 3)]


def ply_content(centres: Floats, voxel_size: float, time: float) -> bytes:
    """`centres` (n, 3) are those of the occupied voxels, of which there is at least one."""
    corners, triangles = _outer_faces(np.floor(centres / voxel_size).astype(np.int64))
    faces = np.empty(len(triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, triangles
    header = [f"comment time {time:.6f} s", f"element vertex {len(corners)}"]
    header += [*(f"property float {axis}" for axis in "xyz"), f"element face {len(faces)}"]
    header += ["property list uchar int vertex_indices", "end_header", ""]
    return PLY_START + "\n".join(header).encode() + (corners * voxel_size).astype("<f4").tobytes() + faces.tobytes()


def _outer_faces(voxels: Ints) -> tuple[Ints, Ints]:
    """Grid corners (corners, 3), and triangles of them (faces, 3) that face outwards."""
    origin = np.array([along.min() - 1 for along in voxels.T])
    shape = np.array([along.max() + 2 for along in voxels.T]) - origin
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    keys = np.sort((voxels - origin) @ strides)
    squares = []
    for axis, stride in enumerate(strides):
        square = np.roll(_SQUARE, axis, axis=1) @ strides
        following = np.searchsorted(keys, keys + stride).clip(max=len(keys) - 1)
        touches = keys[following] == keys + stride
        squares += [np.delete(keys, following[touches])[:, None] + square[::-1], keys[~touches, None] + square + stride]
    used, corners = np.unique(np.concatenate(squares), return_inverse=True)
    return np.column_stack(np.unravel_index(used, shape)) + origin, corners.reshape(-1, 4)[:, _TRIANGLES].reshape(-1, 3)
