"""Rosters, pairs, attributes and groups, as editors and spreadsheets save them."""

import csv
import io

import openpyxl
import pytest

from facestress.attendance.roster import read_roster
from facestress.dfi.attributes import read_attributes
from facestress.errors import UserError
from facestress.ingest.groups import read_groups
from facestress.ingest.pairs import read_pairs
from facestress.ingest.store import File, store_of
from facestress.storage.spreadsheets import as_csv

FORMS = ["comma", "semicolon", "tab", "windows", "title", "gaps", "padded", "quoted", "xlsx"]
FORMS += ["cp1252", "utf-16", "old mac", "notes first", "old copy hidden"]


@pytest.fixture(params=FORMS)
def save(request, tmp_path):
    def write(rows):
        form, path = request.param, tmp_path / "table.csv"
        width = max(map(len, rows))
        rows = {
            "title": [["Spring term, room 4"], [], *rows],
            "gaps": [row for each in rows for row in (each, [""] * width)],
            "padded": [
                [f" {cell} " for cell in row] + [""] * (width + 1 - len(row)) for row in rows
            ],
        }.get(form, rows)
        if form in ("xlsx", "notes first", "old copy hidden"):
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            if form == "notes first":
                book.create_sheet("Notes", 0).append(["Ask the office for changes"])
            if form == "old copy hidden":
                old = book.create_sheet("Old", 0)
                old.sheet_state = "hidden"
                for row in rows[:2]:
                    old.append(row)
            book.save(path := tmp_path / "table.xlsx")
            return path
        text = io.StringIO()
        separator = {"semicolon": ";", "tab": "\t"}.get(form, ",")
        quoting = csv.QUOTE_ALL if form == "quoted" else csv.QUOTE_MINIMAL
        csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(rows)
        encoding = {"windows": "utf-8-sig", "cp1252": form, "utf-16": form}.get(form, "utf-8")
        newline = {"windows": "\r\n", "old mac": "\r"}.get(form)
        path.write_text(text.getvalue(), encoding, newline=newline)
        return path

    return write


def test_roster(save):
    people = read_roster(
        save([["Name", "ID", "Role"], ["Lee, Zoë", 7, "student"], ["Ng, Al", "x1", ""]])
    )
    assert [(p.id, p.name, p.role) for p in people] == [
        ("7", "Lee, Zoë", "student"),
        ("x1", "Ng, Al", ""),
    ]


@pytest.fixture
def store(tmp_path):
    names = [(name, f"{name}/{name}_000{i}.jpg") for name in ("Ann_Lee", "Bo") for i in (1, 2)]
    return store_of((name, File(tmp_path, location, "", 0)) for name, location in names)


def test_pairs(save, store):
    rows = [
        [2, 1],
        ["Ann_Lee", 1, 2],
        ["ann lee", 1, "Bo", 2],
        ["Bo", 1, 2],
        ["Bo", 1, "Ann_Lee", 2],
    ]
    pairs = read_pairs(save(rows), store)
    assert pairs.second == [
        "Ann_Lee/Ann_Lee_0002.jpg",
        "Bo/Bo_0002.jpg",
        "Bo/Bo_0002.jpg",
        "Ann_Lee/Ann_Lee_0002.jpg",
    ]
    assert pairs.fold == [0, 0, 1, 1]


def test_attributes(save):
    table = read_attributes(
        save([["Image", "Male", "No Beard"], ["A/a_1.jpg", 1, "no"], ["B\\b 1.PNG", 0, "TRUE"]])
    )
    assert table.titles == ["male", "no beard", "female"]
    assert table.of("A/a_1.jpg").tolist() == [True, False, False]
    assert table.of("B/b 1.png").tolist() == [False, True, True]
    assert table.of("B/a_1.jpg") is None


def test_groups(save):
    path = save([["Person", "GROUP"], ["ann lee", "Day"], ["Bo", "day"]])
    assert read_groups(path, ["Ann_Lee", "Bo", "Cy"]).of_person == {
        "Ann_Lee": "Day",
        "Bo": "Day",
        "Cy": "(not given)",
    }


