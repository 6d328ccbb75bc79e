"""Users' own PyTorch networks."""

import argparse
import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch.jit._trace import trace  # as older releases of PyTorch wrote TorchScript

import facestress
from facestress.arrays import unit_rows
from facestress.component import Loader
from facestress.config.algorithms import read_algorithms
from facestress.errors import UserError

pytestmark = pytest.mark.filterwarnings("ignore")
SOURCE = """
from torch import nn

class Net(nn.Sequential):
    def __init__(self, length=24):
        layers = nn.Conv2d(3, 4, 4, 4), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten()
        super().__init__(*layers, nn.Linear(64, length))

class WithNorm(Net):
    def forward(self, pictures):
        features = super().forward(pictures)
        return {"embedding": features, "norm": features.norm(dim=1)}

class OneAtATime(Net):
    def forward(self, pictures):
        return super().forward(pictures).view(1, 24)

class Centring(Net):
    def forward(self, pictures):
        return super().forward(pictures - pictures.mean())
"""
CLASSES = {}
exec(SOURCE, CLASSES)
INPUT = {"template": "whole", "size": 16, "channels": "bgr", "mean": [90, 110, 130], "std": 60}
EXAMPLE = (torch.zeros(3, 3, 16, 16),)


def trained(name="Net", seed=0):
    torch.manual_seed(seed)
    network = CLASSES[name]()
    torch.nn.init.normal_(network[1].running_mean)
    return network.eval()


def extractor(folder, **settings):
    (folder / "net.py").write_text(SOURCE)
    entry = {"extractor": "torch"} | INPUT | settings
    (algorithm,) = read_algorithms({"mine": entry}, Loader(folder))
    return algorithm.extractor.create()


def export(network, path, **options):
    torch.export.save(torch.export.export(network, EXAMPLE, **options), path)


def checkpoint(network, path):
    wrapped = {f"module.{key}": value for key, value in network.state_dict().items()}
    wrapped["module.0._orig_mod.bias"] = wrapped.pop("module.0.bias")
    extras = {"best": np.float64(0.9), "args": argparse.Namespace(data=Path("d")), "epoch": 3}
    torch.save({"state_dict": wrapped, "optimizer": {0: {"m": torch.ones(2)}}} | extras, path)


BY_CLASS = {"model": "net.py:Net", "weights": "w.pt2"}
FORMS = {
    "pt2 with a fixed batch": (export, {"file": "w.pt2"}),
    "pt2": (
        lambda net, path: export(net, path, dynamic_shapes=[{0: torch.export.Dim.AUTO}]),
        {"file": "w.pt2"},
    ),
    "TorchScript": (lambda net, path: trace(net, EXAMPLE).save(path), {"file": "w.pt2"}),
    "TorchScript with a fixed batch": (
        lambda _, path: trace(trained("OneAtATime"), EXAMPLE[0][:1]).save(path),
        {"file": "w.pt2"},
    ),
    "state dict": (lambda net, path: torch.save(net.state_dict(), path), BY_CLASS),
    "checkpoint": (checkpoint, BY_CLASS | {"model": "net.py:WithNorm"}),
    "with a head": (
        lambda net, path: torch.save(net.state_dict() | {"head.bias": torch.ones(1)}, path),
        BY_CLASS | {"ignore": ["head"]},
    ),
    "safetensors": (lambda net, path: save_file(net.state_dict(), path), BY_CLASS),
    "onnx": (
        lambda net, path: torch.onnx.export(net, EXAMPLE, path, dynamo=False),
        {"extractor": "onnx", "file": "w.pt2"},
    ),
}


@pytest.fixture(scope="module")
def faces(face):
    return [face.showing(np.roll(face.pixels, 20 * step, axis=0)) for step in range(5)]


def expected(network, own, faces):
    crops = np.array([own.input.crop(face) for face in faces])[..., ::-1]
    inputs = torch.tensor((crops - [90, 110, 130]) / 60).float().permute(0, 3, 1, 2)
    return unit_rows(torch.cat([network(each[None]) for each in inputs]).detach().numpy())


@pytest.mark.parametrize("form", FORMS)
def test_the_same_weights_give_the_same_descriptors_in_every_form(tmp_path, faces, form):
    save, settings = FORMS[form]
    save(trained(), tmp_path / "w.pt2")
    own = extractor(tmp_path, **settings)
    assert own.transform(faces) == pytest.approx(expected(trained(), own, faces), abs=1e-5)


def test_a_network_that_mixes_its_batch_gets_one_face_at_a_time(tmp_path, faces):
    checkpoint(trained(), tmp_path / "w.pt2")
    own = extractor(tmp_path, **BY_CLASS | {"model": "net.py:Centring"})
    assert own.transform(faces) == pytest.approx(
        expected(trained("Centring"), own, faces), abs=1e-5
    )


def test_a_prefix_chooses_among_several_sets_of_weights(tmp_path, faces):
    sets = {"model": trained().state_dict(), "ema": trained(seed=1).state_dict()}
    torch.save(sets, tmp_path / "w.pt2")
    with pytest.raises(UserError, match=r"several sets of weights.*: ema\., model\."):
        extractor(tmp_path, **BY_CLASS).transform(faces)
    own = extractor(tmp_path, **BY_CLASS, prefix="ema")
    assert own.transform(faces) == pytest.approx(expected(trained(seed=1), own, faces), abs=1e-5)


