"""Refusing a job that cannot fit, before it starts."""

from lsqlab.errors import LsqlabError

ALWAYS_FITS = 2**29


def require_memory(numbers: float, job: str, advice: str) -> None:
    """Raise unless `numbers` doubles fit in the memory that is free now."""
    needed = 8 * numbers
    if needed <= ALWAYS_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    if needed > free:
        raise LsqlabError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. {advice}"
        )
