"""The lasso, by scikit-learn: the minimiser of RSS/(2·Σw) + λ·‖β‖₁ over every term but the constant."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from msgspec import Meta

from lsqlab.arrays import Array, triangular
from lsqlab.config.keys import DEFAULTS, Listed
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import FitError, listing
from lsqlab.estimators.adapter import Scaled, scaled_features, scikit_learn, with_constant, without_constant
from lsqlab.estimators.answers import Steps, Traced
from lsqlab.estimators.base import Estimator, traced_in_turn
from lsqlab.estimators.fit import Fit, fit_of_coefficients
from lsqlab.estimators.penalised import USUAL_STEPS
from lsqlab.estimators.stage import Stage
from lsqlab.linalg.span import lengths
from lsqlab.streams import USUAL_FOLDS, random_folds

Positive = Annotated[float, Meta(gt=0, le=1e300)]
_CANDIDATES = 50  # λ tried by cross-validation; neighbours differ by 15%
_SMALLEST = 1e-3  # of the λ that keeps no term, as in scikit-learn
_TIGHT = 1e-9  # the duality gap of a fit that is reported; scikit-learn's 1e-4 can leave one right digit
_LOOSE = 1e-4  # that of a fit that only ranks the λ
_PRECISE = 100 * _LOOSE  # of y's variance: a smaller error is ranked again, tightly and with smaller λ
_MAX_SWEEPS, _FEW_SWEEPS = 10**6, 10**4  # the latter for that second ranking, which may be given up
_DUST = 1e-13  # of y's length: a term that adds less to the fit holds only rounding
_DEPENDENT = 1e-10  # a combination of unit columns this short is zero; no fit settles on one nearly so short
_TIED = 1e-6  # well above the rounding of a pull or a tie, and below any difference by chance


class _Quiet:
    """Holds back scikit-learn's warning of a fit that did not settle, which we report ourselves.

    Warning filters belong to the whole process, so the first thread in sets ours, and the last out lifts it.
    """

    def __init__(self) -> None:
        self.lock, self.filters, self.holders = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        category = scikit_learn("exceptions").ConvergenceWarning
        with self.lock:
            if not self.holders:
                self.filters.enter_context(warnings.catch_warnings(action="ignore", category=category))
            self.holders += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.holders -= 1
            if not self.holders:
                self.filters.close()


_QUIET = _Quiet()


class _Problem(NamedTuple):
    """The lasso without a constant or weights: scaled features and centred y, both times √(w/mean w)."""

    features: Scaled
    offset: float
    rows: Array
    y: Array

    @property
    def largest_penalty(self) -> float:
        """The least λ that keeps no term."""
        return float(np.abs(self.y @ self.rows).max(initial=0.0) / len(self.y)) or 1.0

    def slopes(self, penalties: Array, tolerance: float, sweeps: int) -> Array:
        """Of the scaled features, for falling λ: (L, features)."""
        features, y = self.rows, self.y
        if not features.shape[1] or not y.any():
            return np.zeros((len(penalties), features.shape[1]))
        with _QUIET:
            found = scikit_learn("linear_model").lasso_path(
                features, y, alphas=penalties, tol=tolerance, max_iter=sweeps, return_n_iter=True
            )
        if max(found[3]) >= sweeps:
            raise FitError("The lasso did not settle: its terms are nearly dependent. Give a larger penalty.")
        # A term that repeats a kept one is left with what rounding makes of their difference.
        shares = np.abs(found[1].T) * lengths(features.T)
        return np.where(shares > _DUST * lengths(y), found[1].T, 0.0)

    def coefficients(self, penalties: Array, tolerance: float, sweeps: int = _MAX_SWEEPS) -> Array:
        """In the user's units: (L, b)."""
        slopes = self.slopes(penalties, tolerance, sweeps) / self.features.scales
        return with_constant(self.features.design, self.offset - slopes @ self.features.centres, slopes)

    def ties(self, among: Array) -> Array:
        """The combinations of some features that are zero on the data, as orthonormal rows."""
        ties = np.zeros((0, len(among)))
        if np.count_nonzero(among) > 1:
            columns = self.rows[:, among]
            _, sizes, turn = np.linalg.svd(triangular(columns / lengths(columns.T)))
            ties = turn[np.count_nonzero(sizes > _DEPENDENT) :] @ np.eye(len(among))[among]
        return ties

    def df(self, estimates: Array) -> int:
        """The rank of the kept terms, which is the same for every minimiser. Tibshirani and Taylor (2012)."""
        kept = without_constant(self.features.design, estimates) != 0
        return int(np.count_nonzero(estimates)) - len(self.ties(kept))

    def notes(self, estimates: Array) -> tuple[str, ...]:
        """A term can stand in for the kept ones only if the residuals pull on it as hard as on them."""
        design = self.features.design
        slopes = without_constant(design, estimates) * self.features.scales
        pulls = np.abs((self.y - self.rows @ slopes) @ self.rows)
        ties = self.ties(pulls >= (1 - _TIED) * pulls.min(where=slopes != 0, initial=np.inf))
        if not len(ties):
            return ()
        names = without_constant(design, np.array(design.terms))[lengths(ties.T) > _TIED]
        return (
            f"These are linearly dependent, so which of them the lasso keeps may be arbitrary: "
            f"{listing(names)}.",
        )


