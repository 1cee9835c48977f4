"""Small tasks for the planner."""

import json

import numpy as np

from ag_comm_agents.planning.task import make_task
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.site.site_file import save_site
from ag_comm_sim.site.surface import Site

ORIGIN = {"latitude_deg": 46.5, "longitude_deg": 11.0, "altitude_m": 300}
RADIO = {"bandwidth_hz": 10e6, "tx_power_dbm": 10, "carrier_hz": 2e9, "noise_figure_db": 9}


def groups(*centres, each=8, spread_m=25, seed=0):
    """Positions of people around each centre."""
    generator = np.random.default_rng(seed)
    xy = np.repeat(centres, each, axis=0) + generator.normal(0, spread_m, (len(centres) * each, 2))
    return xy.round(1).tolist()


def flat(positions, *overrides, rate_bps=500e3, size_m=3000):
    """A built-up plain, on which one drone reaches a few hundred metres."""
    tree = {
        "origin": ORIGIN,
        "area": {"size_m": size_m},
        "time": {"duration_s": 2, "slot_s": 1},
        "users": {"positions": positions, "required_rate_bps": rate_bps},
        "radio": RADIO | {"channel": {"model": "urban"}},
    }
    return load_scenario(json.dumps(tree), overrides, check_start=False)


def two_valleys(folder, *overrides):
    """A ridge 400 m high runs north between a gateway in the west and some people in the east."""
    x = (np.arange(200, dtype=np.float32) - 99.5) * 15
    ground = np.tile(np.clip(400 - np.abs(x) * 0.5, 0, None) - 400, (200, 1))
    nothing = np.zeros_like(ground)
    save_site(path := folder / "ridge.site", Site(3000, ground, nothing, nothing, Origin(**ORIGIN)))
    tree = {
        "site": str(path),
        "time": {"duration_s": 2, "slot_s": 1},
        "users": {"positions": groups((1300, 0)), "required_rate_bps": 500e3},
        "radio": RADIO | {"tx_power_dbm": 0},
        "backhaul": {"gateways": [{"at": [-1000, 0]}]},
    }
    return load_scenario(json.dumps(tree), overrides, check_start=False)


def task_for(scenario, share=0.95, margin_db=5.0, hours=None):
    return make_task(scenario, share, margin_db, hours, seed=0)
