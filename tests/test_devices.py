"""Which device and precision a network gets."""

import pytest
import torch

from facestress.dfi.editor import Editor
from facestress.errors import UserError
from facestress.extract.vgg16_imagenet import Vgg16Imagenet
from facestress.networks import runtime


@pytest.fixture
def card_without_kernels(monkeypatch):
    def fail():
        raise RuntimeError("CUDA error: no kernel image is available\nMore advice")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(runtime, "_try_gpu", fail)
    return runtime.select_device.__wrapped__


def test_a_card_that_pytorch_cannot_use_gives_way_to_the_cpu(card_without_kernels, capsys):
    assert card_without_kernels("auto").type == "cpu"
    assert "no kernel image is available), so the CPU is used" in capsys.readouterr().err
    with pytest.raises(UserError, match="cannot use a GPU: CUDA error"):
        card_without_kernels("cuda")
    assert card_without_kernels("cpu").type == "cpu"


def test_the_default_precision_is_float32_on_any_processor(vgg16):
    assert Vgg16Imagenet().precision == "float32"
    assert Editor("vgg16", 48).dtype == torch.float32
