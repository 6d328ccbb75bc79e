import numpy as np
import pytest
from scipy.optimize import approx_fprime, linprog
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.svm import SVC
from support import read

from facestress.align.geometry import resize
from facestress.arrays import unit_rows
from facestress.classify.knn import NearestNeighbours
from facestress.classify.l1 import L1Solver
from facestress.classify.mean import NearestMean
from facestress.classify.preparation import Preparation
from facestress.classify.recogniser import Recogniser
from facestress.classify.sparse import SparseRepresentation
from facestress.classify.svm import Svm
from facestress.classify.triplet import triplet_loss
from facestress.component import Loader
from facestress.ingest.photo_table import Photos
from facestress.protocols.identification.fusion import fuse
from facestress.protocols.identification.splits import FixedProbes, Split
from facestress.registry import CLASSIFIERS


@pytest.fixture(scope="module")
def faces(orl):
    """Gallery, its labels, probes, their labels: 22 people, 18×22 pixels."""
    pixels = np.float32(
        [[resize(read(f), (18, 22))[..., 0].ravel() for f in own[:7]] for own in orl.values()]
    )
    people = np.arange(22)
    return (
        pixels[:, :4].reshape(88, -1) / 255,
        people.repeat(4),
        pixels[:, 4:].reshape(66, -1) / 255,
        people.repeat(3),
    )


def prepared(faces, components=None):
    prepare, gallery = Preparation("gallery", components).fit(faces[0], faces[1], 0)
    return gallery, prepare(faces[2])


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_estimator_contract(name, faces):
    gallery, probes = prepared(faces, 20)
    labels = np.array([f"p{label}" for label in faces[1]])
    make = Loader().load(CLASSIFIERS[name]).target
    predicted = clone(make()).fit(gallery, labels).predict(probes)
    assert np.mean(predicted == [f"p{label}" for label in faces[3]]) > 0.4
    refitted = make().fit(probes, faces[3]).fit(gallery, labels)
    assert np.array_equal(refitted.predict(probes[::-3]), predicted[::-3])
    assert cross_val_score(make(), gallery, labels, cv=4).mean() > 0.4


@pytest.mark.parametrize("components", [None, 60, 30], ids=["src", "src_pca", "many atoms"])
def test_the_lasso_equals_coordinate_descents(faces, components):
    atoms, probes = map(unit_rows, prepared(faces, components))
    ours = L1Solver(atoms, 0.003, False).solve(probes, SparseRepresentation().tolerance)
    lasso = Lasso(0.003 / atoms.shape[1], fit_intercept=False, tol=1e-9, max_iter=10**6)
    theirs = lasso.fit(atoms.T.astype(float), probes.T).coef_

    def objective(weights):
        return np.sum((probes - weights @ atoms) ** 2, axis=1) / 2 + 0.003 * np.abs(weights).sum(
            axis=1
        )

    assert objective(ours) == pytest.approx(objective(theirs), rel=2e-3)


@pytest.mark.parametrize("components", [60, 30])
def test_the_combined_program_equals_a_linear_programs(faces, components):
    atoms, probes = map(unit_rows, prepared(faces, components))
    basis = np.vstack([atoms, np.eye(components)])
    for probe, ours in zip(
        probes[:8], L1Solver(atoms, 0, True).solve(probes[:8], 1e-4), strict=True
    ):
        exact = linprog(np.ones(2 * len(basis)), A_eq=np.vstack([basis, -basis]).T, b_eq=probe)
        assert np.abs(ours).sum() == pytest.approx(exact.fun, rel=1e-3)
        assert ours @ basis == pytest.approx(probe, abs=1e-3)


def test_the_robust_program_and_its_residuals_equal_a_plain_computation(faces):
    atoms, probes = map(unit_rows, prepared(faces))
    probes, basis = probes[:6], np.vstack([atoms, np.eye(atoms.shape[1])])
    lasso = Lasso(0.003 / atoms.shape[1], fit_intercept=False, tol=1e-9, max_iter=10**6)
    weights, errors = np.split(lasso.fit(basis.T, probes.T).coef_, [88], axis=1)
    cleaned = probes - errors
    residuals = [
        np.linalg.norm(cleaned - (weights * (faces[1] == p)) @ atoms, axis=1) for p in range(22)
    ]
    model = SparseRepresentation(0.003, True, "residual", 1e-5).fit(atoms, faces[1])
    expected = -np.transpose(residuals) / np.linalg.norm(cleaned, axis=1, keepdims=True)
    assert model.decision_function(probes) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("people", [2, 22])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_svm_equals_scikit_learns(faces, people, kernel):
    gallery, probes = prepared(faces, "all")
    gallery, labels = gallery[1 : 4 * people], faces[1][1 : 4 * people]
    theirs = SVC(kernel=kernel, class_weight="balanced", break_ties=True).fit(gallery, labels)
    ours = Svm(kernel).fit(gallery, labels)
    assert np.array_equal(ours.predict(probes), theirs.predict(probes))
    if people > 2:  # a margin within the solver's tolerance of 0 may cast its vote either way
        gaps = np.abs(ours.decision_function(probes) - theirs.decision_function(probes))
        assert np.quantile(gaps, 0.97) < 2e-3


