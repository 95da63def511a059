"""The command that predicts from a saved run."""

from dataclasses import replace
from typing import Annotated

import typer

from lsqlab.cli.output import All, Export, Format, Formats, Json, Run, Tables, present, saved_run, showing
from lsqlab.machine.parallel import Resources, computing
from lsqlab.runs.store import input_files


def predict(
    run: Run,
    new: Annotated[str | None, typer.Argument(help="A file of new rows, or comma-separated x.")] = None,
    inverse: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="New readings of y, whose x is wanted.")
    ] = None,
    as_json: Json = False,
    export: Export = None,
    everything: All = False,
    tables: Tables = None,
    format: Formats = Format.TEXT,
) -> None:
    """Predict from a saved run, without its training data."""
    from lsqlab.runs.predict import predict as predict_from

    how, saved = showing(everything, tables, format, None, as_json), saved_run(run)
    with computing(Resources()):
        record = predict_from(saved, new, ",".join(inverse) if inverse else None)
    inputs = (*saved.read_from, *input_files(saved.config))
    present(replace(record, read_from=inputs), as_json, export, None, how)
