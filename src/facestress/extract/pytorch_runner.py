"""Load and run a user's PyTorch network."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch

from facestress.arrays import Array
from facestress.component import Component
from facestress.device import chosen_device
from facestress.errors import UserError
from facestress.extract.crop import Input
from facestress.extract.model_cache import LOADING_LOCK, load_cached
from facestress.extract.validation import ValidatedModel, is_close
from facestress.networks.checkpoints import load_weights
from facestress.networks.exported import Loaded, load_exported
from facestress.networks.runtime import device
from facestress.plugins.plugin import blame_user_code
from facestress.storage.hashes import hash_file


@dataclass(frozen=True)
class Construction:
    """How to make a network from the user's class and a checkpoint."""

    model: Component
    arguments: str  # as JSON, which can be hashed
    prefix: str | None
    ignore: tuple[str, ...]

    def load(self, path: Path) -> Loaded:
        name = self.model.name
        try:
            with self.model.working():
                module = self.model.target(**json.loads(self.arguments))
        except Exception as error:
            hint = "Give the constructor's arguments as `arguments: {name: value}`."
            raise blame_user_code(error) or UserError(f"{name}: {error}. {hint}") from None
        if not isinstance(module, torch.nn.Module):
            raise UserError(f"{name} must give a torch.nn.Module, not {type(module).__name__}.")
        load_weights(module, path, self.prefix, self.ignore)
        with self.model.working():
            module.float().to(device()).eval()
        return Loaded(module)


def load_pytorch(
    path: Path, construction: Construction | None, crop: Input, output: int | str | None
) -> ValidatedModel:
    key = path, hash_file(path), construction, crop, output, chosen_device()
    return load_cached(key, partial(PytorchRunner, path, construction), crop, output)


class PytorchRunner:
    """A replica of the network for each thread that runs it, since a module may keep state."""

    def __init__(self, path: Path, construction: Construction | None) -> None:
        self.name = construction.model.name if construction else str(path)
        self._load = partial(construction.load if construction else load_exported, path)
        self._working = construction.model.working if construction else contextlib.nullcontext
        loaded = self._load()
        self.shape, self.dtype = loaded.shape, loaded.dtype
        self._first_module, self._idle = loaded.module, [loaded.module]
        self._initial_buffers = self._copy_buffers()

    def forward(self, batch: Array) -> dict[str, Array]:
        try:
            module = self._idle.pop()
        except IndexError:
            with LOADING_LOCK:
                module = self._load().module
        try:
            # TorchScript would otherwise fuse its graph after a few batches, and round differently.
            with self._working(), torch.no_grad(), torch.jit.optimized_execution(False):
                returned = module(torch.from_numpy(batch).to(device()))
            outputs = dict(_name_tensors(returned))  # before another thread can reuse its buffers
        except Exception as error:
            cause = str(blame_user_code(error) or error).strip().rpartition("\n")[2]
            hint = "If it takes another size, set `size` to a side length or to [height, width]."
            hint = "Export it in float32." if "type" in cause else hint
            raise UserError(f"{self.name} failed on {batch.shape}: {cause}\n{hint}") from None
        finally:
            self._idle.append(module)
        if not outputs:
            raise UserError(f"{self.name} must return a tensor, not {type(returned).__name__}.")
        return outputs

    def is_training(self) -> bool:
        return not all(map(is_close, self._initial_buffers, self._copy_buffers(), strict=False))

    def _copy_buffers(self) -> list[Array]:
        return list(map(_copy_to_array, self._first_module.buffers()))


def _name_tensors(value: Any, name: str = "") -> Iterator[tuple[str, Array]]:
    """Yield the tensors in nested tuples, lists and dicts, under names like `1` or `head.0`."""
    if torch.is_tensor(value):
        yield name or "0", _copy_to_array(value)
    elif isinstance(value, tuple | list | Mapping):
        value = value._asdict() if hasattr(value, "_asdict") else value
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _name_tensors(item, f"{name}.{key}".removeprefix("."))


def _copy_to_array(tensor: torch.Tensor) -> Array:
    return tensor.detach().to("cpu", torch.float32, copy=True).numpy()
