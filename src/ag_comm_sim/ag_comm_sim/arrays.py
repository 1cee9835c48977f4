"""Helpers for code that runs on both NumPy arrays and torch tensors.

Every array keeps its episodes on the **last** axis, so the long axis is the contiguous one and
small fleets still vectorise. Shapes are written with M UAVs, K users and E episodes.

Both kinds have `sum` and `clip` as methods, which on a node's small arrays cost far less than the
namespace's functions.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar, cast

import numpy as np
from array_api_compat import array_namespace

if TYPE_CHECKING:
    from torch import Tensor

_PAIRWISE_FROM = 8  # terms; NumPy adds up fewer in their order


class Array(Protocol):
    """What a NumPy array and a torch tensor can both do. Code for one library names its own type."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> object: ...
    @property
    def T(self) -> Self: ...
    def __array__(self) -> np.ndarray: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Self]: ...
    def __getitem__(self, index: Any, /) -> Self: ...
    def __float__(self) -> float: ...
    def __neg__(self) -> Self: ...
    def __abs__(self) -> Self: ...
    def __add__(self, other: Self | float, /) -> Self: ...
    def __radd__(self, other: Self | float, /) -> Self: ...
    def __sub__(self, other: Self | float, /) -> Self: ...
    def __rsub__(self, other: Self | float, /) -> Self: ...
    def __mul__(self, other: Self | float, /) -> Self: ...
    def __rmul__(self, other: Self | float, /) -> Self: ...
    def __truediv__(self, other: Self | float, /) -> Self: ...
    def __rtruediv__(self, other: Self | float, /) -> Self: ...
    def __pow__(self, other: float, /) -> Self: ...
    def __rpow__(self, other: float, /) -> Self: ...
    def __matmul__(self, other: Self, /) -> Self: ...
    # NumPy's stubs keep masks apart from numbers, and torch's do not.
    def __lt__(self, other: Self | float, /) -> Any: ...
    def __le__(self, other: Self | float, /) -> Any: ...
    def __gt__(self, other: Self | float, /) -> Any: ...
    def __ge__(self, other: Self | float, /) -> Any: ...
    def item(self) -> float: ...
    def tolist(self) -> Any: ...
    # torch takes NumPy's keywords for these, though its stubs do not say so.
    def clip(self, *args: Any, **kwargs: Any) -> Self: ...
    def sum(self, *args: Any, **kwargs: Any) -> Self: ...
    def mean(self, *args: Any, **kwargs: Any) -> Self: ...
    def cumsum(self, *args: Any, **kwargs: Any) -> Self: ...
    def argmax(self, *args: Any, **kwargs: Any) -> Self: ...
    def any(self, *args: Any, **kwargs: Any) -> Self: ...
    def take(self, *args: Any, **kwargs: Any) -> Self: ...
    def reshape(self, *args: Any, **kwargs: Any) -> Self: ...


A = TypeVar("A", bound=Array)


class _Elementwise(Protocol):
    def __call__(self, values: A, /) -> A: ...


class _Reduction(Protocol):
    def __call__(self, values: A, /, *, axis: int | None = None, keepdims: bool = False) -> A: ...


class _Joining(Protocol):
    def __call__(self, arrays: Sequence[A], /, *, axis: int = 0) -> A: ...


class _LinearAlgebra(Protocol):
    def solve(self, matrices: A, values: A, /) -> A: ...


class Namespace(Protocol):
    """The part of the array API standard that ag-comm uses. At run time all of it is there."""

    float32: object
    float64: object
    int64: object
    linalg: _LinearAlgebra
    abs: _Elementwise
    atan: _Elementwise
    ceil: _Elementwise
    cos: _Elementwise
    exp: _Elementwise
    log: _Elementwise
    log2: _Elementwise
    log10: _Elementwise
    sin: _Elementwise
    sqrt: _Elementwise
    tanh: _Elementwise
    ones_like: _Elementwise
    zeros_like: _Elementwise
    any: _Reduction
    argmax: _Reduction
    cumulative_sum: _Reduction
    max: _Reduction
    mean: _Reduction
    sum: _Reduction
    concat: _Joining
    stack: _Joining

    def arange(self, stop: int, /, *, dtype: object, device: object) -> Array: ...
    def asarray(self, values: object, /, *, dtype: object, device: object) -> Array: ...
    def astype(self, values: A, dtype: object, /) -> A: ...
    def atan2(self, y: A, x: A, /) -> A: ...
    def broadcast_arrays(self, *arrays: A) -> list[A]: ...
    def broadcast_to(self, values: A, shape: Sequence[int], /) -> A: ...
    def full_like(self, model: A, value: float, /) -> A: ...
    def logical_or(self, one: A, other: A, /) -> A: ...
    def maximum(self, one: A, other: A, /) -> A: ...
    def minimum(self, one: A, other: A, /) -> A: ...
    def moveaxis(self, values: A, source: int, destination: int, /) -> A: ...
    def permute_dims(self, values: A, axes: Sequence[int], /) -> A: ...
    def where(self, condition: Array, one: Array | float, other: Array | float, /) -> Array: ...


