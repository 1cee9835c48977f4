"""Noise for episodes that play in torch, and for what passes between torch and NumPy."""

import numpy as np
import torch
from torch import Tensor

from ag_comm_sim.noise import Noise


class FreshTensors:
    """Fresh episodes, which `eval` never plays."""

    def __init__(self, generator: torch.Generator, users: int, episodes: int) -> None:
        self._generator = generator
        self._users = users
        self._episodes = episodes

    def uniform(self, purpose: str, shared: bool = False) -> Tensor:
        shape = (1 if shared else self._users, self._episodes)
        return torch.rand(shape, generator=self._generator, device=self._generator.device)


class AsTensors:
    """The draws of `eval`, in the double precision that it plays in."""

    def __init__(self, noise: Noise, device: torch.device) -> None:
        self._noise = noise
        self._device = device

    def uniform(self, purpose: str, shared: bool = False) -> Tensor:
        return torch.as_tensor(self._noise.uniform(purpose, shared), device=self._device)


class AsArrays:
    """Torch's draws, for what plays in NumPy."""

    def __init__(self, noise: Noise) -> None:
        self._noise = noise

    def uniform(self, purpose: str, shared: bool = False) -> np.ndarray:
        return torch.as_tensor(self._noise.uniform(purpose, shared)).cpu().numpy()
