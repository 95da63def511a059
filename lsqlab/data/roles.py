"""Which columns of a source the settings ask for, and in what role."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lsqlab.config.keys import Settings
from lsqlab.data.conditions import Condition, Match, conditions_of
from lsqlab.data.dataset import Mentions
from lsqlab.data.expressions.expression import CONSTANTS, Expression
from lsqlab.data.expressions.parsing import parse
from lsqlab.data.sources.source import Source
from lsqlab.data.table import column_named
from lsqlab.errors import LsqlabError, listing


class Measure(NamedTuple):
    """The response or the weights: a column, or an expression."""

    text: str
    columns: dict[str, int]
    expression: Expression | None = None


class Roles(NamedTuple):
    inputs: list[int]
    positions: dict[str, int]  # of each name, as it was written, among the inputs
    labels: set[int]  # the inputs that a formula calls factors
    response: Measure
    weights: Measure | None
    time: int | None
    cluster: int | None
    where: list[Condition]
    test: list[Condition]
    used: list[int]  # every column that must be read
    as_text: set[int]  # those whose spelling must be kept


def expressions_of(settings: Settings) -> list[Expression]:
    truth = [settings.truth] if isinstance(settings.truth, str) else []
    return [parse(text) for text in (*(settings.terms or []), *truth)]


def _names_in(parts: Iterable[Condition]) -> list[str]:
    return [name for each in parts for name in each.variables.values()]


def _listed(settings: Settings) -> list[str]:
    return [settings.x] if isinstance(settings.x, str) else settings.x or []


def _split(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def names_within(text: str) -> list[str]:
    try:
        return [text, *parse(text).variables.values()]
    except LsqlabError:  # then it can only be a column's name
        return [text]


def wanted_names(settings: Settings, mentions: Mentions | None, conditions: Iterable[Condition]) -> list[str]:
    """Every name that may be a column. They show which line of a file is its header."""
    names = _names_in([*expressions_of(settings), *conditions])
    if mentions:
        names += [*mentions.names, *names_within(mentions.response)]
    else:
        names += [name for text in _listed(settings) or ["x"] for name in (text, *_split(text))]
        names += names_within(settings.y or "y")
    names += names_within(settings.weights) if settings.weights else []
    constants = CONSTANTS.keys() - {*_listed(settings), settings.y}
    return [name for name in (*names, settings.time, settings.cluster) if name and name not in constants]


def _columns(source: Source, names: Iterable[str], aliases: Mapping[str, int]) -> dict[str, int]:
    """The names that are not constants, with their columns."""
    return {
        name: aliases[name] if name in aliases else source.require(name)
        for name in names
        if name not in CONSTANTS or column_named(source, name) is not None
    }


def measure_of(source: Source, text: str, aliases: Mapping[str, int]) -> Measure:
    if (index := source.find(text)) is not None:
        return Measure(source.name(index), {source.name(index): index})
    if len(names_within(text)) == 1 and not set(text) & set("^*"):
        raise LsqlabError(source.no_column(text))
    expression = parse(text)
    unknown = [name for name in expression.variables.values() if name not in {*CONSTANTS, *aliases}]
    if unknown and all(source.find(name) is None for name in unknown):  # as likely a mistyped `J-D`
        raise LsqlabError(source.no_column(text if len(unknown) > 1 else unknown[0]))
    return Measure(text.strip(), _columns(source, expression.variables.values(), aliases), expression)


def _by_keys(source: Source, settings: Settings, variables: list[str]) -> tuple[list[int], Measure]:
    """The columns of `x`, and the response. A comma separates names, unless a column has that very name."""
    names = [
        name
        for text in _listed(settings)
        for name in ([text] if source.find(text) is not None else _split(text))
    ]
    xs = [source.require(name) for name in names]
    y = settings.y or ("y" if source.find("y") is not None else None)
    response = measure_of(source, y, aliases_of(source, xs)) if y else None
    taken = {*xs, *(response.columns.values() if response else ())}
    others = [j for j, name in enumerate(source.names) if name and j not in taken]
    if not xs and ("x" in variables or not variables):
        named = source.find("x")
        xs = [named] if named is not None else others[:1] if len(others) == (1 if response else 2) else []
        others = [j for j in others if j not in xs]
    if not response and len(others) == 1:
        response = measure_of(source, source.name(others[0]), {})
    if not response or not (xs or variables):
        raise LsqlabError(
            f"{source.label}: say which columns to use, with --x and --y. "
            f"It has: {listing(map(source.name, range(len(source.names))), 30)}."
        )
    return xs, response


def _require_among(source: Source, xs: list[int], in_truth: Mapping[str, int]) -> None:
    """The model that `x` gives has every input, so a column that only `truth` reads would join it."""
    if others := [name for name, j in in_truth.items() if j not in xs]:
        raise LsqlabError(
            f"truth reads {listing(others)}, which x does not list. To fit that too, add it to x. "
            "To leave it out of the model, give the model as `formula` or `terms`."
        )


def aliases_of(source: Source, xs: list[int]) -> dict[str, int]:
    """In `y`, `weights` and conditions, `x` is the one x, unless a column has that name."""
    return {"x": xs[0]} if len(xs) == 1 and "x" not in source.names else {}


def _rest(source: Source, mentions: Mentions, taken: Iterable[int], conditions: list[Condition]) -> list[int]:
    """What a formula's dot means. A column that marks rows, as in `test: {train: F}`, is left out."""
    markers = [each.name for each in conditions if isinstance(each, Match)]
    left_out = {*taken, *map(source.require, (*markers, *mentions.without))}
    return [j for j, name in enumerate(source.names) if name and j not in left_out]


def roles_of(source: Source, settings: Settings, mentions: Mentions | None, test: list[Condition]) -> Roles:
    written = [
        name for name in _names_in(expressions_of(settings)) if name not in CONSTANTS or name in source.names
    ]
    if mentions:
        means = _columns(source, mentions.names, {})
        xs, response = list(dict.fromkeys(means.values())), measure_of(source, mentions.response, {})
    else:
        xs, response = _by_keys(source, settings, written)
        means = {"x": xs[0]} if len(xs) == 1 else {}
        if xs and not settings.terms:
            _require_among(source, xs, _columns(source, written, means))
    aliases = aliases_of(source, xs)
    weights = measure_of(source, settings.weights, aliases) if settings.weights else None
    measures = [each for each in (response, weights) if each]
    measured = [j for each in measures for j in each.columns.values()]
    time, cluster = (source.require(name) if name else None for name in (settings.time, settings.cluster))
    clusters = [] if cluster is None else [cluster]
    where = conditions_of(settings.where)
    if mentions and mentions.rest:
        rest = _rest(source, mentions, (*xs, *measured, *clusters), [*where, *test])
        xs, means = xs + rest, means | {source.name(j): j for j in rest}
    means = aliases_of(source, xs) | means
    means |= _columns(source, written, means)
    inputs = xs + [j for j in dict.fromkeys(means.values()) if j not in xs]
    positions = {name: inputs.index(j) for name, j in means.items()}
    labels = {means[name] for name in mentions.labels if name in means} if mentions else set()
    tested = _columns(source, _names_in([*where, *test]), aliases).values()
    comparing = [*where, *test, *(each.expression for each in measures if each.expression)]
    equated = _columns(source, (name for each in comparing for name in sorted(each.equated())), aliases)
    used = [*inputs, *measured, *tested, *(j for j in (cluster, time) if j is not None)]
    as_text = {*labels, *equated.values(), *clusters}
    return Roles(inputs, positions, labels, response, weights, time, cluster, where, test, used, as_text)
