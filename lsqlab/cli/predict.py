"""The command that predicts from a saved run."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from lsqlab.cli import repeats
from lsqlab.cli.output import All, Export, Format, Formats, Json, Run, Tables, present, saved_run, showing
from lsqlab.config.keys import ABOUT
from lsqlab.machine.parallel import Resources, computing
from lsqlab.runs.store import input_files


def _reading(key: str) -> Any:
    return typer.Option(metavar="VALUE", help=f"{ABOUT[key].help} By default, as in the run.")


def predict(
    run: Run,
    new: Annotated[str | None, typer.Argument(help="A file of new rows, or comma-separated x.")] = None,
    inverse: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="New readings of y, whose x is wanted.")
    ] = None,
    missing: Annotated[list[str] | None, _reading("missing")] = None,
    decimal: Annotated[str | None, _reading("decimal")] = None,
    date_format: Annotated[str | None, _reading("date_format")] = None,
    encoding: Annotated[str | None, _reading("encoding")] = None,
    as_json: Json = False,
    export: Export = None,
    everything: All = False,
    tables: Tables = None,
    format: Formats = Format.TEXT,
) -> None:
    """Predict from a saved run, without its training data."""
    from lsqlab.runs.predict import predict as predict_from

    how, saved = showing(everything, tables, format, None, as_json), saved_run(run)
    flags = {"missing": missing, "decimal": decimal, "date_format": date_format, "encoding": encoding}
    reading = {key: repeats.gathered(key, value) for key, value in flags.items() if value}
    saved = replace(saved, config=saved.config | reading)
    with computing(Resources()):
        record = predict_from(saved, new, ",".join(inverse) if inverse else None)
    inputs = (*saved.read_from, *input_files(saved.config))
    present(replace(record, read_from=inputs), as_json, export, None, how)
