"""Saying which terms some models have. `members` tells whether each model has each term: (L, p)."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.design.design import Design
from lsqlab.tables import spoken


def spelled(design: Design, members: Array) -> Array:
    """As `terms` takes them."""
    terms = np.array(design.terms)
    return np.array([", ".join(terms[model]) for model in members])


def changes(design: Design, members: Array) -> Array:
    """What each model adds to the one before it, and what it drops. A group goes by its effect's name."""
    names = [spoken(term) for term in design.terms]
    for effect in design.effects:
        if design.stops and effect.terms[0] + 1 not in design.stops:
            names[effect.terms[0] : effect.terms[-1] + 1] = [effect.name] * len(effect.terms)
    steps = np.diff(members.astype(int), axis=0, prepend=0)
    signed = [
        [f"{mark} {names[j]}" for sign, mark in ((1, "+"), (-1, "−")) for j in np.flatnonzero(step == sign)]
        for step in steps
    ]
    return np.array([", ".join(dict.fromkeys(each)) for each in signed])


def on_margins(design: Design, members: Array) -> list[str]:
    """A note, if some model has an interaction without one of its parts."""
    interactions = [effect for effect in design.effects if len(effect.variables) > 1]
    for whole in interactions:
        for part in (effect for effect in design.effects if effect.variables < whole.variables):
            if np.any(members[:, whole.terms[0]] & ~members[:, part.terms].all(axis=1)):
                return [
                    f"The search took {whole.name} without {part.name}. Such a model changes with a "
                    "variable's origin, and with a factor's baseline."
                ]
    return []
