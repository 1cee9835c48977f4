"""A user's `torch.nn.Module` as a function of its weights, like our own networks."""

import numpy as np
import torch
from torch import Tensor
from torch.func import functional_call

from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_sim.support.errors import InputError

_TRIAL_BATCH = 7  # tables; unlike most counts of rows or outputs, so a swapped axis shows


class ModuleFunction:
    """Makes the module, and tries it. Its weights are called `ROLE.name`.

    It always runs in evaluation mode, so dropout is off and batch normalisation learns no statistics.
    """

    def __init__(
        self,
        role: str,
        name: str,
        kind: object,
        signature: tuple[int, int, int],
        seed: int = 0,
        device: torch.device | str = "cpu",
    ) -> None:
        self._role = role
        self._title = f"{name}, as the {role},"
        if not (isinstance(kind, type) and issubclass(kind, torch.nn.Module)):
            raise self._refusal("be a subclass of torch.nn.Module", f"is {kind!r}")
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(seed)
            try:
                self._module = kind(*signature).eval()
            except Exception as error:
                wanted = f"be made from (rows, features, outputs) = {tuple(signature)}"
                raise self._refusal(wanted, f"raised {error!r}") from error
            self._try(*signature)
        self._module.to(device)
        saved = self._module.state_dict()
        buffers = {key: each for key, each in self._module.named_buffers() if key in saved}
        self._tensors: dict[str, Tensor] = dict(self._module.named_parameters()) | buffers
        for key, each in self._tensors.items():
            if not each.isfinite().all():
                raise self._refusal("have finite weights and buffers", f"{key} is not")
        self.start = {f"{role}.{key}": each.detach().float() for key, each in self._tensors.items()}
        self.shapes: Shapes = {key: tuple(each.shape) for key, each in self.start.items()}

    def __call__(self, weights: Weights, tables: Tensor) -> Tensor:
        """Buffers and frozen parameters are stored with the rest, and get no gradient."""
        tensors = {}
        for key, own in self._tensors.items():
            given = torch.as_tensor(weights[f"{self._role}.{key}"]).to(own.dtype)
            tensors[key] = given if own.requires_grad else given.detach()
        return functional_call(self._module, tensors, (tables.contiguous(),))

    def tensors_from(self, weights: Weights) -> dict[str, Tensor]:
        return {key: torch.tensor(np.asarray(weights[key])) for key in self.shapes}

    @torch.no_grad()
    def on_arrays(self, weights: Weights, tables: np.ndarray) -> np.ndarray:
        return self(weights, torch.from_numpy(tables)).numpy()

    def _try(self, rows: int, features: int, outputs: int) -> None:
        tables, shape = torch.rand(_TRIAL_BATCH, rows, features), [_TRIAL_BATCH, outputs]
        wanted = f"turn a tensor of shape {list(tables.shape)} into one of shape {shape}"
        try:
            result = self._module(tables.clone())
            alone = self._module(tables[:1].clone())
        except Exception as error:
            raise self._refusal(wanted, f"raised {error!r}") from error
        if not isinstance(result, Tensor):
            raise self._refusal(wanted, f"gave a {type(result).__name__}")
        if list(result.shape) != shape:
            raise self._refusal(wanted, f"gave one of shape {list(result.shape)}")
        if alone.shape != (1, outputs):
            wanted = f"give shape {[1, outputs]} for a batch of one"
            raise self._refusal(wanted, f"gave {list(alone.shape)}")
        if result.dtype != torch.float32 or not result.isfinite().all():
            raise self._refusal("give finite float32", f"gave {result[0].detach()}")
        if not result.requires_grad:
            raise self._refusal("have parameters to train", "its output has no gradient")
        if not torch.allclose(alone[0], result[0], rtol=1e-3, atol=1e-5):
            raise self._refusal(
                "treat each table of a batch by itself",
                "one's result depends on the others; attention needs batch_first=True",
            )

    def _refusal(self, expected: str, found: str) -> InputError:
        return InputError(f"{self._title} should {expected}, but {found}")
