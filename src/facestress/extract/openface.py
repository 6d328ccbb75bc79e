"""OpenFace's descriptor."""

from dataclasses import dataclass
from typing import Any

from facestress.arrays import Array
from facestress.extract.crop import Input
from facestress.extract.network import Network
from facestress.parallel import shared
from facestress.storage.downloads import Download


@dataclass(frozen=True)
class OpenFace(Network):
    """OpenFace's 128-d nn4.small2 descriptor (Amos et al., 2016)."""

    downloads = (
        Download(
            "nn4.small2.v1.pt",
            "https://storage.cmusatyalab.org/openface-models/nn4.small2.v1.pt",
            "md5:8de23b5e35e49df171175d28847c67c4",
            "Apache-2.0",
        ),
    )
    declared_input = Input("openface", 96, std=(255, 255, 255))
    seconds_per_face = 0.01

    def run(self, inputs: Array) -> Array:
        from facestress.networks.runtime import run

        return run(_network(self.downloads[0]), inputs)


@shared
def _network(weights: Download) -> Any:
    from facestress.networks.openface import Nn4Small2
    from facestress.networks.runtime import ready

    return ready(Nn4Small2(weights.fetch()))
