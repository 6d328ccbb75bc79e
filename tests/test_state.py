"""The cache and the results directory after changes outside the config, failures and pruning."""

import json
import re
import shutil
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
import torch
from support import Study, command, encoded

import facestress
from facestress.align.face import Box, Face
from facestress.component import Loader
from facestress.engine.artifact import REPLAYED
from facestress.errors import UserError
from facestress.extract.plugin import transform_with_plugin
from facestress.storage.results import ResultsFolder

READS_VARIABLE = """
import os, cv2, numpy as np

class Resized:
    def transform(self, faces):
        side = int(os.environ["CHECKPOINT"].removeprefix("secret-"))
        return np.array([cv2.resize(face.pixels, (side, side)).ravel() for face in faces])
"""
BATCHED = """
import cv2, numpy as np

def resize_all(faces):
    return np.array([cv2.resize(face.pixels, (8, 8)).ravel() for face in faces], float)

class Scaled:
    def transform(self, faces):
        return resize_all(faces) / resize_all(faces).std()

class Centred:
    def transform(self, faces):
        return resize_all(faces) - resize_all(faces).mean(axis=0)

class ScaledInBatches(Scaled):
    batch_size = 16

class Stateful:
    def transform(self, faces):
        self.mean = getattr(self, "mean", resize_all(faces)[0] / 2)
        return resize_all(faces) - self.mean

class Independent:
    batch_size = 16

    def transform(self, faces):
        return resize_all(faces)
"""


def use_plugin(study, source, name):
    (study.folder / "mine.py").write_text(source)
    study.config |= {"algorithms": {"mine": {"extractor": f"mine.py:{name}"}}, "manipulations": {}}


def test_changed_variable_reruns_the_plugin_and_is_not_stored(study):
    use_plugin(study, READS_VARIABLE, "Resized")
    for side in (4, 8):
        study.env["CHECKPOINT"] = f"secret-{side}"
        features = facestress.load(study.run().folder).features("faces", "mine")
        assert features.shape[1] == 3 * side**2
    study.env |= {"CHECKPOINT": "secret-4", "UNRELATED": "1"}
    assert study.run().built == []
    files = [path for path in study.results.rglob("*") if path.is_file()]
    assert not [path for path in files if b"secret-" in path.read_bytes()]


@pytest.mark.parametrize(
    ("expression", "variable", "is_followed"),
    [
        ("os.getenv('model' + '_path')", "model_path", True),
        ("'model_path' in os.environ", "model_path", True),
        ("os.path.expandvars('$model_path/x')", "model_path", True),
        ("dict(os.environ).get('MODEL_PATH')", "MODEL_PATH", True),
        ("[v for k, v in os.environ.items() if k.startswith('MODEL_')]", "MODEL_PATH", True),
        ("os.system('test -n \"${MODEL_PATH}\"')", "MODEL_PATH", True),
        ("os.environb[b'model_path']", "model_path", True),
        ("[v for k, v in os.environ.items() if k.startswith('MODEL_P')]", "MODEL_PATH", True),
        ("{k.lower(): v for k, v in os.environ.items()}.get('model_path')", "MODEL_PATH", True),
        ("os.environ.copy()", "MODEL_PATH", False),
        ("os.environ.get('SLURM_JOB_ID')", "SLURM_JOB_ID", False),
    ],
)
def test_variables_are_followed_however_they_are_read(
    tmp_path, monkeypatch, expression, variable, is_followed
):
    (tmp_path / "mine.py").write_text(f"import os\ndef read():\n    return {expression}\n")

    def compute_recipe(value):
        monkeypatch.setenv(variable, value)
        _, function, plugin = Loader(tmp_path, ResultsFolder(tmp_path / "out")).load("mine.py:read")
        recipe = plugin.recipe({}, frozenset())
        with plugin.running():
            function()
        plugin.save_ledger()
        return recipe

    first, same, other = map(compute_recipe, "aab")
    assert (first == same, first != other) == (True, is_followed)


def test_load_rejects_the_tables_of_an_unfinished_run(study):
    study.compute()
    (study.folder / "bad.py").write_text("def bad(face, rng):\n    raise ValueError('bad')\n")
    study.config["manipulations"]["bad"] = {"use": "bad.py:bad"}
    study.run(fails=True)
    with pytest.raises(UserError, match="did not finish"):
        facestress.load(study.folder)
    del study.config["manipulations"]["bad"]
    assert len(study.compute()["results"]) == 4


