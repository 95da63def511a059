"""The tests of a fit beyond single coefficients: its effects, a smaller model, and the user's hypotheses."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.design import has_smooths
from lsqlab.design.against import smaller_design
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError, listing, quoted
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.model import LinearModel, or_nan
from lsqlab.experiments.parts import Part
from lsqlab.inference.hypotheses import read_hypotheses
from lsqlab.inference.influence import distinct_names
from lsqlab.inference.intervals import coefficient_tests
from lsqlab.inference.nesting import Refits, beyond
from lsqlab.inference.wald import Estimated, Test, jointly, type_two
from lsqlab.notes import Routine
from lsqlab.record import View
from lsqlab.render.cells import formatted

_NOTHING = Part({}, [], [])
_MOST_COVARIANCES = 500  # terms; their matrix is 5 MB of a saved run
_CANCELLED = 1e-9  # what rounding may leave of a sum of terms that should cancel


def estimated_by(fit: Fit) -> Estimated | None:
    """None for a model whose coefficients have no covariance."""
    if not isinstance(model := fit.model, LinearModel):
        return None
    to_working = model.span.inverse if model.directions is None else model.directions.T
    df, most = or_nan(model.interval_df), fit.summary.get("clusters", np.inf) - 1
    return Estimated(model.span, to_working, model.coordinates, model.covariance, df, most)


def parametric(design: Design) -> Array:
    """The positions of the terms that belong to no smooth."""
    return np.delete(np.arange(design.size), [term for smooth in design.smooths for term in smooth.terms])


def said_p(p: float) -> str:
    shown = formatted("p", p)
    return f"p {shown}" if shown.startswith("<") else f"p = {shown}"


class Tested(NamedTuple):
    fit: Fit
    design: Design | None
    settings: Settings
    wald: bool  # whether the tests rest on more than the sums of squares

    @property
    def kind(self) -> str:
        return "Wald's F" if self.wald else "F"

    def _said(self, test: Test) -> str:
        df = or_nan(self.fit.model.interval_df)
        return f"{self.kind} = {test.f:.5g} on {test.df} and {df:.7g} df, {said_p(test.p)}"

    def _lost_without(self, estimated: Estimated) -> Callable[[Sequence[int]], Array]:
        model = self.fit.model
        if isinstance(model, LinearModel) and model.span.design.is_separated and not _is_penalised(model):
            return Refits(model.span, self.fit.smoother.data).lost_without
        return estimated.lost_without

    def anova(self) -> Part:
        if (estimated := estimated_by(self.fit)) is None or not estimated.df > 0:
            return _NOTHING
        design = estimated.span.design
        smooth = {each.effect for each in design.smooths}
        if not (effects := [effect for at, effect in enumerate(design.effects) if at not in smooth]):
            return _NOTHING
        table = type_two(estimated, effects, self._lost_without(estimated))
        crossed = [effect for effect in effects if len(effect.variables) > 1]
        nested = any(one.variables < other.variables for other in crossed for one in effects)
        # Otherwise it only repeats the t tests, or the F of the whole model.
        adds = (len(effects) > 1 or bool(smooth)) and (nested or table["df"].max() > 1)
        caption = "Each effect is tested after all that do not contain it." if nested else ""
        if len(empty := table["term"][table["df"] == 0]):
            caption += f" The other terms leave nothing to test of {listing(empty, 6)}."
        title = "Analysis of variance, type II" + (", by Wald tests" if self.wald else "")
        return Part(
            {"anova": table}, [View(title, "anova", list(table), caption.strip(), extra=not adds)], []
        )

    def against(self) -> Part:
        text, model = self.settings.against, self.fit.model
        if text is None:
            return _NOTHING
        if has_smooths(text):
            raise LsqlabError(
                "against cannot hold s(). Each smooth has its own test, in the table `smooths`."
            )
        estimated = estimated_by(self.fit)
        if estimated is None or not isinstance(model, LinearModel) or _is_penalised(model):
            why = "There is no test of `against`: that needs a fit with standard errors and no penalty."
            if self.design is not None and self.design.smooths:
                why += " To test a smooth against a straight line, write x + s(x), and see `smooths`."
            return Part({}, [], [why], {"against_f": np.nan, "against_p": np.nan})
        smaller = smaller_design(text, self.settings, self.fit.smoother.data)
        directions = beyond(model.span, smaller, self.fit.smoother.data, quoted(text))
        whole = model.coordinates + model.offset * model.span.triangle[:, 0]
        # The offset may be huge, so it stays out of a test that the constant has no part in.
        test = estimated.test(directions, None if smaller.constant is not None else directions @ whole)
        caption = "there is no test, as the fit is exact or its covariance does not determine one"
        if np.isfinite(test.p):
            verdict = "fits better" if test.p < 1 - self.settings.level else "is not shown to fit better"
            caption = f"{self._said(test)}. At level {self.settings.level:g}, the larger model {verdict}"
        summary = {"against_f": test.f, "against_df": test.df, "against_p": test.p}
        return Part({}, [View("", None, [], f"Against {text}: {caption}.", name="against")], [], summary)

    def hypotheses(self) -> Part:
        if not self.settings.hypotheses:
            return _NOTHING
        model, found = self.fit.model, self.fit.model.coefficients()
        if self.design is None or found is None or not len(own := parametric(self.design)):
            raise LsqlabError("hypotheses are about coefficients, and this fit has none. Use ols.")
        listed = read_hypotheses(self.settings.hypotheses, [self.design.terms[at] for at in own])
        weights, texts = np.array([each.weights for each in listed]), np.array([each.text for each in listed])
        values = weights @ found.estimate[own] + [each.shift for each in listed]
        se, joint = np.full(len(listed), np.nan), _NOTHING
        caption = "The estimate is the left side less the right."
        if isinstance(model, LinearModel):
            loads, determined = weights @ _loadings(model)[own], _determined(model, weights, own)
            values = np.where(determined, values, np.nan)
            se = np.where(determined, model.covariance.standard_errors(loads.T), np.nan)
            if not determined.all():
                caption += f" The terms are dependent, so the data cannot test {listing(texts[~determined])}."
            if len(listed) > 1:
                joint = self._joint(loads, values)
        table = {"hypothesis": texts} | coefficient_tests(
            values, se, or_nan(model.interval_df), self.settings.level
        )
        view = View("Hypotheses", "hypotheses", list(table), " ".join([caption, *joint.notes]), spare=["t"])
        return Part({"hypotheses": table}, [view], [], joint.summary)

    def _joint(self, loads: Array, values: Array) -> Part:
        estimated, test = estimated_by(self.fit), Test(len(values), np.nan, np.nan)
        if estimated is not None and np.isfinite(values).all():
            test = jointly(estimated, loads, values)
        said = self._said(test) if np.isfinite(test.p) else "no test is possible"
        summary = {"hypotheses_f": test.f, "hypotheses_df": test.df, "hypotheses_p": test.p}
        return Part({}, [], [f"All together: {said}."], summary)

    def covariance(self) -> Part:
        model = self.fit.model
        if (
            not isinstance(model, LinearModel)
            or self.design is None
            or not len(own := parametric(self.design))
        ):
            return _NOTHING
        if len(own) > _MOST_COVARIANCES and "covariance" not in (self.settings.tables or ()):
            why = f"With over {_MOST_COVARIANCES} terms, `covariance` is made only if `tables` names it."
            return Part({}, [], [Routine(why)])
        loads, unknown = _loadings(model)[own].T, np.isnan(model.coefficients().se[own])
        matrix = loads.T @ model.covariance.times(loads)
        matrix = np.where(unknown | unknown[:, None], np.nan, (matrix + matrix.T) / 2)
        terms = [self.design.terms[at] for at in own]
        table = {"term": np.array(terms)} | dict(
            zip((f"cov_{term}" for term in distinct_names(terms)), matrix)
        )
        view = View("Covariance of the coefficients", "covariance", list(table), extra=True)
        return Part({"covariance": table}, [view], [])


def _is_penalised(model: LinearModel) -> bool:
    return model.directions is not None or bool(model.span.design.smooths)


def _loadings(model: LinearModel) -> Array:
    """From the coordinates to the terms' coefficients: (b, k)."""
    return model.span.to_terms if model.loadings is None else model.loadings


def _determined(model: LinearModel, weights: Array, terms: Array) -> Array:
    """Whether the data determine each combination of these terms. A penalty determines them all."""
    span = model.span
    if model.loadings is not None or not len(span.dropped):
        return np.ones(len(weights), bool)
    conditions = weights @ span.design.to_user[terms]
    kept, dropped = conditions[:, span.kept], conditions[:, span.dropped]
    size = np.abs(weights) @ np.abs(span.design.to_user[terms])
    slack = _CANCELLED * (size[:, span.dropped] + size[:, span.kept] @ np.abs(span.aliases))
    return np.asarray(np.all(np.abs(dropped - kept @ span.aliases) <= slack, axis=1))
