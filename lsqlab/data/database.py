"""DuckDB, set up to read only what it is handed."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from lsqlab.data.formats import literal
from lsqlab.machine.parallel import resources


@cache
def _database(process: int) -> Any:
    """One for each process, since a forked child cannot use its parent's."""
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    return duckdb.connect(config={**offline, "temp_directory": ""})


def connect() -> Any:
    """A DuckDB connection that downloads nothing and knows no local time zone. TEMP tables are its own."""
    connection = _database(os.getpid()).cursor()
    connection.execute(
        f"SET TimeZone = 'UTC'; SET enable_progress_bar = false; SET threads = {resources.get().cores}"
    )
    return connection


@contextmanager
def on_disk(content: Iterable[bytes]) -> Iterator[str]:
    """A private copy for DuckDB, which would take the user's own path for a pattern or an address."""
    with tempfile.TemporaryDirectory(prefix="lsqlab-") as folder:
        with (path := Path(folder, "table")).open("wb") as file:
            file.writelines(content)
        yield literal(str(path))
