"""Tables and figures for a paper."""

import re
import shutil

from hypothesis import given
from hypothesis import strategies as st
from support import command, run_program

from facestress.report import latex
from facestress.storage.hashes import hash_now

NAME = r"*[1] 50% of Zoë's $a^b_c$ & {x} #2 \input{secret} ~<|>"


def test_an_export_compiles_with_its_numbers_names_and_fonts(study):
    (study.folder / "mine.py").write_text("def darker(face, rng):\n    return face.pixels // 2\n")
    study.config["algorithms"] = {
        NAME: {"use": "pca"},
        "固有顔 \N{GREEK SMALL LETTER LAMDA}": {"use": "src"},
    }
    study.config["manipulations"]["dark_%"] = {"use": "mine.py:darker"}
    study.config["datasets"] = {"a&b": study.config["datasets"]["faces"]}
    study.run("--config", "protocol={train_per_person: 3}")
    paper = study.folder.with_name("paper")
    command("export", paper, "-d", study.folder)

    log = run_program("pdflatex", "-interaction=nonstopmode", "preview", cwd=paper)
    assert "Overfull" not in log
    text = " ".join(run_program("pdftotext", "-raw", "preview.pdf", "-", cwd=paper).split())
    assert "*[1] 50% of Zo" in text and r"& {x} #2 \input{secret}" in text
    assert "against 3 gallery photos" in text  # as the command line changed it
    assert f"mine.py, SHA-256 {hash_now(study.folder / 'mine.py')[:12]}" in latex_text(
        paper, "method"
    )
    for row in study.table("robustness"):
        low, high = (100 * float(row[end]) for end in ("ci_low", "ci_high"))
        score = f"{100 * float(row['robustness']):.1f}[{low:.1f},{high:.1f}]"
        assert score in text.replace(" ", "")
    for figure in paper.glob("*-figure.pdf"):
        assert re.search(r"Page size: +237.6 x", run_program("pdfinfo", figure, cwd=paper))
        fonts = run_program("pdffonts", figure, cwd=paper).splitlines()[2:]
        assert fonts and all(re.search("TrueType +Identity-H +yes", font) for font in fonts)


def latex_text(paper, name):
    return " ".join((paper / f"{name}.tex").read_text().split())


def test_an_export_replaces_only_its_own_unedited_files(study):
    paper, options = study.folder / "paper", {"cwd": study.save().parent}
    assert "no finished study" in command("export", "paper", fails=True, **options)
    study.compute()
    command("export", "paper", **options)
    (paper / "mine.tex").write_text("mine")
    (paper / "faces-overview.tex").write_text("edited")
    assert "faces-overview.tex" in command("export", "paper", fails=True, **options)

    del study.config["manipulations"]
    study.compute()
    assert "Removed faces-accuracy-occlusion.tex" in command("export", "paper", **options)
    assert not list(paper.glob("*occlusion*"))
    assert [latex_text(paper, name) for name in ("mine", "faces-overview")] == ["mine", "edited"]

    other = shutil.copytree(study.folder, study.folder.with_name("other"))
    assert "another study" in command("export", paper, "-d", other, fails=True)

    next(study.folder.glob("photos/*/6.pgm")).unlink()
    assert "have changed since" in command("export", "paper", fails=True, **options)


@given(st.text())
def test_no_text_leaves_a_special_letter_or_an_open_brace(text):
    unescaped = re.sub(r"\$(-|\\times)\$|\\.", "", latex.escaped(text))
    assert not set(unescaped) & set("%$#&_^~\n")
    assert unescaped.count("{") == unescaped.count("}")
