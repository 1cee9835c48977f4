"""The steps of a search for hover points: seeding plans, trying other goals, and flying one in the mind."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ag_comm_agents.navigation import Navigator
from ag_comm_agents.probes.model import Model, Situation
from ag_comm_agents.probes.plans import KEPT, Plans, Trials
from ag_comm_agents.probes.relays import RelayFinder
from ag_comm_agents.probes.settling import rounded, settle, settle_softly
from ag_comm_sim.arrays import limit_norm, squared_norm, sum_over, unit_vector
from ag_comm_sim.scenario import Scenario

_DIRECTIONS = 3
_SCALES = 3
_FINEST_STEP = 0.02  # of the altitude or the field's half, whichever is less
_CLIMBS = np.array([0.04, -0.04, 0.35, -0.35])  # of the height above the ground
_INSIDE_EDGE_M = 2.0
_CORNERS = np.array([[1.0, -1, 1, -1], [1, -1, -1, 1]])

# (situation, power, access, rounds) -> a better access
Assign: TypeAlias = Callable[[Situation, np.ndarray, np.ndarray, int], np.ndarray]


class Search:
    """Its draws are the same in every episode, so UAVs that know the same all find the same."""

    def __init__(self, scenario: Scenario, navigator: Navigator) -> None:
        self.model = Model(scenario)
        self.assign: Assign = self.settled
        self._scenario = scenario
        self._navigator = navigator
        self._slot = 0
        self._edge_m = max(scenario.edge_m - _INSIDE_EDGE_M, scenario.edge_m / 2)
        self._apart_m = 1.5 * scenario.uavs.safe_distance_m + 2
        self.load_weight = 1.3 if self.model.radio.band.shares_in_time else 1.0
        backhaul = self.model.backhaul
        self._relays = RelayFinder(scenario, navigator, backhaul) if backhaul else None

    def reseed(self, slot: int) -> None:
        """Draws then follow from the slot, so a UAV that missed one is soon in step again."""
        self._slot = slot
        self.__dict__.pop("_draws", None)

    @cached_property
    def _draws(self) -> np.random.Generator:
        return np.random.default_rng(self._slot)

    def settled(
        self, situation: Situation, power: np.ndarray, access: np.ndarray, rounds: int
    ) -> np.ndarray:
        """As users who choose for themselves would have it."""
        worth = self.model.worth(situation, power)
        return settle(worth, access, situation.user_active, self.load_weight, rounds)

    # Whole plans

    def plans_at(self, situation: Situation, goals: np.ndarray, rounds: int = 4) -> Plans:
        power, link_table = self.model.fleet_power(situation, goals), self.model.link_table(goals)
        situation = self.model.routed(situation, link_table)
        chances = settle_softly(self.model.worth(situation, power), situation.user_active)
        return Plans(
            goals,
            self.assign(situation, power, rounded(chances), rounds),
            power,
            np.ones(goals.shape[-1]),
            link_table,
        )

    def value(self, situation: Situation, plans: Plans) -> np.ndarray:
        """[N], once all have arrived."""
        situation = self.model.routed(situation, plans.link_table)
        return self.model.value(situation, plans.power, plans.access)

    def value_at(self, situation: Situation, layout: np.ndarray) -> np.ndarray:
        return self.value(situation, self.plans_at(situation, layout))

    def refresh(self, situation: Situation, plans: Plans, rounds: int) -> None:
        """Catch up with users who have moved, and let them choose again."""
        plans.power = self.model.fleet_power(situation, plans.goals)
        situation = self.model.routed(situation, plans.link_table)
        plans.access = self.assign(situation, plans.power, plans.access, rounds)

    def scattered(self, situation: Situation, goals: np.ndarray, count: int) -> np.ndarray:
        """Layouts to start from [3, M, count·E]: `goals`, and then with some or all over other users."""
        uavs, users = goals.shape[1], situation.user_xy.shape[1]
        layouts = [goals]
        for index in range(1, count):
            layout = goals.copy()
            moved = self._draws.permutation(uavs)[: uavs if index % 2 else 1 + index // 4 % 2]
            over = np.resize(self._draws.permutation(users), len(moved))
            layout[:2, moved] = np.where(
                situation.user_active[over], situation.user_xy[:, over], layout[:2, moved]
            )
            if self.model.radio.band.interferes and index % 3 and uavs > 1:
                spare = min(self._draws.geometric(0.5), uavs - 1)
                layout[:2, self._draws.permutation(uavs)[:spare]] = self._corners(situation, spare)
            layouts.append(layout)
        return np.concatenate(layouts, axis=-1)

    def centred(self, situation: Situation, layouts: np.ndarray) -> np.ndarray:
        """Each UAV moved to the middle of the users that it would get, as in k-means."""
        chances = self._chances(situation, layouts)
        load = sum_over(chances, 0)
        is_parked = (np.abs(layouts[:2]) == self._edge_m).all(axis=0)
        middle = sum_over(situation.user_xy[:, :, None] * chances, 1) / load.clip(min=1e-6)
        return self._at_same_height(
            layouts, np.where((load > 0.3) & ~is_parked, middle, layouts[:2])
        )

    def relayed(self, situation: Situation, layouts: np.ndarray, copies: int) -> np.ndarray:
        """Layouts [3, M, copies·E] with relays where the backhaul needs them, and the rest centred."""
        if self._relays is None:
            return layouts
        load = sum_over(self._chances(situation, layouts), 0)
        layouts, is_relay = self._relays.relayed(situation, layouts, load, copies, self._draws)
        stays = is_relay | ~is_relay.any(axis=0)
        return np.where(stays, layouts, self.centred(situation, layouts))

    def _chances(self, situation: Situation, layouts: np.ndarray) -> np.ndarray:
        worth = self.model.worth(situation, self.model.fleet_power(situation, layouts))
        return settle_softly(worth, situation.user_active)

    def dealt(self, situation: Situation, layouts: np.ndarray) -> np.ndarray:
        """The layouts as goals: traded so that flights are short and do not cross, and made legal."""
        uavs, every = layouts.shape[1], np.arange(layouts.shape[2])
        layouts, here = layouts.copy(), situation.uav_xyz
        can_trade = self.model.interchangeable(situation)
        between = here[:2, :, None] - here[:2, None]
        for _ in range(2 * uavs):
            apart = layouts[:2, :, None] - layouts[:2, None]
            saving = (-(apart * between).sum(axis=0) * can_trade).reshape(uavs * uavs, -1)
            if saving.max() <= 0:
                break
            one, other = np.divmod(saving.argmax(axis=0), uavs)  # zero means no trade
            layouts[:, one, every], layouts[:, other, every] = (
                layouts[:, other, every],
                layouts[:, one, every],
            )
        goals = here.copy()
        for uav in range(uavs):
            # Where a place is taken or forbidden, the next best lie around it, and on the way back.
            wanted = layouts[:, uav, None]
            ring = self._ring([1.1 * self._apart_m, 4 * self._apart_m], uav * 2.4)
            back = wanted + (here[:, uav, None] - wanted) * np.array([0.1, 0.3, 0.6])[:, None]
            places = np.concatenate([wanted, wanted + ring, back, here[:, uav, None]], axis=1)
            places, allowed = self._legal(situation, goals[:, :uav], uav, places)
            allowed[-1] = True
            goals[:, uav] = places[:, allowed.argmax(axis=0), every]
        return goals

    # One UAV's goal

    def trials(self, situation: Situation, plans: Plans, uav: int) -> Trials:
        goal, here = plans.goals[:, uav, None], situation.uav_xyz[:, uav, None]
        is_its_own = (plans.access == uav) * situation.user_active
        pull = (
            is_its_own
            / (squared_norm(situation.user_xy - goal[:2].astype(np.float32)) + 1e4) ** 0.5
        )
        middle = sum_over(situation.user_xy * pull, 1) / sum_over(pull, 0).clip(min=1e-12)
        user = situation.user_xy[:, self._draws.integers(len(pull)), None]
        around = goal + self._ring(self._step_sizes(), self._draws.uniform(0, 2 * np.pi))
        level = np.concatenate([middle[:, None], user, around[:2]], axis=1)
        tried = [goal, here, self._at_same_height(goal, level)]
        if self._scenario.uavs.climb_mps:
            height_m = goal[2] - self._scenario.allowed_airspace.ground_z(goal[:2])
            climbs = (_CLIMBS * self._draws.uniform(0.5, 2))[:, None] * height_m
            tried.append(goal + np.array([0, 0, 1.0])[:, None, None] * climbs)
        places, allowed = self._legal(situation, plans.goals, uav, np.concatenate(tried, axis=1))
        # The present goal stays on offer unless it is forbidden and something else is not.
        nothing = ~allowed.any(axis=0)
        places[:, KEPT] = np.where(nothing, goal[:, 0], places[:, KEPT])
        allowed[KEPT] |= nothing
        model = self.model
        power = model.power(situation, places) * model.base_stations(situation)[uav]
        tables = model.tables_if_moved(plans.goals, plans.link_table, uav, places)
        routes = model.routes(situation, tables)
        values = model.values_if_moved(situation, plans.power, plans.access, uav, power, routes)
        return Trials(uav, places, allowed, power, values, tables)

    # The flight there

    def seconds_to(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        uavs = self._scenario.uavs
        seconds: np.ndarray = np.sqrt(squared_norm(end - start)) / uavs.speed_mps
        if uavs.climb_mps:
            seconds = np.maximum(seconds, np.abs(end[2] - start[2]) / uavs.climb_mps)
        return seconds

    def value_on_the_way(self, situation: Situation, plans: Plans, share: float) -> np.ndarray:
        """[N], when that share of the longest flight is over, if all fly straight."""
        here = situation.uav_xyz
        seconds = self.seconds_to(here, plans.goals) * situation.uav_active
        flown = np.minimum(share * seconds.max(axis=0) / (seconds + 1e-9), 1)
        passing = self.plans_at(situation, here + flown * (plans.goals - here), rounds=2)
        situation = self.model.routed(situation, passing.link_table)
        as_planned = self.assign(situation, passing.power, plans.access, 2)
        values = (
            self.model.value(situation, passing.power, each)
            for each in (passing.access, as_planned)
        )
        return np.maximum(*values)

    def _step_sizes(self) -> np.ndarray:
        """From a fine step to half the field, at a spacing that shifts from one call to the next."""
        finest_m = _FINEST_STEP * min(self._scenario.uavs.altitude_m, self._edge_m)
        spread = (np.arange(_SCALES) + self._draws.random()) / _SCALES
        sizes: np.ndarray = finest_m * (0.6 * self._edge_m / finest_m) ** spread
        return sizes

    def _ring(self, radii: np.ndarray | list[float], angle: float) -> np.ndarray:
        """Level offsets [3, C, 1]."""
        turns = np.arange(_DIRECTIONS) / _DIRECTIONS + np.arange(len(radii))[:, None] / 6
        offsets = unit_vector(angle + 2 * np.pi * turns) * np.array(radii)[:, None]
        return np.concatenate([offsets, 0 * offsets[:1]]).reshape(3, -1, 1)

    def _at_same_height(self, places: np.ndarray, xy: np.ndarray) -> np.ndarray:
        ground_z = self._scenario.allowed_airspace.ground_z
        return np.concatenate([xy, (places[2] + ground_z(xy) - ground_z(places[:2]))[None]])

    def _corners(self, situation: Situation, count: int) -> np.ndarray:
        """Places [2, count, N] for spare UAVs on a shared band: mostly the corners where they disturb least."""
        corners = _CORNERS * self._edge_m
        distance_sq = squared_norm(situation.user_xy[:, :, None] - corners[:, None, :, None])
        nuisance = sum_over(situation.user_active[:, None] / (distance_sq + 1), 0)
        ranks = np.minimum(self._draws.geometric(0.6, count), 4) - 1
        chosen: np.ndarray = corners[:, nuisance.argsort(axis=0)[ranks]]
        return chosen

    def _legal(
        self, situation: Situation, goals: np.ndarray, uav: int, places: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Places [3, C, N] brought within a UAV's reach, and which it may have beside others' `goals`."""
        centre, reach_m = situation.reach_centre[:, uav, None], situation.reach_m[uav] + 1e-6
        xy = places[:2].clip(-self._edge_m, self._edge_m)
        xy = centre + limit_norm((xy - centre) / reach_m, 1.0) * reach_m
        z = (
            places[2:]
            if self._scenario.uavs.climb_mps
            else situation.uav_xyz[2:, uav, None] + 0 * xy[:1]
        )
        places, allowed = self._navigator.nearest_allowed(uav, np.concatenate([xy, z]))
        others = [other for other in range(goals.shape[1]) if other != uav]
        gaps_sq = squared_norm(xy[:, None] - goals[:2, others, None])
        crowded = (gaps_sq < self._apart_m**2) & (situation.uav_active[others, None] > 0)
        return places, allowed & ~crowded.any(axis=0)
