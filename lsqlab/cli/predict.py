"""The command that predicts from a saved run."""

from typing import Annotated

import typer

from lsqlab.cli.output import Export, Json, Run, present, saved_run
from lsqlab.machine.parallel import Resources, computing


def predict(
    run: Run,
    new: Annotated[str, typer.Argument(help="A file of new rows, or comma-separated x.", show_default=False)],
    as_json: Json = False,
    export: Export = None,
) -> None:
    """Predict from a saved run of fit, ridge or spline, without its data."""
    from lsqlab.runs.predict import predict as predict_from

    with computing(Resources()):
        record = predict_from(saved_run(run), new)
    present(record, as_json, export, None)
