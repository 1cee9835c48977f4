"""Scenario files as people write them, and as they get them wrong."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario, shipped_scenarios
from ag_comm_sim.support.errors import InputError

CLEAN = "uavs:\n  count: 10\nradio:\n  bandwidth_hz: 2000000\n"
BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


def load(content):
    Path("mine.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_scenario("mine.yaml")


def test_the_paper_is_the_default_and_an_empty_file():
    assert load_scenario("paper") == Scenario() == load("# nothing\n") == load("uavs:\n")


@pytest.mark.parametrize("name", shipped_scenarios())
def test_a_shipped_scenario_survives_being_stored(name):
    scenario = load_scenario(name)
    assert load_scenario(scenario.model_dump_json()) == scenario


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        *(
            CLEAN.replace("2000000", number)
            for number in ("2e6", "2E+6", "2_000_000", "'2.0e6'", "+2000000.")
        ),
        *(CLEAN.replace("10", number) for number in ("010", "10.0", "1e1", "10   # ten")),
        "---\n" + CLEAN + "...\n",
    ],
)
def test_other_spellings_give_the_clean_result(content):
    scenario = load(content)
    assert (scenario.uavs.count, scenario.radio.bandwidth_hz) == (10, 2e6)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("uavs: {speed_msp: 3}", "unknown key 'uavs.speed_msp'; did you mean 'speed_mps'"),
        ("uav: {count: 3}", "did you mean 'uavs'"),
        ("uavs: {speed: 3}", "did you mean 'speed_mps'"),
        ("radio: {channel: {fading: 3}}", "'radio.channel.fading'; choose from model, "),
        ("users: {positions: [{lat: 1, lon: 2}]}", "choose from latitude_deg, longitude_deg"),
        ("users: {positions: [[1, north]]}", "users.positions.0.1 is 'north'"),
        ("uavs: {count:3}", "space after the colon"),
        ("uavs: {speed_mps: -1}", "uavs.speed_mps is '-1', but should be greater than 0"),
        ("uavs: {speed_mps: nan}", "uavs.speed_mps"),
        ("uavs: {speed_mps: .nan}", "uavs.speed_mps"),
        ("uavs: {count: 2.5}", "uavs.count"),
        ("uavs: {count: true}", "uavs.count"),
        ("uavs: {start_radius_m: 1001}", "outside the field"),
        ("uavs: {count: 8, start_radius_m: 6}", "use 7 or more"),
        ("users: {positions: [[0, 2000]]}", "users.positions.0"),
        ("users: {count: 2, positions: [[0, 0]]}", "1 positions"),
        ("users: {mobility: {speed_mps: [5, 1]}}", "swap"),
        ("users: {count: 1e9}", "users.count"),
        ("time: {duration_s: 1, slot_s: 0.3}", "try 0.9"),
        ("time: {duration_s: 1e8}", "limit"),
        ("time:\n  duration_s: 3:20", "time.duration_s"),
        ("area:\n  size_m: 2,000", "area.size_m"),
        ("uavs: 3", "a section with the keys count"),
        ("uavs: {count: 2}\nuavs: {count: 3}", "line 2: 'uavs' is given twice"),
        ("uavs:\n\tcount: 2", "line 2"),
        ("- 1", "not a scenario"),
        pytest.param(BOMB, "counting aliases", id="aliases"),
        pytest.param("[" * 100_000, "nest", id="nesting"),
        pytest.param("#" * 2_000_000, "limit", id="size"),
        (b"# caf\xe9\n", "UTF-8"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(content, words):
    with pytest.raises(InputError, match=r"^mine\.yaml") as caught:
        load(content)
    assert words in str(caught.value)


def test_overrides_apply_in_order_and_keep_their_neighbours():
    scenario = load_scenario(
        "paper", ["users.count=3", " users.count = 20 ", "users.mobility.speed_mps=[2, 2e0]"]
    )
    assert (scenario.users.count, scenario.users.mobility.speed_mps) == (20, (2, 2))
    assert scenario.users.mobility.model == "random_walk"


def test_positions_set_on_a_shipped_scenario_decide_the_count():
    assert load_scenario("paper", ["users.positions=[[1, 2], [3, 4]]"]).users.count == 2


@given(st.text("uavs:count{}[],-&*!|>'\"#.e1 \n", max_size=40) | st.binary(max_size=20))
def test_any_text_loads_or_gets_a_message(content):
    try:
        assert isinstance(load(content), Scenario)
    except InputError as error:
        assert "mine.yaml" in str(error)  # noqa: PT017
