"""Work as it travels to another process.

We pack and unpack it ourselves. A worker that cannot unpack a user's object then reports an ordinary error,
where a failure inside the pool's or the cluster's own transport would end the worker.
"""

import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from lsqlab.errors import LsqlabError
from lsqlab.machine.parallel import ALONE, computing


class Work(NamedTuple):
    """What all the tasks have in common. Each is `function(shared, item)`."""

    function: Callable[[Any, Any], Any]
    shared: Any
    errors: dict[str, Any]  # the caller's `np.errstate`


class CannotTravel(LsqlabError):
    """An object that cannot be copied to another process."""


def pack(content: Any) -> bytes:
    try:
        return bytes(cloudpickle.dumps(content))
    except Exception as error:  # a user's object may raise anything
        raise CannotTravel(
            f"An estimator cannot be sent to the workers ({error}). Make it picklable, or drop `scheduler`."
        ) from None


def unpack(parcel: bytes) -> Any:
    try:
        return pickle.loads(parcel)
    except Exception as error:
        raise CannotTravel(
            f"A worker cannot load its task ({error}). Install the same packages on every worker."
        ) from None


def run_parcel(work: Work, item: bytes) -> Any:
    with np.errstate(**work.errors), computing(ALONE):
        return work.function(work.shared, unpack(item))
