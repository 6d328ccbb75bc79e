"""dlib's face descriptor."""

from dataclasses import dataclass
from typing import Any

from facestress.align.models import DLIB_MEAN, from_dlib
from facestress.arrays import Array
from facestress.extract.crop import Input
from facestress.extract.network import Network
from facestress.parallel import shared


@dataclass(frozen=True)
class DlibResnet(Network):
    """dlib's 128-d ResNet descriptor (King, 2017), run in PyTorch."""

    downloads = (
        from_dlib(
            "dlib_face_recognition_resnet_model_v1",
            "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
        ),
    )
    declared_input = Input("dlib", 150, mean=DLIB_MEAN, std=(256, 256, 256))
    seconds_per_face = 0.007

    def run(self, inputs: Array) -> Array:
        from facestress.networks.runtime import run

        return run(_network(), inputs)


@shared
def _network() -> Any:
    from facestress.networks.dlib_resnet import ResNet
    from facestress.networks.runtime import ready

    return ready(ResNet(DlibResnet.downloads[0].fetch()))
