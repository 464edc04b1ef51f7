from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from ambulo.core.work import Work
from ambulo.hull.damage import corrupt, occlude
from ambulo.hull.layers import Layers
from ambulo.hull.projection import project_voxels
from ambulo.hull.voxels import NO_RUNS, layer, shell, united, voxel_centres
from ambulo.hull.walker import find_walker
from ambulo.hull.walker_hull import isolate_walker


def block(corner, sides):
    cells = np.mgrid[: sides[0], : sides[1]].reshape(2, -1).T + corner[:2]
    return np.c_[cells, np.tile((corner[2], sides[2]), (len(cells), 1))]


def changed(voxels, change):
    return replace(voxels, runs=tuple(map(change, voxels.runs)))


def without(voxels, low, high):
    return changed(voxels, lambda own: united([layer(own, 0, low), layer(own, high, 999)]))


def carrying(voxels, bottom, sides):
    """With a block that goes along with the walker."""

    def add(own):
        middle = np.average(own[:, :2], axis=0, weights=own[:, 3]).astype(int)
        return united([own, block((*(middle - np.array(sides[:2]) // 2), bottom), sides)])

    return changed(voxels, add)


def grid(runs, corner, shape):
    cells = np.zeros(shape, bool)
    cells[tuple((np.floor(voxel_centres(runs, 1)).astype(int) - corner).T)] = True
    return cells


def pieces(runs):
    corner = runs[:, :3].min(axis=0)
    return ndimage.label(grid(runs, corner, (*(np.ptp(runs[:, :2], axis=0) + 1), 120)), np.ones((3, 3, 3)))[1]


@given(st.lists(st.tuples(*[st.integers(-6, 3)] * 3, *[st.integers(1, 7)] * 3), min_size=1, max_size=5))
def test_a_shell_holds_the_whole_surface_and_nothing_new(blocks):
    runs = united([block(own[:3], own[3:]) for own in blocks])
    whole, kept = (grid(own, -7, (18, 18, 18)) for own in (runs, shell(runs)))
    surface = whole & ~ndimage.binary_erosion(whole, np.ones((3, 3, 3)))
    assert np.all(surface <= kept)
    assert np.all(kept <= whole)
    assert len(blocks) > 1 or np.array_equal(kept, surface)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("height", [0.04, 0.14])
def test_strips_and_cuboids_are_found_at_their_heights_and_bridged(voxel_walk, seed, height):
    hull = isolate_walker(voxel_walk(heading=2.2)[1])
    cut, filled = (damage(hull, height, seed=seed) for damage in (corrupt, occlude))
    layers = Layers.of(filled)
    assert layers.gaps == Layers.of(cut).gaps
    assert sum(gap.stop - gap.start for gap in layers.gaps) == 3 * round(height / 0.02)
    for frame in (10, 30):
        observed = united([layers.observed(filled.runs[frame])])
        np.testing.assert_array_equal(observed, cut.runs[frame])
        assert pieces(united([observed, layers.bridges(observed)])) <= pieces(hull.voxels.runs[frame])


def test_a_rail_beside_the_walker_is_left_out(voxel_walk):
    voxels = voxel_walk(heading=0.0)[1]
    layers = Layers.of(changed(voxels, lambda own: united([own, block((-100, 12, 45), (200, 3, 3))])))
    assert layers.crowded == layers.gaps == (slice(45, 48),)
    assert "0.90 to 0.96 m" in layers.notes[0]


def test_a_stout_trunk_between_two_lost_layers_is_kept(voxel_walk):
    stout = carrying(voxel_walk(heading=0.0)[1], 40, (20, 20, 30))
    assert Layers.of(without(without(stout, 44, 47), 60, 63)) == Layers(0.02, (), (slice(44, 47), slice(60, 63)))


def test_a_sound_walker_a_long_coat_a_lamp_and_an_empty_room_have_no_gap(voxel_walk):
    voxels = voxel_walk(heading=0.0)[1]
    coat = carrying(voxels, 25, (20, 20, 45))
    lamp = changed(voxels, lambda own: united([own, block((0, 0, 105), (6, 6, 4))]))
    for own in (voxels, coat, lamp, changed(voxels, lambda own: NO_RUNS)):
        assert Layers.of(own) == Layers(0.02, (), ())


def test_the_walker_keeps_their_stature_and_a_gap_has_no_edges(voxel_walk):
    voxels = voxel_walk(heading=0.0, duration=1.0)[1]
    whole, cut = (project_voxels(own, Work(1)) for own in (voxels, without(voxels, 20, 35)))
    assert find_walker(cut, Work(1)).stature == pytest.approx(find_walker(whole, Work(1)).stature, abs=0.01)
    for camera, sound, view in zip(voxels.rig, whole.silhouettes[12], cut.silhouettes[12], strict=True):
        points = voxels.points(12)
        middle = camera.project(points[np.abs(points[:, 2] - 0.55) < 0.02])[:, 1]
        counts = [
            np.sum((y > middle.min()) & (y < middle.max())) for y in (v.outline.points[:, 1] for v in (sound, view))
        ]
        assert counts[1] < counts[0] / 4
