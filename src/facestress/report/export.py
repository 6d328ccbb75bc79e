"""A study for a paper: LaTeX tables, column-width PDF figures, and a paragraph of method."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import matplotlib

from facestress.arrays import chunks
from facestress.config.conditions import families
from facestress.engine.artifact import slug
from facestress.errors import UserError
from facestress.plan.plan import Plan
from facestress.report import latex
from facestress.report.canvas import STYLE, Chart
from facestress.report.condition_charts import sweep_chart
from facestress.report.contents import Contents, DatasetContents
from facestress.report.method import method
from facestress.report.page_tables import Table
from facestress.storage.atomic import write_bytes
from facestress.storage.published import Published
from facestress.storage.results import ResultsFolder

MOST_ROWS = 60  # a longer table would not fit on a page
MAX_SWEEP_COLUMNS = 7
FLOATS_AT_ONCE = 16  # LaTeX gives up when many wait for their place
PREVIEW = "preview.tex"
PREAMBLE = r"""% All that was exported, in two columns. Compile it, and copy from it what you need.
\documentclass[twocolumn]{article}
\usepackage[margin=0.8in]{geometry}
\usepackage{booktabs,graphicx}
\setcounter{dbltopnumber}{8}\renewcommand{\dbltopfraction}{1}
\begin{document}\sloppy
\section*{Method}
\input{method}
\section*{Findings}
\input{findings}
"""


class Paper:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._floats: list[str] = []

    def add_tables(self, dataset: str, tables: Iterable[Table]) -> None:
        for table in tables:
            stem = self._stem(f"{dataset}-{table.name}", "tex")
            caption = _caption(f"{table.title.removesuffix('.')}. {table.note}".strip(), dataset)
            self.files[f"{stem}.tex"] = latex.table_float(table, caption, stem).encode()
            self._floats.append(f"\\input{{{stem}}}\n")

    def add_charts(self, dataset: str, charts: Iterable[Chart]) -> None:
        for chart in charts:
            stem = self._stem(f"{dataset}-{chart.name}-figure", "pdf")
            self.files[f"{stem}.pdf"] = chart.as_pdf()
            self._floats.append(latex.figure_float(stem, _caption(chart.caption, dataset), stem))

    def preview(self) -> bytes:
        starts = range(0, len(self._floats), FLOATS_AT_ONCE)
        pages = ["".join(self._floats[start : start + FLOATS_AT_ONCE]) for start in starts]
        return (PREAMBLE + "\\clearpage\n".join(pages) + "\\end{document}\n").encode()

    def _stem(self, name: str, suffix: str) -> str:
        """A free name, with nothing in it that LaTeX could trip over."""
        stem = re.sub(r"[^a-z0-9]+", "-", slug(name))
        choices = chain([stem], (f"{stem}-{number}" for number in count(2)))
        return next(each for each in choices if f"{each}.{suffix}" not in self.files)


def export(plan: Plan, folder: Path) -> tuple[list[Path], list[Path]]:
    """Gives the files that it wrote, and those of an earlier export that it removed."""
    target = ResultsFolder(folder)
    published, source = Published(target), target.records / "study.txt"
    earlier = [path for path in published.files() if path.suffix in (".tex", ".pdf")]
    study = os.fsencode(os.path.relpath(plan.study.results.root.resolve(), folder.resolve()))
    if earlier and source.read_bytes() != study:
        raise UserError(
            f"{folder} holds the export of another study, or of this one before it was moved. "
            f"Give each study a folder of its own, such as {folder / Path.cwd().name}."
        )
    contents, paper = Contents(plan), Paper()
    with matplotlib.rc_context(STYLE):
        for dataset in contents.datasets:
            paper.add_tables(dataset.name, _tables(dataset))
            paper.add_charts(dataset.name, dataset.charts())
            sweeps = (sweep_chart(sweep, section.palette) for sweep, section in dataset.sweeps())
            paper.add_charts(dataset.name, sweeps)
        paper.add_charts("", contents.charts_across_datasets())
    findings = "\n".join(latex.paragraph(_format_findings(each)) for each in contents.datasets)
    texts = {
        "method.tex": latex.paragraph(method(contents)).encode(),
        "findings.tex": findings.encode(),
        PREVIEW: paper.preview(),
    }
    files = {folder / name: content for name, content in (paper.files | texts).items()}

    published.refuse_foreign(files)
    outdated = [path for path in earlier if path not in files and published.is_ours(path)]
    published.remove(outdated)
    write_bytes(source, study)
    for path, content in files.items():
        published.write(path, content)
    return list(files), outdated


def _tables(dataset: DatasetContents) -> list[Table]:
    of_suite = dataset.suite.tables() if dataset.suite else []
    target_tables = [
        table
        for each in dataset.verdicts
        for table in (
            each.build_clean_table(),
            each.build_limit_table(),
            *map(each.build_level_table, families(each.view.conditions)),
        )
    ]
    return [
        *(part for table in target_tables for part in _split_rows(table)),
        *(ranking.table for ranking in dataset.rankings),
        *(table for table in of_suite if table.total <= MOST_ROWS),
        *(overview.table() for overview in dataset.overviews),
        *(
            _transpose_if_wide(sweep.table(dataset.order(section)))
            for sweep, section in dataset.sweeps()
        ),
        *(
            replace(table, name=section.prefix + table.name)
            for section in dataset.sections
            for table in section.tables
            if 0 < table.total <= MOST_ROWS
        ),
    ]


def _split_rows(table: Table) -> Iterator[Table]:
    for part in chunks(table.total, MOST_ROWS):
        title = f"{table.title} Continued." if part.start else table.title
        yield replace(table, title=title, rows=table.rows[part])


def _transpose_if_wide(table: Table) -> Table:
    """A sweep's table has a column for each level, and LaTeX would shrink many of them."""
    if len(table.header) <= max(MAX_SWEEP_COLUMNS, table.total + 1):
        return table
    (_, *algorithms), *rows = map(list, zip(table.header, *table.rows, strict=True))
    return replace(table, header=["level", *algorithms], rows=rows, total=len(rows))


def _format_findings(dataset: DatasetContents) -> str:
    sentences = [
        *(each.format_summary() for each in dataset.verdicts),
        *(ranking.summary for ranking in dataset.rankings),
        *dataset.findings,
    ]
    return " ".join([f"Data set {dataset.name}:", *sentences])


def _caption(text: str, dataset: str) -> str:
    return f"{text.removesuffix('.')}." + (f" Data set: {dataset}." if dataset else "")
