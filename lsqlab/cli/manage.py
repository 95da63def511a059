"""The commands that are not experiments."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lsqlab.cli import output
from lsqlab.cli.output import All, Export, Format, Formats, Json, Panels, Plot, Run, Tables, saved_run, tell
from lsqlab.errors import LsqlabError
from lsqlab.files import local_path, write_atomically
from lsqlab.machine.parallel import Resources, computing
from lsqlab.render import terminal
from lsqlab.render.cells import printable
from lsqlab.render.lines import wrapped
from lsqlab.render.picture import own_matplotlib
from lsqlab.runs import store
from lsqlab.runs.targets import check_targets


def demo() -> None:
    """Print the reference demo. It saves nothing."""
    from lsqlab.runs.demo import reference_demo

    with computing(Resources()):
        headline, results = reference_demo()
    out = terminal.console()
    terminal.print_lines(out, wrapped(out, headline + "\n"))
    for result in results:
        terminal.print_plainly(out, result)


def show(
    run: Run,
    everything: All = False,
    tables: Tables = None,
    format: Formats = Format.TEXT,
    as_json: Json = False,
    export: Export = None,
    plot: Plot = None,
    panels: Panels = None,
) -> None:
    """Print a saved run again, with no recomputing."""
    how = output.showing(everything, tables, format, panels, as_json)
    check_targets([run], plot=plot, export=export)
    output.present(saved_run(run), as_json, export, plot, how)


def list_runs(folder: Annotated[Path, typer.Argument(help="Where to look.")] = store.RUNS) -> None:
    """List the saved runs."""
    rows = []
    for path in store.run_files([folder] if local_path(folder).is_dir() else []):
        try:
            experiment, time = store.heading(path)
        except LsqlabError as error:
            tell(f"Skipped {error}")
            continue
        rows.append(printable(f"{time[:16].replace('T', ' '):18}{experiment:12}{path}"))
    print(
        "\n".join([f"{'time (UTC)':18}{'experiment':12}run", *sorted(rows)])
        if rows
        else f"No saved runs in {folder}."
    )


def report(
    runs: Annotated[list[Path], typer.Argument(help="Saved runs, or folders of them.", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")] = Path("report.html"),
) -> None:
    """Write one self-contained HTML page of saved runs."""
    from lsqlab.render.html import report as page

    if not (files := store.run_files(runs)):
        raise LsqlabError(f"{runs[0]}: found no saved runs. Give a run, or a folder that holds some.")
    results = [saved_run(path) for path in files]
    inputs = store.inputs_of(*results, also=files)
    check_targets(inputs.paths, page=out)
    local = [replace(run, config=store.map_paths(run.config, store.from_here)) for run in results]
    with own_matplotlib():
        text = page(zip((path.stem for path in files), local))
    write_atomically(out, text.encode(), inputs)
    tell(f"Wrote {out}")


def init(path: Annotated[Path, typer.Argument(help="The file to write.")] = Path("lsqlab.yaml")) -> None:
    """Write a starter config, with every key explained."""
    from lsqlab.runs.reference import starter_config

    if local_path(path).exists() or not write_atomically(path, starter_config().encode(), replace=False):
        raise LsqlabError(f"{path} exists already. Give another name.")
    tell(f"Wrote {path}. Try: lsqlab sweep --config {path}")


def schema() -> None:
    """Print the JSON Schema of configs, for editors."""
    from lsqlab.runs.reference import config_schema

    print(config_schema())
