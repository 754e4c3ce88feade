"""How kernels are compiled and cached, and three primitives for them. No other file imports Numba.

A kernel is first compiled the tuned way, which uses private parts of Numba. A newer Numba may lack or change any of
them, and that must cost nothing but speed:

| private part                      | gives                         | without it                                   |
|-----------------------------------|-------------------------------|----------------------------------------------|
| options such as `_nrt`            | small code that loads quickly | the kernel is compiled the ordinary way      |
| the code generator and llvmlite   | one-instruction primitives    | the kernel is compiled the ordinary way      |
| a dispatcher's `_compile_for_args`| a place to catch the above    | every kernel is compiled the ordinary way    |
| the parts of Numba's cache        | a quick start                 | each process compiles the kernel again       |
| the compiler's lock               | a safe `fork`                 | a lock of this file covers these kernels     |

The ordinary way uses documented options and plain functions. It has no cache, because Numba's public one raises on a
full disk or a damaged file, and processes that write to it at once can make it return the wrong code.

Private modules are imported where they are used, so that a missing one fails inside its guard.
"""

import os
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple, cast

import numba
import numpy as np

from .._base.types import Array
from .cache_files import CacheFiles, source_digest
from .interpreted import interpreted

_ORDINARY_OPTIONS = {"nogil": True, "error_model": "numpy"}
# Kernels allocate nothing, so they run without Numba's reference counting: callers pass every buffer in.
_KERNEL_TUNING = {"_nrt": False, "no_cfunc_wrapper": True}
_STEP_TUNING = {**_KERNEL_TUNING, "no_cpython_wrapper": True, "forceinline": True}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. An argument that is None compiles its branches away."""
    if _JIT_IS_DISABLED:
        return cast(F, interpreted(function))
    dispatcher = _compile(function, {}, _KERNEL_TUNING)
    if _CAN_TUNE:
        _fall_back_on_failure(dispatcher)
        with suppress(Exception):  # Nowhere to write, for one.
            dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


def step[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call. They must share its file, or their cache misses edits to it."""
    return cast(F, _compile(function, {}, _STEP_TUNING))


def summing_step[F: Callable[..., Any]](function: F) -> F:
    """A step whose float sums may be reordered, so that they vectorise. It must never meet a NaN."""
    return cast(F, _compile(function, {"fastmath": {"reassoc", "nsz", "nnan"}}, _STEP_TUNING))


# The tuned way and the ordinary way


class _Recipe(NamedTuple):
    """What it takes to compile a kernel, a step or a primitive the ordinary way."""

    function: Callable[..., Any]
    options: dict[str, Any]


_recipes: dict[Any, _Recipe] = {}
"""The recipe of everything that is tuned."""


def _nothing() -> None:
    """A function to try Numba's decorator on. It is never compiled."""


def _can_tune() -> bool:
    """Whether Numba takes the private options for now, and lets us step in if it fails on them when it compiles."""
    try:
        return callable(numba.njit(**_STEP_TUNING)(_nothing)._compile_for_args)
    except Exception:
        return False


_JIT_IS_DISABLED = numba.njit(_nothing) is _nothing  # By NUMBA_DISABLE_JIT=1.
_CAN_TUNE = _can_tune()


def _compile(function: Callable[..., Any], options: dict[str, Any], tuning: dict[str, Any]) -> Any:
    """Make a dispatcher: Numba's object that compiles a function when it is first called with each set of types."""
    options = _ORDINARY_OPTIONS | options
    if not _CAN_TUNE:
        return numba.njit(**options)(function)
    dispatcher = numba.njit(**options, **tuning)(function)
    _recipes[dispatcher] = _Recipe(function, options)
    return dispatcher


@cache
def _ordinary(tuned: Any) -> Any:
    """A dispatcher for the same function in which nothing is tuned, not even the steps and primitives that it calls."""
    function, options = _recipes[tuned]
    namespace = dict(function.__globals__)
    for name in function.__code__.co_names:
        value = namespace.get(name)
        if callable(value) and value in _recipes:
            namespace[name] = _ordinary(value)
    copy = FunctionType(function.__code__, namespace, argdefs=function.__defaults__, closure=function.__closure__)
    return numba.njit(**options)(copy)


def _fall_back_on_failure(dispatcher: Any) -> None:
    """Make a kernel run ordinary code if tuned code cannot be had. A fault of the kernel itself fails both ways.

    Numba calls `_compile_for_args` only when it has no code for the arguments, so other calls pay nothing for this.
    """
    compile_tuned = dispatcher._compile_for_args
    has_failed = False

    def compile_either_way(*arguments: Any, **keywords: Any) -> Any:
        nonlocal has_failed
        with _compiler_lock:
            if not has_failed:
                try:
                    return compile_tuned(*arguments, **keywords)
                except Exception:
                    has_failed = True
            return _ordinary(dispatcher)._compile_for_args(*arguments, **keywords)

    dispatcher._compile_for_args = compile_either_way


