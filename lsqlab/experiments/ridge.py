"""What does shrinking the coefficients buy, and how much is best?"""

import numpy as np

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design
from lsqlab.experiments import parts
from lsqlab.experiments.penalised import report
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.ridge import RidgePath
from lsqlab.linalg.search import choose
from lsqlab.record import Record, View
from lsqlab.simulation.risk import ridge_risk
from lsqlab.simulation.truth import known_truth
from lsqlab.tables import taken


def run(settings: Settings, data: Dataset) -> Record:
    design = build_design(settings, data)
    base = least_squares(design, data)
    path = RidgePath(base, settings.standardize)
    choice = choose(path, settings, among_given=True)
    fit = path.at(choice.penalty)
    rest = parts.joined(
        parts.points(fit), parts.predictions(fit, settings, lambda inputs: (fit.predict(inputs), {}))
    )
    summary, steps, path_view, notes = report(
        choice, fit, rest.tables["points"], settings, ("least squares", "no fit")
    )
    terms, penalties = np.array(design.terms), steps["penalty"]
    coefficients = {
        "term": terms,
        "estimate": path.coefficients(np.array([choice.penalty]))[0],
        "se": fit.unit_se * np.sqrt(summary["noise_variance"]),
        "ols_estimate": base.coefficients,
        "scale": np.where(np.arange(design.size) == design.constant, 0.0, path.scales),
    }
    tables = {"path": steps, "coefficients": coefficients, **rest.tables}
    tables["coefficient_path"] = {
        "penalty": np.repeat(penalties, design.size),
        "term": np.tile(terms, len(penalties)),
        "estimate": path.coefficients(penalties).ravel(),
    }
    shrunk, plain = (
        np.linalg.norm(coefficients[name] * coefficients["scale"]) for name in ("estimate", "ols_estimate")
    )
    caption = (
        f"The penalised coefficients have length {shrunk:.4g}, against {plain:.4g} for least squares. "
        "The standard errors leave out the bias that shrinking brings."
    )
    views = [
        View("Ridge", None, ["n", "penalty", "df", "loocv", "gcv", "noise_variance"]),
        path_view,
        View("Coefficients", "coefficients", ["term", "estimate", "se", "ols_estimate"], caption),
    ]
    if truth := known_truth(settings, data):
        risk = ridge_risk(path, truth, settings, np.r_[0.0, choice.penalty, penalties])
        steps |= taken(risk, slice(2, None))
        tables["risk"] = {"estimator": np.array(["ols", "ridge"])} | taken(risk, slice(2))
        columns = ["estimator", "bias2", "variance", "test_mse", "coefficient_bias2", "coefficient_variance"]
        views.append(View("Exact error at this λ", "risk", columns, _trade(tables["risk"], steps)))
    if base.df < design.size:
        notes.append(
            f"The {design.size} terms have rank {base.df}, so least squares is its minimum-norm solution."
        )
    return Record(summary, tables, views + rest.views, notes + rest.notes, {"b": design.size})


def _trade(risk: Table, path: Table) -> str:
    best = int(np.argmin(path["test_mse"]))
    return (
        f"Ridge changes the predictions' bias² by {risk['bias2'][1] - risk['bias2'][0]:+.3g} and their "
        f"variance by {risk['variance'][1] - risk['variance'][0]:+.3g}. The best λ on the path, "
        f"{path['penalty'][best]:.3g}, has test MSE {path['test_mse'][best]:.4g}."
    )
