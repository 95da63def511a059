"""The remedy for each failed check: the flag that applies it, and what it would change."""

import re
import shlex
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import has_distinct
from lsqlab.config.keys import Settings
from lsqlab.errors import FitError
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.model import or_nan
from lsqlab.estimators.ols import Ols
from lsqlab.experiments.fit_coefficients import in_a_sentence
from lsqlab.experiments.fit_tests import parametric
from lsqlab.experiments.parts import is_one_number
from lsqlab.experiments.spline_series import command_with_ar1, in_a_formula
from lsqlab.inference.checks.evidence import Check, Evidence
from lsqlab.inference.intervals import critical_value
from lsqlab.linalg.series import series_of
from lsqlab.render.cells import formatted

_QUICK_SMOOTHS = 60  # columns, past which finding every λ for every ρ takes seconds
_A_PATTERN = 4  # further outliers, from which they are hardly mistakes
_HIGH_LEVERAGE = 0.2  # losing a row with less widens no interval by more than 12%, for the same noise
_SUGGESTED_DF = 4  # of a regression spline: enough for most bends
_FOR_A_SPLINE = 3  # distinct x; through fewer it is a line
_NARROWS = re.compile(r"\b(b|select)\s*=")  # options of ols under which a larger --b need not add a term
_TYPED_DIGITS = 12  # a value with more was computed, and no condition on the file would match it


def said_ratio(ratio: float) -> str:
    """Two digits; or three near 1, where two would hide the change."""
    return f"{ratio:.2f}" if 0.9 < ratio < 1.1 else f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}"


