"""Combining a file with flags or keywords: a flag beats the file, which beats the default."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from lsqlab.config.keys import DEFAULTS, ESTIMATOR_KEYS, MODEL, SMOOTHING, TYPES
from lsqlab.config.tables import IN_MEMORY as IN_MEMORY
from lsqlab.config.tables import hold, with_arrays_as_data
from lsqlab.config.tables import is_table as is_table
from lsqlab.config.values import checked, chooses_rows, split_list
from lsqlab.config.yaml_file import parse_yaml, read_config
from lsqlab.errors import LsqlabError, listing, quoted, suggestion
from lsqlab.files import local_path

Config: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | None
Choices: TypeAlias = Mapping[str, Collection[str]]  # the names that a key may take
STANDARD_INPUT = "-"


def names_a_file(key: str, value: Any) -> bool:
    """Whether a checked value is the path of an input. Under `test`, a checked condition is in a list."""
    is_text = key in ("data", "predict", "test") and isinstance(value, str)
    return is_text and value not in (STANDARD_INPUT, IN_MEMORY)


def _is_users_own(key: str, value: Any) -> bool:
    """An estimator that is an object, some of them, or a mapping from labels."""
    if key == "estimators" and isinstance(value, list | tuple):
        return any(hasattr(each, "fit") for each in value)
    return key in ESTIMATOR_KEYS and (hasattr(value, "fit") or isinstance(value, Mapping))


def _is_path(value: Any, folder: Path) -> bool:
    """Whether `test` is a file, though it may have the signs of a condition, as in split=test/part.csv."""
    if not isinstance(value, str):
        return isinstance(value, os.PathLike)
    return not chooses_rows(value) or os.path.isabs(value) or os.path.isfile(folder / value)  # noqa: PTH113, PTH117


def _lists_values(value: Any, folder: Path) -> bool:
    """Whether `predict` is values such as `low,high` or `1,NA,3`, and not the name of a file."""
    if not isinstance(value, str) or re.search(r"[{=/\\]|\.[A-Za-z]+$", value):
        return False
    return ("," in value or value.startswith("[")) and not os.path.isfile(folder / value)  # noqa: PTH113


def checked_value(key: str, value: Any) -> Any:
    """One value as a keyword would give it."""
    return _value(key, value, "", Path(), {})


def _value(key: str, value: Any, where: str, folder: Path, choices: Choices) -> Any:
    if key not in TYPES:
        raise LsqlabError(f"{where}unknown key {quoted(key)}. {suggestion(str(key), TYPES, most=len(TYPES))}")
    if key == "data" and is_table(value):
        return value
    if key == "data" and not isinstance(value, str | os.PathLike | int | float | None):
        raise LsqlabError(
            f"{where}data is of type {type(value).__name__}. Give a path, a data frame or a mapping of "
            "columns; or give arrays as `x` and `y`."
        )
    if key in ESTIMATOR_KEYS and isinstance(value, str) and value.lstrip().startswith("{"):
        value = parse_yaml(value, key, as_text=True).values
    if _is_users_own(key, value):
        return tuple(value) if isinstance(value, list) else value
    if key in ("predict", "test") and (held := hold(key, value)):
        return held
    if key == "predict" and _lists_values(value, folder):
        value = split_list(value)
    if key == "test" and isinstance(value, list) and len(value) == 1:
        value = value[0]
    value = os.fspath(value) if key == "test" and _is_path(value, folder) else checked(key, value, where)
    for name in ([value] if isinstance(value, str) else value or ()) if key in choices else ():
        if name not in choices[key]:
            raise LsqlabError(f"{where}{key} cannot be {quoted(name)}. Choose from: {listing(choices[key])}.")
    if key == "grid" and value:
        inside = f"{where}in grid, "
        return {
            name: [_value(name, item, inside, folder, choices) for item in items]
            for name, items in value.items()
        }
    return str(local_path(value, folder)) if names_a_file(key, value) else value


def _layer(
    values: Mapping[str, Any], places: Mapping[str, str], folder: Path, choices: Choices
) -> dict[str, Any]:
    layer = {}
    for key, value in with_arrays_as_data(values).items():
        where = places.get(key, "")
        if value is None and getattr(DEFAULTS, key, None) is not None:
            raise LsqlabError(f"{where}{key} has no value. Give one, or remove the key.")
        if (value := _value(key, value, where, folder, choices)) is not None:
            layer[key] = value
    rivals = [key for key in SMOOTHING if key in layer]
    if len(rivals) > 1:
        raise LsqlabError(f"{places.get(rivals[1], '')}{' and '.join(rivals)} each set λ. Give only one.")
    return layer


def overlay(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    """`base` under `top`. One of a set of alternatives replaces the others."""
    replaced = {key for rivals in (SMOOTHING, MODEL) if top.keys() & set(rivals) for key in rivals}
    if "formula" in top:
        replaced |= {"x", "y"}
    elif top.keys() & {"x", "y"}:
        replaced.add("formula")
    return {key: value for key, value in base.items() if key not in replaced} | dict(top)


def given_values(config: Config, keywords: Mapping[str, Any], choices: Choices) -> dict[str, Any]:
    """The checked values of every key that was given, with paths made absolute."""
    if config is None or isinstance(config, Mapping):
        base = _layer(
            {key: value for key, value in (config or {}).items() if value is not None}, {}, Path(), choices
        )
    elif isinstance(config, str | os.PathLike):
        path = local_path(config)
        values, lines = read_config(path)
        places = {key: f"{os.fspath(config)}, line {line}: " for key, line in lines.items()}
        base = _layer(values, places, path.parent, choices)
    else:
        raise LsqlabError(f"config is {quoted(config)}. Give the path of a YAML file, or a mapping.")
    top = _layer({key: value for key, value in keywords.items() if value is not None}, {}, Path(), choices)
    return overlay(base, top)
