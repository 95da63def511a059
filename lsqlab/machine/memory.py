"""Refusing a job that cannot fit, before it starts."""

from lsqlab.errors import LsqlabError
from lsqlab.machine.container import memory_left

ALWAYS_FITS = 2**26  # bytes: less than Python and the libraries take, so not worth the time to ask


def free_memory() -> float:
    """Bytes: what the machine has free, or what the container has left if that is less."""
    import psutil

    return min(psutil.virtual_memory().available, memory_left())


def require_memory(numbers: float, job: str, advice: str) -> None:
    """Raise unless `numbers` doubles fit in the memory that is free now."""
    needed = 8 * numbers
    if needed > ALWAYS_FITS and needed > (free := free_memory()):
        raise LsqlabError(f"{job} needs about {_size(needed)} of memory, and {_size(free)} is free. {advice}")


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"
