"""`enrol`, `attend` and `register` through the command, on a photo and a video of 50 faces."""

import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from class_photos import compose
from common import facestress, lfw_people


def write_class(folder):
    """48 people's portraits, a 12-megapixel photo, and a 30-second pan at 1080p."""
    people = list(lfw_people(20).items())[:50]
    for name, files in people[:48]:
        (folder / "people" / name).mkdir(parents=True)
        for file in files[:3]:
            shutil.copy(file, folder / "people" / name)
    content, _ = compose([files[9] for _, files in people], (4000, 3000), 64, cell=440)
    photo = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
    grain = np.random.default_rng(0).integers(0, 7, photo.shape, np.uint8)
    cv2.imwrite(str(folder / "class.jpg"), cv2.add(photo, grain), [cv2.IMWRITE_JPEG_QUALITY, 94])
    content, _ = compose([files[9] for _, files in people], (2100, 1100), 40, cell=200)
    room = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
    video = cv2.VideoWriter(
        str(folder / "class.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, (1920, 1080)
    )
    for number in range(900):
        video.write(room[:1080, number // 5 :][:, :1920])
    video.release()


def main(folder):
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
        pool.submit(write_class, folder).result()
    for model in sys.argv[1:] or ("edgeface", "dlib_resnet"):
        gallery = ("--gallery", f"{model}.h5")
        for title, command in {
            "enrol 144 photos": ("enrol", "people", "--model", model, *gallery),
            "attend a photo": ("attend", "class.jpg", "--out", f"{model}-1", *gallery),
            "attend a video": ("attend", "class.mp4", "--out", f"{model}-2", *gallery),
            "register": ("register", f"{model}-1", f"{model}-2", "--out", f"{model}.xlsx"),
        }.items():
            run = facestress(*command, cwd=folder)
            said = next((line for line in run.output.splitlines() if "present," in line), "")
            print(
                f"{model}, {title}: {run.seconds:.1f} s, {run.peak_gb:.2f} GB. {said}", flush=True
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
