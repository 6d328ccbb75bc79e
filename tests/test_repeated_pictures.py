"""One shot never stands on both sides of a split, or under two names."""

import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from support import Study, encoded, read

from facestress.errors import UserError


def shifted(photo, step):
    return np.roll(photo, step, axis=1)


def drifting(photo, step):
    grain = np.random.default_rng(step).normal(0, 4, (*photo.shape[:2], 1))
    return (np.roll(photo, (step, 2 * step), (0, 1)) * 0.97**step + grain).clip(0, 255).astype("u1")


def hand_held(photo, step):
    move = cv2.getRotationMatrix2D((46, 56), step, 1 + step / 70)
    return cv2.warpAffine(photo, move, (92, 112), borderMode=cv2.BORDER_REPLICATE)


def cropped(photo, step):
    return photo[step:, 2 * step :]


def left_out(tables):
    return {row["name"]: row["reason"] for row in tables["left_out"]}


@pytest.fixture
def folders(study):
    study.config |= {"algorithms": ["pca"], "manipulations": {}}
    return sorted((study.folder / "photos").iterdir())


@pytest.mark.parametrize("frame", [shifted, drifting, hand_held, cropped])
def test_the_frames_of_a_burst_count_as_one_photo(study, folders, frame):
    expected, repeats = study.compute()["results"], set()
    for folder in folders:
        for step in range(1, 5):
            content = encoded(frame(read(folder / "1.pgm"), step), "JPEG", quality=85)
            (folder / f"1_{step}.jpg").write_bytes(content)
            repeats.add(f"{folder.name}/1_{step}.jpg")
    tables = study.compute()
    assert tables["results"] == expected
    assert left_out(tables).keys() == repeats


def test_people_with_nothing_but_one_burst_cannot_be_studied(study, folders):
    for folder in folders:
        for step in range(1, 6):
            (folder / f"{step + 1}.pgm").write_bytes(encoded(shifted(read(folder / "1.pgm"), step)))
    with pytest.raises(
        UserError, match=r"no subject has both a usable probe(.|\n)*2.pgm is the same picture"
    ):
        study.compute()


def test_published_sets_keep_their_photos(shared, tmp_path):
    sources = {"orl": shared / "orl", "olivetti": shared / "olivettifaces.mat"}
    datasets = {name: {"source": str(path), "align": "none"} for name, path in sources.items()}
    assert not Study(tmp_path, {"datasets": datasets, "algorithms": ["pca"]}).compute()["left_out"]


def test_a_picture_under_two_names_leaves_both_and_the_next_photos_move_up(study, folders):
    first, second, *_ = folders
    shutil.copy(second / "2.pgm", first / "0.pgm")
    study.config["datasets"]["faces"]["max_images"] = 4
    tables = study.compute()
    assert left_out(tables).keys() == {f"{first.name}/0.pgm", f"{second.name}/2.pgm"}
    assert tables["results"][0]["probes"] == 12


@pytest.mark.parametrize("size", [(92, 112), (69, 84), (300, 365)])
def test_a_folder_of_resaved_copies_takes_its_original_out_too(study, folders, size):
    (alias := folders[0].with_name("alias")).mkdir()
    for file in folders[0].iterdir():
        Image.open(file).resize(size).save(alias / f"{file.stem}.jpg", quality=70)
    tables = study.compute()
    assert tables["results"][0]["people"] == 5
    assert f"as {folders[0].name}/1.pgm" in left_out(tables)["alias/1.jpg"]


def test_different_people_far_from_one_fixed_camera_are_not_one_picture(study, folders, astronaut):
    for folder in folders:
        for place, file in enumerate(sorted(folder.iterdir())):
            scene = Image.fromarray(astronaut).resize((1536, 1536))
            scene.paste(Image.open(file), (200 + 150 * place, 700))
            scene.save(file, "JPEG")
    assert not study.compute()["left_out"]


@pytest.mark.parametrize("names", [("Ann_Lee", "ann lee"), ("Zoë", "Zoe\u0308"), ("007", "7")])
def test_two_folders_of_one_name_are_refused(study, folders, names):
    for folder, name in zip(folders, names, strict=False):
        folder.rename(folder.with_name(name))
    with pytest.raises(UserError, match="are one name") as refusal:
        study.compute()
    assert all(f"'{name}'" in str(refusal.value) for name in names)


def test_min_images_may_exceed_max_images(study, folders):
    (folders[0] / "6.pgm").unlink()
    shutil.copy(folders[1] / "1.pgm", folders[1] / "6.pgm")
    study.config["datasets"]["faces"] |= {"min_images": 6, "max_images": 3}
    (row,) = study.compute()["results"]
    assert (row["people"], row["probes"]) == (4, 4)
    (names,) = study.arrays("ingest/*", "name").values()
    assert {name[-5:] for name in names} == {b"1.pgm", b"2.pgm", b"3.pgm"}


def test_a_mirror_image_is_the_same_picture(study, folders):
    first, second, *_ = folders
    (first / "7.png").write_bytes(encoded(read(first / "1.pgm")[:, ::-1]))
    (second / "7.jpg").write_bytes(encoded(read(first / "2.pgm")[:, ::-1], "JPEG"))
    expected = {f"{first.name}/7.png", f"{first.name}/2.pgm", f"{second.name}/7.jpg"}
    assert left_out(study.compute()).keys() == expected


@pytest.mark.parametrize("width", [1280, 3840])
def test_distinct_photos_before_a_fixed_camera_stay(study, folders, astronaut, width):
    scene = cv2.resize(astronaut[256:], (width, width * 9 // 16))
    for folder in folders[2:]:
        shutil.rmtree(folder)
    for file in (file for folder in folders[:2] for file in folder.iterdir()):
        scene[300:412, 600:692] = read(file)
        file.write_bytes(encoded(scene, "JPEG", quality=90))
    (folders[0] / "7.jpg").write_bytes(encoded(np.roll(read(folders[0] / "1.pgm"), 1, 1), "JPEG"))
    assert left_out(study.compute()).keys() == {f"{folders[0].name}/7.jpg"}
