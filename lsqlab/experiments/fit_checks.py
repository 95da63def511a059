"""What the checks found, in words: each failure with its size, its remedy, and what that would change."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import FAMILIES
from lsqlab.design.design import Design
from lsqlab.errors import FitError, listing
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.model import or_nan
from lsqlab.estimators.ols import Ols
from lsqlab.experiments.fit_coefficients import in_a_sentence, ordered_by
from lsqlab.experiments.fit_tests import said_p
from lsqlab.experiments.parts import Part, is_one_number
from lsqlab.inference.checks import by_likely_cause, checks, checks_table
from lsqlab.inference.checks.evidence import Allowance, Check, Evidence
from lsqlab.inference.influence import influence
from lsqlab.inference.intervals import critical_value
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.series import series_of
from lsqlab.linalg.smoother import Smoother
from lsqlab.notes import Routine
from lsqlab.record import View
from lsqlab.render.cells import formatted

_ALL_ASSUMED = Allowance()
_A_PATTERN = 4  # further outliers, from which they are hardly mistakes


def _words(check: Check) -> str:
    return {"outlier": "outliers"}.get(check.name, check.name.replace("_", " "))


def check_least_squares(fit: LeastSquares, allowance: Allowance = _ALL_ASSUMED) -> list[Check]:
    """For an experiment that takes a file's fit, and its noise, as the truth."""
    return checks(Evidence(fit, influence(fit), fit.span.design, allowance))


def finding(check: Check, fit: Smoother, settings: Settings) -> str:
    """One sentence on what a failed check found, and how much of it."""
    data, facts, p = fit.data, check.facts, said_p(check.p)
    if check.name == "unequal_noise":
        return (
            f"The noise is unequal: the noisiest third of the rows has {_times(facts['ratio'])} times the sd "
            f"of the quietest ({p})."
        )
    if check.name == "autocorrelation":
        return (
            f"The residuals are autocorrelated: neighbours along {ordered_by(data, settings)} have "
            f"correlation {facts['correlation']:.2g} (Durbin-Watson {check.statistic:.3g}, {p})."
        )
    if check.name == "outlier":
        far = f"{abs(check.statistic):.3g} standard deviations " if np.isfinite(check.statistic) else ""
        at, others = facts["at"], f", the worst of {facts['others'] + 1:,}" if facts["others"] else ""
        return (
            f"Row {data.rows[at]} is an outlier{others}: its {data.y_name} of {data.y[at]:.6g} lies "
            f"{far}{'above' if check.statistic > 0 else 'below'} the fit to the other rows ({p})."
        )
    better = "among replicates" if facts["by"] == "replicates" else "with curved terms added"
    return (
        f"There is lack of fit: {better}, the residual sd is {_times(facts['ratio'])} times the model's "
        f"(F = {check.statistic:.3g}, {p})."
    )


def _times(ratio: float) -> str:
    """Two digits; or three near 1, where two would hide the change."""
    return f"{ratio:.2f}" if 0.9 < ratio < 1.1 else f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}"


class Checked(NamedTuple):
    """A fit, with all that it takes to try a remedy on it."""

    estimator: Estimator
    fit: Fit
    evidence: Evidence
    settings: Settings

    def refitted(self, **options: str) -> Fit | None:
        """With other options, which the estimator has. None if that fails."""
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
            f": the interval for {in_a_sentence(design.terms[at])} becomes {_times(ratios[at])} times as "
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
            f"Without it the residual sd, and so each interval, is about {_times(ratio)} times as large."
        )
        if self.evidence.allowance.unequal:
            shrinks = f"Without it the residual sd is {_times(ratio)} times as large."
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


def allowance_of(estimator: Estimator, fit: Fit) -> Allowance:
    robust = estimator.robust(fit.smoother.data) if isinstance(estimator, Ols) else None
    if robust is None:
        return Allowance(rho=fit.summary.get("rho"))
    return Allowance(robust.kind, fit.summary.get("rho"), robust.cluster)


def checked(
    estimator: Estimator, fit: Fit, design: Design | None, points: Table, settings: Settings
) -> tuple[list[View], Part]:
    """The alarms, which go before all else; and the table of checks, with a line on those that passed."""
    data = fit.smoother.data
    design = design or FAMILIES["polynomial"].build(data, 2)
    evidence = Evidence(fit.smoother, points, design, allowance_of(estimator, fit))
    found, subject = checks(evidence), Checked(estimator, fit, evidence, settings)
    alarms = {
        check.name: f"{finding(check, fit.smoother, settings)} {subject.remedy(check)}"
        for check in by_likely_cause(found)
    }
    first = [View("", None, [], f"Check failed. {text}", name=name) for name, text in alarms.items()]
    reasons = [
        f"{_words(check).capitalize()}: not checked, as {check.facts['why']}."
        for check in found
        if "why" in check.facts
    ]
    reasons += [
        f"Autocorrelation was sought among the {check.facts['rows']:,} rows of middling {data.names[0]}."
        for check in found
        if "rows" in check.facts
    ]
    views = [View("", None, [], line, name="verdict")] if (line := _verdict(found)) else []
    views.append(
        View("Checks", "checks", ["check", "statistic", "p", "verdict"], " ".join(reasons), extra=True)
    )
    return first, Part({"checks": checks_table(found)}, views, [Routine(text) for text in alarms.values()])


def _verdict(found: Sequence[Check]) -> str:
    reasons = {check.facts.get("why") for check in found}
    if len(reasons) == 1 and None not in reasons:
        return f"No check is possible: {reasons.pop()}."
    sentences = []
    for verdict, lead in (
        ("passed", "Checks passed"),
        ("allowed for", "Found, and allowed for"),
        ("not checked", "Not checked"),
    ):
        if names := [
            _words(check) for check in found if check.verdict == verdict and "moot" not in check.facts
        ]:
            sentences.append(f"{lead}: {listing(names)}.")
    return " ".join(sentences)
