"""Turning one value, as it was typed or passed, into the checked value of its key."""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec
import numpy as np

from lsqlab.config.keys import ABOUT, TYPES
from lsqlab.config.yaml_file import parse_yaml
from lsqlab.errors import LsqlabError, quoted

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DATE_OR_TIME = re.compile(r"\d{1,4}[-/.:]\d[\d\s/.:+TZ-]*|[\d\s,-]*[A-Za-z]{3,9}[\s,-]+\d[\d\s,:-]*")
_TRUTH_VALUES = {"true": True, "yes": True, "false": False, "no": False}
_LISTS = (
    "domain",
    "sizes",
    "penalties",
    "dfs",
    "estimators",
    "terms",
    "missing",
    "lines",
    "hypotheses",
    "inverse",
    "measure",
    "tables",
    "panels",
)


def split_list(text: str) -> list[str]:
    """Split at the commas that lie outside brackets and backticks, after removing outer square brackets."""
    text = text.strip()
    if re.fullmatch(r"\[[^][]*\]", text):
        text = text[1:-1]
    items, depth = [""], 0
    for piece in re.findall(r"`[^`]*`|[^,`()\[\]]+|.", text):
        depth += (piece in "([") - (piece in ")]")
        if piece == "," and depth == 0:
            items.append("")
        else:
            items[-1] += piece
    return [item.strip() for item in items]


def _scalar(value: Any, text: bool) -> Any:
    if text:
        return str(value) if isinstance(value, int | float) else value
    if not isinstance(value, str):
        return value
    value = value.strip()
    if _NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() and len(value) < 20 else float(value)
    return _TRUTH_VALUES.get(value.lower(), value)


def _plain(value: Any, text: bool) -> Any:
    """Built-in types, from arrays, data frames, paths and dates."""
    if isinstance(value, Mapping) or hasattr(value, "columns"):
        names = value.columns if hasattr(value, "columns") else value
        return {str(name): _plain(value[name], text) for name in names}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "fiu" and not text:
            return array.tolist()
        value = (array.astype(str) if array.dtype.kind == "M" else array).tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item, text) for item in value]
    if isinstance(value, os.PathLike) or hasattr(value, "isoformat"):
        return str(value)
    return _scalar(value, text)


def _pairs(key: str, typed: list[str]) -> dict[str, Any]:
    """`name=value` flags, or one YAML mapping, as a mapping."""
    found: dict[str, Any] = {}
    for text in typed:
        if text.lstrip().startswith("{"):
            found |= parse_yaml(text, key).values
            continue
        for pair in re.split(r",(?=[^,=<>]+=[^=])", text):
            name, equals, value = pair.partition("=")
            if not equals or name.strip() in found:
                raise LsqlabError(f"{key} is {quoted(text)}. Give name=value, and each name only once.")
            found[name.strip()] = split_list(value) if key == "grid" else value
    return found


def _shaped(key: str, value: Any) -> Any:
    """Read the short forms: comma-separated lists, name=value pairs, and one item for a list of one."""
    if key in ("where", "grid") and isinstance(value, str | list):
        return _pairs(key, [value] if isinstance(value, str) else [str(item) for item in value])
    if key == "predict" and isinstance(value, str) and value.lstrip().startswith("{"):
        return _pairs(key, [value])
    if key == "terms" and isinstance(value, list):  # YAML splits `[max(x, 0)]` at its comma
        return split_list(", ".join(map(str, value)))
    if key in ("truth", "predict") and isinstance(value, str):
        items = split_list(value)
        listed = all(_NUMBER.fullmatch(item) or _DATE_OR_TIME.fullmatch(item) for item in items)
        return items if all(map(_NUMBER.fullmatch, items)) or (listed and key == "predict") else value
    if key in _LISTS and isinstance(value, str):
        return split_list(value)
    if key in (*_LISTS, "truth", "predict") and isinstance(value, int | float):
        return [value]
    return value


def checked(key: str, value: Any, where: str) -> Any:
    """The value in its key's type, or an error that says what the key takes."""
    text = ABOUT[key].text or key == "grid"  # a grid's values are checked under their own keys
    shaped = _plain(_shaped(key, _plain(value, text)), text)
    if key in ("grid", "predict") and isinstance(shaped, dict):
        shaped = {name: items if isinstance(items, list) else [items] for name, items in shaped.items()}
    try:
        result = msgspec.convert(shaped, TYPES[key], strict=False)
    except msgspec.ValidationError:
        found = "has no value" if value is None else f"is {quoted(value)}"
        raise LsqlabError(f"{where}{key} {found}. It takes {expected(key)}.") from None
    if key == "domain" and not result[0] < result[1]:
        raise LsqlabError(f"{where}domain is {quoted(value)}. Give a lower end, then a higher one.")
    return result


@cache
def expected(key: str) -> str:
    """What a key takes, in words."""
    import msgspec.inspect

    return _words(msgspec.inspect.type_info(TYPES[key]))


def _words(kind: Any) -> str:
    match type(kind).__name__:
        case "IntType" | "FloatType" as name:
            ends = {"at least": kind.ge, "above": kind.gt, "at most": kind.le, "below": kind.lt}
            limits = " and ".join(f"{word} {end:g}" for word, end in ends.items() if end is not None)
            return f"a {'whole ' if name == 'IntType' else ''}number, {limits}"
        case "LiteralType":
            return "one of " + ", ".join(kind.values)
        case "UnionType":
            return "; or ".join(filter(None, map(_words, kind.types)))
        case "ListType" | "VarTupleType":
            most = f" of up to {kind.max_length}" if kind.max_length else ""
            return f"a list{most}, each item {_words(kind.item_type)}"
        case name:
            simple = {"BoolType": "true or false", "TupleType": "two numbers", "DictType": "a mapping"}
            return "" if name == "NoneType" else simple.get(name, "text")
