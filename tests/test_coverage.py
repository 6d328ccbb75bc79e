"""Coverage of the intervals when errors are rare, pairs repeat, or subjects have no names."""

import dataclasses
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from facestress.aggregate.statistics import Sample, wilson
from facestress.protocols.identification.outcomes import Outcomes
from facestress.protocols.verification.pair_scores import PairScores
from facestress.protocols.verification.tables import tar

RUN_COUNT = 500


def make_pairs(pairs, subjects, is_all=False, same=None):
    pairs = np.asarray(pairs)
    same = subjects[pairs[:, 0]] == subjects[pairs[:, 1]] if same is None else same
    ones = np.ones(len(pairs))
    folds = subjects[pairs[:, 1]] % 10
    return PairScores(ones, folds, same, ones, pairs, subjects, subjects, 0, is_all)


def make_design(subject_count, image_count, has_roles):
    subjects = np.arange(subject_count).repeat(image_count)
    pairs = np.array(list(combinations(range(len(subjects)), 2)))
    if has_roles:  # each subject's first image is the gallery
        pairs = pairs[(pairs % image_count == 0).sum(axis=1) == 1]
    return make_pairs(pairs, subjects, is_all=True)


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("failure_rate", [0.0008, 0.005, 0.01, 0.02, 0.05])
@pytest.mark.parametrize(
    ("subject_count", "image_count", "has_roles"),
    [(20, 10, False), (10, 20, False), (50, 4, False), (20, 10, True)],
)
def test_tar_and_fnmr_cover_with_undetected_images(
    subject_count, image_count, has_roles, failure_rate
):
    rng, design = np.random.default_rng(0), make_design(subject_count, image_count, has_roles)
    covered = []
    for _ in range(RUN_COUNT):
        is_detected = rng.random(len(design.person)) > failure_rate
        is_matched = is_detected[design.pair[design.same]].all(axis=1)
        fnmr = design.genuine.proportion(~is_matched)
        estimates = design.genuine.proportion(is_matched), fnmr.complement()
        covered.append([covers(each, (1 - failure_rate) ** 2) for each in estimates])
    assert np.mean(covered, axis=0).min() >= 0.9


def test_tar_at_far_covers_with_undetected_images():
    rng, design, covered = np.random.default_rng(0), make_design(20, 10, False), []
    for _ in range(150):
        is_detected = rng.random(len(design.person)) > 0.005
        scores = rng.random(len(design.same)) + 2 * design.same
        scores[~is_detected[design.pair].all(axis=1)] = -np.inf
        row = tar(dataclasses.replace(design, scores=scores), 0.01)
        covered.append(row["tar_low"] <= 0.995**2 <= row["tar_high"])
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("fmr", [0.001, 0.005, 0.02])
@pytest.mark.parametrize("is_all", [False, True])
def test_fmr_covers_when_similar_subjects_match_in_all_their_pairs(fmr, is_all):
    rng, covered = np.random.default_rng(0), []
    design = dataclasses.replace(make_design(20, 4, False), is_all=is_all)
    first, second = design.person[design.pair[~design.same]].T
    for _ in range(RUN_COUNT):
        is_similar = rng.random((20, 20)) < fmr
        covered.append(covers(design.impostors.proportion(is_similar[first, second]), fmr))
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("expected_count", [0.1, 0.17, 0.5, 1, 3])
def test_rare_independent_errors_are_covered(expected_count):
    sample, counts = Sample(np.arange(1000)), np.arange(30)
    is_covered = [
        covers(sample.proportion(np.arange(1000) < k), expected_count / 1000) for k in counts
    ]
    assert stats.binom.pmf(counts, 1000, expected_count / 1000) @ is_covered >= 0.93


@pytest.mark.parametrize("repeat_count", [3, 100])
def test_rates_cover_with_repeated_pairs(repeat_count):
    """A published protocol keeps its repeated lines, so the sample itself must discount them."""
    rng, subjects = np.random.default_rng(0), np.arange(160) // 2
    distinct = [(image, image + 1) for image in range(0, 160, 2)]
    distinct += [(image, image + 2) for image in range(0, 158, 2)]
    design = make_pairs(np.repeat(distinct, repeat_count, axis=0), subjects)
    covered = []
    for _ in range(RUN_COUNT):
        is_wrong = (rng.random(len(distinct)) < 0.02).repeat(repeat_count)
        accepted, false = design.rates(design.same != is_wrong)
        covered.append([covers(accepted, 0.98), covers(false, 0.02)])
    assert np.mean(covered, axis=0).min() >= 0.9


