"""The distances against SciPy's, and the fit against scikit-learn's."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from gpu_equity import Engine, InvalidInputError
from gpu_equity.abstraction import kmeans, quality
from gpu_equity.abstraction.spaces import Equities, Histograms, NextBuckets
from gpu_equity_client.buckets.distances import points_of
from tests.buckets.helpers import deals


def histograms(rng, count, bins):
    return rng.dirichlet(np.full(bins, 0.3), count)


def fit(engine, space, rows, count, weights=None, seed=0):
    sample = kmeans.Sample.of(rows, np.ones(len(rows)) if weights is None else weights)
    return kmeans.fit(engine, space, sample, count, np.random.default_rng(seed))


def assert_same(found, expected):
    assert np.array_equal(found.labels, expected.labels)
    assert found.distances.tobytes() == expected.distances.tobytes()


@pytest.mark.parametrize(("rows", "columns", "count"), [(1, 1, 1), (33, 7, 5), (1500, 50, 203)])
def test_the_nearest_centroid_is_scipys(engine, reference, rows, columns, count):
    rng = np.random.default_rng(rows)
    points, centroids = (rng.random((n, columns), np.float32) for n in (rows, count))
    for kind, metric, scale in (Histograms, "cityblock", columns), (Equities, "euclidean", 1):
        space, plain = kind(columns), cdist(points, centroids, metric) / scale
        found = space.nearest(engine, points, centroids)
        assert np.array_equal(found.labels, plain.argmin(axis=1))
        assert space.true_distances(found.distances) == pytest.approx(plain.min(axis=1), rel=1e-5)
        assert_same(found, space.nearest(reference, points, centroids))


def test_the_first_of_equal_centroids_wins(engine):
    centroids = np.array([[9], [3], [7], [7], [1], [3]], np.float32)
    points = np.array([[2], [7], [8], [0]], np.float32)
    assert Equities(1).nearest(engine, points, centroids).labels.tolist() == [1, 2, 0, 4]


def test_histograms_are_at_the_earth_movers_distance(engine):
    some, space, equities = histograms(np.random.default_rng(0), 9, 20), Histograms(20), range(20)
    points = points_of(some, "emd")
    found = space.true_distances(space.nearest(engine, points, points[:1]).distances)
    expected = [wasserstein_distance(equities, equities, x, some[0]) / 20 for x in some]
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.fixture(scope="module")
def turns(engine):
    """Centroids like the turn's, and rows of 12 turns that lead to them."""
    rng = np.random.default_rng(0)
    found = engine.features(*deals("holdem", 4, 30), names=["histogram"], bins=10)
    centroids = points_of(found.histogram, "emd")
    rows = np.array([np.sort(rng.choice(30, 12, p=x)) for x in histograms(rng, 70, 30)])
    return centroids, rows.astype(np.uint16)


def test_ruling_centroids_out_changes_no_bit(engine, reference, turns):
    space, rows = NextBuckets(turns[0], 12), turns[1]
    centroids = space.means(rows, np.ones(70), np.arange(70, dtype=np.uint32) % 35, 35)
    centroids = np.vstack([centroids, centroids[:5]])
    found = space.nearest(engine, rows, centroids)
    assert_same(found, space.nearest(reference, rows, centroids))
    limits = found.distances[::-1].copy()
    capped = space.nearest(engine, rows, centroids, limits)
    assert np.array_equal(capped.distances, np.minimum(found.distances, limits))
    assert_same(capped, space.nearest(reference, rows, centroids, limits))


def test_the_greedy_distance_is_a_little_above_the_exact_one(engine, turns):
    space, rows = NextBuckets(turns[0], 12), turns[1]
    ground = cdist(turns[0], turns[0], "cityblock") / 10
    first = space.means(rows[:1], np.ones(1), np.zeros(1, np.uint32), 1)
    greedy = space.true_distances(space.nearest(engine, rows, first).distances)
    costs = [ground[np.ix_(row, rows[0])] for row in rows]
    exact = np.array([each[linear_sum_assignment(each)].mean() for each in costs])
    assert greedy[0] == 0
    assert (greedy >= exact - 1e-6).all()
    assert greedy.mean() < 1.2 * exact.mean()


def test_a_weight_counts_as_that_many_rows(engine):
    rng = np.random.default_rng(0)
    rows, weights = points_of(histograms(rng, 300, 8), "emd"), rng.integers(1, 25, 300)
    weighted = fit(engine, Histograms(8), rows, 6, weights.astype(float))
    assert np.array_equal(weighted, fit(engine, Histograms(8), np.repeat(rows, weights, 0), 6))
    assert not np.array_equal(weighted, fit(engine, Histograms(8), rows, 6))
    (median,) = fit(engine, Histograms(8), rows, 1, weights.astype(float))
    plain = np.quantile(np.repeat(rows, weights, 0), 0.5, axis=0, method="inverted_cdf")
    assert np.array_equal(median, plain)


def test_a_fit_depends_on_the_seed_alone(engine, reference):
    rows = np.random.default_rng(0).random((9000, 8), np.float32)
    with Engine("cpu", threads=1) as one, Engine("cpu", threads=5) as five:
        fits = [fit(each, Equities(8), rows, 5).tobytes() for each in (one, five, reference)]
    assert len(set(fits)) == 1
    assert fit(engine, Equities(8), rows, 5, seed=1).tobytes() != fits[0]


def test_no_centroid_is_left_without_rows(engine):
    rows = np.arange(6000, dtype=np.float32)[:, None]
    weights = np.where(rows[:, 0] < 3, 1e9, 1)  # the seeds are drawn from three rows
    centroids = fit(engine, Equities(1), rows, 8, weights)
    assert set(Equities(1).nearest(engine, rows, centroids).labels.tolist()) == set(range(8))
    with pytest.raises(InvalidInputError, match="fewer than 4 of the sampled hands"):
        fit(engine, Equities(1), rows % 3, 4)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "name"), [(3, "histogram"), (4, "histogram"), (5, "ochs")])
def test_the_fit_beats_the_baselines(engine, size, name):
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    found = engine.features(*deals("holdem", size, 8000), names=[name, "ehs"])
    rows = points_of(getattr(found, name), "ochs" if size == 5 else "emd")
    space, metric = (Equities(8), "euclidean") if size == 5 else (Histograms(50), "cityblock")
    scale = 1 if size == 5 else 50
    with threadpool_limits(1):  # its threads spin while other tests hold the cores
        theirs = [KMeans(50, random_state=seed).fit(rows).cluster_centers_ for seed in range(3)]
    ours = [fit(engine, space, rows, 50, seed=seed) for seed in range(3)]
    ours, theirs = (
        np.mean([cdist(rows, x, metric).min(axis=1) for x in fits]) / scale
        for fits in (ours, theirs)
    )
    slices = np.split(rows[np.argsort(found.ehs, kind="stable")], 50)
    sliced = np.mean([cdist(x, x.mean(axis=0)[None], metric) for x in slices]) / scale
    assert ours <= theirs < 0.75 * sliced
    reported = quality.ehs_slices_distance(engine, space, rows, found.ehs, np.ones(8000), 50)
    assert reported == pytest.approx(sliced, rel=1e-4)
