"""The link budget, against figures worked out by hand."""

import math

import numpy as np
import pytest

from ag_comm_sim.episodes import Episodes
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.errors import InputError

REAL = ("radio.carrier_hz=2e9", "radio.noise_figure_db=9", "radio.bandwidth_hz=10e6")


def efficiency(snr_db, *changes, name="paper", aside_m=0):
    """Of one user, 100 m under a UAV. Noise is −95 dBm, and the path loses 78.468 dB."""
    placed = [f"users.positions=[[{aside_m}, 0]]", "uavs.start=[[0, 0]]"]
    scenario = load_scenario(
        name, [*REAL, *placed, f"radio.tx_power_dbm={snr_db - 16.532}", *changes]
    )
    service = Episodes(scenario, NamedNoise(0, [0], [0])).serve(np.zeros((1, 1), dtype=int))
    return service.bits.item() / scenario.time.slot_s / 10e6


@pytest.mark.parametrize(
    ("name", "rate", "snr_db", "expected"),
    [
        ("paper", "shannon", 20, math.log2(101)),
        ("paper", "~", 10, 0.6 * math.log2(11)),
        ("paper", "lte", -9.9, 0.6 * math.log2(1 + 10**-0.99)),
        ("paper", "lte", -10.1, 0),
        ("paper", "lte", 40, 4.4),
        ("paper", "nr", 25, 0.6 * math.log2(1 + 10**2.5)),
        ("paper", "nr", 40, 0.6 * math.log2(1001)),
        ("uplink", "lte", 10, 0.4 * math.log2(11)),
        ("uplink", "lte", 30, 2.0),
        ("uplink", "nr", 30, 0.4 * math.log2(1 + 10**2.2)),
    ],
)
def test_rates_follow_the_standards(name, rate, snr_db, expected):
    assert efficiency(snr_db, f"radio.rate={rate}", name=name) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("antenna", "gain_db"),
    [
        ("{beamwidth_deg: 90}", -3),
        ("{beamwidth_deg: 90, gain_dbi: 8}", 5),
        ("{beamwidth_deg: 10}", -30),
    ],
)
def test_the_antenna_at_45_degrees(antenna, gain_db):
    found = efficiency(43.01, "radio.rate=shannon", f"radio.antenna={antenna}", aside_m=100)
    assert found == pytest.approx(math.log2(1 + 10 ** (4 + gain_db / 10)), rel=1e-3)


def test_an_override_takes_the_place_of_the_key_that_it_stands_for():
    city = load_scenario("city")
    assert city.changed("radio.carrier_hz=1e9").radio.channel.reference_gain_db == pytest.approx(
        -32.45, abs=0.01
    )
    assert city.changed("radio.noise_dbm_per_hz=-160").radio.noise_dbm_per_hz == -160
    assert load_scenario(city.model_dump_json()) == city


def test_a_file_that_gives_both_is_refused():
    with pytest.raises(InputError, match="leave reference_gain_db out"):
        load_scenario("{radio: {carrier_hz: 2e9, channel: {reference_gain_db: -50}}}")
