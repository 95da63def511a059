"""Student's t intervals and tests, for any smoother."""

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.data.dataset import Schema
from lsqlab.data.expressions.parsing import parse


def critical_value(level: float, residual_df: Array | float) -> Array:
    """The t that a two-sided interval of this level reaches."""
    from scipy.special import stdtrit

    return -np.asarray(stdtrit(residual_df, (1 - level) / 2))


def coefficient_tests(estimate: Array, se: Array, residual_df: float, level: float) -> Table:
    from scipy.special import stdtr

    t = np.where(se > 0, estimate / se, np.nan)
    reach = critical_value(level, residual_df) * se
    p = 2 * stdtr(residual_df, -np.abs(t))
    return {
        "estimate": estimate,
        "se": se,
        "t": t,
        "p": p,
        "ci_low": estimate - reach,
        "ci_high": estimate + reach,
    }


def bands(mean: Array, se: Array, new_variance: Array | float, df: float, level: float) -> Table:
    """Intervals for a mean, and for a new observation whose noise has the given variance."""
    critical = critical_value(level, df)
    new = critical * np.sqrt(se**2 + new_variance)
    return {
        "predicted": mean,
        "se": se,
        "ci_low": mean - critical * se,
        "ci_high": mean + critical * se,
        "pi_low": mean - new,
        "pi_high": mean + new,
    }


def weights_at(schema: Schema, inputs: Array, y: Array | None = None) -> Array:
    """The weights of new rows, from their inputs and any y; NaN unless those determine a positive one."""
    if schema.weights is None:
        return np.ones(inputs.shape[1])
    positions = {each.name: at for at, each in enumerate(schema.variables)} | schema.positions
    if y is not None:
        positions, inputs = {schema.y_name: len(inputs)} | positions, np.vstack([inputs, y])
    columns = schema.weight_columns
    if not positions.keys() >= set(columns):
        return np.full(inputs.shape[1], np.nan)
    if schema.weights in columns:
        weights = inputs[positions[schema.weights]]
    else:
        weights = parse(schema.weights)(inputs, positions)
    return np.where(np.isfinite(weights) & (weights > 0), weights, np.nan)


def two_sided_power(critical: float, residual_df: int, shift: Array) -> Array:
    """P(|T| > critical), for T a noncentral t whose numerator has mean `shift`."""
    from scipy.special import ncfdtr

    # T² is a noncentral F. Far past the critical value its series is slow, and the answer is 1.
    size = np.minimum(np.abs(shift), 10 * critical + 10)
    power: Array = 1 - ncfdtr(1, residual_df, size**2, critical**2)
    return power
