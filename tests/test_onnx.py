"""Users' ONNX files: weights in a second file, and unusual inputs."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from facestress.errors import UserError
from facestress.extract.onnx import Onnx

SIZE = 16


def export(path, seed=0, shape=("n", 3, SIZE, SIZE), dtype=TensorProto.FLOAT, data=None):
    """Save a random projection of the pixels, and give its matrix."""
    matrix = np.random.default_rng(seed).normal(size=(np.prod(shape[1:]), 24)).astype(np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("Cast", ["pixels"], ["floats"], to=TensorProto.FLOAT),
            helper.make_node("Flatten", ["floats"], ["rows"]),
            helper.make_node("MatMul", ["rows", "matrix"], ["features"]),
        ],
        "projection",
        [helper.make_tensor_value_info("pixels", dtype, shape)],
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["n", 24])],
        [numpy_helper.from_array(matrix, "matrix")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path, "protobuf", save_as_external_data=bool(data), location=data)
    return matrix


@pytest.mark.parametrize(
    ("name", "data"), [("model.onnx", "model.onnx.data"), ("model.bin", "w" * 140)]
)
def test_the_weights_beside_the_model_are_used_and_hashed(study, tmp_path, name, data):
    def features(file):
        own = {"extractor": "onnx", "file": file, "template": "whole", "size": SIZE}
        study.config["algorithms"] = {"net": own | {"mean": 0, "std": 255}}
        before = study.arrays("extract/*", "features")
        study.compute()
        (new,) = (v for k, v in study.arrays("extract/*", "features").items() if k not in before)
        return new

    study.config["manipulations"] = {}
    for seed in (1, 2):
        export(study.folder / f"whole{seed}.onnx", seed)
    export(study.folder / "net" / name, 1, data=data)
    export(tmp_path / "retrained" / name, 2, data=data)
    retrained = (tmp_path / "retrained" / data).read_bytes()
    (study.folder / data).write_bytes(retrained)
    assert np.array_equal(features(f"net/{name}"), features("whole1.onnx"))
    (study.folder / "net" / data).write_bytes(retrained)
    assert np.array_equal(features(f"net/{name}"), features("whole2.onnx"))
    (study.folder / "net" / data).unlink()
    with pytest.raises(UserError, match=r"keeps its weights in .* which does not exist"):
        features(f"net/{name}")


@pytest.mark.parametrize("dtype", [TensorProto.UINT8, TensorProto.DOUBLE])
@pytest.mark.parametrize("shape", [("n", 1, SIZE, SIZE), (1, SIZE, SIZE, 1), ("n", SIZE, SIZE, 3)])
def test_grey_and_uint8_inputs_get_the_right_pixels(tmp_path, face, shape, dtype):
    matrix = export(tmp_path / "net.onnx", shape=shape, dtype=dtype)
    network = Onnx(file=tmp_path / "net.onnx", template="whole", size=SIZE, mean=0, std=1)
    pixels = network.input.crop(face).astype(float)
    pixels = pixels if shape[3] == 3 else pixels @ [0.299, 0.587, 0.114]
    expected = pixels.ravel() @ matrix
    assert network.transform([face, face]) @ expected / np.linalg.norm(expected) == pytest.approx(
        1, abs=1e-4
    )


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ({"dtype": TensorProto.UINT8}, "takes uint8 pixels, so set `mean: 0` and `std: 1`"),
        ({"dtype": TensorProto.INT64}, "takes int64 pixels"),
        ({"shape": ("n", 4, SIZE, SIZE)}, "not 1 or 3 colour channels"),
        ({"shape": ("n", 256)}, "must take one batch of pictures"),
    ],
)
def test_an_input_that_cannot_be_made_is_named(tmp_path, face, graph, message):
    export(tmp_path / "net.onnx", **graph)
    with pytest.raises(UserError, match=message):
        Onnx(file=tmp_path / "net.onnx", size=SIZE, mean=0, std=255).transform([face])