def changed(**changes):
    def save(network, path):
        state = network.state_dict() | changes
        torch.save({key: value for key, value in state.items() if value is not None}, path)

    return save


def truncated(network, path):
    checkpoint(network, path)
    path.write_bytes(path.read_bytes()[:2000])


FILE = {"file": "w.pt2"}


@pytest.mark.parametrize(
    ("save", "settings", "message"),
    [
        (export, FILE | {"size": 32}, r"shape \[3, 3, 16, 16\]. Set `size`"),
        (checkpoint, BY_CLASS | {"size": 32}, "(?s)cannot be multiplied.*set `size`"),
        (FORMS["TorchScript"][0], FILE | {"size": 32}, "(?s)cannot be multiplied.*set `size`"),
        (changed(**{"4.bias": None}), BY_CLASS, r"It lacks 4\.bias"),
        (changed(head=torch.ones(1)), BY_CLASS, r"lacks: head.*`ignore: \[head\]`"),
        (checkpoint, BY_CLASS | {"prefix": "emma"}, "no key under 'emma'. These fit: state_dict"),
        (FORMS["TorchScript"][0], BY_CLASS, "is TorchScript. Give it as `file`"),
        (lambda net, path: torch.save([net.state_dict()], path), BY_CLASS, "holds a list"),
        (checkpoint, BY_CLASS | {"arguments": {"length": 9}}, r"\[24, 64\], not \[9, 64\]"),
        (checkpoint, BY_CLASS | {"arguments": {"lenth": 9}}, "unexpected keyword"),
        (checkpoint, FILE, "neither a .pt2 nor a TorchScript file. For a state dict"),
        (truncated, BY_CLASS, "cannot be read as a state dict"),
        (lambda _, path: path.write_text("<html>"), FILE, "neither"),
        (lambda _, path: path.write_text("<html>"), BY_CLASS, "cannot be read as a state dict"),
        (lambda _, path: torch.save(torch.nn.Linear(1, 1), path), BY_CLASS, "pickled torch.nn"),
        (lambda net, path: export(net.train(), path), FILE, r"Call eval\(\)"),
        (lambda net, path: trace(net.train(), EXAMPLE).save(path), FILE, "Call eval"),
        (
            lambda _, path: export(trained("Centring"), path),
            FILE,
            "depends on the rest of its batch",
        ),
        (checkpoint, {"model": "net.py:Net"}, "needs `weights`"),
        (checkpoint, BY_CLASS | {"model": "Net"}, "file.py:name"),
        (checkpoint, BY_CLASS | {"model": "net.py:Nett"}, "no class or function 'Nett'"),
    ],
)
def test_bad_input_is_named(tmp_path, faces, save, settings, message):
    save(trained(), tmp_path / "w.pt2")
    with pytest.raises(UserError, match=message):
        extractor(tmp_path, **settings).transform(faces)


class MakesAFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("place", ["state dict", "sample inputs", "weights"])
def test_nothing_is_unpickled_without_restriction(tmp_path, faces, place):
    content, path = io.BytesIO(), tmp_path / "w.pt2"
    torch.save({"0.bias": MakesAFile(tmp_path / "made")}, content)
    if place == "state dict":
        path.write_bytes(content.getvalue())
    else:
        export(trained(), tmp_path / "good.pt2")
        with zipfile.ZipFile(tmp_path / "good.pt2") as good, zipfile.ZipFile(path, "w") as bad:
            for name in good.namelist():
                part = good.read(name)
                if ("sample_inputs" if place == "sample inputs" else "weights/weight_") in name:
                    part = content.getvalue()
                elif place == "weights":
                    part = part.replace(b'"use_pickle": false', b'"use_pickle": true')
                bad.writestr(name, part)
    with pytest.raises(UserError, match="could run any code"):
        extractor(tmp_path, **(BY_CLASS if place == "state dict" else FILE)).transform(faces)
    assert not (tmp_path / "made").exists()


def test_checkpoints_with_one_name_are_told_apart_and_edits_are_followed(study):
    (study.folder / "net.py").write_text(SOURCE)
    for seed, run in enumerate(("run-A", "run-B")):
        (study.folder / run / "saved").mkdir(parents=True)
        checkpoint(trained(seed=seed), study.folder / run / "saved" / "last.pth")
    files = ["run-A/saved/last.pth", "run-B/saved/last.pth"]
    entry = {"extractor": "torch", "model": "net.py:Net", "weights": files}
    study.config |= {"algorithms": {"mine": entry | INPUT}, "manipulations": {}}

    def features():
        study.compute()
        results = facestress.load(study.folder)
        return [results.features("faces", f"mine(weights={file})").to_numpy() for file in files]

    first = features()
    names = [path.name.partition("-")[0] for path in study.artifacts("extract/*")]
    assert names == ["torch_run_a_saved_last", "torch_run_b_saved_last"]
    assert not np.allclose(*first)
    checkpoint(trained(seed=1), study.folder / files[0])
    assert np.array_equal(features()[0], first[1])
    (study.folder / "net.py").write_text(SOURCE.replace("ReLU", "Tanh"))
    assert not np.allclose(features()[1], first[1])
