"""Four checks of what a fit's intervals take for granted."""

from collections.abc import Sequence

import numpy as np

from lsqlab.arrays import Table
from lsqlab.inference.checks.autocorrelation import autocorrelation
from lsqlab.inference.checks.evidence import Check, Evidence, impossible
from lsqlab.inference.checks.lack_of_fit import lack_of_fit
from lsqlab.inference.checks.noise_size import NoiseSize, unequal_noise
from lsqlab.inference.checks.outlier import outlier

NAMES = ("unequal_noise", "autocorrelation", "outlier", "lack_of_fit")


def checks(evidence: Evidence) -> list[Check]:
    """In the order of `NAMES`."""
    if why := evidence.obstacle:
        return [impossible(name, why) for name in NAMES]
    size = NoiseSize(evidence)
    varying = unequal_noise(size)
    neighbours = autocorrelation(evidence, varying.failed or evidence.allowance.unequal)
    return [
        varying,
        neighbours,
        outlier(size, "by_weight" in varying.facts),
        lack_of_fit(evidence, neighbours.failed, varying.failed),
    ]


def by_likely_cause(found: Sequence[Check]) -> list[Check]:
    """The failed checks. One fault can trip several, so each comes before those that it would explain."""

    def place(check: Check) -> int:
        if check.name == "outlier":
            return 0 if check.facts["alone"] else 5
        if check.name == "lack_of_fit" and check.facts.get("may_be_unequal_noise"):
            return 6
        if check.name == "lack_of_fit":
            return 1 if check.facts.get("explains_correlation", True) else 3
        return 2 if check.name == "autocorrelation" else 4

    return sorted((check for check in found if check.failed), key=place)


def checks_table(found: Sequence[Check]) -> Table:
    return {
        "check": np.array([check.name for check in found]),
        "statistic": np.array([check.statistic for check in found]),
        "p": np.array([check.p for check in found]),
        "failed": np.array([check.failed for check in found]),
        "verdict": np.array([check.verdict for check in found]),
    }
