"""Helpers for code that runs on both NumPy arrays and torch tensors.

Every array keeps its episodes on the **last** axis, so the long axis is the contiguous one and
small fleets still vectorise. Shapes are written with M UAVs, K users and E episodes.

Both kinds have `sum` and `clip` as methods, which on a node's small arrays cost far less than the
namespace's functions.
"""

import sys
from typing import Any, TypeAlias

from array_api_compat import array_namespace

Array: TypeAlias = Any

_namespaces: dict[type, Any] = {}


def namespace(array: Array) -> Any:
    """The array API module of `array`; remembered by type, since a slot asks many times."""
    kind = type(array)
    if kind not in _namespaces:
        _namespaces[kind] = array_namespace(array)
    return _namespaces[kind]


def device(array: Array) -> Any:
    return getattr(array, "device", None)  # NumPy 1 has none


def compiling() -> bool:
    """Whether torch.compile is tracing the caller."""
    return "torch" in sys.modules and sys.modules["torch"].compiler.is_compiling()


def like(values: Any, model: Array) -> Array:
    """`values` in the library, precision and device of `model`."""
    return namespace(model).asarray(values, dtype=model.dtype, device=device(model))


def squared_norm(vectors: Array) -> Array:
    """Squared length of horizontal vectors [2, ...]."""
    return vectors[0] * vectors[0] + vectors[1] * vectors[1]


def unit_vector(angle: Array) -> Array:
    xp = namespace(angle)
    return xp.stack([xp.cos(angle), xp.sin(angle)])


def with_norm(vectors: Array, length: float) -> Array:
    """Horizontal vectors [2, ...] stretched to `length`. Zero stays zero."""
    return vectors * (length / namespace(vectors).sqrt(squared_norm(vectors) + 1e-30))


def limit_norm(vectors: Array, limit: float) -> Array:
    """Shorten those horizontal vectors [2, ...] that are longer than `limit`."""
    xp = namespace(vectors)
    return vectors * (limit / xp.sqrt(squared_norm(vectors).clip(min=limit * limit)))


def one_hot(index: Array, count: int, model: Array) -> Array:
    """Indices [K, E] as ones and zeros [K, count, E]. A negative index gives all zeros."""
    xp = namespace(model)
    options = xp.arange(count, dtype=index.dtype, device=device(model))[:, None]
    return xp.astype(index[:, None] == options, model.dtype)


def softmax(scores: Array, axis: int) -> Array:
    xp = namespace(scores)
    weights = xp.exp(scores - xp.max(scores, axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)


def masked(values: Array, active: Array | None) -> Array:
    """`values` with the absent zeroed. A mask holds ones and zeros; None means all are present."""
    return values if active is None else values * active


def headcount(active: Array | None, total: int) -> Array | int:
    """How many of `total` are present [E]; at least one, so that it can divide."""
    if active is None:
        return total
    return active.sum(axis=0).clip(min=1.0)
