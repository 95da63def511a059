"""The experiments: settings, points and estimators in, a Record out. Each is `run` in a file of its name."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from lsqlab.config.keys import MODEL, OPTIONS, SHOWING, SMOOTHING, SOURCE, Settings
from lsqlab.data.dataset import Dataset
from lsqlab.estimators.base import Estimator
from lsqlab.record import Record


class Experiment(NamedTuple):
    question: str
    example: str
    keys: tuple[str, ...]
    headline: tuple[str, ...]  # the summary values that a study shows
    copies: int = 0  # how many arrays of the design's size it holds
    estimator: str | None = "ols"  # what it fits, unless a key says otherwise
    own: tuple[str, ...] = ()  # the keys of estimators' options that it also reads itself
    defaults: dict[str, Any] = {}  # noqa: RUF012 - where they differ from the usual ones

    @property
    def simulates(self) -> bool:
        return "reps" in self.keys


_COMMON = (*SOURCE, *SHOWING)
_PREDICTING = ("level", "predict", "test")
_REPETITIONS = ("reps", "estimators", "resample_x")
_OF_ONE_FIT = (*(key for key in OPTIONS if key != "dfs"), "time", "cluster")
_OF_A_PATH = (*SMOOTHING, "penalties", "dfs", "standardize", "errors", "time", "search", "folds")

EXPERIMENTS = {
    "sweep": Experiment(
        "How do training and prediction error move as basis functions are added?",
        "--basis natural_spline --max-b 8 --truth 'sin(3*x)'",
        (*_COMMON, *MODEL, "max_b", "sizes", "folds", "search", "test"),
        ("best_b", "best_b_one_se", "best_b_gcv", "best_b_aic", "best_b_bic", "best_b_test_mse"),
        estimator=None,
        own=("folds", "search"),
    ),
    "hat": Experiment(
        "What does the hat matrix keep, and which points control the fit?",
        "--terms '1, x, x**2, 2*x'",
        (*_COMMON, *MODEL, "b"),
        ("trace", "rank", "condition_number"),
        copies=1,
    ),
    "montecarlo": Experiment(
        "How do the estimates scatter when the noise is drawn again?",
        "--reps 2000 --noise contaminated --estimators ols,huber",
        (*_COMMON, *MODEL, "b", *_REPETITIONS, *_OF_ONE_FIT, "level", "target", "replicates"),
        (),
        copies=4,
    ),
    "fit": Experiment(
        "What are the coefficients, how sure are they, and what do they predict?",
        "--b 3 --predict 0,0.5,2 --out model.json",
        (*_COMMON, *MODEL, "b", "estimator", *_OF_ONE_FIT, "against", "hypotheses", *_PREDICTING, "inverse"),
        ("residual_sd", "r_squared", "adjusted_r_squared"),
        copies=1,
        defaults={"intervals": "posterior"},
    ),
    "ridge": Experiment(
        "What does shrinking the coefficients buy, and how much is best?",
        "--b 12 --select gcv",
        (*_COMMON, *MODEL, "b", *SMOOTHING, "penalties", "standardize", "intervals", *_PREDICTING),
        ("df", "penalty", "loocv", "gcv"),
        estimator="ridge",
        own=("penalties",),
    ),
    "spline": Experiment(
        "What is the cubic smoothing spline, and how smooth should it be?",
        "--n 100 --truth 'sin(2*pi*x)' --df 10 --predict 0.25",
        (*_COMMON, "formula", *SMOOTHING, "penalties", "spectrum", *_PREDICTING, "inverse"),
        ("df", "penalty", "loocv", "gcv"),
        estimator="spline",
        own=("penalties",),
    ),
    "biasvar": Experiment(
        "How does test error split into bias², variance and noise?",
        "--truth 'sin(2*pi*x)' --domain 0,1 --estimators ols,spline",
        (*_COMMON, *MODEL, "max_b", "sizes", "b", *_REPETITIONS, *_OF_A_PATH, "test"),
        ("best_b", "best_df"),
        copies=4,
        defaults={"select": None},  # a penalised estimator follows its path, unless it is told to choose
    ),
}
Runner = Callable[[Settings, Dataset, Mapping[str, Estimator]], Record]


def runner(name: str) -> Runner:
    """Imported on demand, so that a command loads only its own experiment."""
    run: Runner = import_module(f"{__name__}.{name}").run
    return run
