"""The report's statistical grid, cold, against a plain scikit-learn loop over the same cells."""

import tempfile
import time
import warnings

import numpy as np
from common import REPORT_SET, facestress, report_faces, run_study
from sklearn.decomposition import PCA, SparseCoder
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from facestress.component import Loader
from facestress.config.conditions import read_conditions
from facestress.extract.pixels import Pixels
from facestress.manipulate.chain import apply_chains

SIZES = [3, 10, 15, 19]
METHODS = ["pca", "src", "src_pca", "src_combined", "svm"]
MANIPULATIONS = {"occlusion": None, "radial": None, "blur": None}


def plain_cell(method, gallery, labels, probes):
    mean = gallery.mean(axis=0)
    gallery, probes = normalize(gallery - mean), normalize(probes - mean)
    if method != "src":
        pca = PCA(150 if method.startswith("src") else None, random_state=0).fit(gallery)
        gallery, probes = pca.transform(gallery), pca.transform(probes)
    if not method.startswith("src"):
        model = KNeighborsClassifier(1) if method == "pca" else SVC(class_weight="balanced")
        return model.fit(gallery, labels).predict(probes)
    atoms = normalize(gallery)
    if method == "src_combined":
        atoms = np.vstack([atoms, np.eye(atoms.shape[1])])
    weights = SparseCoder(atoms).transform(probes)[:, : len(labels)]
    return weights.reshape(len(probes), 62, -1).sum(axis=2).argmax(axis=1)


def plain_loop():
    """It aligns and manipulates with our code, so only the loop itself differs."""
    faces = report_faces()
    clean, labels = Pixels().transform(faces).astype(float), np.arange(1240) // 20
    conditions = [None, *read_conditions(MANIPULATIONS, Loader())]
    for condition in conditions:
        degraded = [
            face.showing(*apply_chains(face, [condition.steps], row)) if condition else face
            for row, face in enumerate(faces)
        ]
        probes = Pixels().transform(degraded).astype(float)
        for size in SIZES:
            training = np.arange(1240) % 20 < size
            for method in METHODS:
                plain_cell(method, clean[training], labels[training], probes[~training])


def main():
    config = {
        "datasets": {"lfw": REPORT_SET},
        "protocol": {"train_per_person": SIZES},
        "algorithms": METHODS,
        "manipulations": MANIPULATIONS,
    }
    with tempfile.TemporaryDirectory() as folder:
        ours = run_study(folder, config, "results/results.csv").seconds
        report = facestress("run", cwd=folder).seconds
        idle = facestress("run", cwd=folder).seconds
    print(f"ours {ours:.1f} s; the report {report:.1f} s; nothing to do {idle:.1f} s", flush=True)
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    plain_loop()
    plain = time.perf_counter() - start
    print(f"plain loop {plain:.0f} s: {plain / ours:.1f}x")


if __name__ == "__main__":
    main()
