"""Your own learner: evolution strategies on the circling users' network.

ag-comm train --algo own_learner:Evolution --out runs/evolution --budget 20
"""

import torch

from ag_comm_agents.actors.base import sample
from ag_comm_agents.actors.circling import Circling
from ag_comm_agents.actors.structured import user_scores
from ag_comm_agents.learners.base import Learner
from ag_comm_agents.learners.parts import Network, Stateful, TorchNoise
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import Settings


class EvolutionSettings(Settings):
    spread: float = 0.1


class Evolution(Learner):
    settings_model = EvolutionSettings  # the keys of `--set algo.KEY=VALUE`
    architecture = Circling(user_width=8)

    def __init__(
        self, scenario: Scenario, settings: EvolutionSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        self.network = Network(self.architecture.shapes(scenario), 0.02, generator)

    def update(self, index: int, progress: float) -> dict[str, float]:
        weights = self.network.frozen
        nudge = {
            name: torch.empty_like(each).normal_(generator=self.generator)
            for name, each in weights.items()
        }
        up, down = (
            self.score(
                {
                    name: each + sign * self.settings.spread * nudge[name]
                    for name, each in weights.items()
                }
            )
            for sign in (1, -1)
        )
        along = sum((self.network.weights[name] * nudge[name]).sum() for name in weights)
        self.network.descend((down - up) * along)
        return {"loss/inverse_fair_mbit": 2 / (up + down)}

    def score(self, weights: dict[str, torch.Tensor]) -> float:
        """A slot's fair Mbit, after a few rounds of choices."""
        episodes = Episodes(
            self.scenario, TorchNoise(self.generator, self.scenario.users.count, 256)
        )
        for _ in range(4):
            scores = user_scores(weights, RadioModel(self.scenario), episodes.reception)
            service = episodes.serve(sample(scores.softmax(1), episodes.noise.uniform("access")))
        self.env_steps += 4 * 256
        return service.fair_bits.mean().item() / 1e6

    def actor_weights(self) -> dict[str, torch.Tensor]:
        return self.network.frozen

    def parts(self) -> dict[str, Stateful]:
        return {"network": self.network}
