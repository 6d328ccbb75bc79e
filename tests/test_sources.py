"""Every form of source gives the numbers that a folder for each person gives."""

import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import yaml
from support import CHECKOUT, Study, command, encoded, read

import facestress
from facestress.errors import UserError
from facestress.ingest.listing import by_folder, list_source
from facestress.ingest.manifest import read_manifest
from facestress.ingest.pairs import read_pairs
from facestress.storage.results import ResultsFolder

PEOPLE = ["s1", "s5", "s6", "s10", "s11", "s12"]
CAMERAS = ["hall", "hall", "hall", "door", "Door", "lift"]


@pytest.fixture
def data(tmp_path, orl):
    """Six people's six photos in `photos`, and again in `flat`, `enrol` and `door`."""
    for person, files in zip(PEOPLE, orl.values(), strict=False):
        for number, file in enumerate(files[:6], 1):
            for name in (
                f"photos/{person}/{number}.pgm",
                f"flat/{person}.{number}-{CAMERAS[number - 1]}",
                f"{'enrol' if number <= 2 else 'door'}/{person}/{number}.pgm",
            ):
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, tmp_path / name)
    (tmp_path / "flat" / "Readme.txt").write_text("About this set")
    return tmp_path


def rows_of(path=lambda person, number: f"photos/{person}/{number}.pgm"):
    rows = [
        [path(person, number), person, "gallery" if number <= 2 else "probe", CAMERAS[number - 1]]
        for person in PEOPLE
        for number in range(1, 7)
    ]
    return [
        ["Path", "Person", "Role", "Camera"],
        *np.random.default_rng(0).permutation(rows).tolist(),
    ]


def save(path, rows, separator=","):
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return path


def run(folder, datasets, **more):
    config = {
        "datasets": {name: {"align": "none"} | each for name, each in datasets.items()},
        "algorithms": ["pca"],
        "manipulations": {"occlusion": {"size": 30}},
    }
    study = Study(folder, config | more)
    return study.compute(), study


def numbers(rows, dataset):
    kept = [row for row in rows if row["dataset"] == dataset]
    return [
        {key: value for key, value in row.items() if key not in ("dataset", "intervals")}
        for row in kept
    ]


def test_the_same_photos_give_the_same_numbers_in_every_form(data):
    save(data / "roles.csv", rows_of())
    book = openpyxl.Workbook()
    for row in rows_of(lambda person, n: f"D:\\Data\\PHOTOS\\{person}\\{n}.PGM"):
        book.active.append([row[3], row[1].upper() if "5." in row[0] else row[1], row[0]])
    book.save(data / "plain.xlsx")
    shutil.make_archive(data / "flat", "zip", data, "flat")
    datasets = {
        "folders": {"source": "photos"},
        "manifest": {"source": "plain.xlsx", "slices": "camera"},
        "roles": {"source": "roles.csv", "slices": ["camera"]},
        "pattern": {"source": "flat", "pattern": "{person}.*-{camera}", "slices": "camera"},
        "zip": {"source": "flat.zip", "pattern": "{person}.{shot}"},
        "two": {"source": {"gallery": "enrol", "probe": "door"}},
    }
    study = Study(
        data, {"datasets": datasets, "algorithms": ["pca"], "protocol": {"train_per_person": 2}}
    )
    assert "rule classify" in study.run("-n").output
    tables, study = run(data, datasets, protocol={"train_per_person": 2})
    expected = numbers(tables["results"], "folders")
    assert expected[1]["accuracy"] < 1
    assert [numbers(tables["results"], name) for name in datasets] == [expected] * 6
    assert [(row["dataset"], row["name"], row["reason"]) for row in tables["left_out"]] == [
        ("pattern", "Readme.txt", "does not match the pattern"),
        ("zip", "flat/Readme.txt", "is not a picture"),
    ]
    probes = facestress.load(data).probes("folders", "pca", "occlusion size=30")
    cameras = probes["photo"].map(lambda name: CAMERAS[int(name[-5]) - 1].lower())
    accuracy = (probes["rank"] == 1).groupby(cameras).mean().to_dict()
    for name in ("manifest", "roles", "pattern"):
        slices = [row for row in numbers(tables["slices"], name) if row["parameters"]]
        assert {row["value"].lower(): row["accuracy"] for row in slices} == pytest.approx(accuracy)
        assert [row["probes"] for row in slices] == [12, 6, 6]
    assert probes["cosine_to_clean"].between(0.5, 0.999).all()


