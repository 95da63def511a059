import numpy as np
import pytest
from numpy.testing import assert_allclose

import lsqlab
from lsqlab.data.expressions.parsing import parse

X = np.array([-1.5, 0.25, 2.0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sin(2*pi*x)", np.sin(2 * np.pi * X)),
        ("1 + 2*x^2", 1 + 2 * X**2),
        ("-x**2", -(X**2)),
        ("2**-1", [0.5] * 3),
        ("(x > 0) - (x > 1)", [0, 1, 0]),
        ("max(`a b`, 0)", np.maximum(X, 0)),
    ],
)
def test_values(text, expected):
    assert_allclose(parse(text)(X[None], {"x": 0, "a b": 0}), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd()", "cannot hold"),
        ("x.real", "cannot hold"),
        ("[x for x in x]", "cannot hold"),
        ("sin(x, out=x)", "cannot hold"),
        ("0 < x < 1", "one comparison"),
        ("sin(x, x)", "takes 1 argument"),
        ("sine(x)", "Did you mean 'sin'"),
        ("z + 1", "unknown name 'z'"),
        ("2x", "not an expression"),
        ("9**9**9**9", "truth is infinite"),
        ("sqrt(x)", "truth is undefined at x = -"),
        ("-" * 200 + "x", "nested more than"),
        ("x+" * 2000 + "x", "longer than"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(lsqlab.LsqlabError, match=message):
        lsqlab.sweep(truth=text)
