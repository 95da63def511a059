"""From text to an Expression. Python's parser makes the tree, and every node of it is then checked."""

import ast
import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from lsqlab.data.expressions.expression import ARITHMETIC, COMPARISONS, FUNCTIONS, Expression
from lsqlab.errors import LsqlabError, quoted, suggestion

MAX_CHARACTERS = 2000
MAX_DEPTH = 100
_LOGIC = (ast.BoolOp, ast.And, ast.Or, ast.Not)
_PARTS = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Name, ast.Load, ast.Constant)
_ALLOWED = (*_PARTS, *_LOGIC, *ARITHMETIC, *COMPARISONS)
# A name in backticks, text in quotes, a date, and the signs that Python spells otherwise or ranks otherwise.
_TOKEN = re.compile(
    r"""`(?P<name>[^`]*)`|(?P<text>"[^"]*"|'[^']*')|(?P<date>\b\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+)?)"""
    r"|&&?|\|\|?|!(?!=)|[\^−≤≥≠\n]"
)
_RESPELLED = {"^": "**", "−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "!": " not ", "\n": " "}
_RESPELLED |= {"&": " and ", "&&": " and ", "|": " or ", "||": " or "}
_HELP = (
    "Use numbers, columns (in `backticks` if they have spaces), + - * / **, functions, "
    "and one comparison, or several joined by `and` or `or`."
)


def _in_python(text: str, ticked: dict[str, str]) -> str:
    def respelled(match: re.Match[str]) -> str:
        if match["name"] is not None:
            ticked[identifier := f"_column_{len(ticked)}"] = match["name"]
            return f" {identifier} "
        if match["text"] or match["date"]:
            return repr(match["date"] or match["text"][1:-1])
        return _RESPELLED[match[0]]

    return _TOKEN.sub(respelled, text).strip()


def _without_lists(node: ast.AST) -> ast.AST:
    """`g in ("a", "b")` as `g == "a" or g == "b"`."""
    match node:
        case ast.Compare(
            left=ast.Name(id=name),
            ops=[ast.In() | ast.NotIn() as sign],
            comparators=[ast.Tuple() | ast.List() as items],
        ) if items.elts:
            anyof = ast.BoolOp(
                ast.Or(), [ast.Compare(ast.Name(name), [ast.Eq()], [item]) for item in items.elts]
            )
            return anyof if isinstance(sign, ast.In) else ast.UnaryOp(ast.Not(), anyof)
    return node


def parse(text: str) -> Expression:
    """Check an expression. `^` is a power, and any column name may stand in backticks."""
    if len(text) > MAX_CHARACTERS:
        raise LsqlabError(f"{quoted(text)}: longer than {MAX_CHARACTERS} characters. Shorten the expression.")
    ticked: dict[str, str] = {}
    source = _in_python(text, ticked)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise LsqlabError(f"{quoted(text)} is not an expression. {_HELP}") from None
    walk = _Walk(text, source, ticked)
    tree = walk.visit(tree, 0)
    # NumPy floats, so that 9**9**9 overflows instead of running on.
    numbers = {identifier: np.float64(written) for identifier, written in walk.spellings.items()}
    return Expression(text.strip(), tree, walk.variables, numbers, walk.spellings)


class _Walk:
    """Checks each node, and gathers the columns and the numbers, which become names in the tree."""

    def __init__(self, text: str, source: str, ticked: Mapping[str, str]) -> None:
        self.text, self.source, self.ticked = text, source, ticked
        self.variables: dict[str, str] = {}
        self.spellings: dict[str, str] = {}

    def visit(self, node: ast.AST, depth: int) -> Any:
        _check(node := _without_lists(node), depth, self.text)
        match node:
            case ast.Constant(value=bool(truth)) | ast.Name(id="true" | "false" | "TRUE" | "FALSE" as truth):
                return ast.Constant(str(truth).lower())
            case ast.Constant(value=int(number)):
                return self._number(str(number))
            case ast.Constant(value=float()):
                return self._number(str(ast.get_source_segment(self.source, node)))
            case ast.Name(id=identifier):
                self.variables[identifier] = self.ticked.get(identifier, identifier)
        for name, child in ast.iter_fields(node):
            if isinstance(child, list):
                setattr(node, name, [self.visit(item, depth + 1) for item in child])
            elif isinstance(child, ast.AST) and name != "func":
                setattr(node, name, self.visit(child, depth + 1))
        return node

    def _number(self, written: str) -> ast.Name:
        self.spellings[identifier := f"_number_{len(self.spellings)}"] = written.replace("_", "")
        return ast.Name(identifier)


def _check(node: ast.AST, depth: int, text: str) -> None:
    if depth > MAX_DEPTH:
        raise LsqlabError(f"{quoted(text)}: nested more than {MAX_DEPTH} deep. Simplify the expression.")
    if (
        not isinstance(node, _ALLOWED)
        or (isinstance(node, ast.Constant) and type(node.value) not in (int, float, str, bool))
        or (isinstance(node, ast.Compare) and len(node.ops) > 1)
        or (isinstance(node, ast.Call) and not isinstance(node.func, ast.Name))
    ):
        raise LsqlabError(f"{quoted(text)} has something that an expression cannot hold. {_HELP}")
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        name = node.func.id
        if name not in FUNCTIONS:
            raise LsqlabError(f"{quoted(text)}: unknown function {name!r}. {suggestion(name, FUNCTIONS, 30)}")
        if len(node.args) != FUNCTIONS[name].nin:
            raise LsqlabError(f"{quoted(text)}: {name} takes {FUNCTIONS[name].nin} argument(s).")
