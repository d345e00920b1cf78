"""Every LLVM intrinsic that the kernels use. These rest on Numba's unstable extension interfaces.

A pass works on a *block* of cells at once. A block is eight plain numbers, or one logarithm. The
busiest loops are ``blockwise``, and take plain blocks in pairs for as long as they can.

A pass loops over a dozen cells, which is too few for the compiler to vectorise well, so the passes say it
outright, and LLVM maps the lanes to whatever vector instructions the machine has. The operations of
``arithmetic`` take a block wherever they take a number.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from casebayes.kernels import Floats, inner

WIDTH = 8
_CACHE_LINE = 8  # floats

_MAY_FUSE = ("contract",)
_PAIRED = types.Opaque("paired")

# An intrinsic is called without its first parameter, which its declared type cannot say.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


class _LanesType(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(name=f"Lanes{width}")
        self.width = width


register_model(_LanesType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(ir.DoubleType(), kind.width))
)


def padded(*shape: int) -> Floats:
    """An empty array that starts on a cache line, with its last axis rounded up to whole lanes."""
    shape = (*shape[:-1], -(-shape[-1] // WIDTH) * WIDTH)
    size = math.prod(shape)
    memory = np.empty(size + _CACHE_LINE)
    skip = -(memory.ctypes.data // 8) % _CACHE_LINE
    return memory[skip : skip + size].reshape(shape)


def _block(logs: Any) -> Any:
    if logs == _PAIRED:
        return _LanesType(2 * WIDTH)
    return _LanesType(WIDTH) if logs == types.none else types.float64


def _address(context: Any, builder: Any, row: Any, arguments: Any, block: Any) -> Any:
    start = context.make_array(row)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(start, [arguments[1]]), block.as_pointer())


def _filled_like(builder: Any, number: Any, like: Any) -> Any:
    if not isinstance(like, ir.VectorType):
        return number
    first = builder.insert_element(like(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, like.count)(None))


def _choose(builder: Any, comparison: str, a: Any, b: Any, if_so: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), if_so, otherwise)


@intrinsic
def stay_compact(_: Any) -> Any:
    """Stop LLVM unrolling the caller's loops, which turn too few times to gain by it."""
    return types.void(), lambda _, builder, *__: builder.function.attributes.add("optsize")


@intrinsic
def paired(_: Any, logs: Any) -> Any:
    """What makes ``block_width``, ``load`` and ``block_of`` take two plain blocks as one."""
    if logs == types.none:
        return _PAIRED(logs), lambda context, *_: context.get_dummy_value()
    return logs(logs), lambda _, __, ___, arguments: arguments[0]


@intrinsic
def block_width(_: Any, logs: Any) -> Any:
    """For a loop over blocks, so its caller is made to ``stay_compact``."""

    def build(_: Any, builder: Any, *__: Any) -> Any:
        builder.function.attributes.add("optsize")
        return cgutils.intp_t(getattr(_block(logs), "width", 1))

    return types.intp(logs), build


def blockwise(body: Callable[..., bool]) -> Callable[..., bool]:
    """Make ``loop(size, logs, *more)``, which calls ``body(at, lanes, logs, *more)`` along a padded row.

    The body gives ``lanes`` to ``load`` and ``block_of``. The loop says if any call returned true.
    """
    compiled = inner(body)

    def loop(size: int, logs: Any, *more: Any) -> bool:
        found, at = False, 0
        while at + block_width(paired(logs)) <= size:
            found |= compiled(at, paired(logs), logs, *more)
            at += block_width(paired(logs))
        if at < size:
            found |= compiled(at, logs, logs, *more)
        return found

    loop.__qualname__ += body.__name__
    return inner(loop)


@intrinsic
def load(_: Any, row: Any, at: Any, logs: Any) -> Any:
    """The block that starts here in a contiguous row."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        block = context.get_value_type(_block(logs))
        return builder.load(_address(context, builder, row, arguments, block), align=8, typ=block)

    return _block(logs)(row, types.intp, logs), build


@intrinsic
def store(_: Any, row: Any, at: Any, block: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, row, arguments, arguments[2].type), align=8)

    return types.void(row, types.intp, block), build


@intrinsic
def block_of(_: Any, encoded: Any, logs: Any) -> Any:
    """A block with this number throughout."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _filled_like(builder, arguments[0], context.get_value_type(_block(logs)))

    return _block(logs)(types.float64, logs), build


@intrinsic
def block_total(_: Any, block: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        if not isinstance(block, _LanesType):
            return arguments[0]
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), arguments[0].type])
        add = cgutils.get_or_insert_function(
            builder.module, kind, f"llvm.vector.reduce.fadd.v{block.width}f64"
        )
        return builder.call(add, [ir.DoubleType()(-0.0), arguments[0]], fastmath=("reassoc",))

    return types.float64(block), build


@intrinsic
def raised_to(_: Any, encoded: Any, least: Any) -> Any:
    """A float or lanes, with whatever is above zero made at least ``least``."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        encoded, least = arguments
        nothing, least = (_filled_like(builder, number, encoded.type) for number in (least.type(0.0), least))
        raised = _choose(builder, "<", encoded, least, least, encoded)
        return _choose(builder, ">", encoded, nothing, raised, encoded)

    return encoded(encoded, types.float64), build


@intrinsic
def smaller(_: Any, a: Any, b: Any) -> Any:
    return a(a, a), lambda _, builder, __, pair: _choose(builder, "<", *pair, *pair)


@intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    return a(a, a), lambda _, builder, __, pair: _choose(builder, ">", *pair, *pair)


def _any(builder: Any, found: Any) -> Any:
    if not isinstance(found.type, ir.VectorType):
        return found
    bits = ir.IntType(found.type.count)
    return builder.icmp_unsigned("!=", builder.bitcast(found, bits), bits(0))


@intrinsic
def any_above(_: Any, encoded: Any, low: Any) -> Any:
    """Whether a float, or any lane, is above ``low`` or is NaN."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        encoded, low = arguments
        return _any(builder, builder.fcmp_unordered(">", encoded, _filled_like(builder, low, encoded.type)))

    return types.boolean(encoded, types.float64), build


@intrinsic
def any_below(_: Any, encoded: Any, high: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        encoded, high = arguments
        return _any(builder, builder.fcmp_ordered("<", encoded, _filled_like(builder, high, encoded.type)))

    return types.boolean(encoded, types.float64), build


@intrinsic
def any_between(_: Any, encoded: Any, low: Any, high: Any) -> Any:
    """Whether a float, or any lane, is above ``low`` and at most ``high``."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        encoded, *bounds = arguments
        low, high = (_filled_like(builder, bound, encoded.type) for bound in bounds)
        return _any(
            builder,
            builder.and_(builder.fcmp_ordered(">", encoded, low), builder.fcmp_ordered("<=", encoded, high)),
        )

    return types.boolean(encoded, types.float64, types.float64), build


def _define(python_operator: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=_MAY_FUSE)

        return a(a, a), build

    @overload(python_operator, inline="always")
    def on_lanes(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: apply(a, b)) if isinstance(a, _LanesType) and a == b else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
