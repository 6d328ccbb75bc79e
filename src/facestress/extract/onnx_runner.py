"""Run an ONNX network."""

from pathlib import Path
from typing import Any

import numpy as np

from facestress.arrays import Array
from facestress.device import Choice, chosen_device
from facestress.errors import UserError
from facestress.extract.crop import Input
from facestress.extract.model_cache import load_cached
from facestress.extract.validation import ValidatedModel
from facestress.storage.contents import hash_onnx

DTYPES = {"float": "float32", "double": "float64"}  # where NumPy's name differs
# Without TF32, float32 means the same as on a CPU. A timed search would vary between runs.
CUDA = ("CUDAExecutionProvider", {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"})


class OnnxRunner:
    def __init__(self, path: Path, device: Choice) -> None:
        self.name, self._path, self._session = str(path), path, _create_session(path, device)
        ports = self._session.get_inputs()
        if len(ports) != 1 or len(ports[0].shape) != 4:
            shapes = ", ".join(f"{port.name} {port.shape}" for port in ports)
            raise UserError(f"{path} must take one batch of pictures, but it takes {shapes}.")
        dtype = ports[0].type.removeprefix("tensor(").removesuffix(")")
        self._input_name, self.dtype = ports[0].name, DTYPES.get(dtype, dtype)
        self._output_names = [port.name for port in self._session.get_outputs()]
        self.shape: tuple[int | None, ...] | None = tuple(
            side if isinstance(side, int) and side > 0 else None for side in ports[0].shape
        )

    def forward(self, batch: Array) -> dict[str, Array]:
        try:
            outputs = self._session.run(None, {self._input_name: batch})
        except Exception as error:
            raise UserError(f"{self.name} failed on inputs of {batch.shape}: {error}") from None
        return dict(zip(self._output_names, map(np.asarray, outputs), strict=True))

    def is_training(self) -> bool:
        """A batch norm in training mode has further outputs, for its running statistics."""
        import onnx

        if self._path.suffix == ".ort":  # onnxruntime's own format, which is for inference only
            return False
        model = onnx.load(self._path, "protobuf", load_external_data=False)
        nodes = [*model.graph.node, *(node for each in model.functions for node in each.node)]
        for node in nodes:  # the list grows by the nodes of subgraphs
            nodes += [inner for attribute in node.attribute for inner in attribute.g.node]
            flags = [
                attribute.i for attribute in node.attribute if attribute.name == "training_mode"
            ]
            if node.op_type == "BatchNormalization" and (any(flags) or any(node.output[1:])):
                return True
        return False


def load_onnx(
    path: Path, crop: Input, output: int | str | None = None, checks_scaling: bool = True
) -> ValidatedModel:
    key = path, hash_onnx(path), crop, output, (device := chosen_device("onnx"))
    return load_cached(key, lambda: OnnxRunner(path, device), crop, output, checks_scaling)


def _create_session(path: Path, device: Choice) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the stage runs batches side by side
    options.use_deterministic_compute = True
    options.log_severity_level = 4  # its errors are raised too
    uses_cuda = device != "cpu" and CUDA[0] in onnxruntime.get_available_providers()
    if uses_cuda:
        onnxruntime.preload_dlls()  # finds the CUDA and cuDNN libraries that pip installed
    providers = [*[CUDA] * uses_cuda, "CPUExecutionProvider"]
    try:
        session = onnxruntime.InferenceSession(path, options, providers)
    except Exception as error:  # onnxruntime's errors share no other base
        raise UserError(f"{path} cannot be loaded as an ONNX network: {error}") from None
    if device == "cuda":
        session.disable_fallback()  # or a failed run would move it to the CPU
        if CUDA[0] not in session.get_providers():
            cause = (
                "onnxruntime-gpu could not start CUDA. Match it to the CUDA and cuDNN versions"
                if uses_cuda
                else "this onnxruntime has no CUDA provider. Install onnxruntime-gpu in its place"
            )
            raise UserError(f"The device is cuda, but {cause}, or set `device: cpu`.")
    return session
