"""Milliseconds per picture on one core, beside imagecorruptions, albumentations and the ResNet."""

import os

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
os.environ["OMP_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"

import albumentations as a
import numpy as np
from common import best_time, lfw_people, read
from references import corrupt, reference_workers

from facestress.align.aligner import Aligner
from facestress.component import Loader, built_in
from facestress.config.conditions import read_conditions
from facestress.extract.dlib_resnet import DlibResnet
from facestress.manipulate.chain import apply_chains
from facestress.registry import DETECTORS

# Our settings match imagecorruptions' severity 3 on a 110-pixel frame.
CASES = {
    "resolution": ({"face_pixels": 44}, "pixelate", a.Downscale((0.4, 0.4), p=1)),
    "jpeg": ({"quality": 15}, "jpeg_compression", a.ImageCompression("jpeg", (15, 15), p=1)),
    "noise": ({"sigma": 46}, "gaussian_noise", a.GaussNoise((0.18, 0.18), p=1)),
    "low_light": ({"stops": 8}, "shot_noise", a.ShotNoise((0.08, 0.08), p=1)),
    "defocus": ({"radius": 2.7}, "defocus_blur", a.Defocus((6, 6), p=1)),
    "motion_blur": ({"length": 14}, "motion_blur", a.MotionBlur((31, 31), p=1)),
    "exposure": ({"stops": 1}, "brightness", a.RandomBrightnessContrast(0.3, 0, p=1)),
    "contrast": ({"factor": 0.2}, "contrast", a.RandomBrightnessContrast(0, 0.8, p=1)),
    "corruption": ({"percent": 9}, "impulse_noise", a.SaltAndPepper((0.09, 0.09), p=1)),
    "rotation": ({"degrees": 20}, None, a.Rotate((20, 20), p=1)),
    "misalignment": ({"shift": 4}, None, a.Affine(translate_px=9, p=1)),
    "mask": ({"cover": 1}, None, None),
    "sunglasses": ({"opacity": 0.8}, None, None),
}


def milliseconds(work, faces):
    return best_time(lambda: [work(face) for face in faces], 5)[0] * 1000 / len(faces)


def their_milliseconds(corruption, faces):
    return milliseconds(lambda face: corrupt(face.pixels, 3, corruption), faces)


def main(worker):
    aligner = Aligner("landmarks", built_in(DETECTORS, "hog+cnn"))
    faces = [aligner.cut(aligner.locate(read(own[0]))) for own in lfw_people(20).values()]
    ratios = []
    print(f"{'':14}{'ours':>8}{'imagecorruptions':>18}{'albumentations':>16}")
    for name, (settings, corruption, transform) in CASES.items():
        chains = [read_conditions({name: settings}, Loader())[0].steps]
        times = [
            milliseconds(lambda face, chains=chains: next(apply_chains(face, chains, 0)), faces),
            corruption and worker.apply(their_milliseconds, (corruption, faces)),
            transform and milliseconds(lambda face, work=transform: work(image=face.pixels), faces),
        ]
        shown = [f"{time:.3f}" if time else "" for time in times]
        print(f"{name:14}{shown[0]:>8}{shown[1]:>18}{shown[2]:>16}")
        ratios += [times[1] / times[0]] if corruption else []
    print(f"geometric mean {np.exp(np.mean(np.log(ratios))):.1f}x, least {min(ratios):.2f}x")
    network = best_time(lambda: DlibResnet().transform(faces))[0] * 1000 / len(faces)
    print(f"dlib_resnet's descriptor: {network:.1f} ms")


if __name__ == "__main__":
    with reference_workers(1) as pool:
        main(pool)