class Lasso(Estimator, frozen=True, kw_only=True):
    """`penalty` is scikit-learn's alpha. With neither it nor `select`, a simulation follows the path."""

    penalty: Positive | None = None
    select: Literal["kfold", "loocv"] | None = "kfold"
    penalties: Annotated[tuple[Positive, ...], Listed] | None = None
    folds: Annotated[int, Meta(ge=2)] | None = None
    standardize: bool = True
    seed: int = DEFAULTS.seed

    title: ClassVar[str] = "Lasso"

    def __post_init__(self) -> None:
        scikit_learn("linear_model")

    @property
    def complexity(self) -> str:
        return "df"

    def idle_options(self) -> set[str]:
        if self.penalty is not None:
            return {"select", "penalties", "folds", "seed"}
        return set() if self.select == "kfold" else {"folds", "seed"}

    def fit(self, design: Design, data: Dataset) -> Fit:
        penalty = self._selected(design, data) if self.penalty is None else self.penalty
        problem = self._problem(design, data)
        (estimates,) = problem.coefficients(np.array([penalty]), _TIGHT)
        summary = {"penalty": penalty, "b": int(np.count_nonzero(estimates))}
        fit = fit_of_coefficients(design, data, estimates, problem.df(estimates), summary)
        return replace(fit, notes=problem.notes(estimates))

    def path(self, stage: Stage) -> Iterator[Steps]:
        if self.penalty is None and self.select is not None:
            yield self.one_step(stage, {})
            return
        design = stage.design
        penalties = self._tried(design, stage.data, USUAL_STEPS)
        at_test = design.matrix(stage.test.inputs)

        def along_path(data: Dataset) -> Traced:
            problem = self._problem(design, data)
            estimates = problem.coefficients(penalties, _TIGHT)
            residuals = data.weighted(data.y - estimates @ design.matrix(data.inputs))
            df = np.array([problem.df(each) for each in estimates])
            return Traced(estimates @ at_test, np.vecdot(residuals, residuals), df)

        labels = {"b": np.full(len(penalties), design.size), "penalty": penalties}
        yield traced_in_turn(stage, labels, along_path)

    def _tried(self, design: Design, data: Dataset, count: int) -> Array:
        """Falling λ."""
        if self.penalty is not None:
            return np.array([self.penalty])
        if self.penalties:
            return np.sort(self.penalties)[::-1]
        return self._problem(design, data).largest_penalty * np.geomspace(1, _SMALLEST, count)

    def _problem(self, design: Design, data: Dataset) -> _Problem:
        features = scaled_features(design, data, self.standardize)
        offset = 0.0 if design.constant is None else data.mean(data.y)
        roots = data.weighted(np.full(data.n, np.sqrt(data.n / data.total_weight)))
        # What the mean's rounding leaves of a constant y would be fitted as if it were data.
        centred = np.zeros(data.n) if design.constant is not None and not np.ptp(data.y) else data.y - offset
        return _Problem(features, offset, features.at(data.inputs) * roots[:, None], centred * roots)

    def _selected(self, design: Design, data: Dataset) -> float:
        """The λ of least cross-validated error. Each training fold is centred and scaled on its own."""
        if data.n < 2:
            raise FitError("Cross-validation needs at least 2 points. Give a penalty.")
        penalties, problem = self._tried(design, data, _CANDIDATES), self._problem(design, data)
        errors = self._errors(design, data, penalties, _LOOSE, _MAX_SWEEPS)
        best = float(penalties[errors.argmin()])
        if not errors.min() / data.total_weight < _PRECISE * np.mean(problem.y**2):
            return best
        # The fit is so close that the tolerance, or the end of the list, may have made the choice.
        if not self.penalties:
            penalties = np.r_[penalties, penalties[1:] * _SMALLEST]
        with suppress(FitError):
            errors = self._errors(design, data, penalties, _TIGHT, _FEW_SWEEPS)
            best = float(penalties[errors.argmin()])
        return best

    def _errors(
        self, design: Design, data: Dataset, penalties: Array, tolerance: float, sweeps: int
    ) -> Array:
        count = data.n if self.select == "loocv" else min(self.folds or USUAL_FOLDS, data.n)
        matrix, errors = design.matrix(data.inputs), np.zeros(len(penalties))
        for fold in random_folds(self.seed, data.n, count):
            estimates = self._problem(design, _without(data, fold)).coefficients(penalties, tolerance, sweeps)
            misses = data.weighted(data.y[fold] - estimates @ matrix[:, fold], fold)
            errors += np.vecdot(misses, misses)
        return errors


def _without(data: Dataset, rows: Array) -> Dataset:
    weights = None if data.weights is None else np.delete(data.weights, rows)
    return replace(
        data, inputs=np.delete(data.inputs, rows, axis=1), y=np.delete(data.y, rows), weights=weights
    )
