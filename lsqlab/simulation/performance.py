"""From the tallies of a simulation to its performance measures, each with its Monte Carlo standard error."""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table, without_rounding
from lsqlab.simulation import agreement, theory
from lsqlab.simulation.moments import Estimate, Moments, rate, root, unsettled, with_mcse
from lsqlab.simulation.trials import BINS, Simulation, Trials
from lsqlab.tables import one_row


class Performance(NamedTuple):
    """One estimator's rows of each table, and how far each simulated value is from theory."""

    tables: dict[str, Table]
    scores: dict[str, float]
    unsettled: bool


def performance(simulation: Simulation, trials: Trials, name: str) -> Performance:
    stage, repetitions, truth = simulation.stage, simulation.repetitions, simulation.truth
    settings, terms = repetitions.settings, np.array(stage.design.terms)
    tally = {measure: value for (estimator, measure), value in trials.tally.items() if estimator == name}
    estimates: Moments = tally["estimate"]
    reps, second_moment = estimates.reps, repetitions.truth.noise.second_moment
    linear = simulation.solvers[name].linear
    exact = theory.exact(stage, repetitions, None if linear is None or stage.redraws else linear(), truth)
    model_se = second_moment(root(tally["model_variance"].average))
    has_interval = np.where(model_se.value > 0, 1.0, np.nan)
    covered, rejected, flipped = tally["hits"]
    measures = {
        "bias": Estimate(
            without_rounding(estimates.mean - truth, np.abs(truth), 1e-14), estimates.average.mcse
        ),
        "empirical_se": second_moment(root(estimates.variance)),
        "model_se": model_se,
        "mse": second_moment(estimates.mean_square(truth)),
        "coverage": rate(covered * has_interval, reps),
        "power": rate(rejected * has_interval, reps),
    }
    expected = dict(
        zip(
            measures,
            (exact.bias, exact.sd, exact.model_se, exact.bias**2 + exact.sd**2, exact.coverage, exact.power),
        )
    )
    prediction = {
        "prediction_mse": second_moment(tally["prediction_mse"].average),
        "prediction_coverage": rate(tally["predicted"], tally["offered"]),
    }
    keys = {"estimator": np.full(len(terms), name), "term": terms}
    edges, (median, median_error) = trials.edges[name], trials.medians[name]
    tables = {
        "estimates": keys
        | {
            "truth": truth,
            "mean": estimates.mean,
            "sd": np.sqrt(estimates.squares / reps),
            "theory_sd": exact.sd,
        }
        | with_mcse(
            {
                "sign_flip_rate": rate(
                    np.where((truth != 0) & np.isfinite(estimates.mean), flipped, np.nan), reps
                )
            }
        )
        | {"median": median},
        "performance": keys
        | with_mcse(measures)
        | {f"theory_{key}": value for key, value in expected.items()},
        "prediction": one_row(
            {"estimator": name, "failed": settings.reps - reps}
            | with_mcse(prediction)
            | {
                "theory_prediction_mse": exact.prediction_mse,
                "theory_prediction_coverage": exact.prediction_coverage,
            }
            | {"median_prediction_mse": median_error}
        ),
        "histogram": {key: np.repeat(column, BINS) for key, column in keys.items()}
        | {
            "bin_low": edges[:, :-1].ravel(),
            "bin_high": edges[:, 1:].ravel(),
            "count": tally["histogram"].ravel(),
        },
    }
    if "bias_difference" in tally:
        tables["differences"] = keys | with_mcse(
            {
                "bias_difference": tally["bias_difference"].average,
                "mse_difference": second_moment(tally["mse_difference"].average),
            }
        )
        gain = with_mcse(
            {"prediction_mse_difference": second_moment(tally["prediction_mse_difference"].average)}
        )
        tables["prediction_differences"] = one_row({"estimator": name, **gain})
    count = np.float64(reps)
    by_term: dict[str, Array] = {
        "bias": agreement.mean_score(estimates.average, truth + exact.bias, exact.sd / np.sqrt(count)),
        "empirical_se": agreement.ratio_score(
            measures["empirical_se"], exact.sd, np.sqrt((2 + exact.excess_kurtosis) / (4 * count))
        ),
        "coverage": agreement.rate_score(measures["coverage"].value, exact.coverage, reps),
        "power": agreement.rate_score(measures["power"].value, exact.power, reps),
    }
    scores = {
        f"{name} {measure} of {term}": score
        for measure, found in by_term.items()
        for term, score in zip(terms, found)
    }
    least = np.sqrt((2 + np.max(exact.excess_kurtosis)) / count)
    scores[f"{name} prediction_mse"] = agreement.ratio_score(
        prediction["prediction_mse"], exact.prediction_mse, least
    )
    scores[f"{name} prediction_coverage"] = agreement.rate_score(
        prediction["prediction_coverage"].value, exact.prediction_coverage, reps
    )
    shaky = reps > 0 and (
        unsettled(measures["mse"], reps).any() or unsettled(prediction["prediction_mse"], reps)
    )
    return Performance(tables, scores, bool(shaky))
