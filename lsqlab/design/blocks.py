"""The columns that each variable of a formula stands for, with knots and levels taken from the data."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array
from lsqlab.config.keys import MAX_BASIS
from lsqlab.data.dataset import Dataset
from lsqlab.data.expressions.finite import require_finite
from lsqlab.design.algebra import factored
from lsqlab.design.calls import QUOTED, Call, plainly, read_call
from lsqlab.design.design import Smooth
from lsqlab.design.factors import factor_source, indicators, is_factor, levels_of
from lsqlab.design.families import wave_names
from lsqlab.design.functions import Waves
from lsqlab.design.recipes import Argument, Source, evaluate
from lsqlab.design.smooths import LEAST_K, USUAL_K, distinct, penalised_splines
from lsqlab.design.splines import natural_splines, regression_splines
from lsqlab.design.term import Term, crossed, expression_term, function_terms, inputs_of, require_room
from lsqlab.errors import LsqlabError, counted, quoted, suggestion


class Block(NamedTuple):
    """A factor has only its source, as its coding depends on the term that it is in."""

    name: str
    inputs: list[int]
    terms: list[Term]
    factor: Source | None = None
    smooths: tuple[Smooth, ...] = ()  # with terms counted from the block's first

    def columns(self, every_level: bool) -> list[Term]:
        return self.terms if self.factor is None else indicators(self.factor, every_level)


def column_block(name: str, position: int, data: Dataset) -> Block:
    if is_factor(position, data):
        return Block(name, [position], [], factor_source(name, position, data))
    return Block(name, [position], [Term(name, 1.0, Counter([position]))])


def block(call: Call, data: Dataset, knots: Mapping[str, int]) -> Block:
    if call.column is not None and call.column not in data.positions:
        raise LsqlabError(
            f"The formula names {call.column!r}, which is not a column. {suggestion(call.column, data.names)}"
        )
    if call.function == "factor":
        return _factor(call, data)
    if not call.function and call.text == call.column:
        return column_block(call.text, data.positions[call.text], data)
    inputs = inputs_of(call.argument, data, call.text)
    if not call.function:
        return Block(call.text, inputs, [expression_term(call.text, call.argument, data)])
    if call.function == "s":
        return _smooth(call, inputs, data, knots)
    return Block(call.text, inputs, _basis(call, data))


def _label(call: Call) -> str:
    return plainly(call.argument) if call.column is None else call.column


def _operand(call: Call) -> str:
    """The label, in brackets if a sign or a level after it would otherwise seem to be part of it."""
    label = _label(call)
    return label if call.column is not None or re.fullmatch(r"\w+\([^()]*\)", label) else f"({label})"


def _argument(call: Call, data: Dataset) -> tuple[Argument, Array]:
    argument = call.argument if call.column is None else data.positions[call.column]
    values = evaluate(argument, data.inputs, data.schema)
    if call.column is None:
        require_finite(values, data.inputs, f"The argument of {quoted(call.text)}", data)
    return argument, values


def _number(call: Call, option: str) -> float:
    try:
        times, powers = factored(call.options[option], {})
    except (LsqlabError, KeyError):
        raise call.misused(f"{option} must be a number") from None
    return 0.0 if powers else times


def _count(call: Call, option: str, least: int = 1, most: int = MAX_BASIS - 1) -> int:
    value = _number(call, option)
    if not (value.is_integer() and least <= value <= most):
        raise call.misused(f"{option} must be a whole number from {least} to {most}")
    return int(value)


def _factor(call: Call, data: Dataset) -> Block:
    inputs = (
        inputs_of(call.argument, data, call.text) if call.column is None else [data.positions[call.column]]
    )
    baseline = call.options.get("baseline")
    if baseline is not None and re.fullmatch(QUOTED, baseline):
        baseline = baseline[1:-1]
    return Block(
        call.text, inputs, [], factor_source(_operand(call), _argument(call, data)[0], data, baseline)
    )


def _basis(call: Call, data: Dataset) -> list[Term]:
    base, (argument, x) = _operand(call), _argument(call, data)
    if call.function == "poly":
        first = expression_term(base, call.argument, data)
        powers = range(2, _count(call, "degree") + 1)
        return [first, *(crossed([first] * power)._replace(name=f"{base}**{power}") for power in powers)]
    if call.function == "fourier":
        count, period = 2 * _count(call, "pairs", most=(MAX_BASIS - 1) // 2), _number(call, "period")
        if not 0 < period < math.inf:
            raise call.misused("period must be above 0")
        names = [f"{wave}({base}/{period:g})" for wave in wave_names(count)]
        return function_terms(Source(argument, Waves(count, 0.0, period)), names)
    count = _count(call, "df")
    splines = (natural_splines if call.function == "ns" else regression_splines)(x, (x.min(), x.max()), count)
    return function_terms(Source(argument, splines), [f"{call.text}[{j + 1}]" for j in range(count)])


def _smooth(call: Call, inputs: list[int], data: Dataset, knots: Mapping[str, int]) -> Block:
    if len(inputs) != 1:
        raise call.misused("a smooth is a function of one column")
    curve, by = f"s({_label(call)})", _by(call, data)
    name = curve if by is None else f"{curve}:{levels_of(by).name}"
    argument, x = _argument(call, data)
    ordered = np.sort(x)
    most = len(distinct(ordered))
    k = _knot_count(call, most, knots.get(name))
    functions, penalties = penalised_splines(ordered, k)
    terms = function_terms(Source(argument, functions), [f"{curve}[{j}]" for j in range(1, k)])
    smooth = Smooth(curve, 0, tuple(range(k - 1)), penalties, inputs[0], None, k, "k" in call.options, most)
    whole = Block(name, inputs, terms, None, (smooth,))
    return whole if by is None else _for_each_level(whole, by)


def _knot_count(call: Call, most: int, grown: int | None) -> int:
    k = grown or (_count(call, "k", LEAST_K) if "k" in call.options else min(USUAL_K, most))
    if not LEAST_K <= k <= most:
        advice = f"Give k={most} or less." if most >= LEAST_K else "Use it without s()."
        raise LsqlabError(
            f"{quoted(call.text)} needs {max(k, LEAST_K)} distinct values of {_label(call)}, "
            f"but the rows have {counted(most, 'value')}. {advice}"
        )
    return k


def _for_each_level(whole: Block, by: Source) -> Block:
    """One copy of a smooth for each level, all with the same knots and centring, as in mgcv."""
    (smooth,), levels, position = whole.smooths, levels_of(by), int(by.argument)
    require_room(len(whole.terms) * levels.count, whole.name)
    terms: list[Term] = []
    smooths = []
    for level, value in zip(indicators(by, every=True), levels.values.tolist()):
        name, own = f"{smooth.name}:{level.name}", tuple(len(terms) + j for j in smooth.terms)
        smooths.append(
            replace(smooth, name=name, terms=own, by=(position, int(value) if levels.known else value))
        )
        for j, term in enumerate(whole.terms, start=1):
            terms.append(crossed([term, level])._replace(name=f"{name}[{j}]"))
    return Block(whole.name, [*whole.inputs, position], terms, None, tuple(smooths))


def _by(call: Call, data: Dataset) -> Source | None:
    if "by" not in call.options:
        return None
    by = read_call(call.options["by"])
    if by.column is None or by.function not in ("", "factor"):
        raise call.misused("by must be a column")
    factor = block(by if by.function else by._replace(text=by.column), data, {}).factor
    if factor is None:
        raise LsqlabError(
            f"{quoted(call.text)}: by needs a factor, not numbers. Write by=factor({by.column})."
        )
    return factor
