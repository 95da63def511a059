"""The experiments: settings and points in, a Record out. Each is the `run` of the module with its name."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from lsqlab.config.keys import MODEL, SMOOTHING, SOURCE, Settings
from lsqlab.data.dataset import Dataset
from lsqlab.record import Record


class Experiment(NamedTuple):
    question: str
    example: str
    keys: tuple[str, ...]
    headline: tuple[str, ...]  # the summary values that a study shows
    copies: int = 0  # how many arrays of the design's size it holds
    estimators: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 - for a simulation: the keys that each one uses


_INTERVALS = ("level", "predict")
_REPETITIONS = ("reps", "estimators", "resample_x")
_RIDGE = (*SMOOTHING, "penalties", "standardize")
_PATH = ("penalty", "df", "penalties", "dfs")

EXPERIMENTS = {
    "sweep": Experiment(
        "How do training and prediction error move as basis functions are added?",
        "--basis natural_spline --max-b 8 --truth 'sin(3*x)'",
        (*SOURCE, *MODEL, "max_b", "sizes", "folds"),
        ("best_b", "best_b_gcv", "best_b_aic", "best_b_bic", "best_b_test_mse"),
    ),
    "hat": Experiment(
        "What does the hat matrix keep, and which points control the fit?",
        "--terms '1, x, x**2, 2*x'",
        (*SOURCE, *MODEL, "b"),
        ("trace", "rank", "condition_number"),
        copies=1,
    ),
    "montecarlo": Experiment(
        "How do the estimates scatter when the noise is drawn again?",
        "--reps 2000 --noise contaminated --estimators ols,huber",
        (*SOURCE, *MODEL, "b", *_REPETITIONS, *_RIDGE, "level"),
        ("max_abs_bias", "noise_variance", "noise_variance_naive"),
        copies=4,
        estimators={"ols": (), "ridge": _RIDGE, "huber": ()},
    ),
    "fit": Experiment(
        "What are the coefficients, how sure are they, and what do they predict?",
        "--b 3 --predict 0,0.5,2",
        (*SOURCE, *MODEL, "b", "covariance", *_INTERVALS),
        ("residual_sd", "r_squared", "adjusted_r_squared"),
        copies=1,
    ),
    "ridge": Experiment(
        "What does shrinking the coefficients buy, and how much is best?",
        "--b 12 --select gcv",
        (*SOURCE, *MODEL, "b", *_RIDGE, *_INTERVALS),
        ("df", "penalty", "loocv", "gcv"),
    ),
    "spline": Experiment(
        "What is the cubic smoothing spline, and how smooth should it be?",
        "--n 100 --truth 'sin(2*pi*x)' --df 10 --predict 0.25",
        (*SOURCE, *SMOOTHING, "penalties", "spectrum", *_INTERVALS),
        ("df", "penalty", "loocv", "gcv"),
    ),
    "biasvar": Experiment(
        "How does test error split into bias², variance and noise?",
        "--truth 'sin(2*pi*x)' --domain 0,1 --estimators ols,spline",
        (*SOURCE, *MODEL, "max_b", "sizes", "b", *_REPETITIONS, *_PATH, "standardize"),
        ("best_b", "best_df"),
        copies=4,
        estimators={
            "ols": (*MODEL, "max_b", "sizes"),
            "ridge": (*MODEL, "b", *_PATH, "standardize"),
            "spline": _PATH,
        },
    ),
}


def runner(name: str) -> Callable[[Settings, Dataset], Record]:
    """Imported on demand, so that a command loads only its own experiment."""
    run: Callable[[Settings, Dataset], Record] = import_module(f"{__name__}.{name}").run
    return run
