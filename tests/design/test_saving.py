import pickle

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal

from lsqlab.arrays import Array, decode_array, encode_array
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import FAMILIES, build_design
from lsqlab.design.design import Design
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.span import Span
from tests.design.tables import dataset, design_of, mixed


def through_json(value, kind):
    return msgspec.json.decode(
        msgspec.json.encode(value, enc_hook=encode_array), type=kind, dec_hook=decode_array
    )


@given(
    arrays.arrays("f8", arrays.array_shapes(min_dims=0, min_side=0))
    | arrays.arrays("i8", 5)
    | arrays.arrays("?", 9)
)
def test_arrays_come_back_exactly(array):
    back = through_json(array, Array)
    assert_array_equal(back, array, strict=True)
    assert_array_equal(np.signbit(back[back == 0]), np.signbit(array[array == 0]))


def test_a_mostly_zero_matrix_is_small():
    assert len(msgspec.json.encode(np.eye(500), enc_hook=encode_array)) < 10_000


@pytest.mark.parametrize(
    "damage",
    [
        {"shape": [3]},
        {"shape": [-1]},
        {"kind": "object"},
        {"kind": "int"},
        {"values": [1.0, None]},
        {"values": [1.0, "2"]},
        {"values": [1.0, 10**400]},
        {"at": [0, 2]},
        {"at": [0]},
        {"at": [0, 1], "shape": [10**9, 10**9]},
    ],
)
def test_a_damaged_array_is_refused(damage):
    with pytest.raises(ValueError):
        decode_array(Array, {"shape": [2], "kind": "float", "values": [1.5, 2.0]} | damage)


MODELS = [{"basis": basis, "b": 6} for basis in FAMILIES] + [{"terms": ["x", "2", "sin(x)", "2*x"]}]


@pytest.mark.parametrize("keys", MODELS, ids=str)
def test_a_span_predicts_the_same_after_saving(keys):
    x = np.round(np.random.default_rng(0).uniform(0, 9, 60))
    data = Dataset(x[None], np.sin(x), np.arange(60), (0.0, 9.0))
    span, new = least_squares(build_design(Settings(**keys), data), data).span, x[None, :9]
    for copy in through_json(span, Span), pickle.loads(pickle.dumps(span)):
        assert copy.design.effects == span.design.effects
        assert_array_equal(copy.design.columns(new), span.design.columns(new))
        assert_allclose(copy.to_terms, span.to_terms, rtol=1e-12)


def test_a_formula_design_survives_saving_and_notices_damage():
    data = dataset(mixed())
    design = design_of(
        data, formula="y ~ g * poly(x, 2) + ns(z, 3) + fourier(u, 1, 7) + I(k == 's') + s(u, by=h)"
    )
    for copy in through_json(design, Design), pickle.loads(pickle.dumps(design)):
        assert_array_equal(copy.columns(data.inputs), design.columns(data.inputs))
        assert_array_equal(copy.matrix(data.inputs), design.matrix(data.inputs))
        assert_array_equal(copy.smooths[1].penalties, design.smooths[1].penalties)
    for part in "sums", "sources":
        saved = msgspec.to_builtins(design, enc_hook=encode_array)
        saved["recipe"][part] = saved["recipe"][part][:-1]
        with pytest.raises(msgspec.ValidationError, match="do not fit"):
            through_json(saved, Design)
