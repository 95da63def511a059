"""What the checks found, in words: each failure with its size, and one line for the rest."""

from collections.abc import Sequence

import numpy as np

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.design import FAMILIES
from lsqlab.design.design import Design
from lsqlab.errors import listing
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit, Residuals
from lsqlab.estimators.model import LinearModel
from lsqlab.experiments.fit_coefficients import ordered_by
from lsqlab.experiments.fit_remedies import Checked, said_ratio
from lsqlab.experiments.fit_tests import said_p
from lsqlab.experiments.parts import Part
from lsqlab.inference.checks import by_likely_cause, checks, checks_table
from lsqlab.inference.checks.evidence import Allowance, Check, Evidence
from lsqlab.linalg.smoother import Smoother
from lsqlab.notes import Routine
from lsqlab.record import View


def _words(check: Check) -> str:
    return {"outlier": "outliers"}.get(check.name, check.name.replace("_", " "))


def finding(check: Check, fit: Smoother, settings: Settings) -> str:
    """One sentence on what a failed check found, and how much of it."""
    data, facts, p = fit.data, check.facts, said_p(check.p)
    if "by_weight" in facts:
        return (
            "The weights do not describe the noise: once weighted, the heaviest rows have "
            f"{said_ratio(facts['by_weight'])} times the sd of the lightest ({p})."
        )
    if check.name == "unequal_noise":
        return (
            f"The noise is unequal: the noisiest third of the rows has {said_ratio(facts['ratio'])} "
            f"times the sd of the quietest ({p})."
        )
    if "followed" in facts:
        return (
            f"The noise looks autocorrelated along {ordered_by(data, settings)} "
            f"(ρ ≈ {facts['followed']:.2f}, {p}). If it is, the curve follows some of it, which hides it "
            "from the residuals, and the bands are too narrow."
        )
    if check.name == "autocorrelation":
        along = "the rows" if "in_file" in facts else ordered_by(data, settings)
        return (
            f"The residuals are autocorrelated: neighbours along {along} have "
            f"correlation {facts['correlation']:.2g} (Durbin-Watson {check.statistic:.3g}, {p})."
        )
    if check.name == "outlier":
        far = f"{abs(check.statistic):.3g} standard deviations " if np.isfinite(check.statistic) else ""
        at, others = facts["at"], f", the worst of {facts['others'] + 1:,}" if facts["others"] else ""
        line = "the fit" if isinstance(fit, Residuals) else "the fit to the other rows"
        line = line if getattr(fit, "rho", None) is None else "what its neighbours lead one to expect"
        return (
            f"Row {data.rows[at]} is an outlier{others}: its {data.y_name} of {data.y[at]:.6g} lies "
            f"{far}{'above' if check.statistic > 0 else 'below'} {line} ({p})."
        )
    better = "among replicates" if facts["by"] == "replicates" else "with curved terms added"
    return (
        f"There is lack of fit: {better}, the residual sd is {said_ratio(facts['ratio'])} times the model's "
        f"(F = {check.statistic:.3g}, {p})."
    )


def allowance_of(estimator: Estimator, fit: Fit) -> Allowance:
    robust = estimator.robust(fit.smoother.data) if hasattr(estimator, "robust") else None
    if robust is None:
        return Allowance(rho=fit.summary.get("rho"), outliers=estimator.resists_outliers)
    return Allowance(robust.kind, fit.summary.get("rho"), robust.cluster, lags=fit.summary.get("lags"))


def evidence_of(estimator: Estimator, fit: Fit, design: Design | None, points: Table) -> Evidence:
    """The design is the model's own, which may have more knots. Without any, the noise may vary along x."""
    if isinstance(fit.model, LinearModel):
        design = fit.model.span.design
    design = design or FAMILIES["polynomial"].build(fit.smoother.data, 2)
    in_terms = fit.model.coefficients() is not None
    return Evidence(fit.smoother, points, design, allowance_of(estimator, fit), in_terms)


def checked(
    estimator: Estimator, fit: Fit, design: Design | None, points: Table, settings: Settings
) -> tuple[list[View], Part]:
    """The alarms, which go before all else; and the table of checks, with a line on those that passed."""
    evidence = evidence_of(estimator, fit, design, points)
    found, subject = checks(evidence), Checked(estimator, fit, evidence, settings)
    alarms = {
        check.name: f"{finding(check, fit.smoother, settings)} {subject.remedy(check)}".strip()
        for check in by_likely_cause(found)
    }
    first = [View("", None, [], f"Check failed. {text}", name=name) for name, text in alarms.items()]
    views = [View("", None, [], line, name="verdict")] if (line := _verdict(found)) else []
    made = [at for at, check in enumerate(found) if "why" not in check.facts]  # the caption has the others
    columns = ["check", "statistic", "p", "verdict"] if made else ["check", "verdict"]
    views.append(
        View("Checks", "checks", columns, _remarks(found, fit, settings), rows=made or None, extra=True)
    )
    notes = [*map(Routine, alarms.values()), *_not_allowed_for(found[0], subject)]
    return first, Part({"checks": checks_table(found)}, views, notes)


def _not_allowed_for(unequal: Check, subject: Checked) -> list[str]:
    """A robust covariance mends the fit's own error. The noise of a new row still comes from the weights."""
    if unequal.verdict != "allowed for" or subject.fit.smoother.data.weights is None:
        return []
    return [
        f"The noise is unequal even with the weights ({said_p(unequal.p)}). The standard errors allow for "
        "that, but prediction and inverse intervals do not: they rest on the weights."
    ]


def _remarks(found: Sequence[Check], fit: Fit, settings: Settings) -> str:
    """What the table of checks cannot show."""
    remarks = []
    for check in found:
        name = _words(check).capitalize()
        if "why" in check.facts:
            remarks.append(f"{name}: not checked, as {check.facts['why']}.")
        if "among" in check.facts:
            remarks.append(f"{name} was sought among {check.facts['among']}.")
        if check.name == "outlier" and check.verdict == "allowed for":
            remarks.append(finding(check, fit.smoother, settings))
    return " ".join(remarks)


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
