"""VGG trained on ImageNet, which knows objects and not faces."""

from dataclasses import dataclass

from facestress.extract.crop import Input
from facestress.extract.fc7 import Fc7Network
from facestress.storage.downloads import Download

MEAN = (123.675, 116.28, 103.53)
STD = (58.395, 57.12, 57.375)
IMAGENET_WEIGHTS = {
    "vgg16": Download(
        "vgg16.tv_in1k.safetensors",
        "hub:timm/vgg16.tv_in1k/model.safetensors",
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
        "BSD-3-Clause",
    ),
    # PyTorch publishes the start of a file's hash in its name.
    "vgg19": Download(
        "vgg19-dcbb9e9d.pth",
        "https://download.pytorch.org/models/vgg19-dcbb9e9d.pth",
        "dcbb9e9d",
        "BSD-3-Clause",
    ),
}


@dataclass(frozen=True)
class Vgg16Imagenet(Fc7Network):
    """fc7 of a VGG-16 trained on ImageNet: a baseline that was never taught faces."""

    downloads = (IMAGENET_WEIGHTS["vgg16"],)
    declared_input = Input("parkhi", 224, MEAN, STD)
