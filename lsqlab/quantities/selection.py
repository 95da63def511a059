"""The quantities of criteria, and choosing among models."""

from lsqlab.quantities.entry import EXACT, NO_CHOICE, NO_NOISE, NO_ROOM, SQUARE, Quantity, signed

QUANTITIES = {
    "train_mse": Quantity("training MSE", "RSS/n, where RSS is a weighted sum."),
    "noise_variance": Quantity(
        "noise variance", "RSS/(n − df); in `montecarlo`, its mean.", ".6f", undefined=NO_NOISE
    ),
    "noise_variance_naive": Quantity("RSS/n", "The mean of RSS/n.", ".6f"),
    "loocv": Quantity(
        "LOOCV",
        "The weighted mean squared error of predicting each row without it.",
        ".6f",
        undefined=NO_ROOM,
    ),
    "gcv": Quantity("GCV", "train_mse/(1 − df/n)².", ".6f", undefined=NO_NOISE),
    "kfold": Quantity(
        "k-fold",
        "As `loocv`, leaving out a random fold at a time.",
        undefined="a training fold cannot determine the model",
    ),
    "aic": signed("AIC", "As R's `AIC`.", ".2f", undefined=EXACT),
    "bic": signed("BIC", "As R's `BIC`.", ".2f", undefined=EXACT),
    "test_mse": Quantity(
        "test MSE",
        "The squared error on new noisy targets, averaged over the domain.",
        scale=SQUARE,
        bound=1e-24,
    ),
    "test_n": Quantity("held-out rows", "The rows of `test`."),
    "best_b": Quantity(
        "best b",
        "The b of least LOOCV, or of least `total`. `best_b_NAME` is that of the criterion NAME.",
        "g",
        undefined=NO_CHOICE,
    ),
    "nested": Quantity("nested", "Whether each model contains the one before it."),
    "train_mse_never_rose": Quantity(
        "never rose", "Whether the sums of squared residuals never rose with b."
    ),
}
