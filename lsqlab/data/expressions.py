"""Arithmetic on columns, such as `sin(2*pi*x)`. An expression is never run as Python."""

import ast
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import LARGEST
from lsqlab.errors import LsqlabError, quoted, suggestion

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


def _indicator(compare: np.ufunc) -> Callable[[Any, Any], Any]:
    return lambda left, right: compare(left, right) * 1.0


_OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: lambda base, power: base**power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: _indicator(np.less),
    ast.LtE: _indicator(np.less_equal),
    ast.Gt: _indicator(np.greater),
    ast.GtE: _indicator(np.greater_equal),
    ast.Eq: _indicator(np.equal),
    ast.NotEq: _indicator(np.not_equal),
}
_ALLOWED = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Name, ast.Load, ast.Constant, *_OPERATORS)
_HELP = (
    "Use numbers, columns (in `backticks` if they have spaces), + - * / **, one comparison, and functions."
)


@dataclass(frozen=True)
class Expression:
    """A checked expression. `variables` maps each identifier in the tree to the column that it names."""

    text: str
    tree: ast.expr
    variables: dict[str, str]
    numbers: dict[str, np.float64]

    def require_known(self, names: Collection[str]) -> None:
        for column in self.variables.values():
            if column not in names and column not in CONSTANTS:
                raise LsqlabError(
                    f"{quoted(self.text)}: unknown name {column!r}. "
                    f"{suggestion(column, [*names, *CONSTANTS])}"
                )

    def __call__(self, inputs: Array, positions: Mapping[str, int]) -> Array:
        """The values at inputs of shape (columns, ...)."""
        names: dict[str, Any] = dict(self.numbers)
        for identifier, column in self.variables.items():
            names[identifier] = (
                inputs[positions[column]] if column in positions else np.float64(CONSTANTS[column])
            )
        if isinstance(self.tree, ast.Name):
            value = names[self.tree.id]
        else:
            from simpleeval import SimpleEval

            value = SimpleEval(_OPERATORS, FUNCTIONS, names).eval(self.text, self.tree)
        return value if np.ndim(value) else np.full(inputs.shape[1:], value)


def parse(text: str) -> Expression:
    """Check an expression. `^` is a power, and any column name may stand in backticks."""
    if len(text) > MAX_CHARACTERS:
        raise LsqlabError(f"{quoted(text)}: longer than {MAX_CHARACTERS} characters. Shorten the expression.")
    ticked: dict[str, str] = {}

    def placeholder(match: re.Match[str]) -> str:
        ticked[identifier := f"_column_{len(ticked)}"] = match[1]
        return f" {identifier} "

    source = re.sub(r"`([^`]*)`", placeholder, text).replace("^", "**").replace("−", "-").strip()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise LsqlabError(f"{quoted(text)} is not an expression. {_HELP}") from None
    variables: dict[str, str] = {}
    numbers: dict[str, np.float64] = {}

    def visit(node: ast.AST, depth: int) -> Any:
        _check(node, depth, text)
        if isinstance(node, ast.Constant):  # as NumPy floats, so that 9**9**9 overflows instead of running on
            numbers[identifier := f"_number_{len(numbers)}"] = np.float64(str(node.value))
            return ast.Name(identifier)
        if isinstance(node, ast.Name):
            variables[node.id] = ticked.get(node.id, node.id)
        for name, child in ast.iter_fields(node):
            if isinstance(child, list):
                setattr(node, name, [visit(item, depth + 1) for item in child])
            elif isinstance(child, ast.AST) and name != "func":
                setattr(node, name, visit(child, depth + 1))
        return node

    return Expression(text.strip(), visit(tree, 0), variables, numbers)


def _check(node: ast.AST, depth: int, text: str) -> None:
    if depth > MAX_DEPTH:
        raise LsqlabError(f"{quoted(text)}: nested more than {MAX_DEPTH} deep. Simplify the expression.")
    if (
        not isinstance(node, _ALLOWED)
        or (isinstance(node, ast.Constant) and type(node.value) not in (int, float))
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


def require_finite(values: Array, inputs: Array, what: str, rows: Array | None = None) -> Array:
    """The values, unless one is undefined or huge, which is an error that names the point."""
    if values.size and not (values.min() >= -LARGEST and values.max() <= LARGEST):
        at = int(np.argmin(np.abs(values) <= LARGEST))
        point = ", ".join(f"{value:g}" for value in inputs.reshape(len(inputs), -1)[:, at])
        row = "" if rows is None else f"row {rows[at]}, "
        raise LsqlabError(
            f"{what} is {values.flat[at]:g} at {row}x = {point}. "
            f"Change it, or the range of x, so that it stays finite and within ±{LARGEST:g}."
        )
    return values
