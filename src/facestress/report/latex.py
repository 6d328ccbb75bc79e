"""Tables and text as LaTeX, for pdfLaTeX, XeLaTeX and LuaLaTeX alike."""

import re
import textwrap
import unicodedata
from typing import NamedTuple

from facestress.report.page_tables import Table

LETTERS_IN_A_COLUMN = 58  # a wider table spans both columns
SPECIAL = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}",
    "`": r"\`{}", "[": "{[}", "]": "{]}", "*": "{*}",  # a row's end would take these as options
    "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}",
    "Æ": r"\AE{}", "œ": r"\oe{}", "…": r"\ldots{}", "\N{EN DASH}": "--", "\N{EM DASH}": "---",
    "\N{MINUS SIGN}": "$-$", "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
}  # fmt: skip
# By the Unicode number of the combining mark.
ACCENTS = {
    0x300: "`", 0x301: "'", 0x302: "^", 0x303: "~", 0x304: "=", 0x306: "u", 0x307: ".",
    0x308: '"', 0x30A: "r", 0x30B: "H", 0x30C: "v", 0x323: "d", 0x327: "c",
}  # fmt: skip
GREEK = re.compile(r"GREEK SMALL LETTER (?!OMICRON)(\w+)")
NUMBER = re.compile(r"[-\d.,/ ]*")
PERCENT = re.compile(r"(-?[\d.]+)%(?: \((\S+) to (\S+)\))?|")


def escaped(text: str) -> str:
    """The text as it is, whatever it holds."""
    text = re.sub(r"\s", " ", unicodedata.normalize("NFC", text))
    letters = [_letter(each) for each in text]
    # Two hyphens would become a dash.
    return "".join(
        f"{a}{{}}" if a == b == "-" else a
        for a, b in zip(letters, [*letters[1:], ""], strict=False)
    )


def _letter(letter: str) -> str:
    if letter in SPECIAL:
        return SPECIAL[letter]
    if letter.isascii() and letter.isprintable():
        return letter
    if greek := GREEK.fullmatch(unicodedata.name(letter, "")):
        return f"\\ensuremath{{\\{greek[1].lower().replace('lamda', 'lambda')}}}"
    parts = unicodedata.normalize("NFD", letter)
    base, marks = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and all(ord(mark) in ACCENTS for mark in marks):
        for mark in marks:
            base = f"\\{ACCENTS[ord(mark)]}{{{base}}}"
        return base
    number = f"{{[}}{ord(letter):X}{{]}}"
    # pdfLaTeX stops at a letter that it has no font for, so it gets the Unicode number.
    return (
        f"\\ifdefined\\Umathchar{{}}{letter}\\else{number}\\fi{{}}"
        if letter.isprintable()
        else number
    )


def paragraph(text: str) -> str:
    breakable = escaped(text).replace(r"\_", r"\_\allowbreak{}")  # for long names of files
    return textwrap.fill(breakable, 100, break_long_words=False, break_on_hyphens=False) + "\n"


class Column(NamedTuple):
    cells: list[str]  # the title first
    alignment: str
    letters: int  # roughly its width


def _column(title: str, texts: list[str]) -> Column:
    """Percent signs move to the title, and intervals get small, so that the table need not."""
    cells, alignment = list(map(escaped, texts)), "l"
    if all(percents := [PERCENT.fullmatch(text) for text in texts]):
        parts = [each.groups("") for each in percents if each]
        cells = [
            rf"${x}$\,{{\scriptsize$[{low}, {high}]$}}" if low else f"${x}$" if x else ""
            for x, low, high in parts
        ]
        title, texts, alignment = f"{title} (%)", list(map("".join, parts)), "r"
    elif all(map(NUMBER.fullmatch, texts)):
        cells, alignment = [cell.replace("-", "$-$") for cell in cells], "r"
    lines = textwrap.wrap(
        title, max(*map(len, texts), 14), break_long_words=False, break_on_hyphens=False
    )
    stacked = r"\\".join(map(escaped, lines))
    heading = rf"\shortstack[{alignment}]{{{stacked}}}" if len(lines) > 1 else stacked
    return Column([heading, *cells], alignment, max(map(len, [*texts, *lines])))


def table_float(table: Table, caption: str, label: str) -> str:
    """A booktabs table, which shrinks if it is wider than the text."""
    filled = (column for column in zip(table.header, *table.rows, strict=True) if any(column[1:]))
    columns = [_column(title, texts) for title, *texts in filled]
    kind = "table*" if sum(c.letters + 2 for c in columns) > LETTERS_IN_A_COLUMN else "table"
    header, *rows = (
        " & ".join(row) + r" \\" for row in zip(*(c.cells for c in columns), strict=True)
    )
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        rf"\begin{{{kind}}}[tp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escaped(caption)}}}\label{{tab:{label}}}\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(column.alignment for column in columns)}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def figure_float(file: str, caption: str, label: str) -> str:
    lines = [
        r"\begin{figure}[!htbp]\centering",
        rf"\includegraphics[width=\columnwidth,height=.8\textheight,keepaspectratio]{{{file}}}",
        rf"\caption{{{escaped(caption)}}}\label{{fig:{label}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines) + "\n"
