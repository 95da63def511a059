"""From the keys that were given to the settings that an experiment uses."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from lsqlab.config import keys
from lsqlab.config.keys import Settings
from lsqlab.config.layers import IN_MEMORY, Config, given_values, is_table
from lsqlab.data.expressions import parse
from lsqlab.design import FAMILIES
from lsqlab.errors import LsqlabError, listing, suggestion
from lsqlab.experiments import EXPERIMENTS, Experiment
from lsqlab.simulation.noise import NOISES

CHOICES: dict[str, Collection[str]] = {
    "basis": FAMILIES,
    "noise": NOISES,
    "experiment": EXPERIMENTS,
    "estimators": dict.fromkeys(name for each in EXPERIMENTS.values() for name in each.estimators),
}


class Job(NamedTuple):
    experiment: str
    settings: Settings
    used: tuple[str, ...]
    unused: tuple[str, ...]  # given, but of no effect
    table: Any = None  # the data, if they are in memory

    @property
    def config(self) -> dict[str, Any]:
        values = {key: getattr(self.settings, key) for key in self.used}
        return {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in values.items()
            if value is not None
        }


def read_keys(config: Config, keywords: Mapping[str, Any]) -> dict[str, Any]:
    return given_values(config, keywords, CHOICES)


def plan(name: str, config: Config, keywords: Mapping[str, Any]) -> Job:
    """A file may hold other experiments' keys. A flag or a keyword may not."""
    given = read_keys(config, keywords)
    for key in keywords:
        if key in given and key not in EXPERIMENTS[name].keys and keywords[key] is not None:
            owners = [other for other, each in EXPERIMENTS.items() if key in each.keys] or ["study"]
            raise LsqlabError(f"{name} has no key {key}. It belongs to {listing(owners)}.")
    return job_for(name, given)


def job_for(name: str, given: Mapping[str, Any]) -> Job:
    experiment = EXPERIMENTS[name]
    if "data" not in given and (stray := [key for key in keys.COLUMNS if key in given]):
        raise LsqlabError(f"{stray[0]} names a column, but there is no data. Give a file with `data`.")
    idle = _idle_keys(experiment, given)
    used = tuple(key for key in experiment.keys if key not in idle)
    values = {key: given[key] for key in used if key in given}
    table = values["data"] if is_table(values.get("data")) else None
    if "data" in given:
        values = {"truth": None, "sigma": None} | values | ({} if table is None else {"data": IN_MEMORY})
    if "estimators" in values:
        values["estimators"] = tuple(dict.fromkeys(values["estimators"]))
        for estimator in set(values["estimators"]) - set(experiment.estimators):
            raise LsqlabError(
                f"{name} has no estimator {estimator!r}. {suggestion('', experiment.estimators)}"
            )
    settings = Settings(**values)
    for text in [*(settings.terms or []), *([settings.truth] if isinstance(settings.truth, str) else [])]:
        expression = parse(text)
        if not settings.data:
            expression.require_known(["x"])
    return Job(name, settings, used, tuple(key for key in given if key not in used), table)


def _idle_keys(experiment: Experiment, given: Mapping[str, Any]) -> set[str]:
    """The experiment's keys that these settings leave without effect."""
    idle = set(keys.NOISE_SHAPE) - set(NOISES[given.get("noise", keys.DEFAULTS.noise)].keys)
    if "predictors" not in given:
        idle |= set(keys.PREDICTORS)
    if "data" not in given:
        idle |= set(keys.FILE_FORMAT)
    else:
        idle |= set(keys.SIMULATED_X)
        if not experiment.estimators:
            idle |= {*keys.SIMULATED_Y, *([] if "folds" in experiment.keys else ["seed"])}
    if "terms" in given or (isinstance(given.get("x"), list) and len(given["x"]) > 1):
        idle.add("basis")
    if "penalty" in given or "df" in given:
        idle |= {"select", *(["penalties", "dfs"] if experiment.estimators else [])}
    if "dfs" in given and "dfs" in experiment.keys:
        idle.add("penalties")
    wanted = {
        key
        for name in given.get("estimators", keys.DEFAULTS.estimators)
        for key in experiment.estimators.get(name, ())
    }
    return idle | ({key for each in experiment.estimators.values() for key in each} - wanted)
