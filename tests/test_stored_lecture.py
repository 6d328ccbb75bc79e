"""A lecture's directory and a gallery from the released version."""

import re
import shutil
from pathlib import Path

import pytest
from support import CHECKOUT, table

from facestress.attendance import gallery
from facestress.attendance.review.corrections import Choice, Corrections
from facestress.cli.main import main

LECTURE, GALLERY = Path("lecture-format-1"), Path("gallery-format-2.h5")
PAGE = LECTURE / "attendance.html"


@pytest.fixture(autouse=True)
def stored_files(tmp_path, monkeypatch):
    source = CHECKOUT / "tests" / "data"
    monkeypatch.chdir(shutil.copytree(source, tmp_path / "data", copy_function=shutil.copyfile))


def test_released_files_open_whole_and_take_corrections():
    people = [(x.id, x.name, len(x.portraits)) for x in gallery.load(GALLERY)]
    assert people == [("1", "Eileen Collins", 1), ("2", "Zoë Roe", 0), ("3", "Al Ng", 0)]
    original_page = PAGE.read_bytes()
    assert main(["register", str(LECTURE), "--out", "term.csv"]) == 0
    assert PAGE.read_bytes() == original_page

    corrections = Corrections(LECTURE, GALLERY)
    assert [row["face"] for row in corrections.rows()] == [0, None, None]
    corrections.choose(Choice(id="2", status="present", face=1))
    assert "2 present" in PAGE.read_text()
    assert PAGE.read_text().count("<img") == original_page.count(b"<img") == 3
    assert main(["register", str(LECTURE), "--out", "term.csv"]) == 0
    statuses = [row["2027-01-05"] for row in table("term.csv")]
    assert statuses == ["present", "present (manual)", "not_enrolled"]


def test_forget_reaches_a_released_lecture():
    assert main(["forget", "1", "--gallery", str(GALLERY), "--lectures", str(LECTURE)]) == 0
    assert PAGE.read_text().count("<img") == 1  # the face that nobody has named
    assert not list(LECTURE.glob("*.jpg"))


def test_migration_keeps_the_portraits_and_the_threshold():
    sentence = re.search(r"Someone is present.*", PAGE.read_text())[0]
    path = LECTURE / "attendance.csv"
    path.write_bytes(path.read_bytes().replace(b"Al Ng,not_enrolled", b"Al Ng,E"))
    assert main(["register", str(LECTURE), "--out", "term.csv"]) == 0
    page = PAGE.read_text()
    assert ("1 excused" in page, sentence in page, page.count("as enrolled")) == (True, True, 1)


def test_edited_released_page_is_kept_and_reported(capsys):
    edited = PAGE.read_text().replace("</body>", "<p>Fire drill</p>\n</body>")
    PAGE.write_text(edited)
    Corrections(LECTURE, GALLERY)
    for person_id in "12":
        assert main(["forget", person_id, str(LECTURE), "--gallery", str(GALLERY)]) == 0
        assert "attendance.html may show them" in capsys.readouterr().out
    assert PAGE.read_text() == edited
