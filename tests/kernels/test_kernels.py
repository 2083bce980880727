"""Each kernel against NumPy, SciPy or brute force."""

import itertools
import threading

import brute_force
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from phantoms import affine, mask_pairs
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.morphology import skeletonize

import segsight
from segsight.geometry.grid import Grid
from segsight.geometry.resampling import Deformation, resample
from segsight.kernels import far, select
from segsight.kernels.pool import parallel_map
from segsight.masks.mask import Mask, ValueRuns
from segsight.masks.skeletons import thinned
from segsight.surfaces.search import voxel_distances


def dense(mask, shape):
    return mask.to_array((0, 0, 0), shape)


def masks(first, second):
    ours = Mask.from_array(first)
    return ours, Mask.from_array(second).reordered(ours.order)


@given(mask_pairs([3]))
def test_set_algebra(pair):
    a, b, _ = pair
    first, second = masks(a, b)
    for mask, expected in ((first & second, a & b), (first | second, a | b), (first - second, a & ~b)):
        assert np.array_equal(dense(mask, a.shape), expected)
        assert mask.size == expected.sum()
        assert (np.diff(mask.edges) > 0).all()
    assert np.array_equal(second.contains(first.keys()), b[tuple(first.voxels().T)])
    assert np.array_equal(first.bounds(), [np.argwhere(a).min(0), np.argwhere(a).max(0) + 1])


@given(mask_pairs([3]), st.booleans())
def test_morphology_and_components(pair, corners):
    array = pair[0]
    mask, neighbourhood = Mask.from_array(array), ndimage.generate_binary_structure(3, 3 if corners else 1)
    assert np.array_equal(dense(mask.boundary(3), array.shape), brute_force.face_surface(array))
    grown = mask.dilated((0, 1, 2), corners=corners)
    assert np.array_equal(dense(grown, array.shape), ndimage.binary_dilation(array, neighbourhood))
    parts, count = ndimage.label(array, neighbourhood)
    ours = mask.components(corners=corners)
    assert ours.max() + 1 == count == len(set(zip(ours, parts[tuple(mask.starts.T)], strict=True)))


@given(
    mask_pairs([3]), st.permutations(range(3)), st.permutations(range(3)), st.tuples(*[st.sampled_from([1, -1])] * 3)
)
def test_reorienting(pair, axes, order, signs):
    expected = pair[0].transpose(axes)[tuple(slice(None, None, sign) for sign in signs)]
    offset = np.where(np.array(signs) < 0, np.array(expected.shape) - 1, 0)
    turned = Mask.from_array(pair[0]).reoriented(axes, np.array(signs), offset, tuple(order))
    assert np.array_equal(dense(turned, expected.shape), expected)


@pytest.mark.parametrize("kind", ["u1", "<i2", ">i2", "<u4", ">f4", "<f8", "<i8"])
@pytest.mark.parametrize("shape", [(2, 2, 2), (3, 5, 9), (1, 1, 700), (40, 41, 43)])
def test_scanning_any_type_and_layout(kind, shape):
    array = np.random.default_rng(0).choice([0, 1, 7, 200], shape, p=[0.7, 0.1, 0.1, 0.1]).astype(kind)
    for view in (array, np.asfortranarray(array), array[::-1, :, ::2], array.transpose(1, 2, 0)):
        found = ValueRuns.scan(view).by_value()
        assert list(found) == [value for value in np.unique(view) if value]
        assert all(np.array_equal(dense(mask, view.shape), view == value) for value, mask in found.items())


def test_scanning_a_volume_that_is_split_between_threads():
    array = np.zeros((300, 256, 256), np.uint8)
    array[100:200] = 3
    array[149:151, 255, 255] = 4
    assert {value: mask.size for value, mask in ValueRuns.scan(array).by_value().items()} == {3: 100 * 65536 - 2, 4: 2}


@given(mask_pairs([3]), st.sampled_from([0, 0.4]))
def test_voxel_distances(pair, shear):
    a, b, spacing = pair
    matrix = affine(spacing, angles=(10, 20, 30))
    matrix[:3, 2] += shear * matrix[:3, 0]
    first, second = masks(a, b)
    ours = np.zeros(a.shape)
    ours[tuple(first.voxels().T)] = voxel_distances(first, second, Grid(a.shape, matrix))
    np.testing.assert_allclose(ours[a], brute_force.distances(a, b, matrix[:3, :3]), atol=1e-9)


