"""The model of each size that `sweep` compares: the leading terms, or those that a search finds."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design, is_nested, listed_terms
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError
from lsqlab.experiments.sizes import largest_size, path_sizes
from lsqlab.experiments.subset_names import changes, on_margins, spelled
from lsqlab.linalg.interpolation import shortest_fits
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.nested import NestedFits, nested_fits
from lsqlab.linalg.smoother import Scores
from lsqlab.linalg.subsets.candidates import candidates_of
from lsqlab.linalg.subsets.problems import Found, predictions, problem_of
from lsqlab.linalg.subsets.validation import Validated, k_fold, leave_one_out, loocv_is_quick
from lsqlab.tables import spoken

_ROUNDING = 1e-10  # the share by which a sum of squared residuals may rise without meaning it
_ROUNDING_OF_Y = 1e-12  # likewise for each residual, as a share of the smallest model's


class Models(NamedTuple):
    """Each array has an entry for each size."""

    sizes: Array
    most: int  # the max_b that gives them
    scores: Scores
    kfold: Array
    se: Array  # of the cross-validation that chooses
    rises: Array  # whether the RSS is above that of the size before
    nested: bool
    predict: Callable[[Array], Array]  # from inputs (columns, m) to (sizes, m)
    chooser: str = "loocv"  # or kfold, if a search is too large to repeat for every row
    described: Table = {}  # noqa: RUF012 - a search's terms
    notes: tuple[str, ...] = ()
    names: Callable[[int], list[str]] = lambda row: []  # of one searched model's terms, for a sentence


def in_order(settings: Settings, data: Dataset, folds: list[Array]) -> Models:
    sizes, nested = path_sizes(settings, data), is_nested(settings, data)
    build, groups = partial(build_design, settings, data), [sizes] if nested else list(sizes[:, None])
    families = [nested_fits(build(int(group[-1])), data, group, folds) for group in groups]

    def joined(field: Callable[[NestedFits], Array]) -> Array:
        return np.concatenate([field(fits) for fits in families])

    def predict(inputs: Array) -> Array:
        return np.concatenate(
            [_shortest(fits, group, build, inputs) for fits, group in zip(families, groups)]
        )

    ranks = joined(lambda fits: fits.scores.df)
    rss, press = joined(lambda fits: fits.scores.rss), joined(lambda fits: fits.scores.press)
    return Models(
        sizes,
        int(sizes[-1]),
        Scores(data, rss, press, ranks, data.n - ranks),
        joined(lambda fits: fits.kfold),
        joined(lambda fits: fits.loocv_se),
        _rises(joined(lambda fits: fits.measured_rss), families[-1].fit.exact_below),
        nested,
        predict,
    )


def _shortest(fits: NestedFits, sizes: Array, build: Callable[[int], Design], inputs: Array) -> Array:
    """The predictions, which are the minimum-norm fit's wherever the data do not determine them."""
    values, excess = fits.predict(inputs), fits.fit.span.excess(inputs)
    if excess is not None and (open_ := sizes > excess.any(axis=1).argmax()).any():
        values[open_] = shortest_fits(fits.fit.span.design, build, fits.fit.data, sizes[open_], inputs)
    return values


def by_search(settings: Settings, data: Dataset, folds: list[Array]) -> Models:
    if (most := largest_size(settings, data)) > data.n:
        raise LsqlabError(
            f"max_b is {most}, but any {data.n} independent terms fit the {data.n} points exactly, so a "
            f"search has nothing to choose by. Give {data.n} or fewer, or use search nested."
        )
    design = build_design(replace(settings, b=listed_terms(settings, data) or most), data)
    candidates, fit = candidates_of(design, settings.search, most), least_squares(design, data)
    found = Found(candidates, problem_of(fit, planned=1 + len(folds)))
    unknown = Validated(*np.full((2, *found.rss.shape), np.nan))
    by_folds = k_fold(found, folds) if len(folds) > 1 else unknown
    by_rows = by_folds if len(folds) == data.n else leave_one_out(found) if loocv_is_quick(found) else unknown
    reached = found.members[0].sum(axis=1) == candidates.sizes  # a forward step may add several columns
    members, rss, ranks = (each[0, reached] for each in (found.members, found.rss, found.ranks))
    skipped = by_rows is unknown and by_folds is not unknown
    return Models(
        candidates.sizes[reached],
        most,
        Scores(data, rss, by_rows.score[0, reached] * data.total_weight, ranks, data.n - ranks),
        by_folds.score[0, reached],
        (by_folds if skipped else by_rows).se[0, reached],
        _rises(rss, fit.exact_below),
        bool(np.all(members[1:] >= members[:-1])),
        lambda inputs: predictions(found, fit.span, inputs)[reached],
        "kfold" if skipped else "loocv",
        {"terms": spelled(design, members), "change": changes(design, members)},
        tuple(on_margins(design, members)),
        lambda row: [spoken(design.terms[j]) for j in np.flatnonzero(members[row])],
    )


def _rises(rss: Array, exact_below: float) -> Array:
    rounding = _ROUNDING * rss[:-1] + _ROUNDING_OF_Y * np.sqrt(rss[:-1]) * np.sqrt(rss[0]) + exact_below
    return np.concatenate([[False], np.diff(rss) > rounding])
