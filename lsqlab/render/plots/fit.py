"""The fit with its bands, and the pictures that check it."""

from lsqlab.render.plots import curves, residuals

PANELS = {"fit": curves.FIT, "effects": curves.EFFECTS, **residuals.CHECKS}
