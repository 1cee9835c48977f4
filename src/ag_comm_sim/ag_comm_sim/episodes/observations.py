"""The papers' own flat observations and rewards."""

from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.flight.motion import Moves
from ag_comm_sim.radio import RadioModel, Service
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions, Reception

EDGE_PENALTY, DISTANCE_PENALTY = 50.0, 100.0
_LARGEST_DIFFERENCE_DB = 30.0  # a user who comes or goes is no cue to steer by


def uav_observation(scenario: Scenario, positions: Positions) -> Array:
    """Everyone's position in [0, 1]: [2(M + K), E], the same for each UAV. All x come before all y."""
    xy = namespace(positions.user_xy).concat([positions.uav_xyz[:2], positions.user_xy], axis=1)
    return xy.reshape(-1, xy.shape[-1]) / scenario.area.size_m + 0.5


def user_observation(scenario: Scenario, radio: RadioModel, reception: Reception) -> Array:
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


def rewards(service: Service, moves: Moves) -> Array:
    """The UAVs' rewards and then the users' [M + K, E]."""
    penalty = EDGE_PENALTY * moves.at_edge + DISTANCE_PENALTY * moves.too_close
    return namespace(penalty).concat([1e-6 * service.fair_bits - penalty, 1e-6 * service.bits])


class History:
    """What an uplink UAV remembers of its last L slots, the latest first. It starts as zeros."""

    def __init__(self, scenario: Scenario) -> None:
        self.length, self.slots = scenario.uplink.history, 0
        self.differences: Array = None  # [L, K, E], dB
        self.moves: Array = None  # [L, 3, E], m

    def add(self, own_xyz: Array, strength_dbm: Array) -> None:
        xp = namespace(own_xyz)
        if not self.slots:
            self.differences = xp.stack([xp.zeros_like(strength_dbm)] * self.length)
            self.moves = xp.stack([xp.zeros_like(own_xyz)] * self.length)
        else:
            change = strength_dbm - self._strength_dbm
            change = xp.where(xp.abs(change) < _LARGEST_DIFFERENCE_DB, change, 0.0)
            self.differences = xp.concat([change[None], self.differences[:-1]])
            self.moves = xp.concat([(own_xyz - self._xyz)[None], self.moves[:-1]])
        self._xyz: Array = own_xyz
        self._strength_dbm: Array = strength_dbm
        self.slots += 1

    @property
    def full(self) -> bool:
        return self.slots > self.length
