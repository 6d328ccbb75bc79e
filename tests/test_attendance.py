import shutil
import stat
import subprocess
import sys
import time

import h5py
import numpy as np
import pytest
from PIL import Image, ImageFilter
from support import command, encoded, in_browser, read, table

from facestress.attendance import gallery, portraits
from facestress.cli.main import main

NAME = "=Zoë <b>&"


def enrol(folder, path, *options):
    return main(["enrol", str(folder), "--gallery", str(path), *map(str, options)])


def contents(path):
    return {p.id: [each.sha256 for each in p.portraits] for p in gallery.load(path)}


@pytest.fixture
def people(tmp_path, orl):
    """Three people as lone photos, and the gallery that holds them."""
    (tmp_path / "people").mkdir()
    for name, files in zip(["Ann Lee", "Bo", "Cy"], orl.values(), strict=False):
        shutil.copy(files[0], tmp_path / "people" / f"{name}.pgm")
    assert enrol(tmp_path / "people", tmp_path / "g.h5") == 0
    return tmp_path / "people", tmp_path / "g.h5"


def test_from_a_roster_and_class_photos_to_the_table_and_the_page(lfw, tmp_path):
    cast = [files for files in lfw.values() if len(files) >= 20][:10]
    for number, files in enumerate(cast[:6], 1):
        (tmp_path / "people" / f"00{number}").mkdir(parents=True)
        for file in files[:3]:
            shutil.copy(file, tmp_path / "people" / f"00{number}")
    names = [NAME, "Sam Roe", "Sam Roe", "Far Back", "Late", "Absent", "No Photo"]
    (tmp_path / "roster.csv").write_text(
        "ID;Name;Role\n" + "".join(f"{i};{n};student\n" for i, n in enumerate(names, 1))
    )
    command("enrol", "people", "--gallery", "g.h5", "--roster", "roster.csv", cwd=tmp_path)

    canvas = Image.new("RGB", (1250, 400), "grey")
    for place, files in enumerate([cast[0], cast[1], cast[2], cast[7], cast[8]]):
        canvas.paste(Image.open(files[5]).crop((55, 40, 195, 215)), (250 * place, 0))
    canvas.paste(Image.open(cast[3][5]).resize((42, 42), Image.Resampling.LANCZOS), (500, 300))
    exif = Image.Exif()
    exif[0x0112] = 6
    exif.get_ifd(0x8769)[0x9003] = "2027:01:05 09:15:00"
    (tmp_path / "class.HEIC").write_bytes(
        encoded(canvas.rotate(90, expand=True), "HEIF", exif=exif.tobytes())
    )
    (tmp_path / "late.png").write_bytes(encoded(read(cast[4][5])[40:215, 55:195]))
    said = command(
        "attend", "class.HEIC", "late.png", "--gallery", "g.h5", "--out", "out", cwd=tmp_path
    )

    rows = table(tmp_path / "out" / "attendance.csv")
    assert [row["status"] for row in rows] == ["present"] * 3 + [
        "review",
        "present",
        "not_seen",
        "not_enrolled",
    ]
    assert (rows[0]["id"], rows[0]["name"], rows[4]["photo"]) == ("1", f"'{NAME}", "late.png")
    assert 250 < int(rows[1]["left"]) < 300
    assert "too small" in rows[3]["note"]
    assert {(row["date"], row["decided_by"]) for row in rows} == {("2027-01-05", "facestress")}
    assert "Unknown faces: 2 of 7" in said
    assert Image.open(tmp_path / "out" / "class-annotated.jpg").size == canvas.size
    page = in_browser(tmp_path / "out" / "attendance.html", tmp_path)
    assert page.index("Far Back") < page.index("=Zoë &lt;b&gt;&amp;")


def test_bad_photos_are_refused_by_name_and_the_rest_go_on(tmp_path, astronaut, capsys):
    head = Image.fromarray(astronaut[10:240, 110:340])
    photos = {
        "good": head,
        "twin": head.rotate(4),
        "wall": astronaut[300:, :200],
        "couple": np.hstack([head, head]),
        "tiny": head.resize((80, 80)),
        "smeared": head.filter(ImageFilter.GaussianBlur(4)),
    }
    for name, photo in photos.items():
        (tmp_path / f"{name}.png").write_bytes(encoded(photo))
    (tmp_path / "cut.jpg").write_bytes(encoded(head, "JPEG")[:3000])
    (tmp_path / "README").write_text("litter")
    assert enrol(tmp_path, tmp_path / "g.h5") == 0
    said = capsys.readouterr().err
    for message in (
        "wall.png shows no face",
        "couple.png shows 2 faces and no clear subject",
        "tiny.png shows a face that is too small",
        "smeared.png shows a face that is too blurred",
        "cut.jpg is truncated",
        "good and twin seem to be the same face",
    ):
        assert message in said
    assert [name for name, own in contents(tmp_path / "g.h5").items() if own] == ["good", "twin"]


