"""Turning one value, as it was typed or passed, into the checked value of its key."""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec
import numpy as np

from lsqlab.config.keys import ABOUT, TYPES
from lsqlab.config.tables import as_list, is_frame
from lsqlab.config.yaml_file import parse_yaml
from lsqlab.errors import LsqlabError, quoted

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_PLAIN_NUMBER = re.compile(rf"(?!0\d){_NUMBER.pattern}")
_DATE_OR_TIME = re.compile(r"\d{1,4}[-/.:]\d[\d\s/.:+TZ-]*|[\d\s,-]*[A-Za-z]{3,9}[\s,-]+\d[\d\s,:-]*")
_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
_QUOTED_LIST = rf"\[\s*{_QUOTED}\s*(,\s*{_QUOTED}\s*)*\]"  # as in JSON or Python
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
    if re.fullmatch(_QUOTED_LIST, text):
        return [item[1:-1] for item in re.findall(_QUOTED, text)]
    if re.fullmatch(r"\[[^][]*\]", text):
        text = text[1:-1]
    return [item.strip() for item in _items(text)]


def _items(text: str) -> list[str]:
    items, depth = [""], 0
    for piece in re.findall(r"`[^`]*`|[^,`()\[\]]+|.", text):
        depth += (piece in "([") - (piece in ")]")
        if piece == "," and depth == 0:
            items.append("")
        else:
            items[-1] += piece
    return items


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
    """Built-in types, from arrays, paths and dates."""
    if type(value) is str:
        return _scalar(value, text)
    if is_frame(value):  # among a grid's values
        return value
    if isinstance(value, Mapping):
        return {str(name): _plain(item, text) for name, item in value.items()}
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


def chooses_rows(text: str) -> bool:
    """Whether a text has the signs of name=value or of a condition."""
    return bool(re.search(r"[=<>≤≥≠{]|^\s*(not\s|!)|\sin\s*[(\[]", text))


def as_pairs(text: str) -> dict[str, Any] | None:
    """`a=1,b=2` or a YAML mapping, as a mapping of labels; None for a condition."""
    if text.lstrip().startswith("{"):
        pairs: dict[str, Any] = _plain(parse_yaml(text, "where", as_text=True).values, True)
        return pairs
    if not re.match(r"""[^=<>!"]+=(?!=)""", text):
        return None
    return _merged("where", [_named(pair) for pair in re.split(r",(?=[^,=<>!]+=[^=])", text)], text)


def _named(pair: str) -> dict[str, Any]:
    name, _, value = pair.partition("=")
    return {name.strip(): value}


def _merged(key: str, mappings: list[dict[str, Any]], typed: Any) -> dict[str, Any]:
    found = {name: value for mapping in mappings for name, value in mapping.items()}
    if len(found) < sum(map(len, mappings)):
        raise LsqlabError(f"{key} is {quoted(typed)}. Give name=value, and each name only once.")
    return found


def _rows(key: str, typed: list[str]) -> Any:
    """One mapping if all are pairs. A condition under `test` stays in a list, to tell it from a path."""
    pairs = [found for text in typed if (found := as_pairs(text)) is not None]
    if len(pairs) == len(typed):
        return _merged(key, pairs, typed)
    return typed[0] if key == "where" and len(typed) == 1 else typed


def _grid(typed: list[str]) -> dict[str, Any]:
    """`key=value,value` flags, or YAML mappings. Commas and = within brackets separate nothing."""
    found: list[dict[str, Any]] = []
    for text in typed:
        if text.lstrip().startswith("{"):
            found.append(parse_yaml(text, "grid").values)
            continue
        lists: list[list[str]] = []
        for item in _items(text):
            # In `where=site=a,site=b`, only `where` is a key.
            if (match := re.match(r"\s*(\w+)\s*=(?!=)", item)) and (not lists or match[1] in TYPES):
                lists.append([match[1], item[match.end() :]])
            elif lists:
                lists[-1].append(item)
            else:
                raise LsqlabError(f"grid is {quoted(text)}. Give name=value, and each name only once.")
        found += [{name: split_list(",".join(items))} for name, *items in lists]
    return _merged("grid", found, typed)


def _markers(text: str) -> list[str]:
    """`-99,9` may be one number or two, so it is refused rather than split."""
    items = split_list(text)
    if re.search(r"(?<![\d.])\d+,\d+(?![\d.])", text) and not text.lstrip().startswith("["):
        raise LsqlabError(
            f"missing is {quoted(text)}, which may be one number with a decimal comma, or several. "
            "Write a decimal point, as in -99.9, or give each marker its own --missing."
        )
    return items


def _shaped(key: str, value: Any) -> Any:
    """Read the short forms: comma-separated lists, name=value pairs, and one item for a list of one."""
    if key in ("where", "test", "grid") and isinstance(value, str | list):
        typed = [value] if isinstance(value, str) else [str(item) for item in value]
        return _grid(typed) if key == "grid" else _rows(key, typed)
    if key == "predict" and isinstance(value, str) and value.lstrip().startswith("{"):
        return parse_yaml(value, key).values
    if key == "missing" and isinstance(value, str):
        return _markers(value)
    if key == "missing" and isinstance(value, list):  # an item that is a number is one marker, comma or not
        texts = [str(item) for item in value]
        return [
            each for text in texts for each in ([text] if re.search(r"\d,\d", text) else split_list(text))
        ]
    if (
        key in ("terms", "estimators") and isinstance(value, list) and value
    ):  # YAML splits `[max(x, 0)]` at its comma
        return split_list(", ".join(map(str, value)) + ",")[:-1]
    if key in ("truth", "predict") and isinstance(value, str):
        items = split_list(value)
        listed = all(_NUMBER.fullmatch(item) or _DATE_OR_TIME.fullmatch(item) for item in items)
        return items if all(map(_NUMBER.fullmatch, items)) or (listed and key == "predict") else value
    if isinstance(value, str) and (key in _LISTS or (key == "x" and re.fullmatch(_QUOTED_LIST, value))):
        return split_list(value)
    if key in (*_LISTS, "truth", "predict") and isinstance(value, int | float):
        return [value]
    return value


def _new_rows(value: Any) -> Any:
    """Text stays text where it may be a label, such as 01."""
    shaped = _shaped("predict", os.fspath(value) if isinstance(value, os.PathLike) else value)
    if isinstance(shaped, Mapping):
        return {str(name): as_list(values) for name, values in shaped.items()}
    if isinstance(shaped, str):
        return shaped
    return [_scalar(item, False) if _PLAIN_NUMBER.fullmatch(str(item)) else item for item in as_list(shaped)]


def checked(key: str, value: Any, where: str) -> Any:
    """The value in its key's type, or an error that says what the key takes."""
    text = ABOUT[key].text or key == "grid"  # a grid's values are checked under their own keys
    shaped = _plain(_shaped(key, _plain(value, text)), text) if key != "predict" else _new_rows(value)
    if key == "grid" and isinstance(shaped, dict):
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
