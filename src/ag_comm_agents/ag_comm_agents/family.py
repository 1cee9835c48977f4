"""The family of random downlink scenarios that the default policy is trained and judged on."""

import math
from typing import TypeVar

import numpy as np

from ag_comm_sim.channels.links import Links
from ag_comm_sim.flight.starts import open_starts
from ag_comm_sim.radio import RadioModel, watts_to_dbm
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import Tree, replaced
from ag_comm_sim.site.towns import STYLES

T = TypeVar("T")

_TOWN_M = 1000.0
_MOST_USERS = 120


class _Draws:
    def __init__(self, seed: int) -> None:
        self._generator = np.random.default_rng(seed)

    def between(self, low: float, high: float) -> float:
        return float(self._generator.uniform(low, high))

    def scale(self, low: float, high: float) -> float:
        """As likely in each factor of two."""
        return math.exp(self.between(math.log(low), math.log(high)))

    def one_of(self, *choices: T) -> T:
        return choices[self._generator.integers(len(choices))]

    def chance(self, share: float) -> bool:
        return self.between(0, 1) < share


def draw_scenario(
    seed: int, towns: float = 0.0, sensing: float = 0.0, place: Scenario | None = None
) -> Scenario:
    """`towns` and `sensing` are the chances of having those. `place` lends its site in place of a town."""
    draws = _Draws(seed)
    uavs = draws.one_of(1, 2, 2, 3, 3, 4, 4, 5, 6, 8)
    users = int(np.clip(round(uavs * draws.scale(0.7, 25)), 2, _MOST_USERS))
    town = {"style": draws.one_of(*STYLES)} if draws.chance(towns) else None
    site = place.site if place else town
    size_m = place.area.size_m if place else _TOWN_M if town else round(draws.scale(300, 8000))
    tree: dict[str, Tree] = {
        "site": site,
        "origin": place.origin if place else None,
        "area": {"size_m": size_m},
        "uavs": _fleet(draws, uavs, size_m, on_site=bool(site)),
        "users": {"count": users, "mobility": _crowd(draws, size_m)},
        "radio": _radio(draws, on_site=bool(site)),
    }
    if town and draws.chance(0.4):  # as in a list of real people, some are indoors and out of reach
        places = [[draws.between(-0.45, 0.45) * size_m for _ in "xy"] for _ in range(users)]
        tree["users"] = {"positions": places}
    if not site and draws.chance(0.4):
        tree = replaced(tree, "uavs.climb_mps", draws.between(1, 4))
        tree["airspace"] = {"floor_m": 30, "ceiling_m": 300}
    if draws.chance(sensing):
        tree["sensing"] = {
            "range_m": size_m * draws.between(0.2, 0.6),
            "noise_m": draws.between(0, 30),
            "delay_s": draws.between(0, 4),
        }
    draft = Scenario.model_validate(tree)
    tree = replaced(tree, "uavs.start", _launch_spots(draws, draft))
    tree = replaced(tree, "radio.tx_power_dbm", _power_dbm(draft, snr_db := draws.between(5, 30)))
    objective = draws.one_of(*["fair_throughput"] * 3, "proportional_fair", "max_min", "coverage")
    if objective == "coverage":
        tree = replaced(
            tree, "users.required_rate_bps", _fair_bps(draft, snr_db) * draws.between(0.5, 1)
        )
    return Scenario.model_validate(tree | {"objective": objective})


def _fleet(draws: _Draws, count: int, size_m: float, on_site: bool) -> Tree:
    return {
        "count": count,
        "altitude_m": draws.between(60, 110) if on_site else draws.scale(40, 300),
        "speed_mps": draws.between(6, 15),
        "climb_mps": draws.one_of(0, 2, 3, 3) if on_site else 0,
        "start_radius_m": size_m * draws.between(0.1, 0.4),
    }


def _crowd(draws: _Draws, size_m: float) -> Tree:
    model = draws.one_of("random_walk", "still", "waypoint", "gauss_markov", "hotspots", "hotspots")
    return {
        "model": model,
        "speed_mps": (1, 5) if model == "random_walk" else (0.3, draws.between(0.5, 2)),
        "hotspots": draws.one_of(1, 2, 3, 4, 6),
        "spread_m": size_m * draws.scale(0.005, 0.08),
        "drift_mps": draws.one_of(0, 0.3, 1),
    }


def _radio(draws: _Draws, on_site: bool) -> Tree:
    models = ("free_space", "free_space", "suburban", "urban", "dense_urban", "high_rise")
    return {
        "bandwidth_hz": draws.one_of(1e6, 5e6, 10e6, 20e6),
        "carrier_hz": 2e9 if on_site else draws.one_of(8e8, 2e9, 3.5e9),
        "noise_figure_db": 9,
        "rate": draws.one_of("shannon", "lte", "nr"),
        "band": draws.one_of("split", "split", "by_load", "shared"),
        "antenna": {"beamwidth_deg": draws.one_of(None, None, None, 120)},
        "channel": {
            "model": "site" if on_site else draws.one_of(*models),
            "shadowing_db": 0 if on_site else draws.one_of(0, 0, 0, 3),
        },
    }


def _launch_spots(draws: _Draws, draft: Scenario) -> list[tuple[float, float]]:
    """The starting circle, or a row at one spot. On a site, the nearest places that are allowed."""
    wanted = np.array(draft.uav_start_xy)
    if draws.chance(0.4):
        spot = [draws.between(-0.6, 0.6) * draft.edge_m for _ in "xy"]
        wanted = spot + np.outer(np.arange(len(wanted)) - len(wanted) / 2, [12, 0])
    if draft.site is None:
        return [(x, y) for x, y in wanted.tolist()]
    places, spots = open_starts(draft)[:2].T, []
    for point in wanted:
        x, y = spot = places[np.linalg.norm(places - point, axis=1).argmin()]
        places = places[np.linalg.norm(places - spot, axis=1) > 10]
        spots.append((float(x), float(y)))
    return spots


def _power_dbm(draft: Scenario, snr_db: float) -> float:
    """The power that gives that SNR to a typical user of a UAV with an even part of the field."""
    radio = draft.radio
    flat = (
        draft.changed("site=~", "airspace=~", "radio.channel.model=urban") if draft.site else draft
    )
    aside_m = 0.35 * draft.area.size_m / math.sqrt(draft.uavs.count)
    user, uav = np.array([aside_m, 0.0])[:, None, None], np.zeros((2, 1, 1))
    power = RadioModel(flat).mean_power(
        Links.between(user, uav, np.full((1, 1), draft.uavs.altitude_m))
    )
    noise_dbm = radio.noise_dbm_per_hz + 10 * math.log10(radio.bandwidth_hz)
    return float(
        np.clip(radio.tx_power_dbm + noise_dbm + snr_db - watts_to_dbm(power).item(), -50, 100)
    )


def _fair_bps(draft: Scenario, snr_db: float) -> float:
    """Roughly what each user could get."""
    band = RadioModel(draft).band
    sinr = np.array([10 ** (min(snr_db, 8 if band.interferes else snr_db) / 10)])
    reuse = draft.uavs.count if band.interferes else 1
    return band.curve.efficiency(sinr).item() * draft.radio.bandwidth_hz * reuse / draft.users.count
