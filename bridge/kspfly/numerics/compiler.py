"""How functions are compiled and cached."""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending

Function = TypeVar("Function", bound=Callable[..., Any])

# Division without a zero check lets loops vectorise; `contract` allows fused multiply-adds.
# Without the runtime (`_nrt`), handing an array on costs no atomic count of references.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}
_IMPORT = re.compile(r"^from (kspfly[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def inlined(function: Function) -> Function:
    """Compile `function` into its callers."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def sliced(function: Function) -> Function:
    """Like `inlined`, for one that returns a slice, which numba allows only within a function."""
    return cast(Function, numba.njit(inline="always")(function))


def kernel(function: Function) -> Function:
    """Compile an entry point, and keep the result on disk. Its caller allocates every array."""
    # numba watches only the function's own file, so after an upgrade it would go on running
    # old copies of callees and constants. The cache is found by name: make the name follow them.
    function.__qualname__ += f"_{_digest(function.__module__)}"
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def primitive(function: Callable[..., Any]) -> Any:
    """An operation for compiled code. `function` gives its signature, and what emits its code."""
    return numba.extending.intrinsic(function)


@cache
def _digest(module: str) -> str:
    """Of a module's source, and that of all ours that it imports."""
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        package, *inner = (name := waiting.pop()).split(".")
        path = Path(sys.modules[package].__path__[0], *inner).with_suffix(".py")
        if name not in sources and path.is_file():
            sources[name] = path.read_text("utf-8")
            for parent, names in _IMPORT.findall(sources[name]):
                waiting += [parent, *(f"{parent}.{child}" for child in re.findall(r"\w+", names))]
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:12]
