"""Parts of kernels that allocate nothing, and so need not count references to arrays."""

from typing import cast

from numba.extending import register_jitable

from moaac.jit import Function


def bare(function: Function) -> Function:
    """Compile `function` into the kernels that call it. It may neither create nor return an array.

    Numba otherwise updates an atomic count for each array in each call, which takes most of the time of
    a method that evaluates one point at a time. Its own string routines switch that off in this way.
    Called from Python, the function stays Python, which also saves compiling an entry for it.
    """
    return cast(Function, register_jitable(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)(function))
