"""A decentralised baseline that learns nothing: UAVs try goals on the mean model, and users do not herd."""

import itertools

import numpy as np

from ag_comm_agents.navigation import Navigator
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_agents.probes.model import Situation
from ag_comm_agents.probes.search import Search
from ag_comm_agents.probes.settling import log_worth, rounded, settle_softly
from ag_comm_sim.arrays import Array, squared_norm, unit_vector
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario

_PERIOD_S = 2.0
_FIRST_SWEEPS = 6
_STEPS = np.repeat([0.01, 0.05, 0.2], 4)  # of the field's half
_CLIMBS = np.array([-0.25, -0.05, 0.05, 0.25])  # of the starting altitude
_USERS_TRIED = 3
_SWEEPS_BETWEEN_RELAYS = 15
_RELAY_LAYOUTS = 6
_WORTH_A_NEW_LAYOUT = 0.05
_TOLL_PER_S = 1e-4  # of flight, as a share of the objective
_WORTH_A_HANDOVER = 0.02


class Probe(DecentralisedPolicy):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._radio = RadioModel(scenario)
        self._navigator = Navigator(scenario)
        self._search = Search(scenario, self._navigator)
        self._model = self._search.model
        self._draws = np.random.default_rng(0)
        self._slot = 0

    def steer(self, positions: Positions) -> Array:
        here, scenario = self._navigator.place(positions), self.scenario
        expected = self._navigator.expected(positions)
        if self._slot == 0:
            self._goals = here.copy()
        sweep, late = divmod(self._slot, scenario.time.slots_in(_PERIOD_S))
        if not late:
            anywhere = np.full(here.shape[-1], 2 * scenario.area.size_m)
            situation = Situation.of(expected, here, 0 * anywhere, anywhere)
            if scenario.backhaul and sweep % _SWEEPS_BETWEEN_RELAYS == 0:
                self._try_relays(situation)
            for _ in range(_FIRST_SWEEPS if self._slot == 0 else 1):
                for uav in range(scenario.uavs.count):
                    self._improve(situation, uav)
                self._trade_goals(situation)
        self._slot += 1
        seconds = np.linalg.norm(self._goals - here, axis=0) / scenario.uavs.speed_mps
        return self._navigator.velocity(positions, self._goals, pace=seconds.clip(0.05, 1))

    def choose(self, reception: Reception, noise: Noise) -> Array:
        """The more a user would gain, and the fewer share its UAV, the likelier it is to switch."""
        joined, load = np.asarray(reception.last_choice), np.asarray(reception.last_load)
        link = self._radio.links(np.asarray(reception.power), backhaul_bps=reception.backhaul_bps)
        # The second term ranks links that are all too weak for the modem.
        offers = self._radio.band.share(link, load - joined + 1) + reception.power
        now = (offers * joined).sum(axis=1)
        gain = 1 - now / offers.max(axis=1).clip(min=1e-30)
        chance = np.minimum(gain / 2, 0.3) + 0.5 / (load * joined).sum(axis=1).clip(min=2)
        switches = (now == 0) | ((gain > _WORTH_A_HANDOVER) & (noise.uniform("access") < chance))
        return np.where(switches, offers.argmax(axis=1), joined.argmax(axis=1))

    def _try_relays(self, situation: Situation) -> None:
        """Steps of one UAV find no chain of relays, so whole layouts that have one are tried too."""
        search, tried = self._search, situation.tiled(_RELAY_LAYOUTS)
        search.reseed(self._slot)
        layouts = search.scattered(situation, self._goals, _RELAY_LAYOUTS)
        layouts = search.centred(tried, search.centred(tried, layouts))
        layouts = search.dealt(tried, search.relayed(tried, layouts, _RELAY_LAYOUTS))
        values = search.value_at(tried, layouts).reshape(_RELAY_LAYOUTS, -1)
        episodes = values.shape[1]
        best = layouts[..., values.argmax(axis=0) * episodes + np.arange(episodes)]
        gain = values.max(axis=0) - search.value_at(situation, self._goals)
        self._goals = np.where(gain > _WORTH_A_NEW_LAYOUT, best, self._goals)

    def _improve(self, situation: Situation, uav: int) -> None:
        places, allowed = self._navigator.nearest_allowed(uav, self._places_to_try(situation, uav))
        others = np.delete(self._goals[:2], uav, axis=1)
        gaps_sq = squared_norm(places[:2, None] - others[:, :, None]).min(axis=0, initial=np.inf)
        allowed &= gaps_sq > (2 * self.scenario.uavs.safe_distance_m) ** 2
        flight_m = np.linalg.norm(places - situation.uav_xyz[:, uav, None], axis=0)
        scores = (
            self._values(situation, uav, places)
            - _TOLL_PER_S * flight_m / self.scenario.uavs.speed_mps
        )
        best = np.where(allowed, scores, -np.inf).argmax(axis=0)
        self._goals[:, uav] = places[:, best, np.arange(len(best))]

    def _places_to_try(self, situation: Situation, uav: int) -> np.ndarray:
        """[3, C, E]: the present goal, steps from it at three scales, and some users' places."""
        goal, edge_m = self._goals[:, uav, None], self.scenario.edge_m
        angles = np.arange(len(_STEPS)) * np.pi / 2 + np.repeat(self._draws.uniform(0, 7, 3), 4)
        around = goal[:2] + (edge_m * _STEPS * unit_vector(angles))[..., None]
        users = self._draws.integers(len(situation.user_active), size=_USERS_TRIED)
        over_users = np.where(situation.user_active[users], situation.user_xy[:, users], goal[:2])
        xy = np.concatenate([goal[:2], around, over_users], axis=1).clip(
            -0.99 * edge_m, 0.99 * edge_m
        )
        if not self.scenario.uavs.climb_mps:
            return np.concatenate([xy, situation.uav_xyz[2:, uav, None] + 0 * xy[:1]])
        climbs = np.outer([0, 0, self.scenario.uavs.altitude_m], _CLIMBS)[..., None]
        return np.concatenate([np.concatenate([xy, goal[2:] + 0 * xy[:1]]), goal + climbs], axis=1)

    def _values(self, situation: Situation, uav: int, places: np.ndarray) -> np.ndarray:
        """[C, E], with one UAV at each of the places, once users have settled softly."""
        model, count = self._model, places.shape[1]
        power = np.tile(model.fleet_power(situation, self._goals), count)
        moved = model.power(situation, places) * model.base_stations(situation)[uav]
        power[:, uav] = moved.reshape(len(power), -1)
        tables = model.tables_if_moved(self._goals, model.link_table(self._goals), uav, places)
        tried = model.routed(situation.tiled(count), tables)
        link = model.links(tried, power)
        chances = settle_softly(log_worth(link, model.base_stations(tried)), tried.user_active)
        if tried.routes:  # a backhaul is shared by users who have chosen
            return model.value(tried, power, rounded(chances)).reshape(count, -1)
        return model.expected_value(tried, link, chances).reshape(count, -1)

    def _trade_goals(self, situation: Situation) -> None:
        """Where that shortens the flights, so that paths do not cross."""
        here, goals = situation.uav_xyz, self._goals[: 3 if self.scenario.uavs.climb_mps else 2]
        can_trade = self._model.interchangeable(situation) > 0
        for pair in map(list, itertools.combinations(range(here.shape[1]), 2)):
            alignment = np.diff(goals[:2, pair], axis=1) * np.diff(here[:2, pair], axis=1)
            crossed = (alignment.sum(axis=0) < 0) & can_trade[pair[0], pair[1]]
            goals[:, pair] = np.where(crossed, goals[:, pair[::-1]], goals[:, pair])
