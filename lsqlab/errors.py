"""The one error that bad input raises, and the wording that messages share."""

from collections.abc import Iterable
from typing import SupportsInt


class LsqlabError(ValueError):
    """Bad input. The message says where, what was found, and what would work."""


class FitError(LsqlabError):
    """These very points defeat an estimator. A simulation counts the repetition as failed, and goes on."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join items with commas, leaving off the tail of a long list."""
    words = [str(item) for item in items]
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def counted(count: SupportsInt, noun: str) -> str:
    """'1 row', '2 rows'."""
    return f"{int(count):,} {noun}{'' if int(count) == 1 else 's'}"


def quoted(value: object) -> str:
    """A value as the user would recognise it, short enough for one line."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def suggestion(word: str, choices: Iterable[str], most: int = 12) -> str:
    """The nearest of the choices to a mistyped word, or else the choices themselves."""
    from difflib import get_close_matches

    known = list(choices)
    near = get_close_matches(word[:100].lower(), known, n=1)
    return f"Did you mean {near[0]!r}?" if near else f"Choose from: {listing(known, most)}."
