"""Checkpoints in every format of `torch.save`, read without running anything in them."""

import collections
import io
import json
import os
import pickle
import struct
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import Study, command

import facestress
from facestress.errors import UserError
from facestress.extract.edgeface import WEIGHTS
from facestress.networks.exported import load_exported
from facestress.networks.weights import read_tensors
from facestress.storage.downloads import Download

pytestmark = pytest.mark.filterwarnings("ignore")
FORMATS = pytest.mark.parametrize("is_zip", [False, True], ids=["legacy", "zip"])
DTYPES = [torch.float32, torch.float16, torch.bfloat16, torch.float64, torch.int64, torch.bool]


def save(content, path, is_zip, **options):
    torch.save(content, path, _use_new_zipfile_serialization=is_zip, **options)
    return path


def assert_equal_tensors(actual, expected):
    assert list(actual) == list(expected)
    for key, tensor in expected.items():
        assert (actual[key].dtype, torch.equal(actual[key], tensor)) == (tensor.dtype, True), key


@FORMATS
@given(
    st.lists(st.integers(0, 4), min_size=2, max_size=4), st.sampled_from(DTYPES), st.integers(2, 5)
)
def test_tensors_and_views_survive_a_round_trip(tmp_path_factory, is_zip, shape, dtype, protocol):
    tensor = torch.arange(np.prod(shape)).reshape(shape).to(dtype)
    tensors = {"whole": tensor, "view": tensor[1:, ::2].transpose(0, 1), "scalar": tensor.sum()}
    tensors["parameter"] = torch.nn.Parameter(tensor.float())
    path = save(tensors, tmp_path_factory.getbasetemp() / "w.pt", is_zip, pickle_protocol=protocol)
    assert_equal_tensors(read_tensors(path), tensors)


def test_tar_format_reads_as_pytorch_reads_it(tmp_path):
    values = torch.arange(12.0)
    storages = b"".join(pickle.dumps(x, 2) for x in (1, (7, "cpu", torch.FloatStorage)))
    storages += struct.pack("<q", 12) + values.numpy().tobytes() + pickle.dumps([(8, 7, 2, 9)], 2)
    tensors = pickle.dumps(1, 2) + pickle.dumps((9, 8, "FloatTensor"), 2)
    tensors += struct.pack("<i4x5q", 2, 2, 3, 3, 1, 1)
    pickler = pickle.Pickler(content := io.BytesIO(), 2)
    pickler.persistent_id = lambda value: "9" if value is values else None
    pickler.dump(collections.OrderedDict(weight=values))
    with tarfile.open(tmp_path / "w.pth", "w", format=tarfile.PAX_FORMAT) as archive:
        for name, part in {
            "storages": storages,
            "tensors": tensors,
            "pickle": content.getvalue(),
        }.items():
            (member := tarfile.TarInfo(name)).size = len(part)
            archive.addfile(member, io.BytesIO(part))
    expected = torch.load(tmp_path / "w.pth", weights_only=False)
    assert expected["weight"].tolist() == [[3, 4, 5], [6, 7, 8]]
    assert_equal_tensors(read_tensors(tmp_path / "w.pth"), expected)


class Callback:
    def __init__(self):
        self.best_score, self.parent = torch.ones(1), self


class AttributeDict(dict):
    pass


class RunsCommand:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.system, (f"touch {self.path}",)


@FORMATS
def test_tensors_load_beside_arbitrary_objects_and_nothing_runs(tmp_path, is_zip):
    tensors = dict(torch.nn.BatchNorm1d(3).state_dict())
    content = AttributeDict(
        state_dict=collections.defaultdict(list, tensors),
        callbacks={Callback: {"best": Callback()}, Callback(): {1, Path("a")}},
        history=[np.arange(3), np.float64(1), collections.deque([1]), range(3), torch.Size([2])],
        version=torch.__version__,
        device=torch.device("cpu"),
        payload=RunsCommand(tmp_path / "created"),
    )
    content["cycle"] = content
    path = save(content, tmp_path / "w.ckpt", is_zip)
    assert_equal_tensors(read_tensors(path), {f"state_dict.{k}": v for k, v in tensors.items()})
    assert not (tmp_path / "created").exists()
    torch.load(path, weights_only=False)
    assert (tmp_path / "created").exists()


def test_bare_pickle_that_runs_a_command_is_rejected(tmp_path):
    (tmp_path / "w.pt").write_bytes(pickle.dumps(RunsCommand(tmp_path / "created")))
    with pytest.raises(UserError, match="another kind of file"):
        read_tensors(tmp_path / "w.pt")
    assert not (tmp_path / "created").exists()


@FORMATS
@given(st.floats(0, 0.97))
def test_truncated_checkpoint_is_rejected(tmp_path_factory, is_zip, fraction):
    path = save({"weight": torch.ones(500)}, tmp_path_factory.getbasetemp() / "cut.pt", is_zip)
    path.write_bytes(path.read_bytes()[: int(fraction * path.stat().st_size)])
    with pytest.raises(UserError, match="cannot be read as a state dict"):
        read_tensors(path)


def test_quantised_tensors_equal_pytorchs_dequantisation(tmp_path):
    values, scales, zero_points = torch.randn(3, 4), torch.rand(4) + 0.1, torch.arange(4)
    tensors = {
        "per_tensor": torch.quantize_per_tensor(values, 0.05, 3, torch.quint8),
        "per_channel": torch.quantize_per_channel(values, scales, zero_points, 1, torch.qint8),
    }
    for key, tensor in read_tensors(save(tensors, tmp_path / "w.pt", True)).items():
        torch.testing.assert_close(tensor, tensors[key].dequantize())


