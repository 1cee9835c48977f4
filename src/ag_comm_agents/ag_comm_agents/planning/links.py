"""Backhaul links between candidate places. Each is marched over the site only once."""

from functools import cached_property

import numpy as np

from ag_comm_agents.planning.candidates import Candidates
from ag_comm_agents.planning.judge import with_spare_capacity
from ag_comm_agents.planning.stations import with_relays
from ag_comm_sim.radio.backhaul import BackhaulModel, Routes
from ag_comm_sim.radio.flows import bottleneck_bps

_SUMMIT_BLOCKS = 14  # along a side; a chain of relays goes by the highest place of each
_PAIR = 1 << 32


class BackhaulLinks:
    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        self._scenario = scenario = candidates.task.scenario
        self._fullest = candidates.task.fullest_link
        self._model = BackhaulModel(scenario)
        self._in_free_space = BackhaulModel(scenario.model_copy(update={"site": None}))
        self._known: dict[int, float] = {}
        self._to_gateways = np.empty((len(self._model.gateway_bps), 0))

    def routes(self, places: np.ndarray, is_relay: np.ndarray) -> Routes:
        """For placements [M, E], with the capacities that a plan counts on."""
        table = [self._between(places[:, None], places), self._from_gateways()[:, places]]
        model = BackhaulModel(with_relays(self._scenario, is_relay))
        return with_spare_capacity(model.routes_over(np.concatenate(table)), self._fullest)

    def feed_bps(self, places: np.ndarray) -> np.ndarray:
        """At most what each listed candidate [C] could get, if there were UAVs at `places`."""
        feed_bps = self._direct_bps()[: self._candidates.listed]
        for place, width_bps in zip(places, self.widths_bps(places), strict=True):
            feed_bps = np.maximum(feed_bps, self.unblocked_bps(place).clip(max=width_bps))
        return feed_bps

    def unblocked_bps(self, place: int) -> np.ndarray:
        """From one place to each listed candidate [C], if nothing were in the way."""
        xyz = self._candidates.xyz
        listed = xyz[:, : self._candidates.listed]
        return self._fullest * self._in_free_space.capacity_bps(xyz[:, place, None], listed)

    def chain(self, places: np.ndarray, target: int, needed_bps: float) -> list[int] | None:
        """The fewest relays that bring `needed_bps` to `target`, from a gateway or one of `places`."""
        sources = places[self.widths_bps(places) >= needed_bps]
        unvisited = self._summits[self._summits != target]
        frontier = np.array([target])
        onward: dict[int, list[int]] = {target: []}  # the relays from each place on
        while frontier.size:
            fed_bps = self._fullest * self._between(sources[:, None], frontier)
            fed_bps = np.vstack([fed_bps, self._direct_bps()[frontier]]).max(axis=0)
            if fed_bps.max() >= needed_bps:
                return onward[frontier[fed_bps.argmax()]]
            hops_bps = self._fullest * self._between(frontier[:, None], unvisited)
            reached = hops_bps.max(axis=0) >= needed_bps
            nearer = frontier[hops_bps.argmax(axis=0)]
            for place, toward in zip(unvisited[reached], nearer[reached], strict=True):
                onward[place] = [int(place), *onward[toward]]
            frontier, unvisited = unvisited[reached], unvisited[~reached]
        return None

    def widths_bps(self, places: np.ndarray) -> np.ndarray:
        """The narrowest link on the route of each [M]."""
        if not places.size:
            return np.empty(0)
        routes = self.routes(places[:, None], np.zeros(len(places), bool))
        return bottleneck_bps(routes)[:, 0]

    def _direct_bps(self) -> np.ndarray:
        """What each candidate gets from its best gateway."""
        links_bps = self._fullest * self._from_gateways()
        direct: np.ndarray = np.minimum(links_bps, self._model.gateway_bps[:, None]).max(axis=0)
        return direct

    def _from_gateways(self) -> np.ndarray:
        """[G, C]"""
        if (new := self._candidates.xyz[:, self._to_gateways.shape[1] :]).size:
            found = self._model.capacity_bps(self._model.gateway_xyz[:, :, None], new[:, None])
            self._to_gateways = np.hstack([self._to_gateways, found])
        return self._to_gateways

    def _between(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        keys = np.minimum(one, other) * _PAIR + np.maximum(one, other)
        pairs, where = np.unique(keys, return_inverse=True)
        if missing := [pair for pair in pairs.tolist() if pair not in self._known]:
            first, second = np.divmod(missing, _PAIR)
            xyz = self._candidates.xyz
            found = self._model.capacity_bps(xyz[:, first], xyz[:, second]) * (first != second)
            self._known.update(zip(missing, found.tolist(), strict=True))
        return np.array([self._known[pair] for pair in pairs.tolist()])[where].reshape(keys.shape)

    @cached_property
    def _summits(self) -> np.ndarray:
        xyz = self._candidates.xyz[:, : self._candidates.listed]
        from_corner = xyz[:2] - xyz[:2].min(axis=1, keepdims=True)
        column, row = (from_corner * _SUMMIT_BLOCKS / (from_corner.max() + 1)).astype(int)
        highest_first = np.argsort(-xyz[2], kind="stable")
        _, first = np.unique((row * _SUMMIT_BLOCKS + column)[highest_first], return_index=True)
        return highest_first[first]
