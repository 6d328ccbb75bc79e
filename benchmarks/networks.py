"""The networks against dlib's BLAS build and plain PyTorch.

micromamba create -y -p /tmp/dlib -c conda-forge 'dlib=*=cpu*' numpy pillow
python benchmarks/networks.py /tmp/dlib/bin/python
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from common import (
    DATA,
    MODELS,
    as_the_stage_does,
    best_time,
    measure,
    read,
    report_faces,
)
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional

from facestress.align.cnn_detector import detector
from facestress.arrays import unit_rows
from facestress.extract.dlib_resnet import DlibResnet
from facestress.extract.vgg16_imagenet import Vgg16Imagenet


def dlib_itself(task, *files):
    run = measure(sys.argv[1], Path(__file__).with_name("dlib_itself.py"), task, MODELS, *files)
    return run, *json.loads(run.output)


def resnet(faces, folder):
    files = [folder / f"{number}.png" for number in range(len(faces))]
    for face, file in zip(faces, files, strict=True):
        Image.fromarray(DlibResnet().input.crop(face)).save(file, compress_level=1)
    _, theirs, expected = dlib_itself("describe", *files)
    ours, found = best_time(lambda: as_the_stage_does(DlibResnet(), faces, 32))
    print(
        f"ResNet: {len(faces) / ours:.0f} against {len(faces) / theirs:.0f} faces/s, "
        f"{theirs / ours:.1f}x; descriptors differ by {np.abs(found - expected).max():.0e}"
    )


def cnn_detector():
    files = sorted((DATA / "groups").glob("*.jpg"))
    photos = list(map(read, files))
    _, theirs, centres = dlib_itself("detect", *files)
    ours, found = best_time(lambda: [detector().detect(photo, 2) for photo in photos])
    shared = sum(
        any(box.contains(np.array(centre)) for box, _ in own)
        for own, expected in zip(found, centres, strict=True)
        for centre in expected
    )
    print(
        f"CNN detector: {ours:.1f} against {theirs:.1f} s, {theirs / ours:.1f}x; "
        f"{shared} of dlib's {sum(map(len, centres))} faces, and {sum(map(len, found))} in all"
    )


@torch.inference_mode()
def plain_fc7(tensors, inputs, layout):
    maps = torch.from_numpy(inputs).permute(0, 3, 1, 2).contiguous(memory_format=layout)
    for block in ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28)):
        for layer in block:
            weights = tensors[f"features.{layer}.weight"], tensors[f"features.{layer}.bias"]
            maps = functional.conv2d(maps, *weights, padding=1).relu_()
        maps = functional.max_pool2d(maps, 2)
    for name in ("pre_logits.fc1", "pre_logits.fc2"):
        weights = tensors[f"{name}.weight"].flatten(1), tensors[f"{name}.bias"]
        maps = functional.linear(maps.flatten(1), *weights).relu_()
    return maps.numpy()


def fc7(faces):
    network = Vgg16Imagenet()
    tensors, inputs = load_file(network.downloads[0].fetch()), network.input.batch(faces)
    ours, found = best_time(lambda: as_the_stage_does(network, faces, network.batch_size))
    for layout in (torch.contiguous_format, torch.channels_last):
        theirs, expected = best_time(partial(plain_fc7, tensors, inputs, layout))
        cosine = np.sum(unit_rows(found) * unit_rows(expected), axis=1).min()
        print(
            f"fc7 in {network.precision}: {len(faces) / ours:.1f} against "
            f"{len(faces) / theirs:.1f} faces/s in {layout}, {theirs / ours:.2f}x; "
            f"least cosine {cosine:.6f}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        aligned = report_faces()
        resnet(aligned[:512], Path(scratch))
        cnn_detector()
        fc7(aligned[:32])
