"""The quantities of criteria, and choosing among models."""

from lsqlab.quantities.entry import EXACT, NO_CHOICE, NO_FIT, NO_NOISE, NO_ROOM, SQUARE, Quantity, signed

_NO_LOOCV = f"{NO_ROOM}; or a search is too large to repeat for every row"
_NO_FOLD = "a training fold cannot determine the model"

QUANTITIES = {
    "train_mse": Quantity("training MSE", "RSS/n, where RSS is a weighted sum.", undefined=NO_FIT),
    "noise_variance": Quantity(
        "noise variance", "RSS/(n − df); in `montecarlo`, its mean.", ".6f", undefined=NO_NOISE
    ),
    "noise_variance_naive": Quantity("RSS/n", "The mean of RSS/n.", ".6f", undefined=NO_FIT),
    "loocv": Quantity(
        "LOOCV",
        "The weighted mean squared error of predicting each row without it.",
        ".6f",
        undefined=_NO_LOOCV,
    ),
    "loocv_se": Quantity(
        "LOOCV SE", "The standard error of `loocv`, from the spread of the rows.", undefined=NO_ROOM
    ),
    "gcv": Quantity("GCV", "train_mse/(1 − df/n)².", ".6f", undefined=NO_NOISE),
    "kfold": Quantity(
        "k-fold",
        "As `loocv`, leaving out a random fold at a time.",
        undefined=_NO_FOLD,
    ),
    "kfold_se": Quantity("k-fold SE", "That of `kfold`, from the spread of the folds.", undefined=_NO_FOLD),
    "aic": signed("AIC", "As R's `AIC`.", ".2f", undefined=EXACT),
    "bic": signed("BIC", "As R's `BIC`.", ".2f", undefined=EXACT),
    "test_mse": Quantity(
        "test MSE",
        "The squared error on new noisy targets: over the rows of `test`, the population or the domain.",
        scale=SQUARE,
        bound=1e-24,
        undefined=NO_FIT,
    ),
    "test_n": Quantity("held-out rows", "The rows of `test`."),
    "best_b": Quantity(
        "best b",
        "The b of least LOOCV, or of least `total`. `best_b_NAME` is that of the criterion NAME.",
        "g",
        undefined=NO_CHOICE,
    ),
    "best_b_one_se": Quantity(
        "best b by one SE",
        "The smallest b whose cross-validation is within one standard error of the least.",
        "g",
        undefined=NO_CHOICE,
    ),
    "best_b_criterion": Quantity(
        "chosen by", "`kfold`, if a search is too large for LOOCV to give `best_b`."
    ),
    "terms": Quantity("terms", "Those that the search finds in all the rows, separated by commas."),
    "change": Quantity(
        "change", "The terms that a model adds to the one before it, and those that it drops."
    ),
    "kept": Quantity("kept", "Whether the selection kept the term. A dropped one is 0, and has no test."),
    "nested": Quantity("nested", "Whether each model contains the one before it."),
    "train_mse_never_rose": Quantity(
        "never rose", "Whether the sums of squared residuals never rose with b."
    ),
}
