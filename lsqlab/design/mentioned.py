"""Which columns a formula needs, known before any data are read."""

from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Mentions
from lsqlab.design.calls import Call, read_call
from lsqlab.design.notation import Formula, read_formula, response, sides
from lsqlab.errors import LsqlabError, quoted

_DOT = (".", "..")  # stand-ins for the other columns until the data are read; two, so that they can cross


def mentions(settings: Settings) -> Mentions | None:
    """The columns that `formula` and `against` need, or None without a formula."""
    if settings.formula is None:
        return None
    left = response(sides(settings.formula)[0]) or settings.y
    if not left:
        raise LsqlabError(f"The formula {quoted(settings.formula)} has no response. Write it as y ~ a + b.")
    formula = read_formula(settings.formula, _DOT)
    formulas = [formula, *([read_formula(settings.against, formula)] if settings.against else [])]
    calls = [call for each in formulas for call in each.variables if call.text not in _DOT]
    used = [each.variables[at] for each in formulas for term in each.terms for at in term]
    rest = any(call.text in _DOT for call in used)
    without = _taken_out(formulas, used) if rest else ()
    names = dict.fromkeys(name for call in calls for name in call.names if name not in without)
    as_numbers = {name for call in used for name in call.names if name not in _labelled(call)}
    labelled = dict.fromkeys(name for call in calls for name in _labelled(call))
    removed = {call.column for call in calls if not call.function}
    # A dot still has the column as it is, unless it was taken out.
    labels = [name for name in labelled if name not in as_numbers and (not rest or name in removed)]
    return Mentions(left, tuple(names), tuple(labels), rest, without)


def _labelled(call: Call) -> list[str]:
    """The columns that a variable calls factors."""
    if "by" in call.options:
        return _labelled(read_call(call.options["by"]))
    return [call.column] if call.function == "factor" and call.column is not None else []


def _taken_out(formulas: list[Formula], used: list[Call]) -> tuple[str, ...]:
    """The columns that `. - id` never uses. Under an interaction, the dot still holds them."""
    variables = formulas[0].variables
    if any(len(term) > 1 and any(variables[at].text in _DOT for at in term) for term in formulas[0].terms):
        return ()
    needed = {name for call in used for name in call.names}
    return tuple(call.text for call in variables if call.text == call.column and call.text not in needed)
