"""The linear assignment problem, in which any row or column may stay unpaired."""

import numpy as np

from tracker_core.arrays import Doubles, Integers
from tracker_core.numeric.jit import kernel


@kernel
def best_columns(gains: Doubles) -> Integers:
    """Each row's column, or -1, for the largest sum of gains. Only positive gains make pairs.

    Rows join one at a time along a shortest augmenting path (Jonker and Volgenant). A path ends
    at a free column, or at a row that loses least by giving its column up.
    """
    rows, columns = gains.shape
    choices, owners = np.empty(rows, np.int64), np.empty(columns, np.int64)
    via, scanned = np.empty(columns, np.int64), np.empty(columns, np.bool_)
    prices, distances = np.empty(columns), np.empty(columns)
    for column in range(columns):
        owners[column], prices[column] = -1, 0.0
    for start in range(rows):
        choices[start] = -1
        for column in range(columns):
            distances[column], scanned[column] = np.inf, False
        row, unpaired, length = start, 0.0, 0.0
        leaver, leaving = start, 0.0
        while True:
            if unpaired < leaving:
                leaver, leaving = row, unpaired
            end, length = -1, leaving
            for column in range(columns):
                if not scanned[column]:
                    distance = unpaired - gains[row, column] + prices[column]
                    if gains[row, column] > 0 and distance < distances[column]:
                        distances[column], via[column] = distance, row
                    if distances[column] < length:
                        end, length = column, distances[column]
            if end < 0 or owners[end] < 0:
                break
            row, scanned[end] = owners[end], True
            unpaired = length + gains[row, end] - prices[end]  # The path's length, if it ends here.
        for column in range(columns):
            if scanned[column]:
                prices[column] += length - distances[column]
        row = leaver if end < 0 else via[end]
        while True:
            if end >= 0:
                owners[end] = row
            choices[row], end = end, choices[row]
            if row == start:
                break
            row = via[end]
    return choices


def best_pairs(gains: Doubles) -> dict[int, int]:
    """The column of each row that `best_columns` pairs."""
    choices = best_columns(np.ascontiguousarray(gains, np.float64)).tolist()
    return {row: column for row, column in enumerate(choices) if column >= 0}
