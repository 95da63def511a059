"""Arithmetic on columns, such as `sin(2*pi*x)`. An expression is never run as Python."""

import ast
import operator
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import LARGEST
from lsqlab.data.dataset import Dataset, Variable
from lsqlab.data.scope import Literal, ModelInputs, Scope, indicator
from lsqlab.errors import LsqlabError, listing, quoted, suggestion

MAX_CHARACTERS = 2000
MAX_DEPTH = 100
CONSTANTS = {"pi": np.pi, "e": np.e}
FUNCTIONS: dict[str, Any] = {
    name: getattr(np, name)
    for name in (
        *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh"),
        *("exp", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt"),
        *("abs", "sign", "floor", "ceil", "minimum", "maximum"),
    )
} | {"min": np.minimum, "max": np.maximum}


_ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: operator.pow,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_COMPARISONS: dict[type, Any] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_LOGIC = (ast.BoolOp, ast.And, ast.Or, ast.Not)
_PARTS = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Name, ast.Load, ast.Constant)
_ALLOWED = (*_PARTS, *_LOGIC, *_ARITHMETIC, *_COMPARISONS)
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


@dataclass(frozen=True)
class Expression:
    """A checked expression. `variables` maps each identifier in the tree to the column that it names."""

    text: str
    tree: ast.expr
    variables: dict[str, str]
    numbers: dict[str, np.float64]
    spellings: dict[str, str]  # of the numbers

    def require_known(self, names: Collection[str]) -> None:
        for column in self.variables.values():
            if column not in names and column not in CONSTANTS:
                raise LsqlabError(
                    f"{quoted(self.text)}: unknown name {column!r}. "
                    f"{suggestion(column, [*names, *CONSTANTS])}"
                )

    def __call__(
        self, inputs: Array, positions: Mapping[str, int], variables: Sequence[Variable] = ()
    ) -> Array:
        """The values at inputs of shape (columns, ...). Without `variables`, every input is a number."""
        value = self.on(ModelInputs(inputs, positions, variables, self.text))
        return value if np.ndim(value) else np.full(inputs.shape[1:], value)

    def on(self, scope: Scope) -> Array:
        value: Array = self._value(self.tree, scope)
        return value

    @property
    def calls(self) -> set[str]:
        """The names of its functions."""
        return {ast.unparse(node.func) for node in ast.walk(self.tree) if isinstance(node, ast.Call)}

    def equated(self) -> set[str]:
        """The columns that are tested for being equal to something, which makes their spelling matter."""
        return {
            self.variables[side.id]
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq)
            for side in (node.left, *node.comparators)
            if isinstance(side, ast.Name) and side.id in self.variables
        }

    def _value(self, node: ast.expr, scope: Scope) -> Any:
        match node:
            case ast.Name(id=identifier) if identifier in self.numbers:
                return self.numbers[identifier]
            case ast.Name(id=identifier):
                name = self.variables[identifier]
                return (
                    np.float64(CONSTANTS[name])
                    if name in CONSTANTS and not scope.has(name)
                    else scope.numbers(name)
                )
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return indicator(np.equal, self._value(operand, scope), 0.0)
            case ast.UnaryOp(op=sign, operand=operand):
                return _ARITHMETIC[type(sign)](self._value(operand, scope))
            case ast.BinOp(left=left, op=sign, right=right):
                return _ARITHMETIC[type(sign)](self._value(left, scope), self._value(right, scope))
            case ast.Call(func=ast.Name(id=function), args=arguments):
                return FUNCTIONS[function](*(self._value(argument, scope) for argument in arguments))
            case ast.BoolOp(op=word, values=parts):
                return _joined(
                    word, [indicator(np.not_equal, self._value(part, scope), 0.0) for part in parts]
                )
            case ast.Compare(left=left, ops=[sign], comparators=[right]):
                return self._compared(left, type(sign), right, scope)
        raise LsqlabError(
            f'{quoted(self.text)}: text in quotes can only be compared with a column, as in g == "a".'
        )

    def _compared(self, left: ast.expr, sign: type, right: ast.expr, scope: Scope) -> Array:
        for column, test, other in ((left, sign, right), (right, _MIRRORED.get(sign, sign), left)):
            name = self.variables.get(column.id) if isinstance(column, ast.Name) else None
            if name is not None and scope.has(name) and (literal := self._literal(other)):
                return scope.compare(name, _COMPARISONS[test], literal)
        return indicator(_COMPARISONS[sign], self._value(left, scope), self._value(right, scope))

    def _literal(self, node: ast.expr) -> Literal | None:
        match node:
            case ast.Constant(value=str(text)):
                return Literal(text, False)
            case ast.Name(id=identifier) if identifier in self.spellings:
                return Literal(self.spellings[identifier], True)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Name(id=identifier)) if identifier in self.spellings:
                return Literal("-" + self.spellings[identifier], True)
        return None


def _joined(word: ast.boolop, parts: list[Array]) -> Array:
    """One false part decides `and`, and one true part `or`, even if another is missing."""
    deciding = 0.0 if isinstance(word, ast.And) else 1.0
    stacked = np.array(np.broadcast_arrays(*parts))
    undecided = np.where(np.isnan(stacked).any(axis=0), np.nan, 1 - deciding)
    return np.where((stacked == deciding).any(axis=0), deciding, undecided)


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


def said(value: float) -> str:
    """A value that may not be finite, as a message gives it."""
    return "undefined" if np.isnan(value) else "infinite" if np.isinf(value) else f"{value:g}"


def require_finite(values: Array, inputs: Array, what: str, data: Dataset | None = None) -> Array:
    """The values, unless one is undefined or huge, which is an error that names the point, or data's row."""
    if values.size and not (values.min() >= -LARGEST and values.max() <= LARGEST):
        at = int(np.argmin(np.abs(values) <= LARGEST))
        point = inputs.reshape(len(inputs), -1)[:, at]
        where, cure = "x = " + ", ".join(f"{value:g}" for value in point), "the range of x"
        if data is not None:
            cells = (
                f"{each.name} = {x:g}"
                for each, x in zip(data.schema.variables, point)
                if each.kind != "factor"
            )
            where = f"row {data.rows[at]}, {listing(cells)}".removesuffix(", ")
            cure = cure if data.random_state else "the rows with `where`"
        raise LsqlabError(
            f"{what} is {said(values.flat[at])} at {where}. "
            f"Change it, or {cure}, so that it stays finite and within ±{LARGEST:g}."
        )
    return values