def test_with_roles_galleries_may_differ_and_strangers_may_be_borrowed(data, orl):
    (data / "enrol" / "s1" / "2.pgm").unlink()
    shutil.rmtree(data / "enrol" / "s11")
    datasets = {
        "door": {"source": {"gallery": "enrol", "probe": "door"}, "strangers_from": "orl"},
        "orl": {"source": "orl-sample", "max_images": 2, "algorithms": []},
    }
    tables, study = run(data, datasets, target={"identified": 0.5, "strangers_accepted": 0.01})
    others = len(orl.keys() - set(PEOPLE))
    assert (tables["results"][0]["probes"], tables["results"][0]["people"]) == (20, 5)
    assert tables["open_set"][0]["stranger_probes"] == 4 + 2 * others
    assert f"photos of {1 + others} strangers can never show at most 1% wrongly" in study.output
    assert re.search(r"at least \d+ more strangers", study.output)
    probes = facestress.load(data).probes("door", "pca")
    assert tables["limits"][0]["threshold"] == pytest.approx(
        probes["score"][probes["stranger"]].max()
    )
    assert "strangers_accepted" in tables["limits"][0]["undecided"]


def test_groups_are_one_more_column(data):
    save(data / "groups.csv", [["person", "group"], *zip(PEOPLE, "aabbbb", strict=True)])
    tables, _ = run(data, {"d": {"source": "photos", "groups": "groups.csv"}})
    assert list(tables["groups"][0])[5:] == [
        "group",
        "people",
        "probes",
        "accuracy",
        "ci_low",
        "ci_high",
    ]
    assert [(row["group"], row["people"], row["accuracy"]) for row in tables["groups"]] == [
        (row["value"], row["people"], row["accuracy"]) for row in tables["slices"]
    ]


@pytest.mark.parametrize(
    ("dataset", "row", "message"),
    [
        ({}, ["photos/s1/9.pgm", "s1", "probe", ""], "line 38: there is no file photos/s1/9.pgm"),
        ({}, ["Photos\\s1\\1.pgm", "s1", "probe", ""], r"in both roles: on lines \d+ and 38"),
        ({}, ["enrol/s1/1.pgm", "s1", "probe", ""], "one photo is in both roles"),
        ({}, ["door/s1/3.pgm", "s1", "test", ""], "line 38: the role 'test' is neither"),
        ({}, ["door/s1/3.pgm", "", "probe", ""], "line 38 needs both a path and a person"),
        ({"slices": "camrea"}, [], "Did you mean 'camera'"),
        ({"source": "flat", "pattern": "{person}_{n}.jpg"}, [], "matches no picture.*Readme.txt"),
        ({"source": "flat", "pattern": "{name}.{n}"}, [], r"needs \{person\}"),
        ({"source": "flat"}, [], "(?s)not two or more people's folders.*give a `pattern`"),
        ({"source": {"gallery": "enrol"}}, [], "gallery: path, probe: path"),
        ({"strangers_from": "lfw"}, [], "strangers_from: unknown key 'lfw'"),
        ({"identification": False}, [], "needs `pairs`"),
    ],
)
def test_a_fault_is_named(data, dataset, row, message):
    save(data / "m.csv", [*rows_of(), row])
    study = Study(data, {"datasets": {"d": {"source": "m.csv"} | dataset}, "algorithms": ["pca"]})
    study.save()
    with pytest.raises(UserError, match=message):
        study.plan  # noqa: B018


def test_files_of_one_name_stay_apart(data):
    shutil.copy(data / "photos/s1/3.pgm", data / "enrol/s1/4.pgm")
    store = read_manifest(
        save(data / "m.csv", [["path", "person"], ["enrol/s1/4.pgm", "A"], ["door/s1/4.pgm", "a"]])
    )
    assert [file.name for file in store.files()] == ["A/door/s1/4.pgm", "A/enrol/s1/4.pgm"]


# As (person, photo, person, photo), in two folds of three people.
PAIRS = [
    pair
    for fold in (PEOPLE[:3], PEOPLE[3:])
    for pair in [
        *((person, 1, person, n) for person in fold for n in (2, 3, 4, 5, 6)),
        *((person, 1, fold[at - 1], n) for at, person in enumerate(fold) for n in (2, 3, 4, 5, 6)),
    ]
]


def path_pairs(path="{}/{}.pgm"):
    return [[path.format(a, i), path.format(b, j), int(a == b)] for a, i, b, j in PAIRS]