def test_updating_one_person_analyses_only_their_new_photo(people, orl, monkeypatch):
    folder, path = people
    before, analysed, original = contents(path), [], portraits.find_portrait
    monkeypatch.setattr(portraits, "find_portrait", lambda p: analysed.append(p) or original(p))
    shutil.copy(list(orl.values())[1][1], folder / "Bo.pgm")
    (folder / "Cy.pgm").unlink()
    enrol(folder, path)
    assert len(analysed) == 1
    assert [name for name in before if before[name] != contents(path)[name]] == ["Bo"]
    assert contents(path)["Bo"][:-1] == before["Bo"]


def test_a_later_roster_gives_ids_and_a_namesake_replaces_nobody(people, orl, tmp_path, capsys):
    folder, path = people
    before = contents(path)
    (tmp_path / "r.csv").write_text("id,name\n7,ann lee\n8,Dee\n9,Dee")
    shutil.copy(list(orl.values())[5][0], folder / "Ann Lee.pgm")
    shutil.copy(list(orl.values())[6][0], folder / "Dee.pgm")
    enrol(folder, path, "--roster", tmp_path / "r.csv")
    assert contents(path) == {
        "7": before["Ann Lee"],
        "Bo": before["Bo"],
        "Cy": before["Cy"],
        "8": [],
        "9": [],
    }
    said = capsys.readouterr().err
    assert "Dee could be any of 8, 9" in said
    assert "does not look like ann lee (7)" in said


def test_forget_leaves_no_byte_of_the_person(people):
    _, path = people
    (portrait,) = gallery.load(path).people[0].portraits
    traces = [b"Ann Lee", portrait.descriptor.tobytes(), portrait.thumbnail[50].tobytes()]
    assert all(trace in path.read_bytes() for trace in traces)
    shutil.copy(path, path.with_name(f".g.h5.{'0' * 12}.facestress-tmp"))  # from a killed command
    assert main(["forget", "Bo", "Nobody", "--gallery", str(path)]) == 1
    assert main(["forget", "Ann Lee", "--gallery", str(path)]) == 0
    assert not any(
        trace in file.read_bytes() for trace in traces for file in path.parent.glob("*g.h5*")
    )
    assert list(contents(path)) == ["Bo", "Cy"]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert main(["forget", "Bo", "Cy", "--gallery", str(path)]) == 0
    assert contents(path) == {}


def test_another_models_or_a_newer_gallery_is_refused_and_left_alone(people, capsys):
    folder, path = people
    for change, message in (
        ({"model": "sface"}, "another model (sface)"),
        ({"facestress_gallery": 3}, "newer"),
    ):
        with h5py.File(path, "r+") as file:
            file.attrs.update(change)
        before = path.read_bytes()
        assert enrol(folder, path) == 1
        assert message in capsys.readouterr().err
        assert path.read_bytes() == before


def test_a_gallery_of_format_1_opens_whole(tmp_path):
    """Written as docs/attendance.md lays it out, not by our writer. This test must never change."""
    with h5py.File(tmp_path / "g.h5", "w") as file:
        file.attrs["facestress_gallery"] = 1
        file.attrs["model"] = (
            "dlib_resnet 55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30 mirrored"
        )
        for name, texts in {
            "id": ["1", "2"],
            "name": ["Al", "Zoë"],
            "role": ["", "tutor"],
            "sha256": ["ab"],
        }.items():
            file[name] = np.array([text.encode() for text in texts], h5py.string_dtype("utf-8", 8))
        file["owner"], file["descriptor"] = [1], np.ones((1, 128), "f4")
        file["thumbnail"] = np.full((1, 112, 112, 3), 9, "u1")
    first, second = gallery.load(tmp_path / "g.h5")
    assert (first.id, first.portraits, second.name, second.role) == ("1", [], "Zoë", "tutor")
    assert (second.descriptors.sum(), second.portraits[0].thumbnail.max()) == (128, 9)


def test_commands_at_once_lose_nobody_and_a_kill_leaves_a_whole_gallery(people, orl, tmp_path):
    _, path = people

    def start(name, file):
        (tmp_path / name).mkdir()
        shutil.copy(file, tmp_path / name / f"{name}.pgm")
        return subprocess.Popen(
            [sys.executable, "-m", "facestress", "enrol", tmp_path / name, "--gallery", path]
        )

    spare = [files[0] for files in orl.values()][3:]
    assert [process.wait() for process in [start("D", spare[0]), start("E", spare[1])]] == [0, 0]
    assert sorted(contents(path)) == ["Ann Lee", "Bo", "Cy", "D", "E"]
    for name, delay, file in zip("FGH", (0, 0.002, 0.01), spare[2:], strict=False):
        before, leftovers = contents(path), set(tmp_path.glob(".g.h5.*-tmp"))
        with start(name, file) as process:
            while process.poll() is None and not set(tmp_path.glob(".g.h5.*-tmp")) - leftovers:
                pass
            time.sleep(delay)
            process.kill()
        assert {key: own for key, own in contents(path).items() if key != name} == before
