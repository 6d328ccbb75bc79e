"""Slips at `enrol` and `attend` put no face under another's name, and lose no lecture."""

import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import encoded, read, table

from facestress.align.detector import Detection
from facestress.align.face import Box
from facestress.align.geometry import ARCFACE_POINTS
from facestress.align.yunet import YuNet
from facestress.attendance import annotation, gallery
from facestress.attendance.gallery import Person, Portrait
from facestress.cli.main import main
from facestress.report import fonts
from facestress.storage.hashes import hash_now

ROSTER = ["--roster", "roster.csv"]


@pytest.fixture
def faces(orl, tmp_path, monkeypatch):
    """Four people's photos, and a roster of them in the working folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "roster.csv").write_text("id,name\n1,Ann Lee\n2,Bo\n3,Cy\n4,Dee\n")
    return list(orl.values())[:4]


@pytest.fixture
def enrol(tmp_path):
    def run(photos, *options, folder="new"):
        shutil.rmtree(tmp_path / "new", ignore_errors=True)
        for name, file in photos.items():
            (tmp_path / "new" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, tmp_path / "new" / name)
        return main(["enrol", folder, "--gallery", "g.h5", *options])

    return run


@pytest.fixture
def enrolled(faces, enrol):
    assert enrol({f"{n}.pgm": own[0] for n, own in enumerate(faces, 1)}, *ROSTER) == 0
    return stored()


def stored():
    return {p.id: [each.sha256 for each in p.portraits] for p in gallery.load(Path("g.h5"))}


def attend(*arguments):
    return main(["attend", *arguments, "--gallery", "g.h5"])


@pytest.mark.parametrize(
    ("folder", "count"), [("Dee", 2), ("Dee", 1), ("bo", 1), ("4", 2), ("holiday", 3)]
)
def test_one_persons_numbered_photos_are_not_taken_for_ids(faces, enrol, capsys, folder, count):
    photos = {f"{folder}/{n + 1}.pgm": faces[3][n] for n in range(count)}
    assert enrol(photos, *ROSTER, folder=f"new/{folder}") == 1
    assert "seems to hold one person's photos" in capsys.readouterr().err


def test_an_unlike_face_replaces_nobody_unless_asked(faces, enrol, enrolled, capsys):
    assert enrol({"1.pgm": faces[1][5]}) == 1
    assert "1.pgm does not look like Ann Lee (1)" in capsys.readouterr().err
    assert stored() == enrolled
    assert enrol({"1.pgm": faces[0][5]}) == 0
    assert stored()["1"] == [hash_now(faces[0][0]), hash_now(faces[0][5])]
    assert enrol({"1.pgm": faces[1][5]}, "--replace") == 0
    assert stored()["1"] == [hash_now(faces[1][5])]


@pytest.mark.parametrize(("own", "others", "kept"), [(2, 1, 2), (3, 2, 3), (1, 1, 0), (2, 2, 0)])
def test_a_strangers_photos_among_a_persons_are_refused(faces, enrol, capsys, own, others, kept):
    photos = {f"Bo/a{n}.pgm": faces[0][n] for n in range(others)}
    photos |= {f"Bo/b{n}.pgm": faces[1][n] for n in range(own)}
    assert enrol(photos | {"Cy.pgm": faces[2][0]}) == 0
    assert stored()["Bo"] == [hash_now(file) for file in faces[1][:kept]]
    assert "Refused: Bo/a0.pgm" in capsys.readouterr().err


def test_with_a_roster_nobody_else_is_created(faces, enrol, capsys):
    names = ["Eve Lee_55501_assignsubmission_file/me.pgm", "5_1.pgm", "IMG_1.pgm", "Dee.pgm"]
    enrol({name: own[0] for name, own in zip(names, faces, strict=True)}, *ROSTER)
    assert {key: len(own) for key, own in stored().items()} == {"1": 0, "2": 0, "3": 0, "4": 1}
    assert capsys.readouterr().err.count("is not an id or a name on the roster") == 3


def test_someone_forgotten_stays_out_and_a_new_name_is_shown(enrolled, tmp_path, capsys):
    main(["forget", "4", "--gallery", "g.h5"])
    (tmp_path / "roster.csv").write_text("id,name\n1,ann lee\n2,Bo Eve\n3,Cy\n")
    assert main(["enrol", "new", "--gallery", "g.h5", *ROSTER]) == 0
    assert list(stored()) == ["1", "2", "3"]
    renamed = [line for line in capsys.readouterr().err.splitlines() if "Renamed" in line]
    assert renamed == ["Renamed: 2 was Bo, is now Bo Eve, and keeps the same photos."]


def test_a_roster_that_the_faces_contradict_changes_nothing(faces, enrol, enrolled, tmp_path):
    (tmp_path / "roster.csv").write_text("id,name\n2,Ann Lee\n1,Bo\n3,Cy\n")
    before = (tmp_path / "g.h5").read_bytes()
    photos = {"Lee, Ann.pgm": faces[0][0], "Bo.pgm": faces[1][0], "03-Cy.pgm": faces[2][0]}
    assert enrol(photos, *ROSTER) == 1
    assert (tmp_path / "g.h5").read_bytes() == before


def test_copies_have_one_vote_and_one_file_under_two_names_enrols_neither(faces, enrol, tmp_path):
    photos = {"Bo/a.pgm": faces[1][0], "Bo/b.pgm": faces[1][4]}
    for quality in (95, 80, 60):
        (tmp_path / f"{quality}.jpg").write_bytes(
            encoded(read(faces[0][0]), "JPEG", quality=quality)
        )
        photos[f"Bo/{quality}.jpg"] = tmp_path / f"{quality}.jpg"
    enrol(photos | {"Cy.pgm": faces[2][0], "Dee.pgm": faces[2][0]})
    assert stored() == {"Bo": [hash_now(faces[1][n]) for n in (0, 4)], "Cy": [], "Dee": []}


def test_a_face_that_was_stored_on_its_side_is_analysed_again(enrolled):
    with gallery.editing(Path("g.h5")) as opened:
        (right,) = opened.people[0].portraits
        opened.people[0].portraits = [
            Portrait(right.sha256, -right.descriptor, np.rot90(right.thumbnail))
        ]
    main(["enrol", "new", "--gallery", "g.h5"])
    assert np.array_equal(gallery.load(Path("g.h5")).people[0].descriptors, [right.descriptor])


def test_a_second_lecture_does_not_replace_the_first(faces, enrolled, tmp_path, capsys):
    (tmp_path / "a.png").write_bytes(encoded(read(faces[0][3])))
    assert attend("a.png", "--out", ".") == 0
    (tmp_path / "attendance.csv").write_text("corrected")
    assert attend("a.png", "--out", ".") == 1
    assert "--overwrite" in capsys.readouterr().err
    assert (tmp_path / "attendance.csv").read_text() == "corrected"

    shutil.copy("a-annotated.jpg", "renamed.jpg")
    (tmp_path / "b.png").write_bytes(encoded(read(faces[1][3])))
    assert attend("a-annotated.jpg", "renamed.jpg", "b.png", "--out", ".", "--overwrite") == 0
    assert [row["status"] for row in table("attendance.csv")][:2] == ["not_seen", "present"]
    assert attend("renamed.jpg", "--out", "other") == 1


def test_turned_photos_give_the_results_of_upright_ones(lfw, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cast = [files for files in lfw.values() if len(files) >= 20][:6]
    lecture = np.hstack([read(files[1])[40:215, 55:195] for files in cast[:4]])
    results = []
    for turns in range(4):
        (tmp_path / "g.h5").unlink(missing_ok=True)
        (tmp_path / "new").mkdir(exist_ok=True)
        for name, files in zip("abcdef", cast, strict=True):
            Image.fromarray(np.rot90(read(files[0]), turns)).save(f"new/{name}.png")
        Image.fromarray(np.rot90(lecture, turns)).save("class.png")
        main(["enrol", "new", "--gallery", "g.h5"])
        attend("class.png", "--out", str(turns))
        results.append(table(f"{turns}/attendance.csv"))
    assert [row["status"] for row in results[0]][1:] == ["present"] * 3 + ["not_seen"] * 2
    assert results[1:] == [results[0]] * 3


def test_a_name_is_drawn_in_a_font_that_has_it_or_else_the_id_is(monkeypatch):
    person, font = Person("17", "王小明"), fonts.font_for("王小明")
    with monkeypatch.context() as patch:
        patch.setattr(fonts, "_installed", list)
        assert annotation.label_of(person) == "17"
        assert annotation.label_of(Person("李", "李")) == "[674E]"
        assert annotation.label_of(Person("17", "Zoë")) == "Zoë"
    if font is None:
        pytest.skip("needs a Chinese font, such as fonts-wqy-microhei")
    assert annotation.label_of(person) == "王小明"


@pytest.mark.parametrize(
    "pattern",
    [
        "{name}_555{id}_assignsubmission_file/me{n}.pgm",
        "{name}_555{id}_assignsubmission_file_me{n}.pgm",
        "{canvas}_88{id}_4242{n}_My photo.pgm",
        "{canvas}_LATE_88{id}_4242{n}_IMG_1.pgm",
        "{id}_{n}.pgm",
        "class/{name} ({n}).pgm",
        "class/photos/{id}/{n}.pgm",
    ],
)
def test_a_zip_with_a_platforms_names_enrols_the_same_people(faces, tmp_path, pattern):
    people = {"Ann Lee": "leeann", "Zoë van Müller": "vanmüllerzoë", "Seán O'Neil": "oneilsen"}
    (tmp_path / "roster.csv").write_text(
        "id,name\n" + "".join(f"{at},{name}\n" for at, name in enumerate(people, 1))
    )
    with zipfile.ZipFile("photos.zip", "w") as archive:
        archive.writestr("__MACOSX/._x.jpg", "litter")
        for at, (name, canvas) in enumerate(people.items(), 1):
            for n in (1, 2):
                archive.write(faces[at][n], pattern.format(name=name, canvas=canvas, id=at, n=n))
    assert main(["enrol", "photos.zip", "--gallery", "g.h5", *ROSTER]) == 0
    assert stored() == {str(at): [hash_now(faces[at][n]) for n in (1, 2)] for at in (1, 2, 3)}


def test_without_a_roster_the_faces_say_whether_a_number_counts_photos(faces, enrol, tmp_path):
    enrol({"ann_1.pgm": faces[0][0], "ann_2.pgm": faces[0][1], "bo_1.pgm": faces[1][0]})
    assert {key: len(own) for key, own in stored().items()} == {"ann": 2, "bo": 1}
    (tmp_path / "g.h5").unlink()
    enrol({f"student_{n}.pgm": faces[n][0] for n in (1, 2, 3)})
    assert list(stored()) == ["student_1", "student_2", "student_3"]


def test_two_submitters_of_one_name_are_not_joined(faces, enrol, capsys):
    photos = {f"Bo_{n}_assignsubmission_file/me.pgm": faces[n][0] for n in (1, 2)}
    assert enrol(photos, *ROSTER) == 1
    assert capsys.readouterr().err.count("shares a name with another submitter") == 2


def test_a_dry_run_says_what_would_change_and_changes_nothing(faces, enrol, tmp_path, capsys):
    assert enrol({"1.pgm": faces[0][0]}, *ROSTER, "--dry-run") == 0
    said = capsys.readouterr()
    assert "Would enrol Ann Lee (1): 1 photo\nWould add Bo (2): no photo" in said.out
    assert "not for commercial use. If that excludes you, enrol with --model dlib" in said.err
    assert not list(tmp_path.glob("*g.h5*"))
    enrol({"1.pgm": faces[0][0]}, *ROSTER)
    before = (tmp_path / "g.h5").read_bytes()
    enrol({"1_2.pgm": faces[0][1]}, "-n")
    assert (tmp_path / "g.h5").read_bytes() == before
    assert main(["gallery", "g.h5"]) == 0
    said = capsys.readouterr().out
    for line in ("2 photos, 1 of them new", "Ann Lee (1): 1.pgm\nBo (2): no photo", "Model: edge"):
        assert line in said


def test_a_zip_of_one_persons_folder_is_theirs(faces):
    with zipfile.ZipFile("late.zip", "w") as archive:
        archive.write(faces[3][0], "Eve Poe/1.pgm")
    assert main(["enrol", "late.zip", "--gallery", "g.h5", *ROSTER]) == 1
    assert main(["enrol", "late.zip", "--gallery", "g.h5"]) == 0
    assert list(stored()) == ["Eve Poe"]


def test_a_later_roster_gives_ids_to_canvass_names(faces, enrol):
    photos = {"leeann_880_4242_me.pgm": faces[0][0], "cs_2024_101_bo/a.pgm": faces[1][0]}
    enrol(photos | {"Cy.pgm": faces[2][0], "Cy (1).pgm": faces[2][1], "44_1.pgm": faces[3][0]})
    assert {key: len(own) for key, own in stored().items()} == {
        "44": 1,
        "cs_2024_101_bo": 1,
        "Cy": 2,
        "leeann": 1,
    }
    enrol(photos, *ROSTER)
    assert (len(stored()["1"]), len(stored()["3"]), "leeann" in stored()) == (1, 2, False)


@pytest.mark.parametrize("options", [[], ["--replace"]])
@pytest.mark.parametrize(
    "names",
    [
        ["Al", "Ann Lee", "Bo", "Cy", "Dee"],
        ["Ann Lee", "Eve", "Cy", "Dee"],
        ["Bo Lee", "Bo", "Cy", "Dee", "Ann Lee"],
    ],
)
def test_roster_that_reassigns_an_id_changes_nothing(enrolled, capsys, names, options):
    rows = [f"{index},{name}" for index, name in enumerate(names, 1)]
    Path("roster.csv").write_text("\n".join(["id,name", *rows]))
    Path("empty").mkdir()
    before = Path("g.h5").read_bytes()
    assert main(["enrol", "empty", "--gallery", "g.h5", *ROSTER, *options]) == 1
    assert "gives ids to other people" in capsys.readouterr().err
    assert Path("g.h5").read_bytes() == before


def test_id_passes_to_another_person_with_their_photos_and_replace(faces, enrol, enrolled, orl):
    Path("roster.csv").write_text("id,name\n2,Eve\n")
    photo = list(orl.values())[8][0]
    assert enrol({"Eve.pgm": photo}, *ROSTER, "--replace") == 0
    assert stored() == enrolled | {"2": [hash_now(photo)]}


@pytest.mark.parametrize("name", ["Lee Ann", "lee, ann", "Ànn Lée"])
def test_late_photo_finds_its_owner_without_the_roster(faces, enrol, enrolled, name):
    assert enrol({f"{name}.pgm": faces[0][5]}) == 0
    assert stored() == enrolled | {"1": [hash_now(faces[0][n]) for n in (0, 5)]}


def test_return_of_a_forgotten_name_is_announced(enrolled, capsys):
    main(["forget", "4", "--gallery", "g.h5"])
    Path("new/4.pgm").unlink()
    assert main(["enrol", "new", "--gallery", "g.h5", *ROSTER]) == 0
    assert "Added Dee (4): no photo" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("listed", "prefix"),
    [
        ("शर्मा, रीना", "शर्मारीना"),
        ("King, Al, Jr.", "kingaljr"),
        ("King Jr., Al", "kingjr.al"),
        ("King, Al Jr.", "kingaljr."),
    ],
)
def test_canvas_name_with_vowel_signs_or_a_suffix_is_matched(faces, enrol, listed, prefix):
    Path("roster.csv").write_text(f'Student,ID\n"{listed}",1\n"शर्मा, राना",2\n"King, Al",3\n')
    assert enrol({f"{prefix}_880_4242_me.pgm": faces[0][0]}, *ROSTER) == 0
    assert stored() == {"1": [hash_now(faces[0][0])], "2": [], "3": []}


@pytest.mark.parametrize(
    ("name", "flags", "method"),
    [
        ("Иван".encode("cp866"), 0, 0),
        ("Søren".encode("cp850"), 0, 0),
        ("山田".encode("cp932"), 0, 0),
        ("Иван".encode("cp866"), 0x800, 0),
        (b"Ann", 0, 9),  # Deflate64
    ],
)
def test_zip_that_cannot_be_read_reliably_is_to_be_unpacked(faces, capsys, name, flags, method):
    placeholder = "X" * len(name)
    with zipfile.ZipFile("photos.zip", "w") as archive:
        archive.write(faces[0][0], f"{placeholder}.pgm")
    content = bytearray(
        Path("photos.zip").read_bytes().replace(f"{placeholder}.".encode(), name + b".")
    )
    for offset in (6, content.rindex(b"PK\x01\x02") + 8):
        struct.pack_into("<HH", content, offset, flags, method)
    Path("photos.zip").write_bytes(content)
    assert main(["enrol", "photos.zip", "--gallery", "g.h5"]) == 1
    assert "Unpack it" in capsys.readouterr().err
    assert not Path("g.h5").exists()


def test_two_boxes_that_refine_to_one_face_give_one_face(monkeypatch):
    points = ARCFACE_POINTS * 0.7 + [290, 30]
    boxes = [Box(285, 43, 59, 76), Box(303, 17, 99, 123), Box(220, 43, 59, 76)]
    shifts = [0, 1, -65]  # the third is a neighbour, cheek to cheek
    faces = [
        Detection(box, points + np.array([x, 0]), 0.9 - abs(x) / 1000)
        for box, x in zip(boxes, shifts, strict=True)
    ]
    monkeypatch.setattr(YuNet, "_search", lambda *_: faces)
    found = YuNet(refine=False).find_all(np.zeros((200, 500, 3), np.uint8))
    assert [face.box for face in found] == boxes[::2]


@pytest.mark.parametrize("options", [[], ["--replace"]])
def test_reordered_name_with_another_face_is_another_person(faces, enrol, options):
    assert enrol({"Wei Li.pgm": faces[0][0]}) == 0
    assert enrol({"Li Wei.pgm": faces[1][0]}, *options) == 0
    assert stored() == {"Wei Li": [hash_now(faces[0][0])], "Li Wei": [hash_now(faces[1][0])]}


def test_replace_with_the_same_photos_does_not_confirm_a_shifted_roster(enrolled):
    Path("roster.csv").write_text("id,name\n1,Al\n2,Ann Lee\n3,Bo\n4,Cy\n5,Dee\n")
    assert main(["enrol", "new", "--gallery", "g.h5", *ROSTER, "--replace"]) == 1
