"""The report stage: the figures as files, and one page that holds everything."""

import io
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import matplotlib

from facestress.engine.artifact import slug
from facestress.engine.fingerprint import library_versions
from facestress.plan.plan import Plan
from facestress.report.canvas import STYLE, Chart
from facestress.report.condition_charts import sweep_chart
from facestress.report.contents import Contents, DatasetContents
from facestress.report.examples import CROP
from facestress.report.failures import MAX_CSV_ROWS, FailureLog, group_failures
from facestress.report.method import downloads, method
from facestress.report.page import render_page
from facestress.report.pictures import Tile, contact_sheet, data_url
from facestress.report.wording import describe_manipulation, format_name
from facestress.storage.published import Published


class FigureFiles:
    """Writes figures under distinct names, in place of those that an earlier report wrote."""

    def __init__(self, published: Published, folder: Path) -> None:
        self._published, self._folder = published, folder
        published.remove(published.figures())
        self.names: list[str] = []

    def write(self, stem: str, files: dict[str, bytes]) -> None:
        stem = slug(stem)[:70]
        if f"{stem}.png" in self.names:
            stem += f"-{len(self.names)}"
        self.names += [f"{stem}.{kind}" for kind in files]
        for kind, content in files.items():
            self._published.write(self._folder / f"{stem}.{kind}", content)

    def embed(self, prefix: str, charts: Iterable[Chart]) -> list[tuple[str, str]]:
        """Write the charts, and give each one's caption and its address in the page."""
        embedded = []
        for chart in charts:
            files = chart.render()
            self.write(f"{prefix}-{chart.name}", files)
            embedded.append((chart.caption, data_url(files["svg"], "svg+xml")))
        return embedded


def write_report(plan: Plan) -> list[Path]:
    """Gives the files that it wrote."""
    results, contents = plan.study.results, Contents(plan)
    published = Published(results)
    files = FigureFiles(published, results.figures)
    cell_count = sum(
        len(view.cells) for x in contents.datasets for view, _ in x.list_failure_views()
    )
    log = FailureLog(max(MAX_CSV_ROWS // cell_count, 10))
    with matplotlib.rc_context(STYLE):
        datasets = [_laid_out(dataset, files, log) for dataset in contents.datasets]
        study_charts = files.embed("study", contents.charts_across_datasets())
    page = render_page(
        "report/report.html.jinja",
        datasets=datasets,
        failures=plan.failures,
        study_charts=study_charts,
        format_name=format_name,
        failure_log=log,
        protocols={grid.protocol for grid in plan.grids},
        method=method(contents),
        config=plan.study.source.text,
        downloads=downloads(plan),
        versions={"snakemake": version("snakemake")} | library_versions(),
    )
    published.write(results.table("failures"), log.encode_csv())
    published.write(results.report, page)
    return [
        results.report,
        results.table("failures"),
        *(results.figures / name for name in files.names),
    ]


def _laid_out(dataset: DatasetContents, files: FigureFiles, log: FailureLog) -> dict[str, Any]:
    """What the page shows of one data set. Its figures are written as files too."""
    name, parts = dataset.name, dataset.sections
    examples = {
        title: tiles for part in reversed(parts) for title, tiles in part.examples().items()
    }
    if examples:
        files.write(f"{name}-examples", {"png": _example_sheet(examples)})
    cards: dict[str, dict[str, Any]] = {}
    for sweep, part in dataset.sweeps():
        card = cards.setdefault(sweep.family, {"charts": [], "tables": [], "levels": {}})
        card["tiles"] = examples.get(sweep.family, [])
        card["description"] = describe_manipulation(sweep.conditions[0])
        card["charts"] += files.embed(name, [sweep_chart(sweep, part.palette)])
        card["tables"].append(sweep.table(dataset.order(part)))
        if part.verdicts:
            card["levels"][part.prefix] = part.verdicts.build_level_table(sweep.family)
    failures = {
        view: list(group_failures(view, part.grid, dataset.order(part), log))
        for view, part in dataset.list_failure_views()
    }
    return {
        "name": name,
        "scope": "".join(part.scope for part in parts),
        "rankings": dataset.rankings,
        "findings": dataset.findings,
        "verdicts": dataset.verdicts,
        "overviews": dataset.overviews,
        "cards": cards,
        "crop": examples.get(CROP, []),
        "charts": files.embed(name, dataset.charts()),
        "wide_charts": files.embed(name, (chart for part in parts for chart in part.wide_charts)),
        "failures": failures,
        "disagreements": {k: v for part in parts for k, v in part.disagreements().items()},
        "tables": dataset.tables,
    }


def _example_sheet(examples: dict[str, list[Tile]]) -> bytes:
    rows = [
        [(pixels, f"{title} {caption}") for pixels, caption in tiles]
        for title, tiles in examples.items()
    ]
    content = io.BytesIO()
    contact_sheet(rows).save(content, "PNG", compress_level=1)
    return content.getvalue()
