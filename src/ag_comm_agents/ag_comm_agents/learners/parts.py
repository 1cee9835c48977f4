"""Pieces that learners are built from."""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol
from weakref import WeakValueDictionary

import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_sim.arrays import Array, squared_norm

Schedule = tuple[NonNegativeFloat, NonNegativeFloat]  # a setting at the start, and at the end


class Stateful(Protocol):
    def state(self) -> dict[str, Tensor]: ...

    def restore(self, state: Mapping[str, Tensor]) -> None: ...


class TorchNoise:
    """Training's randomness. It shares nothing with the episodes that evaluation plays."""

    def __init__(self, generator: torch.Generator, users: int, episodes: int) -> None:
        self._generator = generator
        self._shape = (users, episodes)
        self._device = generator.device
        self._handle = torch.tensor(id(self))
        _noises[id(self)] = self

    def uniform(self, purpose: str, shared: bool = False) -> Tensor:
        shape = (1, self._shape[1]) if shared else self._shape
        if torch.compiler.is_compiling():
            return _uniform(self._handle, shape, self._device)
        return torch.rand(shape, generator=self._generator, device=self._device)


_noises: WeakValueDictionary[int, TorchNoise] = WeakValueDictionary()


@torch.library.custom_op(
    "ag_comm::uniform",
    mutates_args=["handle"],
    # Spelt out, since torch 2.4 cannot work it out from these annotations.
    schema="(Tensor(a!) handle, SymInt[] shape, Device device) -> Tensor",
)
def _uniform(handle: Tensor, shape: Sequence[int], device: torch.device) -> Tensor:
    """A draw that torch.compile can keep in its graph, which cannot hold a generator.

    It claims to change `handle`, so that draws are neither merged nor reordered.
    """
    return torch.rand(shape, generator=_noises[int(handle)]._generator, device=device)


_uniform.register_fake(lambda handle, shape, device: torch.empty(shape, device=device))


class Network:
    """Weights with their target copy and their Adam optimiser.

    All weights are views of one vector, so clipping, stepping and tracking are one call each.
    """

    def __init__(
        self, shapes: Shapes, rate: float, generator: torch.Generator, start: Weights | None = None
    ) -> None:
        """The weights that `start` does not give are drawn."""
        self._shapes = shapes
        self._rate = rate
        parts = [
            torch.as_tensor(start[name])
            if start and name in start
            else _initial(name, shape, generator)
            for name, shape in shapes.items()
        ]
        self._vector = torch.cat([part.flatten() for part in parts])
        self._target_vector = self._vector.clone()
        self.frozen = self._views(self._vector)
        self.target = self._views(self._target_vector)
        self.weights = {name: view.detach().requires_grad_() for name, view in self.frozen.items()}
        self._optimiser = torch.optim.Adam([self._vector], rate, fused=True)

    def _views(self, vector: Tensor) -> dict[str, Tensor]:
        parts = vector.split([math.prod(shape) for shape in self._shapes.values()])
        return {
            name: part.view(shape)
            for (name, shape), part in zip(self._shapes.items(), parts, strict=True)
        }

    def descend(self, loss: Array, rate_factor: float = 1.0, clip: bool = True) -> None:
        """One step. Clipping ties the weights together, so stacked agents go without it."""
        gradients = torch.autograd.grad(
            torch.as_tensor(loss), list(self.weights.values()), materialize_grads=True
        )
        gradient = torch.cat([each.flatten() for each in gradients])
        self._vector.grad = gradient / gradient.norm().clamp(min=1.0) if clip else gradient
        self._optimiser.param_groups[0]["lr"] = self._rate * rate_factor
        self._optimiser.step()

    def track(self, share: float) -> None:
        """Move the target copy toward the weights."""
        self._target_vector.lerp_(self._vector, share)

    def state(self) -> dict[str, Tensor]:
        moments = self._optimiser.state.get(self._vector, {})
        return {"weights": self._vector, "target": self._target_vector, **moments}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        vector = self._vector
        wanted: Shapes = {"weights": vector.shape, "target": vector.shape}
        if len(state) > len(wanted):
            wanted |= {"exp_avg": vector.shape, "exp_avg_sq": vector.shape, "step": ()}
        # Fused Adam trusts its state, and would write past the end of a short one.
        _require_shapes(state, wanted, vector.dtype)
        moments = dict(state)
        self._vector.copy_(moments.pop("weights"))
        self._target_vector.copy_(moments.pop("target"))
        self._optimiser.state[self._vector] = moments


