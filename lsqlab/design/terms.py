"""The models that the user lists: expressions in `terms`, or a constant and the columns of `x`."""

from collections.abc import Sequence

from lsqlab.data.dataset import Dataset
from lsqlab.design.blocks import Block, column_block
from lsqlab.design.factors import is_factor
from lsqlab.design.layout import Layout
from lsqlab.design.term import ONE, expression_term, inputs_of


def terms_layout(terms: Sequence[str], data: Dataset) -> Layout:
    """A factor has every level only if nothing before it, and no number after it, gives the constant."""
    blocks = [_block(term, data) for term in terms]
    layout, constant = Layout(), any(term.is_constant for block in blocks for term in block.terms)
    for block in blocks:
        layout.add([block], block.columns(every_level=not constant))
        constant = constant or block.factor is not None
    return layout


def _block(term: str, data: Dataset) -> Block:
    name = term.strip().strip("`")
    if is_factor(data.positions.get(name), data):
        return column_block(name, data.positions[name], data)
    inputs = inputs_of(term, data, term)
    return Block(term, inputs, [expression_term(term, term, data)])


def columns_layout(data: Dataset) -> Layout:
    layout = Layout()
    layout.add([], [ONE])
    for position, name in enumerate(data.names):
        block = column_block(name, position, data)
        layout.add([block], block.columns(every_level=False))
    return layout