def test_edgeface_loads_without_quantised_dtypes(shared, monkeypatch):
    for name in ("qint8", "QInt8Storage", "_empty_affine_quantized", "per_tensor_affine"):
        monkeypatch.delattr(torch, name)
    tensors = read_tensors(WEIGHTS["xs"].fetch())
    assert {tensor.dtype for tensor in tensors.values()} == {torch.float32, torch.int64}


def test_edgeface_fallback_is_on_another_host():
    hosts = {url.split("/")[2] for url in (WEIGHTS["xs"].source, WEIGHTS["xs"].fallback)}
    assert len(hosts) == 2


def test_list_gives_the_licence_of_dfis_weights():
    assert "vgg19-dcbb9e9d.pth, licence: BSD-3-Clause" in command("list")


def test_pt2_exported_on_a_gpu_runs_on_the_cpu(tmp_path):
    network, inputs = torch.nn.Conv2d(3, 2, 3).eval(), torch.rand(2, 3, 4, 4)
    torch.export.save(torch.export.export(network, (inputs,)), tmp_path / "cpu.pt2")

    def tag_device(fields):
        return {"type": "cuda", "index": 0} if fields.get("type") == "cpu" else fields

    with (
        zipfile.ZipFile(tmp_path / "cpu.pt2") as source,
        zipfile.ZipFile(tmp_path / "cuda.pt2", "w") as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            if name.endswith(".json"):
                content = json.dumps(json.loads(content, object_hook=tag_device)).encode()
            target.writestr(name, content)
    assert b'"cuda"' in (tmp_path / "cuda.pt2").read_bytes()
    torch.testing.assert_close(load_exported(tmp_path / "cuda.pt2").module(inputs), network(inputs))


def generate_vgg(convolution_names, dense_names, class_count):
    """Return random tensors of the published shapes. Dense rows repeat, to keep the file small."""
    generator, tensors, channel_count = (
        torch.Generator().manual_seed(0),
        collections.OrderedDict(),
        3,
    )
    for block, names in enumerate(convolution_names):
        for name in names:
            shape = (min(64 * 2**block, 512), channel_count, 3, 3)
            scale, channel_count = (2 / 9 / channel_count) ** 0.5, shape[0]
            tensors[f"{name}.weight"] = scale * torch.randn(shape, generator=generator)
            tensors[f"{name}.bias"] = torch.zeros(channel_count)
    for name, shape in zip(
        dense_names, [(4096, 25088), (4096, 4096), (class_count, 4096)], strict=True
    ):
        values = torch.randn(sum(shape), generator=generator) / shape[1] ** 0.5
        tensors[f"{name}.weight"] = values.as_strided(shape, (1, 1))
        tensors[f"{name}.bias"] = torch.zeros(shape[0])
    return tensors


@pytest.fixture
def install_weights(tmp_path, monkeypatch):
    """Put a generated file in place of a published one, whose hash it cannot have."""
    monkeypatch.setenv(
        "FACESTRESS_MODELS", f"{tmp_path}{os.pathsep}{os.environ['FACESTRESS_MODELS']}"
    )
    monkeypatch.setattr(Download, "_matches", lambda *_, **__: True)
    return lambda name, tensors: save(tensors, tmp_path / name, is_zip=False)


def test_vgg_face_runs_through_the_workflow_from_the_legacy_format(study, install_weights):
    names = [[f"conv{b}_{i + 1}" for i in range(n)] for b, n in enumerate((2, 2, 3, 3, 3), 1)]
    tensors = generate_vgg(names, ["fc6", "fc7", "fc8"], 2622)
    assert sum(tensor.numel() for tensor in tensors.values()) == 145_002_878
    install_weights("vgg_face_dag.pth", tensors)
    study.config["datasets"]["faces"]["max_images"] = 2
    study.config |= {
        "algorithms": ["vgg_face"],
        "protocol": {"train_per_person": 1},
        "manipulations": {},
    }
    assert study.compute()["results"][0]["probes"] == 6
    features = facestress.load(study.folder).features("faces", "vgg_face")
    assert (features.shape, len(features.drop_duplicates())) == ((12, 4096), 12)


def test_dfi_runs_vgg19_through_the_workflow_from_the_legacy_format(study, orl, install_weights):
    indices = [(0, 2), (5, 7), (10, 12, 14, 16), (19, 21, 23, 25), (28, 30, 32, 34)]
    names = [[f"features.{index}" for index in block] for block in indices]
    tensors = generate_vgg(names, ["classifier.0", "classifier.3", "classifier.6"], 1000)
    assert sum(tensor.numel() for tensor in tensors.values()) == 143_667_240
    install_weights("vgg19-dcbb9e9d.pth", tensors)
    rows = [f"{name}/{x.name},{i % 2},{1 - i % 2}" for i, name in enumerate(orl) for x in orl[name]]
    (study.folder / "attributes.csv").write_text("\n".join(["image,Youth,Senior", *rows]))
    pool = {"source": "orl-sample", "attributes": "attributes.csv", "algorithms": []}
    edit = {
        "edit": "senior",
        "network": "vgg19",
        "size": 48,
        "iterations": 2,
        "k": 3,
        "pool": "pool",
    }
    config = {
        "datasets": study.config["datasets"] | {"pool": pool},
        "protocol": {"train_per_person": 2, "probes_per_person": 1},
        "algorithms": ["pca"],
        "manipulations": {"dfi": edit},
    }
    assert len(Study(study.folder, config).compute()["results"]) == 2
    results = facestress.load(study.folder)
    probes = results.probes("faces", "pca", results.conditions("faces")[1])
    assert probes["cosine_to_clean"].between(0.5, 0.99999).all()