def _require_shapes(
    state: Mapping[str, Tensor], shapes: Mapping[str, tuple[int, ...]], dtype: torch.dtype
) -> None:
    for name, shape in shapes.items():
        if (state[name].shape, state[name].dtype) != (shape, dtype):
            raise ValueError(f"its {name} should be {dtype} of shape {list(shape)}")


def _initial(name: str, shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
    values = torch.zeros(shape, device=generator.device)
    if name.endswith(".w"):
        bound = shape[-1] ** -0.5 * (0.1 if name.endswith(".out.w") else 1.0)
        values.uniform_(-bound, bound, generator=generator)
    return values


class ReplayBuffer:
    """The latest transitions, as named columns with one transition on the last axis.

    Each transition is stored as one row, so that a random batch reads little memory.
    """

    def __init__(
        self, columns: dict[str, tuple[int, ...]], capacity: int, generator: torch.Generator
    ) -> None:
        self._columns = columns
        self._generator = generator
        self._widths = [math.prod(shape) for shape in columns.values()]
        self._rows = torch.empty(capacity, sum(self._widths), device=generator.device)
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, len(self._rows))

    def add(self, **columns: Array) -> None:
        ordered = (torch.as_tensor(columns[name]) for name in self._columns)
        flat = [column.reshape(-1, column.shape[-1]) for column in ordered]
        rows = torch.cat(flat).T[-len(self._rows) :]
        places = torch.arange(self._added, self._added + len(rows), device=rows.device)
        self._rows[places % len(self._rows)] = rows
        self._added += len(rows)

    def sample(self, count: int) -> dict[str, Tensor]:
        picks = torch.randint(
            len(self), (count,), generator=self._generator, device=self._rows.device
        )
        parts = self._rows[picks].T.contiguous().split(self._widths)
        return {
            name: part.view(*shape, count)
            for (name, shape), part in zip(self._columns.items(), parts, strict=True)
        }

    def state(self) -> dict[str, Tensor]:
        return {"rows": self._rows[: len(self)], "added": torch.tensor(self._added)}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._added = max(int(state["added"]), 0)
        _require_shapes(state, {"rows": (len(self), self._rows.shape[1])}, self._rows.dtype)
        self._rows[: len(self)] = state["rows"]


class RewardMoments:
    """Standardises rewards by all that it has seen, so that any objective's are of one size."""

    def __init__(self, device: torch.device) -> None:
        self._sums = torch.zeros(3, dtype=torch.float64, device=device)  # batches, means, squares

    def standardised(self, rewards: Tensor) -> Tensor:
        self._sums += torch.stack([(rewards.double() ** power).mean() for power in range(3)])
        _, mean, square = self._sums / self._sums[0]
        return ((rewards - mean) / (square - mean**2).clip(min=1e-24).sqrt()).float()

    def state(self) -> dict[str, Tensor]:
        return {"sums": self._sums}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._sums.copy_(state["sums"].view(3))


def fading(ends: Schedule, progress: float) -> float:
    """From the first value to the second by a constant factor."""
    return ends[0] ** (1 - progress) * ends[1] ** progress


def falling(final: float, progress: float) -> float:
    """From one to `final` in a straight line, as a factor for a learning rate."""
    return 1 - (1 - final) * progress


def normal_like(model: Tensor, deviation: float, generator: torch.Generator) -> Tensor:
    return torch.empty_like(model).normal_(std=deviation, generator=generator)


def drawn_seed(generator: torch.Generator) -> int:
    """For a generator of another kind, which then needs no place in a checkpoint."""
    return int(torch.randint(2**62, (), generator=generator, device=generator.device))


def heading_of(pull: Array) -> Tensor:
    """Nearly a unit vector. A weak pull shortens a long step, as dithering does over many slots."""
    pull = torch.as_tensor(pull)
    return pull * torch.rsqrt(squared_norm(pull) + 0.01)
