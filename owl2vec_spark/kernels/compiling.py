"""The decorator that compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile at first call, release the GIL, and keep the machine code on disk where possible."""
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # numba has nowhere to cache when we run from a wheel on the path or a read-only disk.
        return cast(Function, numba.njit(**options)(function))
