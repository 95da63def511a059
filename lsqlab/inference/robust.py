"""The robust covariances by name: of one fit, or of a block of repetitions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.errors import FitError, LsqlabError
from lsqlab.groups import grouped_order, run_sums
from lsqlab.inference import sandwich
from lsqlab.inference.blind import blind_directions, blind_in
from lsqlab.inference.bootstrap import resample_counts, resampled
from lsqlab.inference.covariance import Covariance
from lsqlab.linalg.additive import AdditiveFit
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.series import row_order
from lsqlab.linalg.smoother import LEVERAGE_ONE
from lsqlab.machine.memory import require_memory
from lsqlab.machine.passes import over_blocks

POWERS = {"hc0": 0, "hc1": 0, "hc2": 1, "hc3": 2}  # of 1 − h, by which each divides a squared residual


class Found(NamedTuple):
    matrices: Array  # (G, K, k, k); NaN if too many resamples lost rank
    facts: dict[str, Array]  # what it chose or counted: lags, clusters, resamples


class Robust(NamedTuple):
    kind: str
    lags: int | None = None
    resamples: int = 0
    seed: int = 0
    cluster: Array | None = None  # each row's, numbered from 0 with none left out

    @property
    def clusters(self) -> int | None:
        return None if self.cluster is None else int(self.cluster.max()) + 1

    def interval_df(self, residual_df: int) -> int:
        return residual_df if self.clusters is None else self.clusters - 1

    def factor(self, n: int, rank: float) -> float:
        """The correction for the degrees of freedom that the fit took from the residuals."""
        if self.kind == "cluster" and self.clusters:
            return self.clusters / (self.clusters - 1) * (n - 1) / (n - rank)
        return n / (n - rank) if self.kind in ("hc1", "hac") else 1.0

    def of_block(
        self, frames: Array, residuals: Array, order: Array | None = None, blind: Array | None = None
    ) -> Found:
        """Shapes are those of `sandwich`. `order`, (G, n), puts the rows in order of time, for hac."""
        _, rank, n = frames.shape
        facts = {} if self.clusters is None else {"clusters": np.array(self.clusters)}
        if self.kind in POWERS:
            matrices = sandwich.unequal(frames, residuals, POWERS[self.kind])
        elif self.kind == "hac":
            if order is not None:
                frames, residuals = (
                    np.take_along_axis(each, order[:, None], 2) for each in (frames, residuals)
                )
            facts["lags"] = self._lags(residuals)
            matrices = sandwich.bartlett(frames, residuals, facts["lags"])
        elif self.kind == "cluster" and self.cluster is not None:
            matrices = sandwich.clustered(frames, residuals, self.cluster)
        else:
            units = np.arange(n) if self.cluster is None else self.cluster
            counts = resample_counts(self.seed, self.resamples, units, rank)
            matrices, facts["resamples"] = resampled(frames, residuals, counts, blind)
            matrices[facts["resamples"] < max(self.resamples / 2, 2)] = np.nan
        matrices *= self.factor(n, rank)
        return Found(matrices, facts)

    def _lags(self, residuals: Array) -> Array:
        """For residuals in order of time along the last axis."""
        if self.lags is None:
            return sandwich.usual_lags(residuals)
        if self.lags >= (n := residuals.shape[-1]):
            raise LsqlabError(
                f"lags is {self.lags:,}, but there are only {n:,} rows. Give at most a quarter as many, or "
                "leave it out."
            )
        return np.full(residuals.shape[:-1], self.lags)

    def of_fit(self, fit: LeastSquares) -> tuple[Covariance, dict[str, int]]:
        if not fit.residual_df:
            return Covariance(np.array(np.nan)), {}
        if self.kind in POWERS:
            return self._in_blocks(fit, fit.remainder), {}
        if self.kind == "hac":
            return self._by_windows(fit)
        by_cluster = self.cluster if self.kind == "cluster" else None
        held = fit.data.n if by_cluster is None else int(by_cluster.max()) + 1
        require_memory(4 * fit.df * held, f"covariance: {self.kind}", "Use fewer terms, or hc3.")
        if by_cluster is not None:
            return self._by_cluster(fit, by_cluster), {"clusters": held}
        frame = np.concatenate(list(fit.over_blocks(fit.frame)), axis=1)
        residual, blind = fit.remainder(frame, slice(None))[0], blind_in(frame, self.cluster)
        found = self.of_block(frame[None], residual[None, None], blind=blind)
        facts = {name: int(value.item()) for name, value in found.facts.items()}
        if np.isnan(found.matrices).any():
            raise FitError(
                f"Only {facts['resamples']:,} of the {self.resamples:,} bootstrap samples determine every "
                "term: some level or term rests on very few rows. Use covariance: hc3."
            )
        return Covariance(found.matrices[0, 0], blind), facts

    def of_penalised(self, fit: AdditiveFit, residual: Array, variance: float) -> Covariance:
        """HC0 to HC3, from the weighted and whitened residuals. It replaces the sampling part FFᵀ of the
        posterior covariance, and keeps the rest, which stands for the bias."""
        sampling = self._in_blocks(
            fit, lambda frame, rows: (residual[rows], sandwich.leverages(frame[None])[0])
        )
        grams = over_blocks(lambda rows: (frame := fit.frame(rows)) @ frame.T, fit.data.n, fit.block_rows)
        bias = np.eye(fit.span.rank) - sum(grams)
        return Covariance(sampling.values + variance * bias, sampling.blind)

    def _in_blocks(
        self, fit: LeastSquares | AdditiveFit, remainder: Callable[[Array, slice], tuple[Array, Array]]
    ) -> Covariance:
        """`remainder` gives the residuals and the leverages of some rows, from their frame."""

        def block(rows: slice) -> tuple[Array, Array]:
            frame = fit.frame(rows)
            residual, leverage = remainder(frame, rows)
            matrix = sandwich.unequal(frame[None], residual[None, None], POWERS[self.kind], leverage[None])
            return matrix[0, 0], frame.T[np.flatnonzero(leverage > 1 - LEVERAGE_ONE)]

        total = np.zeros((fit.span.rank, fit.span.rank))
        alone: list[Array] = []
        for matrix, rows in over_blocks(block, fit.data.n, fit.block_rows):
            total += matrix
            alone.extend(rows)
        return Covariance(total * self.factor(fit.data.n, fit.df), np.array(alone) if alone else None)

    def _by_windows(self, fit: LeastSquares) -> tuple[Covariance, dict[str, int]]:
        order, n = row_order(fit.data)[0], fit.data.n
        parts = fit.over_blocks(lambda rows: fit.remainder(fit.frame(rows), rows))
        residual, leverage = map(np.concatenate, zip(*parts))
        residual = residual[order]
        lags = int(self._lags(residual))
        matrix = sandwich.bartlett_in_blocks(
            lambda places: fit.frame(order[places]) * residual[places], n, lags, fit.block_rows
        )
        blind = blind_directions(fit.frame, leverage, None)
        return Covariance(matrix * self.factor(n, fit.df), blind), {"lags": lags}

    def _by_cluster(self, fit: LeastSquares, cluster: Array) -> Covariance:
        def scores_and_leverage(rows: Array) -> Array:
            residual, leverage = fit.remainder(frame := fit.frame(rows), rows)
            return np.concatenate([frame * residual, [leverage]])

        sums = sums_by_cluster(fit, cluster, scores_and_leverage)
        matrix = sums[:-1] @ sums[:-1].T * self.factor(fit.data.n, fit.df)
        return Covariance(matrix, blind_directions(fit.frame, sums[-1], cluster))


def sums_by_cluster(fit: LeastSquares, cluster: Array, values: Callable[[Array], Array]) -> Array:
    """Of `values`, which gives (k, rows) for a block of the sorted rows at a time: (k, clusters)."""
    order = grouped_order(cluster)
    parts, owners = zip(
        *fit.over_blocks(lambda places: run_sums(values(order[places]), cluster[order[places]]))
    )
    return run_sums(np.concatenate(parts, axis=1), np.concatenate(owners))[0]
