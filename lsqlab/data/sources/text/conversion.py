"""Cells from a block that Arrow could split, but not parse: it has a word, or a number such as 1,234.5.

A cell is converted only if the rules could read it in no other way. The others stay text. So do the
block's last rows, which show the rules whatever was assumed here.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lsqlab.arrays import Array
from lsqlab.data.cells import Cells, mixed
from lsqlab.data.sources.arrow import from_bytes, raw
from lsqlab.data.sources.text.plan import Plan, present
from lsqlab.data.spelling import numbers

_EVIDENCE = 50  # rows


def as_numbers(columns: Mapping[int, Any], plan: Plan) -> dict[int, Cells]:
    """For Arrow arrays of bytes, in which the plan expects numbers."""
    evidence = {j: present(from_bytes(column[-_EVIDENCE:]), plan.settings) for j, column in columns.items()}
    decimal = plan.decimal or numbers.mark_agreed(evidence.values())
    return {j: _converted(column, evidence[j], decimal, plan) for j, column in columns.items()}


def _converted(column: Any, evidence: list[str], decimal: str | None, plan: Plan) -> Cells:
    if 2 * sum(map(numbers.is_number, evidence)) >= len(evidence):
        with suppress(pa.ArrowInvalid):  # if it is not UTF-8
            texts = pc.utf8_trim(column.cast(pa.string()), " ")
            is_clear = _is_clear(texts, evidence, decimal, plan)
            if is_clear.true_count:
                values = _values(texts.filter(is_clear), decimal or "point")
                others = from_bytes(column.filter(pc.invert(is_clear)))
                return replace(mixed(raw(is_clear.cast("uint8"), bool), values, others), decimal=decimal)
    return from_bytes(column)


def _is_clear(texts: Any, evidence: list[str], decimal: str | None, plan: Plan) -> Any:
    body, last = texts[:-_EVIDENCE], texts[-_EVIDENCE:]
    found = pc.match_substring_regex(body, numbers.for_arrow(decimal))
    doubts = [f"^{re.escape(marker)}$" for marker in plan.missing if numbers.is_number(marker)]
    if decimal and not plan.settings.decimal and not numbers.shows_thousands(evidence, decimal):
        doubts.append(re.escape(numbers.THOUSANDS[decimal]))
    if doubts:
        found = pc.and_not(found, pc.match_substring_regex(body, "|".join(doubts)))
    return pa.concat_arrays([found, last.is_null()])  # all false: the last rows stay text


def _values(texts: Any, decimal: str) -> Array:
    spelled = texts.buffers()[-1].to_pybytes()
    for old, new in numbers.TO_PYTHON[decimal].items():
        if old.encode() in spelled:
            texts = pc.replace_substring(texts, old, new)
    return raw(texts.cast(pa.float64()), float)
