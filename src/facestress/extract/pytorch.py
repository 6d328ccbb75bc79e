"""A user's own PyTorch network."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from facestress.arrays import Array
from facestress.component import Component
from facestress.errors import UserError
from facestress.extract.own_network import OwnNetwork
from facestress.extract.validation import ValidatedModel


@dataclass(frozen=True, kw_only=True)
class Torch(OwnNetwork):
    """Any PyTorch network: a .pt2 or TorchScript `file`, or a `model` with its `weights`."""

    file: Path | None = None
    model: Component | None = None  # a class or a function, written as net.py:Net
    arguments: dict[str, Any] | None = None  # for the model's constructor
    weights: Path | None = None
    prefix: str | None = None  # of the model's keys in the weights
    ignore: tuple[str, ...] = ()  # the starts of spare keys in the weights, such as a training head

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.file is None) == (self.model is None):
            raise UserError("give either `file`, or `model` with `weights`.")
        if self.model and not self.weights:
            raise UserError("`model` needs `weights`: a state dict or a safetensors file.")
        if self.file and (self.weights or self.arguments or self.prefix or self.ignore):
            raise UserError("`weights` and the settings for them go with `model`, not with `file`.")
        if (path := self.file or self.weights) and not path.is_file():
            raise UserError(f"{path} is not a file.")

    @cached_property
    def _network(self) -> ValidatedModel:
        from facestress.extract.pytorch_runner import Construction, load_pytorch

        path = self.file or self.weights
        assert path
        arguments = json.dumps(self.arguments or {})
        construction = None
        if self.model:
            construction = Construction(self.model, arguments, self.prefix, self.ignore)
        return load_pytorch(path, construction, self.input, self.output)

    def run(self, inputs: Array) -> Array:
        return self._network.run(inputs)