def test_lists_of_paths_give_the_numbers_of_lfws_layout_with_no_gallery(data):
    lfw = [[a, i, j] if a == b else [a, i, b, j] for a, i, b, j in PAIRS]
    save(data / "lfw.txt", [[2, 15], *lfw], "\t")
    save(data / "paths.txt", [[*row, at // 30] for at, row in enumerate(path_pairs())], " ")
    (data / "loose").mkdir()
    for file in (data / "photos").rglob("*.pgm"):
        shutil.copy(file, data / "loose" / f"{file.parent.name} {file.name}")
    save(
        data / "loose.txt",
        [[*row, at // 30] for at, row in enumerate(path_pairs("{} {}.pgm"))],
        " ",
    )
    datasets = {
        "lfw": {"source": "photos", "pairs": "lfw.txt", "identification": False},
        "paths": {"source": "photos", "pairs": "paths.txt"},
        "loose": {"source": "loose", "pairs": "loose.txt"},
    }
    tables, study = run(data, datasets)
    assert not (tables["results"] or tables["left_out"])
    assert "verification.csv" in study.output
    for table in ("verification", "tar"):
        expected = numbers(tables[table], "lfw")
        for name in ("paths", "loose"):
            assert numbers(tables[table], name) == [pytest.approx(row) for row in expected]
    assert ["link" in row["intervals"] for row in tables["tar"][::2]] == [False, False, True]


@pytest.mark.parametrize(
    "form",
    [
        lambda a, b, same: f"{a} {b} {same}",
        lambda a, b, same: f"{same}\t{a}\t{b}",
        lambda a, b, same: f'"{a}";"{b}";{"TRUE" if same else "FALSE"}',
        lambda a, b, same: f"C:\\My Data\\Photos\\{a.upper()} ./{b} {same or -1}".replace(
            "/", "\\"
        ),
        lambda a, b, same: f"/data/photos/{a},{b},{same}.0,",
    ],
)
def test_a_list_of_paths_reads_alike_however_it_was_saved(data, form):
    store = by_folder(list_source(data / "photos", ResultsFolder(data / "results")))
    lines = [form(*row) for row in path_pairs()]
    (data / "p.txt").write_text("\r\n".join(["My pairs", "", *lines, "# the end"]), "utf-16")
    pairs = read_pairs(data / "p.txt", store)
    assert list(map(list, zip(pairs.first, pairs.second, pairs.same, strict=True))) == path_pairs()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("s1/9.pgm s1/2.pgm 1", "line 1: the data set has no photos that s1/9.pgm"),
        ("s9/1.pgm s1/2.pgm 0", "no photos that s9/1.pgm"),
        ("1.pgm s1/2.pgm 1", "has 6 photos that 1.pgm"),
        ("s1/1.pgm s1/2.pgm", "line 1: cannot read"),
        ("s1/1.pgm s1/2.pgm 2", "line 1: cannot read"),
        ("s1/1.pgm s1/2 1", "line 1: cannot read"),
        ("s1/1.pgm s1/1.pgm 1", "with itself"),
    ],
)
def test_a_bad_line_of_paths_is_named(data, line, message):
    store = by_folder(list_source(data / "photos", ResultsFolder(data / "results")))
    with pytest.raises(UserError, match=message):
        read_pairs(save(data / "p.txt", [[line], *path_pairs()], " "), store)


@pytest.mark.parametrize(("protocol", "wrap"), [(2, bytes), (4, lambda b: np.frombuffer(b, "u1"))])
def test_insightfaces_bin_gives_the_numbers_of_its_pairs(shared, data, protocol, wrap):
    order = np.random.default_rng(0).permutation(path_pairs()).tolist()
    for file in list((data / "photos").rglob("*.pgm")):
        file.write_bytes(encoded(np.pad(read(file), ((0, 0), (10, 10), (0, 0)))))
    images = [wrap((data / "photos" / name).read_bytes()) for row in order for name in row[:2]]
    same = np.array([row[2] == "1" for row in order])
    (data / "set.bin").write_bytes(pickle.dumps((images, list(same)), protocol))
    save(data / "p.txt", [[*row, at // 6] for at, row in enumerate(order)])
    datasets = {"bin": {"source": "set.bin"}, "list": {"source": "photos", "pairs": "p.txt"}}
    datasets["list"]["align"] = "arcface"
    study = Study(data, {"datasets": datasets, "algorithms": {"edgeface": {"variant": "xxs"}}})
    assert "rule classify" in study.run("-n").output
    tables = study.compute()
    assert numbers(tables["verification"], "bin") == [
        pytest.approx(numbers(tables["verification"], "list")[0])
    ]
    assert len(facestress.load(data).features("bin", "edgeface")) == 36


class MakesAFile:
    def __reduce__(self):
        return Path.touch, (Path("made"),)


def test_nothing_in_a_bin_is_run(data):
    (data / "set.bin").write_bytes(pickle.dumps(([MakesAFile()] * 2, [True])))
    Study(data, {"datasets": {"d": {"source": "set.bin"}}, "algorithms": ["pca"]}).save()
    assert "could run any code" in command("run", cwd=data, fails=True)
    assert not (data / "made").exists()


def test_the_manuals_forms_are_valid():
    from facestress.config.schema import Dataset

    blocks = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs" / "datasets.md").read_text(), re.S)
    datasets = [each for block in blocks for each in yaml.safe_load(block)["datasets"].values()]
    assert len(list(map(Dataset.model_validate, datasets))) >= 6


@pytest.mark.parametrize(
    ("header", "columns", "message"),
    [
        ("a,b,same_camera,same,fold_id", lambda a, b, same, at: (a, b, 1, same, at // 30), None),
        ("probe,gallery,fold,label", lambda a, b, same, at: (b, a, at // 30, same), None),
        ("a,b,is_impostor", lambda a, b, same, at: (a, b, 1 - same), "title that column `same`"),
        ("a,b,y", lambda a, b, same, at: (a, b, 1 - same), "So do 60 of its 60 lines"),
        ("a,b,y", lambda a, b, same, at: (a, b, same if at else 0), "line 2 says that s1/1.pgm"),
        ("a,b,y", lambda a, b, same, at: ("s1/1.pgm", "s1/2.pgm", same), "lines 2 and 17"),
    ],
)
def test_no_column_of_pairs_is_misread(data, header, columns, message):
    store = by_folder(list_source(data / "photos", ResultsFolder(data / "results")))
    path = save(
        data / "p.csv", [[header], *(columns(*row, at) for at, row in enumerate(path_pairs()))]
    )
    if message:
        with pytest.raises(UserError, match=message):
            read_pairs(path, store)
    else:
        pairs = read_pairs(path, store)
        assert (
            list(map(list, zip(pairs.first, pairs.second, pairs.same, strict=True))) == path_pairs()
        )
        assert pairs.fold == [0] * 30 + [1] * 30


@pytest.mark.parametrize("second", ["{}/night/photos/s1/2.pgm", "D:/2024/photos/s1/2.pgm"])
def test_a_missing_file_is_not_replaced_by_one_with_the_same_ending(data, second):
    rows = [["path", "person"], ["D:/2023/photos/s1/1.pgm", "A"], [second.format(data), "A"]]
    with pytest.raises(UserError, match="line 3: there is no file"):
        read_manifest(save(data / "m.csv", rows))


def test_a_misspelt_badge_is_pointed_out_and_slices_have_the_doors_errors(data):
    (data / "badges").mkdir()
    for person, name in zip(PEOPLE, ["Ann Lee", "Bo_Ng", "Cy", "Serena", "Eve"], strict=False):
        shutil.copy(data / "enrol" / person / "1.pgm", data / "badges" / f"{name}.pgm")
    (data / "frames").mkdir()
    for person, name in zip(PEOPLE, ["Ann_Lee", "Bo_Ng", "Cy", "Sereena", "X", "Y"], strict=True):
        for n in (3, 4, 5, 6):
            shutil.copy(
                data / "door" / person / f"{n}.pgm", data / "frames" / f"{name}_{n % 2}{n}.pgm"
            )
    door = {
        "source": {"gallery": "badges", "probe": "frames"},
        "pattern": "{person}_{shot}",
        "slices": "shot",
    }
    tables, study = run(data, {"door": door}, target={"identified": 0.5, "strangers_accepted": 0.1})
    assert "gallery: 5, of whom 2 have no probe. Strangers among the probes: 3." in study.output
    assert "Is the gallery's 'Serena' the stranger 'Sereena'?" in study.output
    slices, (whole, _) = (
        [row for row in tables["slices"] if not row["parameters"]],
        tables["open_set"],
    )
    for rate in ("fpir", "fnir"):
        assert np.mean([row[rate] for row in slices]) == pytest.approx(whole[rate])
    assert tables["limits"][0]["sample"] == "too small"
