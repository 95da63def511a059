"""One variable of a formula, such as `age`, `log(age)` or `ns(age, df=4)`, read without running anything."""

import ast
import re
import warnings
from typing import Any, NamedTuple

from lsqlab.data.expressions import FUNCTIONS, MAX_CHARACTERS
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
    rf"(?P<quoted>{QUOTED})|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?P<name>{_NAME})(?P<next>\s*\(|\s*=(?!=))?"
)


class Call(NamedTuple):
    """`function` is "" for a column or an expression. The argument and the options are expressions."""

    text: str  # as it was typed
    function: str
    argument: str
    options: dict[str, str]

    @property
    def key(self) -> tuple[Any, ...]:
        """The same for every spacing and quoting of the variable."""
        return self.function, self.argument, *sorted(self.options.items())

    @property
    def column(self) -> str | None:
        """The argument's name, if it is just a column."""
        return self.argument[1:-1] if re.fullmatch(r"`[^`]*`", self.argument) else None

    @property
    def names(self) -> list[str]:
        """The columns that it reads."""
        texts = [self.argument, *([self.options["by"]] if "by" in self.options else [])]
        return [name for text in texts for name in re.findall(r"`([^`]*)`", text)]

    def misused(self, problem: str) -> LsqlabError:
        return LsqlabError(f"{quoted(self.text)}: {problem}. Write {SIGNATURES[self.function].usage}.")


def column_call(name: str) -> Call:
    return Call(name, "", f"`{name}`", {})


def plainly(expression: str) -> str:
    """An expression with backticks only where it needs them, for people to read."""
    return re.sub(r"`([^`]*)`", lambda name: name[1] if name[1].isidentifier() else name[0], expression)


def read_call(text: str) -> Call:
    tree, names = _tree(text)

    def written(node: ast.expr) -> str:
        return re.sub(
            rf"{QUOTED}|\b_(\d+)\b", lambda at: names[int(at[1])] if at[1] else at[0], ast.unparse(node)
        )

    function = tree.func.id if isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name) else ""
    if not isinstance(tree, ast.Call) or function not in SIGNATURES:
        if function and function not in FUNCTIONS:
            choices = suggestion(function, [*SIGNATURES, "I", *FUNCTIONS], 40)
            raise LsqlabError(f"{quoted(text)}: unknown function {function!r}. {choices}")
        return _checked(Call(text, "", written(tree), {}))
    given = [written(node) for node in tree.args]
    named = [(str(keyword.arg), written(keyword.value)) for keyword in tree.keywords]
    return _checked(_bound(Call(text, function, "", {}), given, named))


def _tree(text: str) -> tuple[ast.expr, list[str]]:
    """The syntax tree, with `I()` gone and column k called _k, so that any name will do; and the columns."""
    if len(text) > MAX_CHARACTERS:
        raise LsqlabError(f"{quoted(text)}: longer than {MAX_CHARACTERS} characters. Shorten it.")
    names: list[str] = []

    def replaced(piece: re.Match[str]) -> str:
        if piece["next"]:
            return piece["next"] if piece["name"] == "I" else piece[0].replace(".", "_")
        if piece["name"] or piece[0].startswith("`"):
            names.append(f"`{piece[0].strip('`')}`")
            return f" _{len(names) - 1} "
        return repr(piece[0][1:-1]) if piece["quoted"] else piece[0]

    source = _PIECE.sub(replaced, text.replace("\n", " "))
    source = re.sub(rf"{QUOTED}|\^", lambda piece: "**" if piece[0] == "^" else piece[0], source)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source.strip(), mode="eval").body
        ast.unparse(tree)  # the deepest that it will be walked
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise LsqlabError(
            f"{quoted(text)} is neither a column nor an expression. Put a name with spaces in `backticks`."
        ) from None
    return tree, names


def _bound(call: Call, given: list[str], named: list[tuple[str, str]]) -> Call:
    signature = SIGNATURES[call.function]
    if not 1 <= len(given) <= 1 + len(signature.options):
        raise call.misused("it has the wrong number of arguments")
    options = dict(zip(signature.options, given[1:]))
    for name, value in named:
        if name not in signature.options or name in options:
            raise call.misused(f"{name} is {'given twice' if name in options else 'not one of its options'}")
        options[name] = value
    for name in signature.options[: signature.required]:
        if name not in options:
            raise call.misused(f"{name} is missing")
    if options.pop("raw", "`TRUE`") not in ("`TRUE`", "`T`", "`True`", "`true`"):
        raise call.misused("its coefficients are always those of raw powers")
    if options.pop("bs", "'cr'") != "'cr'":
        raise call.misused('the only basis is bs="cr"')
    return call._replace(argument=given[0], options=options)


def _checked(call: Call) -> Call:
    if call.column is None:
        try:
            parsed(call.argument)
        except LsqlabError as error:
            raise LsqlabError(str(error).replace(quoted(call.argument), quoted(call.text), 1)) from None
    return call
