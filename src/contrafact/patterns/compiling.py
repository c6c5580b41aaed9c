"""Loops that are written once, and compiled only when that repays Numba's start-up.

Importing Numba and loading a cached kernel takes most of a second, far more than Python needs
for a sixteen-bar template. So a kernel runs as plain Python until the work asked of all kernels
in this process would have paid for that, and compiled from then on. The results are the same.
"""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

lazy from contrafact.support.jit import compile_kernel

_STEPS_WORTH_COMPILING = 600_000


class Kernel[**P, R]:
    """A function over arrays that Numba can compile. It calls no other function of ours."""

    _steps_asked: ClassVar[int] = 0

    def __init__(self, function: Callable[P, R]) -> None:
        self._plain = function
        self._compiled: Callable[P, R] | None = None

    def suited_to(self, steps: int) -> Callable[P, R]:
        """The form of the function to use for a job of about `steps` passes of its inner loop."""
        Kernel._steps_asked += steps
        if Kernel._steps_asked < _STEPS_WORTH_COMPILING:
            return np.errstate(over="ignore")(self._plain)  # Hashes wrap round on purpose.
        if self._compiled is None:
            self._compiled = compile_kernel(self._plain)
        return self._compiled
