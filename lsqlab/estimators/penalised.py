"""The options that ridge and the spline share for setting λ, and the path of λ that they follow."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Degrees, Listed, Penalty
from lsqlab.estimators import pinning
from lsqlab.estimators.answers import Steps
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.stage import Stage
from lsqlab.linalg.search import Wanted, penalties_for
from lsqlab.linalg.smoother import Path, Smoother

USUAL_STEPS = 12
_MANY_DF = 20  # below this, following the mean of each group of ties is no sign of following noise
Selection = Literal["loocv", "gcv", "reml", "one_se"]


class Penalised(Estimator, frozen=True, kw_only=True):
    """`penalty` beats `df`, which beats `select`. With none of the three, a simulation follows the path."""

    penalty: Penalty | None = None
    df: Degrees | None = None
    select: Selection | None = "loocv"
    penalties: Annotated[tuple[Penalty, ...], Listed] | None = None
    dfs: Annotated[tuple[Degrees, ...], Listed] | None = None

    usual_select: ClassVar[str] = "loocv"

    @property
    def selects(self) -> bool:
        """Whether λ depends on y."""
        return self.penalty is None and self.df is None and self.select is not None

    @property
    def wanted(self) -> Wanted:
        listed = None if self.penalties is None else np.array(self.penalties)
        return Wanted(self.penalty, self.df, self.select or self.usual_select, listed)

    @property
    def complexity(self) -> str:
        return "df"

    @property
    def flexibility(self) -> float:
        return self.df or max(self.dfs or [0.0])

    @property
    def heaviest(self) -> float:
        leaves_out = self.selects and self.select in ("loocv", "one_se")
        return pinning.WHEN_LEFT_OUT if leaves_out else super().heaviest

    def idle_options(self) -> set[str]:
        if self.penalty is not None or self.df is not None:
            return {"select", "penalties", "dfs"}
        if self.selects:
            return {"dfs"}
        return {"penalties"} if self.dfs else set()

    def path(self, stage: Stage) -> Iterator[Steps]:
        yield self.one_step(stage, {}) if self.selects else self.fixed_steps(stage)

    def fixed_steps(self, stage: Stage) -> Steps:
        """The path of λ that do not depend on y."""
        raise NotImplementedError

    def path_penalties(self, path: Path, usual_dfs: Array) -> tuple[Array, Array]:
        """The path's λ and df, by rising df. λ is set on the original design, and held when x is redrawn."""
        if self.penalty is not None:
            penalties = np.array([self.penalty])
        elif self.penalties and self.df is None and not self.dfs:
            penalties = np.sort(self.penalties)[::-1]
        else:
            dfs = np.array([self.df]) if self.df is not None else np.sort(self.dfs or usual_dfs)
            return penalties_for(path, dfs), dfs
        return penalties, path.degrees(penalties)


def interpolation_notes(fit: Smoother, least: int, distinct_x: int | None = None) -> tuple[str, ...]:
    """A note on a fit that is nearer to interpolating than to its stiffest form, which has `least` df."""
    n = fit.data.n
    if fit.df > (least + n) / 2 and n > least:
        spent = f"{fit.df:.1f} df on {n:,} points"
    elif distinct_x and fit.df > max((least + distinct_x) / 2, _MANY_DF):
        spent = f"{fit.df:.1f} df on {distinct_x:,} distinct x"
    else:
        return ()
    return (
        f"The fit nearly interpolates: it spends {spent}. Unless the data have almost no noise, it follows "
        "the noise, and its slopes and forecasts mean little.",
    )
