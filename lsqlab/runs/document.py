"""The saved-run format: a Record as strict JSON, and back."""

import codecs
import math
import re
from dataclasses import replace
from typing import Any, BinaryIO, TypeVar

import msgspec
import numpy as np

from lsqlab.arrays import Array
from lsqlab.errors import LsqlabError
from lsqlab.record import Record, View
from lsqlab.runs.releases import release

FORMAT = 2
_FIRST_RELEASE = (0, 1, 0)  # which wrote format 1
_NO_MODEL = b"null"
_OPENING = re.compile(rb'\{\n  "format": \d+,\n  "experiment": "\w*",\n  "config": \{')
Parsed = TypeVar("Parsed")
Value = bool | int | float | str | None


class Heading(msgspec.Struct, kw_only=True):
    format: int
    experiment: str = ""
    provenance: dict[str, Any] = {}


class Document(Heading):
    config: dict[str, Any]
    summary: dict[str, Value]
    tables: dict[str, dict[str, list[Value]]]
    notes: list[str] = []
    views: list[View] = []
    routine: dict[str, str] = {}
    model: msgspec.Raw = msgspec.Raw(_NO_MODEL)  # parsed only to predict


def _with_model_as_json(result: Record) -> Record:
    if result.model is None or isinstance(result.model, msgspec.Raw):
        return result
    content, notes = result.model.as_saved()
    return replace(result, model=content and msgspec.Raw(content), notes=[*result.notes, *notes])


def encode(result: Record) -> bytes:
    """All of the result, with a line to each column. NaN becomes null."""
    result = _with_model_as_json(result)

    def nested(members: dict[str, bytes], depth: int) -> bytes:
        indent = b"\n" + b"  " * depth
        lines = b",".join(
            indent + b"  " + msgspec.json.encode(key) + b": " + text for key, text in members.items()
        )
        return b"{" + lines + indent + b"}"

    def flat(values: dict[str, Any], depth: int = 1) -> bytes:
        return nested({key: msgspec.json.encode(value) for key, value in values.items()}, depth)

    tables = {
        name: flat({key: column.tolist() for key, column in table.items()}, 2)
        for name, table in result.tables.items()
    }
    is_first_format = release(result) == _FIRST_RELEASE
    members = {
        "format": b"%d" % (1 if is_first_format else FORMAT),
        "experiment": msgspec.json.encode(result.experiment),
        "config": flat(result.config),
        "summary": flat(result.summary),
        "tables": nested(tables, 1),
        "notes": msgspec.json.encode(result.notes),
        "views": msgspec.json.encode(result.views),
        "provenance": flat(result.provenance),
    }
    if not is_first_format:
        members |= {"routine": msgspec.json.encode(result.routine), "model": bytes(result.model or _NO_MODEL)}
    return nested(members, 0) + b"\n"


def _parsed(content: bytes, kind: type[Parsed], where: str) -> Parsed:
    try:
        return msgspec.json.decode(content.removeprefix(codecs.BOM_UTF8), type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise LsqlabError(
            f"{where}: not a saved run ({error}). Give a JSON file that lsqlab wrote."
        ) from None


def is_run(file: BinaryIO) -> bool:
    """Whether a file is a saved run: as we write one, even if cut short, or reformatted since."""
    start = file.read(200)
    if _OPENING.match(start):
        return True
    if not start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
        return False
    try:
        members = _parsed(start + file.read(), dict[str, msgspec.Raw], "")
    except LsqlabError:
        return False
    return members.keys() >= {"format", "experiment", "config", "summary", "tables"}


def decode_heading(content: bytes, where: str) -> Heading:
    heading = _parsed(content, Heading, where)
    if not 1 <= heading.format <= FORMAT:
        raise LsqlabError(
            f"{where}: saved in format {heading.format}, but this lsqlab reads formats 1 to {FORMAT}. "
            "Upgrade lsqlab."
        )
    return heading


def decode(content: bytes, where: str) -> Record:
    decode_heading(content, where)
    document = _parsed(content, Document, where)
    tables = {
        name: {key: _column(values) for key, values in table.items()}
        for name, table in document.tables.items()
    }
    summary = {key: math.nan if value is None else value for key, value in document.summary.items()}
    return Record(
        summary,
        tables,
        document.views,
        document.notes,
        document.config,
        document.experiment,
        document.provenance,
        document.routine,
        None if bytes(document.model) == _NO_MODEL else document.model.copy(),
    )


def _column(values: list[Value]) -> Array:
    column = np.array(values)
    if column.dtype.kind != "O":
        return column
    return np.array(values, str if any(isinstance(value, str) for value in values) else float)
