"""The report in a browser at two widths, as a PDF, and exported to LaTeX."""

import re
import shutil
from collections import Counter

import pytest
from playwright.sync_api import expect
from support import Study, command, run_program

PIXELS = {"extractor": "pixels", "size": 16}


def run_study(directory, orl, subjects, **config):
    for name, files in list(orl.items())[subjects]:
        (directory / "photos" / name).mkdir(parents=True)
        for file in files[:6]:
            shutil.copy(file, directory / "photos" / name)
    dataset = {"source": "photos", "align": "none"} | config.pop("dataset", {})
    return Study(directory, {"datasets": {"door": dataset}} | config).run(report=True)


@pytest.fixture(scope="module")
def camera(tmp_path_factory, orl):
    return run_study(
        tmp_path_factory.mktemp("camera"), orl, slice(40),
        protocol={"train_per_person": 4, "strangers": 15},
        algorithms={"coarse": {"use": "pca", "components": 1}, "fine": PIXELS},
        manipulations={"resolution": {"face_pixels": [24, 3]}, "occlusion": {"size": [5, 45]}},
        target={"identified": 0.57, "strangers_accepted": 0.6},
    )  # fmt: skip


@pytest.fixture(scope="module")
def suite(tmp_path_factory, orl):
    return run_study(
        tmp_path_factory.mktemp("suite"), orl, slice(5), suite="common-v1",
        dataset={"pairs": "all", "identification": False},
        algorithms={"an_algorithm_with_a_long_name": PIXELS, "coarse": PIXELS | {"size": 4}},
    )  # fmt: skip


def open_report(browser, study, width=1280, **options):
    page = browser.new_page(viewport={"width": width, "height": 720}, **options)
    page.goto((study.results / "report.html").as_uri())
    return page


def normalise_text(text):
    return re.sub(r"\s", "", text).replace("ﬁ", "fi").replace("ﬂ", "fl")


