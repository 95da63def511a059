"""R's formula notation: from text to a list of terms, each a set of variables.

formulaic finds the tokens and builds the tree. Its operators are worked out here, by R's rules and within
a limit on the number of terms. Wilkinson and Rogers, Applied Statistics 22 (1973).
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

from lsqlab.config.keys import MAX_TERMS
from lsqlab.design.calls import QUOTED, Call, column_call, plainly, read_call
from lsqlab.errors import LsqlabError, quoted

MAX_FORMULA = 100_000  # characters
_MOST_PAIRS = 200 * MAX_TERMS  # that one product may try, most of which may be repeats
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "in": 3, ":": 4, "^": 5, "**": 5}
_ARITHMETIC = "Put arithmetic in I(), as in I(1/x) or I(2*x + 1)."

Crossing: TypeAlias = frozenset[int]  # a term, as positions among the variables


class Formula(NamedTuple):
    variables: tuple[Call, ...]  # in the order of their first mention
    terms: tuple[Crossing, ...]  # main effects first, then pairs, and so on
    constant: bool
    squared: frozenset[int]  # variables that were crossed with themselves alone, which changes nothing


def sides(text: str) -> tuple[str, str]:
    """The response, as a column's name or an expression, or else ""; and the right-hand side."""
    if len(text) > MAX_FORMULA:
        raise LsqlabError(f"The formula is longer than {MAX_FORMULA:,} characters. Use . for many columns.")
    tildes = [found.start() for found in re.finditer(f"{QUOTED}|~", text) if found[0] == "~"]
    if len(tildes) > 1:
        raise LsqlabError(f"The formula {quoted(text)} has more than one ~. Write it as y ~ a + b.")
    left, right = (text[: tildes[0]].strip(), text[tildes[0] + 1 :]) if tildes else ("", text)
    return "" if left == "." else left, right


def response(left: str) -> str:
    """The left-hand side as the key `y` would have it."""
    if "(" not in left and "`" not in left and "." not in left:
        return left
    call = read_call(left)
    if call.function:
        raise LsqlabError(
            f"The response cannot be {quoted(left)}. Give a column, or an expression of columns."
        )
    if call.column is not None:
        return call.column
    needs_help = re.search(r"\bI\s*\(", left) or any(not name.isidentifier() for name in call.names)
    return plainly(call.argument) if needs_help else left


def has_smooths(text: str | None) -> bool:
    """Whether a formula calls s(). It costs no import and checks nothing else."""
    return re.search(r"(?<![\w.])s\s*\(", re.sub(QUOTED, "", text or "")) is not None


def read_formula(text: str, dot: Sequence[str] | Formula) -> Formula:
    """The right-hand side. A dot stands for these columns, or for the terms of another formula."""
    reader = _Reader(text, dot)
    try:
        terms = reader.terms(_tree(text), adding=True)
    except RecursionError:
        raise reader.refusal("is nested too deeply. Simplify it.") from None
    ordered = tuple(sorted(terms, key=len))
    return Formula(tuple(reader.variables), ordered, reader.constant, frozenset(reader.squared))


@cache
def _operators() -> Any:
    from formulaic.parser.types import Operator, OperatorResolver

    class Operators(OperatorResolver):  # type: ignore[misc]
        @property
        def operators(self) -> list[Operator]:
            between = [
                Operator(symbol, arity=2, precedence=rank, associativity="left")
                for symbol, rank in _PRECEDENCE.items()
            ]
            signs = [
                Operator(sign, arity=1, precedence=1, associativity="right", fixity="prefix") for sign in "+-"
            ]
            return between + signs

    return Operators()


@lru_cache(maxsize=16)
def _tree(text: str) -> Any:
    from formulaic.errors import FormulaicError
    from formulaic.parser.algos import tokenize, tokens_to_ast

    # formulaic knows neither the minus sign nor a space between a function and its bracket.
    right = re.sub(
        rf"({QUOTED})|(?<=\w)\s+(?=\()|(−)", lambda at: "-" if at[2] else at[1] or "", sides(text)[1]
    )
    try:
        if re.search(
            r"[\[\]{}\\]|``", re.sub(QUOTED, lambda piece: "``" if piece[0] == "``" else " ", right)
        ):
            raise FormulaicError("It holds square brackets, braces, a backslash or empty backticks.")
        tokens = list(tokenize(right))
        for token in tokens:
            if token.token in ("+-", "-+"):  # as in R's `y ~ x + -1`
                token.token = "-" if token.kind is token.Kind.OPERATOR else token.token
        tree = tokens_to_ast(tokens, _operators())
    except (FormulaicError, AttributeError, IndexError, RecursionError) as error:
        cause = str(error).splitlines()[0] if isinstance(error, FormulaicError) else ""
        raise LsqlabError(
            f"The formula {quoted(text)} cannot be read. {cause[:200]} Join terms with + - * / : ^, "
            "and put a name with spaces in `backticks`."
        ) from None
    if tree is None:
        raise LsqlabError(f"The formula {quoted(text)} has no terms. For the mean alone, write y ~ 1.")
    return tree


