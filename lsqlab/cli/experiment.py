"""The command of each experiment, and of `study`. Its flags are made from the config keys."""

from collections.abc import Callable
from dataclasses import replace
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from lsqlab.cli import output, repeats
from lsqlab.cli.output import All, Export, Format, Formats, Json, Panels, Plot, Tables, Workers
from lsqlab.config.keys import ABOUT, DEFAULTS, SHOWING, TYPES, flag
from lsqlab.errors import LsqlabError
from lsqlab.estimators import ESTIMATORS
from lsqlab.experiments import EXPERIMENTS
from lsqlab.files import local_path
from lsqlab.machine.parallel import Resources, computing
from lsqlab.record import Record
from lsqlab.render.command import spelled
from lsqlab.runs import store
from lsqlab.runs.execute import execute
from lsqlab.runs.plan import CHOICES, job_for, read_keys
from lsqlab.runs.targets import check_targets

CELLS = store.RUNS / "cells"


def _option(key: str) -> Parameter:
    default = getattr(DEFAULTS, key)
    choices = list(ESTIMATORS if key in ("estimator", "estimators") else CHOICES.get(key, ()))
    kinds = (TYPES[key].__origin__, *get_args(TYPES[key].__origin__))
    choices = choices or [item for item in kinds if isinstance(item, str)]
    text = f"{ABOUT[key].help} From: {', '.join(choices)}." if choices else ABOUT[key].help
    text += "" if default is None else f"  [default: {spelled(default).lower()}]"
    kind: Any = list[str] if key in repeats.REPEATABLE else bool if bool in kinds else str
    if kind is bool:
        option = typer.Option(None, f"{flag(key)}/{flag('no_' + key)}", help=text, show_default=False)
    else:
        completion = (lambda: choices) if choices else None
        option = typer.Option(None, flag(key), help=text, metavar="VALUE", autocompletion=completion)
    return Parameter(key, Parameter.KEYWORD_ONLY, default=option, annotation=kind | None)


def _run(name: str, given: dict[str, Any], resources: Resources, cells: Path | None) -> Record:
    with computing(resources):
        if name != "study":
            return execute(job_for(name, given))
        from lsqlab.runs.study import run_study

        return run_study(given, cells)


def experiment_command(name: str) -> Callable[..., None]:
    def command(
        config: Annotated[
            Path | None, typer.Option(metavar="FILE", help="A YAML file of settings. Flags override it.")
        ] = None,
        everything: All = False,
        tables: Tables = None,
        format: Formats = Format.TEXT,
        as_json: Json = False,
        out: Annotated[
            Path | None, typer.Option(metavar="FILE", help="Save the run here, not under runs/.")
        ] = None,
        no_save: Annotated[bool, typer.Option("--no-save", help="Save nothing.")] = False,
        export: Export = None,
        plot: Plot = None,
        panels: Panels = None,
        workers: Workers = None,
        scheduler: Annotated[
            str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
        ] = None,
        **keys: Any,
    ) -> None:
        if no_save and out is not None:
            raise LsqlabError("--out and --no-save contradict each other. Give one of them.")
        how = output.showing(everything, tables, format, panels, as_json)
        given = read_keys(config, {key: repeats.gathered(key, value) for key, value in keys.items()})
        read_from = () if config is None else (str(local_path(config)),)
        check_targets(read_from, config=given, run=out, plot=plot, export=export)
        with output.progress_bar(name) as progress:
            result = _run(name, given, Resources(workers, scheduler, progress), None if no_save else CELLS)
        result, messages = replace(result, read_from=read_from), []
        if reused := result.provenance.get("cells_reused"):
            messages.append(f"Reused {reused:,} finished cells from {CELLS}")
        if out is not None:
            store.save(result, out)
        if not no_save:
            messages.append(f"Saved {out or store.save_new(result)}")
        output.present(result, as_json, export, plot, how, messages)

    *common, scheduler, _ = signature(command).parameters.values()
    if name == "study" or EXPERIMENTS[name].simulates:
        common.append(scheduler)
    keys = TYPES if name == "study" else EXPERIMENTS[name].keys
    options = [_option(key) for key in keys if key not in SHOWING]
    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in (*common, *options)]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command
