"""Independent answers: slow, direct, and in high precision. They share no code with lsqlab."""

import decimal
from itertools import pairwise
from pathlib import Path

import mpmath as mp
import numpy as np

ROOT = Path(__file__).parents[1]


def sample(seed, n=40, columns=3):
    """A well-conditioned problem with weights."""
    rng = np.random.default_rng(seed)
    data = {f"x{j}": rng.normal(size=n) * (j + 1) + j for j in range(columns)}
    data["y"] = 1 + sum(data.values()) + rng.normal(size=n)
    return data | {"w": rng.uniform(0.2, 4, n)}


def polynomial_mse(x, y, max_b, weights=None):
    """The training MSE of each b, by Gram-Schmidt on raw powers in 400 digits."""
    with mp.workdps(400):
        roots = [mp.sqrt(float(w)) for w in (np.ones(len(x)) if weights is None else weights)]
        x, residual = [mp.mpf(value) for value in x], [root * value for root, value in zip(roots, y)]
        basis, found = [], []
        for degree in range(max_b):
            column = [root * value**degree for root, value in zip(roots, x)]
            for unit in basis:
                share = mp.fdot(unit, column)
                column = [a - share * b for a, b in zip(column, unit)]
            length = mp.sqrt(mp.fdot(column, column))
            basis.append([value / length for value in column])
            share = mp.fdot(basis[-1], residual)
            residual = [a - share * b for a, b in zip(residual, basis[-1])]
            found.append(float(mp.fdot(residual, residual) / len(x)))
    return np.array(found)


def spline(x, y, penalty, weights=None, digits=90):
    """Fitted values, leverages and LOOCV at sorted, distinct x.

    Reinsch's banded system (R + λ·QᵀW⁻¹Q)·γ = Qᵀy, with the band of its inverse as in Hutchinson and de Hoog.
    """
    with decimal.localcontext(prec=digits):
        number, zero = decimal.Decimal, decimal.Decimal(0)
        n, lam = len(x), number(float(penalty))
        x, y = [number(float(v)) for v in x], [number(float(v)) for v in y]
        spread = [1 / number(float(v)) for v in (np.ones(n) if weights is None else weights)] + [zero] * 2
        h, m = [b - a for a, b in pairwise(x)], n - 2
        # Lists end in two zeros, which the indices −1, −2, m and m + 1 all reach.
        q = [(1 / h[j], -1 / h[j] - 1 / h[j + 1], 1 / h[j + 1]) for j in range(m)] + [(zero,) * 3] * 2
        d, l1, l2, z, gamma, s0, s1, s2 = ([zero] * (m + 2) for _ in range(8))
        for j in range(m):
            main = (h[j] + h[j + 1]) / 3 + lam * sum(q[j][k] ** 2 * spread[j + k] for k in range(3))
            near = h[j + 1] / 6 * (j < m - 1) + lam * sum(
                q[j][k] * q[j + 1][k - 1] * spread[j + k] for k in (1, 2)
            )
            d[j] = main - l1[j - 1] ** 2 * d[j - 1] - l2[j - 2] ** 2 * d[j - 2]
            l1[j] = (near - l1[j - 1] * l2[j - 1] * d[j - 1]) / d[j]
            l2[j] = lam * q[j][2] * q[j + 2][0] * spread[j + 2] / d[j]
            z[j] = sum(q[j][k] * y[j + k] for k in range(3)) - l1[j - 1] * z[j - 1] - l2[j - 2] * z[j - 2]
        for j in reversed(range(m)):
            gamma[j] = z[j] / d[j] - l1[j] * gamma[j + 1] - l2[j] * gamma[j + 2]
            s1[j] = -l1[j] * s0[j + 1] - l2[j] * s1[j + 1]
            s2[j] = -l1[j] * s1[j + 1] - l2[j] * s0[j + 2]
            s0[j] = 1 / d[j] - l1[j] * s1[j] - l2[j] * s2[j]
        fitted, leverage, press = [], [], zero
        for i in range(n):
            a, b, c = q[i - 2][2], q[i - 1][1], q[i][0]
            residual = lam * spread[i] * (a * gamma[i - 2] + b * gamma[i - 1] + c * gamma[i])
            form = a * a * s0[i - 2] + b * b * s0[i - 1] + c * c * s0[i]
            room = lam * spread[i] * (form + 2 * (a * b * s1[i - 2] + b * c * s1[i - 1] + a * c * s2[i - 2]))
            fitted.append(float(y[i] - residual))
            leverage.append(float(1 - room))
            press += (residual / room) ** 2 / spread[i]
        return np.array(fitted), np.array(leverage), float(press / sum(1 / v for v in spread[:n]))


def penalty_eigenvalues(x):
    """Those of K = Q·R⁻¹·Qᵀ, in 60 digits."""
    with mp.workdps(60):
        n, h = len(x), [mp.mpf(b) - mp.mpf(a) for a, b in pairwise(x)]
        q, r = mp.zeros(n, n - 2), mp.zeros(n - 2)
        for j in range(n - 2):
            q[j, j], q[j + 1, j], q[j + 2, j] = 1 / h[j], -1 / h[j] - 1 / h[j + 1], 1 / h[j + 1]
            r[j, j] = (h[j] + h[j + 1]) / 3
            if j:
                r[j, j - 1] = r[j - 1, j] = h[j] / 6
        return np.array(sorted(float(value) for value in mp.eigsy(q * r**-1 * q.T, eigvals_only=True)))


def correct_digits(found, certified):
    """NIST's log relative error, at most 15."""
    error = abs(found - certified) / abs(certified)
    return min(15.0, -np.log10(error)) if error else 15.0


def nist_keys(entry):
    """The settings that fit one of NIST's sets."""
    if not entry["intercept"]:
        return {"terms": ["x"]}
    return {"x": entry["predictors"]} | ({"b": entry["degree"] + 1} if len(entry["predictors"]) == 1 else {})


def demo_stream(n=30, seed=11):
    """The documented stream, just after the reference demo's x and noise."""
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(-1, 1, n))
    rng.normal(size=n)
    return x, np.polyval([-0.4, 0.3, 0.8, -1.2, 0.5], x), rng
