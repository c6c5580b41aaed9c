"""How important a pattern seems to a listener (Collins, Laney, Willis and Garthwaite 2011).

The rating is a regression on compactness, compression ratio and the number of occurrences that
the piece's pitches would lead one to expect.
"""

import numpy as np

from contrafact.patterns.points import Points
from contrafact.patterns.translators import Classes
from contrafact.support.arrays import Floats, Ints

_INTERCEPT, _PER_COMPACTNESS = 4.277867, 3.422478734
_PER_EXPECTED, _PER_COMPRESSION = -0.038536808, 0.651073171
_EXPECTED_SCALE, _EXPECTED_POWER = 73.5383283152, 0.02114878519
_LOG_OF_ZERO = -1e9
_PATTERNS_A_BATCH = 2048


def rate(points: Points, classes: Classes) -> Floats:
    """The rating of each pattern; most lie between 1 and 10."""
    return (
        _INTERCEPT
        + _PER_COMPACTNESS * classes.patterns.sizes / classes.spans
        + _PER_EXPECTED * expected_occurrences(points, classes)
        + _PER_COMPRESSION * classes.compression
    )


def expected_occurrences(points: Points, classes: Classes) -> Floats:
    """The ways to place each pattern times the likelihood of its pitches, on the paper's scale."""
    log_factorial = np.concatenate([[0], np.cumsum(np.log(np.arange(1, len(points) + 1)))])
    size, span = classes.patterns.sizes, classes.spans
    # C(s, l) + (n - l) C(s - 1, l - 1), with the second coefficient taken out.
    log_ways = log_factorial[span - 1] - log_factorial[size - 1] - log_factorial[span - size]
    log_ways += np.log(span / size + len(points) - size)
    log_expected = log_ways + _log_likelihoods(points.pitch, classes)
    expected: Floats = _EXPECTED_SCALE * np.exp(_EXPECTED_POWER * log_expected)
    return expected


def _log_likelihoods(pitch: Ints, classes: Classes) -> Floats:
    """The chance of drawing each pattern's pitches from the piece's, in any transposition."""
    used, kind, counts = np.unique(pitch, return_inverse=True, return_counts=True)
    shifts, shift = np.unique(used - used[:, None], return_inverse=True)
    log_share = np.full((len(used), len(shifts)), _LOG_OF_ZERO)
    np.put_along_axis(log_share, shift, np.log(counts / len(pitch)), axis=1)
    result = np.empty(len(classes.covered))
    for start in range(0, len(result), _PATTERNS_A_BATCH):
        rows = np.arange(start, min(start + _PATTERNS_A_BATCH, len(result)))
        batch = classes.patterns.picked(rows)
        cell = np.repeat(rows - start, batch.sizes) * len(used) + kind[batch.members]
        logs = np.bincount(cell, minlength=len(rows) * len(used)).reshape(len(rows), -1) @ log_share
        peak = logs.max(axis=1, keepdims=True)
        result[rows] = peak[:, 0] + np.log(np.exp(logs - peak).sum(axis=1))
    return result
