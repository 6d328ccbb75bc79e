"""Repeats and folds in lists of pairs, blank cells in manifests, and unusable probes."""

import shutil
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Study, encoded, read

from facestress.errors import UserError
from facestress.ingest.manifest import read_manifest
from facestress.ingest.pairs import read_pairs
from facestress.ingest.slices import read_columns
from facestress.ingest.store import File, store_of, unnamed_store

STORE = store_of(
    (f"s{subject}", File(None, f"s{subject}/{number}.jpg", "", 0))
    for subject, number in product(range(40), range(1, 5))
)
DISTINCT_LINES = [f"s{i}/1.jpg s{i + i % 2}/2.jpg {1 - i % 2}" for i in range(21)]


def read_lines(directory, lines, store=STORE):
    (directory / "pairs.txt").write_text("\n".join(lines))
    return read_pairs(directory / "pairs.txt", store)


def reverse_line(line):
    first, second, label = line.split()
    return f"{second} {first} {label}"


@given(st.lists(st.tuples(st.sampled_from(DISTINCT_LINES), st.booleans()), max_size=60))
def test_repeated_lines_change_nothing(tmp_path_factory, repeats):
    directory = tmp_path_factory.getbasetemp()
    lines = [reverse_line(line) if is_reversed else line for line, is_reversed in repeats]
    expected = read_lines(directory, DISTINCT_LINES).recipe()
    assert read_lines(directory, DISTINCT_LINES + lines).recipe() == expected


def test_published_protocol_keeps_its_few_repeats(tmp_path):
    lines = [f"s{i}/1.jpg s{i if label else i ^ 1}/{2 + label}.jpg {label} {i // 20 + 1}"
             for i in range(40) for label in (0, 1)]  # fmt: skip
    assert len(read_lines(tmp_path, lines + lines[:2]).same) == 82
    assert len(read_lines(tmp_path, lines + lines[:40]).same) == 80


@pytest.mark.parametrize("layout", ["paths", "lfw"])
def test_ten_balanced_blocks_are_the_folds(tmp_path, layout):
    lines = []
    for start in range(0, 40, 4):
        subjects = range(start, start + 4)
        if layout == "paths":
            lines += [f"s{i}/1.jpg s{i}/2.jpg 1" for i in subjects]
            lines += [f"s{i}/1.jpg s{i ^ 1}/3.jpg 0" for i in subjects]
        else:
            lines += [f"s{i} 1 2" for i in subjects] + [f"s{i} 1 s{i ^ 1} 3" for i in subjects]
    assert read_lines(tmp_path, lines).fold == [index // 8 for index in range(80)]
    unnamed = unnamed_store(STORE.files(), "no names")
    if layout == "paths":
        assert read_lines(tmp_path, lines, unnamed).blocks == [index // 8 for index in range(80)]


def test_complete_list_gives_the_intervals_of_all_pairs(study):
    names = sorted(f"{x.parent.name}/{x.name}" for x in study.folder.glob("photos/*/*"))
    lines = [
        f"{a} {b} {int(a.split('/')[0] == b.split('/')[0])}" for a, b in combinations(names, 2)
    ]
    (study.folder / "pairs.txt").write_text("\n".join(lines * 3))
    dataset = study.config["datasets"]["faces"]
    study.config = {
        "datasets": {"all": dataset | {"pairs": "all"}, "list": dataset | {"pairs": "pairs.txt"}},
        "algorithms": {"raw": {"extractor": "pixels", "size": 16}},
    }
    tables = study.compute()
    assert "repeat a pair, and are omitted: 1,260" in study.output
    for name, rates in {"verification": ("ci", "fmr", "fnmr"), "tar": ("tar",)}.items():
        columns = [f"{rate}_{end}" for rate in rates for end in ("low", "high")]
        of_all, of_list = ([row[column] for column in columns] for row in tables[name])
        assert of_list == pytest.approx(of_all)


def read_group_column(changes):
    """Subjects 0 to 3 are in group A and 4 to 7 in group B. `changes` maps images to cells."""
    files = [
        (f"s{subject}", f"{number}.jpg", changes.get((subject, number), "AB"[subject // 4]))
        for subject, number in product(range(8), range(3))
    ]
    store = store_of(
        (name, File(None, x, "", 0, columns={"group": cell})) for name, x, cell in files
    )
    (column,) = read_columns(store, ["group"], None, "slices")
    return column, np.array([file.name for file in store.files()])


@pytest.mark.parametrize(
    "changes",
    [
        {(5, 1): ""},
        {(5, 1): "", (6, 0): ""},
        {(5, 1): "Bb"},
        dict.fromkeys(product(range(4, 8), (1, 2)), ""),
    ],
)
def test_blank_or_mistyped_cell_leaves_other_groups_pairs_unchanged(changes):
    column, names = read_group_column(changes)
    assert column.describes_people
    pairs = np.array(list(product(range(24), repeat=2)))
    values, indices = column.divide_pairs(names, pairs)
    assert np.array_equal(indices == values.index("A"), (pairs < 12).all(axis=1))


def test_column_that_varies_within_subjects_describes_images():
    masks = {
        (subject, number): "mask" * (number == 2) for subject, number in product(range(8), range(3))
    }
    assert not read_group_column(masks)[0].describes_people


@pytest.mark.parametrize(
    ("title", "cells", "message"),
    [
        ("set", ["gallery", "probe", "", "probe"], "line 4: the role is blank"),
        ("kind", ["gallery", "prob", "gallery", "probe"], "line 3: the role 'prob'"),
        ("kind", ["gallery", "", "gallery", ""], "line 3: the role is blank"),
        ("Split", ["gallery", "test", "gallery", "test"], "line 3: the role 'test'"),
    ],
)
def test_incomplete_role_column_is_rejected_with_its_line(tmp_path, title, cells, message):
    lines = [f"path,person,{title}"]
    for index, cell in enumerate(cells):
        (tmp_path / f"{index}.jpg").touch()
        lines.append(f"{index}.jpg,s{index // 2},{cell}")
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    with pytest.raises(UserError, match=message):
        read_manifest(tmp_path / "manifest.csv")


@pytest.mark.parametrize("pairs", [{}, {"pairs": "all", "identification": False}])
@pytest.mark.parametrize(
    ("name", "make_content", "reason"),
    [
        ("clip.mp4", lambda file: b"\0\0\0\x18ftypmp42" + file.name.encode(), "is not a picture"),
        ("cut.png", lambda file: encoded(read(file))[:900], "is truncated"),
        ("copy.png", lambda file: encoded(read(file)), "is the same picture as"),
    ],
)
def test_unusable_probes_are_named_before_any_job(tmp_path, orl, pairs, name, make_content, reason):
    for subject, files in list(orl.items())[:3]:
        for role in ("gallery", "probe"):
            (tmp_path / role / subject).mkdir(parents=True)
        shutil.copy(files[0], tmp_path / "gallery" / subject)
        (tmp_path / "probe" / subject / name).write_bytes(make_content(files[0]))
    dataset = {"source": {"gallery": "gallery", "probe": "probe"}, "align": "none"} | pairs
    study = Study(tmp_path, {"datasets": {"door": dataset}, "algorithms": ["dlib_resnet"]})
    study.save()
    with pytest.raises(UserError, match=f"{subject}/{name} {reason}"):
        _ = study.plan
