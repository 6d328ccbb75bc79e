"""The trial run of a user's model, in ONNX and in PyTorch."""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import nn

from facestress import device
from facestress.arrays import unit_rows
from facestress.component import Loader
from facestress.config.algorithms import read_algorithms
from facestress.errors import UserError
from facestress.extract.edgeface import WEIGHTS
from facestress.networks.edgenext import load_edgeface

pytestmark = pytest.mark.filterwarnings("ignore")
SOURCE = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, channels=3, height=16, width=16, outputs="embedding", embedding_width=24):
        super().__init__()
        self.outputs = outputs
        self.body = nn.Sequential(
            nn.Conv2d(channels, 4, 4, 4), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(),
            nn.Linear(height * width // 4, embedding_width),
        )
        self.head = nn.Linear(embedding_width, 10)

    def forward(self, images):
        embedding = self.body(images)
        values = {"embedding": embedding, "logits": self.head(embedding)}
        values["norm"] = embedding.norm(dim=1)
        if self.outputs == "dict":
            return dict(reversed(values.items()))
        return tuple(values[name] for name in self.outputs.split())
"""
NAMESPACE = {}
exec(SOURCE, NAMESPACE)
INPUT = {"template": "whole", "size": 16, "mean": 127.5, "std": 127.5}


def create_network(**arguments):
    torch.manual_seed(0)
    return NAMESPACE["Net"](**arguments).eval()


def create_extractor(directory, **settings):
    (algorithm,) = read_algorithms({"mine": INPUT | settings}, Loader(directory))
    return algorithm.extractor.create()


def export_onnx(network, path, shape=(3, 16, 16), is_dynamic=True):
    options = {"input_names": ["images"], "dynamo": False, "do_constant_folding": False}
    options["dynamic_axes"] = {"images": {0: "batch"}} if is_dynamic else None
    torch.onnx.export(network, (torch.zeros(1, *shape),), path, **options)
    return {"extractor": "onnx", "file": str(path)}


def save_for_runtime(runtime, directory, **arguments):
    """Return the network, and the settings that load it."""
    network = create_network(**arguments)
    if runtime == "onnx":
        shape = [arguments.get(*x) for x in (("channels", 3), ("height", 16), ("width", 16))]
        return network, export_onnx(network, directory / "net.onnx", shape)
    (directory / "net.py").write_text(SOURCE)
    torch.save(network.state_dict(), directory / "net.pt")
    settings = {"model": "net.py:Net", "weights": "net.pt", "arguments": arguments}
    return network, {"extractor": "torch"} | settings


@pytest.fixture(scope="module")
def faces(crops):
    return [face.showing(face.pixels // (index + 1)) for index, face in enumerate(crops)]


def compute_expected(network, extractor, faces):
    inputs = torch.tensor(extractor.input.batch(faces)).permute(0, 3, 1, 2)
    if network.body[0].in_channels == 1:
        inputs = torch.einsum("nchw,c->nhw", inputs, torch.tensor([0.299, 0.587, 0.114]))[:, None]
    return pytest.approx(unit_rows(network.body(inputs).detach().numpy()), abs=1e-4)


def test_onnx_batch_norm_in_training_mode_is_rejected(tmp_path, faces):
    settings = export_onnx(create_network(), tmp_path / "net.onnx")
    model = onnx.load(settings["file"])
    (node,) = (node for node in model.graph.node if node.op_type == "BatchNormalization")
    next(each for each in node.attribute if each.name == "training_mode").i = 1
    node.output.extend(["running_mean", "running_variance"])
    onnx.save(model, settings["file"])
    with pytest.raises(UserError, match="is in training mode"):
        create_extractor(tmp_path, **settings).transform(faces)


def test_dynamically_quantised_onnx_model_ignores_the_rest_of_its_batch(tmp_path, faces):
    export_onnx(create_network(), tmp_path / "float.onnx")
    quantize_dynamic(
        tmp_path / "float.onnx", tmp_path / "int8.onnx", op_types_to_quantize=["MatMul", "Gemm"]
    )
    extractor = create_extractor(tmp_path, extractor="onnx", file="int8.onnx")
    alone = np.concatenate([extractor.transform([face]) for face in faces])
    assert np.array_equal(extractor.transform(faces), alone)


def test_onnx_graph_for_one_image_runs_though_labelled_dynamic(tmp_path, faces):
    network = create_network()
    network.body[3].forward = lambda maps: maps.reshape(1, 64)
    settings = export_onnx(network, tmp_path / "net.onnx", is_dynamic=False)
    model = onnx.load(settings["file"])
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    onnx.save(model, settings["file"])
    extractor = create_extractor(tmp_path, **settings)
    assert extractor.transform(faces) == compute_expected(create_network(), extractor, faces)


@pytest.mark.parametrize("runtime", ["onnx", "torch"])
@pytest.mark.parametrize(
    ("arguments", "settings"),
    [
        ({"channels": 1}, {}),
        ({"height": 112, "width": 96}, {"size": [112, 96], "template": "arcface"}),
        ({"outputs": "logits embedding"}, {"output": 1}),
        ({"outputs": "embedding logits", "embedding_width": 128}, {}),
        ({"outputs": "norm embedding"}, {}),
    ],
    ids=["grey", "112x96", "by index", "by width", "after a norm"],
)
def test_unusual_inputs_and_outputs_give_the_embedding(
    tmp_path, faces, runtime, arguments, settings
):
    network, loading = save_for_runtime(runtime, tmp_path, **arguments)
    extractor = create_extractor(tmp_path, **loading, **settings)
    assert extractor.transform(faces) == compute_expected(network, extractor, faces)
    if "width" in arguments:
        assert np.array_equal(extractor.input.crop(faces[0]), faces[0].pixels[:, 8:104])


def test_named_output_is_selected(tmp_path, faces):
    network, loading = save_for_runtime("torch", tmp_path, outputs="dict")
    extractor = create_extractor(tmp_path, **loading, output="embedding")
    assert extractor.transform(faces) == compute_expected(network, extractor, faces)


@pytest.mark.parametrize("runtime", ["onnx", "torch"])
@pytest.mark.parametrize(
    ("settings", "message"), [({}, "several outputs"), ({"output": 2}, "no output 2")]
)
def test_ambiguous_output_is_rejected(tmp_path, faces, runtime, settings, message):
    _, loading = save_for_runtime(runtime, tmp_path, outputs="logits embedding")
    with pytest.raises(UserError, match=rf"{message}.*\[10\].*\[24\]\. Set `output`"):
        create_extractor(tmp_path, **loading, **settings).transform(faces)


class Normalising(nn.Module):
    def forward(self, images):
        return (images - 127.5) / 127.5


@pytest.mark.parametrize(
    ("layers", "wrong", "right"),
    [([Normalising()], (127.5, 127.5), (0, 1)), ([], (0.5, 0.5), (127.5, 127.5))],
    ids=["normalised twice", "0.5 for both"],
)
def test_wrong_scaling_is_rejected_with_the_right_values(
    tmp_path, crops, reference, layers, wrong, right
):
    network = nn.Sequential(*layers, load_edgeface("xxs", WEIGHTS["xxs"].fetch())).eval()
    settings = export_onnx(network, tmp_path / "net.onnx", (3, 112, 112), is_dynamic=False)
    settings |= {"template": "arcface", "size": 112}
    with pytest.raises(UserError, match=f"but with `mean: {right[0]}, std: {right[1]}` it is 1.00"):
        create_extractor(tmp_path, **settings, mean=wrong[0], std=wrong[1]).transform(crops)
    extractor = create_extractor(tmp_path, **settings, mean=right[0], std=right[1])
    assert extractor.transform(crops) == pytest.approx(unit_rows(reference["xxs"]), abs=1e-3)


@pytest.mark.parametrize(("mean", "std"), [(0, 1), (0.5, 0.5), (127.5, 127.5), (0, 1e4)])
def test_untrained_network_runs_under_any_scaling(tmp_path, faces, mean, std):
    network, loading = save_for_runtime("torch", tmp_path)
    extractor = create_extractor(tmp_path, **loading, mean=mean, std=std)
    assert extractor.transform(faces) == compute_expected(network, extractor, faces)


@pytest.mark.parametrize(
    ("extra_providers", "message"),
    [([], "Install onnxruntime-gpu"), (["CUDAExecutionProvider"], "could not start CUDA")],
)
def test_onnx_on_cuda_never_falls_back_to_the_cpu(
    tmp_path, faces, monkeypatch, extra_providers, message
):
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("needs an onnxruntime without CUDA")
    settings, preloads = export_onnx(create_network(), tmp_path / "net.onnx"), []
    providers = [*extra_providers, "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: preloads.append(True))
    device.choose_device("cuda")
    try:
        with pytest.raises(UserError, match=message):
            create_extractor(tmp_path, **settings).transform(faces)
    finally:
        device.choose_device("auto")
    assert len(preloads) == len(extra_providers)
