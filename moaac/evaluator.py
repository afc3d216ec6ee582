"""The one C signature through which compiled optimisers evaluate any problem.

    status = evaluator(X, F, count, n_var, n_obj, data)

`X` is (count, n_var) and `F` is (count, n_obj), both C-contiguous; `data` holds the problem's own
constants. A status other than 0 means that the evaluation failed and the run must stop. Kernels get
the evaluator as a plain address, so each is compiled and cached once for all problems.
"""

import ctypes
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_DOUBLES = types.CPointer(types.float64)
SIGNATURE = types.int64(_DOUBLES, _DOUBLES, types.int64, types.int64, types.int64, _DOUBLES)

_POINTER, _INT = ctypes.c_void_p, ctypes.c_int64
CALLBACK = ctypes.CFUNCTYPE(_INT, _POINTER, _POINTER, _INT, _INT, _INT, _POINTER)


@intrinsic
def call_evaluator(
    typing_context: Any, address: Any, X: Any, F: Any, count: Any, n_var: Any, n_obj: Any, data: Any
) -> Any:
    """Inside a kernel: evaluate `count` points that start at `X`, a matrix or one vector, into `F`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args[1:], arguments[1:], strict=True)
        ]
        function = ir.FunctionType(ir.IntType(64), [value.type for value in values])
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), values)

    return types.int64(types.int64, X, F, types.int64, types.int64, types.int64, data), generate
