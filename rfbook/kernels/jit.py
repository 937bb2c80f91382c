"""The one way kernels are compiled."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, njit
from numba.core import event

from rfbook.kernels.inlined import StepCompiler
from rfbook.kernels.waiting import Wait

Function = TypeVar("Function", bound=Callable)
signed = cast(Callable[[Any], int], np.int64)  # numba's int() leaves an unsigned integer unsigned.

# numba judges a cached kernel by its own file, and would keep the old code of one that it calls.
# It names the cache after the function, so each name ends with a digest of all the kernels.
SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
EDITION = hashlib.sha256(SOURCES).hexdigest()[:8]

# No fastmath, so every machine computes the same bits.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

event.register("numba:compile", Wait())


def cached(function: Function, **options: Any) -> Function:
    """Compile on first call, and keep the result for later processes."""
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable: compile in each process.
        return cast(Function, njit(**options)(function))


def refuse_without_jit(*arguments: Any) -> None:
    raise RuntimeError(
        "NUMBA_DISABLE_JIT is set, and rfbook's kernels run only compiled. Unset it. To debug a "
        "rule, pass it without @njit, or as rule.py_func."
    )


def kernel(function: Function, **options: bool) -> Function:
    """Compile on first call, and release the GIL while running."""
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(Function, refuse_without_jit)
    function.__qualname__ += f"_{EDITION}"
    return cached(function, nogil=True, **OPTIONS, **options)


def in_place(function: Function) -> Function:
    """A kernel that neither allocates nor returns an array, and so compiles faster."""
    return kernel(function, _nrt=False)


def step(function: Function) -> Function:
    """A part of a kernel's inner loop, which may neither allocate nor return an array.

    It is inlined and counts no references, so splitting a kernel into steps costs nothing.
    Only compiled code can call it.
    """
    inlined = {"forceinline": True, "no_cpython_wrapper": True, "pipeline_class": StepCompiler}
    options: dict[str, Any] = {"_nrt": False, **inlined, **OPTIONS}
    return cast(Function, njit(**options)(function))
