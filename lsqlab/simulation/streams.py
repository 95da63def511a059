"""The folds' earlier home."""

from lsqlab.streams import random_folds as random_folds
