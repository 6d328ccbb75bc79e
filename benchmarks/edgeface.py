"""EdgeFace and YuNet against their publishers' ways, and YuNet on a large photo."""

import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from unittest.mock import MagicMock

import cv2
import numpy as np
from class_photos import compose
from common import LFW, TABLE, as_the_stage_does, best_time, lfw_people, measure, read, run_study

from facestress.align import yunet
from facestress.align.aligner import Aligner
from facestress.align.cropped import Cropped
from facestress.align.face import Face
from facestress.align.geometry import ARCFACE_POINTS, as_arcface
from facestress.component import built_in
from facestress.extract.edgeface import WEIGHTS, EdgeFace
from facestress.registry import DETECTORS

FIND_ALL = """
import sys, time, cv2
from facestress.align.yunet import YuNet
cv2.setNumThreads(1)
photo, start = cv2.imread(sys.argv[1], cv2.IMREAD_COLOR_RGB), time.perf_counter()
print(len(YuNet().find_all(photo, 2)), f"faces in {time.perf_counter() - start:.1f} s", end="")
"""


def publishers_network():
    """timm's network under dynamic quantisation, one face at a time."""
    import torch

    # timm imports torchvision for its data loaders, which are not used here.
    for part in ("", ".transforms", ".transforms.functional", ".datasets", ".ops", ".ops.misc",
                 ".models", ".models.feature_extraction"):  # fmt: skip
        sys.modules[f"torchvision{part}"] = MagicMock(FrozenBatchNorm2d=type("Unused", (), {}))
    import timm

    model = torch.nn.ModuleDict({"model": timm.create_model("edgenext_x_small", num_classes=512)})
    model = torch.quantization.quantize_dynamic(model.eval(), {torch.nn.Linear}, torch.qint8)
    model.load_state_dict(torch.load(WEIGHTS["xs"].fetch(), weights_only=True))

    @torch.inference_mode()
    def describe(crop):
        return model["model"](torch.from_numpy(crop).permute(2, 0, 1)[None] / 127.5 - 1).numpy()

    return describe


def plain_crops(files):
    detector = cv2.FaceDetectorYN.create(str(yunet.WEIGHTS.fetch()), "", (250, 250), 0.6)
    for file in files:
        photo = cv2.imread(str(file))
        rows = detector.detect(photo)[1]
        row = rows[np.abs(rows[:, :2] + rows[:, 2:4] / 2 - 125).sum(axis=1).argmin()]
        transform, _ = cv2.estimateAffinePartial2D(
            row[4:14].reshape(5, 2), ARCFACE_POINTS, method=cv2.LMEDS
        )
        yield cv2.cvtColor(cv2.warpAffine(photo, transform, (112, 112)), cv2.COLOR_BGR2RGB)


class FromFiles:
    """What the align and extract stages compute, without their files."""

    aligner = Aligner("landmarks", built_in(DETECTORS, "yunet"))

    def transform(self, files):
        faces = [self.aligner.cut(self.aligner.locate(read(file))) for file in files]
        return EdgeFace().transform([replace(f, landmarks=as_arcface(f.landmarks)) for f in faces])


def small_faces(folder):
    files = [own[0] for own in list(lfw_people().values())[:200]]
    photo, _ = compose(files, (4000, 3000), 24)
    (folder / "class.jpg").write_bytes(photo)
    run = measure(sys.executable, "-c", FIND_ALL, folder / "class.jpg")
    print(f"YuNet, 200 faces of 24 pixels in 12 megapixels: {run.output}, {run.peak_gb:.2f} GB")


def main(folder):
    small_faces(folder)  # first: a child's peak memory starts at its parent's
    files = [file for own in lfw_people(20).values() for file in own]
    config = {
        "datasets": {"lfw": {"source": str(LFW), "detector": "yunet", "min_images": 20}},
        "algorithms": ["edgeface"],
    }
    workflow = run_study(folder, config, TABLE).seconds
    describe = publishers_network()
    theirs, _ = best_time(lambda: [describe(crop) for crop in plain_crops(files)], 1)
    ours, _ = best_time(lambda: as_the_stage_does(FromFiles(), files, EdgeFace.batch_size), 1)
    print(f"{len(files)} photos: {ours:.1f} against {theirs:.1f} s, {theirs / ours:.1f}x")
    print(f"the whole workflow, to results.csv: {workflow:.1f} s, {theirs / workflow:.1f}x")

    crops = list(plain_crops(files[:320]))
    faces = [Face(c, Cropped("arcface").face(c, (112, 112)).frame, ARCFACE_POINTS) for c in crops]
    ours, _ = best_time(lambda: as_the_stage_does(EdgeFace(), faces, EdgeFace.batch_size))
    theirs, _ = best_time(lambda: [describe(crop) for crop in crops])
    print(f"EdgeFace: {320 / ours:.0f} against {320 / theirs:.0f} faces/s, {theirs / ours:.1f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
