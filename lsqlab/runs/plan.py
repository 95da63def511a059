"""From the keys that were given to the settings and the estimators that an experiment uses."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from lsqlab.config import keys
from lsqlab.config.keys import ESTIMATOR_KEYS, Settings
from lsqlab.config.layers import Config, given_values
from lsqlab.config.tables import IN_MEMORY, is_table, recorded
from lsqlab.data.expressions.parsing import parse
from lsqlab.design import FAMILIES, has_smooths
from lsqlab.errors import LsqlabError, listing
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.labels import Configured, as_recorded, by_label, configured
from lsqlab.experiments import EXPERIMENTS, Experiment
from lsqlab.simulation.noise import NOISES

CHOICES: dict[str, Collection[str]] = {"basis": FAMILIES, "noise": NOISES, "experiment": EXPERIMENTS}
_OF_A_DESIGN = set(keys.MODEL) - {"formula"}  # which also names the columns, for an estimator that takes x


class Job(NamedTuple):
    experiment: str
    settings: Settings
    estimators: dict[str, Estimator]  # by label
    used: tuple[str, ...]
    unused: tuple[str, ...]  # given, but of no effect
    own: tuple[str, ...] = ()  # the labels of users' own objects
    table: Any = None  # the data, if they are in memory
    labelled: dict[str, str] | None = None  # what each label stands for, unless all are their own text

    @property
    def config(self) -> dict[str, Any]:
        values = {key: recorded(getattr(self.settings, key)) for key in self.used}
        if self.labelled:
            values |= dict.fromkeys(values.keys() & ESTIMATOR_KEYS, self.labelled)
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
    values = experiment.defaults | {key: given[key] for key in experiment.keys if key in given}
    written = _written(experiment, values)
    chosen = {label: configured(each, values) for label, each in written.items()}
    estimators = {label: each.estimator for label, each in chosen.items()}
    _check_model(given, values.get("formula"), estimators)
    values |= _shared_options(chosen.values()) | _named_columns(estimators.values())
    if "data" not in given and (stray := [key for key in keys.COLUMNS if key in given or key in values]):
        raise LsqlabError(f"{stray[0]} names a column, but there is no data. Give a file with `data`.")
    values |= {"estimators": tuple(written), "estimator": next(iter(written), None)}
    idle = _idle_keys(experiment, values, chosen.values())
    used = tuple(key for key in experiment.keys if key not in idle)
    values = {key: values[key] for key in used if key in values}
    table = values["data"] if is_table(values.get("data")) else None
    if "data" in given:
        values = {"truth": None, "sigma": None} | values | ({} if table is None else {"data": IN_MEMORY})
    if "predictors" in values:
        values.setdefault("truth", tuple(keys.DEFAULTS.truth or ())[: values["predictors"] + 1])
    settings = Settings(**values)
    _check_expressions(settings)
    own = tuple(label for label, each in written.items() if not isinstance(each, str))
    unused = [key for key in given if key not in used]
    unused += [f"{option} in {label}" for label, each in chosen.items() for option in each.idle]
    return Job(name, settings, estimators, used, tuple(unused), own, table, as_recorded(written))


def _written(experiment: Experiment, values: Mapping[str, Any]) -> dict[str, Any]:
    """Each estimator under its label: text, or a user's own object."""
    found = values.get("estimators", values.get("estimator", _usual_estimator(experiment, values)))
    if found is None:
        return {}
    written = by_label(found)
    if not written or ("estimator" in values and len(written) > 1):
        raise LsqlabError(
            f"The mapping holds {len(written)} estimators. Give one, or several to a simulation."
        )
    return written


def _usual_estimator(experiment: Experiment, values: Mapping[str, Any]) -> str | None:
    smooth = has_smooths(values.get("formula")) and experiment.estimator == "ols"
    return "additive" if smooth else experiment.estimator


def _check_model(given: Mapping[str, Any], formula: str | None, estimators: Mapping[str, Estimator]) -> None:
    if formula and (rivals := [key for key in ("x", "y") if key in given]):
        raise LsqlabError(f"formula and {rivals[0]} both name the columns. Keep one.")
    if not has_smooths(formula):
        return
    if unable := [label for label, each in estimators.items() if each.takes == "terms"]:
        raise LsqlabError(
            f"{unable[0]} would fit the s() terms without their penalty. Use the estimator additive in `fit` "
            "or a simulation, or write ns(x, df) for a regression spline."
        )


def _shared_options(chosen: Collection[Configured]) -> dict[str, Any]:
    """The resolved value of each option that comes from a key, unless the estimators' defaults differ."""
    found: dict[str, list[Any]] = {}
    for each in chosen:
        for key, value in each.keys.items():
            found.setdefault(key, []).append(value)
    return {key: first for key, (first, *rest) in found.items() if first is not None and set(rest) <= {first}}


def _named_columns(estimators: Collection[Estimator]) -> dict[str, str]:
    """A column that an estimator names in its brackets must be read with the rest."""
    named = {}
    for key in ("time", "cluster"):
        names = {name for each in estimators if (name := getattr(each, key, None))}
        if len(names) > 1:
            raise LsqlabError(
                f"The estimators name different {key} columns: {listing(sorted(names))}. Give one."
            )
        if names:
            named[key] = names.pop()
    return named


def _idle_keys(experiment: Experiment, values: Mapping[str, Any], chosen: Collection[Configured]) -> set[str]:
    """The experiment's keys that these settings leave without effect."""
    idle = set(keys.NOISE_SHAPE) - set(NOISES[values.get("noise", keys.DEFAULTS.noise)].keys)
    if "data" in values:
        idle |= set(keys.SIMULATED_X)
        if not experiment.simulates:
            idle |= {*keys.SIMULATED_Y, *([] if "folds" in experiment.own else ["seed"])}
    else:
        idle |= {*keys.FILE_FORMAT, *(("design", "domain") if "predictors" in values else keys.PREDICTORS)}
    several_x = "predictors" in values or (isinstance(values.get("x"), list) and len(values["x"]) > 1)
    if "terms" in values or "formula" in values or several_x:
        idle.add("basis")
    if experiment.simulates and "max_b" in experiment.keys:
        idle |= _idle_sizes([each.estimator for each in chosen])
    elif not experiment.simulates and chosen and all(each.estimator.takes == "x" for each in chosen):
        idle |= {*_OF_A_DESIGN, "b"}
    if experiment.simulates and "cluster" not in _named_columns([each.estimator for each in chosen]):
        idle.add("cluster")
    idle |= set(keys.OPTIONS) - set(experiment.own)
    return idle - {key for each in chosen for key in each.keys}


def _idle_sizes(estimators: list[Estimator]) -> set[str]:
    """Along a path, an estimator grows the design, holds it at b, or needs none."""
    grows = [each.complexity == "b" for each in estimators if each.takes != "x"]
    idle = set() if grows else set(_OF_A_DESIGN)
    if not any(grows):
        idle |= {"max_b", "sizes"}
    return idle | {"b"} if all(grows) else idle


def _check_expressions(settings: Settings) -> None:
    count = settings.predictors
    simulated = ["x"] if count is None else [f"x{j}" for j in range(1, count + 1)]
    for text in [*(settings.terms or []), *([settings.truth] if isinstance(settings.truth, str) else [])]:
        expression = parse(text)
        if not settings.data:
            expression.require_known(simulated)
