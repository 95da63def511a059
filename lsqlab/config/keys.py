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
Names = Annotated[list[str], Meta(min_length=1, max_length=MAX_TERMS)]
Listed = Meta(min_length=1, max_length=MAX_PATH)
Values = Annotated[list[Real | str], Meta(min_length=1)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of an lsqlab experiment."""

    n: Annotated[int, Meta(ge=1, le=MAX_N), About("Simulated points.")] = 30
    design: Annotated[
        Literal["uniform", "grid", "chebyshev"], About("Where the simulated x lie; uniform is random.")
    ] = "uniform"
    domain: Annotated[tuple[Real, Real], About("The interval of simulated x.")] = (-1.0, 1.0)
    truth: Annotated[
        Annotated[tuple[Real, ...], Listed] | str | None,
        About("The true function: an expression in x, or the coefficients of 1, x, x**2, ..."),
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
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1), About("The seed of every random draw.")] = 11

    data: Annotated[
        str | None, About("A CSV, TSV, gzip, Parquet or xlsx file to use; - is standard input.", text=True)
    ] = None
    x: Annotated[str | Names | None, About("The predictor column, or several.", text=True)] = None
    y: Annotated[str | None, About("The response column.", text=True)] = None
    weights: Annotated[str | None, About("A column of relative precisions.", text=True)] = None
    where: Annotated[
        dict[str, str | Names] | None, About("The rows to keep, as column=value.", text=True)
    ] = None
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

    penalty: Annotated[Penalty | None, About("The penalty λ itself.")] = None
    df: Annotated[Degrees | None, About("Set λ to give these effective degrees of freedom.")] = None
    select: Annotated[Literal["loocv", "gcv"], About("Set λ to minimise this criterion.")] = "loocv"
    penalties: Annotated[
        Annotated[list[Penalty], Listed] | None, About("The λ of the path; ridge selects among them.")
    ] = None
    dfs: Annotated[
        Annotated[list[Degrees], Listed] | None, About("The path, given by its degrees of freedom.")
    ] = None
    standardize: Annotated[bool, About("Whether ridge scales each column to unit standard deviation.")] = True
    spectrum: Annotated[bool, About("Whether to examine the smoother matrix, which takes n³ time.")] = True

    level: Annotated[Share, About("The level of intervals and tests.")] = 0.95
    covariance: Annotated[
        Literal["classical", "hc3"], About("Standard errors; hc3 allows for unequal variances.")
    ] = "classical"
    predict: Annotated[
        Values | dict[str, Values] | str | None, About("The x values, or a file of new rows, to predict at.")
    ] = None

    reps: Annotated[int, Meta(ge=2, le=MAX_REPS), About("Repetitions.")] = 400
    estimators: Annotated[
        Annotated[tuple[str, ...], Listed], About("The estimators to compare on the same noise.")
    ] = ("ols",)
    resample_x: Annotated[bool, About("Whether each repetition draws new x too.")] = False

    experiment: Annotated[str | None, About("The experiment that a study runs.")] = None
    grid: Annotated[
        dict[str, Annotated[list[Any], Meta(min_length=1)]] | None,
        About("The values that a study tries, as key=value,value."),
    ] = None


TYPES: dict[str, Any] = dict(Settings.__annotations__)
ABOUT: dict[str, About] = {key: kind.__metadata__[-1] for key, kind in TYPES.items()}
DEFAULTS = Settings()

SIMULATED_X = ("n", "design", "domain")
NOISE_SHAPE = ("noise_df", "outlier_rate", "outlier_scale", "noise_ratio")
SIMULATED_Y = ("truth", "noise", "sigma", *NOISE_SHAPE)
COLUMNS = ("x", "y", "weights", "where")
FILE_FORMAT = ("missing", "decimal", "date_format", "sheet")
SOURCE = (*SIMULATED_X, *SIMULATED_Y, "seed", "data", *COLUMNS, *FILE_FORMAT)
MODEL = ("basis", "terms")
SMOOTHING = ("penalty", "df", "select")


def flag(key: str) -> str:
    """The command-line spelling of a key."""
    return "--" + key.replace("_", "-")
