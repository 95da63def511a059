"""A fit: an estimator's answer on its training points."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.estimators.model import Model, TermsModel
from lsqlab.linalg.smoother import Points, Smoother


@dataclass(frozen=True, eq=False)
class Fit:
    smoother: Smoother  # residuals, leverages, RSS and df
    model: Model
    summary: Mapping[str, Any] = field(default_factory=dict)  # what the estimator chose, such as λ or b
    tables: Mapping[str, Table] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Residuals:
    """In place of a smoother, for a fit that is not linear in y: it has residuals, but no leverages."""

    data: Dataset
    residual: Array
    df: float = np.nan
    block_rows: int = 2**14

    @cached_property
    def rss(self) -> float:
        weighted = self.data.weighted(self.residual)
        return float(weighted @ weighted)

    @property
    def residual_df(self) -> float:
        return self.data.n - self.df

    def points(self, rows: slice) -> Points:
        unknown = np.full(len(self.residual[rows]), np.nan)
        return Points(self.residual[rows], unknown, unknown)


def fit_of_coefficients(
    design: Design,
    data: Dataset,
    estimates: Array,
    df: float = np.nan,
    summary: Mapping[str, Any] | None = None,
) -> Fit:
    """The fit of an estimator that finds a coefficient for each term, and nothing more."""
    model = TermsModel(design=design, estimates=estimates)
    return Fit(Residuals(data, data.y - model.predict(data.inputs).mean, df), model, summary or {})
