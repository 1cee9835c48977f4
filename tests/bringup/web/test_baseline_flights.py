"""The baselines of a report."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ag_comm_bringup.results.flight import simulate
from ag_comm_bringup.web import baseline_flights
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.stored_site import on_stored_site, site_of
from ag_comm_sim.site.library import SiteSource


@pytest.mark.system
def test_workers_fly_them_alike_on_a_site_whose_file_is_gone(monkeypatch):
    changes = ("area.size_m=400", "uavs.start_radius_m=100", "users.count=3", "time.duration_s=4")
    town = Scenario().changed("site={style: suburb}", *changes)
    lost = town.model_copy(update={"site": SiteSource(file="gone.site")})
    scenario = on_stored_site(lost, site_of(town), Path("bag"))
    flight = replace(simulate(town, "circle"), scenario=scenario)
    names, slots = ["centroid", "circle-strongest"], np.arange(20)
    expected = [flight.flown_by(name).result["fair_mbit"] for name in names]

    monkeypatch.setattr(baseline_flights, "_is_worth_workers", lambda flight: True)
    monkeypatch.setattr(type(flight), "flown_by", None)  # only here, and not in the workers
    flown = baseline_flights.fly_baselines(flight, names, slots, lambda fraction, name: None)
    assert [each.name for each in flown] == names
    assert [each.result["fair_mbit"] for each in flown] == expected