@pytest.mark.parametrize(("error_rate", "correlation"), [(0.05, 0.3), (0.2, 0.5), (0.01, 0.1)])
def test_rates_cover_for_unnamed_subjects_in_disjoint_folds(error_rate, correlation):
    """No two genuine pairs share an image, so each subject passes for ten."""
    rng, true_subjects = np.random.default_rng(0), np.arange(1000) // 10
    genuine = np.arange(2000).reshape(-1, 2)
    partners = true_subjects // 10 * 100 + (np.arange(1000) + 10) % 100
    impostors = np.column_stack([genuine[:, 0], genuine[partners, 1]])
    design = make_pairs(np.vstack([genuine, impostors]), np.arange(2000) // 2)
    design = dataclasses.replace(design, blocks=np.tile(true_subjects // 10, 2))
    covered, concentration = [], 1 / correlation - 1
    for _ in range(RUN_COUNT):
        rates = rng.beta(error_rate * concentration, (1 - error_rate) * concentration, (2, 100))
        is_wrong = rng.random(2000) < rates[:, true_subjects].ravel()
        accepted, false = design.rates(design.same != is_wrong)
        covered.append([covers(accepted, 1 - error_rate), covers(false, error_rate)])
    assert np.mean(covered, axis=0).min() >= 0.9


@pytest.mark.parametrize("failure_rate", [0.005, 0.02, 0.04])
def test_identification_rate_covers_with_one_gallery_image(failure_rate):
    rng, subjects = np.random.default_rng(0), np.arange(20).repeat(9)
    zeros, is_true = np.zeros(180, int), np.ones(180, bool)
    outcomes = Outcomes(
        np.arange(180),
        zeros,
        subjects,
        ~is_true,
        is_true,
        zeros,
        zeros,
        zeros,
        [],
        ~is_true,
        is_true,
    )
    covered = []
    for _ in range(RUN_COUNT):
        hits = (rng.random(20) > failure_rate)[subjects] & (rng.random(180) > failure_rate)
        covered.append(covers(outcomes.rate(hits, is_true), (1 - failure_rate) ** 2))
    assert np.mean(covered) >= 0.9


def test_interval_ignores_order_within_pairs():
    rng, design = np.random.default_rng(0), make_design(6, 10, False)
    is_matched, is_swapped = rng.random((2, len(design.same))) < [[0.05], [0.5]]
    swapped = np.where(is_swapped[:, None], design.pair[:, ::-1], design.pair)
    estimates = [each.rates(is_matched) for each in (design, make_pairs(swapped, design.person))]
    bounds = [[dataclasses.astuple(estimate) for estimate in each] for each in estimates]
    assert np.array(bounds[0]) == pytest.approx(np.array(bounds[1]))


@pytest.mark.parametrize("error_count", [0, 1, 2, 7, 60, 200])
def test_lfw_intervals_are_at_most_a_quarter_wider_than_wilsons(shared, error_count):
    """Wilson's interval for independent pairs is narrower than any that a release has given."""
    lines = [line.split() for line in (shared / "lfw_pairs.txt").read_text().splitlines()[1:]]
    names = [(f"{x[0]}/{x[1]}", f"{x[0] if len(x) == 3 else x[2]}/{x[-1]}") for x in lines]
    images, pairs = np.unique(names, return_inverse=True)
    subjects = np.unique([name.partition("/")[0] for name in images], return_inverse=True)[1]
    design, rng = make_pairs(pairs.reshape(-1, 2), subjects), np.random.default_rng(0)
    for sample in (design.genuine, design.impostors, design.balanced):
        size = round(sample.count)
        estimate = sample.proportion(rng.permutation(size) < error_count)
        reference = wilson(error_count / size, size)
        assert estimate.high - estimate.low <= 1.25 * (reference.high - reference.low)
