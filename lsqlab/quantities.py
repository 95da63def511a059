"""The glossary. Each quantity's label, meaning, format and regression tolerance are declared here, once."""

import re
from functools import cache
from typing import NamedTuple

RELATIVE_TOLERANCE = 1e-6
FLOOR = 1e-12  # times a quantity's scale
COLUMN = "the largest in its column"
SQUARE = "that of a square, whose root has the scale of its column"


class Quantity(NamedTuple):
    label: str
    meaning: str
    form: str = ".4f"
    scale: str | float = (
        0.0  # of its rounding error, if not its own size: COLUMN, SQUARE, a column, or a number
    )
    bound: float = 0.0  # values below this are rounding, and are not compared with each other
    undefined: str = "it cannot be computed from these data in double precision"


_NO_ROOM = "a point has leverage 1, so the other points cannot predict it"
_NO_NOISE = "no residual degrees of freedom are left to estimate the noise"
_EXACT = "the fit is exact, so the likelihood has no maximum"
_NO_SE = "the value is not determined by the data (dependent terms, or leverage 1), or the fit is exact"
_NO_INFLUENCE = "a point has leverage 1, or the fit is exact without it, so there is no scale to judge it by"
_NO_REPS = "every repetition failed, or the estimator has no standard error here"
_NO_CHOICE = "the criterion is undefined throughout"


def _signed(
    label: str, meaning: str, form: str = ".4f", scale: str | float = COLUMN, undefined: str = _NO_SE
) -> Quantity:
    return Quantity(label, meaning, form, scale, undefined=undefined)


def _rounding(label: str, meaning: str) -> Quantity:
    return Quantity(label, meaning, ".1e", bound=1e-8)


