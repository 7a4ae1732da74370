"""How the simulator's functions are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Division without a zero check lets loops vectorise; `contract` allows fused multiply-adds.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}

_PACKAGE = Path(__file__).parents[1]
_SOURCES = [
    *sorted(_PACKAGE.glob("sim/*.py")),
    *(_PACKAGE / "flight" / f"{name}.py" for name in ("controls", "frames", "kerbin", "telemetry")),
]
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


def inlined(function: Function) -> Function:
    """Compile `function` into its callers."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile an entry point, and keep the result on disk."""
    # numba watches only the function's own file, so after an upgrade it would go on running
    # old copies of callees and constants. The cache is found by name: make the name follow them.
    function.__qualname__ += f"_{_DIGEST}"
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
