"""The command that reproduces a run."""

import json
import shlex
from typing import Any

from lsqlab.config.keys import DEFAULTS, flag
from lsqlab.record import Record

_ONE_FLAG_EACH = ("x", "missing", "where", "test", "hypotheses")  # their items may hold commas


def spelled(value: Any) -> str:
    """A setting as a flag takes it."""
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def command(result: Record) -> str:
    words = ["lsqlab", result.experiment]
    for key, value in result.config.items():
        usual = (
            None if key in ("truth", "sigma") and "data" in result.config else getattr(DEFAULTS, key, None)
        )
        if spelled(value) == spelled(usual):
            continue
        if isinstance(value, bool):
            words.append(flag(key if value else f"no_{key}"))
        elif key in _ONE_FLAG_EACH and isinstance(value, list):
            words += [word for item in value for word in (flag(key), str(item))]
        else:
            words += [flag(key), spelled(value)]
    return shlex.join(words)
