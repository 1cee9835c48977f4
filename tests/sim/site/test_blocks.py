"""Coarser grids, on fields of any size."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.grid import block_max


@given(st.integers(1, 23), st.integers(1, 6))
def test_a_block_holds_the_largest_of_the_cells_that_it_overlaps(cells, factor):
    values = np.random.default_rng(cells).random((cells, cells))
    coarse = block_max(values, factor)
    assert len(coarse) * factor >= cells
    cell_centres = np.arange(cells) - (cells - 1) / 2
    block_centres = factor * (np.arange(len(coarse)) - (len(coarse) - 1) / 2)
    overlaps = np.abs(block_centres[:, None] - cell_centres) < (factor + 1) / 2
    for (row, column), found in np.ndenumerate(coarse):
        assert found == values[overlaps[row]][:, overlaps[column]].max()


@pytest.mark.system
def test_a_town_with_an_odd_number_of_cells_is_flown():
    town = ("site={style: old_town}", "area.size_m=1500", "time.duration_s=2", "uavs.climb_mps=3")
    scenario = Scenario().changed(*town)
    assert scenario.allowed_airspace.lowest.cells % 2
    assert evaluate(scenario, find_policy("pmaddpg").make, 1)["fair_mbit"] > 0
