"""Open a network that PyTorch saved together with its graph: a .pt2 or TorchScript file."""

import io
import json
import pickle
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from facestress.errors import UserError
from facestress.networks.runtime import device

PICKLE_ADVICE = "and reading that could run any code. Export the model with plain tensors."


@dataclass(frozen=True)
class Loaded:
    module: Any
    shape: tuple[int | None, ...] | None = None  # of its input, where the file says
    dtype: str = "float32"


def load_exported(path: Path) -> Loaded:
    """The kind of file is told by its content, since both kinds are often named .pt."""
    names = []
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            names = [name.rpartition("/")[2] for name in archive.namelist()]
    try:
        with warnings.catch_warnings(action="ignore"):  # of PyTorch's own internals and plans
            if "constants.pkl" in names:
                return _load_torchscript(path)
            if {"archive_format", "serialized_exported_program.json"} & set(names):
                return _load_pt2(path)
    except UserError:
        raise
    except Exception as error:  # a damaged file can raise nearly anything
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"PyTorch {torch.__version__} cannot load {path}: {cause}") from None
    raise UserError(
        f"{path} is neither a .pt2 nor a TorchScript file. For a state dict or safetensors, give "
        "it as `weights`, and its class as `model: net.py:Net`. For ONNX, use `extractor: onnx`."
    )


def _load_torchscript(path: Path) -> Loaded:
    from torch.jit._serialization import load  # PyTorch has retired its public name

    return Loaded(load(path, map_location=device()).float().eval())


def _load_pt2(path: Path) -> Loaded:
    from torch.export.passes import move_to_device_pass

    program = move_to_device_pass(torch.export.load(_copy_for_cpu(path)), device())
    names = program.graph_signature.user_inputs
    ports: list[Any] = [node.meta["val"] for node in program.graph.nodes if node.name in names]
    if len(names) != 1 or len(ports) != 1 or len(ports[0].shape) != 4:
        shapes = ", ".join(str(list(getattr(port, "shape", ()))) for port in ports)
        raise UserError(f"{path} must take one batch of pictures, but it takes {shapes}.")
    shape = tuple(side if isinstance(side, int) else None for side in ports[0].shape)
    return Loaded(program.module(), shape, str(ports[0].dtype).removeprefix("torch."))


def _copy_for_cpu(path: Path) -> io.BytesIO:
    """Return a checked copy of a .pt2 archive, in which every tensor and operator is on the CPU.

    `torch.export.load` has no `map_location`, and unpickles without restriction whatever is not
    a plain tensor.
    """
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for member in source.infolist():
            name, content = member.filename.lower(), source.read(member)
            if "aotinductor/" in name:
                raise UserError(f"{path} is compiled. Save the program with torch.export.save.")
            if name.endswith((".pt", "state_dict.json", "constants.json")):
                content = content and _resave_for_cpu(content, path)
            elif name.endswith(".json") and "/extra/" not in name:
                document = json.loads(content, object_hook=_replace_device)
                if name.endswith("_config.json"):
                    _reject_pickled_payloads(document.get("config", {}), path)
                content = json.dumps(document).encode()
            target.writestr(member.filename, content)
    copy.seek(0)
    return copy


def _replace_device(fields: dict[str, Any]) -> dict[str, Any]:
    is_device = fields.keys() == {"type", "index"} and isinstance(fields["type"], str)
    return {"type": "cpu", "index": None} if is_device else fields


def _resave_for_cpu(content: bytes, path: Path) -> bytes:
    try:
        tensors = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise UserError(f"{path} holds a pickled object, {PICKLE_ADVICE}") from None
    torch.save(tensors, resaved := io.BytesIO())
    return resaved.getvalue()


def _reject_pickled_payloads(payloads: dict[str, Any], path: Path) -> None:
    for key, payload in payloads.items():
        if payload["use_pickle"] or "obj_" in payload["path_name"]:
            raise UserError(f"{path} holds {key} as a pickled object, {PICKLE_ADVICE}")
