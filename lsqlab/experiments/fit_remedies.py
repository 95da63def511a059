"""The remedy for each failed check: the flag that applies it, and what it would change."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.errors import FitError
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.model import or_nan
from lsqlab.estimators.ols import Ols
from lsqlab.experiments.fit_coefficients import in_a_sentence
from lsqlab.experiments.parts import is_one_number
from lsqlab.inference.checks.evidence import Check, Evidence
from lsqlab.inference.intervals import critical_value
from lsqlab.linalg.series import series_of
from lsqlab.render.cells import formatted

_QUICK_SMOOTHS = 60  # columns, past which finding every λ for every ρ takes seconds
_A_PATTERN = 4  # further outliers, from which they are hardly mistakes


def said_ratio(ratio: float) -> str:
    """Two digits; or three near 1, where two would hide the change."""
    return f"{ratio:.2f}" if 0.9 < ratio < 1.1 else f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}"


class Checked(NamedTuple):
    """A fit, with all that it takes to try a remedy on it."""

    estimator: Estimator
    fit: Fit
    evidence: Evidence
    settings: Settings

    def refitted(self, **options: str) -> Fit | None:
        """With other options, which the estimator has. None if that fails, or would take far longer."""
        span = getattr(self.fit.model, "span", None)
        if span is not None and span.design.smooths and span.design.size > _QUICK_SMOOTHS:
            return None
        other, plain = replace(self.estimator, **options), self.evidence.plain
        try:
            if isinstance(other, Ols) and plain is not None:
                return other.fit_from(plain)
            return other.fit(self.evidence.design, self.fit.smoother.data)
        except FitError:
            return None

    def under(self, key: str, value: str) -> str:
        """The flag that allows for something, and the interval that it changes most."""
        if key not in self.estimator.__struct_fields__:
            return f"This estimator does not allow for that; ols does, with --{key} {value}."
        in_brackets = f"{key}=" in (self.settings.estimator or "").replace(" ", "")
        given = f"{key}={value} in the estimator's brackets" if in_brackets else f"--{key} {value}"
        other = self.refitted(**{key: value})
        return f"Allow for it with {given}{'' if other is None else self._change(other)}."

    def _change(self, other: Fit) -> str:
        level, design = self.settings.level, self.evidence.design
        before, after = self.fit.model.coefficients(), other.model.coefficients()
        if before is None or after is None:
            return ""
        reach = after.se * critical_value(level, or_nan(other.model.interval_df))
        ratios = reach / (before.se * critical_value(level, or_nan(self.fit.model.interval_df)))
        known = np.flatnonzero(np.isfinite(ratios) & (ratios > 0))
        known = known if len(known) == 1 else known[known != design.constant]
        if not len(known):
            return ""
        # An interval that was too narrow matters more than one that was too wide.
        at = int(known[ratios[known].argmax() if ratios[known].max() > 1 else ratios[known].argmin()])
        low, high = (formatted("ci_low", after.estimate[at] + way * reach[at]) for way in (-1, 1))
        return (
            f": the interval for {in_a_sentence(design.terms[at])} becomes {said_ratio(ratios[at])} times as "
            f"wide, {low} to {high}"
        )

    def remedy(self, check: Check) -> str:
        data, allowance = self.fit.smoother.data, self.evidence.allowance
        if check.name == "unequal_noise":
            predicts = data.new is not None or bool(self.settings.inverse)
            weights = " Prediction intervals need --weights that say how it varies." if predicts else ""
            return self.under("covariance", "hc3") + weights
        if check.name == "autocorrelation":
            if allowance.rho is not None:
                return f"That is left after AR(1) errors. {self.under('covariance', 'hac')}"
            return (
                self.under("errors", "ar1") if series_of(data).gaps.all() else self.under("covariance", "hac")
            )
        if check.name == "outlier":
            return self._for_an_outlier(check)
        better = self._more_flexible(check, data)
        return f"A better shape would move the intervals, and narrow them about as much: try {better}."

    def _for_an_outlier(self, check: Check) -> str:
        df = self.fit.smoother.residual_df
        ratio = np.sqrt(df / (df - 1 + check.statistic**2))
        shrinks = (
            f"Without it the residual sd, and so each interval, is about {said_ratio(ratio)} times as large."
        )
        if self.evidence.allowance.unequal:
            shrinks = f"Without it the residual sd is {said_ratio(ratio)} times as large."
        if not np.isfinite(check.statistic):
            shrinks = "Without it the fit is exact."
        if check.facts["others"] >= _A_PATTERN:
            cure = "another scale for y" if self.evidence.design.smooths else "--estimator huber"
            return f"{shrinks} So many suggest skewed or heavy-tailed noise: try {cure}."
        if self.evidence.plain is None:
            return f"{shrinks} Correct it, or leave it out with --where."
        return f"{shrinks} Correct it, leave it out with --where, or discount it with --estimator huber."

    def _more_flexible(self, check: Check, data: Dataset) -> str:
        settings, at = self.settings, check.facts.get("input")
        if self.evidence.plain is None:
            return "a more flexible fit"
        if is_one_number(data) and not settings.formula and not settings.terms:
            plain = self.evidence.allowance.rho is None and not self.evidence.allowance.unequal
            return f"--b {self.evidence.design.size + 1}" + (" or --estimator spline" if plain else "")
        if at is None:
            return "interactions in --formula or another scale for the response"
        name = data.names[at] if data.names[at].isidentifier() else f"`{data.names[at]}`"
        return f"ns({name}, 4) or interactions in --formula"
