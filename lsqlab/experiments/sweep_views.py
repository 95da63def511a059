"""What `sweep` prints. A sentence names only rows that are in the table above it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.data.dataset import Dataset
from lsqlab.errors import counted, listing
from lsqlab.experiments.sizes import NEARLY_ALL
from lsqlab.experiments.sweep_models import Models
from lsqlab.record import View
from lsqlab.tables import taken

_JUDGES = ("loocv", "gcv", "kfold", "aic", "bic")
_LONGEST_TERMS = 50  # characters that fit beside the training error
_UNCUT_ROWS = 12  # of both tables, that fit on one screen
_MOST_FOLDS = 10_000  # that the key allows
_TITLES = {"nested": "Training error", "forward": "Forward selection", "best": "Best subsets"}


@dataclass(frozen=True, eq=False)
class Sweep:
    search: str
    data: Dataset
    models: Models
    table: Table  # of every size
    shown: Array  # whether `sizes` asks for each
    best: dict[str, int]  # the row that each rule chooses

    @cached_property
    def compared(self) -> Array:
        """The rows of the second table: those asked for, and any that a rule chooses."""
        return np.union1d(np.flatnonzero(self.shown), list(self.best.values())).astype(np.intp)

    def tables(self) -> dict[str, Table]:
        return {} if self.shown[self.compared].all() else {"choices": taken(self.table, self.compared)}

    def views(self) -> list[View]:
        judges = [name for name in (*_JUDGES, "test_mse") if name in self.table]
        if self.models.chooser != "loocv":
            judges.remove("loocv")
        sentences = [self._choice(), self._terms(), self._simpler(), self._comparison(), self._caution()]
        views = [
            View(_TITLES[self.search], "sweep", self._first_columns(), self._fall(), name="training"),
            View(
                "Model selection (* marks each choice)",
                next(iter(self.tables()), "sweep"),
                ["b", "noise_variance", *judges],
                " ".join(filter(None, sentences)),
                marks=self._marks(judges),
                name="selection",
                spare=["noise_variance"],
            ),
        ]
        if "terms" in self.table and "terms" not in views[0].columns:
            views.append(View("The terms of each model", "sweep", ["b", "terms"], extra=True, name="terms"))
        return views

    def _marks(self, judges: list[str]) -> dict[str, int]:
        """A long table is cut to its marked rows and some others, so it marks the simpler choice too."""
        rows = self.compared.tolist()
        marks = {name: rows.index(row) for name, row in self.best.items() if name in judges}
        if len(rows) > _UNCUT_ROWS and self._simpler():
            marks["b"] = rows.index(self.best["one_se"])
        return marks

    def notes(self) -> list[str]:
        sizes, ranks, n, notes = self.table["b"], self.table["rank"], self.data.n, []
        if ranks[-1] < min(sizes[-1], n):
            notes.append(
                f"The rank is only {ranks[-1]} at b = {sizes[-1]}: a term that adds no rank changes no "
                "fitted value."
            )
        if ranks[-1] == n < sizes[-1]:
            notes.append(
                f"From b = {sizes[np.argmax(ranks == n)]} the fit passes through all {counted(n, 'point')}. "
                "Larger models take the coefficients of least norm, which only test error can judge."
            )
        if names := [
            name.upper()
            for name in ("aic", "bic")
            if name in self.best and ranks[self.best[name]] > NEARLY_ALL * n
        ]:
            notes.append(
                f"The choice of {' and '.join(names)} nearly passes through the points, where that criterion "
                "falls without bound whatever the data. Give a smaller max_b."
            )
        if self.models.chooser != "loocv":
            notes.append(
                f"LOOCV would repeat the search {n:,} times, so k-fold chooses b instead."
                + (f" For LOOCV all the same, give folds: {n}." if n <= _MOST_FOLDS else "")
            )
        return notes

    def _first_columns(self) -> list[str]:
        """The changes in the terms stand in for long lists of them, if no row between is left out."""
        if "terms" in self.table:
            if max(map(len, self.table["terms"][self.shown])) <= _LONGEST_TERMS:
                return ["b", "train_mse", "terms"]
            if self.shown.all() and len(self.shown) <= _UNCUT_ROWS:
                return ["b", "train_mse", "change"]
        return ["b", "residual_df", "train_mse"]

    def _fall(self) -> str:
        sizes, errors, models = self.table["b"][self.shown], self.table["train_mse"][self.shown], self.models
        if len(sizes) == 1:
            return f"Training MSE is {errors[0]:.4g} at b = {sizes[0]}."
        course = (
            f"Training MSE went from {errors[0]:.4g} at b = {sizes[0]} to {errors[-1]:.4g} at b = {sizes[-1]}"
        )
        if not models.rises.any():
            course += ", and never rose."
        elif (visible := models.rises[self.shown][1:] & (np.diff(errors) > 0)).any():
            course += f", and rose at b = {sizes[1:][visible][0]}."
        else:
            course += ", and rose at a size that is not shown."
        return f"{course} {self._reason()}"

    def _reason(self) -> str:
        rose = self.models.rises.any()
        if self.search == "best":
            return "Each model has the least of its size" + (" that splits no factor." if rose else ".")
        if not self.models.nested:
            return (
                "A steady fall is not promised here: this family is not nested, as its functions move with b."
            )
        if rose:
            return "It cannot in exact arithmetic, so this design is too ill-conditioned to trust."
        return "Each model contains the one before it, so the fall says nothing about prediction."

    def _choice(self) -> str:
        chooser, sizes, last = self.models.chooser, self.table["b"], self.compared[-1]
        label, scores = "LOOCV" if chooser == "loocv" else "The k-fold error", self.table[chooser]
        if (row := self.best.get(chooser)) is None:
            return f"{label} is undefined at every b, so it chooses none."
        sentence = f"{label} is least at b = {sizes[row]}, where it is {scores[row]:.4g}"
        if row == len(sizes) - 1:
            sentence += "; that is the largest b tried"
        elif last != row and np.isfinite(scores[last]):
            sentence += f"; at b = {sizes[last]} it is {scores[last]:.4g}"
        return f"{sentence}."

    def _terms(self) -> str:
        row = self.best.get(self.models.chooser)
        if row is None or "terms" not in self.table or self._first_columns()[-1] != "train_mse":
            return ""
        return f"The model of b = {self.table['b'][row]} has: {listing(self.models.names(row))}."

    def _simpler(self) -> str:
        if (row := self.best.get("one_se")) in (None, self.best.get(self.models.chooser)):
            return ""
        return f"The smallest model within one standard error of the least is b = {self.table['b'][row]}."

    def _comparison(self) -> str:
        if (row := self.best.get("test_mse")) is not None:
            rows = self.data.test
            error = (
                "The true test error"
                if rows is None
                else f"The error on the {counted(rows.n, 'held-out row')}"
            )
            return f"{error} is least at b = {self.table['b'][row]}."
        others = [self.best[name] for name in _JUDGES if name in self.best and name != self.models.chooser]
        if self.models.chooser not in self.best or len(others) < 2:
            return ""
        agree = others.count(self.best[self.models.chooser])
        verb = "make" if agree > 1 else "makes"
        return f"Of the other {len(others)} criteria, {agree or 'none'} {verb} the same choice."

    def _caution(self) -> str:
        if self.search == "nested":
            return ""
        return "Cross-validation repeats the search in each fold; GCV, AIC and BIC ignore the search."
