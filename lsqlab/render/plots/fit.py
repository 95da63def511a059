"""The curve with its bands, residuals against fitted values, and a Q-Q plot."""

from matplotlib.figure import Figure

from lsqlab.record import Record
from lsqlab.render.plots import style


def draw(figure: Figure, result: Record) -> None:
    points, quantiles = result.tables["points"], result.tables["quantiles"]
    figure.set_size_inches(12.4, 6.6)
    axes = figure.subplot_mosaic([["fit", "residuals"], ["fit", "normal"]], width_ratios=[3, 2])
    style.curve_with_bands(axes["fit"], result, "The least-squares fit")
    style.dots(axes["residuals"], points["fitted"], points["residual"], style.BLUE)
    axes["residuals"].axhline(0, color=style.GREY, lw=1)
    axes["residuals"].set(title="Residuals", xlabel="fitted", ylabel="residual")
    style.dots(axes["normal"], quantiles["normal_quantile"], quantiles["studentized"], style.BLUE)
    axes["normal"].axline((0, 0), slope=1, color=style.GREY, lw=1)
    axes["normal"].set(title="Normal Q-Q", xlabel="normal quantile", ylabel="studentized residual")
