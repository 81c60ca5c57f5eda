"""A text of headings, paragraphs, equations and tables, written as Markdown or as LaTeX."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_NAMES = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_NAMES += " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _NAMES.split(), strict=True))
MINUS = "\N{MINUS SIGN}"
IN_LATEX = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*`'-"},  # each could join with what stands beside it
    **{letter: rf"\ensuremath{{\{name}}}" for letter, name in GREEK.items()},
    **{mark: rf"\ensuremath{{{mark}}}" for mark in "<>|"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': "''",
    MINUS: r"\ensuremath{-}",
    "∞": r"\ensuremath{\infty}",
    "°": r"\ensuremath{^\circ}",
}
# What LaTeX can set without further packages, beside ASCII.
ACCENTED = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßœłčćěğńňőřśşšůűźżž"
WIDTH_MM, CHARACTER_MM, GAP_MM = 160, 1.65, 2.2  # of a table on A4 paper
PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath, array, longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\setlength{\extrarowheight}{1.5pt}
\sloppy
\begin{document}"""


class Math(str):
    """LaTeX within a line. Any other text is escaped, and so is printed as it is."""


Line = Sequence[str]  # pieces of text and `Math`


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    line: Line


class Equation(NamedTuple):
    latex: str


class Verbatim(NamedTuple):
    text: str


class Table(NamedTuple):
    head: Sequence[Line]
    rows: Sequence[Sequence[Line]]


Block = Heading | Paragraph | Equation | Verbatim | Table


@dataclass(frozen=True)
class Document:
    """A model's equations and parameter tables. A notebook shows it typeset.

    Attributes:
        blocks: Its headings, paragraphs, equations and tables, in order.
    """

    blocks: Sequence[Block]

    def markdown(self) -> str:
        """Write the document as Markdown.

        Returns:
            The text, with formulas between dollar signs.
        """
        return "\n\n".join(map(_in_markdown, self.blocks)) + "\n"

    def latex(self) -> str:
        """Write the document as LaTeX.

        Returns:
            The text of a whole document, with its preamble.
        """
        # An equation continues the paragraph before it, and so stays on the same page.
        body = [("\n" if isinstance(b, Equation) else "\n\n") + _in_latex(b) for b in self.blocks]
        return "".join([PREAMBLE, *body, "\n\n\\end{document}\n"])

    _repr_markdown_ = markdown


def prose(text: str) -> list[str]:
    """A line from our own text, never a user's, in which formulas stand between dollar signs."""
    return [Math(piece) if odd % 2 else piece for odd, piece in enumerate(text.split("$"))]


def latex_text(text: str) -> str:
    """Text that LaTeX prints as it is. A letter that it lacks is given by its Unicode number."""

    def letter(mark: str) -> str:
        known = " " <= mark <= "~" or mark in ACCENTED or mark in ACCENTED.upper()
        return IN_LATEX.get(mark, mark if known else f"(U+{ord(mark):04X})")

    return "".join(map(letter, unicodedata.normalize("NFC", re.sub(r"\s", " ", text))))


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$#&~^@{}])", r"\\\1", re.sub(r"\s", " ", text))


def _joined(line: Line, escaped: Callable[[str], str]) -> str:
    return "".join(f"${piece}$" if isinstance(piece, Math) else escaped(piece) for piece in line)


def _in_markdown(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_markdown_text(text)}"
        case Paragraph(line):
            return _joined(line, _markdown_text)
        case Equation(latex):
            return f"$$\n{latex}\n$$"
        case Verbatim(text):
            return "\n".join(f"    {line}" for line in text.splitlines())
        case Table(head, rows):
            cells = [[_joined(cell, _markdown_text) for cell in row] for row in (head, *rows)]
            cells.insert(1, ["---"] * len(head))
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _in_latex(block: Block) -> str:
    match block:
        case Heading(text, level):
            return rf"\{'sub' * (level - 1)}section*{{{latex_text(text)}}}"
        case Paragraph(line):
            return _joined(line, latex_text)
        case Equation(latex):
            return f"\\begin{{equation}}\n{latex}\n\\end{{equation}}"
        case Verbatim(text):
            return "\n\n".join(rf"\texttt{{{latex_text(line)}}}" for line in text.splitlines())
        case Table():
            return _latex_table(block)


def _latex_table(table: Table) -> str:
    def breakable(text: str) -> str:
        return r"\allowbreak{}".join(map(latex_text, re.split(r"(?<=[._>:])(?=[^\W\d])", text)))

    head, *rows = (
        " & ".join(_joined(cell, breakable) for cell in row) + r" \tabularnewline"
        for row in (table.head, *table.rows)
    )
    columns = "".join(
        rf">{{\raggedright\hspace{{0pt}}}}p{{{width:.1f}mm}}" for width in _widths(table)
    )
    return "\n".join(
        [
            rf"{{\footnotesize\setlength{{\tabcolsep}}{{{GAP_MM / 2:g}mm}}",
            rf"\begin{{longtable}}{{{columns}}}",
            rf"\hline {head} \hline\endhead \hline\endfoot",
            *rows,
            r"\end{longtable}}",
        ]
    )


def _widths(table: Table) -> list[float]:
    """The columns' widths in mm. To fit, cells break at spaces, and then the widest shrink."""
    columns = list(zip(table.head, *table.rows, strict=True))
    room = WIDTH_MM - GAP_MM * len(columns)
    widths = [CHARACTER_MM * (1 + max(sum(map(printed_width, c)) for c in col)) for col in columns]
    if sum(widths) > room:
        words = [max(len(word) for c in col for word in "".join(c).split(" ")) for col in columns]
        widths = [min(w, CHARACTER_MM * max(n + 1, 12)) for w, n in zip(widths, words, strict=True)]
    for done, width in enumerate(ascending := sorted(widths)):
        if width > (share := (room - sum(ascending[:done])) / (len(widths) - done)):
            return [min(each, max(share, CHARACTER_MM)) for each in widths]
    return widths


def printed_width(piece: str) -> float:
    """Roughly how many characters wide a piece of a line is."""
    if not isinstance(piece, Math):
        return len(piece)
    plain = re.sub(r"\\(text|mathrm|mathit|left|right|frac|,)", "", piece)
    plain = re.sub(r"[{}_^& ]", "", re.sub(r"\\[A-Za-z]+", "xx", plain))
    return len(plain) + 2 * len(re.findall(r"[-+*=]", plain))
