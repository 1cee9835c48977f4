"""What the networks see: numbers for each (user, UAV) pair that ignore rotation and fleet size."""

from dataclasses import dataclass

from ag_comm_agents.actors.layers import stack_features
from ag_comm_sim.arrays import Array, headcount, masked, namespace, softmax, sum_over
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario

UAV_FEATURES = 11
USER_FEATURES = 8

_SHARPNESS = 12.0  # of the soft assignment, per unit of relative efficiency
_BALANCING_ROUNDS = 2


@dataclass(frozen=True, slots=True)
class Pairs:
    features: Array  # [UAV_FEATURES, K, M, E]
    toward_user: Array  # [2, K, M, E], the line of sight's horizontal part; at most 1 long


def uav_features(scenario: Scenario, radio: RadioModel, positions: Positions) -> Pairs:
    """UAVs are not told who has joined whom, so these features guess it softly."""
    xp = namespace(positions.uav_xyz)
    uav_active = positions.uav_active
    user_active = None if positions.user_active is None else positions.user_active[:, None]
    links = positions.links()
    offset = links.offset
    distance = xp.sqrt(links.ground_distance_sq + scenario.uavs.altitude_m**2)
    toward_user = offset / distance
    users = headcount(positions.user_active, offset.shape[1])
    uavs = headcount(uav_active, offset.shape[2])
    link = radio.relative_efficiency(masked(radio.mean_power(links), uav_active), uavs)

    scores = _SHARPNESS * link if uav_active is None else _SHARPNESS * link + 1e3 * (uav_active - 1)
    nearest = balanced = masked(softmax(scores, axis=1), user_active)
    for _ in range(_BALANCING_ROUNDS):  # users avoid crowded UAVs
        scores = scores - xp.log(sum_over(balanced, 0) + 0.05)
        balanced = masked(softmax(scores, axis=1), user_active)
    load = sum_over(balanced, 0) + 0.05
    share = link / load.clip(min=1.0)
    rate = sum_over(balanced * share, 1, keepdims=True)
    centroid = sum_over(balanced * offset, 1, keepdims=True) / (load * scenario.edge_m)
    ones = xp.ones_like(load)
    features = stack_features(
        distance * (2 / scenario.edge_m) - 1.5,
        4 * link - 2.5,
        2 * nearest - 1,
        2 * balanced - 1,
        sum_over(nearest, 0) * (uavs / users) - 1,
        2 * (load * (uavs / users) - 1),
        4 * (rate * users / (sum_over(rate, 0) + 1e-9) - 1),
        4 * (toward_user[0] * centroid[0] + toward_user[1] * centroid[1]),
        2 * scenario.uavs.altitude_m / distance,
        ones * (uavs / (uavs + users) * 4 - 1),
        ones * (2 / uavs),
    )
    return Pairs(features, toward_user)


def user_features(radio: RadioModel, reception: Reception) -> Array:
    """[USER_FEATURES, K, M, E]: what each UAV would give a user if nobody else switched."""
    xp = namespace(reception.power)
    link = radio.relative_efficiency(reception.power, reception.power.shape[1])
    present = reception.last_choice
    company = reception.last_load - present + 1
    worth = xp.log(radio.band.share(radio.links(reception.power), company) + 1e-9)
    joined = present.sum(axis=1, keepdims=True)
    gain = joined * (worth - (present * worth).sum(axis=1, keepdims=True))
    regret = worth - xp.max(worth, axis=1, keepdims=True)
    return stack_features(
        4 * link - 2.5,
        2 * present - 1,
        2 * joined - 1,
        xp.log(company) - 1,
        xp.tanh(2 * gain),
        xp.tanh(20 * gain),
        xp.tanh(0.5 * gain * company),  # the gain, counted in users
        xp.tanh(10 * regret),
    )
