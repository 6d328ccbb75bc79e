import importlib.util
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from support import SHARED, Study

from facestress.component import built_in
from facestress.errors import UserError
from facestress.parallel import confine_libraries
from facestress.registry import DETECTORS

confine_libraries()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
DLIB_MODELS = Path(importlib.util.find_spec("face_recognition_models").origin).parent / "models"
MODELS = [os.environ.get("FACESTRESS_MODELS", ""), DLIB_MODELS, SHARED.parent / "models"]
os.environ["FACESTRESS_MODELS"] = os.pathsep.join(map(str, MODELS))
IN_CI = os.environ.get("CI") == "true"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        (pytest.fail if IN_CI else pytest.skip)(f"needs the real faces in {SHARED}")
    return SHARED


@pytest.fixture(scope="session")
def vgg16():
    """The hub's weights: half a gigabyte, which only CI downloads unasked."""
    from facestress.extract.vgg16_imagenet import IMAGENET_WEIGHTS

    weights = IMAGENET_WEIGHTS["vgg16"]
    try:
        path = weights.fetch() if IN_CI else weights.find()
    except UserError as error:
        pytest.skip(str(error))
    return path or pytest.skip("needs timm/vgg16.tv_in1k: run vgg16_imagenet once to fetch it")


@pytest.fixture(scope="session")
def orl():
    """Each ORL person's photo files. They need no download."""
    from facestress.ingest.builtin import orl_sample

    store = orl_sample()
    return {name: [f.root / f.location for f in files] for name, files in store.people.items()}


@pytest.fixture
def study(tmp_path, orl):
    """A small study of six people with six photos each, in a folder of its own."""
    for person, files in list(orl.items())[:6]:
        (tmp_path / "study" / "photos" / person).mkdir(parents=True)
        for number, file in enumerate(files[:6], 1):
            shutil.copy(file, tmp_path / "study" / "photos" / person / f"{number}.pgm")
    config = {
        "datasets": {"faces": {"source": "photos", "align": "none"}},
        "protocol": {"train_per_person": [2]},
        "algorithms": {"pca": None, "src": None},
        "manipulations": {"occlusion": {"size": [30]}},
    }
    return Study(tmp_path / "study", config)


@pytest.fixture(scope="session")
def astronaut():
    from skimage import data

    return data.astronaut()


@pytest.fixture(scope="session")
def face(astronaut):
    from facestress.align.aligner import Aligner

    aligner = Aligner("landmarks", built_in(DETECTORS, "hog"))
    return aligner.cut(aligner.locate(astronaut))


@pytest.fixture(scope="session")
def lfw(shared):
    return {folder.name: sorted(folder.iterdir()) for folder in sorted((shared / "lfw").iterdir())}


@pytest.fixture(scope="session")
def lfw_faces(lfw):
    from support import read

    from facestress.align.aligner import Aligner

    aligner = Aligner("landmarks", built_in(DETECTORS, "hog+cnn"))
    return [aligner.cut(aligner.locate(read(files[0]))) for files in list(lfw.values())[::100]]


@pytest.fixture(scope="session")
def reference(shared):
    """Four LFW photos with YuNet's rows, their ArcFace crops, and timm's outputs for those."""
    import numpy as np

    return dict(np.load(shared.parent / "models" / "edgeface_reference.npz"))


@pytest.fixture(scope="session")
def crops(reference):
    """The reference crops, as the extract stage gives them to an ArcFace network."""
    from dataclasses import replace

    from facestress.align.cropped import Cropped
    from facestress.align.geometry import as_arcface

    faces = [Cropped("arcface").face(crop, (112, 112)) for crop in reference["crops"]]
    return [replace(face, landmarks=as_arcface(face.landmarks)) for face in faces]


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    executable = shutil.which("chromium") or pytest.skip("needs chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser):
    return browser.new_page()
