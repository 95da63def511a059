"""The commands that compare runs: `check` and `diff`."""

from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from lsqlab.cli.output import Run, Workers, saved_run
from lsqlab.errors import LsqlabError, counted
from lsqlab.machine.parallel import Resources, computing
from lsqlab.render.cells import printable
from lsqlab.runs import store

DIFFERS = 1
_SHOWN_DIFFERENCES = 20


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