@given(st.integers(0, 1000), st.sampled_from([0, 3, 500]), st.booleans())
def test_nearest_points(seed, gap, on_sphere):
    rng = np.random.default_rng(seed)
    queries, targets = (rng.normal(size=(3, rng.integers(1, 900))) for _ in range(2))
    if on_sphere:  # Every target is equally far from the centre, so none can be pruned there.
        queries, targets = queries.round(), 20 * targets / np.linalg.norm(targets, axis=0)
    distances, partners = far.nearest(queries, targets + gap)
    table = cdist(queries.T, targets.T + gap)
    np.testing.assert_allclose(distances, table.min(axis=1), rtol=1e-12)
    np.testing.assert_allclose(table[np.arange(len(table)), partners], distances, rtol=1e-12)


@given(st.integers(0, 1000), st.sampled_from([1e-4, 0.7, 1e3]), st.sampled_from([0, 4e3, 1e6, 1e8]))
def test_nearest_points_are_exact_where_single_precision_cannot_tell_them_apart(seed, spacing, origin):
    rng = np.random.default_rng(seed)
    queries, targets = (spacing * (origin + rng.random((3, count)) * [[60], [60], [3]]) for count in (700, 3000))
    targets[2] += spacing * rng.choice([0, 40, 4000])
    np.testing.assert_allclose(far.nearest(queries, targets)[0], cdist(queries.T, targets.T).min(axis=1), rtol=1e-9)


def test_nearest_points_where_the_processor_flushes_subnormal_numbers():
    torch = pytest.importorskip("torch")
    points = np.indices((3, 3, 3)).reshape(3, -1).astype(float)
    torch.set_flush_denormal(True)
    try:
        distances, partners = far.nearest(points, points)
    finally:
        torch.set_flush_denormal(False)
    assert (distances.max(), partners.tolist()) == (0, list(range(27)))


@pytest.mark.parametrize("size", [1e-9, 1e6])
def test_far_distances_hold_up_to_the_limits_of_a_voxel_s_size(size):
    first, second = (np.zeros((900, 40, 3), bool) for _ in range(2))
    first[:30], second[-30:] = True, True
    assert segsight.evaluate(first, second, spacing=size).score("hd") == pytest.approx(870 * size, rel=1e-12, abs=0)
    with pytest.raises(segsight.InputError, match="which no image has"):
        segsight.evaluate(first, second, spacing=1e19)


@given(st.integers(0, 1000), st.sampled_from([1, 2, 17, 400]), st.sampled_from([1, 4, 10**9]), st.booleans())
def test_every_rank_and_the_next(seed, count, levels, in_order):
    values = np.sqrt(np.random.default_rng(seed).integers(levels, size=count))
    expected = [*np.sort(values), np.inf]
    values = np.sort(values) if in_order else values
    given_values = values.copy()
    assert [select.ranked(values, rank) for rank in range(count)] == list(itertools.pairwise(expected))
    assert np.array_equal(values, given_values)


@pytest.mark.parametrize("linear", [False, True])
def test_resampling(linear):
    rng = np.random.default_rng(1)
    array = rng.random((14, 15, 16)).astype(np.float32)
    source, target = (
        Grid(array.shape, affine((1, 1.2, 1.4))),
        Grid((9, 8, 7), affine((0.9, 1, 1.3), (-27, 15, 73), (5, 3, 8))),
    )
    shifts = rng.normal(0, 0.3, (*target.shape, 3)).astype(np.float32)
    places = source.to_index(target.to_world(np.moveaxis(np.indices(target.shape), 0, 3)) + shifts)
    expected = ndimage.map_coordinates(array, np.moveaxis(places, 3, 0), order=int(linear))
    np.testing.assert_allclose(
        resample(array, source, target, linear=linear, deformation=Deformation(vectors=shifts)), expected, atol=1e-5
    )


def test_the_pool_nests_keeps_order_and_raises():
    results = []

    def nested():
        results.append(parallel_map(lambda a: parallel_map(lambda b: (a, b), range(5)), range(5)))

    threads = [threading.Thread(target=nested) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
    assert [list(itertools.chain(*result)) for result in results] == [list(itertools.product(range(5), repeat=2))] * 4
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / n, [3, 2, 0, 1])


@given(mask_pairs())
def test_thinning_gives_scikit_image_s_skeleton(pair):
    for array in (pair[0], ndimage.binary_dilation(pair[1]), ndimage.zoom(pair[0], 2, order=0)):
        mask = Mask.from_array(np.atleast_3d(array))
        start, stop = mask.bounds()
        expected = skeletonize(array[tuple(map(slice, start, stop))[: array.ndim]], method="lee")
        found = thinned(mask, Grid.of_array(array.shape)).to_array(start, stop)
        np.testing.assert_array_equal(found.reshape(expected.shape), expected)
