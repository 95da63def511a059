"""Reading a linear hypothesis, such as `2*a - g[b] = 1`, into weights on a design's terms."""

import ast
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.expressions.parsing import MAX_CHARACTERS, parse
from lsqlab.errors import LsqlabError, quoted, suggestion
from lsqlab.tables import CONSTANT, spoken

_CONSTANT_NAMES = ("constant", "Intercept", "intercept", "(Intercept)")
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_OTHER = re.compile(rf"\s+|{_NUMBER}(?![\w.\[:])|==?|[-+−/()]|\*(?!\*)")
_WORD = re.compile(r"(?:\[[^\]]*\]|\*\*|[^\s=+\-*/])+|.", re.DOTALL)
_CONTINUES = re.compile(r"[\w.\[:(]|\s*(?:\*\*|\^)")  # what follows is part of the same name


class Hypothesis(NamedTuple):
    """weights·β + shift = 0."""

    text: str
    weights: Array
    shift: float


def read_hypotheses(texts: Sequence[str], terms: Sequence[str]) -> list[Hypothesis]:
    """The left side less the right. With no =, the right side is 0; a chain a = b = c is two hypotheses."""
    names = _spellings(terms)
    found = []
    for text in texts:
        if len(text) > MAX_CHARACTERS:
            raise LsqlabError(f"The hypothesis {quoted(text)} is longer than {MAX_CHARACTERS} characters.")
        sides = _sides(text, names, terms)
        sides += [("0", "0")] if len(sides) == 1 else []
        for (left, left_text), (right, right_text) in pairwise(sides):
            both = _linear(left, text, len(terms)) - _linear(right, text, len(terms))
            if not both[:-1].any():
                raise LsqlabError(
                    f"The hypothesis {quoted(text)} says nothing of any term. Write it as a - b = 0, "
                    "and call the term 1 `constant`."
                )
            label = text.strip() if len(sides) == 2 and "=" in text else f"{left_text} = {right_text}"
            found.append(Hypothesis(label, both[:-1], float(both[-1])))
    return found


def _bare(name: str) -> str:
    return re.sub(r"[\s`]", "", name).replace("**", "^")


def _spellings(terms: Sequence[str]) -> dict[str, int]:
    """Each term's position, by its name as printed and by that name without spaces."""
    names = dict.fromkeys(_CONSTANT_NAMES, terms.index(CONSTANT)) if CONSTANT in terms else {}
    bare = [_bare(term) for term in terms]
    names |= {name: at for at, name in enumerate(bare) if bare.index(name) == at}
    return names | {term: at for at, term in reversed(list(enumerate(terms)))}


def _sides(text: str, names: dict[str, int], terms: Sequence[str]) -> list[tuple[str, str]]:
    """What stands between the equals signs: with each term as t0, t1, ..., and as it was written."""
    sides, start, at, longest = [], 0, 0, 2 * max(map(len, names)) + 8
    source = ""
    while at < len(text):
        if term := _term_at(text, at, names, longest):
            source, at = f"{source} t{term[0]} ", term[1]
        elif not (other := _OTHER.match(text, at)):
            word = _WORD.match(text, at)[0]  # type: ignore[index]
            raise LsqlabError(
                f"The hypothesis {quoted(text)} has {quoted(word)}, which is not a term of the model. "
                + suggestion(word, map(spoken, terms))
            )
        elif other[0].startswith("="):
            sides.append((source, text[start:at].strip()))
            source, start, at = "", other.end(), other.end()
        else:
            source, at = source + other[0], other.end()
    return [*sides, (source, text[start:].strip())]


def _term_at(text: str, start: int, names: dict[str, int], longest: int) -> tuple[int, int] | None:
    """The longest term that starts here, and where it ends. A bare number is a number."""
    if text[start].isspace():
        return None
    for end in range(min(len(text), start + longest), start, -1):
        written = text[start:end]
        at = names.get(written, names.get(written.strip("`"), names.get(_bare(written))))
        whole = written.count("`") % 2 == 0 and not written[-1].isspace() and not _CONTINUES.match(text, end)
        if at is not None and whole and not re.fullmatch(_NUMBER, written):
            return at, end
    return None


def _linear(source: str, text: str, size: int) -> Array:
    """The weights of the terms, and last the number that is added."""
    problem = LsqlabError(
        f"The hypothesis {quoted(text)} is not linear in the terms. Write it as in 2*a - b = 1."
    )
    try:
        expression = parse(source)
    except LsqlabError:
        raise problem from None

    def value(node: ast.expr) -> Array:
        if isinstance(node, ast.Name):
            found = np.zeros(size + 1)
            is_number = node.id in expression.numbers
            found[-1 if is_number else int(node.id[1:])] = expression.numbers.get(node.id, 1.0)
            return found
        if isinstance(node, ast.UnaryOp):
            return -value(node.operand) if isinstance(node.op, ast.USub) else value(node.operand)
        if isinstance(node, ast.BinOp):
            left, right = value(node.left), value(node.right)
            if isinstance(node.op, ast.Add | ast.Sub):
                return left + right if isinstance(node.op, ast.Add) else left - right
            if isinstance(node.op, ast.Div) and right[-1] and not right[:-1].any():
                return np.asarray(left / right[-1])
            if isinstance(node.op, ast.Mult) and not right[:-1].any():
                return np.asarray(left * right[-1])
            if isinstance(node.op, ast.Mult) and not left[:-1].any():
                return np.asarray(left[-1] * right)
        raise problem

    if not np.isfinite(found := value(expression.tree)).all():
        raise problem
    return found
