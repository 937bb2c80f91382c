"""The training columns as levels: the ranks of their distinct values, found once for a forest."""

from typing import NamedTuple

import numpy as np

from rfbook.kernels.jit import in_place


class Columns(NamedTuple):
    """The training columns, and then the response as one more. NaN is a column's last level."""

    levels: np.ndarray  # Of shape (d + 1, n), in the narrowest type that holds them as signed.
    last_levels: np.ndarray


@in_place
def find_levels(values: np.ndarray, orders: np.ndarray, levels: np.ndarray) -> None:
    """Fill a row of `levels` for each row of `values`, from its argsort."""
    for column in range(len(values)):
        level, last = 0, values[column, orders[column, 0]]
        for row in orders[column]:
            value = values[column, row]
            level += (value != last) & (last == last)
            levels[column, row], last = level, value
