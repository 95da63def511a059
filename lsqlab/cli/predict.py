"""The command that predicts from a saved run."""

from dataclasses import replace
from typing import Annotated

import typer

from lsqlab.cli.output import All, Export, Format, Formats, Json, Run, present, saved_run, showing
from lsqlab.machine.parallel import Resources, computing


def predict(
    run: Run,
    new: Annotated[str, typer.Argument(help="A file of new rows, or comma-separated x.", show_default=False)],
    as_json: Json = False,
    export: Export = None,
    everything: All = False,
    format: Formats = Format.TEXT,
) -> None:
    """Predict from a saved run, without its training data."""
    from lsqlab.runs.predict import predict as predict_from

    how, saved = showing(everything, None, format, None, as_json), saved_run(run)
    with computing(Resources()):
        record = predict_from(saved, new)
    present(replace(record, read_from=saved.read_from), as_json, export, None, how)
