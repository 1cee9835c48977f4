"""Networks as functions of their weights, so that torch trains what NumPy flies.

Activations are [channel, ...]. A layer called `name` has the weights `name.w` and `name.b`.
"""

import math
from collections.abc import Mapping
from typing import TypeAlias, cast

import numpy as np

from ag_comm_agents.actors.rounding import matrix_product, sum_of_pairs
from ag_comm_sim.arrays import A, Array, headcount, namespace

Weights: TypeAlias = Mapping[str, Array]
Shapes: TypeAlias = dict[str, tuple[int, ...]]

_MIXING_LAYERS = 2


def relu(values: A) -> A:
    """Works in place, on a layer's fresh output."""
    if isinstance(values, np.ndarray):
        return cast(A, values.clip(0, math.inf, out=values))  # several times faster than `maximum`
    return values.relu_()  # type: ignore[attr-defined]


def stack_features(*features: Array) -> Array:
    """The first has the whole shape, and the others are broadcast to it."""
    first = features[0]
    if not isinstance(first, np.ndarray):
        xp = namespace(first)
        return xp.stack(xp.broadcast_arrays(*features))
    stacked = np.empty((len(features), *first.shape), first.dtype)
    for row, feature in zip(stacked, features, strict=True):  # cheaper than broadcasting views
        row[...] = feature
    return stacked


def linear(weights: Weights, name: str, values: A, by_episode: bool = True) -> A:
    """`by_episode` keeps an episode's rounding independent of its batch, in NumPy."""
    matrix = weights[f"{name}.w"]
    result: Array
    if by_episode and isinstance(values, np.ndarray) and values.shape[-1] > 1:
        result = matrix_product(np.asarray(matrix), values).reshape(len(matrix), -1)
    else:
        result = matrix @ values.reshape(values.shape[0], -1)
    if (bias := weights.get(f"{name}.b")) is not None:
        result += bias
    return cast(A, result.reshape(len(matrix), *values.shape[1:]))


def linear_shapes(name: str, inputs: int, outputs: int) -> Shapes:
    return {f"{name}.w": (outputs, inputs), f"{name}.b": (outputs, 1)}


def outputs(weights: Weights, name: str, values: A, by_episode: bool = False) -> A:
    """Two hidden layers, then the outputs. Without `by_episode`, last bits depend on the batch."""
    for layer in ("in", "mid"):
        values = relu(linear(weights, f"{name}.{layer}", values, by_episode))
    return linear(weights, f"{name}.out", values, by_episode)


def perceptron(weights: Weights, name: str, values: A) -> A:
    """One number. It scores a user's choices, where a last bit is lost."""
    return outputs(weights, name, values)[0]


def perceptron_shapes(name: str, inputs: int, width: int, outputs: int = 1) -> Shapes:
    return (
        linear_shapes(f"{name}.in", inputs, width)
        | linear_shapes(f"{name}.mid", width, width)
        | linear_shapes(f"{name}.out", width, outputs)
    )


def stacked_perceptron(weights: Weights, name: str, values: A, agents: slice = slice(None)) -> A:
    """A network of its own for each agent, all in three products: [A, in, N] to [A, out, N]."""
    for layer in ("in", "mid", "out"):
        matrix, bias = (weights[f"{name}.{layer}.{part}"][agents] for part in "wb")
        values = cast(A, matrix @ values + bias)
        values = values if layer == "out" else relu(values)
    return values


def stacked_shapes(name: str, agents: int, inputs: int, width: int, outputs: int) -> Shapes:
    shapes = perceptron_shapes(name, inputs, width, outputs)
    return {key: (agents, *shape) for key, shape in shapes.items()}


def mean_over(axis: int, hidden: Array, active: Array | None) -> Array:
    """The mean of [C, K, M, E] over the present users (axis 1) or UAVs (axis 2)."""
    if active is not None:
        hidden = hidden * (active[:, None] if axis == 1 else active)
    in_numpy = isinstance(hidden, np.ndarray)
    total = sum_of_pairs(np.asarray(hidden), axis) if in_numpy else hidden.sum(axis, keepdims=True)
    return total / headcount(active, hidden.shape[axis])


def pair_network(
    weights: Weights, name: str, features: Array, users: Array | None, uavs: Array | None
) -> Array:
    """Encode each (user, UAV) pair [C, K, M, E] in the light of its user's and its UAV's other pairs.

    No weight depends on how many users or UAVs there are, or on their order.
    """
    hidden = relu(linear(weights, f"{name}.in", features))
    for layer in range(_MIXING_LAYERS):
        mixed = linear(weights, f"{name}.pair{layer}", hidden)
        mixed = mixed + linear(weights, f"{name}.uav{layer}", mean_over(1, hidden, users))
        mixed += linear(weights, f"{name}.user{layer}", mean_over(2, hidden, uavs))
        hidden = hidden + relu(mixed)
    return hidden


def pair_network_shapes(name: str, inputs: int, width: int) -> Shapes:
    shapes = linear_shapes(f"{name}.in", inputs, width)
    for layer in range(_MIXING_LAYERS):
        shapes |= linear_shapes(f"{name}.uav{layer}", width, width)
        shapes |= {f"{name}.{part}{layer}.w": (width, width) for part in ("pair", "user")}
    return shapes


def pair_value(
    weights: Weights, features: Array, users: Array | None = None, uavs: Array | None = None
) -> Array:
    """A critic: one number [E] from all the pairs. It has no bias, since its loss is centred."""
    hidden = pair_network(weights, "value", features, users, uavs)
    return linear(weights, "value.out", mean_over(2, mean_over(1, hidden, users), uavs))[0, 0, 0]


def pair_value_shapes(inputs: int, width: int) -> Shapes:
    return pair_network_shapes("value", inputs, width) | {"value.out.w": (1, width)}
