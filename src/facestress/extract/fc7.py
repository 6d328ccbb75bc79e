"""The 4,096-d fc7 descriptor of a VGG-16, whichever weights it has."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from facestress.arrays import Array
from facestress.extract.network import Network
from facestress.parallel import shared
from facestress.storage.downloads import Download


@dataclass(frozen=True)
class Fc7Network(Network):
    precision: Literal["float32", "bfloat16"] = "float32"

    downloads: ClassVar[tuple[Download, ...]]
    seconds_per_face = 0.2
    batch_size = 8

    def run(self, inputs: Array) -> Array:
        from facestress.networks.runtime import DTYPES, run

        dtype = DTYPES[self.precision]
        return run(_network(self.downloads[0], dtype), inputs, dtype)


@shared
def _network(weights: Download, dtype: Any) -> Any:
    from facestress.networks.vgg import Fc7

    return Fc7(weights.fetch(), dtype)
