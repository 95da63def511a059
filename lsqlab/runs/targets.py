"""Refusing, before any work, an output that would be refused after it."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lsqlab.errors import LsqlabError
from lsqlab.files import Inputs, local_path, writing
from lsqlab.render.picture import picture_format
from lsqlab.runs import store

_START = 256  # bytes, which show what a file is


def check_targets(
    inputs: Iterable[str | Path],
    *,
    config: Mapping[str, Any] | None = None,
    run: Path | None = None,
    plot: Path | None = None,
    export: Path | None = None,
    page: Path | None = None,
) -> None:
    """`run`, `plot`, `export` and `page` are the outputs. `inputs` and `config` name the inputs."""
    if plot is not None:
        picture_format(plot)
    settings = dict(config or {})
    read = Inputs([*inputs, *store.input_files(settings)], store.reads_standard_input(settings))
    files = [path for path in (page, run, plot) if path is not None]
    for path in files:
        read.protect(path)
        with writing(path):
            if local_path(path).is_dir():
                raise LsqlabError(f"{path} is a folder. Give a file name.")
        _require_folder(path.parent)
    if run is not None:
        store.require_replaceable(run)
    if page is not None:
        _require_page(page)
    if export is not None:
        _require_folder(export)
    _require_distinct(files, export)


def _require_page(path: Path) -> None:
    """A report replaces only HTML, or an empty file. The run may not know all its inputs."""
    with writing(path):
        if (target := local_path(path)).is_file():
            with target.open("rb") as file:
                start = file.read(_START)
            if not re.match(rb"\W*(<!doctype html|<html)|\Z", start, re.IGNORECASE):
                raise LsqlabError(f"{path} exists, and is not a web page. Choose another name, or delete it.")


def _require_folder(folder: Path) -> None:
    full = local_path(folder)
    with writing(folder):
        nearest = next(each for each in (full, *full.parents) if each.exists())
    if not nearest.is_dir():
        raise LsqlabError(f"{nearest} is a file, so nothing can be written inside it. Choose another path.")


def _require_distinct(files: list[Path], export: Path | None) -> None:
    places = [_place(path) for path in files]
    for path, place in zip(files, places):
        is_exported = export is not None and place.parent == _place(export) and place.suffix == ".csv"
        if places.count(place) > 1 or is_exported:
            raise LsqlabError(
                f"{path} could be replaced by another output of this command. Choose another name."
            )


def _place(path: Path) -> Path:
    return Path(os.path.realpath(local_path(path)))
