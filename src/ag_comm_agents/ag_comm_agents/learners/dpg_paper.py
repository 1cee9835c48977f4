"""DPG as the slides on Yin et al. give it: one feature network under both the policy and the value
network, which both losses update, and hard target copies every few episodes."""

from statistics import fmean

import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.layers import Weights
from ag_comm_agents.actors.yin import YinActor, shared_features, yin_move
from ag_comm_agents.learners.parts import Network, ReplayBuffer, Stateful, normal_like
from ag_comm_agents.learners.remembering import Observed, RememberingLearner
from ag_comm_sim.episodes.uplink import History
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import Settings


class DpgPaperSettings(Settings):
    """The slides give no numbers."""

    gamma: float = Field(0.9, ge=0, lt=1)
    rate: float = Field(1e-3, gt=0)
    batch: int = Field(64, ge=1, le=16_384)
    buffer: int = Field(50_000, ge=100, le=2_000_000)
    noise: float = Field(0.3, ge=0, le=10)
    copy_every: int = Field(5, ge=1)  # episodes
    width: int = Field(64, ge=1, le=1024)


class DpgPaper(RememberingLearner):
    settings_model = DpgPaperSettings
    settings: DpgPaperSettings

    def __init__(
        self, scenario: Scenario, settings: DpgPaperSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        self.architecture = YinActor(width=settings.width)
        self._flown = self.architecture.shapes(scenario)
        value = layers.perceptron_shapes("value", settings.width + 2, settings.width)
        self._network = Network(self._flown | value, settings.rate, generator)
        state = (scenario.uplink.history * scenario.users.count,)
        self._buffer = ReplayBuffer(
            {"state": state, "next_state": state, "move": (2,), "reward": ()},
            settings.buffer,
            generator,
        )

    def actor_weights(self) -> dict[str, Tensor]:
        return {name: self._network.frozen[name] for name in self._flown}

    def parts(self) -> dict[str, Stateful]:
        return {"network": self._network, "buffer": self._buffer}

    def update(self, index: int, progress: float) -> dict[str, float]:
        """There is one update for each slot flown."""
        settings, network, figures = self.settings, self._network, {}
        episode, slot = divmod(index, self.scenario.time.slots)
        if slot == 0:
            figures["sum_rate/exploring"] = self._collect()
            if episode % settings.copy_every == 0:
                network.track(1.0)
        batch = self._buffer.sample(settings.batch)
        following = shared_features(network.target, batch["next_state"])
        target = batch["reward"] + settings.gamma * _q(
            network.target, following, yin_move(network.target, following)
        )
        features = shared_features(network.weights, batch["state"])
        value_loss = (_q(network.weights, features, batch["move"]) - target).square().mean() / 2
        policy_loss = -_q(
            network.frozen, features.detach(), yin_move(network.weights, features)
        ).mean()
        network.descend(value_loss + policy_loss, clip=False)
        return figures | {"loss/value": value_loss.item()}

    @torch.no_grad()
    def _collect(self) -> float:
        def explore(seen: Observed, _: History) -> Tensor:
            features = shared_features(self._network.frozen, torch.as_tensor(seen["state"]))
            move = yin_move(self._network.frozen, features)
            return move + normal_like(move, self.settings.noise, self.generator)

        rates = []
        for before, move, reward, after in self.play(
            1, lambda _, history: {"state": history.differences.reshape(-1, 1)}, explore
        ):
            scaled = reward * (1 - self.settings.gamma) / self.scenario.users.count
            self._buffer.add(
                state=before["state"], next_state=after["state"], move=move, reward=scaled
            )
            rates.append(reward.item())
        return fmean(rates)


def _q(weights: Weights, features: Tensor, move: Tensor) -> Tensor:
    return layers.perceptron(weights, "value", torch.cat([features, move]))
