"""A column of labels."""

import re
from collections.abc import Sequence

import numpy as np

from lsqlab.data.columns.reading import Column, Reading
from lsqlab.data.spelling import labels, numbers

_MOST_COMPARED = 10_000  # levels; more are ids, and comparing them would slow a large file


def as_factor(reading: Reading) -> Column:
    cells = reading.cells.as_text()
    tidied = [labels.tidy(text) for text in cells.texts]

    found = dict.fromkeys(filter(reading.is_label, tidied))
    if labels.are_booleans(truths := [text for text in found if text.lower() != "none"]):
        spelled = {labels.truth_of(text): text for text in truths}
        levels = [spelled.get(False, "false"), spelled.get(True, "true")]
        positions = {text: int(bool(labels.truth_of(text))) for text in truths}
    else:
        levels = list(found) if cells.categorical else labels.in_order(found)
        positions = {level: at for at, level in enumerate(levels)}
    values = cells.filled(np.array([positions.get(text, np.nan) for text in tidied], float))
    return Column(values, "factor", tuple(levels), _note_on_lookalikes(reading, levels))


def _note_on_lookalikes(reading: Reading, levels: Sequence[str]) -> str:
    kept = levels if reading.keep.all() else list(map(labels.tidy, reading.present))
    seen: dict[str, str] = {}
    for level in kept[:_MOST_COMPARED]:
        if (first := seen.setdefault(labels.outline(level), level)) != level and {first, level} <= {*levels}:
            return f"Column {reading.name!r} has both {first!r} and {level!r}, as two levels."
    return ""


def numbers_keep_labels(reading: Reading) -> bool:
    """Whether numbers would tell a column's labels apart, and name them, as well as their text does."""
    texts = {text for text in reading.cells.as_text().texts if text and text not in reading.absent}
    if not all(numbers.plain(text, "point") == text and not re.match(r"-?0\d", text) for text in texts):
        return False
    values = set(map(float, texts))
    return len(values) == len(texts) and all(abs(value) < 2**53 for value in values)
