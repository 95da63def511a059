"""Test rows that are a table of their own. Those held out of `data` are chosen in `conditions`."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from lsqlab.config.keys import Settings
from lsqlab.config.tables import Held
from lsqlab.data.dataset import Dataset, Mentions
from lsqlab.data.points import complete_points
from lsqlab.data.roles import aliases_of, measure_of, names_within
from lsqlab.data.sources.opening import opened
from lsqlab.data.summaries.search import refuse_summary_rows
from lsqlab.data.variables import column_like, table_like


def is_apart(settings: Settings, mentions: Mentions | None) -> bool:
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


def with_test_table(data: Dataset, settings: Settings, wanted: Collection[str]) -> Dataset:
    """Test rows from a file or a frame of their own, which is read as the training table was."""
    schema = data.schema
    with opened("test", settings.test, [*wanted, *data.names, schema.y_name], settings) as source:
        indices = [source.require(variable.name) for variable in schema.columns]
        aliases = aliases_of(source, indices)
        response = measure_of(source, schema.y_name, aliases)
        weights = measure_of(source, schema.weights, aliases) if schema.weights else None
        measured = [j for each in (response, weights) if each for j in each.columns.values()]
        table = table_like(source, schema, indices, measured, settings)
    inputs = {j: column_like(table, j, variable) for j, variable in zip(indices, schema.variables)}
    refuse_summary_rows(table, [*indices, *response.columns.values()])
    points = complete_points(table, inputs, response, weights)._replace(inputs=[inputs[j] for j in indices])
    table.require_rows()
    table.note_dropped()
    data = replace(data, test=points.dataset(schema, table.keep))
    return data.with_source("test", table.notes, source.sha256)
