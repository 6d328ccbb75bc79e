"""Galleries of format 1, and moving a gallery to another model."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import table

from facestress.attendance import gallery
from facestress.attendance.gallery import Person, Portrait
from facestress.cli.main import main

FORMAT_1 = Path(__file__).with_name("data") / "gallery-format-1.h5"


@pytest.fixture
def old(tmp_path, monkeypatch, astronaut):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(astronaut).rotate(9).resize((400, 400)).save("class.jpg")
    return Path(shutil.copy(FORMAT_1, "g.h5"))


def contents(path):
    return [
        (p.id, p.name, p.role, [(each.sha256, each.thumbnail.tobytes()) for each in p.portraits])
        for p in gallery.load(path)
    ]


def attend(out):
    assert main(["attend", "class.jpg", "--gallery", "g.h5", "--out", out]) == 0
    rows = table(f"{out}/attendance.csv")
    assert [row["status"] for row in rows[:2]] == ["present", "not_enrolled"]
    return float(rows[0]["score"])


def test_format_1_opens_whole_and_goes_on_with_dlibs_network(old, orl):
    before = contents(old)
    assert [row[:3] for row in before] == [
        ("007", "Eileen Collins", "commander"),
        ("8", "Zoë Müller", ""),
    ]
    assert attend("first") > 0.9
    assert old.read_bytes() == FORMAT_1.read_bytes()
    Path("new").mkdir()
    shutil.copy(orl["s1"][0], "new/Bo.pgm")
    assert main(["enrol", "new", "--gallery", "g.h5", "--model", "edgeface"]) == 1
    assert main(["enrol", "new", "--gallery", "g.h5"]) == 0
    assert (gallery.load(old).model.name, contents(old)[:2]) == ("dlib_resnet", before)


def test_migrating_loses_nobody_not_even_a_turned_or_a_blank_thumbnail(old):
    with gallery.editing(old) as opened:
        (portrait,) = opened.people[0].portraits
        for name, pixels in (
            ("turned", np.rot90(portrait.thumbnail)),
            ("blank", 0 * portrait.thumbnail),
        ):
            opened.people.append(
                Person(name, name, "", [Portrait(name, portrait.descriptor, pixels)])
            )
    before = contents(old)
    assert main(["migrate", "g.h5"]) == 0
    moved = gallery.load(old)
    assert (moved.model.name, contents(old)) == ("edgeface", before)
    assert moved.people[0].descriptors[0] @ moved.people[2].descriptors[0] > 0.99
    main(["forget", "turned", "--gallery", "g.h5"])
    assert attend("new") > 0.9
    assert main(["migrate", "g.h5", "--model", "dlib_resnet"]) == 0
    assert attend("back") > 0.9
