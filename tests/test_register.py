"""The register, from tables as `attend` writes them and as spreadsheets save them."""

import os
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import table

from facestress.attendance.dates import readings_of
from facestress.attendance.evidence import Decision, Evidence
from facestress.cli.main import main

HEADER = "id,name,status,score,date,decided_by\n"
NAMES = {"007": "Zoë", "8": "'=Bo", "9": "Cy"}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lecture(folder, day, *statuses):
    Path(folder).mkdir()
    marks = dict(zip(NAMES, statuses, strict=False))
    rows = [f"{key},{NAMES[key]},{status},0.5,{day},facestress\n" for key, status in marks.items()]
    Path(folder, "attendance.csv").write_text(HEADER + "".join(rows))
    decisions = {key: Decision(status=status) for key, status in marks.items()}
    Path(folder, "faces.json").write_text(Evidence(day=day, decisions=decisions).model_dump_json())
    return Path(folder, "attendance.csv")


def register(*arguments, out="term.csv"):
    assert main(["register", *arguments, "--out", out]) == 0
    return [list(row.values()) for row in table(out)] if out.endswith("csv") else None


def refusal(capsys, *arguments):
    assert main(["register", *arguments, "--out", "term.csv"]) == 1
    return capsys.readouterr().err


def test_people_by_lectures_with_totals_blanks_and_open_reviews(capsys):
    lecture("late", "2027-01-12", "not_seen", "review", "present")
    file = lecture("early", "2027-01-05", "present", "not_seen")
    file.write_text(file.read_text().replace("not_seen", "excused"))
    assert register("late", "early", "early/attendance.csv") == [
        ["007", "Zoë", "present", "not_seen", "2", "1", "0", "0", "1", "0", "0", "0"],
        ["8", "'=Bo", "excused (manual)", "review", "2", "0", "0", "1", "0", "1", "0", "1"],
        ["9", "Cy", "", "present", "1", "1", "0", "0", "0", "0", "0", "0"],
    ]
    assert list(table("term.csv")[0]) == [
        "id", "name", "2027-01-05", "2027-01-12", "lectures", "present", "absent", "excused",
        "not_seen", "review", "not_enrolled", "manual",
    ]  # fmt: skip
    assert "late has 1 still to review" in capsys.readouterr().err
    register("late", "early", out="term.xlsx")
    sheet = openpyxl.load_workbook("term.xlsx").active
    assert [cell.value for cell in sheet[3]][:5] == ["8", "=Bo", "excused (manual)", "review", 2]
    assert (sheet["A2"].value, sheet["B3"].data_type, sheet["C3"].font.italic) == ("007", "s", True)


@pytest.mark.parametrize("day", ["05/01/2027", "1/5/27", "05.01.2027", "5-Jan-27", "46392", ""])
def test_a_table_that_excel_saved_counts(day):
    file = lecture("a", "2027-01-05", "not_seen", "present")
    rows = ["Week 1;;;;;", "", HEADER.upper().replace(",", ";").strip()]
    rows += [
        f"7;Zoë; Present ;0,5;{day};facestress",
        ";;;;;",
        f"8;'=Bo;present;0,5;{day};facestress",
    ]
    file.write_bytes("\r\n".join([*rows, "10;Guest;P;;;"]).encode("cp1252"))
    assert [row[:3] for row in register("a")] == [
        ["007", "Zoë", "present (manual)"],
        ["8", "'=Bo", "present"],
        ["10", "Guest", "present (manual)"],
    ]
    assert "2027-01-05" in table("term.csv")[0]


def test_corrections_in_the_table_and_in_a_workbook_beside_it_both_count(capsys):
    file = lecture("a", "2027-01-05", "not_seen", "review")
    book = openpyxl.Workbook()
    book.active.append(HEADER.strip().split(","))
    book.active.append([7, "Zoë", "excused", None, datetime(2027, 1, 5), "facestress"])
    book.active.append([8, "Bo", "review", 0.5, datetime(2027, 1, 5), "facestress"])
    book.save("a/attendance.xlsx")
    file.write_text(file.read_text().replace("review", "present"))
    assert [row[2] for row in register("a")] == ["excused (manual)", "present (manual)"]
    file.write_text(file.read_text().replace("not_seen", "absent"))
    assert "Zoë is absent in a/attendance.csv, but excused in" in refusal(capsys, "a")


