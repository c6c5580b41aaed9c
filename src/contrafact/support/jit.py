"""The decorators for all Numba kernels, and the disk cache of their machine code.

Numba's own cache checks only the file that defines a kernel, although the machine code contains
callees and constants from other files, and it raises an error if no directory is writable. This
cache is keyed on the fingerprint of the kernel and all that it refers to. The fingerprint cannot
find an implementation registered with `numba.extending.overload`; use `register_callee` instead.

Importing this module imports Numba.
"""

import pickle
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, overload

import llvmlite
import numba
import numpy as np
from numba.core import config, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.extending import register_jitable

from contrafact.support.cache import get_kernel_directory, recall, remember
from contrafact.support.fingerprint import compute_fingerprint

_VERSIONS = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)


@overload
def compile_kernel[F: Callable[..., Any]](function: F, /, **options: Any) -> F: ...
@overload
def compile_kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]: ...
def compile_kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile `function` on its first call, and cache the machine code on disk.

    Use it bare, or with `options` for `numba.njit`. `nogil` defaults to True.
    """
    if function is None:
        return partial(compile_kernel, **options)
    dispatcher = numba.njit(**{"nogil": True, **options})(function)
    if isinstance(dispatcher, Dispatcher):  # NUMBA_DISABLE_JIT=1 returns `function` itself.
        dispatcher._cache = _KernelCache(dispatcher)  # type: ignore[attr-defined]
    return dispatcher


def register_callee[F: Callable[..., Any]](function: F, /, **options: Any) -> F:
    """Let kernels call `function`, which is compiled with them, using Numba's `options`.

    This compiles faster than a separate kernel. Calls from Python run uncompiled.
    """
    vars(function)["jit_options"] = options  # Function attributes are part of the fingerprint.
    return register_jitable(**options)(function)


class _KernelCache(NullCache):
    """One cache entry per fingerprint, signature and processor.

    There is no index file, so concurrent processes cannot overwrite each other's entries.
    """

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the `CompileResult` for the signature `sig`, or None on a cache miss."""
        target_context.refresh()
        data = recall(self._get_path(sig, target_context.codegen()))
        return None if data is None else CompileResult._rebuild(target_context, *pickle.loads(data))

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Store the `CompileResult` `cres`, unless it is valid only in this process."""
        if not cres.lifted and not cres.library.has_dynamic_globals:
            remember(self._get_path(sig, cres.codegen), serialize.dumps(cres._reduce()))

    def _get_path(self, signature: Any, codegen: Any) -> Path:
        target = (codegen.magic_tuple(), _VERSIONS, vars(config)["BOUNDSCHECK"])
        return get_kernel_directory() / compute_fingerprint(self._dispatcher, signature, target)
