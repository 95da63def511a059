"""The config keys, written out for people and for editors."""

import json
from typing import Any

import msgspec

from lsqlab.config.keys import ABOUT, DEFAULTS, Settings
from lsqlab.runs.plan import CHOICES

_STARTING = ("n", "seed")


def default_text(key: str) -> str:
    """A key's default as YAML, or nothing if it has none."""
    value = getattr(DEFAULTS, key)
    return "" if value is None else json.dumps(value).replace('"', "")


def about(key: str) -> str:
    return ABOUT[key].help + (f" From: {', '.join(CHOICES[key])}." if key in CHOICES else "")


def starter_config() -> str:
    entries = [
        f"# {about(key)}\n{'' if key in _STARTING else '# '}{key}: {default_text(key)}".rstrip()
        for key in ABOUT
    ]
    return "# Settings for lsqlab. One file can serve every experiment.\n\n" + "\n\n".join(entries) + "\n"


def config_schema() -> str:
    schema: dict[str, Any] = msgspec.json.schema(Settings)["$defs"]["Settings"]
    for key, entry in schema["properties"].items():
        entry["description"] = ABOUT[key].help
        if key in CHOICES:
            entry.get("items", entry)["enum"] = list(CHOICES[key])
    # Where the reader takes a number for text, so must an editor: `terms: [1, x]`, `where: {year: 2020}`.
    for key in ("terms", "missing", "where", "x"):
        text = json.dumps(schema["properties"][key]).replace(
            '"type": "string"', '"type": ["string", "number", "boolean"]'
        )
        schema["properties"][key] = json.loads(text)
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2)