@pytest.mark.parametrize("name", ["camera", "suite"])
def test_printed_report_holds_the_last_column_of_every_table(browser, request, tmp_path, name):
    page = open_report(browser, request.getfixturevalue(name))
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = normalise_text(run_program("pdftotext", "-raw", "report.pdf", "-", cwd=tmp_path))
    rows = page.eval_on_selector_all(
        "tr:has(td)", "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    assert len(rows) > 40
    # A whole row, so that the same number in another table cannot stand in for its last cell.
    assert [row for row in rows if normalise_text("".join(row)) not in printed] == []
    for title in page.locator("th:last-child").all_text_contents():
        assert normalise_text(title) in printed
    page.emulate_media(media="print")
    expect(page.locator(".heat td").first).to_have_css("print-color-adjust", "exact")


@pytest.mark.parametrize("width", [390, 1280])
def test_verdict_and_threshold_need_no_scrolling(browser, camera, width):
    page = open_report(browser, camera, width)
    limits = {x["algorithm"]: x for x in camera.table("limits") if x["manipulation"] == "none"}
    first, second = page.locator(".verdict tbody tr").all()
    expect(first).to_contain_text(
        f"finemeetscosine similarity above {float(limits['fine']['threshold']):.4f}"
    )
    expect(second).to_contain_text("coarsefailsdo not deploy")
    expect(second.locator("td").nth(2)).to_be_in_viewport(ratio=1)


def test_cards_give_both_rates_at_each_level_against_the_target(browser, camera):
    card = open_report(browser, camera).locator(".card", has_text="A square of noise")
    expect(card).to_contain_text("A unit is a fiftieth")
    for row in camera.table("levels"):
        if row["manipulation"] == "occlusion":
            level = f"{row['algorithm']}a hidden square of {row['parameters'][5:]} units"
            rates = [f"{float(row[key]):.1%}" for key in ("identified", "strangers_accepted")]
            cells = card.locator(".levels tr", has_text=level).locator("td")
            expect(cells).to_contain_text([*rates, row["verdict"]])
    figure = (camera.results / "figures" / "door-accuracy-occlusion.svg").read_text()
    assert ">target<" in figure and "side of the square (units)" in figure


def test_heat_cell_leads_to_its_counted_and_enlargeable_failures(browser, camera):
    page = open_report(browser, camera)
    page.locator(".heat tr", has_text="fine").locator("td a").last.click()
    group = page.locator(":target")
    kinds = Counter(
        row["kind"]
        for row in camera.table("failures")
        if (row["algorithm"], row["manipulation"]) == ("fine", "occlusion")
    )
    expect(group.locator("h4")).to_contain_text(f"fine, occlusion: {kinds.total()} errors")
    assert set(group.locator("figcaption b").all_text_contents()) == {f"{x}:" for x in kinds}
    assert "stranger accepted" in kinds
    face = group.locator("img").first
    expect(face).to_be_in_viewport()
    face.click()
    assert face.bounding_box()["width"] >= 200


def test_failures_table_agrees_with_the_other_tables(camera, suite):
    def count_failures(study):
        return Counter(
            (row["algorithm"], row["manipulation"], row["parameters"], row["kind"])
            for row in study.table("failures")
        )

    counts = count_failures(camera)
    for row, rates in zip(camera.table("results"), camera.table("open_set"), strict=True):
        cell = row["algorithm"], row["manipulation"], row["parameters"]
        accepted = round(float(rates["fpir"]) * int(rates["stranger_probes"]))
        kinds = ("rejected", "wrong person", "stranger accepted")
        assert [counts[*cell, kind] for kind in kinds] == [
            int(row["rejected"]), int(row["wrong_person"]), accepted,
        ]  # fmt: skip
    counts = count_failures(suite)
    for row in suite.table("tar"):
        missed = counts[row["algorithm"], row["manipulation"], row["parameters"], "false non-match"]
        assert missed == round((1 - float(row["tar"])) * int(row["genuine_pairs"]))


def test_report_is_readable_on_a_phone_and_in_the_dark(browser, suite):
    page = open_report(browser, suite, 390, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator("body")).to_have_css("background-color", "rgb(23, 25, 28)")
    page.get_by_role("link", name="Manipulations").click()
    bar = page.locator("nav").bounding_box()
    assert page.locator(":target").bounding_box()["y"] >= bar["y"] + bar["height"]
    page.locator(".heat td").last.scroll_into_view_if_needed()
    expect(page.locator(".heat tbody th").last).to_be_in_viewport(ratio=0.9)


def test_export_says_what_the_page_says(camera):
    command("export", "paper", cwd=camera.folder)
    run_program("pdflatex", "-interaction=nonstopmode", "preview", cwd=camera.folder / "paper")
    text = " ".join(
        run_program("pdftotext", "-raw", "preview.pdf", "-", cwd=camera.folder / "paper").split()
    )
    for expected in (
        "at least 57% identi", "it is met by", "threshold to deploy", "of 15 strangers",
        "24 or 3-pixel faces", "fails at", "do not deploy",
    ):  # fmt: skip
        assert expected in text
    tables = "".join(path.read_text() for path in (camera.folder / "paper").glob("door-*.tex"))
    assert not re.search(r"\bnone\b|face\\_pixels|size=", tables)


def test_equal_algorithms_get_no_winner_no_trend_and_no_empty_chart(tmp_path, orl):
    study = run_study(
        tmp_path, orl, slice(3), dataset={"pairs": "all"}, protocol={"train_per_person": 3},
        algorithms={f"net{k}": {"use": "dlib_resnet", "k": k} for k in (1, 2, 3)},
        manipulations={"occlusion": {"size": 45}}, target={"identified": 0.5},
    )  # fmt: skip
    assert {row["eer"] for row in study.table("verification") if row["manipulation"] == "none"} == {
        "0"
    }
    page = (study.results / "report.html").read_text()
    leaders = re.findall(r"(net\d+) ranks first", page)
    assert re.findall(r"pictures, (?:the .*? of )?(net\d+) (?:has|is)", page) == leaders
    assert page.count("None scores higher, but this sample cannot tell it from") == 2
    assert "cannot say whether stronger ones" in page
    assert not list(study.results.glob("figures/*drop*")) + list(
        study.results.glob("figures/*-det.*")
    )
    command("export", "paper", cwd=tmp_path)
    assert "threshold is provisional" in " ".join(
        (tmp_path / "paper/findings.tex").read_text().split()
    )


def test_failures_follow_the_metric_and_the_method_has_every_setting(tmp_path, orl):
    chain = [{"resolution": {"face_pixels": [24, 8]}}, {"noise": {"sigma": 30}}]
    study = run_study(
        tmp_path, orl, slice(12), dataset={"pairs": "all"}, algorithms={"raw": PIXELS},
        protocol={"train_per_person": 3, "strangers": 4}, target={"identified": 0.1},
        manipulations={
            "clean": {"use": "contrast", "factor": [0.5, 2], "gallery": True},
            "cctv": {"chain": chain},
        },
    )  # fmt: skip
    counts = Counter((row["parameters"], row["kind"]) for row in study.table("failures"))
    for row in study.table("results"):
        error_count = round((1 - float(row["accuracy"])) * int(row["probes"]))
        assert counts[row["parameters"], "wrong person"] == error_count
    genuine_count = int(study.table("tar")[0]["genuine_pairs"])
    for row in study.table("levels"):
        if row["protocol"] == "verification":
            error_count = round((1 - float(row["identified"])) * genuine_count)
            assert counts[row["parameters"], "false non-match"] == error_count
    page = (study.results / "report.html").read_text()
    assert "(resolution, then noise; 24 or 8-pixel faces; sigma 30)" in page
    assert "<td>clean (below 1)" in page and "<td>clean (above 1)" in page


def test_trend_is_drawn_where_the_findings_give_its_slope(tmp_path, orl):
    algorithms = {"pca": {"components": [1, 3, 20]}}
    study = run_study(
        tmp_path,
        orl,
        slice(20),
        algorithms=algorithms,
        protocol={"train_per_person": 3},
        manipulations={"blur": {"window": 9}},
    )
    slope = re.search(r"\((slope \S+), ", (study.results / "report.html").read_text())[1]
    assert slope in (study.results / "figures" / "door-normalised-drop.svg").read_text()
