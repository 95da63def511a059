"""From one estimator's tallies to its performance measures, each with its Monte Carlo standard error."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsqlab.arrays import Array, Table, without_rounding
from lsqlab.simulation import agreement, theory
from lsqlab.simulation.histograms import histogram_table
from lsqlab.simulation.moments import Estimate, Moments, mean_df, median, rate, root, unsettled, with_mcse
from lsqlab.simulation.outcomes import Entrant, PointsError
from lsqlab.simulation.repetitions import Repetitions
from lsqlab.simulation.trials import Trial
from lsqlab.tables import one_row

_ROUNDING = 1e-14  # of the truth: a smaller bias is the rounding of the mean


@dataclass(frozen=True, eq=False)
class Performance:
    name: str
    entrant: Entrant
    trial: Trial
    repetitions: Repetitions
    of_points: PointsError

    @property
    def estimates(self) -> Moments:
        found: Moments = self.trial.tally["estimate"]
        return found

    @property
    def reps(self) -> int:
        """Those that did not fail."""
        return self.estimates.reps

    @property
    def selects(self) -> bool:
        return "sizes" in self.trial.tally

    @property
    def has_coefficients(self) -> bool:
        return bool(np.isfinite(self.estimates.mean).any())

    @cached_property
    def exact(self) -> theory.Exact:
        stage, solver, truth, _ = self.entrant
        linear = None if solver.linear is None or stage.redraws else solver.linear()
        return theory.exact(stage, self.repetitions, linear, truth)

    @cached_property
    def by_term(self) -> dict[str, Estimate]:
        estimates, truth, tally = self.estimates, self.entrant.truth, self.trial.tally
        second_moment = self.repetitions.truth.noise.second_moment
        model_se = second_moment(root(tally["model_variance"].average))
        # An exact fit has no interval, but a term that selection drops has the interval {0}.
        dropped = self.selects and bool(self.repetitions.truth.sigma)
        has_interval = model_se.value >= 0 if dropped else model_se.value > 0
        covered, rejected, _ = np.where(has_interval, tally["hits"], np.nan)
        bias = without_rounding(estimates.mean - truth, np.abs(truth), _ROUNDING)
        return {
            "bias": Estimate(bias, estimates.average.mcse),
            "empirical_se": second_moment(root(estimates.variance)),
            "model_se": model_se,
            "mse": second_moment(estimates.mean_square(truth)),
            "coverage": rate(covered, self.reps),
            "power": rate(rejected, self.reps),
        }

    @cached_property
    def overall(self) -> dict[str, Estimate]:
        tally, second_moment = self.trial.tally, self.repetitions.truth.noise.second_moment
        return {
            "prediction_mse": second_moment(tally["prediction_mse"].average),
            "prediction_coverage": rate(tally["predicted"], tally["offered"]),
            "coefficient_mse": second_moment(tally["coefficient_mse"].average),
            "mean_df": mean_df(tally["df"]),
        }

    @property
    def is_unsettled(self) -> bool:
        """A term that is seldom kept has a noisy MSE by nature, so under selection only the sum counts."""
        of_terms = self.overall["coefficient_mse"] if self.selects else self.by_term["mse"]
        means = (of_terms, self.overall["prediction_mse"])
        return self.reps > 0 and any(unsettled(mean, self.reps).any() for mean in means)

    @cached_property
    def keys(self) -> Table:
        terms = np.array(self.entrant.stage.design.terms)
        return {"estimator": np.full(len(terms), self.name), "term": terms}

    def term_tables(self) -> dict[str, Table]:
        tally, second_moment = self.trial.tally, self.repetitions.truth.noise.second_moment
        tables = {
            "estimates": self.keys | self._estimates(),
            "performance": self.keys | self._performance(),
        }
        if self.has_coefficients or not self.reps:
            tables["histogram"] = histogram_table(self.keys, self.trial.edges, tally["histogram"])
        if "bias_difference" in tally:
            gaps = {
                "bias_difference": tally["bias_difference"].average,
                "mse_difference": second_moment(tally["mse_difference"].average),
            }
            tables["differences"] = self.keys | with_mcse(gaps)
        if self.selects:
            sizes = np.arange(len(tally["sizes"]))[0 if tally["sizes"][0] else 1 :]
            rates = with_mcse({"rate": rate(tally["sizes"][sizes], self.reps)})
            tables["selection"] = {"estimator": np.full(len(sizes), self.name), "b": sizes} | rates
        return tables

    def overall_tables(self) -> dict[str, Table]:
        tally, pilot, exact = self.trial.tally, self.trial.pilot, self.exact
        row = {"estimator": self.name, "failed": self.repetitions.settings.reps - self.reps}
        error = self.overall["prediction_mse"].widened(self.of_points.own)
        row |= with_mcse(self.overall | {"prediction_mse": error}) | {
            "theory_prediction_mse": exact.prediction_mse,
            "theory_prediction_coverage": exact.prediction_coverage,
            "theory_coefficient_mse": np.sum(exact.bias**2 + exact.sd**2),
            "median_prediction_mse": median(pilot.prediction_mse[pilot.sound]),
        }
        tables = {"prediction": one_row(row)}
        if (gap := "prediction_mse_difference") in tally:
            paired = self.repetitions.truth.noise.second_moment(tally[gap].average)
            gain = with_mcse({gap: paired.widened(self.of_points.paired)})
            tables["prediction_differences"] = one_row({"estimator": self.name, **gain})
        return tables

    def _estimates(self) -> Table:
        estimates, truth, pilot = self.estimates, self.entrant.truth, self.trial.pilot
        has_sign = (truth != 0) & np.isfinite(estimates.mean)
        rates = {"sign_flip_rate": rate(np.where(has_sign, self.trial.tally["hits"][2], np.nan), self.reps)}
        if self.selects:
            rates["kept_rate"] = rate(self.trial.tally["kept"], self.reps)
        return {
            "truth": truth,
            "mean": estimates.mean,
            "sd": np.sqrt(estimates.squares / self.reps),
            "theory_sd": self.exact.sd,
            **with_mcse(rates),
            "median": median(pilot.estimate[:, pilot.sound]),
        }

    def _performance(self) -> Table:
        exact = self.exact
        return with_mcse(self.by_term) | {
            "theory_bias": exact.bias,
            "theory_empirical_se": exact.sd,
            "theory_model_se": exact.model_se,
            "theory_mse": exact.bias**2 + exact.sd**2,
            "theory_coverage": exact.coverage,
            "theory_power": exact.power,
        }

    def scores(self) -> dict[str, float]:
        """How many standard errors each simulated value lies from theory."""
        exact, measures, overall, reps = self.exact, self.by_term, self.overall, np.float64(self.reps)
        mean, kurtosis = self.entrant.truth + exact.bias, exact.excess_kurtosis
        by_term: dict[str, Array] = {
            "bias": agreement.mean_score(self.estimates.average, mean, exact.sd / np.sqrt(reps)),
            "empirical_se": agreement.ratio_score(
                measures["empirical_se"], exact.sd, np.sqrt((2 + kurtosis) / (4 * reps))
            ),
            "coverage": agreement.rate_score(measures["coverage"].value, exact.coverage, self.reps),
            "power": agreement.rate_score(measures["power"].value, exact.power, self.reps),
        }
        scores = {
            f"{measure} of {term}": score
            for measure, found in by_term.items()
            for term, score in zip(self.keys["term"], found)
        }
        least = np.sqrt((2 + np.fmax.reduce(kurtosis, initial=self._unknown_kurtosis)) / reps)
        scores["prediction_mse"] = agreement.ratio_score(
            overall["prediction_mse"], exact.prediction_mse, least
        )
        scores["prediction_coverage"] = agreement.rate_score(
            overall["prediction_coverage"].value, exact.prediction_coverage, self.reps
        )
        return {f"{self.name} {what}": float(score) for what, score in scores.items()}

    @property
    def _unknown_kurtosis(self) -> float:
        """No linear estimate has heavier tails than the noise itself."""
        return 0.0 if self.has_coefficients else self.repetitions.truth.noise.excess_kurtosis