_namespaces: dict[type, Namespace] = {}


def namespace(array: Array) -> Namespace:
    """The array API module of `array`; remembered by type, since a slot asks many times."""
    kind = type(array)
    if kind not in _namespaces:
        _namespaces[kind] = cast(Namespace, array_namespace(array))
    return _namespaces[kind]


def device(array: Array) -> object:
    return getattr(array, "device", None)  # NumPy 1 has none


def compiling() -> bool:
    """Whether torch.compile is tracing the caller."""
    return "torch" in sys.modules and sys.modules["torch"].compiler.is_compiling()


def like(values: object, model: A) -> A:
    """`values` in the library, precision and device of `model`."""
    if isinstance(model, np.ndarray):  # the namespace's wrapper costs more than small arrays do
        return cast(A, np.asarray(values, model.dtype))
    return cast(A, namespace(model).asarray(values, dtype=model.dtype, device=device(model)))


def plain(values: Array) -> np.ndarray:
    """The numbers in an array or a tensor, with no gradient."""
    return values if isinstance(values, np.ndarray) else cast("Tensor", values).numpy(force=True)


def squared_norm(vectors: A) -> A:
    """Squared length of horizontal vectors [2, ...]."""
    return vectors[0] * vectors[0] + vectors[1] * vectors[1]


def unit_vector(angle: A) -> A:
    xp = namespace(angle)
    return xp.stack([xp.cos(angle), xp.sin(angle)])


def with_norm(vectors: A, length: float) -> A:
    """Horizontal vectors [2, ...] stretched to `length`. Zero stays zero."""
    return vectors * (length / namespace(vectors).sqrt(squared_norm(vectors) + 1e-30))


def limit_norm(vectors: A, limit: float) -> A:
    """Shorten those horizontal vectors [2, ...] that are longer than `limit`."""
    xp = namespace(vectors)
    return vectors * (limit / xp.sqrt(squared_norm(vectors).clip(min=limit * limit)))


def one_hot(index: A, count: int, model: A) -> A:
    """Indices [K, E] as ones and zeros [K, count, E]. A negative index gives all zeros."""
    xp = namespace(model)
    options = xp.arange(count, dtype=index.dtype, device=device(model))[:, None]
    return xp.astype(cast(A, index[:, None] == options), model.dtype)


def sum_over(values: A, axis: int, keepdims: bool = False) -> A:
    """A sum in which each episode is rounded as if it were alone in its batch.

    NumPy adds the numbers of a last axis in pairs, and those of any other in order. In a batch of
    one, the axis before the episodes counts as the last, so a larger batch has to do the same.
    """
    shape = values.shape
    if (
        isinstance(values, np.ndarray)
        and shape[-1] > 1
        and shape[axis] >= _PAIRWISE_FROM
        and math.prod(shape[axis + 1 : -1]) == 1
    ):
        total = np.ascontiguousarray(values.swapaxes(axis, -1)).sum(axis=-1, keepdims=True)
        total = total.swapaxes(axis, -1)
        return cast(A, total if keepdims else total.squeeze(axis))
    return values.sum(axis=axis, keepdims=keepdims)


def softmax(scores: A, axis: int) -> A:
    xp = namespace(scores)
    weights = xp.exp(scores - xp.max(scores, axis=axis, keepdims=True))
    return weights / sum_over(weights, axis, keepdims=True)


def masked(values: A, active: A | None) -> A:
    """`values` with the absent zeroed. A mask holds ones and zeros; None means all are present."""
    return values if active is None else values * active


def headcount(active: Array | None, total: int) -> Array | int:
    """How many of `total` are present [E]; at least one, so that it can divide."""
    if active is None:
        return total
    return active.sum(axis=0).clip(min=1.0)
