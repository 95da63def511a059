"""What kind of function an expression is, whatever its spelling: `x*x/2` and `0.5*x^2` are one monomial."""

import ast
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np

from lsqlab.config.keys import MAX_BASIS
from lsqlab.design.calls import QUOTED
from lsqlab.design.recipes import Argument, parsed

Powers: TypeAlias = tuple[tuple[int, int], ...]  # (an input's position, its power), by position; () is 1
Polynomial: TypeAlias = dict[Powers, float]

_MOST_PRODUCTS = 20_000  # of pairs of monomials, past which a polynomial is not worth expanding


class Factored(NamedTuple):
    """A number times whole powers of arguments that cannot be taken apart further."""

    times: float
    powers: Counter[Argument]


class _Tree:
    def __init__(self, text: str, positions: Mapping[str, int]) -> None:
        self.expression, self.positions = parsed(text), positions

    def text(self, node: ast.expr) -> str:
        names = {key: f"`{name}`" for key, name in self.expression.variables.items()}
        names |= self.expression.spellings
        return re.sub(rf"{QUOTED}|\w+\b(?!\()", lambda word: names.get(word[0], word[0]), ast.unparse(node))

    def input(self, node: ast.AST) -> int | None:
        name = self.expression.variables.get(node.id) if isinstance(node, ast.Name) else None
        return None if name is None else self.positions.get(name)

    def number(self, node: ast.expr) -> float | None:
        """The node's value, if it reads no input."""
        if isinstance(node, ast.Name) and node.id in self.expression.numbers:
            return float(self.expression.numbers[node.id])
        called = [part.func for part in ast.walk(node) if isinstance(part, ast.Call)]
        if any(self.input(part) is not None and part not in called for part in ast.walk(node)):
            return None
        with np.errstate(all="ignore"):
            return float(parsed(self.text(node))(np.empty((0, 1)), {})[0])

    def exponent(self, node: ast.expr) -> int | None:
        value = self.number(node)
        return int(value) if value is not None and value.is_integer() and 0 <= value <= MAX_BASIS else None

    def factored(self, node: ast.expr) -> Factored:
        if (value := self.number(node)) is not None:
            return Factored(value, Counter())
        match node:
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                times, powers = self.factored(operand)
                return Factored(-times if isinstance(sign, ast.USub) else times, powers)
            case ast.BinOp(left, ast.Mult(), right):
                first, second = self.factored(left), self.factored(right)
                return Factored(first.times * second.times, first.powers + second.powers)
            case ast.BinOp(left, ast.Div(), right) if divisor := self.number(right):
                times, powers = self.factored(left)
                return Factored(times / divisor, powers)
            case ast.BinOp(left, ast.Pow(), right) if (exponent := self.exponent(right)) is not None:
                times, powers = self.factored(left)
                raised = Counter({argument: power * exponent for argument, power in powers.items()})
                return Factored(math.prod([times] * exponent), +raised)
        position = self.input(node)
        return Factored(1.0, Counter([self.text(node) if position is None else position]))

    def expanded(self, node: ast.expr) -> Polynomial:
        """Raises ArithmeticError at anything that is not a polynomial."""
        if (value := self.number(node)) is not None:
            return {(): value}
        if (position := self.input(node)) is not None:
            return {((position, 1),): 1.0}
        match node:
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return _product(self.expanded(operand), {(): -1.0 if isinstance(sign, ast.USub) else 1.0})
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                total = self.expanded(left)
                for powers, times in self.expanded(right).items():
                    total[powers] = total.get(powers, 0.0) + (times if isinstance(sign, ast.Add) else -times)
                return total
            case ast.BinOp(left, ast.Mult(), right):
                return _product(self.expanded(left), self.expanded(right))
            case ast.BinOp(left, ast.Div(), right) if divisor := self.number(right):
                return {powers: times / divisor for powers, times in self.expanded(left).items()}
            case ast.BinOp(left, ast.Pow(), right) if (exponent := self.exponent(right)) is not None:
                base = self.expanded(left)
                total = {(): 1.0}
                for _ in range(exponent):
                    total = _product(total, base)
                return total
        raise ArithmeticError

    def summands(self, node: ast.expr, times: float) -> list[Factored]:
        with suppress(ArithmeticError):
            monomials = self.expanded(node).items()
            return [Factored(times * each, Counter(dict(powers))) for powers, each in monomials if each]
        match node:
            case ast.UnaryOp(ast.USub(), operand):
                return self.summands(operand, -times)
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                signed = times if isinstance(sign, ast.Add) else -times
                return self.summands(left, times) + self.summands(right, signed)
            case ast.BinOp(left, ast.Mult(), right) if (number := self.number(left)) is not None:
                return self.summands(right, times * number)
            case ast.BinOp(left, ast.Mult() | ast.Div() as sign, right) if number := self.number(right):
                return self.summands(left, times * number if isinstance(sign, ast.Mult) else times / number)
        whole = self.factored(node)
        return [Factored(times * whole.times, whole.powers)]


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left) * len(right) > _MOST_PRODUCTS:
        raise ArithmeticError
    total: Polynomial = defaultdict(float)
    for first, first_times in left.items():
        for second, second_times in right.items():
            total[tuple(sorted((Counter(dict(first)) + Counter(dict(second))).items()))] += (
                first_times * second_times
            )
    return dict(total)


def factored(text: str, positions: Mapping[str, int]) -> Factored:
    tree = _Tree(text, positions)
    found = tree.factored(tree.expression.tree)
    # (1e200*x)**2 may be moderate although its number is not.
    return found if math.isfinite(found.times) and found.times else Factored(1.0, Counter([text]))


def expand(text: str, positions: Mapping[str, int]) -> Polynomial | None:
    """An expression's coefficient for each monomial of the inputs, or None if it is not a polynomial."""
    tree = _Tree(text, positions)
    try:
        return {powers: times for powers, times in tree.expanded(tree.expression.tree).items() if times}
    except ArithmeticError:
        return None


def summands(text: str, positions: Mapping[str, int]) -> list[Factored]:
    """An expression as a sum, with its polynomial parts expanded. Like summands are not combined."""
    tree = _Tree(text, positions)
    return tree.summands(tree.expression.tree, 1.0)