class _Reader:
    """Walks the tree, and keeps what R keeps beside the terms: the variables, and the last word on the 1."""

    def __init__(self, text: str, dot: Sequence[str] | Formula) -> None:
        self.text, self.dot, self.constant = text, dot, True
        self.variables: list[Call] = []
        self.positions: dict[tuple[Any, ...], int] = {}
        self.squared: set[int] = set()

    def refusal(self, problem: str) -> LsqlabError:
        return LsqlabError(f"The formula {quoted(self.text)} {problem}")

    def position(self, call: Call) -> int:
        if call.key not in self.positions:
            self.positions[call.key] = len(self.variables)
            self.variables.append(call)
        return self.positions[call.key]

    def terms(self, node: Any, adding: bool) -> list[Crossing]:
        """`adding` is false under a minus sign, where a 1 removes the constant."""
        later = []
        while len(getattr(node, "args", ())) == 2:  # a long sum is a deep tree, so walk its spine in a loop
            later.append((node.operator.symbol, node.args[1]))
            node = node.args[0]
        if not hasattr(node, "args"):
            found = self.leaf(node, adding)
        elif node.operator.symbol == "+":
            found = self.terms(node.args[0], adding)
        else:
            found = self.joined("-", [], self.terms(node.args[0], not adding))
        for symbol, right in reversed(later):
            if symbol in ("^", "**"):
                found = self.power(found, right)
            else:
                found = self.joined(symbol, found, self.terms(right, adding != (symbol == "-")))
        return found

    def leaf(self, token: Any, adding: bool) -> list[Crossing]:
        word, kind = token.token, token.kind.value
        if kind == "value" and word in ("0", "1"):
            self.constant = adding == (word == "1")
            return []
        if kind == "value" and word == ".":
            return self.dotted(adding)
        if kind == "value":
            raise self.refusal(f"has {word[:40]} as a term. {_ARITHMETIC}")
        call = column_call(word) if kind == "name" else read_call(" ".join(word.split("\n")))
        return [frozenset([self.position(call)])]

    def dotted(self, adding: bool) -> list[Crossing]:
        if not isinstance(self.dot, Formula):
            return [frozenset([self.position(column_call(name))]) for name in self.dot]
        if adding:
            self.constant = self.dot.constant
        positions = [self.position(call) for call in self.dot.variables]
        return [frozenset(positions[at] for at in term) for term in self.dot.terms]

    def joined(self, symbol: str, left: list[Crossing], right: list[Crossing]) -> list[Crossing]:
        if symbol == "+":
            return self.distinct(left + right)
        if symbol == "-":
            removed = set(right)
            return [term for term in left if term not in removed]
        if not (left and right):
            raise self.refusal(f"has a constant or nothing beside {symbol}. {_ARITHMETIC}")
        if left == right and len(left) == len(left[0]) == 1:
            self.squared |= left[0]
        if symbol == "/":
            return self.distinct(left + self.crossed([frozenset().union(*left)], right))
        if symbol == "in":
            return self.crossed(left, [frozenset().union(*right)])
        both = self.crossed(left, right)
        return both if symbol == ":" else self.distinct(left + right + both)

    def power(self, base: list[Crossing], exponent: Any) -> list[Crossing]:
        word = getattr(exponent, "token", "")
        if not (base and re.fullmatch("[1-9][0-9]{0,8}", word) and exponent.kind.value == "value"):
            raise self.refusal(f"needs terms before ^, and a whole number after it. {_ARITHMETIC}")
        if len(base) == len(base[0]) == 1 and word != "1":
            self.squared |= base[0]
        found = base
        for _ in range(int(word) - 1):
            found, before = self.crossed(base, found), found
            if len(found) == len(before):
                break
        return found

    def crossed(self, left: list[Crossing], right: list[Crossing]) -> list[Crossing]:
        if len(left) * len(right) > _MOST_PAIRS:
            raise self.too_many()
        return self.distinct(first | second for first in left for second in right)

    def distinct(self, terms: Iterable[Crossing]) -> list[Crossing]:
        found = list(dict.fromkeys(terms))
        if len(found) > MAX_TERMS:
            raise self.too_many()
        return found

    def too_many(self) -> LsqlabError:
        return self.refusal(f"has more than {MAX_TERMS:,} terms. Leave out the higher interactions.")
