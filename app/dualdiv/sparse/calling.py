"""A cheaper way for Python to call a compiled function, since a list makes dozens of calls that each do little.

numba finds the version to call by fingerprinting every argument, and then takes a counted reference to each array. Here
the version that was used first is called directly, checks its own arguments, and only borrows their memory.
"""

from collections.abc import Callable
from functools import partial, reduce, wraps
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.compiler import Compiler
from numba.core.pythonapi import NativeValue, PythonAPI
from numba.core.types.containers import BaseTuple
from numba.np.numpy_support import as_dtype

_BYTE, _INT, _POINTER = ir.IntType(8), ir.IntType(32), cgutils.voidptr_t
# NumPy's PyArrayObject and PyArray_Descr, as far as they are read here.
_HEAD = ir.ArrayType(_BYTE, object.__basicsize__)
_ARRAY = ir.LiteralStructType([_HEAD, _POINTER, _INT, _POINTER, _POINTER, _POINTER, _POINTER, _INT])
_DTYPE = ir.LiteralStructType([_HEAD, _POINTER, _BYTE])
_DIMENSIONS, _DESCRIPTION, _FLAGS, _KIND = 2, 6, 7, 2
# numba gives an array the same type wherever it lies, so alignment must not be checked either.
_LAYOUTS, _WRITEABLE = {"A": 0, "C": 0x1, "F": 0x2}, 0x400
_MOST_DIMENSIONS = 64
_ADAPTOR = ir.FunctionType(_INT, [_POINTER, _POINTER])
_WRAPPER = ir.FunctionType(_POINTER, [_POINTER, _POINTER, _INT, _INT, _POINTER])


def called_directly(dispatcher: Any) -> Callable[..., Any]:
    """For a dispatcher that compiles with `CheckingCompiler`. Arguments of other types still go through it."""

    entry: Callable[..., Any]

    def first_call(*arguments: Any) -> Any:
        nonlocal entry
        kinds = tuple(map(dispatcher.typeof_pyval, arguments))
        entry = dispatcher.compile(kinds) if all(map(_is_checked, kinds)) else dispatcher
        return entry(*arguments)

    entry = first_call

    @wraps(dispatcher.py_func)
    def call(*arguments: Any) -> Any:
        try:
            return entry(*arguments)
        except TypeError:
            return dispatcher(*arguments)

    # To other compiled functions, it is the dispatcher.
    call._numba_type_ = types.Dispatcher(dispatcher)  # type: ignore[attr-defined]
    return call


def _is_checked(kind: Any) -> bool:
    """A version for narrower numbers would cut down wider ones without complaint."""
    if isinstance(kind, BaseTuple):
        return all(map(_is_checked, kind))
    return _is_borrowed(kind) or kind in (types.int64, types.float64, types.boolean)


def _is_borrowed(kind: Any) -> bool:
    return isinstance(kind, types.Array) and isinstance(kind.dtype, types.Number | types.Boolean)


class CheckingCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # The context is this compilation's own copy, so no one else's functions change.
        self.state.targetctx.get_python_api = partial(_Conversions, self.state.targetctx)


class _Conversions(PythonAPI):  # type: ignore[misc]
    """Writes the code that turns arguments into native values, and results back."""

    def to_native_value(self, kind: Any, given: Any) -> Any:
        # A tuple that is too short yields a null pointer.
        given = self.builder.select(cgutils.is_null(self.builder, given), self.borrow_none(), given)
        if kind == types.int64:
            # numba's own would round a float.
            return NativeValue(self.long_as_longlong(given), is_error=self.c_api_error())
        return self._borrow(kind, given) if _is_borrowed(kind) else super().to_native_value(kind, given)

    def from_native_value(self, kind: Any, value: Any, environment: Any = None) -> Any:
        """numba's own would unpickle the class `ndarray` for every array."""
        if not isinstance(kind, types.Array):
            return super().from_native_value(kind, value, environment)
        builder, array = self.builder, self.context.make_array(kind)(self.context, self.builder, value)
        cls, dtype = (
            environment.read_const(environment.add_const(each)) for each in (np.ndarray, as_dtype(kind.dtype))
        )
        wrap = cgutils.get_or_insert_function(self.module, _WRAPPER, "NRT_adapt_ndarray_to_python_acqref")
        given = builder.bitcast(array._getpointer(), _POINTER), cls, _INT(kind.ndim), _INT(int(kind.mutable)), dtype
        result = cgutils.alloca_once_value(builder, builder.call(wrap, given))
        # A result that is part of an argument is copied, since nothing would keep that memory alive.
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, array.meminfo)):
            view = builder.load(result)
            builder.store(self.call_method(view, "copy"), result)
            self.decref(view)
        self.context.nrt.decref(builder, kind, value)
        return builder.load(result)

    def _borrow(self, kind: Any, given: Any) -> Any:
        builder, dtype = self.builder, np.dtype(as_dtype(kind.dtype))
        array = cgutils.alloca_once(builder, self.context.get_value_type(kind))
        flags = _LAYOUTS[kind.layout] | _WRITEABLE * kind.mutable
        wanted = map(_INT, (kind.ndim, flags, ord(dtype.kind), dtype.itemsize))
        fits = builder.call(self._borrower(), [given, builder.bitcast(array, _POINTER), *wanted])
        value = builder.load(array)
        # As a constant, the lack of an owner lets the compiler drop the counting of references.
        return NativeValue(builder.insert_value(value, value.type.elements[0](None), 0), is_error=builder.not_(fits))

    def _borrower(self) -> Any:
        """The function that fills in a native array with no owner, or else raises `TypeError` and gives false."""
        signature = ir.FunctionType(ir.IntType(1), [self.pyobj, _POINTER, _INT, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(self.module, signature, "borrow_array")
        if not function.is_declaration:
            return function
        function.linkage = "internal"
        function.attributes.add("noinline")
        builder = ir.IRBuilder(function.append_basic_block())
        given, array, dimensions, flags, letter, item_size = function.args
        fill = cgutils.get_or_insert_function(self.module, _ADAPTOR, "numba_adapt_ndarray")
        # First into room for any array's shape, since this is also what tells an array from another object.
        trial = self.context.make_array(types.Array(types.uint8, _MOST_DIMENSIONS, "A"))(self.context, builder)
        room = builder.bitcast(trial._getpointer(), _POINTER)
        with builder.if_then(cgutils.is_null(builder, builder.call(fill, [given, room]))):
            description = _field(builder, given, _ARRAY, _DESCRIPTION)
            pairs = (
                (_field(builder, given, _ARRAY, _DIMENSIONS), dimensions),
                (builder.and_(_field(builder, given, _ARRAY, _FLAGS), flags), flags),
                (builder.zext(_field(builder, description, _DTYPE, _KIND), _INT), letter),
                (builder.trunc(trial.itemsize, _INT), item_size),
            )
            with builder.if_then(reduce(builder.and_, (builder.icmp_unsigned("==", *pair) for pair in pairs))):
                builder.call(fill, [given, array])
                builder.ret(cgutils.true_bit)
        PythonAPI(self.context, builder).err_set_string("PyExc_TypeError", "this version takes another type of array")
        builder.ret(cgutils.false_bit)
        return function


def _field(builder: Any, pointer: Any, layout: Any, place: int) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, builder.bitcast(pointer, layout.as_pointer()), 0, place))
