"""Break one formula at a time, in a copy of the project, and fail if the tests do not notice.

Only tests against independent references count. A saved baseline would notice any change at all.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]


class Mutation(NamedTuple):
    name: str
    file: str  # under lsqlab/
    right: str
    wrong: str
    tests: str  # under tests/


MUTATIONS = [
    Mutation(
        "ridge's simulated intervals are tripled",
        "estimators/ridge.py",
        "shares = self.ridge.error_shares(keep).mT",
        "shares = 3 * self.ridge.error_shares(keep).mT",
        "simulation/test_montecarlo.py",
    ),
    Mutation(
        "ridge's simulated t has least squares' df",
        "estimators/ridge.py",
        "df.ravel(), interval_df)",
        "df.ravel(), turned.spare_df)",
        "estimators/test_contract.py",
    ),
    Mutation(
        "posterior intervals forget the unseen directions",
        "estimators/model.py",
        "np.sqrt(se**2 + unseen",
        "np.sqrt(se**2 + 0 * unseen",
        "estimators/test_ridge.py",
    ),
    Mutation(
        "a prediction interval forgets the mean's error",
        "inference/intervals.py",
        "np.sqrt(se**2 + new_variance)",
        "np.sqrt(0 * se + new_variance)",
        "estimators/test_least_squares.py",
    ),
    Mutation(
        "a simulated prediction interval forgets the mean's error",
        "estimators/answers.py",
        "variance + self.noise_sd.ravel() ** 2",
        "self.noise_sd.ravel() ** 2",
        "estimators/test_contract.py",
    ),
    Mutation(
        "GCV's denominator is not squared",
        "linalg/smoother.py",
        "n * rss / residual_df**2",
        "rss / residual_df",
        "estimators/test_least_squares.py",
    ),
    Mutation(
        "REML counts one contrast too many",
        "linalg/smoother.py",
        "np.exp(log_determinant / contrasts)",
        "np.exp(log_determinant / (contrasts + 1))",
        "estimators/test_choosing.py",
    ),
    Mutation(
        "LOOCV's standard error has divisor n",
        "linalg/smoother.py",
        " * data.n / (data.n - 1))",
        ")",
        "estimators/test_choosing.py",
    ),
    Mutation(
        "the studentized residual keeps its own df",
        "inference/influence.py",
        "deleted_df = fit.residual_df - 1 if",
        "deleted_df = fit.residual_df if",
        "estimators/test_least_squares.py",
    ),
    Mutation(
        "clusters lose their small-sample factor",
        "inference/robust.py",
        "self.clusters / (self.clusters - 1) * ",
        "",
        "inference/test_covariances.py",
    ),
    Mutation(
        "an outlier's p is one-sided",
        "inference/checks/outlier.py",
        "np.minimum(1.0, 2 * evidence",
        "np.minimum(1.0, evidence",
        "inference",
    ),
    Mutation(
        "Huber's errors lose their correction",
        "linalg/huber.py",
        "scale = correction * ",
        "scale = ",
        "estimators/test_labels.py",
    ),
    Mutation(
        "a simulated bias² keeps the mean's variance",
        "simulation/decomposition.py",
        "bias**2 - mean_variance",
        "bias**2",
        "simulation/test_biasvar.py",
    ),
    Mutation(
        "the standard error of a root is doubled",
        "simulation/moments.py",
        "estimate.mcse / (2 * value)",
        "estimate.mcse / value",
        "simulation/test_montecarlo.py",
    ),
    Mutation(
        "nearest neighbours ignore the weights",
        "estimators/knn.py",
        "np.ones(data.n) if data.weights is None else data.weights",
        "np.ones(data.n)",
        "estimators/test_own_objects.py",
    ),
]


def noticed(mutation: Mutation, copy: Path) -> bool:
    path = copy / "lsqlab" / mutation.file
    text = path.read_text(encoding="utf-8")
    if text.count(mutation.right) != 1:
        sys.exit(f"{mutation.file} does not hold {mutation.right!r} exactly once. Update this script.")
    path.write_text(text.replace(mutation.right, mutation.wrong), encoding="utf-8")
    command = [sys.executable, "-B", "-m", "pytest", "--quiet", "--exitfirst", f"tests/{mutation.tests}"]
    ran = subprocess.run(command, cwd=copy, env=os.environ | {"PYTHONPATH": str(copy)}, capture_output=True)
    path.write_text(text, encoding="utf-8")
    return ran.returncode == 1  # pytest's status for a test that failed, not for one that could not run


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "project")
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        missed = 0
        for mutation in MUTATIONS:
            found = noticed(mutation, copy)
            missed += not found
            print(f"{'noticed' if found else 'MISSED':9}{mutation.name}", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
