"""A user's own ONNX network."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from facestress.arrays import Array
from facestress.device import onnxruntime_has_gpu
from facestress.errors import UserError
from facestress.extract.onnx_runner import load_onnx
from facestress.extract.own_network import OwnNetwork
from facestress.extract.validation import ValidatedModel
from facestress.storage.contents import external_data
from facestress.storage.downloads import HUB, Download


@dataclass(frozen=True, kw_only=True)
class Onnx(OwnNetwork):
    """Any ONNX network, from a `file` or from the `hub` as owner/repository/file."""

    file: Path | None = None
    hub: str | None = None
    sha256: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.file is None) == (self.hub is None):
            raise UserError("give either `file` or `hub`.")
        if self.hub and not re.fullmatch(r"[\w.-]+/[\w.-]+/.+", self.hub):
            raise UserError("write `hub` as owner/repository/file.onnx.")
        if self.sha256 and not (self.hub and re.fullmatch(r"[0-9a-f]{64}", self.sha256)):
            raise UserError("`sha256` goes with `hub`, and has 64 hexadecimal digits.")
        if self.file and not self.file.is_file():
            raise UserError(f"{self.file} is not a file.")
        for part in external_data(self.file) if self.file else ():
            if not part.is_file():
                raise UserError(f"{self.file} keeps its weights in {part}, which does not exist.")

    @property
    def downloads(self) -> tuple[Download, ...]:
        if self.hub is None:
            return ()
        name = self.hub.replace("/", "--")
        return (Download(name, HUB + self.hub, self.sha256, "see its page on the hub"),)

    runtime = "onnx"

    @property
    def uses_gpu(self) -> bool:
        return onnxruntime_has_gpu()

    @cached_property
    def _network(self) -> ValidatedModel:
        path = self.file or self.downloads[0].fetch()
        if self.hub and external_data(path):
            raise UserError(
                f"{self.hub} keeps its weights in other files. "
                "Download them all to one folder, and name the model with `file`."
            )
        return load_onnx(path, self.input, self.output)

    def run(self, inputs: Array) -> Array:
        return self._network.run(inputs)