def _find_compiler_lock() -> threading.RLock:
    """Numba's lock, which covers other libraries' compiling too, or else a new one."""
    substitute = threading.RLock()
    with suppress(Exception):
        from numba.core.compiler_lock import global_compiler_lock

        if isinstance(global_compiler_lock._lock, type(substitute)):
            return global_compiler_lock._lock
    return substitute


_compiler_lock = _find_compiler_lock()

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would wait for Numba's lock for ever.
    os.register_at_fork(
        before=_compiler_lock.acquire, after_in_parent=_compiler_lock.release, after_in_child=_compiler_lock.release
    )


# The cache


class _Cache:
    """Stands in for a dispatcher's cache. Its every failure costs a recompile and nothing else.

    It inherits nothing from Numba's cache, so that a renamed method cannot bring Numba's handling of files back.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        from numba.core.caching import CompileResultCacheImpl

        if function.__closure__:
            raise ValueError("the code of a closure depends on more than its source")
        source = function.__code__.co_filename
        # Numba takes the first folder that it can write. A container's build may have filled one that is now read-only.
        first_choice = CompileResultCacheImpl._locator_classes[0 if numba.config.CACHE_DIR else 1](function, source)
        folders = [first_choice.get_cache_path()]
        try:
            self._packer = CompileResultCacheImpl(function)
            folders.append(self._packer.locator.get_cache_path())
        except RuntimeError:  # It can write none.
            self._packer = object.__new__(CompileResultCacheImpl)
        self.cache_path = folders[-1]
        stamp = numba.__version__, source_digest(__file__), source_digest(source)
        self._files = CacheFiles(folders, f"{function.__module__}.{function.__name__}", stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel for these types, or None."""
        with suppress(Exception):
            from llvmlite.binding import address_of_symbol

            symbols, packed = pickle.loads(self._files.read(_variant(signature, context.codegen())))
            # Code that needs an unknown symbol crashes the process. Numba avoids that by first loading its whole
            # compiler (0.25 s), which kernels without its runtime do not need.
            if not all(map(address_of_symbol, symbols)):
                context.refresh()
            return self._packer.rebuild(context, packed)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            from numba.core.serialize import dumps

            if self._packer.check_cachable(compiled):
                payload = dumps((_outside_symbols(compiled), self._packer.reduce(compiled)))
                self._files.write(_variant(signature, compiled.codegen), payload)


def _variant(signature: Any, code_generator: Any) -> object:
    """What tells the compiled forms of one kernel apart: the argument types, the processor and bounds checking."""
    return signature, code_generator.magic_tuple(), numba.config.BOUNDSCHECK


def _outside_symbols(compiled: Any) -> list[str]:
    """The functions and variables that a compiled kernel uses and does not define."""
    module = compiled.library._final_module
    declared = [value.name for value in (*module.functions, *module.global_variables) if value.is_declaration]
    return [name for name in declared if not name.startswith("llvm.")]


# The primitives. Each is an ordinary function, and a definition that emits LLVM's instructions in its place.


def _tuned_by[F: Callable[..., Any]](definition: Callable[..., Any]) -> Callable[[F], F]:
    """Make a primitive of an ordinary function. `definition` is what `numba.extending.intrinsic` takes."""

    def make_primitive(function: F) -> F:
        if _CAN_TUNE:
            with suppress(Exception):
                from numba.extending import intrinsic

                primitive = intrinsic(definition)
                _recipes[primitive] = _Recipe(function, _ORDINARY_OPTIONS)
                return cast(F, primitive)
        return step(function)

    return make_primitive


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """Emit the address of `array[index]`, for a primitive with those two arguments."""
    array_value, index = arguments
    array = context.make_array(signature.args[0])(context, builder, array_value)
    return builder.bitcast(builder.gep(array.data, [index]), pointee.as_pointer())


def _define_width(typing_context: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(numba.uint64, array.dtype.bitwidth)

    return numba.uint64(array), emit


@_tuned_by(_define_width)
def width(array: Array) -> np.uint64:
    """The bits in an element, as a constant. `np.iinfo` would make loading a kernel import SciPy."""
    return np.uint64(8 * array.itemsize)


def _define_prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        from llvmlite import ir
        from numba.core.cgutils import get_or_insert_function

        int32 = ir.IntType(32)
        for_writing = int32(1)
        into_nearest_cache = int32(3)
        as_data = int32(1)
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        function_type = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
        function = get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, for_writing, into_nearest_cache, as_data])

    return numba.void(array, index), emit


@_tuned_by(_define_prefetch)
def prefetch(array: Array, index: Any) -> None:
    """Start to fetch the element at a flat index, which will be written. It is a hint, so any index is harmless."""


def _define_word(typing_context: Any, data: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite import ir

        return builder.load(_address(context, builder, signature, arguments, ir.IntType(64)), align=1)

    return numba.uint64(data, index), emit


@_tuned_by(_define_word)
def word(data: Array, index: Any) -> np.uint64:
    """The eight bytes from `index` on as one number, the first byte lowest."""
    value = np.uint64(0)
    for byte in range(8):
        value |= np.uint64(data[np.int64(index) + byte]) << np.uint64(8 * byte)
    return value
