"""Analytic policy gradients: the probing actors, trained on the model's own values with no critic."""

from pydantic import NonNegativeFloat
from torch import Tensor

from ag_comm_agents.learners.probing import ProbingLearner, ProbingSettings

_SIMPSON = (4 / 6, 1 / 6)  # the weights of a flight's middle and start


class ApgSettings(ProbingSettings):
    # What a move's gain, a user's regret and the imbalance count for, in place of a critic's weights.
    lasting: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = (0.08, 0.6, 0.25)


class Apg(ProbingLearner):
    settings_model = ApgSettings
    settings: ApgSettings

    def flight_weights(self, context: Tensor) -> Tensor:
        return context.new_tensor(_SIMPSON)[:, None]

    def handover_weights(self) -> list[float]:
        return list(self.settings.lasting)
