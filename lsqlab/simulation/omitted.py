"""A file's columns that only the truth reads. They shape y, and must change nothing else about a fit."""

from dataclasses import replace

import numpy as np

from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.data.roles import wanted_names
from lsqlab.design.design import Design
from lsqlab.linalg.series import series_of


def as_modelled(settings: Settings, data: Dataset, whole: Design) -> Dataset:
    """The data as `fit` reads them, for the design of every listed term. Its inputs come first."""
    listed = wanted_names(Settings(x=settings.x), None, ()) if settings.x else []
    read = [at for effect in whole.effects for at in effect.inputs]
    count = 1 + max([*read, *(data.positions.get(name, 0) for name in listed)], default=-1)
    if count == len(data.names) or not isinstance(settings.truth, str):
        return data
    return data.leading(count)


def in_series_of(modelled: Dataset, data: Dataset) -> Dataset:
    """With the order and the gaps in time that the model's own columns give the rows."""
    if modelled is data or data.time is not None:
        return data
    series, time = series_of(modelled), np.empty(data.n)
    time[series.order] = np.r_[0.0, np.cumsum(series.gaps)]
    return replace(data, time=time)
