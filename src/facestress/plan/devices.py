"""Decide which type of device each runtime uses, since that is a part of its recipes."""

from dataclasses import dataclass, field

from facestress.config.schema import Sections
from facestress.device import Choice, Runtime, has_gpu_driver, onnxruntime_has_gpu


@dataclass
class DeviceTypes:
    """The device types of a plan. A type stays `auto` only if a cluster's nodes must decide it."""

    choice: Choice
    is_deferred: bool = False
    by_runtime: dict[Runtime, Choice] = field(default_factory=dict)

    @classmethod
    def from_config(
        cls, config: Sections, is_remote: bool = False, requests_gpu: bool = False
    ) -> DeviceTypes:
        """`is_remote` means that jobs run elsewhere, and `requests_gpu` that they may get a GPU."""
        requests_gpu = requests_gpu or config.gpu
        if config.device == "auto" and is_remote and not requests_gpu:
            return cls("cpu")
        return cls(config.device, is_deferred=requests_gpu)

    def resolve(self, runtime: Runtime) -> Choice:
        if runtime not in self.by_runtime:
            is_decided = self.choice != "auto" or self.is_deferred
            self.by_runtime[runtime] = self.choice if is_decided else detect_device_type(runtime)
        return self.by_runtime[runtime]

    def resolve_for_job(self) -> dict[Runtime, Choice]:
        """Return the types on this machine, none of which is `auto`."""
        return {
            runtime: detect_device_type(runtime) if choice == "auto" else choice
            for runtime, choice in self.by_runtime.items()
        }


def detect_device_type(runtime: Runtime) -> Choice:
    if runtime == "onnx":
        return "cuda" if onnxruntime_has_gpu() and has_gpu_driver() else "cpu"
    if not has_gpu_driver():
        return "cpu"
    from facestress.networks.runtime import select_device

    return "cuda" if select_device("auto").type == "cuda" else "cpu"