def test_replayed_picture_opens_after_its_inputs_are_renamed_and_pruned(tmp_path):
    rng = np.random.default_rng(0)
    for index in range(402):
        (directory := tmp_path / "images" / f"s{index // 6}").mkdir(parents=True, exist_ok=True)
        (directory / f"{index}.png").write_bytes(encoded(rng.integers(0, 256, (24, 24), np.uint8)))
    rows = [
        f"images/s{i // 6}/{i}.png,s{i // 6},{'probe' if i % 6 else 'gallery'}" for i in range(402)
    ]
    (tmp_path / "manifest.csv").write_text("\n".join(["path,person,role", *rows]))
    dataset = {"source": "manifest.csv", "align": "none", "pairs": "all"}
    config = {
        "datasets": {"noise": dataset},
        "algorithms": {"raw": {"extractor": "pixels", "size": 8}},
        "manipulations": {"occlusion": {"size": 20}},
    }
    study = Study(tmp_path, config).run()
    expected = facestress.load(tmp_path).picture("noise", "s0/1.png", "occlusion size=20")
    dataset["identification"] = False
    study.run()
    command("prune", cwd=tmp_path)
    assert not study.artifacts("align/study-*")
    picture = facestress.load(tmp_path).picture("noise", "s0/1.png", "occlusion size=20")
    assert np.array_equal(picture, expected)


def test_prune_keeps_the_last_run_until_its_own_config_is_edited(study):
    study.run("--config", "manipulations={blur: {window: 5}}")
    artifacts = study.artifacts()
    command("prune", cwd=study.folder)
    assert study.artifacts() == artifacts
    assert len(facestress.load(study.folder).probes("faces", "pca", "blur window=5")) == 24
    study.run()
    del study.config["algorithms"]["src"]
    study.save()
    command("prune", cwd=study.folder)
    assert not study.artifacts("*blur*") | study.artifacts("*sparse*")
    assert study.artifacts("*knn*")


def test_device_type_is_in_the_recipes_of_networks_alone(study):
    study.config["algorithms"] = ["pca", "dlib_resnet", "sface"]
    study.config["manipulations"] = {}
    methods = {}
    for device in ("cpu", "cuda"):
        study.config["device"] = device
        study.save()
        artifacts = [task.artifact for task in study.plan.tasks if task.stage.name == "extract"]
        recipes = [json.loads(artifact.recipe_text)["settings"] for artifact in artifacts]
        assert [recipe.get("device") for recipe in recipes] == [None, device, device]
        methods[device] = [artifact.method for artifact in artifacts]
    assert np.equal(methods["cpu"], methods["cuda"]).tolist() == [True, False, False]


def test_rows_are_not_reused_across_devices_that_the_job_chose(study, monkeypatch):
    use_plugin(study, BATCHED, "Independent")
    study.config["gpu"] = True
    files, reused_counts = sorted(study.folder.glob("photos/*/1.pgm")), []
    for device, file in zip(("cpu", "cpu", "cuda"), files, strict=False):
        monkeypatch.setattr("facestress.plan.devices.detect_device_type", lambda _, d=device: d)
        file.unlink()
        earlier = study.artifacts("extract/*")
        study.compute()
        (path,) = study.artifacts("extract/*").keys() - earlier
        with h5py.File(path) as artifact:
            assert artifact.attrs["device"].decode() == device
            reused_counts.append(artifact.attrs["reused"])
    assert reused_counts == [0, 34, 0]


def test_batch_dependent_extractor_gives_equal_incremental_and_fresh_features(study):
    use_plugin(study, BATCHED, "Scaled")
    file = next(study.folder.glob("photos/*/1.pgm"))
    shutil.move(file, study.folder / "1.pgm")
    study.compute()
    shutil.move(study.folder / "1.pgm", file)
    runs = study.run(), study.fresh()
    incremental, fresh = (facestress.load(run.folder).features("faces", "mine") for run in runs)
    assert incremental.equals(fresh)


@pytest.mark.parametrize("name", ["Centred", "ScaledInBatches"])
def test_extractor_that_needs_its_batch_is_rejected(study, name):
    use_plugin(study, BATCHED, name)
    with pytest.raises(UserError, match="depend on the rest of its batch"):
        study.compute()