def test_official_attribute_scores_agree_with_the_published_thresholding(shared, lfw):
    official = read_attributes(shared / "lfw_attributes_sample.txt")
    published = read_attributes(shared / "lfw_attributes.csv")
    names = [f"{f.parent.name}/{f.name}" for files in lfw.values() for f in files]
    both = [name for name in names if official.of(name) is not None]
    assert len(both) == 200
    order = [official.column(title) for title in published.titles]
    agreement = sum((official.of(name)[order] == published.of(name)).mean() for name in both) / 200
    assert agreement > 0.96  # the sample's own two thirds differ a little from the full table's


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,name\n1,Ann\n01,Bo", "line 3 uses the id 01 a second time"),
        (b"id,name\n1,Lee, Ann", "line 2 has more cells than the header"),
        (b"id,name\n,Ann", "line 2 needs both an id and a name"),
        (b"Nr,Who\n1,Ann", "with the columns id and name. It has 'Nr', 'Who'"),
        (b'id,name\n1,"Al Ng\n2,Bo\n3,Cy\n', "line 2: a quote opens here and is not closed"),
        (b'id,name\n1,Al\n2,"Bo\n3,"Cy"\n4,Di', "line 3: a quote opens"),
        (b'id,name\n1,"Al\n2,Bo"\n', "line 2: a quote opens"),
        (b'id,name,role\n1,Al\n2,"Bo,tutor', "line 3: a quote opens"),
        (b'id,name,role\n1,"Al,x\n2,Bo\n3,Cy",x', "line 2: the name runs on into the next rows"),
        (b"id,name\n2.02701E+11,Al", "line 2: the spreadsheet has turned the id into"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old .xls .* Save it as .xlsx"),
        (b"PK\x03\x04 cut short", "is damaged, or is not an .xlsx"),
        ("id,name\n1,Иван Петров".encode("cp1251"), "encoding"),
        ("id,name\n1,山田太郎".encode("shift_jis"), "encoding"),
    ],
)
def test_an_ambiguous_roster_is_refused_by_line(tmp_path, content, message):
    (tmp_path / "roster.csv").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_roster(tmp_path / "roster.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Bo 1 2\nBo 1 Ann_Lee 9", "line 2: the data set has no photos of Ann_Lee"),
        ("10 300\nBo 1 2\nBo 1 Ann_Lee 1", "promise 6000"),
        ("Bo 1 2\nBo one two", "line 2: cannot read"),
        ("Bo 1 1", "pairs a photo with itself"),
    ],
)
def test_bad_pairs_are_refused_by_line(tmp_path, store, text, message):
    (tmp_path / "pairs.txt").write_text(text)
    with pytest.raises(UserError, match=message):
        read_pairs(tmp_path / "pairs.txt", store)


def test_text_stays_text_in_a_spreadsheet():
    content = as_csv(["a"], [["=1+1", "@x", "-y", -1.5, "Zoë"]])
    assert content == "\ufeffa\r\n'=1+1,'@x,'-y,-1.5,Zoë\r\n".encode()


def test_remarks_dated_titles_and_decimal_ids_change_nothing(tmp_path, store):
    path = tmp_path / "table.csv"
    path.write_text("image;Note;Male\nA/1.jpg;checked;1,5\nA/2.jpg;;-0,5")
    assert read_attributes(path).values.tolist() == [[True, False], [False, True]]
    path.write_text("2027\nSpring term\nBo 1 2\nAnn_Lee 1 Bo 2")
    assert len(read_pairs(path, store).first) == 2
    path.write_text("id,name\n12.0,Al")
    assert read_roster(path)[0].id == "12"


@pytest.mark.parametrize(
    "rows",
    [
        [
            ["First name", "Surname", "ID number", "Email address"],
            ["Inés", "Muñoz", "0407", "im@school.example"],
            ["Jürgen", "van Dijk", "0412", "jd@school.example"],
        ],
        [
            ["Student", "ID", "SIS User ID", "Quiz 1"],
            ["", "", "", "Manual Posting"],
            ["    Points Possible", "", "", "10"],
            ["Muñoz, Inés", "71", "0407", "8"],
            ["van Dijk, Jürgen", "72", "0412", "9"],
            ["Student, Test", "73", "", ""],
        ],
        [
            ["Last Name", "First Name", "Username", "Student ID", "Notes"],
            ["Muñoz", "Inés", "im", "0407", "joined late,\nsits in front"],
            ["van Dijk", "Jürgen", "jd", "0412", ""],
        ],
        [
            ["ID", "Name", "Surname"],
            ["0407", "Inés", "Muñoz"],
            ["0412", "Jürgen van Dijk", "van Dijk"],
        ],
    ],
    ids=["moodle", "canvas", "blackboard", "name and surname"],
)
def test_rosters_as_learning_platforms_export_them(save, rows):
    people = read_roster(save(rows))
    assert [(p.id, p.name) for p in people] == [("0407", "Inés Muñoz"), ("0412", "Jürgen van Dijk")]


