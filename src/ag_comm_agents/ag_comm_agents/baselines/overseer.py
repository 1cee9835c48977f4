"""The base of the baselines whose users settle into an equilibrium in every slot."""

from abc import abstractmethod

import numpy as np

from ag_comm_agents.baselines.access import best_response, last_or_strongest
from ag_comm_agents.policy import Policy
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario


class Overseer(Policy):
    """It knows everything, and decides as if the absent did not exist."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self.radio = RadioModel(scenario)

    @abstractmethod
    def steer(self, positions: Positions, access: np.ndarray) -> Array:
        """The velocities, once users have chosen [K, E]."""

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        power = np.asarray(reception.power)
        start = last_or_strongest(power, np.asarray(reception.last_choice))
        link = self.radio.links(
            power, positions.uav_active, positions.user_active, reception.backhaul_bps
        )
        present = None if positions.user_active is None else np.asarray(positions.user_active)
        access = best_response(link, start, self.radio.band.share, present)
        return self.steer(positions, access), access
