"""Flags that are given twice. Either both values count, or the command is refused."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from lsqlab.errors import LsqlabError

MAPPINGS = ("where", "grid")  # always a list, of one text for each flag
SEPARATE = ("x", "missing", "test", "hypotheses")  # a value may hold a comma, so each flag's stays apart
JOINED = ("sizes", "penalties", "dfs", "estimators", "terms", "predict", "inverse", "measure")
REPEATABLE = (*MAPPINGS, *SEPARATE, *JOINED)


def gathered(key: str, value: Any) -> Any:
    """A key's value from its flags, or None if it has none."""
    if not isinstance(value, list | tuple):
        return value
    if key in MAPPINGS or (key in SEPARATE and len(value) > 1):
        return list(value) or None
    return ",".join(value) if value else None


class Command(TyperCommand):
    """Refuses a second value for a flag that takes one. The parser would silently keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, seen = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(seen).items():
            is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
            if count > 1 and not (option.multiple or is_switch or ctx.resilient_parsing):
                names = " or ".join([option.opts[0], *option.secondary_opts])
                raise LsqlabError(f"{names} is given {count} times, but takes one value. Give it once.")
        return super().parse_args(ctx, args)
