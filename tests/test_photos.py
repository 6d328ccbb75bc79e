"""Photos and folders as people have them give the result of their clean twins."""

import io
import shutil
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms
from support import Study, encoded, read

from facestress.errors import UserError
from facestress.ingest.photos import BadPhoto, decode

# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: lambda p: p,
    2: np.fliplr,
    3: lambda p: np.rot90(p, 2),
    4: np.flipud,
    5: lambda p: p.swapaxes(0, 1),
    6: np.rot90,
    7: lambda p: np.rot90(p, 2).swapaxes(0, 1),
    8: lambda p: np.rot90(p, -1),
}


@pytest.fixture
def picture(astronaut):
    return astronaut[40:200, 160:288]


def difference(one, other):
    return np.abs(one.astype(int) - other).mean()


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_every_orientation_comes_out_upright(picture, orientation, kind):
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {} if kind == "TIFF" else {"quality": 95}
    content = encoded(STORED[orientation](picture), kind, exif=exif.tobytes(), **options)
    assert difference(decode(content), picture) < 3


def test_every_format_and_colour_mode(picture):
    image = Image.fromarray(picture)
    grey = np.asarray(image.convert("L"))
    deep = grey.astype(np.uint16) * 257
    assert np.array_equal(decode(encoded(image.convert("RGBA"))), picture)
    assert np.array_equal(decode(encoded(image.convert("CMYK"), "TIFF")), picture)
    for twin in (
        encoded(grey),
        encoded(image.convert("LA")),
        *(encoded(deep, k) for k in ("PNG", "TIFF", "PPM")),
    ):
        assert np.array_equal(decode(twin), np.dstack([grey] * 3))
    for twin in (
        encoded(image.quantize(256)),
        encoded(image.convert("CMYK"), "JPEG", quality=95),
        encoded(image, "MPO", quality=95, save_all=True, append_images=[image.rotate(90)]),
    ):
        assert difference(decode(twin), picture) < 4


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_a_colour_profile_is_applied(picture, kind):
    red_for_blue = (
        SRGB.replace(b"rXYZ", b"held").replace(b"bXYZ", b"rXYZ").replace(b"held", b"bXYZ")
    )
    options = {} if kind == "TIFF" else {"quality": 95}
    content = encoded(picture[..., ::-1], kind, icc_profile=red_for_blue, **options)
    assert difference(decode(content), picture) < 3


def test_a_printers_profile_is_applied():
    # Only cyan prints, as a neutral grey: half of it gives a lightness of 50, or sRGB level 119.
    ramp, corners = bytes(range(256)), bytes([255, 128, 128] * 8 + [0, 128, 128] * 8)
    table = struct.pack(">4s4x4B9i", b"mft1", 4, 3, 2, 0, *np.eye(3, dtype=int).ravel() << 16)
    table += 4 * ramp + corners + 3 * ramp
    body = (
        b"\2\0\0\0prtrCMYKLab " + SRGB[24:128] + struct.pack(">I4sII", 1, b"A2B0", 144, len(table))
    )
    profile = struct.pack(">I4x", 144 + len(table)) + body + table
    content = encoded(Image.new("CMYK", (8, 8), (128, 200, 0, 0)), "TIFF", icc_profile=profile)
    assert difference(decode(content), 119) < 2


@pytest.mark.parametrize("profile", [SRGB, SRGB[:200], b"junk"], ids=["srgb", "cut", "junk"])
def test_srgb_and_broken_profiles_change_no_pixel(picture, profile):
    assert np.array_equal(decode(encoded(picture, icc_profile=profile)), picture)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "PPM", "BMP"])
