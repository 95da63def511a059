"""Which release of lsqlab made a run."""

import re

from lsqlab.record import Record


def release(run: Record) -> tuple[int, ...] | None:
    """(major, minor, patch), or None if the run does not say."""
    numbers = re.match(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", str(run.provenance.get("lsqlab")))
    return None if numbers is None else tuple(map(int, numbers.groups()))


def is_older(run: Record, other: Record) -> bool:
    own, others = release(run), release(other)
    return own is not None and others is not None and own < others
