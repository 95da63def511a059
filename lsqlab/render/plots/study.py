"""A study's headline values against its grid."""

import numpy as np
from matplotlib.figure import Figure

from lsqlab.quantities import quantity
from lsqlab.record import Record
from lsqlab.render.plots import style

MOST_LINES = 12


def draw(figure: Figure, result: Record) -> None:
    table, grid = result.tables["summary"], list(result.config["grid"])
    measures = [name for view in result.views for name in view.columns if name not in grid][:4] or grid[:1]
    # Across goes a numeric key with the most values. Seeds are replicates, so they are averaged.
    across = max(
        grid, key=lambda key: (key != "seed", table[key].dtype.kind in "if", len(result.config["grid"][key]))
    )
    others = [key for key in grid if key not in (across, "seed")]
    groups = np.array(
        [", ".join(f"{key} = {table[key][i]}" for key in others) for i in range(len(table[across]))]
    )
    names, numeric = list(dict.fromkeys(groups.tolist())), table[across].dtype.kind in "if"
    levels = np.unique(table[across]).tolist() if numeric else list(dict.fromkeys(table[across].tolist()))
    x = np.array(levels if numeric else range(len(levels)))
    every = style.panels(
        figure,
        len(measures),
        columns=3 if len(measures) == 3 else 2,
        size=(4.6 if len(measures) == 3 else 6.2, 4.2),
    )
    for measure, axes in zip(measures, every):
        for number, name in enumerate(names[:100]):
            means = [
                np.nanmean(table[measure][(groups == name) & (table[across] == level)]) for level in levels
            ]
            marker = "osD^vP"[number % 6] if len(levels) < 30 else "none"
            axes.plot(x, means, marker=marker, label=style.named(name), lw=2.2 * numeric)
        if not numeric:
            axes.set_xticks(x, [style.named(level) for level in levels], rotation=20, ha="right")
        elif x.min() > 0:
            style.log_axis(axes, "x", x, ratio=16)
        if np.all(table[measure] > 0):
            style.log_axis(axes, "y", table[measure], ratio=100)
        axes.set(xlabel=across, ylabel=quantity(measure).label)
    if others and len(names) <= MOST_LINES:
        figure.legend(
            *every[0].get_legend_handles_labels(), loc="outside lower center", ncols=min(len(names), 4)
        )
    averaged = ", averaged over seeds" * ("seed" in grid and across != "seed")
    figure.suptitle(f"A study of {result.config['experiment']}{averaged}", weight="bold")
