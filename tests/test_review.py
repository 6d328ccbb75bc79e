"""`facestress review`, in a browser and by its requests."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect
from support import read, run_program, table

from facestress.attendance import gallery
from facestress.attendance.evidence import read_evidence
from facestress.attendance.review.corrections import Corrections
from facestress.attendance.review.server import create_app
from facestress.cli.main import main
from facestress.errors import UserError

NAMES = ["=Zoë <b>&", "Far Back", "Further Back", "No Photo", "Away", "Ill"]


@pytest.fixture(scope="module")
def attended(lfw, tmp_path_factory):
    """One person present, two to review, one unknown face who is on the roster, and two away."""
    folder = tmp_path_factory.mktemp("class")
    cast = [files for files in lfw.values() if len(files) >= 20][:6]
    for number in (1, 2, 3, 5, 6):
        (folder / "people" / str(number)).mkdir(parents=True)
        for file in cast[number - 1][:3]:
            shutil.copy(file, folder / "people" / str(number))
    roster = "".join(f"00{number},{name}\n" for number, name in enumerate(NAMES, 1))
    (folder / "roster.csv").write_text(f"id,name\n{roster}")
    canvas = Image.new("RGB", (700, 200), "grey")
    for place, own in enumerate([cast[0], cast[3]]):
        canvas.paste(Image.fromarray(read(own[5])[40:215, 55:195]), (200 * place, 10))
    for place, own in enumerate(cast[1:3]):
        canvas.paste(
            Image.open(own[5]).resize((42, 42), Image.Resampling.LANCZOS), (450 + 100 * place, 80)
        )
    canvas.save(folder / "class.png")
    with contextlib.chdir(folder):
        main(["enrol", "people", "--gallery", "g.h5", "--roster", "roster.csv"])
        main(["attend", "class.png", "--gallery", "g.h5", "--out", "out", "--date", "2027-01-05"])
    return folder


@pytest.fixture
def lecture(attended, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(attended, tmp_path / "class"))
    assert marks() == ["present", "review", "review", "not_enrolled", "not_seen", "not_seen"]


def marks():
    rows = table("out/attendance.csv")
    return [row["status"] + "!" * (row["decided_by"] == "reviewer") for row in rows]


def photos():
    return [len(person.portraits) for person in gallery.load(Path("g.h5"))]


@pytest.fixture
def server(lecture):
    command = [sys.executable, "-m", "facestress", "review", "out", "--gallery", "g.h5"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        process.link = process.stdout.readline().split()[1]
        yield process
        process.kill()


def test_from_enrolment_through_review_to_the_register(server, page):
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    assert server.link.startswith("http://127.0.0.1:")
    page.goto(server.link)
    message = page.locator("#message")
    expect(page.locator("#everyone .item").first).to_contain_text(NAMES[0])
    expect(page.locator("#overview")).to_be_visible()
    first = Path("out/attendance.csv").read_bytes()

    page.keyboard.type("yn")
    expect(message).to_have_text("Saved: Further Back is not seen.")
    assert marks()[1:3] == ["present!", "not_seen!"]
    expect(page.locator("#unknown .item")).to_have_count(2)
    page.keyboard.type("uu")
    expect(message).to_have_text("Saved: Far Back is to review.")
    assert Path("out/attendance.csv").read_bytes() == first

    page.locator("#doubtful").get_by_role("button", name="Confirm").first.dblclick()
    expect(message).to_have_text("Saved: Far Back is present.")
    page.get_by_label("Name this face").fill("no pho")
    page.keyboard.press("Enter")
    expect(message).to_have_text("Saved: No Photo is present.")
    assert photos() == [3, 3, 3, 0, 3, 3]
    page.get_by_role("button", name="Enrol face").last.click()
    expect(message).to_contain_text("and in the gallery", timeout=30_000)
    assert photos() == [3, 3, 3, 1, 3, 3]
    page.keyboard.type("/away")
    page.keyboard.press("Enter")
    page.keyboard.press("a")
    expect(message).to_have_text("Saved: Away is absent.")
    page.get_by_label("Find").fill("")
    page.locator("#everyone .item").last.get_by_role("button", name="Excused").click()
    expect(message).to_have_text("Saved: Ill is excused.")
    assert not faults

    server.kill()
    server.wait()
    page.keyboard.press("p")
    expect(message).to_contain_text("Not saved")
    assert main(["register", "out", "--out", "term.csv"]) == 0
    assert [row["2027-01-05"] for row in table("term.csv")] == [
        "present", "present (manual)", "review", "present (manual)", "absent (manual)",
        "excused (manual)",
    ]  # fmt: skip
    main(["attend", "class.png", "--gallery", "g.h5", "--out", "next"])
    assert table("next/attendance.csv")[3]["status"] == "present"
    trace = gallery.load(Path("g.h5")).people[3].descriptors.tobytes()
    assert trace in Path("g.h5").read_bytes()
    main(["forget", "4", "--gallery", "g.h5"])
    assert trace not in Path("g.h5").read_bytes()


@pytest.fixture
def client(lecture):
    return create_app(Corrections(Path("out"), Path("g.h5")), "secret").test_client()


def choose(client, **choice):
    return client.post("/choose?token=secret", json=choice)


@pytest.mark.parametrize(
    ("query", "headers"),
    [
        ("", {}),
        ("?token=sécret", {}),
        ("?token=secret", {"Origin": "http://other.example"}),
        ("?token=secret", {"Origin": "http://localhost:1"}),
        ("?token=secret", {"Origin": "null"}),
        ("?token=secret", {"Sec-Fetch-Site": "same-site"}),
        ("?token=secret", {"Host": "other.example"}),
    ],
)
def test_a_request_without_the_token_or_from_another_site_is_refused(client, query, headers):
    for path in ("/", "/lecture", "/photo/0"):
        assert client.get(f"{path}?token=secret").status_code == 200
        assert client.get(path + query, headers=headers).status_code in (400, 403)
    assert client.get("/page/secret/review.js").status_code == 200
    assert client.get(f"/page/other/review.js{query}", headers=headers).status_code >= 400
    choice = {"id": "001", "status": "absent"}
    assert client.post(f"/choose{query}", json=choice, headers=headers).status_code in (400, 403)
    assert marks()[0] == "present"


def test_a_face_leaves_the_gallery_with_the_choice_that_confirmed_it(client):
    assert choose(client, id="005", status="present", face=3, in_gallery=True).status_code == 200
    assert photos()[4] == 4
    choose(client, id="005", status="not_seen", is_manual=False)
    assert (photos()[4], marks()[4]) == (3, "not_seen")


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"id": "005", "status": "present", "face": 0}, "Reject it there first"),
        ({"id": "005", "status": "present", "face": 99}, "cannot go with"),
        ({"id": "005", "status": "late"}, "not a status"),
        ({"id": "99", "status": "absent"}, "nobody with the id"),
        ({"id": "002", "status": "present", "face": 1, "in_gallery": True}, "too small"),
    ],
)
def test_an_impossible_choice_changes_nothing(client, choice, message):
    before = marks()
    assert message in choose(client, **choice).json["error"]
    assert marks() == before


def test_edits_in_a_spreadsheet_meanwhile_are_kept(client):
    Path("out/attendance.csv").write_text(
        "Week 1\nid;name;status;note;Marks\n1;Zoë;present;;-2\n"
        "5;Away;A;rang in;007\n6;Ill;not seen;;\n"
    )
    rows = choose(client, id="006", status="excused").json["rows"]
    assert [(row["status"], row["is_manual"]) for row in rows] == [
        ("present", False), ("absent", True), ("excused", True),
    ]  # fmt: skip
    lines = Path("out/attendance.csv").read_text("utf-8-sig").splitlines()
    assert [line.rstrip(",") for line in (lines[0], *lines[2:4])] == [
        "Week 1", "1,Zoë,present,,-2", "5,Away,A,rang in,007",
    ]  # fmt: skip


def test_a_lecture_that_was_attended_anew_is_not_corrected_from_the_old_page(client):
    os.utime("out/faces.json", (0, 0))
    assert "attended anew" in choose(client, id="001", status="absent").json["error"]


def test_a_choice_from_a_stale_tab_is_refused(client):
    seen = {"status": "not_seen", "is_manual": False}
    assert choose(client, id="005", status="present", face=3, seen=seen).status_code == 200
    assert (
        "changed elsewhere" in choose(client, id="005", status="present", seen=seen).json["error"]
    )


def test_a_name_taken_back_in_a_spreadsheet_takes_its_face_from_the_gallery(client):
    choose(client, id="005", status="present", face=3, in_gallery=True)
    file = Path("out/attendance.csv")
    file.write_bytes(file.read_bytes().replace(b"Away,present", b"Away,A"))
    Corrections(Path("out"), Path("g.h5"))
    assert photos()[4] == 3


def test_no_face_joins_another_class_that_has_the_same_ids(client):
    with gallery.editing(Path("g.h5")) as opened:
        opened.people[4].name = "Zed Other"
    answer = choose(client, id="005", status="present", face=3, in_gallery=True)
    assert (answer.json["error"], photos()[4]) == ("Error: Away is not in g.h5.", 3)


def read_page():
    return Path("out/attendance.html").read_text()


def test_summary_page_follows_the_table(server, page, browser):
    page.goto(server.link)
    expect(page.locator("#doubtful .item")).to_have_count(2)
    page.keyboard.type("yy")
    expect(page.locator("#message")).to_have_text("Saved: Further Back is present.")
    summary = browser.new_page()
    summary.goto(Path("out/attendance.html").resolve().as_uri())
    expect(summary.locator("h1")).to_have_text("Attendance: out, 2027-01-05")
    expect(summary.locator("#counts")).to_have_text(
        "3 present, 2 not seen, 0 to review, 1 not enrolled. Unknown faces: 1."
    )
    edit_table(b"Away,not_seen", b"Away,E")
    assert main(["register", "out", "--out", "term.csv"]) == 0
    summary.reload()
    expect(summary.locator("tr", has_text="Away")).to_contain_text("excused")


def edit_table(old, new):
    path = Path("out/attendance.csv")
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def test_edited_summary_page_is_not_overwritten(client):
    edited = read_page().replace("<h1>", "<h1>Room 4: ")
    Path("out/attendance.html").write_text(edited)
    assert choose(client, id="005", status="absent").status_code == 200
    assert read_page() == edited


def search_for(page, text):
    page.keyboard.type(f"/{text}")
    page.keyboard.press("Enter")


def open_review(page, server):
    page.goto(server.link)
    expect(page.locator("#everyone .item").first).to_be_visible()
    return page.locator("#message")


def test_exact_name_wins_and_search_ignores_spelling(server, page):
    edit_table(b"Away,", b"Joann Lee,")
    edit_table(b"Ill,", b"Ann Lee,")
    edit_table(b"No Photo,", "Seán O\u2019Neil,".encode())
    message = open_review(page, server)
    for query, name in (("Ann Lee",) * 2, ("o'neil sean", "Seán"), ("lee, joann", "Joann Lee")):
        search_for(page, query)
        page.keyboard.press("e")
        expect(message).to_contain_text(f"Saved: {name}")
    page.get_by_label("Name this face").fill("Ann Lee")
    page.keyboard.press("Enter")
    expect(message).to_have_text("Saved: Ann Lee is present.")
    assert marks()[3:] == ["excused!", "excused!", "present!"]


def test_key_acts_on_the_selection_at_its_time_during_a_slow_save(server, page):
    message, held = open_review(page, server), []
    page.route("**/choose?*", lambda route: held.append(route), times=1)
    page.keyboard.press("y")
    search_for(page, "away")
    page.keyboard.press("e")
    search_for(page, "ill")
    expect(message).to_have_text("Saving…")
    assert marks()[1] == "review"
    held[0].continue_()
    expect(message).to_have_text("Saved: Away is excused.")
    assert marks() == ["present", "present!", "review", "not_enrolled", "excused!", "not_seen"]
    expect(page.locator(".item:focus")).to_contain_text("Ill")


def test_failed_undo_can_be_repeated(server, page):
    message = open_review(page, server)
    page.keyboard.type("yy")
    expect(message).to_have_text("Saved: Further Back is present.")
    edit_table(b"Ill,not_seen", b"Ill,late")
    page.keyboard.press("u")
    expect(message).to_contain_text("the status 'late'")
    edit_table(b"Ill,late", b"Ill,not_seen")
    page.keyboard.press("u")
    expect(message).to_have_text("Saved: Further Back is to review.")
    assert marks()[1:3] == ["present!", "review"]


def test_next_student_is_selected_when_one_leaves_the_filter(server, page):
    page.set_viewport_size({"width": 1280, "height": 400})
    message = open_review(page, server)
    search_for(page, "not seen")
    position = page.locator(".item:focus").bounding_box()["y"]
    page.keyboard.press("a")
    expect(message).to_have_text("Saved: Away is absent.")
    expect(page.locator(".item:focus")).to_contain_text("Ill")
    assert page.locator(".item:focus").bounding_box()["y"] == pytest.approx(position, abs=2)
    assert page.evaluate("scrollY") > 0


@pytest.mark.parametrize("width", [390, 640])
def test_every_action_works_by_touch(server, browser, width):
    page = browser.new_page(
        viewport={"width": width, "height": 700}, has_touch=True, is_mobile=True
    )
    message = open_review(page, server)

    def tap(section, text, button_name, expected):
        item = page.locator(f"{section} .item", has_text=text).first
        button = item.get_by_role("button", name=button_name).first
        assert min(map(button.bounding_box().get, ("width", "height"))) >= 44
        button.tap()  # which fails if another element covers the button
        expect(message).to_contain_text(expected, timeout=30_000)

    tap("#doubtful", "Far Back", "Confirm", "Far Back is present")
    tap("#doubtful", "Further", "Reject", "Further Back is not seen")
    page.get_by_role("button", name="Undo").tap()
    expect(message).to_contain_text("Further Back is to review")
    page.get_by_label("Name this face").fill("no photo")
    tap("#unknown", "", "Name", "No Photo is present")
    tap("#everyone", "No Photo", "Enrol face", "and in the gallery")
    for name in ("Absent", "Excused", "Present"):
        tap("#everyone", "Away", name, f"Away is {name.lower()}")
    tap("#everyone", "Away", "Reset", "Away is not seen")
    tap("#everyone", "Far Back", "Photo", "")
    expect(page.locator("#overview")).to_be_in_viewport()
    page.get_by_role("button", name="Close").tap()
    expect(page.locator("#overview")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_panel_shows_the_new_name_and_a_stale_tab_says_what_to_do(server, page):
    message = open_review(page, server)
    page.keyboard.press("n")
    page.get_by_label("Name this face").first.fill("Away")
    page.keyboard.press("Enter")
    expect(message).to_have_text("Saved: Away is present.")
    search_for(page, "away")
    assert "Away" in page.locator("#close-up text").all_text_contents()
    page.evaluate("history.replaceState(null, '', '?token=old')")
    page.keyboard.press("e")
    expect(message).to_contain_text("Open the one that `facestress review` printed last")


def test_another_classes_gallery_is_rejected_at_the_start(lecture, capsys):
    with gallery.editing(Path("g.h5")) as opened:
        for index, person in enumerate(opened):
            person.name = f"Other Student {index}"
    with pytest.raises(UserError, match="another class's gallery"):
        Corrections(Path("out"), Path("g.h5"))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_table_saved_by_libreoffice_goes_through_review_and_register(lecture, tmp_path, suffix):
    edit_table(b"Away,not_seen", b"Away,E")
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    run_program(
        *office, "--infilter=CSV:44,34,76", "--convert-to", "xlsx", "out/attendance.csv", cwd="."
    )
    if suffix == "csv":
        with_semicolons = "csv:Text - txt - csv (StarCalc):59,34,76"
        run_program(*office, "--convert-to", with_semicolons, "attendance.xlsx", cwd=".")
        assert "5;Away;E" in Path("attendance.csv").read_text()  # without the id's zeros
    else:
        edit_table(b"Away,E", b"Away,not_seen")
    shutil.move(f"attendance.{suffix}", f"out/attendance.{suffix}")
    client = create_app(Corrections(Path("out"), Path("g.h5")), "secret").test_client()
    rows = choose(client, id="002", status="present", face=1).json["rows"]
    assert [row["face"] for row in rows] == [0, 1, 2, None, None, None]
    assert main(["register", "out", "--out", "term.csv"]) == 0
    assert [(row["id"], row["2027-01-05"]) for row in table("term.csv")] == [
        ("001", "present"), ("002", "present (manual)"), ("003", "review"),
        ("004", "not_enrolled"), ("005", "excused (manual)"), ("006", "not_seen"),
    ]  # fmt: skip


def test_only_the_owner_can_read_a_lecture(client):
    choose(client, id="005", status="absent")
    paths = [Path("out"), *Path("out").iterdir()]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("arguments", [["--lectures", "out"], ["out"]])
def test_forget_erases_the_person_from_a_lecture(lecture, capsys, arguments):
    before = read_evidence(Path("out"))
    images = [before.faces[0].thumbnail, before.portraits["001"]]
    assert all(image in read_page() for image in images)
    assert main(["forget", "1", "--gallery", "g.h5"]) == 0
    assert "Not reached: lecture directories" in capsys.readouterr().err
    assert main(["forget", "1", *arguments, "--gallery", "g.h5"]) == 0
    stored = b"".join(path.read_bytes() for path in Path("out").iterdir())
    assert not [image for image in images if image.encode() in stored]
    assert not list(Path("out").glob("*.jpg"))
    corrections = Corrections(Path("out"), Path("g.h5"))
    assert [row["face"] for row in corrections.rows()] == [None, 0, 1, None, None, None]
    assert corrections.evidence.faces == before.faces[1:]


def test_enrolled_face_leaves_the_gallery_when_its_lecture_is_replaced(client):
    choose(client, id="005", status="present", face=3, in_gallery=True)
    Path("broken.png").write_bytes(b"no image")
    options = ["--gallery", "g.h5", "--out", "out", "--overwrite"]
    assert (main(["attend", "broken.png", *options]), photos()[4]) == (1, 4)
    Image.open("class.png").save("other.jpg")
    assert (main(["attend", "other.jpg", *options]), photos()[4]) == (0, 3)
    assert marks()[4] == "not_seen"
    assert [path.name for path in Path("out").glob("*.jpg")] == ["other-annotated.jpg"]


def test_forget_erases_a_named_face_after_its_status_is_changed(client):
    choose(client, id="005", status="present", face=3)
    thumbnail = read_evidence(Path("out")).faces[3].thumbnail
    edit_table(b"Away,present", b"Away,E")
    assert main(["forget", "5", "out", "--gallery", "g.h5"]) == 0
    assert thumbnail not in read_page() + Path("out/faces.json").read_text()


def test_forget_leaves_another_person_with_the_same_id(lecture, capsys):
    edit_table(b"Far Back", b"Zed Other")
    before = {path: path.read_bytes() for path in [Path("g.h5"), *Path("out").iterdir()]}
    assert main(["forget", "2", "out", "--gallery", "g.h5"]) == 1
    assert "is Zed Other in out/attendance.csv" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in before} == before


def test_replacing_a_copy_of_a_lecture_leaves_the_originals_enrolled_face(client):
    choose(client, id="005", status="present", face=3, in_gallery=True)
    shutil.copytree("out", "scratch")
    assert (
        main(["attend", "class.png", "--gallery", "g.h5", "--out", "scratch", "--overwrite"]) == 0
    )
    assert photos()[4] == 4