def test_pca_and_the_distance_rules_equal_scikit_learns(faces):
    gallery, labels, probes, _ = faces
    prepare, _ = Preparation(components=15, whiten=True).fit(gallery, labels, 0)
    theirs = PCA(15, whiten=True, svd_solver="full").fit(gallery).transform(probes)
    assert np.abs(prepare(probes)) == pytest.approx(np.abs(theirs), abs=2e-3)
    centroid = NearestCentroid().fit(gallery, labels)
    assert np.array_equal(
        NearestMean().fit(gallery, labels).predict(probes), centroid.predict(probes)
    )
    votes = KNeighborsClassifier(5, metric="cosine").fit(gallery, labels).predict_proba(probes)
    winners = NearestNeighbours(k=5).fit(gallery, labels).predict(probes)
    assert np.array_equal(votes[np.arange(66), winners], votes.max(axis=1))


def test_a_tie_goes_to_the_more_similar_person_not_the_first():
    class Undecided:
        def fit(self, features, labels): ...

        def predict_proba(self, features):
            return np.full((len(features), 3), 1 / 3)

    gallery, probe = np.float32([[0], [1], [5], [6], [9], [10]]), np.float32([[8]])
    labels = np.arange(3).repeat(2)
    assert NearestNeighbours(6, "euclidean").fit(gallery, labels).predict(probe) == [2]
    answers = Recogniser(Preparation(), Undecided, gallery, labels).answer(probe.repeat(3, axis=0))
    assert answers.compute_ranks(np.arange(3)).tolist() == [3, 2, 1]
    assert answers.predict(np.arange(3), np.arange(3)).tolist() == [2, 2, 2]


def test_components_are_chosen_inside_the_gallery(faces):
    model = Recogniser(Preparation(components="auto"), NearestMean, *faces[:2])
    assert (
        model.validation[model.components] == max(model.validation.values()) > model.validation[5]
    )


def test_the_triplet_gradient_is_the_losss():
    outputs, labels = np.random.default_rng(0).normal(size=(12, 4)), np.arange(4).repeat(3)
    numeric = approx_fprime(
        outputs.ravel(), lambda x: triplet_loss(x.reshape(12, 4), labels, 0.2)[0]
    )
    assert np.abs(numeric).max() > 1e-3
    assert triplet_loss(outputs, labels, 0.2)[1].ravel() == pytest.approx(numeric, abs=1e-5)


def test_triplet_tuning_is_seeded_and_lowers_the_loss(faces):
    gallery, labels = faces[:2]
    tuned, again = (Preparation(triplet=True).fit(gallery, labels, 3)[1] for _ in range(2))
    assert np.array_equal(tuned, again)
    assert (
        triplet_loss(tuned, labels, 0.2)[0]
        < triplet_loss(gallery - gallery.mean(0), labels, 0.2)[0] / 4
    )


def test_fusion_follows_the_member_who_is_sure():
    assert fuse([np.array([[100.0, 99, 0, 0]]), np.array([[0, 0.9, 0, 0]])]).argmax() == 1


def test_random_splits_are_disjoint_nested_and_keep_fixed_probes():
    names = np.array([str(row) for row in range(30)])
    photos = Photos(names, np.repeat(["b", "a", "c"], 10), names, np.arange(30) >= 20, None)
    small, large, other = (
        Split(n, 0, r, FixedProbes(2, 0)).divide(photos) for n, r in ((3, 0), (5, 0), (3, 1))
    )
    assert (len(small[0]), len(small[1])) == (6, 6)
    assert set(small[0]) < set(large[0]) < set(range(20)) - set(large[1])
    assert set(small[0]) != set(other[0])
    assert small[1].tolist() == large[1].tolist() == other[1].tolist()
