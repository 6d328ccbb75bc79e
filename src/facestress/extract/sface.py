"""SFace, from OpenCV's model zoo."""

from dataclasses import dataclass
from functools import cached_property

from facestress.arrays import Array
from facestress.device import onnxruntime_has_gpu
from facestress.extract.crop import Input
from facestress.extract.network import Network
from facestress.extract.onnx_runner import load_onnx
from facestress.extract.validation import ValidatedModel
from facestress.storage.downloads import Download


@dataclass(frozen=True)
class SFace(Network):
    """SFace's 128-d descriptor (Zhong et al., 2021), run by onnxruntime."""

    downloads = (
        Download(
            "face_recognition_sface_2021dec.onnx",
            "hub:opencv/face_recognition_sface/face_recognition_sface_2021dec.onnx",
            "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
            "Apache-2.0",
        ),
    )
    declared_input = Input("arcface", 112)
    gives_unit_length = True
    seconds_per_face = 0.02

    runtime = "onnx"

    @property
    def uses_gpu(self) -> bool:
        return onnxruntime_has_gpu()

    @cached_property
    def _network(self) -> ValidatedModel:
        return load_onnx(self.downloads[0].fetch(), self.input, checks_scaling=False)

    def run(self, inputs: Array) -> Array:
        return self._network.run(inputs)
