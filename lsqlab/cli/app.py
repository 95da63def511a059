"""The commands, and the one place where errors become exit statuses."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, Any

import typer

from lsqlab.cli import BAD_INPUT, compare, manage, predict, repeats
from lsqlab.cli.experiment import experiment_command
from lsqlab.cli.output import tell
from lsqlab.errors import LsqlabError
from lsqlab.experiments import EXPERIMENTS
from lsqlab.version import __version__

_QUESTIONS = {name: each.question for name, each in EXPERIMENTS.items()} | {
    "study": "Run one experiment over a grid of settings."
}
_OTHERS: dict[str, tuple[Callable[..., None], str]] = {
    "demo": (manage.demo, ""),
    "predict": (predict.predict, "model.json 0,0.5,2"),
    "check": (compare.check, "runs/baseline"),
    "show": (manage.show, "runs/baseline/demo.json --plot demo.png"),
    "list": (manage.list_runs, ""),
    "diff": (compare.diff, "runs/baseline/unbiased.json runs/baseline/changed-truth.json"),
    "report": (manage.report, "runs/baseline/demo.json --out report.html"),
    "init": (manage.init, "my-config.yaml"),
    "schema": (manage.schema, "> lsqlab.schema.json"),
}
EXAMPLES = (
    {name: each.example for name, each in EXPERIMENTS.items()}
    | {"study": "--experiment sweep --grid n=20,40,80 --grid sigma=0.1,0.5"}
    | {name: example for name, (_, example) in _OTHERS.items()}
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"lsqlab {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Experiments with least squares and linear smoothers. Start with `lsqlab demo`."""


def build(only: str | None = None) -> typer.Typer:
    """Every command, or for a quick start only the one that is about to run."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [only] if only in EXAMPLES else EXAMPLES:
        assert name is not None
        function: Any = _OTHERS[name][0] if name in _OTHERS else experiment_command(name)
        about = _QUESTIONS.get(name) or function.__doc__
        example = f"lsqlab {name} {EXAMPLES[name]}".strip()
        register = app.command(
            name,
            cls=repeats.Command,
            help=about,
            short_help=about.splitlines()[0],
            epilog=f"\b\nExample:\n  {example}",
            context_settings={"ignore_unknown_options": name == "predict"},  # an x may begin with a minus
        )
        register(function)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and give its exit status."""
    try:
        status = _dispatch(arguments)
        print(end="", flush=True)  # a full disk may show only now
        return status
    except LsqlabError as error:
        problem = str(error)
    except MemoryError:
        problem = "the job ran out of memory. Use fewer points, terms or workers."
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 1
    except OSError as error:
        problem = f"{error.filename or 'the output was not written'}: {error.strerror or error}."
    with suppress(OSError):
        tell(f"Error: {problem}")
    return BAD_INPUT


def _dispatch(arguments: Sequence[str]) -> int:
    completing = "_LSQLAB_COMPLETE" in os.environ
    try:
        build(arguments[0] if arguments and not completing else None)(list(arguments), prog_name="lsqlab")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
