"""Short vectors as values in numba, which LLVM translates for any processor.

Most nodes hold a few rows. The compiler either leaves their loops scalar, or gives them a set-up
that costs more than it saves. So the grower pads a node to whole vectors and names the lanes
itself. On continuous columns, that makes a fit about 1.4 times faster than the plain loops do.

A vector takes + - * / & >> < and >, with another vector or a number on the right. Its integers are
compared as signed, and shifted as unsigned.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

INT = ir.IntType(32)
ARITHMETIC = {  # For integers, and for floats.
    operator.add: ("add", "fadd"),
    operator.sub: ("sub", "fsub"),
    operator.mul: ("mul", "fmul"),
    operator.truediv: (None, "fdiv"),
    operator.and_: ("and_", None),
    operator.rshift: ("lshr", None),
}
COMPARISONS = {operator.lt: "<", operator.gt: ">"}


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes, self.is_float = dtype, lanes, isinstance(dtype, types.Float)
        super().__init__(f"{lanes} lanes of {dtype}")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def _operation(define: Callable) -> Any:
    return intrinsic(prefer_literal=True)(define)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, like: Vector) -> Any:
    """A vector as it is, or a number in every lane."""
    if isinstance(kind, Vector):
        return value
    empty, number = (
        context.get_value_type(like)(None),
        context.cast(builder, value, kind, like.dtype),
    )
    first = builder.insert_element(empty, number, INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(INT, like.lanes)(None))


def _define(function: Callable) -> None:
    @type_callable(function)
    def _(context: Any) -> Callable:
        def result(one: Any, other: Any) -> Vector | None:
            if not isinstance(one, Vector):
                return None
            return Vector(types.boolean, one.lanes) if function in COMPARISONS else one

        return result

    @lower_builtin(function, Vector, types.Any)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, other_kind = signature.args
        both = values[0], _as_vector(context, builder, values[1], other_kind, kind)
        if function in ARITHMETIC:
            return getattr(builder, str(ARITHMETIC[function][kind.is_float]))(*both)
        compare = builder.fcmp_ordered if kind.is_float else builder.icmp_signed
        return compare(COMPARISONS[function], *both)


for _function in [*ARITHMETIC, *COMPARISONS]:
    _define(_function)


def _address(context: Any, builder: Any, kinds: Any, values: Any, vector: Vector) -> Any:
    array = context.make_array(kinds[0])(context, builder, values[0])
    if context.enable_boundscheck:
        entries = (
            vector.lanes
            * vector.dtype.bitwidth
            // 8
            // context.get_abi_sizeof(array.data.type.pointee)
        )
        for index in (values[1], builder.add(values[1], cgutils.intp_t(entries - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    entry = builder.gep(array.data, [values[1]])
    return builder.bitcast(entry, context.get_value_type(vector).as_pointer())


@_operation
def onwards(typing_context: Any, array: Any, index: Any) -> tuple:
    """`array[index:]`, for an index inside it. It costs one addition, where a slice costs ten."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rest = context.make_array(array)(context, builder, values[0])
        rest.data, rest.nitems = (
            builder.gep(rest.data, values[1:]),
            builder.sub(rest.nitems, values[1]),
        )
        rest.shape = cgutils.pack_array(builder, [rest.nitems])
        return impl_ret_borrowed(context, builder, array, rest._getvalue())

    return array(array, types.intp), generate


@_operation
def load(typing_context: Any, array: Any, index: Any, lanes: Any) -> tuple:
    """A vector from this index on. Records are read as 64-bit integers."""
    dtype = types.int64 if isinstance(array.dtype, types.Record) else array.dtype
    vector = Vector(dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values, vector), align=1)

    return vector(array, types.intp, lanes), generate


@_operation
def store(typing_context: Any, array: Any, index: Any, vector: Any) -> tuple:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(
            values[2], _address(context, builder, signature.args, values, vector), align=1
        )

    return types.void(array, types.intp, vector), generate


@_operation
def spread(typing_context: Any, number: Any, lanes: Any) -> tuple:
    """A number in every lane."""
    vector = Vector(types.unliteral(number), lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[0], vector.dtype, vector)

    return vector(vector.dtype, lanes), generate


@_operation
def where(typing_context: Any, condition: Any, one: Any, other: Any) -> tuple:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(*values[:2], _as_vector(context, builder, values[2], other, one))

    return one(condition, one, other), generate


@_operation
def pick(typing_context: Any, one: Any, other: Any, lanes: Any) -> tuple:
    """Some lanes of two vectors put end to end. Each is named by a digit of a constant string."""
    mask = ir.VectorType(INT, len(lanes.literal_value))([*map(int, lanes.literal_value)])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.shuffle_vector(*values[:2], mask)

    return Vector(one.dtype, mask.type.count)(one, other, lanes), generate


def _conversion(instruction: str, dtype: Any) -> Any:
    def convert(typing_context: Any, vector: Any) -> tuple:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(
                *values, context.get_value_type(signature.return_type)
            )

        return Vector(dtype, vector.lanes)(vector), generate

    return _operation(convert)


def _reduction(combine: Callable) -> Any:
    """Halves are combined lane by lane, so a sum of floats has the same order on any machine."""

    def reduce(typing_context: Any, vector: Any) -> tuple:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            (whole,) = values
            while half := whole.type.count // 2:
                masks = (ir.VectorType(INT, half)([*range(at, at + half)]) for at in (0, half))
                halves = [builder.shuffle_vector(whole, whole, mask) for mask in masks]
                whole = combine(builder, vector.is_float, *halves)
            return builder.extract_element(whole, INT(0))

        return vector.dtype(vector), generate

    return _operation(reduce)


def _extreme(sign: str) -> Callable:
    def combine(builder: Any, is_float: bool, *both: Any) -> Any:
        compare = builder.fcmp_ordered if is_float else builder.icmp_signed
        return builder.select(compare(sign, *both), *both)

    return combine


to_floats, to_integers = _conversion("sitofp", types.float64), _conversion("fptosi", types.int64)
bits_as_floats, widen = _conversion("bitcast", types.float64), _conversion("zext", types.int64)
least, greatest = _reduction(_extreme("<")), _reduction(_extreme(">"))
sum_of = _reduction(
    lambda builder, is_float, *both: (builder.fadd if is_float else builder.add)(*both)
)


@_operation
def prefetch(typing_context: Any, array: Any, index: Any) -> tuple:
    """Ask for an entry to be brought into the cache. The index may lie past the end."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(2), word(1)])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@_operation
def opaque(typing_context: Any, number: Any) -> tuple:
    """An integer, made unsigned, that the compiler cannot see through.

    A loop that calls this stays as it is written, and a mask made by it never becomes a branch.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        call = builder.asm(
            ir.FunctionType(values[0].type, [values[0].type]), "", "=r,0", values, False
        )
        call.attributes.add("readnone")
        call.attributes.add("nounwind")
        return call

    return types.uint64(types.uint64), generate
