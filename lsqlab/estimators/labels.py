"""From an estimator as it is written, such as `ridge(select=gcv)`, to the estimator itself."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from lsqlab.config.keys import SMOOTHING, TYPES
from lsqlab.config.tables import IN_MEMORY
from lsqlab.config.values import checked, split_list
from lsqlab.errors import LsqlabError, listing, quoted, suggestion
from lsqlab.estimators import estimator_class
from lsqlab.estimators.base import Estimator

_WRITTEN = re.compile(r"(\w+)\s*(?:\((.*)\))?", re.DOTALL)
_PATHS = ("penalties", "dfs")


class Configured(NamedTuple):
    estimator: Estimator
    keys: dict[str, Any]  # the options of any effect that its brackets left to the keys, with their values
    idle: tuple[str, ...] = ()  # the options in its brackets that have no effect


def by_label(given: Any) -> dict[str, Any]:
    """One estimator, several, or a mapping. Text is its own label, and an object is known by its class."""
    if isinstance(given, Mapping):
        return {str(label): each for label, each in given.items()}
    found: dict[str, Any] = {}
    for each in given if isinstance(given, list | tuple) else [given]:
        label = each if isinstance(each, str) else type(each).__name__
        if found.setdefault(label, each) != each:
            raise LsqlabError(
                f"Two estimators would both be labelled {label}. Give a mapping from labels to estimators."
            )
    return found


def as_recorded(written: Mapping[str, Any]) -> dict[str, str] | None:
    """What a config must say that each label stands for; None if the labels say it themselves."""
    texts = {label: each if isinstance(each, str) else IN_MEMORY for label, each in written.items()}
    return None if list(texts) == list(texts.values()) else texts


def configured(written: Any, keys: Mapping[str, Any]) -> Configured:
    """An estimator with the options in its brackets, and the rest from `keys`; or a user's own object."""
    if not isinstance(written, str):
        from lsqlab.estimators.adapter import adapted

        return Configured(adapted(written), {})
    if written == IN_MEMORY:
        raise LsqlabError("A config holds no user's own estimator. Pass the object again, as a keyword.")
    if not (match := _WRITTEN.fullmatch(written.strip())):
        raise LsqlabError(f"{quoted(written)} is not an estimator. Write it as in ols or ridge(select=gcv).")
    kind = estimator_class(match[1])
    own = _options(written, match[2] or "", kind)
    closed = {*own, *kind.only_in_brackets}
    if closed & set(SMOOTHING):
        closed |= set(SMOOTHING)
    elif closed & set(_PATHS):  # `select` stays open: it says whether to follow the path or choose from it
        closed |= {"penalty", "df", *_PATHS}
    open_ = [name for name in kind.__struct_fields__ if name not in closed]
    estimator = _built(written, kind, {name: keys[name] for name in open_ if name in keys} | own)
    idle = estimator.idle_options()
    return Configured(
        estimator,
        {name: getattr(estimator, name) for name in open_ if name not in idle},
        tuple(name for name in own if name in idle and name != "b"),  # the experiment judges b
    )


def _options(written: str, text: str, kind: type[Estimator]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for item in filter(None, split_list(text)):
        name, equals, value = (part.strip() for part in item.partition("="))
        if not equals or name in options:
            raise LsqlabError(f"In {written}, write each option once, as name=value.")
        if name not in kind.__struct_fields__:
            known = suggestion(name, kind.__struct_fields__) if kind.__struct_fields__ else "It takes none."
            raise LsqlabError(f"In {written}, there is no option {quoted(name)}. {known}")
        value = value.strip("'\"")
        if name in TYPES:
            options[name] = checked(name, value, f"In {written}, ")
        else:
            options[name] = split_list(value) if value.startswith("[") else value
    if len(rivals := [name for name in SMOOTHING if name in options]) > 1:
        raise LsqlabError(f"In {written}, {' and '.join(rivals)} each set λ. Give only one.")
    return options


def _built(written: str, kind: type[Estimator], options: dict[str, Any]) -> Estimator:
    try:
        return msgspec.convert(options, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        name = re.split(r"\W", place)[0]
        if name not in options:
            raise LsqlabError(f"In {written}: {problem}") from None
        choices = re.findall(r"'(\w+)'", str(_field_type(kind, name))) if "enum" in problem else []
        advice = f"Choose from: {listing(choices)}" if choices else problem.replace("`", "")
        raise LsqlabError(f"For {written}, {name} cannot be {quoted(options[name])}. {advice}.") from None


def _field_type(kind: type[Estimator], name: str) -> Any:
    return next(field.type for field in msgspec.structs.fields(kind) if field.name == name)
