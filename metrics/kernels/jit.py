"""How kernels are compiled, and the machine instructions that Numba does not expose."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import config, njit, types
from numba.core import cgutils, event
from numba.extending import intrinsic
from platformdirs import user_cache_path

from ..version import __version__

Function = TypeVar("Function", bound=Callable[..., Any])
# Numba's own choice is the package's folder, where pip would leave it behind, to hide the next installation.
# Numba notices a change only in a kernel's own file, so each version has a folder of its own.
_CACHE_FOLDER = user_cache_path("segsight", appauthor=False) / __version__


def kernel(function: Function, **more: Any) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk where that is possible."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **more}
    # A checkout also imports as `metrics`, and a cache written under that name breaks `segsight`.
    cache = __name__.startswith("segsight.")
    chosen_folder = config.CACHE_DIR
    config.CACHE_DIR = chosen_folder or str(_CACHE_FOLDER)
    try:
        return cast(Function, njit(cache=cache, **options)(function))
    except RuntimeError:  # No folder is writable.
        return cast(Function, njit(**options)(function))
    finally:
        config.CACHE_DIR = chosen_folder  # The caller's own kernels keep their place.


def rough_kernel(function: Function) -> Function:
    """For finite numbers only. It may fuse a product with a sum, and take a minimum in any order."""
    return kernel(function, fastmath={"contract", "nnan", "ninf", "nsz"})


class _CompileNotice(event.Listener):
    """Says once why the first run is slow. Loading from the cache raises no such event."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and str(started.data["dispatcher"].py_func.__module__).startswith(__package__):
            self.said = True
            print("segsight is compiling its engine. This takes a few seconds, once for each feature.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.add(builder.ptrtoint(data, ir.IntType(64)), arguments[1])


@intrinsic
def load_word(typing_context: Any, buffer: Any, offset: Any) -> Any:
    """The eight bytes at any byte offset of an array, as one little-endian word. Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.inttoptr(address, ir.IntType(64).as_pointer()), align=1)

    return types.int64(buffer, types.int64), generate


@intrinsic
def prefetch(typing_context: Any, buffer: Any, offset: Any) -> Any:
    """Ask for the memory at a byte offset of an array. It may lie beyond the end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.inttoptr(_address(context, builder, signature, arguments), pointer)
        builder.call(function, [address, number(0), number(3), number(1)])  # For reading, into all caches, as data.

    return types.void(buffer, types.int64), generate


@intrinsic
def lesser(typing_context: Any, first: Any, second: Any) -> Any:
    """The smaller of two floats, in the form that lets a loop over it vectorise."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 2)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.minnum.f64"), arguments)

    return types.float64(types.float64, types.float64), generate


def _bit_count(instruction: str) -> Any:
    def count(typing_context: Any, word: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(arguments[0], ir.Constant(ir.IntType(1), 0))

        return types.int64(types.int64), generate

    return intrinsic(count)


trailing_zeros = _bit_count("cttz")
leading_zeros = _bit_count("ctlz")
