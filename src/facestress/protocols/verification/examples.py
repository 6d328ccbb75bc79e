"""The pairs that a report shows."""

import numpy as np

from facestress.arrays import Array
from facestress.plan.grid import Cell
from facestress.protocols.verification.pair_scores import PairScores
from facestress.protocols.verification.view import View
from facestress.report.condition_charts import name_of
from facestress.report.examples import ERRORS_SHOWN, contests, enrolled_under, examples, picture
from facestress.report.pictures import Tile
from facestress.report.section import Mistake


class ShownPairs:
    def __init__(self, view: View) -> None:
        self._view, self._grid = view, view.grid

    def example(self) -> dict[str, list[Tile]]:
        pairs = PairScores.load(self._grid.cells[0].repeats[0])
        probe = pairs.photo[pairs.pair[np.argmax(np.isfinite(pairs.scores)), 1]]
        return (
            examples(self._grid, self._view.row_by_name[probe], probe)
            if probe in self._view.row_by_name
            else {}
        )

    def find_disagreements(self) -> dict[str, list[Mistake]]:
        shown, right, cells = {}, {}, {}
        for cell in self._grid.manipulated:
            name, clean = cell.algorithm.label, PairScores.load(cell.repeats[0])
            right[name], cells[name] = self._view.evaluator.score_cell(clean, clean, "").hits, cell
        for title, loser, trials in contests(right):
            pairs = PairScores.load(cells[loser].repeats[0])
            if len(right[loser]) < len(pairs.same):  # the trials are the genuine pairs
                trials = np.flatnonzero(pairs.same)[trials]
            shown[f"Pairs for which {title}"] = self._mistakes(cells[loser], pairs, trials)
        return {title: mistakes for title, mistakes in shown.items() if mistakes}

    def _mistakes(self, cell: Cell, pairs: PairScores, places: Array) -> list[Mistake]:
        mistakes = []
        for at in places[np.isfinite(pairs.scores[places])][:ERRORS_SHOWN]:
            other, probe = pairs.photo[pairs.pair[at]]
            fault = "one person, taken for two" if pairs.same[at] else "two people, taken for one"
            mistakes.append(
                Mistake(
                    picture(self._grid, cell.condition, self._view.row_by_name[probe]),
                    picture(
                        self._grid, enrolled_under(cell.condition), self._view.row_by_name[other]
                    ),
                    f"{probe} ({name_of(cell.condition)}) and {other}: {fault}",
                )
            )
        return mistakes