def test_text_that_is_called_xls_is_read_as_text(tmp_path):
    (tmp_path / "class.xls").write_text('"ID"\t"Name"\r\n="007"\t"李娜"', "utf-16")
    assert [(p.id, p.name) for p in read_roster(tmp_path / "class.xls")] == [("007", "李娜")]


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in (["id", "name", "role"], [407, "Al", "tutor"], [412, "Bo"]):
        book.active.append(row)
    return book


def roster_of(book, tmp_path):
    book.save(tmp_path / "class.xlsx")
    return [(p.id, p.name, p.role) for p in read_roster(tmp_path / "class.xlsx")]


@pytest.mark.parametrize(
    ("pattern", "shown"),
    [("00000", "00407"), ('"S"0000', "S0407"), (r"00\-000", "00-407"), ("00", "407"),
     ("[$-409]0000_);(0000)", "0407"), ("#,##0.00", "407"), ("General", "407")],
)  # fmt: skip
def test_a_workbooks_ids_and_merged_cells_are_read_as_they_are_shown(
    book, tmp_path, pattern, shown
):
    book.active["A2"].number_format = pattern
    book.active.merge_cells("C2:C3")
    assert roster_of(book, tmp_path) == [(shown, "Al", "tutor"), ("412", "Bo", "tutor")]


def test_an_ambiguous_workbook_is_refused_by_its_cause(book, tmp_path):
    book.active["D1"], book.active["D2"] = "mark", "=1+1"
    assert len(roster_of(book, tmp_path)) == 2
    book.active["C3"] = "=C2"
    with pytest.raises(UserError, match="line 3: the role is a formula that has not been"):
        roster_of(book, tmp_path)
    book.active.row_dimensions[2].hidden = True
    with pytest.raises(UserError, match="row 2 is hidden"):
        roster_of(book, tmp_path)
    book.create_sheet("Spring").append(["id", "name"])
    with pytest.raises(UserError, match="both the sheets 'Sheet' and 'Spring'"):
        roster_of(book, tmp_path)


def test_groups_match_ids_without_their_zeros_and_name_rows_that_match_nobody(study):
    for number, folder in enumerate(sorted((study.folder / "photos").iterdir()), 1):
        folder.rename(folder.with_name(f"{number:03}"))
    (study.folder / "groups.csv").write_text("id,group\n1,day\n2.0,day\n003,night\n77,night\n")
    study.config["datasets"]["faces"]["groups"] = "groups.csv"
    tables = study.compute()
    sizes = {row["group"]: row["people"] for row in tables["groups"]}
    assert sizes == {"day": 2, "night": 1, "(not given)": 3}
    assert [(row["name"], row["reason"]) for row in tables["left_out"]] == [
        ("77", "is on line 5 of groups.csv, but no folder has that name")
    ]


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["Jan Novák", "Eva Malá", "Petr Veselý", "Jiří Dvořák"], "cp1250"),
        (["Łukasz Bąk"], "cp1250"),
        (["Zoë Müller", "José Li"], "mac_roman"),
        (["王伟"], "gbk"),
    ],
)
def test_legacy_encoding_is_named_with_every_non_ascii_name(tmp_path, capsys, names, encoding):
    rows = [f"{index},{name}" for index, name in enumerate([*names, "Plain Name"], 1)]
    (tmp_path / "roster.csv").write_bytes("\n".join(["id,name", *rows]).encode(encoding))
    *people, _ = read_roster(tmp_path / "roster.csv")
    first_line, *listed = capsys.readouterr().err.splitlines()
    assert "Windows-1252" in first_line
    assert [line.strip() for line in listed] == [person.name for person in people]
