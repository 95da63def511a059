"""Every config key, declared once: flags, Python keywords, the schema and the docs all come from here."""

from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

MAX_N = 10**8
MAX_TERMS = 5000
MAX_BASIS = 1000
MAX_REPS = 10**9
MAX_PATH = 2000
MAX_CELLS = 100_000
LARGEST = 1e100
USUAL_B = 5  # with simulated data
USUAL_MAX_B = 12


class About(NamedTuple):
    """A key's help. `text` keys keep what was typed; the others read it as numbers and truth values."""

    help: str
    text: bool = False


Real = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
Size = Annotated[int, Meta(ge=1, le=MAX_TERMS)]
Penalty = Annotated[float, Meta(ge=0, le=1e300)]
Degrees = Annotated[float, Meta(gt=0, le=MAX_N)]
Ratio = Annotated[float, Meta(gt=0, le=1e6)]
Share = Annotated[float, Meta(gt=0, lt=1)]
Criterion = Literal["loocv", "gcv", "reml", "one_se", "aic", "bic", "kfold"]
Covariance = Literal["classical", "hc0", "hc1", "hc2", "hc3", "hac", "cluster", "bootstrap"]
Correlation = Annotated[float, Meta(gt=-1, lt=1)]
Line = Annotated[int, Meta(ge=1, le=2**40)]
Names = Annotated[list[str], Meta(min_length=1, max_length=MAX_TERMS)]
Listed = Meta(min_length=1, max_length=MAX_PATH)
Rows = dict[str, str | Names] | str | Names
Values = Annotated[list[Real | str], Meta(min_length=1)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of an lsqlab experiment."""

    n: Annotated[int, Meta(ge=1, le=MAX_N), About("Simulated points.")] = 30
    design: Annotated[
        Literal["uniform", "grid", "chebyshev"], About("Where the simulated x lie; uniform is random.")
    ] = "uniform"
    domain: Annotated[tuple[Real, Real], About("The interval of simulated x.")] = (-1.0, 1.0)
    predictors: Annotated[
        Annotated[int, Meta(ge=1, lt=MAX_TERMS)] | None,
        About("Simulate this many standard normal predictors, x1, x2, ..., in place of one x."),
    ] = None
    correlation: Annotated[Correlation, About("The correlation ρ of those predictors.")] = 0.0
    correlation_form: Annotated[
        Literal["ar1", "equal"], About("ρ to the power of their distance, or ρ for every pair.")
    ] = "ar1"
    truth: Annotated[
        Annotated[tuple[Real, ...], Listed] | str | None,
        About(
            "The true function: an expression, or the coefficients of 1, x, x**2, ... or of 1, x1, x2, ..."
        ),
    ] = (0.5, -1.2, 0.8, 0.3, -0.4)
    noise: Annotated[str, About("The noise family.")] = "gaussian"
    sigma: Annotated[
        Annotated[float, Meta(ge=0, le=LARGEST)] | None, About("The noise's (root mean) standard deviation.")
    ] = 0.3
    noise_df: Annotated[float, Meta(gt=2, le=1e6), About("Degrees of freedom of student_t noise.")] = 5.0
    outlier_rate: Annotated[Share, About("The share of outliers in contaminated noise.")] = 0.1
    outlier_scale: Annotated[Ratio, About("How many times wider those outliers are.")] = 10.0
    noise_ratio: Annotated[
        Ratio, About("Heteroscedastic noise: its size at the right end over that at the left.")
    ] = 10.0
    noise_correlation: Annotated[Correlation, About("ar1 noise: the correlation of neighbours along x.")] = (
        0.5
    )
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1), About("The seed of every random draw.")] = 11

    data: Annotated[
        str | None, About("A CSV, TSV, gzip, Parquet or xlsx file to use; - is standard input.", text=True)
    ] = None
    x: Annotated[str | Names | None, About("The predictor column, or several.", text=True)] = None
    y: Annotated[str | None, About("The response: a column, or an expression.", text=True)] = None
    weights: Annotated[str | None, About("Relative precisions: a column, or an expression.", text=True)] = (
        None
    )
    where: Annotated[Rows | None, About("The rows to keep: column=value, or a condition.", text=True)] = None
    test: Annotated[
        Rows | None, About("Rows to hold out and score, given like where; or a file.", text=True)
    ] = None
    time: Annotated[
        str | None, About("The column that orders the rows: the one x if distinct, or else none.", text=True)
    ] = None
    cluster: Annotated[str | None, About("The column that groups the rows into clusters.", text=True)] = None
    missing: Annotated[Names | None, About("Further markers of a missing value, such as -99.", text=True)] = (
        None
    )
    decimal: Annotated[
        Literal["point", "comma"] | None, About("The file's decimal mark, where it is ambiguous.")
    ] = None
    date_format: Annotated[
        str | None, About("The file's date format, such as %d/%m/%Y, where it is ambiguous.", text=True)
    ] = None
    sheet: Annotated[str | None, About("The sheet of a workbook that has several.", text=True)] = None
    encoding: Annotated[
        str | None, About("The file's codec, if it is not UTF-8, UTF-16 or Windows-1252.", text=True)
    ] = None
    header: Annotated[
        Annotated[int, Meta(ge=0, le=2**40)] | None, About("The header's line number, or 0 for none.")
    ] = None
    lines: Annotated[
        Annotated[list[Line], Meta(min_length=1, max_length=2)] | None,
        About("The first line of data, and optionally the last."),
    ] = None

    formula: Annotated[
        str | None, About("The model in R's notation, in place of x, y, basis and terms.", text=True)
    ] = None
    basis: Annotated[str, About("The family of basis functions.")] = "polynomial"
    terms: Annotated[
        Names | None, About("The design's columns as expressions, in place of a basis.", text=True)
    ] = None
    b: Annotated[
        Size | None, About("Basis functions, the constant included: 5, or 2 with data, or all the terms.")
    ] = None
    max_b: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_BASIS)] | None, About("The largest b: 12, or what the data allows.")
    ] = None
    sizes: Annotated[Annotated[list[Size], Listed] | None, About("Which b to report; all by default.")] = None
    folds: Annotated[
        Annotated[int, Meta(ge=2, le=10_000)] | None,
        About("The k of k-fold cross-validation: 10, or n if less."),
    ] = None
    search: Annotated[Literal["nested", "forward", "best"], About("How least squares picks its b terms.")] = (
        "nested"
    )

    estimator: Annotated[
        str | None, About("What to fit, with its options: ols, or additive if the formula has s().")
    ] = None
    penalty: Annotated[Penalty | None, About("The penalty λ itself.")] = None
    df: Annotated[Degrees | None, About("Set λ to give these effective degrees of freedom.")] = None
    select: Annotated[
        Criterion | None, About("The criterion that sets λ or b: reml for the spline, loocv for ridge.")
    ] = None
    penalties: Annotated[
        Annotated[list[Penalty], Listed] | None, About("The λ of the path; ridge selects among them.")
    ] = None
    dfs: Annotated[
        Annotated[list[Degrees], Listed] | None, About("The path, given by its degrees of freedom.")
    ] = None
    standardize: Annotated[bool, About("Whether ridge scales each column to unit standard deviation.")] = True
    spectrum: Annotated[
        bool | None,
        About("Whether to examine the smoother matrix: by default up to 1,000 points, and if true 3,000."),
    ] = None

    level: Annotated[Share, About("The level of intervals and tests.")] = 0.95
    covariance: Annotated[
        Covariance, About("Standard errors; hc3 allows for unequal noise, and hac for correlated noise.")
    ] = "classical"
    lags: Annotated[
        Annotated[int, Meta(ge=0, le=MAX_N)] | None,
        About("How far hac looks; by default the data decide."),
    ] = None
    resamples: Annotated[int, Meta(ge=2, le=10**6), About("How many samples the bootstrap draws.")] = 999
    errors: Annotated[
        Literal["independent", "ar1"], About("With ar1, generalised least squares, with ρ by REML.")
    ] = "independent"
    intervals: Annotated[
        Literal["posterior", "sampling"] | None,
        About("Ridge's intervals. posterior allows for bias, and is the default of fit."),
    ] = None
    against: Annotated[str | None, About("A smaller formula, for the nested F test.", text=True)] = None
    hypotheses: Annotated[
        Names | None, About("Linear hypotheses on the terms, such as a - b = 0.", text=True)
    ] = None
    inverse: Annotated[
        Annotated[list[Real], Listed] | None, About("New readings of y, whose x is wanted.")
    ] = None
    predict: Annotated[
        Values | dict[str, Values] | str | None, About("The x values, or a file of new rows, to predict at.")
    ] = None

    reps: Annotated[int, Meta(ge=2, le=MAX_REPS), About("Repetitions.")] = 400
    estimators: Annotated[
        Annotated[tuple[str, ...], Listed], About("The estimators to compare on the same noise.")
    ] = ("ols",)
    resample_x: Annotated[bool, About("Whether each repetition draws new x too.")] = False
    target: Annotated[
        Literal["coefficient", "projection"] | None,
        About("What a term's true value is; coefficient where the truth has one, by default."),
    ] = None
    replicates: Annotated[bool, About("Whether to keep every repetition's estimates.")] = False

    tables: Annotated[Names | None, About("The tables to print, in place of the usual ones.", text=True)] = (
        None
    )
    panels: Annotated[Names | None, About("The panels to draw, in place of the usual ones.", text=True)] = (
        None
    )

    measure: Annotated[Names | None, About("The columns that a study prints and draws.", text=True)] = None
    experiment: Annotated[str | None, About("The experiment that a study runs.")] = None
    grid: Annotated[
        dict[str, Annotated[list[Any], Meta(min_length=1)]] | None,
        About("The values that a study tries, as key=value,value."),
    ] = None


TYPES: dict[str, Any] = dict(Settings.__annotations__)
ABOUT: dict[str, About] = {key: kind.__metadata__[-1] for key, kind in TYPES.items()}
DEFAULTS = Settings()

PREDICTORS = ("predictors", "correlation", "correlation_form")
SIMULATED_X = ("n", "design", "domain", *PREDICTORS)
NOISE_SHAPE = ("noise_df", "outlier_rate", "outlier_scale", "noise_ratio", "noise_correlation")
SIMULATED_Y = ("truth", "noise", "sigma", *NOISE_SHAPE)
COLUMNS = ("x", "y", "weights", "where", "test", "time", "cluster")
FILE_FORMAT = ("missing", "decimal", "date_format", "sheet", "encoding", "header", "lines")
SOURCE = (*SIMULATED_X, *SIMULATED_Y, "seed", "data", "x", "y", "weights", "where", *FILE_FORMAT)
MODEL = ("formula", "basis", "terms")
# The keys that give estimators their options. One that no estimator of a run takes has no effect.
OPTIONS = (
    *("penalty", "df", "select", "penalties", "dfs", "standardize", "intervals"),
    *("covariance", "lags", "resamples", "errors", "search", "folds"),
)
ESTIMATOR_KEYS = ("estimators", "estimator")
SHOWING = ("tables", "panels")
SMOOTHING = ("penalty", "df", "select")


def flag(key: str) -> str:
    """The command-line spelling of a key."""
    return "--" + key.replace("_", "-")
