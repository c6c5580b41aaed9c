"""A hash of a function and of every callee and global value that it refers to.

The hash is computed from the loaded bytecode, not from files. It therefore ignores comments, line
numbers and unrelated definitions, and stays correct if the files change under a running process.
"""

import dis
import hashlib
from collections.abc import Callable, Iterator
from enum import EnumType
from functools import cache
from types import CodeType, FunctionType, ModuleType

import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.types import NamedTuple, NamedUniTuple, Tuple, UniTuple


def compute_fingerprint(function: Callable[..., object], *values: object) -> str:
    """Return 32 hex digits that depend on `function`, its transitive references and `values`.

    References are followed inside the top-level package of `function` and inside this one.
    Functions of other packages contribute only their names.
    """
    encoder = _Encoder({_get_package(function.__module__), _get_package(__name__)})
    text = "\0".join(encoder.encode((function, values)))
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


class _Encoder:
    """Converts values to tokens that are equal in every process."""

    def __init__(self, packages: set[str]) -> None:
        self._packages = packages
        self._function_indices: dict[FunctionType, int] = {}

    def encode(self, value: object) -> Iterator[str]:
        """Yield the tokens of `value`."""
        yield type(value).__qualname__
        match value:
            case Dispatcher():
                yield from self.encode((value.py_func, value.targetoptions, value.locals))
            case _Intrinsic():
                yield from self.encode(value._defn)
            case FunctionType() if _get_package(value.__module__) in self._packages:
                yield from self._encode_function(value)
            case CodeType():
                yield value.co_code.hex() + value.co_exceptiontable.hex()
                yield from self.encode((value.co_consts, value.co_names, value.co_varnames))
            case ModuleType():
                yield value.__name__
            case NamedTuple() | NamedUniTuple():
                yield from self.encode((value.instance_class, value.types))
            case Tuple() | UniTuple():
                yield from self.encode(value.types)
            case EnumType():
                yield repr(value.__members__)
            case type():
                yield f"{value!r} {getattr(value, '_fields', ())}"
                yield from self.encode(getattr(value, "_field_defaults", None))
            case np.ndarray():
                yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
            case tuple() | list():
                yield f"{len(value)} {getattr(value, '_fields', ())}"
                for item in value:
                    yield from self.encode(item)
            case dict():
                yield from self.encode(list(value.items()))
            case set() | frozenset():
                yield from self.encode(sorted(value, key=repr))
            case object(__module__=module, __qualname__=name) if callable(value):
                yield f"{module}.{name}"  # The repr of a function contains its address.
            case _:
                yield repr(value)

    def _encode_function(self, function: FunctionType) -> Iterator[str]:
        if function in self._function_indices:
            yield str(self._function_indices[function])
            return
        self._function_indices[function] = len(self._function_indices)
        yield f"{function.__module__}.{function.__qualname__}"
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        yield from self.encode((function.__code__, function.__defaults__, closure, vars(function)))
        for name, *attributes in _list_global_references(function.__code__):
            value = function.__globals__.get(name)
            for attribute in attributes:
                if isinstance(value, ModuleType) and _get_package(value.__name__) in self._packages:
                    value = getattr(value, attribute, None)
            yield from self.encode(value)


@cache
def _list_global_references(code: CodeType) -> list[tuple[str, ...]]:
    """Return each global name that `code` loads, followed by the attributes read from it."""
    references: list[tuple[str, ...]] = []
    follows_global = False
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            references.append((instruction.argval,))
            follows_global = True
        elif instruction.opname == "LOAD_ATTR" and follows_global:
            references[-1] += (instruction.argval,)
        elif instruction.opname != "EXTENDED_ARG":
            follows_global = False
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            references += _list_global_references(constant)
    return sorted(set(references))


def _get_package(module_name: str) -> str:
    return module_name.partition(".")[0]