QUANTITIES = {
    "n": Quantity("n", "Points used."),
    "b": Quantity(
        "b", "Basis functions or terms, the constant included.", "g", undefined="a spline has no b"
    ),
    "row": Quantity("row", "The point's number among the data rows of its source, from 1."),
    "x": _signed("x", "The first input. `x_NAME` is the input NAME.", ".6g"),
    "y": _signed("y", "The response.", "#.6g"),
    "weight": Quantity("weight", "The row's relative precision.", "#.6g"),
    "x_name": Quantity("x column", "The name of the first input."),
    "y_name": Quantity("y column", "The name of the response."),
    "x_unit": Quantity("unit of x", "For a date or time: days or seconds."),
    "x_origin": Quantity("origin of x", "The date or time at which x is 0."),
    "rows_dropped": Quantity("rows dropped", "Rows left out for a missing value."),
    "distinct_x": Quantity("distinct x", "The spline's knots."),
    "term": Quantity("term", "A column of the design."),
    "estimator": Quantity("estimator", "ols, ridge, huber or spline."),
    "rank": Quantity("rank", "Independent columns of the design; non-zero eigenvalues of a smoother."),
    "residual_df": Quantity("n − b", "n less the rank."),
    "train_mse": Quantity("training MSE", "RSS/n, where RSS is a weighted sum."),
    "noise_variance": Quantity(
        "noise variance", "RSS/(n − df); in `montecarlo`, its mean.", ".6f", undefined=_NO_NOISE
    ),
    "noise_variance_naive": Quantity("RSS/n", "The mean of RSS/n.", ".6f"),
    "loocv": Quantity(
        "LOOCV",
        "The weighted mean squared error of predicting each row without it.",
        ".6f",
        undefined=_NO_ROOM,
    ),
    "gcv": Quantity("GCV", "train_mse/(1 − df/n)².", ".6f", undefined=_NO_NOISE),
    "kfold": Quantity(
        "k-fold",
        "As `loocv`, leaving out a random fold at a time.",
        undefined="a training fold cannot determine the model",
    ),
    "aic": _signed("AIC", "As R's `AIC`.", ".2f", undefined=_EXACT),
    "bic": _signed("BIC", "As R's `BIC`.", ".2f", undefined=_EXACT),
    "test_mse": Quantity(
        "test MSE",
        "The squared error on new noisy targets, averaged over the domain.",
        scale=SQUARE,
        bound=1e-24,
    ),
    "best_b": Quantity(
        "best b",
        "The b of least LOOCV, or of least `total`. `best_b_NAME` is that of the criterion NAME.",
        "g",
        undefined=_NO_CHOICE,
    ),
    "best_df": Quantity(
        "best df",
        "The df of least `total`. `best_df_NAME` is that of the estimator NAME.",
        ".2f",
        undefined=_NO_CHOICE,
    ),
    "nested": Quantity("nested", "Whether each model contains the one before it."),
    "train_mse_never_rose": Quantity(
        "never rose", "Whether the sums of squared residuals never rose with b."
    ),
    "trace": Quantity("trace", "Of the hat or smoother matrix.", ".2f"),
    "eigenvalues_one": Quantity("eigenvalues of 1", "How many eigenvalues are 1, to rounding."),
    "eigenvalues_zero": Quantity("eigenvalues of 0", "How many eigenvalues are 0, to rounding."),
    "idempotence_error": _rounding("idempotence error", "The largest entry of S·S − S."),
    "symmetry_error": _rounding("symmetry error", "The largest entry of S − Sᵀ."),
    "smallest_eigenvalue": _rounding(
        "least eigenvalue", "Of S. Not below 0, but for rounding, if S is positive semi-definite."
    ),
    "smallest_slack": _rounding(
        "least of S − S·S", "The least eigenvalue of S − S·S. Not below 0, but for rounding, if S·S ⪯ S."
    ),
    "eigenvector_drift": _rounding(
        "eigenvector drift", "How far eigenvectors found at another λ are from being those of S."
    ),
    "condition_number": Quantity(
        "condition number",
        "Of the weighted design, in the user's units.",
        "#.4g",
        undefined="the design is singular",
    ),
    "fitted": _signed("fitted", "The fit at the point.", "#.6g"),
    "residual": _signed("residual", "y − fitted.", "#.4g"),
    "loo_residual": _signed(
        "left-out residual", "y less its prediction from the other rows.", "#.4g", undefined=_NO_ROOM
    ),
    "leverage": _signed("leverage", "The diagonal of the hat or smoother matrix."),
    "studentized": _signed(
        "studentized",
        "The residual over its standard error, with the noise estimated without the point.",
        ".3f",
        undefined=_NO_INFLUENCE,
    ),
    "cooks_distance": Quantity(
        "Cook's D",
        "How far leaving out the point moves the whole fit.",
        scale=SQUARE,
        bound=1e-24,
        undefined=_NO_INFLUENCE,
    ),
    "dffits": _signed(
        "DFFITS", "How many standard errors it moves the point's own fit.", ".3f", undefined=_NO_INFLUENCE
    ),
    "dfbetas": _signed(
        "DFBETAS",
        "`dfbetas_TERM`: how many standard errors it moves that coefficient.",
        undefined=f"the term is dependent, or {_NO_INFLUENCE}",
    ),
    "normal_quantile": _signed("normal quantile", "Where a normal sample would have this rank."),
    "estimate": _signed("estimate", "A coefficient, in the user's units.", "#.6g", "se"),
    "ols_estimate": _signed("least squares", "The coefficient at λ = 0.", "#.6g", "se"),
    "scale": Quantity(
        "scale", "What ridge divides the term by before penalising it; 0 if it is not penalised."
    ),
    "se": Quantity(
        "std error", "The standard error of a coefficient or a predicted mean.", "#.4g", undefined=_NO_SE
    ),
    "t": _signed("t", "estimate/se.", ".2f"),
    "p": Quantity("p", "The two-sided p-value of t.", "#.2g", undefined=_NO_SE),
    "ci_low": _signed("CI low", "The confidence interval's lower end.", "#.5g", "se"),
    "ci_high": _signed("CI high", "Its upper end.", "#.5g", "se"),
    "pi_low": _signed("PI low", "The prediction interval's lower end.", "#.5g", "se"),
    "pi_high": _signed("PI high", "Its upper end.", "#.5g", "se"),
    "vif": Quantity(
        "VIF", "Variance inflation: 1/(1 − R²) of the term on the others.", "#.3g", undefined=_NO_SE
    ),
    "residual_sd": Quantity("residual sd", "√(RSS/residual_df).", "#.6g", undefined=_NO_NOISE),
    "r_squared": _signed(
        "R²",
        "About the mean, or about zero if the model has no constant.",
        scale=1.0,
        undefined="y does not vary",
    ),
    "adjusted_r_squared": _signed(
        "adjusted R²",
        "R², corrected for the degrees of freedom.",
        scale=1.0,
        undefined="y does not vary, or " + _NO_NOISE,
    ),
    "f": Quantity(
        "F",
        "The test of every term but the constant.",
        "#.5g",
        undefined="there is no term to test, or no noise to test it against",
    ),
    "f_p": Quantity(
        "p of F", "Its p-value.", "#.2g", undefined="there is no term to test, or no noise to test it against"
    ),
    "predicted": _signed(
        "predicted", "The fitted mean at a new row.", "#.6g", undefined="a term is undefined there"
    ),
    "extrapolated": Quantity("extrapolated", "Whether an input lies outside its range in the data."),
    "first_derivative": _signed("f′", "The spline's slope.", "#.4g"),
    "second_derivative": _signed("f″", "The spline's curvature.", "#.4g"),
    "penalty": Quantity("λ", "The multiplier of the penalty.", "#.6g"),
    "penalty_r": Quantity("λ on R's scale", "The `lambda` of R's `smooth.spline`.", "#.6g"),
    "df": Quantity("df", "Effective degrees of freedom: the smoother's trace.", ".3f"),
    "set_by": Quantity("λ set by", "penalty, df, loocv or gcv."),
    "edge": Quantity("edge", "low or high if the criterion is least at that end of the path; else none."),
    "smoother": Quantity("smoother", "The spline, or a polynomial projection of nearly the same df."),
    "k": Quantity("k", "An eigenvalue's number."),
    "d": Quantity(
        "d",
        "An eigenvalue of the penalty matrix K.",
        "#.5g",
        undefined="x are too close together to resolve it",
    ),
    "shrinkage": Quantity(
        "shrinkage",
        "An eigenvalue of S: 1/(1 + λ·d).",
        ".6f",
        undefined="x are too close together to resolve it",
    ),
    "vector": _signed("eigenvector", "`vector_K`: the K-th eigenvector of S, of weighted length 1."),
    "kernel": _signed("kernel", "`kernel_ROW`: each point's share in the fit at that row."),
    "entry": _signed("entry", "In `matrix`, a column is named by the row number of its point.", scale=1.0),
    "reps": Quantity("repetitions", "Training sets drawn."),
    "sigma": Quantity("sigma", "The noise's root mean standard deviation.", ".6g"),
    "truth": _signed(
        "truth",
        "The true coefficient, or the true function.",
        ".6g",
        "sd",
        "the true function is undefined there",
    ),
    "mean": _signed("mean", "Of the estimates, or of the predictions.", scale="sd", undefined=_NO_REPS),
    "median": _signed(
        "median",
        "Of the estimates, over the first blocks that hold 2,000 repetitions.",
        scale="sd",
        undefined=_NO_REPS,
    ),
    "sd": Quantity("sd", "The standard deviation of the estimates, with divisor `reps`.", undefined=_NO_REPS),
    "theory_sd": Quantity(
        "exact sd", "Its exact value.", ".6f", undefined="the estimator is not linear in y, or x is redrawn"
    ),
    "sign_flip_rate": Quantity(
        "wrong sign",
        "The share of estimates with the wrong sign.",
        undefined="the true coefficient is 0, which has no sign",
    ),
    "max_abs_bias": Quantity(
        "largest |bias|", "Over the terms of the first estimator.", ".1e", undefined=_NO_REPS
    ),
    "bias": _signed("bias", "mean − truth.", scale="empirical_se", undefined=_NO_REPS),
    "empirical_se": Quantity(
        "empirical SE", "The estimates' standard deviation, with divisor `reps` − 1.", undefined=_NO_REPS
    ),
    "model_se": Quantity(
        "model SE",
        "The root mean square of the standard errors that the estimator reports.",
        undefined=_NO_REPS,
    ),
    "mse": Quantity(
        "MSE",
        "Mean squared error against the truth: of a coefficient, or in `ridge` of the curve.",
        scale=SQUARE,
        bound=1e-24,
        undefined=_NO_REPS,
    ),
    "coverage": Quantity(
        "coverage", "The share of confidence intervals that hold the truth.", ".3f", undefined=_NO_REPS
    ),
    "power": Quantity("power", "The share that exclude zero.", ".3f", undefined=_NO_REPS),
    "prediction_mse": Quantity(
        "curve MSE",
        "The fitted curve's squared error against the truth, averaged over the domain.",
        bound=1e-24,
        undefined=_NO_REPS,
    ),
    "median_prediction_mse": Quantity(
        "median", "Its median, over the same repetitions as `median`.", bound=1e-24, undefined=_NO_REPS
    ),
    "prediction_coverage": Quantity(
        "PI coverage",
        "The share of prediction intervals that hold a new observation.",
        ".3f",
        undefined=_NO_REPS,
    ),
    "bias_difference": _signed(
        "bias difference", "The estimate less the first estimator's, on the same noise.", undefined=_NO_REPS
    ),
    "mse_difference": _signed("MSE difference", "Likewise for the squared error.", undefined=_NO_REPS),
    "prediction_mse_difference": _signed(
        "curve MSE difference", "Likewise for `prediction_mse`.", undefined=_NO_REPS
    ),
    "failed": Quantity("failed", "Repetitions, or cells of a study, that gave no result."),
    "comparisons": Quantity("comparisons", "Simulated values that were compared with theory."),
    "disagreements": Quantity("disagreements", "Those that differ by more than chance."),
    "bin_low": _signed(
        "from", "A histogram bin's lower edge. The end bins also count what lies beyond them."
    ),
    "bin_high": _signed("to", "Its upper edge."),
    "count": Quantity("count", "Estimates in the bin."),
    "bias2": Quantity(
        "bias²",
        "The squared bias of predictions. A simulated one is unbiased, so it can be below 0.",
        scale=SQUARE,
        bound=1e-24,
        undefined=_NO_REPS,
    ),
    "variance": Quantity(
        "variance", "The variance of predictions.", scale=SQUARE, bound=1e-24, undefined=_NO_REPS
    ),
    "noise": Quantity("noise", "The variance of a new observation."),
    "total": Quantity("total", "bias2 + variance + noise.", scale=SQUARE, bound=1e-24, undefined=_NO_REPS),
    "median_total": Quantity(
        "median total",
        "The median test error of the first 10,000 training sets.",
        bound=1e-24,
        undefined=_NO_REPS,
    ),
    "gap": _signed("gap", "test_mse − total, paired by training set.", scale="total", undefined=_NO_REPS),
    "coefficient_bias2": Quantity(
        "coefficient bias²", "Squared bias, summed over the coefficients.", scale=SQUARE
    ),
    "coefficient_variance": Quantity(
        "coefficient variance", "Variance, summed over the coefficients.", scale=SQUARE
    ),
    "coefficient_mse": Quantity("coefficient MSE", "The sum of those two."),
    "cells": Quantity("cells", "The combinations in a study's grid."),
    "error": Quantity("error", "Why a cell failed."),
}
_FAMILY = re.compile(r"(x|dfbetas|vector|kernel|best_b|best_df)_(.*)", re.DOTALL)


@cache
def quantity(name: str) -> Quantity:
    """The entry for a column or a summary value. Any other name, such as a grid's key, is shown as it is."""
    if name in QUANTITIES:
        return QUANTITIES[name]
    if family := _FAMILY.fullmatch(name):
        base, member = QUANTITIES[family[1]], family[2]
        return base._replace(
            label=f"{base.label} {'by ' + quantity(member).label if family[1] == 'best_b' else member}"
        )
    if name.isdigit():
        return QUANTITIES["entry"]._replace(label=name)
    if name.endswith("_mcse"):
        base = quantity(name.removesuffix("_mcse"))
        why = "the value itself is undefined, or the noise has no fourth moment"
        return Quantity(
            f"{base.label} MCSE",
            "Its Monte Carlo standard error.",
            "#.2g",
            SQUARE if base.scale == SQUARE else 0.0,
            base.bound,
            undefined=why,
        )
    if name.startswith("theory_"):
        base = quantity(name.removeprefix("theory_"))
        return base._replace(
            label=f"exact {base.label}", undefined="no exact formula holds for this estimator and noise"
        )
    if name.startswith("result_"):
        return quantity(name.removeprefix("result_"))
    return Quantity(name, "", ".6g", undefined="a cell has no such value")
