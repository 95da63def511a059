"""From settings that name a user's table to a Dataset."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import MAX_N, Settings
from lsqlab.config.layers import STANDARD_INPUT
from lsqlab.config.tables import Held
from lsqlab.data.conditions import Condition, conditions_of, meeting
from lsqlab.data.dataset import ROW, Dataset, Mentions, NewRows, Schema, Variable
from lsqlab.data.new_rows import for_another_file, read_new_rows
from lsqlab.data.points import Points, complete_points
from lsqlab.data.roles import (
    Roles,
    aliases_of,
    expressions_of,
    measure_of,
    names_within,
    roles_of,
    wanted_names,
)
from lsqlab.data.sources.opening import opened
from lsqlab.data.summaries.search import refuse_summary_rows
from lsqlab.data.table import Table
from lsqlab.data.values import moments
from lsqlab.data.values.columns import Column
from lsqlab.data.variables import as_input, column_like, input_column, variable_of
from lsqlab.errors import LsqlabError, counted, listing
from lsqlab.notes import Routine


def load_dataset(settings: Settings, table: Any = None, mentions: Mentions | None = None) -> Dataset:
    """`table` holds the columns when they are in memory, and `mentions` are those of a formula."""
    piped = [key for key in ("data", "test", "predict") if getattr(settings, key) == STANDARD_INPUT]
    if len(piped) > 1:
        raise LsqlabError(f"{piped[0]} and {piped[1]} cannot both be standard input. Put one in a file.")
    apart = _is_apart(settings, mentions)
    test = [] if apart else conditions_of(settings.test)
    wanted = wanted_names(settings, mentions, [*conditions_of(settings.where), *test])
    with opened("data", settings.data if table is None else table, wanted, settings) as source:
        roles = roles_of(source, settings, mentions, test)
        columns = Table(source, roles.used, roles.as_text, settings)
    data = replace(_dataset(columns, roles), provenance=_hashed("data", source.sha256))
    columns.release()
    for expression in expressions_of(settings):
        if expression.text not in expression.variables.values() or expression.text == settings.truth:
            # One row is enough to refuse arithmetic on labels.
            expression(data.inputs[:, :1], data.positions, data.schema.variables)
    return with_new_rows(_with_test_table(data, settings, wanted) if apart else data, settings)


def _is_apart(settings: Settings, mentions: Mentions | None) -> bool:
    """Whether `test` is a table of its own. A mapping is one if it has the response among equal lists."""
    test = settings.test
    if not isinstance(test, Mapping):
        return isinstance(test, str | Held)
    lengths = {len(values) if isinstance(values, list) else None for values in test.values()}
    response = mentions.response if mentions else settings.y or "y"
    return (
        len(test) > 1
        and len(lengths) == 1
        and None not in lengths
        and any(name in test for name in names_within(response))
    )


def _keep_where(table: Table, where: list[Condition]) -> None:
    if not where:
        return
    met = meeting(where, table)
    table.keep = met == 1
    if not table.keep.any():
        raise LsqlabError(
            f"{table.source.label}: no row has {' and '.join(each.text for each in where)}. Change `where`."
        )
    kept = f"`where` kept {np.count_nonzero(table.keep):,} of {counted(len(met), 'row')}"
    if unknown := np.count_nonzero(np.isnan(met)):
        table.note(f"{kept}. A missing value left out {unknown:,} of the others.")
    else:
        table.note(Routine(f"{kept}.", kept))


def _require_rows(table: Table, chosen: Array) -> None:
    if not 0 < (count := np.count_nonzero(chosen)) <= MAX_N:
        why = f" ({listing(table.gaps)} has missing values)" if table.gaps else ""
        raise LsqlabError(
            f"{table.source.label}: {count:,} rows can be used{why}. A fit takes from 1 to {MAX_N:,}."
        )


def _held_out(table: Table, test: list[Condition]) -> Array:
    if not test:
        return np.zeros(len(table.keep), bool)
    met = meeting(test, table)
    table.drop("the column of `test`", np.isnan(met))
    held: Array = met == 1
    if not held.any() or not (table.keep & ~held).any():
        raise LsqlabError(
            f"{table.source.label}: `test` holds out {'all' if held.any() else 'none'} of the usable rows. "
            "Choose some to test on, and leave the others to fit."
        )
    table.note(Routine(f"`test` held out {counted(np.count_nonzero(held), 'row')}."))
    return held


def _points(table: Table, roles: Roles) -> tuple[Points, dict[str, Column]]:
    """The points, and the columns of `time` and `cluster`."""
    inputs = {j: input_column(table, j, j in roles.labels) for j in roles.inputs}
    others = {}
    if roles.time is not None:
        kind = table.kind(roles.time)
        others["time"] = table.column(roles.time, "number" if kind == "factor" else kind)
    if roles.cluster is not None:
        others["cluster"] = table.column(roles.cluster, "factor")
    refuse_summary_rows(table, [*roles.inputs, *roles.response.columns.values()])
    for key, column in others.items():
        table.drop(table.source.name(getattr(roles, key)), np.isnan(column.values))
    points = complete_points(table, inputs, roles.response, roles.weights)
    return points._replace(inputs=[inputs[j] for j in roles.inputs]), others


def _dataset(table: Table, roles: Roles) -> Dataset:
    source = table.source
    table.aliases |= aliases_of(source, roles.inputs)
    _keep_where(table, roles.where)
    points, others = _points(table, roles)
    _require_rows(table, table.keep)
    held = _held_out(table, roles.test)
    table.note_dropped()
    training = table.keep & ~held
    rows = slice(None) if training.all() else training
    variables = [variable_of(source.name(j), column, rows) for j, column in zip(roles.inputs, points.inputs)]
    schema = _schema(variables, roles)
    summary = {"rows_dropped": table.dropped} | _scale("x", schema.variables[0])
    numbered = {}
    for key, column in others.items():
        variable = variable_of(source.name(getattr(roles, key)), column, rows)
        numbered[key] = as_input(table, column, variable, np.flatnonzero(training))
        summary |= _scale(key, variable)
    for variable in variables:
        if variable.kind in ("date", "time"):
            text = "{} is in {} since {}".format(variable.name, *moments.described(variable))
            table.note(Routine(f"{text}.", text))
    return replace(
        points.dataset(schema, training),
        test=points.dataset(schema, held) if roles.test else None,
        time=numbered.get("time"),
        cluster=np.unique(numbered["cluster"], return_inverse=True)[1] if "cluster" in numbered else None,
        summary=summary,
        notes=tuple(table.notes),
    )


def _schema(variables: list[Variable], roles: Roles) -> Schema:
    weights, columns = (roles.weights.text, tuple(roles.weights.columns)) if roles.weights else (None, ())
    return Schema(tuple(variables) or (ROW,), roles.positions, roles.response.text, weights, columns)


def _scale(key: str, variable: Variable) -> dict[str, Any]:
    if variable.kind not in ("date", "time"):
        return {}
    return dict(zip((f"{key}_unit", f"{key}_origin"), moments.described(variable)))


def _hashed(key: str, sha256: str | None) -> dict[str, str]:
    return {f"{key}_sha256": sha256} if sha256 else {}


def _prefixed(prefix: str, note: str) -> str:
    return Routine(prefix + note) if isinstance(note, Routine) else prefix + note


def _with_test_table(data: Dataset, settings: Settings, wanted: Collection[str]) -> Dataset:
    """Test rows from a file or a frame of their own, which is read as the training table was."""
    schema, given, settings = data.schema, settings.test, for_another_file(settings)
    with opened("test", given, [*wanted, *data.names, schema.y_name], settings) as source:
        indices = [source.require(variable.name) for variable in schema.columns]
        aliases = aliases_of(source, indices)
        response = measure_of(source, schema.y_name, aliases)
        weights = measure_of(source, schema.weights, aliases) if schema.weights else None
        used = [*indices, *(j for each in (response, weights) if each for j in each.columns.values())]
        factors = {j for j, variable in zip(indices, schema.variables) if variable.kind == "factor"}
        table = Table(source, used, factors, settings)
    inputs = {j: column_like(table, j, variable) for j, variable in zip(indices, schema.variables)}
    refuse_summary_rows(table, used)
    points = complete_points(table, inputs, response, weights)._replace(inputs=[inputs[j] for j in indices])
    _require_rows(table, table.keep)
    table.note_dropped()
    return replace(
        data,
        test=points.dataset(schema, table.keep),
        notes=(*data.notes, *(_prefixed("In test: ", note) for note in table.notes)),
        provenance={**data.provenance, **_hashed("test", source.sha256)},
    )


def with_new_rows(data: Dataset, settings: Settings) -> Dataset:
    """The dataset with the complete rows of `predict`."""
    if settings.predict is None:
        return data
    new, notes, sha256 = read_new_rows(settings.predict, data.schema, settings)
    gaps = np.isnan(new.inputs)
    complete = ~gaps.any(axis=0)
    if not complete.all():
        lacking = listing(name for name, missing in zip(data.names, gaps) if missing.any())
        if not complete.any():
            raise LsqlabError(
                f"predict: 0 rows can be used ({lacking} has missing values). Give a complete row."
            )
        notes.append(
            f"Dropped {counted(np.count_nonzero(~complete), 'row')} with a missing value in {lacking}."
        )
        new = NewRows(new.inputs[:, complete], new.weights[complete], new.rows[complete])
    return replace(
        data,
        new=new,
        notes=(*data.notes, *(_prefixed("In predict: ", note) for note in notes)),
        provenance={**data.provenance, **_hashed("predict", sha256)},
    )
