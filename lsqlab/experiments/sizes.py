"""The sizes b that a growing model passes through, and those of them that are reported."""

import numpy as np

from lsqlab import design
from lsqlab.arrays import Array
from lsqlab.config.keys import USUAL_MAX_B, Settings
from lsqlab.data.dataset import Dataset
from lsqlab.errors import LsqlabError, listing

NEARLY_ALL = 0.8  # terms per point; near 1, AIC and BIC fall without bound whatever the data


def largest_size(settings: Settings, data: Dataset) -> int:
    """`max_b`, whose default shrinks to what the data allow. Given, it may pass n."""
    listed = design.listed_terms(settings, data)
    if settings.max_b is not None:
        if listed and settings.max_b > listed:
            raise design.too_many("max_b", settings.max_b, listed)
        return settings.max_b
    if listed:
        return min(listed, data.n)
    wanted = max(USUAL_MAX_B, *(settings.sizes or [0]))
    if len(set(data.x[: 4 * wanted].tolist())) >= wanted:  # this spares sorting all of x
        return wanted
    return min(wanted, len(np.unique(data.x)))


def path_sizes(settings: Settings, data: Dataset) -> Array:
    """Every b up to `max_b` at which the terms, in their order, split no factor."""
    most = largest_size(settings, data)
    if not len(found := design.sizes(settings, data, most)):
        first = design.sizes(settings, data)[0]
        raise LsqlabError(
            f"max_b is {most}, but the first {first} columns enter together. Give {first} or more."
        )
    return found


def reported(settings: Settings, sizes: Array) -> tuple[Array, list[str]]:
    """Which of the sizes `sizes` shows, and notes on any that it asks for in vain."""
    possible, largest = set(sizes.tolist()), int(sizes.max())
    wanted = set(settings.sizes or possible)
    beyond = sorted(size for size in wanted if size > largest)
    between = sorted(wanted - possible - set(beyond))
    if not wanted & possible:
        if between:
            raise LsqlabError(
                f"sizes is {listing(sorted(wanted))}, but some columns enter together, so no model has such "
                f"a size. Choose from: {listing(sizes.tolist())}."
            )
        raise LsqlabError(
            f"sizes is {listing(beyond)}, but max_b is {largest}. Give sizes from 1 to {largest}."
        )
    notes = [f"Left out of sizes, as past max_b = {largest}: {listing(beyond)}."] if beyond else []
    if between:
        notes.append(f"Left out of sizes, as some columns enter together: {listing(between)}.")
    return np.isin(sizes, list(wanted)), notes
