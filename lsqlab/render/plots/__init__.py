"""Pictures. The module named after an experiment lists its PANELS, each with the tables that it needs."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple

from lsqlab.errors import LsqlabError, listing, quoted, suggestion
from lsqlab.record import Record
from lsqlab.render.plots.sheet import Sheet
from lsqlab.tables import row_count


class Panel(NamedTuple):
    draw: Callable[[Sheet, Record], None]
    needs: tuple[str, ...] = ()  # each a `table`, a `table.column` or a `summary.value`
    usual: bool | Callable[[Record], bool] = True  # whether it is drawn unasked

    def is_available(self, result: Record) -> bool:
        return all(has(result, name) for name in self.needs)

    def is_usual(self, result: Record) -> bool:
        return self.usual if isinstance(self.usual, bool) else self.usual(result)


def has(result: Record, name: str) -> bool:
    table_name, _, column = name.partition(".")
    if table_name == "summary" and column in result.summary:
        return True
    table = result.tables.get(table_name, {})
    return row_count(table) > 0 and (not column or column in table)


def available_panels(result: Record) -> dict[str, Panel]:
    module = f"{__name__}.{result.experiment}"
    panels: dict[str, Panel] = {}
    if result.experiment.isalpha():
        try:
            panels = getattr(import_module(module), "PANELS", {})
        except ModuleNotFoundError as error:
            if error.name != module:
                raise
    if not panels:
        raise LsqlabError(f"There is no picture for the experiment {result.experiment!r}.")
    if not (found := {name: panel for name, panel in panels.items() if panel.is_available(result)}):
        raise LsqlabError("The run lacks the tables that its picture needs. Run it again.")
    return found


def chosen_panels(result: Record, names: Sequence[str], notes: list[str]) -> list[Panel]:
    """Those named, or else the config's, or else the usual ones. One config may serve several experiments."""
    panels = available_panels(result)
    for name in names:
        if name not in panels:
            raise LsqlabError(
                f"This run has no panel {quoted(name)}. {suggestion(name, panels, len(panels))}"
            )
    if not names:
        configured = result.config.get("panels") or ()
        names = [name for name in configured if name in panels]
        if absent := [name for name in configured if name not in panels]:
            notes.append(f"`panels` names {listing(absent)}, but this run has only {listing(panels, 20)}.")
    usual = [name for name, panel in panels.items() if panel.is_usual(result)]
    return [panels[name] for name in dict.fromkeys(names or usual or list(panels)[:1])]
