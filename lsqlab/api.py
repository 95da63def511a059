"""The experiments as Python functions. They print and save nothing."""

import os
from dataclasses import replace
from typing import Any, Protocol

from lsqlab.config.layers import Config
from lsqlab.experiments import EXPERIMENTS
from lsqlab.files import local_path
from lsqlab.machine.parallel import Resources, computing
from lsqlab.record import Record
from lsqlab.result import Result as Result
from lsqlab.runs import store
from lsqlab.runs.execute import execute
from lsqlab.runs.plan import plan, read_keys


class Function(Protocol):
    def __call__(
        self, config: Config = None, *, workers: int | None = None, scheduler: str | None = None, **keys: Any
    ) -> Result: ...


def _result(record: Record, config: Config) -> Result:
    """It remembers its config file, so that saving cannot replace that."""
    read_from = (str(local_path(config)),) if isinstance(config, str | os.PathLike) else ()
    return replace(Result(**vars(record)), read_from=read_from)


def _function(name: str) -> Function:
    def run(
        config: Config = None, *, workers: int | None = None, scheduler: str | None = None, **keys: Any
    ) -> Result:
        with computing(Resources(workers, scheduler)):
            return _result(execute(plan(name, config, keys)), config)

    run.__name__ = run.__qualname__ = name
    run.__doc__ = (
        f"{EXPERIMENTS[name].question}\n\n`config` is a YAML file or a mapping, and keywords override it: "
        f"{', '.join(EXPERIMENTS[name].keys)}. Bad input raises LsqlabError."
    )
    return run


sweep = _function("sweep")
hat = _function("hat")
montecarlo = _function("montecarlo")
fit = _function("fit")
ridge = _function("ridge")
spline = _function("spline")
biasvar = _function("biasvar")


def study(
    config: Config = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    cache: str | os.PathLike[str] | None = None,
    **keys: Any,
) -> Result:
    """Run `experiment` over `grid`. Given a `cache` folder, finished cells are kept there and reused."""
    from lsqlab.runs.study import run_study

    with computing(Resources(workers, scheduler)):
        record = run_study(read_keys(config, keys), None if cache is None else local_path(cache))
    return _result(record, config)


def load(path: str | os.PathLike[str]) -> Result:
    """Open a saved run."""
    return Result(**vars(store.load(path)))
