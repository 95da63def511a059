"""The command of each experiment, and of `study`. Its flags are made from the config keys."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from lsqlab.cli.output import Export, Json, Plot, Workers, present, progress_bar, tell
from lsqlab.config.keys import ABOUT, DEFAULTS, TYPES, flag
from lsqlab.errors import LsqlabError
from lsqlab.experiments import EXPERIMENTS
from lsqlab.machine.parallel import Resources, computing
from lsqlab.render.command import spelled
from lsqlab.runs import store
from lsqlab.runs.execute import execute
from lsqlab.runs.plan import CHOICES, job_for, read_keys
from lsqlab.runs.targets import check_targets

CELLS = store.RUNS / "cells"


def _option(name: str, key: str) -> Parameter:
    default = getattr(DEFAULTS, key)
    choices = list(
        EXPERIMENTS[name].estimators if key == "estimators" and name != "study" else CHOICES.get(key, ())
    )
    choices = choices or [
        item for item in getattr(TYPES[key].__origin__, "__args__", ()) if isinstance(item, str)
    ]
    text = ABOUT[key].help + f" From: {', '.join(choices)}." * bool(choices)
    text += "" if default is None else f"  [default: {spelled(default).lower()}]"
    kind: Any = list[str] if key in ("where", "grid") else bool if isinstance(default, bool) else str
    if kind is bool:
        option = typer.Option(None, f"{flag(key)}/{flag('no_' + key)}", help=text, show_default=False)
    else:
        completion = (lambda: choices) if choices else None
        option = typer.Option(None, flag(key), help=text, metavar="VALUE", autocompletion=completion)
    return Parameter(key, Parameter.KEYWORD_ONLY, default=option, annotation=kind | None)


def experiment_command(name: str) -> Callable[..., None]:
    def command(
        config: Annotated[
            Path | None, typer.Option(metavar="FILE", help="A YAML file of settings. Flags override it.")
        ] = None,
        as_json: Json = False,
        out: Annotated[
            Path | None, typer.Option(metavar="FILE", help="Save the run here, not under runs/.")
        ] = None,
        no_save: Annotated[bool, typer.Option("--no-save", help="Save nothing.")] = False,
        export: Export = None,
        plot: Plot = None,
        workers: Workers = None,
        scheduler: Annotated[
            str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
        ] = None,
        **keys: Any,
    ) -> None:
        if no_save and out is not None:
            raise LsqlabError("--out and --no-save contradict each other. Give one of them.")
        given = read_keys(config, {key: value for key, value in keys.items() if value != []})
        check_targets([*store.input_files(given), *filter(None, [config])], out, plot=plot, export=export)
        with progress_bar(name) as progress, computing(Resources(workers, scheduler, progress)):
            if name == "study":
                from lsqlab.runs.study import run_study

                result = run_study(given, None if no_save else CELLS)
            else:
                result = execute(job_for(name, given))
        if out is not None:
            store.save(result, out)
        elif not no_save:
            out = store.save_new(result)
        present(result, as_json, export, plot)
        if reused := result.provenance.get("cells_reused"):
            tell(f"Reused {reused:,} finished cells from {CELLS}")
        if out is not None:
            tell(f"Saved {out}")

    *common, scheduler, _ = signature(command).parameters.values()
    spreads = name == "study" or bool(EXPERIMENTS[name].estimators)
    options = [_option(name, key) for key in (TYPES if name == "study" else EXPERIMENTS[name].keys)]
    parameters = [
        each.replace(kind=Parameter.KEYWORD_ONLY) for each in (*common, *[scheduler] * spreads, *options)
    ]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command
