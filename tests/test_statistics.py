import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from facestress.aggregate.limits import judge
from facestress.aggregate.sample_size import people_needed
from facestress.aggregate.statistics import Estimate, Sample, Trend, holm, wilson
from facestress.aggregate.thresholds import Scores, threshold_for
from facestress.config.schema import Target
from facestress.protocols.identification.outcomes import Outcomes
from facestress.protocols.verification.pair_scores import PairScores


def proportion(hits, people, distinct=None, partners=None):
    return Sample(people, distinct, partners).proportion(hits)


def difference(sums, counts):
    """The paired test, given each person's summed differences and number of probes."""
    return Sample(np.arange(len(counts)).repeat(counts)).difference(
        np.repeat(sums / counts, counts)
    )


def test_wilson_equals_scipys():
    for hits in (0, 7, 40):
        ours, theirs = (
            wilson(hits / 40, 40),
            stats.binomtest(hits, 40).proportion_ci(method="wilson"),
        )
        assert (ours.low, ours.high) == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize(
    ("people", "photos", "accuracy", "likeness"),
    [
        (62, 5, 0.79, 0.1),
        (62, 17, 0.3, 0.2),
        (22, 4, 0.9, 0.1),
        (40, 3, 0.5, 0.001),
        (62, None, 0.8, 0.1),
        (200, 10, 0.97, 0.2),
    ],
)
def test_intervals_cover_92_to_98_percent(people, photos, accuracy, likeness):
    """`likeness` is the correlation between one person's probes. None photos means unequal."""
    rng, covered = np.random.default_rng(1), 0
    for _ in range(1500):
        own = chances(rng, accuracy, likeness, people)
        person = np.arange(people).repeat(photos or rng.geometric(0.08, people))
        estimate = proportion(rng.random(len(person)) < own[person], person)
        covered += estimate.low <= accuracy <= estimate.high
    assert 0.92 <= covered / 1500 <= 0.98


UNEQUAL = {
    "97 + 20x3": [97] + [3] * 20,
    "497 + 20x1": [497] + [1] * 20,
    "30 + 20x3": [30] + [3] * 20,
    "3x100 + 40x2": [100] * 3 + [2] * 40,
    "5x50 + 200x1": [50] * 5 + [1] * 200,
    "like LFW": [515, 221, 129, 106, 94, 62, 56, 45, 40, 38] + [15] * 52,
}


def chances(rng, accuracy, likeness, people):
    return rng.beta(accuracy * (1 / likeness - 1), (1 - accuracy) * (1 / likeness - 1), people)


@pytest.mark.parametrize("counts", UNEQUAL.values(), ids=UNEQUAL)
@pytest.mark.parametrize(("accuracy", "likeness"), [(0.8, 0.1), (0.3, 0.3), (0.95, 0.2)])
def test_unequal_numbers_of_photos_keep_coverage_and_verdicts_honest(counts, accuracy, likeness):
    rng, counts, covered = np.random.default_rng(1), np.array(counts), 0
    person = np.arange(len(counts)).repeat(counts)
    for _ in range(1000):
        hits = rng.random(len(person)) < chances(rng, accuracy, likeness, len(counts))[person]
        estimate = proportion(hits, person)
        covered += estimate.low <= accuracy <= estimate.high
    assert covered / 1000 >= 0.9
    one, other = rng.binomial(counts, chances(rng, accuracy, likeness, (2, 4000, len(counts))))
    sample = Sample(person)
    p_values = [sample.difference((each / counts)[person])[2] for each in one - other]
    assert np.mean(np.less(p_values, 0.05)) <= 0.08


@pytest.mark.parametrize("side", [0, 1])
def test_intervals_of_pairs_cover_when_one_person_is_in_most_of_them(side):
    rng, covered = np.random.default_rng(2), 0
    for _ in range(1000):
        own, people = rng.uniform(0.5, 1, 80), rng.integers(1, 80, (2, 600))
        people[side, :450] = 0
        estimate = proportion(
            rng.random(600) < own[people].mean(axis=0), people[0], None, people[1]
        )
        covered += estimate.low <= 0.75 <= estimate.high
    assert covered / 1000 >= 0.9


@pytest.mark.parametrize(("people", "photos"), [(5, 4), (22, 4), (62, 17)])
def test_equal_numbers_of_photos_get_korn_and_graubards_plain_interval(people, photos):
    rng = np.random.default_rng(0)
    hits = rng.random((people, photos)) < chances(rng, 0.6, 0.5, (people, 1))
    share, means = hits.mean(), hits.mean(axis=1)
    size = min(share * (1 - share) / stats.sem(means) ** 2, hits.size)
    expected = wilson(share, size * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, people - 1)) ** 2)
    ours = proportion(hits.ravel(), np.arange(people).repeat(photos))
    assert (ours.low, ours.high) == pytest.approx((expected.low, expected.high))


def test_a_comparison_equals_leaving_each_person_out_in_turn():
    counts = np.array([40, 9, 5, 5, 3, 2, 2, 1])
    sums = np.array([38, -3, 1, 4, 0, 2, -1, 1])
    moves = [np.delete(sums, i).sum() / np.delete(counts, i).sum() - 42 / 67 for i in range(8)]
    operator = (np.eye(8) - counts[:, None] / 67) / (67 - counts[:, None])
    eigenvalues = np.linalg.eigvalsh(operator @ np.diag(counts**1.5) @ operator.T)
    freedom = eigenvalues.sum() ** 2 / np.sum(eigenvalues**2)
    expected = stats.t.ppf(0.975, freedom) * np.sqrt(np.sum(np.square(moves)) * 7 / 8)
    assert difference(sums, counts)[1] == pytest.approx(expected)


