"""Reading a YAML 1.2 config, within limits, remembering the line of each key."""

from pathlib import Path
from typing import Any, NamedTuple

from lsqlab.config.encoding import codec_of, decode
from lsqlab.config.keys import ABOUT
from lsqlab.errors import LsqlabError
from lsqlab.files import read_bytes

MAX_BYTES = 2**18
MAX_DEPTH = 10
MAX_VALUES = 200_000


class Parsed(NamedTuple):
    values: dict[str, Any]
    lines: dict[str, int]


def read_config(path: Path) -> Parsed:
    content = read_bytes(path, MAX_BYTES)
    return parse_yaml(decode(content, codec_of(content)), str(path))


def parse_yaml(text: str, where: str, *, as_text: bool = False) -> Parsed:
    """With `as_text`, and under keys that take text, a value such as 1.10 or 010 stays as it was written."""
    import yaml
    from yamlcore import CoreLoader

    text = text.replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    try:
        depth = 0
        for event in yaml.parse(text, CoreLoader):  # composing recurses, so nesting is checked first
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise LsqlabError(
                    f"{where}: nested more than {MAX_DEPTH} deep. Keys are flat, as in `n: 30`."
                )
        loader = CoreLoader(text)
        root = loader.get_single_node()
        if root is None or root.value == "":
            return Parsed({}, {})
        if root.id != "mapping":
            raise LsqlabError(f"{where}: found no keys. Write a `key: value` on each line, as in `n: 30`.")
        _check_nodes(root, where)
        _keep_spelling(root, as_text)
        values = loader.construct_document(root)
    except LsqlabError:
        raise
    except (yaml.YAMLError, ValueError, KeyError, IndexError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{where}, line {mark.line + 1}" if mark else where
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise LsqlabError(
            f"{place}: not valid YAML ({problem}). Write a `key: value` on each line, indent with spaces, "
            "and put quotes around text with special characters."
        ) from None
    lines = {str(key.value): key.start_mark.line + 1 for key, _ in root.value}
    return Parsed({str(key): value for key, value in values.items()}, lines)


def _keep_spelling(node: Any, as_text: bool) -> None:
    if node.id == "mapping":
        for key, value in node.value:
            _keep_spelling(
                value, as_text or (key.id == "scalar" and key.value in ABOUT and ABOUT[key.value].text)
            )
    elif node.id == "sequence":
        for item in node.value:
            _keep_spelling(item, as_text)
    elif as_text and node.tag.endswith((":int", ":float")):
        node.tag = "tag:yaml.org,2002:str"


def _check_nodes(root: Any, where: str) -> None:
    """Refuse repeated keys, and aliases that expand past the limits."""
    pending, seen = [(root, 0)], 0
    while pending:
        node, depth = pending.pop()
        children = [] if node.id == "scalar" else node.value
        if node.id == "mapping":
            first: dict[str, int] = {}
            for key in (key for key, _ in children if key.id == "scalar"):
                line = key.start_mark.line + 1
                if key.value in first:
                    raise LsqlabError(
                        f"{where}, line {line}: {key.value} is given twice (first on line "
                        f"{first[key.value]}). Keep one of them."
                    )
                first[key.value] = line
            children = [child for pair in children for child in pair]
        seen += len(children)
        if seen > MAX_VALUES or depth > MAX_DEPTH:
            raise LsqlabError(f"{where}: its aliases expand past the limits. Write the values out.")
        pending += [(child, depth + 1) for child in children]
