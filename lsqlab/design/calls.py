"""One variable of a formula, such as `age`, `log(age)` or `ns(age, df=4)`, read without running anything."""

import keyword
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from lsqlab.data.expressions.expression import FUNCTIONS
from lsqlab.data.expressions.parsing import MAX_CHARACTERS
from lsqlab.design.recipes import parsed
from lsqlab.errors import LsqlabError, quoted, suggestion


class Signature(NamedTuple):
    usage: str
    options: tuple[str, ...] = ()  # in the order in which they may be given without their names
    required: int = 0


SIGNATURES = {
    "factor": Signature('factor(g) or factor(g, "baseline")', ("baseline",)),
    "poly": Signature("poly(x, degree)", ("degree", "raw"), 1),
    "ns": Signature("ns(x, df)", ("df",), 1),
    "bs": Signature("bs(x, df)", ("df",), 1),
    "fourier": Signature("fourier(x, pairs, period=P)", ("pairs", "period"), 2),
    "s": Signature("s(x), s(x, k=10) or s(x, by=g)", ("k", "by", "bs")),
}
QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""
_NAME = r"(?:[^\W\d]|\.(?=[^\W\d]))[\w.]*"  # as in R, with dots
_PIECE = re.compile(
    rf"(?P<quoted>{QUOTED})|\d{{4}}-\d\d-\d\dT|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
    rf"|(?P<name>{_NAME})(?P<next>\s*\(|\s*=(?!=))?"
)
_TRUE = ("TRUE", "True", "true")
_NOT_COLUMNS = ("and", "or", "not", "in", *_TRUE, "FALSE", "False", "false")


class Call(NamedTuple):
    """`function` is "" for a column or an expression. The argument has each column in backticks."""

    text: str  # as it was typed
    function: str
    argument: str
    options: dict[str, str]

    @property
    def key(self) -> tuple[Any, ...]:
        """The same for every spacing and quoting of the variable."""
        parts = {"": self.argument, **self.options}
        return self.function, *sorted((name, _packed(text)) for name, text in parts.items())

    @property
    def column(self) -> str | None:
        """The argument's name, if it is just a column."""
        found = re.fullmatch(r"[\s(]*`([^`]*)`[\s)]*", self.argument)
        return found[1] if found else None

    @property
    def names(self) -> list[str]:
        """The columns that it reads."""
        texts = [self.argument, *([self.options["by"]] if "by" in self.options else [])]
        return [piece[1:-1] for text in texts for piece in re.findall(QUOTED, text) if piece[0] == "`"]

    def misused(self, problem: str) -> LsqlabError:
        return LsqlabError(f"{quoted(self.text)}: {problem}. Write {SIGNATURES[self.function].usage}.")


def column_call(name: str) -> Call:
    return Call(name, "", f"`{name}`", {})


def plainly(expression: str) -> str:
    """An expression with backticks only where it needs them, for people to read."""

    def plain(piece: re.Match[str]) -> str:
        name = piece[0][1:-1]
        return (
            name if piece[0][0] == "`" and name.isidentifier() and not keyword.iskeyword(name) else piece[0]
        )

    return re.sub(QUOTED, plain, expression)


def read_call(text: str) -> Call:
    if len(text) > MAX_CHARACTERS:
        raise LsqlabError(f"{quoted(text)}: longer than {MAX_CHARACTERS} characters. Shorten it.")
    source = _PIECE.sub(_ticked, text).strip()
    called = re.fullmatch(r"([\w.]+)\s*\((.*)\)", source, re.DOTALL)
    if called and called[1] not in (*SIGNATURES, *FUNCTIONS):
        choices = suggestion(called[1], [*SIGNATURES, "I", *FUNCTIONS], 40)
        raise LsqlabError(f"{quoted(text)}: unknown function {called[1]!r}. {choices}")
    if not called or called[1] not in SIGNATURES:
        return _checked(Call(text, "", source, {}))
    return _checked(_bound(Call(text, called[1], "", {}), _arguments(called[2])))


def _ticked(piece: re.Match[str]) -> str:
    """R's names need not be Python's, so each goes in backticks. `I()` is just brackets."""
    if piece["next"]:
        return piece["next"] if piece["name"] == "I" else piece[0]
    return f"`{piece[0]}`" if piece["name"] and piece[0] not in _NOT_COLUMNS else piece[0]


def _packed(text: str) -> str:
    return re.sub(rf"({QUOTED})|\s+", r"\1", text.replace("**", "^"))


def _arguments(text: str) -> list[str]:
    """Split at the commas outside any brackets or quotes."""
    depth, commas = 0, [-1]
    for piece in re.finditer(rf"{QUOTED}|[(),]", text):
        depth += {"(": 1, ")": -1}.get(piece[0], 0)
        if piece[0] == "," and not depth:
            commas.append(piece.start())
    return [text[start + 1 : stop].strip() for start, stop in zip(commas, [*commas[1:], len(text)])]


def _bound(call: Call, arguments: list[str]) -> Call:
    signature = SIGNATURES[call.function]
    matches = [re.fullmatch(r"([\w.]+)\s*=(?!=)\s*(.*)", argument, re.DOTALL) for argument in arguments]
    given = [argument for argument, match in zip(arguments, matches) if not match]
    named = [(match[1], match[2]) for match in matches if match]
    if not (1 <= len(given) <= 1 + len(signature.options) and all(given)):
        raise call.misused("it has the wrong number of arguments")
    options = dict(zip(signature.options, given[1:]))
    for name, value in named:
        if name not in signature.options or name in options:
            raise call.misused(f"{name} is {'given twice' if name in options else 'not one of its options'}")
        options[name] = value
    for name in signature.options[: signature.required]:
        if name not in options:
            raise call.misused(f"{name} is missing")
    if options.pop("raw", "TRUE") not in (*_TRUE, "`T`"):
        raise call.misused("its coefficients are always those of raw powers")
    if options.pop("bs", "cr").strip("\"'") != "cr":
        raise call.misused('the only basis is bs="cr"')
    return call._replace(argument=given[0], options=options)


def _checked(call: Call) -> Call:
    if call.column is None or "(" in call.argument or ")" in call.argument:
        with spelled_as(call.text, call.argument):
            parsed(call.argument)
    return call


@contextmanager
def spelled_as(typed: str, expression: str) -> Iterator[None]:
    """An error about the expression quotes what the user typed."""
    try:
        yield
    except LsqlabError as error:
        raise LsqlabError(str(error).replace(quoted(expression.strip()), quoted(typed), 1)) from None
