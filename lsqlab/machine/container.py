"""The limits of a Linux control group, such as a container's or a batch job's. Elsewhere there are none.

A group is a folder of small files, and is bound by every group above it too. Version 2 has one tree of
folders, and version 1 a tree for each resource (the kernel's Documentation/admin-guide/cgroup-v2.rst).
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

MEMBERSHIP = Path("/proc/self/cgroup")
ROOT = Path("/sys/fs/cgroup")

# The files of the limit and of the use, and how memory.stat begins the names that count subgroups too.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)
_CPU_FILES = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
_NO_LIMIT = (OSError, ValueError)  # the file is absent, or says "max"


def _groups(resource: str) -> Iterator[Path]:
    """The folders of this process's group and of those above it."""
    try:
        lines = MEMBERSHIP.read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, resources, name = line.split(":", 2)
        if not resources or resource in resources.split(","):
            tree = ROOT / resource if resources else ROOT
            group = Path(name.lstrip("/"))
            yield from (tree / each for each in (group, *group.parents))


def memory_left() -> float:
    """Bytes. Cached files count as free, since the kernel drops them before it kills anything."""
    left = math.inf
    for group in _groups("memory"):
        for limit_file, use_file, prefix in _MEMORY_FILES:
            with suppress(*_NO_LIMIT):
                limit, used = (int((group / name).read_text()) for name in (limit_file, use_file))
                left = min(left, max(limit - used + _cached_files(group, prefix), 0))
    return left


def _cached_files(group: Path, prefix: str) -> int:
    with suppress(OSError):
        counts = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        return sum(int(counts.get(prefix + name, 0)) for name in ("active_file", "inactive_file"))
    return 0


@cache
def cores_allowed() -> float:
    """The processor time that may be used in each unit of time."""
    cores = math.inf
    for group in _groups("cpu"):
        for names in _CPU_FILES:
            with suppress(*_NO_LIMIT):
                quota, period = map(int, " ".join((group / name).read_text() for name in names).split())
                if quota > 0:
                    cores = min(cores, quota / period)
    return cores