def test_repeating_the_same_probes_does_not_narrow_the_interval():
    person = np.arange(20).repeat(5)
    for hits in (np.random.default_rng(0).random(100) < 0.8, np.ones(100)):
        assert proportion(np.tile(hits, 10), np.tile(person, 10), 100).low == pytest.approx(
            proportion(hits, person).low
        )


def test_intervals_of_pairs_cover_when_both_people_matter():
    rng, covered = np.random.default_rng(2), 0
    for _ in range(1000):
        own, (one, other) = rng.uniform(0.5, 1, 80), rng.integers(0, 80, (2, 600))
        estimate = proportion(rng.random(600) < (own[one] + own[other]) / 2, one, partners=other)
        covered += estimate.low <= 0.75 <= estimate.high
    assert 0.92 <= covered / 1000 <= 0.98


def test_paired_differences_equal_scipys_t_test_on_people():
    sums = np.random.default_rng(0).integers(-2, 4, 30)
    mean, half, p_value = difference(sums, np.full(30, 5))
    theirs = stats.ttest_1samp(sums / 5, 0)
    assert (mean - half, mean + half, p_value) == pytest.approx(
        (*theirs.confidence_interval(), theirs.pvalue)
    )
    assert holm(np.array([0.04, 0.01, 0.03])).tolist() == pytest.approx([0.06, 0.03, 0.06])


def test_the_trend_equals_scipys():
    x, y = np.random.default_rng(0).random((2, 8))
    theirs, ours = stats.linregress(x, y), Trend(x, y).slope
    assert (ours.value, ours.high - ours.value) == pytest.approx(
        (theirs.slope, theirs.stderr * stats.t.ppf(0.975, 6))
    )


def test_curves_equal_scikit_learns():
    rng = np.random.default_rng(0)
    genuine, impostors = rng.normal(2, 1, 300).round(1), rng.normal(0, 1, 500).round(1)
    truth, scores = np.arange(800) < 300, np.concatenate([genuine, impostors])
    false, true, _ = metrics.roc_curve(truth, scores, drop_intermediate=False)
    ours = Scores.of(genuine, impostors)
    _, accepted, missed = ours.error_curve
    assert np.allclose([accepted[::-1], 1 - missed[::-1]], [false, true])
    rate = ours.equal_error_rate()
    assert ours.area_under_curve() == pytest.approx(metrics.roc_auc_score(truth, scores))
    for far in (0.001, 0.01, 0.1):
        assert ours.rates_at(ours.threshold_at(far))[0] == pytest.approx(true[false <= far].max())
    assert 1 - np.interp(rate, false, true) == pytest.approx(rate)
    for cut, accuracy, f1 in list(zip(*ours.accuracy_curve(), strict=True))[::9]:
        assert (accuracy, f1) == pytest.approx(
            (
                metrics.balanced_accuracy_score(truth, scores > cut),
                metrics.f1_score(truth, scores > cut),
            )
        )


def test_a_threshold_lets_in_its_share_of_new_impostors():
    rng = np.random.default_rng(0)
    shares = [1 - threshold_for(rng.random(299), 0.01) for _ in range(3000)]
    assert np.mean(shares) == pytest.approx(0.01, rel=0.05)


def test_no_threshold_depends_on_the_people_or_the_fold_that_it_judges():
    def thresholds(confidence):
        person, zeros = np.arange(60) // 3, np.zeros(60, int)
        return Outcomes(
            zeros, zeros, person, person >= 10, zeros, zeros, zeros, confidence, [], zeros, zeros
        ).thresholds(0.01)

    scores = np.random.default_rng(0).random(60)
    changed = np.where(np.arange(60) // 3 == 12, 5, scores)
    assert np.array_equal(thresholds(scores)[36:39], thresholds(changed)[36:39])
    assert (thresholds(changed)[39:42] == 5).all()
    folds, same = np.array([0, 0, 1, 1]), np.array([True, False] * 2)
    pairs = PairScores(
        np.array([1.0, 2, 3, 4]), folds, same, np.ones(4), None, None, None, 0, False
    )
    assert pairs.thresholds(0.01).tolist() == [4, 2]


@pytest.mark.parametrize(("photos", "allowed"), [(1, 0.01), (5, 0.03), (20, 0.1)])
def test_the_people_needed_are_the_fewest_whose_interval_fits(photos, allowed):
    def highest(people):
        return proportion(np.zeros(people * photos), np.arange(people).repeat(photos)).high

    needed = people_needed(photos, allowed, 0)
    assert highest(needed) <= allowed < highest(needed - 1)


def test_couples_grow_with_the_square_of_the_people():
    needed = people_needed(5.5, 0.01, 0, among=12)
    highest = [
        wilson(0, n * (n - 1) / 2 * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, n - 1)) ** 2).high
        for n in (needed, needed - 1)
    ]
    assert highest[0] <= 0.01 < highest[1]
    with pytest.raises(ValueError, match="without its `far`"):
        Target(tar=0.9)


def test_a_target_is_judged_on_both_intervals():
    target = Target(identified=0.95, strangers_accepted=0.01)
    high, middling, low = (Estimate(v, v - 0.02, v + 0.02) for v in (0.98, 0.96, 0.9))
    few, some, many = Estimate(0, 0, 0.009), Estimate(0, 0, 0.03), Estimate(0.03, 0.02, 0.04)
    cases = [(high, few), (middling, few), (high, some), (low, few), (high, many)]
    assert [judge(*case, target) for case in cases] == [
        "meets",
        "cannot tell",
        "cannot tell",
        "fails",
        "fails",
    ]
