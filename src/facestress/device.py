"""The user's choice of CPU or GPU. Nothing here imports a network library."""

import ctypes
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Literal

Choice = Literal["auto", "cpu", "cuda"]
Runtime = Literal["torch", "onnx"]
RUNTIMES: tuple[Runtime, ...] = ("torch", "onnx")

_choices: dict[Runtime, Choice] = {}


def choose_device(choice: Choice | Mapping[Runtime, Choice]) -> None:
    """Call this before the first network runs: a network stays where it was loaded."""
    _choices.update(dict.fromkeys(RUNTIMES, choice) if isinstance(choice, str) else choice)


def chosen_device(runtime: Runtime = "torch") -> Choice:
    return _choices.get(runtime, "auto")


def onnxruntime_has_gpu() -> bool:
    return any(True for _ in distributions(name="onnxruntime-gpu"))


@cache
def has_gpu_driver() -> bool:
    """Return whether a driver reports a GPU, without the seconds that importing PyTorch takes."""
    if Path("/dev/kfd").exists():  # ROCm, whose PyTorch calls its device cuda too
        return True
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) == 0
