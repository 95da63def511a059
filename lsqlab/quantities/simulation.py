"""The quantities of simulations and studies."""

from lsqlab.quantities.entry import NO_CHOICE, NO_REPS, SQUARE, Quantity, signed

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
        "The true coefficient, or the true function.",
        ".6g",
        "sd",
        "the true function is undefined there",
    ),
    "mean": signed("mean", "Of the estimates, or of the predictions.", scale="sd", undefined=NO_REPS),
    "median": signed(
        "median",
        "Of the estimates, over the first blocks that hold 2,000 repetitions.",
        scale="sd",
        undefined=NO_REPS,
    ),
    "sd": Quantity("sd", "The standard deviation of the estimates, with divisor `reps`.", undefined=NO_REPS),
    "theory_sd": Quantity(
        "exact sd", "Its exact value.", ".6f", undefined="the estimator is not linear in y, or x is redrawn"
    ),
    "sign_flip_rate": Quantity(
        "wrong sign",
        "The share of estimates with the wrong sign.",
        undefined="the true coefficient is 0, which has no sign",
    ),
    "max_abs_bias": Quantity(
        "largest |bias|", "Over the terms of the first estimator.", ".1e", undefined=NO_REPS
    ),
    "bias": signed("bias", "mean − truth.", scale="empirical_se", undefined=NO_REPS),
    "empirical_se": Quantity(
        "empirical SE", "The estimates' standard deviation, with divisor `reps` − 1.", undefined=NO_REPS
    ),
    "model_se": Quantity(
        "model SE",
        "The root mean square of the standard errors that the estimator reports.",
        undefined=NO_REPS,
    ),
    "mse": Quantity(
        "MSE",
        "Mean squared error against the truth: of a coefficient, or in `ridge` of the curve.",
        scale=SQUARE,
        bound=1e-24,
        undefined=NO_REPS,
    ),
    "coverage": Quantity(
        "coverage", "The share of confidence intervals that hold the truth.", ".3f", undefined=NO_REPS
    ),
    "power": Quantity("power", "The share that exclude zero.", ".3f", undefined=NO_REPS),
    "prediction_mse": Quantity(
        "curve MSE",
        "The fitted curve's squared error against the truth, averaged over the domain.",
        bound=1e-24,
        undefined=NO_REPS,
    ),
    "median_prediction_mse": Quantity(
        "median", "Its median, over the same repetitions as `median`.", bound=1e-24, undefined=NO_REPS
    ),
    "prediction_coverage": Quantity(
        "PI coverage",
        "The share of prediction intervals that hold a new observation.",
        ".3f",
        undefined=NO_REPS,
    ),
    "bias_difference": signed(
        "bias difference", "The estimate less the first estimator's, on the same noise.", undefined=NO_REPS
    ),
    "mse_difference": signed("MSE difference", "Likewise for the squared error.", undefined=NO_REPS),
    "prediction_mse_difference": signed(
        "curve MSE difference", "Likewise for `prediction_mse`.", undefined=NO_REPS
    ),
    "failed": Quantity("failed", "Repetitions, or cells of a study, that gave no result."),
    "comparisons": Quantity("comparisons", "Simulated values that were compared with theory."),
    "disagreements": Quantity("disagreements", "Those that differ by more than chance."),
    "bin_low": signed("from", "A histogram bin's lower edge. The end bins also count what lies beyond them."),
    "bin_high": signed("to", "Its upper edge."),
    "count": Quantity("count", "Estimates in the bin."),
    "bias2": Quantity(
        "bias²",
        "The squared bias of predictions. A simulated one is unbiased, so it can be below 0.",
        scale=SQUARE,
        bound=1e-24,
        undefined=NO_REPS,
    ),
    "variance": Quantity(
        "variance", "The variance of predictions.", scale=SQUARE, bound=1e-24, undefined=NO_REPS
    ),
    "noise": Quantity("noise", "The variance of a new observation."),
    "total": Quantity("total", "bias2 + variance + noise.", scale=SQUARE, bound=1e-24, undefined=NO_REPS),
    "median_total": Quantity(
        "median total",
        "The median test error of the first 10,000 training sets.",
        bound=1e-24,
        undefined=NO_REPS,
    ),
    "gap": signed("gap", "test_mse − total, paired by training set.", scale="total", undefined=NO_REPS),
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
