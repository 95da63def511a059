"""A search among subsets, redone in each of a block of training sets at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.estimators.answers import InFrames, Reading, Steps, Totals, Traced
from lsqlab.estimators.base import traced_in_turn
from lsqlab.estimators.model import Coefficients
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.smoother import noise_variance
from lsqlab.linalg.span import lengths
from lsqlab.linalg.subsets.candidates import Candidates
from lsqlab.linalg.subsets.problems import Found, Problems, Rows, basis_of, predictions, problem_of, terms_of

_NUMBERS_AT_ONCE = 2**20  # in the largest array of a block


@dataclass(frozen=True, eq=False, kw_only=True)
class _Selected(InFrames):
    """In the original design's frame. The coefficients are kept apart, so that a dropped one is exactly 0."""

    estimates: Coefficients

    def coefficients(self) -> Coefficients:
        return self.estimates


class Blocks:
    """For a design whose terms are independent."""

    def __init__(self, stage: Stage, candidates: Candidates) -> None:
        self.stage, self.candidates, self.terms = stage, candidates, terms_of(stage.noiseless)
        fixed, size = stage.projector.fixed, stage.design.size
        self.reading = Reading(stage.test, fixed.to_terms, fixed.readout())
        searched = candidates.most * size * (candidates.most if candidates.search == "best" else 4)
        self.at_once = min(stage.at_once(), max(_NUMBERS_AT_ONCE // max(searched, stage.data.n * size), 1))

    def found(self, sets: TrainingSets) -> Found | None:
        """None if some redrawn design lost rank."""
        stage, (frames, coordinates, rss, residuals) = self.stage, self.stage.project(sets)
        if not frames.sound.all():
            return None
        held: list[Array] = []

        def rows(some: slice | Array) -> Rows:
            if not held:
                held.append(residuals().reshape(len(sets), -1))
            return Rows(frames.frame[..., some].mT, held[0][:, some], frames.roots[:, some] ** 2)

        terms = self.terms._replace(vectors=self.terms.vectors @ frames.triangle.mT)
        target, exact_below = coordinates.mT.reshape(len(sets), -1), stage.noiseless.exact_below
        problems = Problems(terms, target, rss.ravel(), exact_below, stage.data.n, rows, stage.reps)
        return Found(self.candidates, problems)

    def in_original_frame(self, sets: TrainingSets, vectors: Array) -> Array:
        """Rows (R, m, k), from each training set's own frame."""
        return vectors if sets.redrawn is None else vectors @ self.stage.project(sets).frames.inverse.mT

    def answers(self, sets: TrainingSets, found: Found, best: Array) -> InFrames:
        each, target, n = np.arange(len(sets)), found.problems.target, self.stage.data.n
        chain, rank = self.candidates.chain_of(found.members[each, best]), target.shape[1]
        basis = basis_of(found.problems.terms, chain.order, with_terms=True)
        basis[np.arange(basis.shape[1]) >= chain.stops] = 0.0
        coordinates, loadings = (basis[..., :rank] @ target[..., None]).mT, basis[..., rank:]
        rss, df = found.rss[each, best], found.ranks[each, best]
        noise_sd, unit_se = np.sqrt(noise_variance(rss, n - df)), lengths(loadings.mT).T
        directions = self.in_original_frame(sets, basis[..., :rank])
        return _Selected(
            self.reading,
            Totals(best >= 0, rss, df, n - df, chain.stops[:, 0]),
            (coordinates @ directions).transpose(1, 2, 0),
            noise_sd[None],
            noise_sd[None],
            covariance=(directions.mT @ directions * noise_sd[:, None, None] ** 2)[None],
            estimates=Coefficients(
                (coordinates @ loadings)[:, 0].T, np.where(unit_se > 0, unit_se * noise_sd, 0.0)
            ),
        )


def steps(stage: Stage, candidates: Candidates) -> Steps:
    """A step for each size, with whichever terms the search finds in each training set."""
    labels: dict[str, Any] = {"b": candidates.sizes, "penalty": np.zeros(len(candidates.sizes))}

    def of_one(data: Dataset) -> Traced:
        fit = least_squares(stage.design, data)
        found = Found(candidates, problem_of(fit, stage.reps))
        return Traced(predictions(found, fit.span, stage.test.inputs), found.rss[0], found.ranks[0])

    in_turn = traced_in_turn(stage, labels, of_one)
    if stage.noiseless.df < stage.design.size:
        return in_turn
    blocks = Blocks(stage, candidates)

    def trace(sets: TrainingSets) -> Traced:
        if (found := blocks.found(sets)) is None:
            return in_turn.trace(sets)
        fitted = blocks.in_original_frame(sets, found.fitted).transpose(1, 2, 0)
        return Traced(blocks.reading.readout @ fitted, found.rss.T, found.ranks.T.astype(float))

    return Steps(labels, trace, blocks.at_once)
