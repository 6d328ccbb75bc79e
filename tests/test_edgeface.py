"""EdgeFace on its real weights, and crops that are aligned already."""

import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from support import Study, command, read

import facestress
from facestress.align.geometry import ARCFACE_POINTS, fit_similarity, warp
from facestress.align.yunet import YuNet
from facestress.arrays import unit_rows
from facestress.errors import UserError
from facestress.extract.dlib_resnet import DlibResnet
from facestress.extract.edgeface import WEIGHTS, EdgeFace
from facestress.extract.onnx import Onnx
from facestress.networks.edgenext import EdgeNeXt, load_edgeface


def cosines(ours, theirs):
    return np.sum(unit_rows(ours) * unit_rows(theirs), axis=1)


@pytest.mark.parametrize("variant", ["xs", "xxs"])
@pytest.mark.parametrize("places", [[2], [0, 1, 2, 3], [3, 1, 1, 0] * 5])
def test_descriptors_equal_timms_whatever_the_batch(reference, crops, variant, places):
    ours = EdgeFace(variant).transform([crops[place] for place in places])
    assert cosines(ours, reference[variant][places]).min() > 0.99999


def test_base_loads_a_file_with_the_published_keys_and_shapes(shared, tmp_path):
    shapes = json.loads((shared.parent / "models" / "edgeface_base_shapes.json").read_text())
    torch.save({key: torch.zeros(shape) for key, shape in shapes.items()}, tmp_path / "base.pt")
    network = load_edgeface("base", tmp_path / "base.pt")
    assert sum(each.numel() for each in network.parameters()) == 18_225_812
    assert network(torch.zeros(1, 3, 112, 112)).shape == (1, 512)
    assert sum(each.numel() for each in EdgeNeXt("xs").parameters()) == 2_242_620


def test_flip_adds_the_mirror_images_descriptor(crops, face):
    inputs = DlibResnet().input.batch([face])
    both = DlibResnet().run(inputs) + DlibResnet().run(np.flip(inputs, axis=2).copy())
    assert DlibResnet(flip=True).transform([face]) == pytest.approx(both)
    mirrored = [each.showing(np.fliplr(each.pixels).copy()) for each in crops]
    for flip in (False, True):
        alike = cosines(*map(EdgeFace(flip=flip).transform, (crops, mirrored)))
        assert (alike > 0.99999).tolist() == [flip] * 4


@pytest.mark.filterwarnings("ignore")
def test_exported_to_onnx_it_gives_the_reference_outputs(reference, crops, tmp_path):
    network = load_edgeface("xxs", WEIGHTS["xxs"].fetch()).eval()
    torch.onnx.export(network, (torch.zeros(3, 3, 112, 112),), tmp_path / "e.onnx", dynamo=False)
    ours = Onnx(file=tmp_path / "e.onnx", mean=127.5, std=127.5).transform(crops)
    assert cosines(ours, reference["xxs"]).min() > 0.99999


def test_with_yunet_and_flip_it_verifies_lfws_pairs(shared, tmp_path):
    lfw = {"source": str(shared / "lfw"), "pairs": str(shared / "lfw_pairs.txt")}
    config = {
        "datasets": {"lfw": lfw | {"detector": "yunet", "min_images": 200, "max_images": 4}},
        "algorithms": {"edgeface": {"flip": True}},
    }
    study = Study(tmp_path, config)
    (verified,) = study.compute()["verification"]
    assert (verified["pairs"], verified["accuracy"] >= 0.996) == (1200, True)
    licences = {each.name: each.licence for task in study.plan.tasks for each in task.downloads}
    assert licences.keys() == {"face_detection_yunet_2023mar.onnx", "edgeface_xs_q.pt"}
    assert licences["edgeface_xs_q.pt"] in command("list")


@pytest.fixture
def cropped(lfw, tmp_path):
    """A study of 112-pixel crops in `crops`, with their photos in `photos`."""

    def make(people, each):
        for files in [files for files in lfw.values() if len(files) >= 20][:people]:
            for kind in ("photos", "crops"):
                (tmp_path / kind / files[0].parent.name).mkdir(parents=True)
            for file in files[:each]:
                shutil.copy(file, tmp_path / "photos" / file.parent.name)
                photo = read(file)
                transform = fit_similarity(YuNet().find_subject(photo).points, ARCFACE_POINTS)
                crop = Image.fromarray(warp(photo, transform, (112, 112)))
                crop.save(tmp_path / "crops" / file.parent.name / f"{file.stem}.png")
        config = {
            "datasets": {"crops": {"source": "crops"}},
            "protocol": {"train_per_person": 2},
            "algorithms": {"edgeface": {"variant": "xxs"}},
        }
        return Study(tmp_path, config)

    return make


def test_112_pixel_pictures_reach_the_network_unchanged_and_the_run_says_so(cropped):
    study = cropped(3, 3)
    study.config["manipulations"] = {"mask": {"cover": 1, "stage": "photo"}}
    assert "taken as aligned ArcFace crops" in study.run(report=True).output
    page = (study.results / "report.html").read_text()
    assert "taken as aligned ArcFace crops" in page
    assert "CC BY-NC-SA 4.0" in page
    features = facestress.load(study.folder).features("crops", "edgeface")
    pixels = np.array([read(study.folder / "crops" / name) for name in features.index])
    expected = EdgeFace("xxs").run(((pixels - 127.5) / 127.5).astype(np.float32))
    assert features.to_numpy() == pytest.approx(unit_rows(expected), abs=1e-6)

    for stated in ({"align": "none"}, {"detector": "yunet"}):
        study.config["datasets"]["crops"] = {"source": "crops"} | stated
        study.save()
        assert study.plan.grids[0].faces.aligner.mode == stated.get("align", "landmarks")


def test_a_photo_among_crops_is_named(cropped):
    study = cropped(3, 3)
    photo = next((study.folder / "photos").rglob("*.jpg"))
    Image.fromarray(np.flipud(read(photo))).save(
        study.folder / "crops" / photo.parent.name / "9.png"
    )
    with pytest.raises(UserError, match=r"9\.png is 250×250, but ArcFace crops"):
        study.compute()


def test_photos_and_their_crops_lose_alike_under_blur_and_resolution(cropped):
    study = cropped(40, 7)
    study.config["datasets"]["photos"] = {"source": "photos", "detector": "yunet"}
    study.config["protocol"]["probes_per_person"] = 5
    study.config["manipulations"] = {
        "defocus": {"radius": [3, 4]},
        "resolution": {"face_pixels": 12},
    }
    accuracy = np.reshape([row["accuracy"] for row in study.compute()["results"]], (2, 4))
    assert accuracy[0] == pytest.approx(accuracy[1], abs=0.03)
    assert 0.5 < accuracy.min() < 0.97
