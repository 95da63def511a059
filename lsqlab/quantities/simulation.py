"""The quantities of simulations and studies."""

from lsqlab.quantities.entry import NO_CHOICE, NO_FIT, SQUARE, Quantity, signed

_FAILED = "every repetition failed"
_NO_TERM = "the estimator has no such coefficient, or every repetition failed"
_NO_INTERVAL = "the estimator gives no standard error here in some repetitions, or the fit is exact"

QUANTITIES = {
    "best_df": Quantity(
        "best df",
        "The df of least `total`. `best_df_NAME` is that of the estimator NAME.",
        ".2f",
        undefined=NO_CHOICE,
    ),
    "reps": Quantity("repetitions", "Training sets drawn."),
    "sigma": Quantity("sigma", "The noise's root mean standard deviation.", ".6g"),
    "truth": signed(
        "truth",
        "A term's true value, as `target` defines it; or the true function.",
        ".6g",
        "sd",
        "the true function is undefined there, or the term is part of a smooth, and has no meaning alone",
    ),
    "mean": signed("mean", "Of the estimates, or of the predictions.", scale="sd", undefined=_NO_TERM),
    "median": signed(
        "median",
        "Of the estimates, over the first blocks that hold 2,000 repetitions.",
        scale="sd",
        undefined=_NO_TERM,
    ),
    "sd": Quantity("sd", "The standard deviation of the estimates, with divisor `reps`.", undefined=_NO_TERM),
    "theory_sd": Quantity(
        "exact sd",
        "Its exact value.",
        ".6f",
        undefined="the estimator has no coefficients that are linear in y, or x is redrawn",
    ),
    "sign_flip_rate": Quantity(
        "wrong sign",
        "The share of estimates with the wrong sign.",
        undefined="the true coefficient is 0, which has no sign, or the estimator has no such coefficient",
    ),
    "max_abs_bias": Quantity(
        "largest |bias|", "Over the terms of the first estimator.", ".1e", undefined=_NO_TERM
    ),
    "bias": signed("bias", "mean − truth.", scale="empirical_se", undefined=_NO_TERM),
    "empirical_se": Quantity(
        "empirical SE", "The estimates' standard deviation, with divisor `reps` − 1.", undefined=_NO_TERM
    ),
    "model_se": Quantity(
        "model SE",
        "The root mean square of the standard errors that the estimator reports.",
        undefined=_NO_INTERVAL,
    ),
    "mse": Quantity(
        "MSE",
        "Mean squared error against the truth: of a coefficient, or in `ridge` of the curve.",
        scale=SQUARE,
        bound=1e-24,
        undefined=_NO_TERM,
    ),
    "coverage": Quantity(
        "coverage", "The share of confidence intervals that hold the truth.", ".3f", undefined=_NO_INTERVAL
    ),
    "power": Quantity("power", "The share that exclude zero.", ".3f", undefined=_NO_INTERVAL),
    "prediction_mse": Quantity(
        "curve MSE",
        "The fitted curve's squared error against the truth, averaged over the test points.",
        bound=1e-24,
        undefined=_FAILED,
    ),
    "median_prediction_mse": Quantity(
        "median", "Its median, over the same repetitions as `median`.", bound=1e-24, undefined=_FAILED
    ),
    "prediction_coverage": Quantity(
        "PI coverage",
        "The share of prediction intervals that hold a new observation.",
        ".3f",
        undefined="the estimator gives no prediction interval here",
    ),
    "bias_difference": signed(
        "bias difference", "The estimate less the first estimator's, on the same noise.", undefined=_NO_TERM
    ),
    "mse_difference": signed("MSE difference", "Likewise for the squared error.", undefined=_NO_TERM),
    "prediction_mse_difference": signed(
        "curve MSE difference", "Likewise for `prediction_mse`.", undefined=_FAILED
    ),
    "failed": Quantity("failed", "Repetitions, or cells of a study, that gave no result."),
    "comparisons": Quantity("comparisons", "Simulated values that were compared with theory."),
    "disagreements": Quantity("disagreements", "Those that differ by more than chance."),
    "bin_low": signed(
        "from",
        "A histogram bin's lower edge. The end bins also count what lies beyond them.",
        undefined=_NO_TERM,
    ),
    "bin_high": signed("to", "Its upper edge.", undefined=_NO_TERM),
    "count": Quantity("count", "Repetitions in the bin."),
    "bias2": Quantity(
        "bias²",
        "The squared bias of predictions. A simulated one is unbiased, so it can be below 0.",
        scale=SQUARE,
        bound=1e-24,
        undefined=NO_FIT,
    ),
    "variance": Quantity(
        "variance", "The variance of predictions.", scale=SQUARE, bound=1e-24, undefined=NO_FIT
    ),
    "noise": Quantity("noise", "The variance of a new observation."),
    "total": Quantity("total", "bias2 + variance + noise.", scale=SQUARE, bound=1e-24, undefined=_FAILED),
    "median_total": Quantity(
        "median total",
        "The median test error of the first 10,000 training sets.",
        bound=1e-24,
        undefined=_FAILED,
    ),
    "gap": signed("gap", "test_mse − total, paired by training set.", scale="total", undefined=_FAILED),
    "coefficient_bias2": Quantity(
        "coefficient bias²", "Squared bias, summed over the coefficients.", scale=SQUARE
    ),
    "coefficient_variance": Quantity(
        "coefficient variance", "Variance, summed over the coefficients.", scale=SQUARE
    ),
    "coefficient_mse": Quantity(
        "coefficient MSE",
        "Mean squared error, summed over the coefficients.",
        scale=SQUARE,
        bound=1e-24,
        undefined=_NO_TERM,
    ),
    "target": Quantity("target", "What a term's `truth` is: coefficient or projection."),
    "rep": Quantity("repetition", "A repetition's number, from 1."),
    "rate": Quantity("rate", "The share of repetitions that chose this b.", ".3f", undefined=_FAILED),
    "kept_rate": Quantity(
        "kept",
        "The share of repetitions that kept this term.",
        ".3f",
        undefined="the estimator selects no terms",
    ),
    "mean_df": Quantity(
        "mean df",
        "The fits' degrees of freedom, on average.",
        ".2f",
        undefined="the estimator does not report its df",
    ),
    "covered": Quantity("covered", "Whether the confidence interval holds the truth."),
    "measure": Quantity("measure", "The quantity that a histogram counts."),
    "in_sample_mse": Quantity(
        "in-sample MSE",
        "`test_mse`, where it is of new noise at the training rows' own x. New rows can do far worse.",
        bound=1e-24,
        undefined=_FAILED,
    ),
    "best_k": Quantity("best k", "The k of least `total`.", "g", undefined=NO_CHOICE),
    "best_penalty": Quantity("best λ", "The λ of least `total`.", ".4g", undefined=NO_CHOICE),
    "cells": Quantity("cells", "The combinations in a study's grid."),
    "error": Quantity("error", "Why a cell failed."),
}
