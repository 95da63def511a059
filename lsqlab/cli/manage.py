"""The commands that are not experiments."""

from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from lsqlab.cli.output import Export, Json, Plot, Workers, check_targets, present, saved_run, tell
from lsqlab.errors import LsqlabError, counted
from lsqlab.files import write_atomically
from lsqlab.machine.parallel import Resources, computing
from lsqlab.render import terminal
from lsqlab.render.cells import printable
from lsqlab.runs import store

DIFFERS = 1
_SHOWN_DIFFERENCES = 20
Run = Annotated[Path, typer.Argument(help="A saved run.", show_default=False)]


def demo() -> None:
    """Print the reference demo. It saves nothing."""
    from lsqlab.runs.demo import reference_demo

    with computing(Resources()):
        headline, results = reference_demo()
    out = terminal.console()
    out.print(headline + "\n", width=min(out.width, 100))
    for result in results:
        terminal.print_result(out, result)


def check(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Runs, or folders of them.  [default: runs/baseline]")
    ] = None,
    update: Annotated[bool, typer.Option("--update", help="Rewrite the runs that differ.")] = False,
    workers: Workers = None,
) -> None:
    """Run saved runs again, and exit with 1 if any number differs."""
    from lsqlab.runs.check import check as check_run

    files = []
    for path in paths or [store.BASELINE]:
        if not (found := [file for file in store.run_files([path]) if file.exists()]):
            raise LsqlabError(f"{path}: found no saved runs to check. Save one there with --out.")
        files += found
    failed = 0
    for path in files:
        with computing(Resources(workers)):
            differences, fresh, problem = check_run(path)
        if update and differences and fresh is not None:
            store.save(fresh, path)
        state = "FAILED" if problem else "ok" if not differences else "updated" if update else "DIFFERS"
        failed += state in ("FAILED", "DIFFERS")
        print(printable(f"{state:8}{path}" + f": {problem}" * bool(problem)))
        _print_differences(
            [found.describe("saved", "new") for found in differences[:_SHOWN_DIFFERENCES]], len(differences)
        )
    print(
        f"{len(files) - failed} of {counted(len(files), 'run')} "
        f"{'are up to date' if update else 'reproduced'}."
    )
    raise typer.Exit(DIFFERS if failed else 0)


def _print_differences(lines: list[str], count: int) -> None:
    for line in lines + [f"and {count - len(lines):,} more"] * (count > len(lines)):
        print("  " + printable(line))


def show(run: Run, as_json: Json = False, export: Export = None, plot: Plot = None) -> None:
    """Print a saved run again, with no recomputing."""
    check_targets([run], plot=plot, export=export)
    present(saved_run(run), as_json, export, plot)


def list_runs(folder: Annotated[Path, typer.Argument(help="Where to look.")] = store.RUNS) -> None:
    """List the saved runs."""
    rows = []
    for path in store.run_files([folder] if folder.is_dir() else []):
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


def diff(first: Run, second: Run) -> None:
    """Show how two saved runs differ, beyond rounding."""
    from lsqlab.runs.compare import compare, compare_configs

    runs = saved_run(first), saved_run(second)
    differences = sorted(
        chain(compare_configs(*runs), compare(*runs)), key=lambda found: found.table != "config"
    )
    for table in dict.fromkeys(found.table for found in differences):
        own = [found for found in differences if found.table == table]
        _print_differences(
            [found.describe("first", "second") for found in islice(own, _SHOWN_DIFFERENCES // 2)], len(own)
        )
    print(
        f"{counted(len(differences), 'difference')}."
        if differences
        else "The runs are the same, to rounding."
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
    check_targets([*files, *(path for run in results for path in store.input_files(run.config))], out)
    local = [replace(run, config=store.map_paths(run.config, store.from_here)) for run in results]
    write_atomically(out, page(zip((path.stem for path in files), local)).encode())
    tell(f"Wrote {out}")


def init(path: Annotated[Path, typer.Argument(help="The file to write.")] = Path("lsqlab.yaml")) -> None:
    """Write a starter config, with every key explained."""
    from lsqlab.runs.reference import starter_config

    if path.exists() or not write_atomically(path, starter_config().encode(), replace=False):
        raise LsqlabError(f"{path} exists already. Give another name.")
    tell(f"Wrote {path}. Try: lsqlab sweep --config {path}")


def schema() -> None:
    """Print the JSON Schema of configs, for editors."""
    from lsqlab.runs.reference import config_schema

    print(config_schema())
