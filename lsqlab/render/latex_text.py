"""Any text as LaTeX that pdflatex compiles with no package, and that prints as it was written."""

import re
import unicodedata
from itertools import groupby

_TEXT = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: "{" + character + "}" for character in "[]*"},  # options of the \\ that ends a row
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": r"\ldots{}",
    "°": r"\textdegree{}",
    "½": r"\textonehalf{}",
    "€": r"\texteuro{}",
    "£": r"\pounds{}",
    "\N{NO-BREAK SPACE}": "~",
    **{letter: f"\\{name}{{}}" for letter, name in zip("ßøØæÆœŒłŁ", "ss o O ae AE oe OE l L".split())},  # noqa: SIM905
}
_MATHEMATICS = {
    "−": "-",
    "±": r"\pm",
    "×": r"\times",
    "·": r"\cdot",
    "√": r"\surd",
    "∞": r"\infty",
    "∫": r"\int",
    "≤": r"\leq",
    "≥": r"\geq",
    "≠": r"\neq",
    "≈": r"\approx",
    "⪯": r"\preceq",
    "→": r"\rightarrow",
    "′": "'",
    "″": "''",
    "µ": r"\mu",
    "λ": r"\lambda",  # Unicode spells it lamda
    "Λ": r"\Lambda",
}
_GREEK = "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΥΦΨΩ"  # the letters that LaTeX has under their Unicode names
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc")
)
_SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")
FOREIGN = r"\lsqlabtext"
# XeLaTeX and LuaLaTeX take any script. pdflatex would stop, so there the code points are printed.
FOREIGN_DEFINITION = rf"\providecommand{{{FOREIGN}}}[2]{{\ifdefined\Umathcode#1\else#2\fi}}"


def _character(character: str) -> str | None:
    """None for one that LaTeX's own fonts lack."""
    if character in _TEXT:
        return _TEXT[character]
    if character.isascii():
        return character
    if character in _MATHEMATICS:
        return f"${_MATHEMATICS[character]}$"
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1].lower()
        return f"$\\{name.title() if character.isupper() else name}$"
    if script := _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0]):
        return f"\\{script}{{{escaped(unicodedata.normalize('NFKC', character))}}}"
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    return None


def _run(text: str) -> str:
    pieces = []
    for is_foreign, group in groupby(text, lambda character: _character(character) is None):
        run = "".join(group)
        if is_foreign:
            pieces.append(f"{FOREIGN}{{{run}}}{{{' '.join(f'U+{ord(each):04X}' for each in run)}}}")
        else:
            pieces += [_character(character) or "" for character in run]
    return "".join(pieces)


def escaped(text: str) -> str:
    return "{}".join(map(_run, _LIGATURE.split(unicodedata.normalize("NFC", text))))
