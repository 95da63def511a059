"""Do the weights describe the noise? If so, the size of a weighted residual does not follow its weight."""

import numpy as np

from lsqlab.arrays import spread_rows
from lsqlab.inference.checks.evidence import FEWEST_DF, TIED, Evidence

_SAMPLE = 2**14  # rows, among which any trend that would move an interval is beyond doubt


def against_weights(evidence: Evidence) -> tuple[float, float]:
    """The p of such a trend; and the sd of the heaviest third of the rows, over that of the lightest.

    The root of a standardized residual's size is nearly normal, so its t test holds for any weights.
    """
    from scipy.special import stdtr

    data, leverage = evidence.fit.data, evidence.points.get("leverage")
    if data.weights is None or leverage is None:
        return np.nan, np.nan
    rows = spread_rows(data.n, _SAMPLE)
    rows = rows[leverage[rows] < 1]
    sizes, logs = np.abs(evidence.residual[rows]) / np.sqrt(1 - leverage[rows]), np.log(data.weights[rows])
    df = min(len(rows) - 1, evidence.noise_df) - 1
    if df < FEWEST_DF or np.ptp(logs) <= TIED or np.ptp(sizes) <= TIED * sizes.max():
        return np.nan, np.nan
    sizes /= sizes.max()
    r = np.corrcoef(np.sqrt(sizes), logs)[0, 1]
    p = 2 * stdtr(df, -abs(r) * np.sqrt(df / max(1 - r * r, TIED)))
    low, high = np.quantile(logs, [1 / 3, 2 / 3])
    # Where most rows share a weight, both thirds hold them, and the others stand against them.
    light = logs <= low if low < logs.max() else logs < low
    heavy = (logs >= high) & ~light
    return float(p), float(np.sqrt(np.mean(sizes[heavy] ** 2) / np.mean(sizes[light] ** 2)))
