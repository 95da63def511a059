import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lsqlab.errors import LsqlabError
from lsqlab.linalg.least_squares import least_squares
from tests.design.tables import dataset, design_of, mixed

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


def in_r(folder, columns, script):
    rows = zip(*(np.asarray(values).tolist() for values in columns.values()))
    (folder / "d.csv").write_text("\n".join(",".join(map(str, row)) for row in [columns, *rows]) + "\n")
    start = "d <- read.csv('d.csv', stringsAsFactors = TRUE)\n"
    start += "say <- function(v) cat(sprintf('%.17g', v), '\\n')\n"
    (folder / "s.R").write_text(start + script)
    ran = subprocess.run(["Rscript", "s.R"], cwd=folder, capture_output=True, text=True)
    if "there is no package" in ran.stderr:
        pytest.skip("an R package is not installed")
    assert not ran.returncode, ran.stderr
    return [np.array(line.split(), float) for line in ran.stdout.splitlines()]


def random_terms(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(["x", "z", "g", "h", "k", "log(u)", "poly(u, 2, raw = TRUE)", "I(x^2)"])
    left, right = (random_terms(rng, depth - 1) for _ in range(2))
    left, right = (f"({side})" if rng.random() < 0.5 else side for side in (left, right))
    symbol = rng.choice(["+", "+", "+", "*", ":", "/", "-", "%in%", "^"])
    return f"({left} + {right})^{rng.integers(2, 4)}" if symbol == "^" else f"{left} {symbol} {right}"


def test_random_formulas_have_the_columns_of_model_matrix(tmp_path, count=150):
    rng, columns = np.random.default_rng(0), mixed(n=25)
    data, designs = dataset(columns), {}
    formulas = [f"y ~ {random_terms(rng, 3)}{rng.choice(['', '', ' - 1', ' + 0'])}" for _ in range(count)]
    for formula in [
        *formulas,
        "y ~ .",
        "y ~ .^2 - g:k",
        "y ~ -1 + x:g + h",
        "y ~ x:z + x:g",
        "y ~ 0 + g + 1",
    ]:
        try:
            designs[formula] = design_of(data, formula=formula)
        except LsqlabError as error:
            assert any(
                cause in str(error) for cause in ("with itself", "nothing beside", "terms before", "no terms")
            )
    assert len(designs) > 0.7 * count
    expected = in_r(tmp_path, columns, "\n".join(f"say(model.matrix({formula}, d))" for formula in designs))
    for (formula, design), matrix in zip(designs.items(), expected, strict=True):
        found = design.matrix(data.inputs)
        assert_allclose(found.ravel(), matrix, rtol=1e-13, err_msg=formula)
        scale = np.abs(found).max(axis=1, keepdims=True) + 1
        working = design.from_user.T @ design.columns(data.inputs)
        assert_allclose(working / scale, found / scale, atol=1e-10, err_msg=formula)


def test_regression_splines_are_those_of_r(tmp_path):
    columns = mixed()
    script = """library(splines); new <- data.frame(x = c(0, 2, 5))
    m <- lm(y ~ bs(x, 6), d); say(coef(m)); say(suppressWarnings(predict(m, new)))
    say(predict(lm(y ~ ns(x, 5), d), new))"""
    coefficients, cubic, natural = in_r(tmp_path, columns, script)
    data, new = dataset({"x": columns["x"], "y": columns["y"]}), np.array([[0.0, 2, 5]])
    fit = least_squares(design_of(data, formula="y ~ bs(x, 6)"), data)
    assert_allclose(fit.coefficients, coefficients, rtol=1e-9)
    assert_allclose(fit.coefficients @ fit.span.design.matrix(new), cubic, rtol=1e-9)
    fit = least_squares(design_of(data, formula="y ~ ns(x, df=5)"), data)
    assert_allclose(fit.coefficients @ fit.span.design.matrix(new), natural, rtol=1e-9)


def test_a_smooth_has_the_span_constraint_and_penalty_of_mgcv(tmp_path):
    columns = mixed() | {"x": np.round(mixed()["x"] ** 3, 0)}
    script = """library(mgcv)
    s <- smoothCon(s(x, bs = 'cr', k = 7, by = h), d, absorb.cons = TRUE, scale.penalty = FALSE)
    say(s[[2]]$X); say(s[[2]]$S[[1]])"""
    basis, penalty = (values.reshape(6, -1) for values in in_r(tmp_path, columns, script))
    data = dataset(columns)
    design = design_of(data, formula="y ~ h + s(x, k=7, by=h)")
    smooth = design.smooths[1]
    ours = design.matrix(data.inputs)[list(smooth.terms)]
    change = np.linalg.lstsq(basis.T, ours.T)[0]
    assert smooth.name == "s(x):h[q]"
    assert_allclose(change.T @ basis, ours, atol=1e-12)
    assert_allclose(change.T @ penalty @ change, np.diag(smooth.penalties), atol=1e-11)
