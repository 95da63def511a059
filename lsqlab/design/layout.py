"""A model's terms in their order, grouped into effects, before any working column is chosen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from lsqlab.data.dataset import Dataset
from lsqlab.design.assembly import assemble
from lsqlab.design.blocks import Block
from lsqlab.design.columns import centred_columns
from lsqlab.design.design import Design, Effect, Smooth
from lsqlab.design.term import Term, require_room


@dataclass
class Layout:
    formula: str | None = None
    terms: list[Term] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    smooths: list[Smooth] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)  # the leading parts that split no factor or basis

    def add(self, blocks: Sequence[Block], terms: Sequence[Term], singly: bool = False) -> None:
        """Add the effect that crosses these blocks. With `singly`, a model may stop at any of its terms."""
        start, name = len(self.terms), ":".join(block.name for block in blocks)
        require_room(start + len(terms), name)
        for smooth in (smooth for block in blocks for smooth in block.smooths):
            own = tuple(start + j for j in smooth.terms)
            self.smooths.append(replace(smooth, effect=len(self.effects), terms=own))
        if blocks:
            inputs = tuple(dict.fromkeys(position for block in blocks for position in block.inputs))
            variables = frozenset(block.name for block in blocks)
            self.effects.append(Effect(name, tuple(range(start, start + len(terms))), variables, inputs))
        self.terms += terms
        self.sizes += range(start + 1, len(self.terms) + 1) if singly else [len(self.terms)]

    def design(self, data: Dataset, count: int | None = None, nested: bool = False) -> Design:
        """Of the first `count` terms, which must be one of the sizes."""
        terms = self.terms[:count]
        smooths = tuple(smooth for smooth in self.smooths if smooth.terms[0] < len(terms))
        penalised = sum(len(smooth.terms) for smooth in smooths)
        design = centred_columns(data, terms) or assemble(data, terms, nested, penalised)
        effects = [
            replace(effect, terms=tuple(j for j in effect.terms if j < len(terms)))
            for effect in self.effects
            if effect.terms[0] < len(terms) and effect.terms != (design.constant,)
        ]
        numbers = {effect.terms[0]: number for number, effect in enumerate(effects)}
        smooths = tuple(replace(each, effect=numbers[self.effects[each.effect].terms[0]]) for each in smooths)
        stops = tuple(size for size in self.sizes if size <= len(terms))
        return replace(
            design,
            terms=_told_apart(design.terms),
            effects=tuple(effects),
            smooths=smooths,
            stops=stops,
            formula=self.formula,
        )


def _told_apart(names: Sequence[str]) -> tuple[str, ...]:
    """A name's second use is name#2, since tables have a column for each term."""
    seen: Counter[str] = Counter()
    found = []
    for name in names:
        seen[name] += 1
        found.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return tuple(found)