def test_a_truncated_photo_is_refused(picture, kind):
    content = encoded(picture, kind)
    with pytest.raises(BadPhoto):
        decode(content[: len(content) * 2 // 3])


def test_too_many_pixels_are_refused_from_the_header(picture):
    content = encoded(picture)
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + content[24:29]
    with pytest.raises(BadPhoto, match="20000×20000 pixels; the limit is 250,000,000"):
        decode(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


def test_a_messy_folder_and_its_archives_give_the_clean_results(study, tmp_path):
    expected = study.compute()["results"]
    messy = tmp_path / "my data" / "wrapper"
    names = ["a Zoë O'Neil", "b 李明", "c {x}", "d $HOME", "e Ελένη", "f.g"]
    for name, person in zip(
        names, study.plan.grids[0].photos.settings["store"].people, strict=True
    ):
        (messy / name).mkdir(parents=True)
        for number, ending in enumerate([".PNG", ".jpg", "", ".Tiff", ".png", ".webp"], 1):
            photo = read(study.folder / "photos" / person / f"{number}.pgm")
            (messy / name / f"IMG {number + 7}{ending}").write_bytes(encoded(photo))
        for litter in (".DS_Store", "._IMG 8.PNG", "Thumbs.db", "README.md"):
            (messy / name / litter).write_text("litter")
    (messy / "README").write_text("litter")
    shutil.copytree(messy / names[0], messy.parent / "__MACOSX" / "wrapper")
    archives = [
        shutil.make_archive(tmp_path / "set", kind, messy.parent) for kind in ("zip", "gztar")
    ]
    for source in (messy.parent, *archives):
        study.config["datasets"]["faces"]["source"] = str(source)
        assert study.compute()["results"] == expected


def test_a_study_inside_the_photos_folder_does_not_read_its_own_results(study):
    expected = study.run().table()
    inside = Study(study.folder / "photos", study.config)
    inside.config["datasets"]["faces"]["source"] = "."
    assert inside.run(report=True).table() == expected
    assert inside.run(report=True).jobs == []


def test_what_is_left_out_is_named_in_the_terminal_and_the_report(study):
    first, second, *_ = sorted((study.folder / "photos").iterdir())
    (first / "cut.jpg").write_bytes(encoded(read(first / "1.pgm")[::-1], "JPEG")[:900])
    (first / "resaved.jpg").write_bytes(encoded(read(first / "1.pgm"), "JPEG", quality=92))
    (second / "copy.png").write_bytes(encoded(read(first / "2.pgm")))
    (second / "large.png").write_bytes(
        encoded(Image.open(second / "1.pgm").rotate(9).resize((300, 400)))
    )
    for name, count in (("Lone", 1), ("Pair", 2)):
        (first.parent / name).mkdir()
        for number in range(count):
            turned = Image.open(first / "1.pgm").rotate(40 * count + 20 * number)
            (first.parent / name / f"{number}.png").write_bytes(encoded(turned))
    study.run(report=True)
    assert study.table()[0]["probes"] == "24"
    for text in (study.output, (study.results / "report.html").read_text().replace("<td>", " ")):
        assert f"{first.name}/cut.jpg is truncated or damaged" in text
        assert f"{first.name}/resaved.jpg is the same picture as {first.name}/1.pgm" in text
        assert f"{second.name}/copy.png is the same picture as {first.name}/2.pgm" in text
        assert "Lone has 1 usable photo, and needs 2" in text
        assert "Pair has 2 usable photos, and needs 3 at train_per_person 2" in text


@pytest.mark.parametrize(
    "files",
    [[], ["1.jpg", "2.jpg"], ["train/a/1.jpg", "train/b/1.jpg", "test/a/1.jpg"], ["a/1.jpg"]],
)
def test_a_wrong_layout_is_shown_the_right_one(tmp_path, files):
    (tmp_path / "photos").mkdir()
    for name in files:
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "photos" / name).touch()
    with pytest.raises(UserError, match="Expected a folder for each person"):
        Study(tmp_path, {"datasets": {"d": {"source": "photos"}}, "algorithms": ["pca"]}).compute()


def test_bad_archives_are_refused_and_write_nothing(study):
    def refused(name, message):
        study.config["datasets"]["faces"]["source"] = name
        with pytest.raises(UserError, match=message):
            study.compute()
        assert not study.artifacts("*.h5*")

    with tarfile.open(study.folder / "escape.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../outside.jpg"), io.BytesIO())
    refused("escape.tar", "lies outside it")
    assert not list(study.folder.parent.rglob("outside.jpg"))
    with zipfile.ZipFile(study.folder / "swollen.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/1.jpg", bytes(101_000_000))
    refused("swollen.zip", "unpacks to 101,000,000 bytes")
    for kind, name in (("gztar", "cut.tar.gz"), ("zip", "cut.zip")):
        shutil.make_archive(study.folder / "cut", kind, study.folder / "photos")
        (study.folder / name).write_bytes((study.folder / name).read_bytes()[:100_000])
        refused(name, "is damaged, or is a kind of zip or tar")
    whole = shutil.make_archive(study.folder / "whole", "tar", study.folder / "photos")
    with tarfile.open(whole) as archive:
        late = archive.getmembers()[-7]
    content, header = Path(whole).read_bytes(), late.offset_data - 512
    for broken in (
        content[: late.offset],
        content[: late.offset + 100],
        content[: header + 100],
        content[: late.offset] + b"x" * 512 + content[late.offset + 512 :],
        content[: late.offset] + bytes(512) + content[late.offset + 512 :],
    ):
        (study.folder / "broken.tar").write_bytes(broken)
        refused("broken.tar", "is damaged, or is a kind of zip or tar")


def test_the_orl_sample_is_the_original_photos(orl, shared):
    files = [file for own in orl.values() for file in own]
    assert (len(orl), len(files)) == (22, 200)
    assert all(
        np.array_equal(read(f), read(shared / "orl" / f.parent.name / f.name)) for f in files
    )