@pytest.mark.parametrize(("suite", "expected_form"), [("common-v1", REPLAYED), (None, "")])
def test_pictures_are_stored_only_within_a_byte_limit(tmp_path, shared, suite, expected_form):
    config = {
        "datasets": {"orl": {"source": str(shared / "orl"), "max_images": 9}},
        "algorithms": ["pca"],
        "manipulations": {"blur": {"window": 5}},
        "suite": suite,
    }
    study = Study(tmp_path, config)
    study.save()
    forms = {task.artifact.form for task in study.plan.tasks if task.stage.name == "manipulate"}
    assert forms == {expected_form}


def test_keep_going_writes_tables_for_the_checkpoints_that_load(study):
    (study.folder / "net.py").write_text(
        "from torch import nn\n"
        "def create():\n    return nn.Sequential(nn.Flatten(), nn.Linear(192, 16))\n"
    )
    # The names agree in the part that goes into the names of artifacts.
    names = [f"resnet_with_a_very_long_description_epoch_{epoch}.pt" for epoch in range(4)]
    for name in names:
        torch.save(
            {"1.weight": torch.randn(16, 192), "1.bias": torch.zeros(16)}, study.folder / name
        )
    intact = (study.folder / names[1]).read_bytes()
    (study.folder / names[1]).write_bytes(intact[:300])
    torch.save({"1.weight": torch.ones(1)}, study.folder / names[3])
    entry = {"extractor": "torch", "model": "net.py:create", "weights": names, "template": "whole"}
    study.config["algorithms"] = {"net": entry | {"size": 8, "mean": 0, "std": 255}}
    labels = [f"net(weights={name})" for name in names]

    results = facestress.load(study.run("--keep-going", report=True, fails=True).folder)
    assert results.algorithms("faces") == labels[::2]
    left_out = results.table("left_out")
    assert left_out["name"].tolist() == labels[1::2]
    assert re.search("cannot be read.*does not fit", " ".join(left_out["reason"]))
    assert f"{labels[1]} failed" in (study.results / "report.html").read_text()
    command("export", "paper", cwd=study.folder)
    assert " ".join((study.folder / "paper/method.tex").read_text().split()).count("failed to") == 2

    for name in names[1::2]:
        (study.folder / name).write_bytes(intact)
    assert facestress.load(study.run().folder).algorithms("faces") == labels
    assert not (study.results / "left_out.csv").exists()


@pytest.mark.parametrize("resource", ["gpu_model=a100", "gres=gpu:a100:1"])
def test_default_gpu_resource_reaches_only_gpu_jobs(study, resource):
    study.config["algorithms"] = ["pca", "dlib_resnet"]
    output = study.run("-n", "--default-resources", resource).output
    jobs = re.findall(
        r"rule (\w+):\n(?:    .*\n)*?    output: (.*)\n(?:    .*\n)*?    resources: (.*)", output
    )
    with_gpu = [
        (rule, "dlib_resnet" in file)
        for rule, file, resources in jobs
        if "a100" in resources and rule != "aggregate"
    ]
    assert (len(jobs) > 5, with_gpu) == (True, [("extract", True)])


def test_extractor_that_keeps_state_is_rejected_when_rows_are_reused(study, orl):
    use_plugin(study, BATCHED, "Stateful")
    study.compute()
    shutil.copy(list(orl.values())[9][0], study.folder / "photos" / "s1" / "0.pgm")
    with pytest.raises(UserError, match="differ from those of an earlier run"):
        study.compute()


def test_batch_size_of_an_instance_bounds_the_batches():
    sizes = []
    extractor = SimpleNamespace(
        batch_size=4, transform=lambda faces: sizes.append(len(faces)) or np.ones((len(faces), 2))
    )
    faces = [Face(np.zeros((8, 8, 3), np.uint8), Box(0, 0, 8, 8), np.zeros((5, 2)))] * 10
    assert transform_with_plugin(extractor, faces, "mine").shape == (10, 2)
    assert [size for size in sizes if size > 1] == [4, 4, 2]
    extractor.batch_size = 0
    with pytest.raises(UserError, match="batch_size must be a positive integer, but is 0"):
        transform_with_plugin(extractor, faces, "mine")
