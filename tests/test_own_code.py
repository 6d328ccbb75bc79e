"""Users' own networks and Python files, as docs/extending.md shows them."""

import re

import numpy as np
import pytest
import torch
from support import CHECKOUT

from facestress.errors import UserError
from facestress.extract.dlib_resnet import DlibResnet
from facestress.networks.dlib_resnet import ResNet

MANUAL = (CHECKOUT / "docs" / "extending.md").read_text()


def test_the_manuals_files_run_and_editing_one_reruns_only_its_cells(study):
    for name, source in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", MANUAL, re.S):
        (study.folder / name).write_text(source)
    study.config["algorithms"] = {
        "pca": None,
        "edges": {"extractor": "edges.py:Edges", "classifier": "knn", "k": 1},
        "ridge": {"extractor": "pixels", "classifier": "ridge.py:ridge", "alpha": 1.0},
    }
    study.config["manipulations"] = {"stripes": {"use": "stripes.py:stripes", "spacing": [4]}}
    assert all(float(row["accuracy"]) > 0.6 for row in study.run().table()[::2])
    stripes = ["knn", "ridge"]
    for name, rebuilt in {
        "ridge.py": [
            "classify/pixels-ridge-train2-none",
            "classify/pixels-ridge-train2-stripes_spacing=4",
        ],
        "edges.py": [
            "classify/edges-knn-train2-none",
            "classify/edges-knn-train2-stripes_spacing=4",
            "extract/edges-stripes_spacing=4",
            "extract/edges-study",
        ],
        "stripes.py": [
            "classify/edges-knn-train2-stripes_spacing=4",
            *(f"classify/pixels-{each}-train2-stripes_spacing=4" for each in stripes),
            "extract/edges-stripes_spacing=4",
            "extract/pixels-stripes_spacing=4",
            "manipulate/stripes_spacing=4",
        ],
    }.items():
        (study.folder / name).write_text((study.folder / name).read_text() + "\nEDITED = True\n")
        assert study.run().built == rebuilt


def test_a_neighbour_that_the_file_imports_is_tracked_and_faults_name_their_line(study):
    (study.folder / "mine.py").write_text(
        "import helper\n\ndef dim(face, rng):\n    return face.pixels // (1 // helper.DIVISOR)\n"
    )
    (study.folder / "helper.py").write_text("DIVISOR = 1\n")
    study.config["manipulations"] = {"dim": {"use": "mine.py:dim"}}
    study.run()
    (study.folder / "helper.py").write_text("DIVISOR = 0  # wrong\n")
    assert "mine.py, line 4: ZeroDivisionError" in study.run(fails=True).output


def test_a_file_edited_during_its_job_leaves_no_artifact(study):
    (study.folder / "mine.py").write_text(
        "def edit(face, rng):\n"
        "    with open(__file__, 'a') as file:\n"
        "        file.write('1\\n')\n"
        "    return face.pixels\n"
    )
    study.config["manipulations"] = {"edit": {"use": "mine.py:edit"}}
    with pytest.raises(UserError, match="edited during the run"):
        study.compute()
    assert not study.artifacts("manipulate/*")


@pytest.mark.filterwarnings("ignore")
def test_an_exported_network_gives_the_built_in_ones_answers(study):
    network = ResNet(DlibResnet.downloads[0].fetch()).eval()
    torch.onnx.export(
        network, (torch.zeros(1, 3, 150, 150),), study.folder / "net.onnx", dynamo=False
    )
    exported = {
        "extractor": "onnx", "file": "net.onnx", "template": "dlib", "size": 150,
        "mean": [122.782, 117.001, 104.298], "std": 256,
    }  # fmt: skip
    study.config["algorithms"] = {"dlib_resnet": None, "exported": exported}
    study.config["manipulations"] = {}
    study.compute()
    own, theirs = study.arrays("extract/*", "features").values()
    assert theirs == pytest.approx(own / np.linalg.norm(own, axis=1, keepdims=True), abs=1e-4)

    exported["template"] = "arcface"
    assert study.compute()["results"][1]["accuracy"] > 0.9
    exported["size"] = 112
    with pytest.raises(UserError, match="Set `size` to match"):
        study.compute()


def test_a_sweep_sends_no_image_through_the_network_again(study):
    study.config["algorithms"] = {"dlib_resnet": {"k": 1}}
    study.run()
    study.config["algorithms"] = {
        "dlib_resnet": {"k": [1, 3], "classifier": ["knn", "svm"], "triplet": [False, True]}
    }
    study.config["protocol"]["train_per_person"] = [2, 3]
    assert study.run().jobs == ["aggregate", "classify"]
    assert len(study.built) == 22


@pytest.mark.parametrize(
    ("rows", "classifier", "message"),
    [
        ("np.ones((len(faces), 4))", "lda", "every gallery photo the same features"),
        ("np.ones((len(faces), 0))", "knn", "one or more numbers per face, but gave the shape"),
        ("[[1.0] * (i + 1) for i in range(len(faces))]", "knn", "equally many numbers"),
        ("np.ones((len(faces), len(faces)))", "knn", "depend on the rest of its batch"),
        ("np.ones((len(faces), 2 + faces[0].pixels[0, 0, 0] % 2))", "knn", r"but gave \[2, 3\]"),
        (
            "np.ones((len(faces), 2 + (faces[0].pixels.max() < 50)))",
            "knn",
            "2 for the gallery and 3",
        ),
    ],
)
def test_unusable_features_are_refused_by_their_cause(study, rows, classifier, message):
    (study.folder / "mine.py").write_text(
        f"import numpy as np\nclass Mine:\n    def transform(self, faces):\n        return {rows}\n"
    )
    study.config["algorithms"] = {"mine": {"extractor": "mine.py:Mine", "classifier": classifier}}
    study.config["manipulations"] = {"exposure": {"stops": -8}}
    with pytest.raises(UserError, match=message):
        study.compute()
