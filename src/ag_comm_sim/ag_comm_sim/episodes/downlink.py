"""The downlink of Ding et al.: UAVs know where everyone is, and users choose their UAV."""

import math

from ag_comm_sim.arrays import Array, headcount, masked, namespace
from ag_comm_sim.episodes.objectives import Objective, make_objective
from ag_comm_sim.episodes.rules import Bounds, PaperTask, Rules
from ag_comm_sim.episodes.state import Observations, Positions, Reception, Slot
from ag_comm_sim.flight.motion import Moves, cancel_breaches
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import RadioModel, Service
from ag_comm_sim.scenario import Scenario

EDGE_PENALTY, DISTANCE_PENALTY = 50.0, 100.0


class DownlinkRules(Rules):
    def start_xyz(self, noise: Noise) -> Array:
        # The draws give the library and the number of episodes. Seeded training counts on both.
        model, _ = (noise.uniform(purpose, shared=True) for purpose in ("uav_x", "uav_y"))
        return self.given_starts(model)

    def transmitted(self, power: Array, positions: Positions) -> Array:
        return masked(power, positions.uav_active)

    def uav_observations(self, positions: Positions, reception: Reception) -> tuple[Positions, ...]:
        """As in the paper: everything, exactly. `Sensors` narrows that."""
        return (positions,) * self.scenario.uavs.count

    def confine(self, xyz: Array, active: Array | None, velocity: Array) -> Moves:
        return cancel_breaches(self.scenario, self.airspace, xyz, active, velocity)

    def slot_figures(self, slot: Slot) -> dict[str, Array]:
        if (flows := slot.service.backhaul) is None:
            return {}
        uavs = headcount(slot.positions.uav_active, self.scenario.uavs.count)
        users = headcount(slot.positions.user_active, self.scenario.users.count)
        return {
            "connected_share": (flows.capacity_bps > 0).sum(axis=0) / uavs,
            "backhaul_limited": flows.limited.sum(axis=0) / users,
        }

    def paper_task(self) -> PaperTask:
        return DownlinkTask(self.scenario)


class DownlinkTask(PaperTask):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._radio = RadioModel(scenario)
        self._objective = make_objective(scenario)

    def bounds(self) -> list[Bounds]:
        uavs, users = self.scenario.uavs.count, self.scenario.users.count
        uav, user = (
            Bounds(0, 1, uav_vector_length(self.scenario)),
            Bounds(0, math.inf, user_vector_length(self.scenario)),
        )
        return [uav] * uavs + [user] * users

    def vectors(self, observations: Observations) -> list[Array]:
        views = [view for view in observations.uavs if isinstance(view, Positions)]
        users = user_vectors(self.scenario, self._radio, observations.users)
        return [*(uav_vector(self.scenario, view) for view in views), *users]

    def rewards(self, slot: Slot, moves: Moves) -> Array:
        return rewards(self._objective, slot.positions, slot.service, moves)


def uav_vector_length(scenario: Scenario) -> int:
    uavs, users = scenario.uavs.count, scenario.users.count
    return 2 * (uavs + users) + (users if scenario.sensing else 0)


def uav_vector(scenario: Scenario, positions: Positions) -> Array:
    """Everyone's position in [0, 1]: [2(M + K), E]. All x come before all y.

    One UAV's own view adds whether it knows of each user: [2(M + K) + K, E].
    """
    xp = namespace(positions.user_xy)
    xy = xp.concat([positions.uav_xyz[:2], positions.user_xy], axis=1)
    vector = xy.reshape(-1, xy.shape[-1]) / scenario.area.size_m + 0.5
    if positions.observer is None or positions.user_active is None:
        return vector
    return xp.concat([vector.clip(0.0, 1.0), positions.user_active])


def user_vector_length(scenario: Scenario) -> int:
    return 4 * scenario.uavs.count + 1


def user_vectors(scenario: Scenario, radio: RadioModel, reception: Reception) -> Array:
    """[K, 4M + 1, E]. Power and bits are shares of their mean values right under a UAV."""
    xp, uavs = namespace(reception.power), scenario.uavs.count
    parts = [
        reception.power / radio.overhead_power,
        reception.last_power / radio.overhead_power,
        reception.last_choice,
        xp.broadcast_to(reception.last_load / scenario.users.count, reception.power.shape),
        reception.last_bits[:, None] * (uavs / radio.best_slot_bits(uavs)),
    ]
    return xp.concat(parts, axis=1)


def rewards(objective: Objective, positions: Positions, service: Service, moves: Moves) -> Array:
    """The UAVs' rewards and then the users' [M + K, E]."""
    penalty = EDGE_PENALTY * moves.at_edge + DISTANCE_PENALTY * moves.too_close
    earned = objective.earned(service, positions.user_active)
    return namespace(penalty).concat([earned - penalty, 1e-6 * service.bits])
