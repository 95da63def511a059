"""Least squares that chooses its own terms: by a search for each size, and by a criterion among the sizes."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from msgspec import structs

from lsqlab.arrays import Array
from lsqlab.config.keys import DEFAULTS
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.design.functions import Bumps
from lsqlab.design.recipes import Basis
from lsqlab.design.splines import Splines
from lsqlab.design.subset import restricted
from lsqlab.errors import FitError, LsqlabError
from lsqlab.estimators import growing, searching
from lsqlab.estimators.answers import Answers, Solver, Steps
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.model import Coefficients, LinearModel
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.linalg.folds import least, within_one_se
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.smoother import Scores
from lsqlab.linalg.subsets.candidates import Candidates, Search, candidates_of
from lsqlab.linalg.subsets.problems import Found, problem_of
from lsqlab.linalg.subsets.validation import k_fold, leave_one_out, loocv_is_quick
from lsqlab.streams import USUAL_FOLDS, random_folds


def folds_of(count: int | None, seed: int, n: int) -> list[Array]:
    if count is not None and count > n:
        raise LsqlabError(f"folds is {count}, but there are only {n} points. Give {n} or fewer.")
    return random_folds(seed, n, count or min(USUAL_FOLDS, n))


class Judged(NamedTuple):
    criterion: str
    scores: Array  # (G, L)
    best: Array  # (G,): the place of the chosen size, or −1 if the criterion is undefined throughout


class Choice(NamedTuple):
    """What one dataset selects."""

    design: Design  # of the terms that are kept
    kept: Array  # their places in the whole design
    found: Found
    judged: Judged


class SelectedModel(LinearModel, frozen=True, kw_only=True, dict=True):
    """The model of some terms, which answers for them all. A dropped one's interval is the point 0."""

    kept: Array
    size: int

    def coefficients(self) -> Coefficients:
        every = np.zeros((2, self.size))
        every[:, self.kept] = super().coefficients()
        return Coefficients(*every)


class Selecting(Estimator, frozen=True, kw_only=True):
    """The options by which least squares keeps only some of a design's terms, and at most `b`."""

    select: Literal["aic", "bic", "loocv", "gcv", "kfold", "one_se"] | None = None
    search: Search = "nested"
    b: int | None = None
    folds: int | None = None
    seed: int = DEFAULTS.seed
    errors: Literal["independent", "ar1"] = "independent"  # of the final fit; the choice ignores it

    only_in_brackets: ClassVar[tuple[str, ...]] = ("select",)

    @property
    def complexity(self) -> str:
        return "b" if self.select is None else "df"

    @property
    def searches(self) -> bool:
        return self.search != "nested"

    @property
    def draws_folds(self) -> bool:
        return self.select == "kfold" or (self.select == "one_se" and self.searches)

    def idle_options(self) -> set[str]:
        """Whether the key `b` has an effect is for the experiment to say."""
        return {"b"} if self.draws_folds else {"b", "folds", "seed"}

    @property
    def plain(self) -> Self:
        """The same estimator, keeping every term."""
        return structs.replace(self, select=None, search="nested", b=None)

    def narrows(self, design: Design) -> bool:
        """Whether it may leave out some of this design."""
        return self.select is not None or (self.b or design.size) < design.size

    def candidates(self, design: Design, n: int) -> Candidates:
        recipe = design.recipe
        if not self.searches and isinstance(recipe, Basis) and isinstance(recipe.functions, Bumps | Splines):
            raise LsqlabError(
                "The functions of this basis move with b, so its first few are no smaller model for ols to "
                "select. Compare its sizes with sweep, or give search=forward or search=best."
            )
        return candidates_of(design, self.search, min(self.b or design.size, n))

    def judged(self, found: Found, data: Dataset) -> Judged:
        """The smallest model wins a tie, and so the smallest exact fit with rows to spare wins outright."""
        rss, ranks = found.rss, found.ranks
        if self.select is None:
            return Judged("train_mse", rss / data.n, np.full(len(rss), rss.shape[1] - 1))
        if self.select in ("aic", "bic", "gcv"):
            sums = Scores(data, rss, np.full_like(rss, np.nan), ranks, data.n - ranks)
            price = 2.0 if self.select == "aic" else math.log(data.n)
            scores = sums.gcv if self.select == "gcv" else sums.information(price)
            return Judged(
                self.select, scores, least(np.where((rss == 0) & (ranks < data.n), -np.inf, scores))
            )
        by_folds = self.select == "kfold" or (self.select == "one_se" and not loocv_is_quick(found))
        scores, se = (
            k_fold(found, folds_of(self.folds, self.seed, data.n)) if by_folds else leave_one_out(found)
        )
        best = within_one_se(scores, se) if self.select == "one_se" else least(scores)
        return Judged("kfold" if by_folds else "loocv", scores, best)

    def choose(self, design: Design, data: Dataset) -> Choice:
        candidates, whole = self.candidates(design, data.n), least_squares(design, data)
        found = Found(candidates, problem_of(whole))
        judged = self.judged(found, data)
        if judged.best[0] < 0:
            raise FitError(
                f"{judged.criterion} is undefined for every model, so it selects none. Give more points."
            )
        kept, span = np.flatnonzero(found.members[0, judged.best[0]]), whole.span
        return Choice(restricted(design, kept, span.sizes, data), kept, found, judged)

    def selected_fit(self, design: Design, data: Dataset) -> Fit:
        choice = self.choose(design, data)
        fit = self.plain.fit(choice.design, data)
        model = SelectedModel(**structs.asdict(fit.model), kept=choice.kept, size=design.size)
        return replace(fit, model=model, summary={**fit.summary, "b": len(choice.kept)})

    def selected_solver(self, stage: Stage, classical: bool) -> Solver:
        """Whole blocks at once for classical intervals on independent terms; else a loop."""
        candidates, looped = self.candidates(stage.design, stage.data.n), self.looped(stage)
        if not classical or self.errors != "independent" or stage.noiseless.df < stage.design.size:
            return looped
        blocks = searching.Blocks(stage, candidates)

        def solve(sets: TrainingSets) -> Answers:
            if (found := blocks.found(sets)) is None:
                return looped.solve(sets)
            return blocks.answers(sets, found, self.judged(found, stage.data).best)

        return Solver(solve, blocks.at_once)

    def fit_repetition(self, stage: Stage, data: Dataset, number: int) -> Fit | None:
        """A selection needs no rank of the terms that it may leave out."""
        if not self.narrows(stage.design):
            return super().fit_repetition(stage, data, number)
        try:
            return self.fit(stage.design, data)
        except FitError:
            return None

    def path(self, stage: Stage) -> Iterator[Steps]:
        listed = stage.designs.listed if self.searches else None
        if self.select is not None:
            own = stage.sized(listed) if listed else stage
            most = self.candidates(own.design, own.data.n).most
            yield self.one_step(own, {"b": np.array([most]), "penalty": np.zeros(1)})
        elif self.errors != "independent":
            for size in stage.designs.sizes:
                own = stage.sized(listed or (stage.designs.sizes[-1] if self.searches else size))
                yield structs.replace(self, b=size).one_step(
                    own, {"b": np.array([size]), "penalty": np.zeros(1)}
                )
        elif self.searches:
            most = stage.designs.sizes[-1]
            own = stage.sized(listed or most)
            yield searching.steps(own, candidates_of(own.design, self.search, min(most, own.data.n)))
        else:
            yield from growing.steps(self.plain, stage)
