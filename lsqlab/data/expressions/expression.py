"""A checked expression, and its value in a scope."""

import ast
import operator
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Variable
from lsqlab.data.expressions.scope import Literal, ModelInputs, Scope, indicator
from lsqlab.errors import LsqlabError, quoted, suggestion

CONSTANTS = {"pi": np.pi, "e": np.e}
FUNCTIONS: dict[str, Any] = {
    name: getattr(np, name)
    for name in (
        *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh"),
        *("exp", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt"),
        *("abs", "sign", "floor", "ceil", "minimum", "maximum"),
    )
} | {"min": np.minimum, "max": np.maximum}


ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: operator.pow,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
COMPARISONS: dict[type, Any] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}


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
                return ARITHMETIC[type(sign)](self._value(operand, scope))
            case ast.BinOp(left=left, op=sign, right=right):
                return ARITHMETIC[type(sign)](self._value(left, scope), self._value(right, scope))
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
                return scope.compare(name, COMPARISONS[test], literal)
        return indicator(COMPARISONS[sign], self._value(left, scope), self._value(right, scope))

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