class Checked(NamedTuple):
    """A fit, with all that it takes to try a remedy on it."""

    estimator: Estimator
    fit: Fit
    evidence: Evidence
    settings: Settings

    def refitted(self, **options: str | int) -> Fit | None:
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

    def under(self, key: str, value: str | int) -> str:
        """The flag that allows for something, and the interval that it changes most."""
        if key not in self.estimator.__struct_fields__ or (
            value == "hac" and not isinstance(self.estimator, Ols)
        ):
            return self._by_another_estimator(key, value)
        in_brackets = f"{key}=" in (self.settings.estimator or "").replace(" ", "")
        given = f"{key}={value} in the estimator's brackets" if in_brackets else f"--{key} {value}"
        other = self.refitted(**{key: value})
        return f"Allow for it with {given}{'' if other is None else self._change(other)}."

    def _by_another_estimator(self, key: str, value: str | int) -> str:
        flag = f"--{key} {value}"
        if self.estimator.takes == "x" and key == "errors":
            return f"To allow for it, run: {command_with_ar1(self.fit.smoother.data, self.settings)}"
        if self.estimator.takes == "x" and value != "hac":
            name = in_a_formula(self.fit.smoother.data.names[0])
            return f"Allow for it with --estimator additive {flag}, and s({name}) in --formula."
        if self._smooths:
            return f"No smoother allows for that. Use --estimator ols {flag}, and ns(x, 4) for each curve."
        return f"This estimator does not allow for that. Least squares does: --estimator ols {flag}."

    def _change(self, other: Fit) -> str:
        level, design = self.settings.level, self.evidence.design
        before, after = self.fit.model.coefficients(), other.model.coefficients()
        if before is None or after is None:
            return ""
        own = parametric(design)
        reach = after.se[own] * critical_value(level, or_nan(other.model.interval_df))
        ratios = reach / (before.se[own] * critical_value(level, or_nan(self.fit.model.interval_df)))
        known = np.flatnonzero(np.isfinite(ratios) & (ratios > 0))
        known = known if len(known) == 1 else known[known != design.constant]
        if not len(known):
            return ""
        # An interval that was too narrow matters three times as much as one that was too wide.
        change = np.log(ratios[known])
        at = int(known[np.maximum(3 * change, -change).argmax()])
        low, high = (formatted("ci_low", after.estimate[at] + way * reach[at]) for way in (-1, 1))
        return (
            f": the interval for {in_a_sentence(design.terms[at])} becomes {said_ratio(ratios[at])} times as "
            f"wide, {low} to {high}"
        )

    def remedy(self, check: Check) -> str:
        data = self.fit.smoother.data
        if check.name == "unequal_noise":
            robust = self.under("covariance", "hc3")
            if "by_weight" in check.facts:
                return (
                    f"A weight is 1/variance, and not a count of cases or a share of a population. {robust}"
                )
            if data.new is not None or self.settings.inverse:
                other = "" if data.weights is None else "other "
                return f"{robust} Prediction intervals need {other}--weights that say how it varies."
            return robust
        if check.name == "autocorrelation":
            return self._for_autocorrelation(check)
        if check.name == "outlier":
            return f"{self._without_the_outlier(check)} {self._for_an_outlier(check)}"
        shape = self._shape(check)
        return f"A better shape would move the fit, and narrow its prediction intervals: try {shape}."

    @property
    def _smooths(self) -> bool:
        return self.estimator.takes == "x" or bool(self.evidence.design.smooths)

    @property
    def _is_ordinary(self) -> bool:
        """Whether the fit is least squares, with nothing allowed for that another estimator would drop."""
        allowance = self.evidence.allowance
        return self.evidence.plain is not None and allowance.rho is None and not allowance.unequal

    def _for_autocorrelation(self, check: Check) -> str:
        if "across_clusters" in check.facts:
            return (
                "They are in different clusters, so the intervals do not allow for that. Give a --cluster "
                "that keeps them together, such as the subject or a stretch of time."
            )
        if "in_file" in check.facts:
            return self._for_the_files_order()
        if "usual_lags" in check.facts:
            return f"HAC has too few lags for that. {self.under('lags', check.facts['usual_lags'])}"
        if self.evidence.allowance.rho is not None:
            return f"That is left after AR(1) errors. {self.under('covariance', 'hac')}"
        has_ties = not series_of(self.fit.smoother.data).gaps.all()
        return self.under("covariance", "hac") if has_ties else self.under("errors", "ar1")

    def _for_the_files_order(self) -> str:
        allowance, name = self.evidence.allowance, self.fit.smoother.data.names[0]
        order = f"Name the column that orders the rows with --time, or else {name} is taken for it."
        if allowance.rho is not None or allowance.correlated:
            return order
        if self.estimator.takes == "x":
            flags = f"--estimator additive --errors ar1, and s({in_a_formula(name)}) in --formula"
        else:
            flags = (
                f"{'' if 'errors' in self.estimator.__struct_fields__ else '--estimator ols '}--errors ar1"
            )
        return f"The intervals may be far too narrow. {order} Then allow for it with {flags}."

    def _without_the_outlier(self, check: Check) -> str:
        if not np.isfinite(check.statistic):
            return "Without it the fit is exact."
        df = self.evidence.noise_df
        ratio = said_ratio(np.sqrt(df / (df - 1 + check.statistic**2)))
        points, at = self.evidence.points, check.facts["at"]
        if "leverage" in points and points["leverage"][at] > _HIGH_LEVERAGE:
            return (
                f"It draws the fit to itself, with leverage {points['leverage'][at]:.2g}. Without it the "
                f"residual sd is about {ratio} times as large."
            )
        if self.evidence.allowance.unequal or self.fit.model.interval_df is None:
            return f"Without it the residual sd is about {ratio} times as large."
        return f"Without it the residual sd, and so each interval, is about {ratio} times as large."

    def _for_an_outlier(self, check: Check) -> str:
        if check.facts["others"] >= _A_PATTERN:
            cure = "another scale for y, or --estimator huber" if self._is_ordinary else "another scale for y"
            return f"So many suggest skewed or heavy-tailed noise: try {cure}."
        if not self.settings.data:
            return "Discount it with --estimator huber." if self._is_ordinary else ""
        leave = f"leave it out with {self._where_not(check.facts['at'])}"
        if self._is_ordinary:
            return f"Correct it, {leave}, or discount it with --estimator huber."
        return f"Correct it, or {leave}."

    def _where_not(self, at: int) -> str:
        """The flag that drops just this row, if its y or one of its inputs tells it from the others."""
        data = self.fit.smoother.data
        columns = {data.y_name: data.y}
        if data.schema.columns:
            columns |= {v.name: x for v, x in zip(data.schema.variables, data.inputs) if v.kind == "number"}
        for name, values in columns.items():
            value, computed = f"{values[at]:.{_TYPED_DIGITS}g}", re.search(r"[-+*/^(`]", name)
            if (
                not computed
                and not self.settings.where
                and np.flatnonzero(values == float(value)).tolist() == [at]
            ):
                return f"--where {shlex.quote(f'{in_a_formula(name)} != {value}')}"
        return "--where"

    def _shape(self, check: Check) -> str:
        settings, data, at = self.settings, self.fit.smoother.data, check.facts.get("input")
        if self.estimator.takes == "x":
            return "a greater --df"
        if not self.evidence.in_terms:
            return "a more flexible fit"
        if check.facts.get("lacks_constant"):
            return "a constant term"
        if is_one_number(data) and not settings.formula and not settings.terms:
            narrows = self.evidence.plain is not None and _NARROWS.search(settings.estimator or "")
            larger = "keeping more terms" if narrows else f"--b {self.evidence.design.size + 1}"
            can_smooth = self._is_ordinary and has_distinct(data.x, _FOR_A_SPLINE)
            return f"{larger} or --estimator spline" if can_smooth else larger
        if at is not None and (formula := self._with_a_curve(at)):
            return f"--formula {shlex.quote(formula)}"
        if self._smooths:
            return "more knots, interactions, or another scale for the response"
        if at is None:
            return "interactions in --formula, or another scale for the response"
        return f"a freer curve in {data.names[at]}, or interactions, in --formula"

    def _with_a_curve(self, at: int) -> str | None:
        """The formula with a curve in place of an input; or a factor, if it has too few values for one."""
        data = self.fit.smoother.data
        name = in_a_formula(data.names[at])
        curve = f"s({name})" if self._smooths else f"ns({name}, {_SUGGESTED_DF})"
        if not has_distinct(data.inputs[at], _SUGGESTED_DF + 2):
            curve = f"factor({name})"
        formula = self.settings.formula or ""
        is_crossed = re.search(rf"[*:]\s*{re.escape(name)}|{re.escape(name)}\s*[*:]", formula)
        return None if self._smooths and is_crossed else _with_term(formula, name, curve)


def _with_term(formula: str, name: str, term: str) -> str | None:
    """The formula with a term in place of a column. None if a function takes that column."""
    response, _, terms = formula.partition("~")
    parts = re.split(r"(\s*[+*:]\s*)", terms.strip())
    depths = accumulate(part.count("(") - part.count(")") for part in parts)
    outside = [part == name and not depth for part, depth in zip(parts, depths)]
    mentions = re.findall(rf"(?<![\w.]){re.escape(name)}(?![\w.])", terms)
    if not any(outside) or sum(outside) != len(mentions):
        return None
    return f"{response.strip()} ~ {''.join(term if own else part for part, own in zip(parts, outside))}"
