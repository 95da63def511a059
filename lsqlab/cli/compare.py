"""The commands that compare runs: `check` and `diff`."""

import textwrap
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lsqlab.cli.output import Run, Workers, saved_run
from lsqlab.errors import LsqlabError, counted, listing
from lsqlab.machine.parallel import Resources, computing
from lsqlab.render.cells import printable
from lsqlab.runs import store

if TYPE_CHECKING:
    from lsqlab.runs.compare import Difference

DIFFERS = 1
_SHOWN_FOR_A_RUN, _SHOWN_FOR_A_TABLE = 20, 10


def check(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Runs, or folders of them.  [default: runs/baseline]")
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Rewrite the runs that differ, or lack what is new.")
    ] = False,
    workers: Workers = None,
) -> None:
    """Run saved runs again, and exit with 1 if any number differs."""
    from lsqlab.runs.check import check as check_run

    files, failed = _files(paths or [store.BASELINE]), 0
    additions: list[Difference] = []
    for path in files:
        with computing(Resources(workers)):
            found = check_run(path)
        if found.fresh is None:
            state = "FAILED"
        elif update and (found.differences or found.additions or found.gains_model):
            store.save(found.fresh, path)
            state = "updated"
        else:
            state = "DIFFERS" if found.differences else "ok"
        failed += state in ("FAILED", "DIFFERS")
        additions += found.additions
        print(printable(f"{state:8}{path}: {found.problem}" if found.problem else f"{state:8}{path}"))
        _print_differences(found.differences, ("saved", "new"), _SHOWN_FOR_A_RUN)
    _print_additions(additions)
    verdict = "are up to date" if update else "reproduced"
    print(f"{len(files) - failed} of {counted(len(files), 'run')} {verdict}.")
    raise typer.Exit(DIFFERS if failed else 0)


def diff(
    first: Run,
    second: Run,
    exit_code: Annotated[bool, typer.Option("--exit-code", help="Exit with 1 if the runs differ.")] = False,
) -> None:
    """Show how two saved runs differ, beyond rounding."""
    from lsqlab.runs.compare import apart_from_additions, compare, compare_configs

    runs = saved_run(first), saved_run(second)
    differences, additions = apart_from_additions(chain(compare_configs(*runs), compare(*runs)), *runs)
    for table in dict.fromkeys(found.table for found in differences):
        own = [found for found in differences if found.table == table]
        _print_differences(own, ("first", "second"), _SHOWN_FOR_A_TABLE)
    _print_additions(additions)
    if differences:
        print(f"{counted(len(differences), 'difference')}.")
    else:
        print("The runs are the same, to rounding.")
    raise typer.Exit(DIFFERS if exit_code and differences else 0)


def _files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        # A broken link is kept, so that it fails.
        if not (found := [file for file in store.run_files([path]) if file.exists() or file.is_symlink()]):
            raise LsqlabError(f"{path}: found no saved runs to check. Save one there with --out.")
        files += found
    return files


def _print_differences(differences: list["Difference"], names: tuple[str, str], most: int) -> None:
    for found in differences[:most]:
        print("  " + printable(found.describe(*names)))
    if len(differences) > most:
        print(f"  and {len(differences) - most:,} more")


def _print_additions(additions: list["Difference"]) -> None:
    """Each name once, however many runs lack it."""
    names = dict.fromkeys(f"{each.table}.{each.column}" if each.column else each.table for each in additions)
    if names:
        text = f"Not compared, being new since the release that saved the run: {listing(names, most=20)}."
        print(textwrap.fill(printable(text), 80, break_long_words=False))