def test_tables_of_the_first_version_and_a_later_roster_make_one_row():
    for week in (10, 2):
        Path(f"week{week}").mkdir()
        Path(f"week{week}/attendance.csv").write_text("id,name,status,score\nZoë,Zoë,present,0.7\n")
    lecture("dated", "2027-01-05", "not_seen")
    assert [row[:6] for row in register("week10", "week2", "dated")] == [
        ["007", "Zoë", "not_seen", "present", "present", "3"]
    ]
    assert list(table("term.csv")[0])[2:5] == ["2027-01-05", "week2", "week10"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("not_seen", "late", "line 2: the status 'late' is none of"),
        ("not_seen", "", "line 2: the status '' is none of"),
        ("8,", "7,", "the id 007 on lines 2 and 3"),
        ("007", "1.23E+11", "has turned the id of Zoë"),
        ("2027-01-05", "02/03/2027", "could be 2027-02-03 or 2027-03-02"),
        ("2027-01-05", "Tuesday", "cannot be read as a date"),
        ("status", "state", "needs a header row"),
    ],
)
def test_what_is_unclear_is_named(capsys, old, new, message):
    file = lecture("a", "2027-01-05", "not_seen", "present")
    file.write_text(file.read_text().replace(old, new))
    assert message in refusal(capsys, "a")


def test_only_an_untouched_register_is_replaced(capsys):
    lecture("a", "2027-01-05", "present")
    lecture("b", "2027-01-05", "present")
    register("a")
    register("a", "b", "term.csv")
    assert list(table("term.csv")[0])[2:4] == ["2027-01-05 a", "2027-01-05 b"]
    Path("term.csv").write_text("my notes")
    assert "--overwrite" in refusal(capsys, "a")
    assert Path("term.csv").read_text() == "my notes"


@given(st.dates(date(2001, 1, 1), date(2060, 1, 1)))
def test_every_spelling_of_a_day_can_mean_it(day):
    for spelling in ("%Y-%m-%d 00:00:00", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%B %d, %Y"):
        assert day in readings_of(day.strftime(spelling))
    assert readings_of(str(day)) == {day}


def test_one_id_of_two_people_is_refused(capsys):
    lecture("a", "2027-01-05", "present")
    file = lecture("b", "2027-01-12", "present")
    file.write_text(file.read_text().replace("Zoë", "Zed Other"))
    assert "is Zed Other in b, but Zoë before" in refusal(capsys, "a", "b")


def test_an_old_workbook_does_not_bring_back_an_undone_choice(capsys):
    book = openpyxl.Workbook()
    book.active.append(HEADER.strip().split(","))
    book.active.append([7, "Zoë", "absent", None, None, "reviewer"])
    lecture("a", "2027-01-05", "present")
    book.save("a/attendance.xlsx")
    os.utime("a/attendance.xlsx", (0, 0))
    assert "Make them agree" in refusal(capsys, "a")


@pytest.mark.parametrize("name", ["Attendance.xlsx", "ATTENDANCE.XLSX"])
def test_workbook_counts_in_any_letter_case(name):
    lecture("a", "2027-01-05", "present")
    book = openpyxl.Workbook()
    book.active.append(HEADER.strip().split(","))
    book.active.append([7, "Zoë", "excused"])
    book.save(f"a/{name}")
    assert register("a")[0][2] == "excused (manual)"


@pytest.mark.parametrize("name", ["attendance (1).csv", "corrected.csv", "Attendance.CSV"])
def test_corrections_under_another_name_are_reported(capsys, name):
    text = lecture("a", "2027-01-05", "present").read_text()
    Path("a/roster.csv").write_text("id,name\n7,Zoë\n")
    Path("a", name).write_text(text)
    assert register("a")[0][2] == "present"
    Path("a", name).write_text(text.replace("present", "excused"))
    assert f"{name} says that Zoë is excused, but is not counted" in refusal(capsys, "a")


def test_unreadable_table_in_a_lecture_is_named(capsys):
    text = lecture("a", "2027-01-05", "present").read_text()
    Path("a/corrected.csv").write_text(text.replace("present", "late"))
    register("a")
    assert "corrections in a/corrected.csv are not counted" in capsys.readouterr().err
