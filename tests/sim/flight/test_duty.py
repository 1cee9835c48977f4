"""A base and its reliefs, judged from the positions that were flown."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.duty_figures import DutyTally
from ag_comm_sim.episodes.presence import Presence
from ag_comm_sim.episodes.trace import Trace, events_of
from ag_comm_sim.flight.airframes import FlightEvent, Phase
from ag_comm_sim.flight.backends import BACKENDS
from ag_comm_sim.flight.dispatch import Packs
from ag_comm_sim.flight.drone import Report
from ag_comm_sim.flight.pads import pad_points
from ag_comm_sim.flight.rota import make_rota, reach
from ag_comm_sim.flight.starts import start_points
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario.base import Base
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.errors import InputError

ZONE = "airspace={floor_m: 30, no_fly: [{centre: [0, 0], radius_m: 100}]}"


def with_base(*overrides):
    return load_scenario(
        "{area: {size_m: 800}, time: {duration_s: 1200, slot_s: 5}, users: {count: 1},"
        " uavs: {start: [[250, 0], [200, 150]], altitude_m: 50, endurance_min: 12},"
        " base: {at: [-250, 0], spare_uavs: 2, swap_s: 60}}",
        overrides,
    )


def flown(scenario, velocity=lambda slot: 0.0, commands=(), episodes=(0,)):
    """The trace of the first episode, its events and its figures."""
    batch = Episodes(scenario, NamedNoise(0, episodes, [0]), commands=commands)
    trace, tally = Trace(scenario, len(episodes)), DutyTally(scenario, len(episodes))
    still = np.zeros((3, scenario.uavs.count, len(episodes)))
    for index in range(scenario.time.slots):
        slot = batch.step(still + velocity(index), np.zeros((1, len(episodes)), dtype=int))
        trace.put(index, slot)
        tally.add(slot)
    figures = {name: values[0] for name, values in tally.figures().items()}
    return (
        {name: each[0] for name, each in trace.arrays.items()},
        events_of(trace.contents),
        figures,
    )


def within_slots(trace):
    """Every drone's place at ten moments of each slot [T, 10, N, 3], and whether it flew [T, N]."""
    xyz, phase = trace["airframe_xyz"], trace["airframe_phase"][:-1]
    share = np.linspace(0, 1, 10)[:, None, None]
    places = xyz[:-1, None] + share * np.diff(xyz, axis=0)[:, None]
    return places, (phase >= Phase.TAKING_OFF) & (phase <= Phase.LANDING)


def closest_m(trace):
    places, flying = within_slots(trace)
    apart = np.linalg.norm(places[:, :, :, None, :2] - places[:, :, None, :, :2], axis=-1)
    pairs = flying[:, :, None] & flying[:, None] & ~np.eye(flying.shape[1], dtype=bool)
    return apart.min(axis=1)[pairs].min(initial=np.inf)


def test_reliefs_go_around_a_zone_and_leave_no_gap():
    scenario = with_base(ZONE)
    trace, events, figures = flown(scenario)
    places, _ = within_slots(trace)
    assert np.hypot(places[..., 0], places[..., 1]).min() >= 100
    low = trace["airframe_xyz"][..., 2] < 30
    on_pads = trace["airframe_xyz"][..., :2] - pad_points(scenario)[:2].T
    assert np.abs(on_pads[low]).max() < 1e-6
    assert np.linalg.norm(np.diff(trace["airframe_xyz"][..., :2], axis=0), axis=-1).max() <= 50.001

    held = trace["uav_present"]
    assert not held[0].any()
    assert (np.diff(held.astype(int), axis=0) >= 0).all()
    assert trace["uav_xy"][-1] == pytest.approx(np.array([[250, 0], [200, 150]]))
    assert trace["airframe_battery"].min() >= 0.25
    assert figures["reliefs"] == sum(event.kind == "relieved" for event in events) >= 4
    assert (figures["longest_gap_s"], figures["airspace_breaches"]) == (0, 0)
    assert figures["closest_m"] >= closest_m(trace) >= 5


def test_a_hover_drains_a_pack_in_its_endurance():
    trace, _, _ = flown(with_base("time.duration_s=200", "uavs.endurance_min=20"))
    battery = trace["airframe_battery"][:, 0]
    assert battery[-13] - battery[-1] == pytest.approx(1 / 20)


def test_without_a_spare_the_gap_is_reported_and_the_reserve_still_kept():
    trace, events, figures = flown(with_base("base.spare_uavs=0", "uavs.start=[[250, 0]]"))
    left_s, back_s = (e.at_s for e in events[2:7] if e.kind in ("left_post", "took_post"))
    assert figures["longest_gap_s"] == back_s - left_s > 2 * 50 + 60
    assert figures["lowest_battery"] == trace["airframe_battery"].min() >= 0.25


def test_a_spare_replaces_a_drone_that_drops_out():
    trace, events, _ = flown(with_base("time.duration_s=300", "events=[{at_s: 100, uavs: [1]}]"))
    assert next(e.text for e in events if e.at_s == 100) == "uav_1 dropped out"
    assert trace["uav_present"][[19, 20, -1], 1].tolist() == [True, False, True]


def test_a_forgotten_hold_ends_in_time_to_land_with_the_reserve():
    trace, _, _ = flown(with_base("time.duration_s=700"), commands=[FlightEvent(100, "hold", 0)])
    assert trace["airframe_held"][20:60, 0].all()
    assert Phase.SWAPPING in trace["airframe_phase"][:, 0]
    assert trace["airframe_battery"].min() >= 0.25


def test_recalled_drones_stay_down_until_they_resume():
    commands = [
        FlightEvent(at_s, kind, uav)
        for at_s, kind in ((100, "return"), (400, "resume"))
        for uav in range(4)
    ]
    trace, _, _ = flown(with_base("time.duration_s=520"), commands=commands)
    assert (trace["airframe_phase"][60:80] == Phase.GROUNDED).all()
    assert trace["uav_present"][-1].all()


def test_a_drone_that_was_landed_in_the_field_comes_home_for_a_pack():
    scenario = with_base("base.spare_uavs=0", "uavs.start=[[250, 0]]", "time.duration_s=700")
    commands = [FlightEvent(380, "land", 0), FlightEvent(450, "resume", 0)]
    trace, _, figures = flown(scenario, commands=commands)
    assert trace["airframe_xyz"][85, 0] == pytest.approx([250, 0, 0])
    assert trace["airframe_battery"][-1, 0] > 0.7
    assert figures["airspace_breaches"] == 0


def test_a_leg_through_a_zone_is_counted():
    """The same flight, judged by an airspace that it knew nothing of."""
    scenario = with_base("time.duration_s=100", "uavs.start=[[250, 0]]")
    batch, tally = (
        Episodes(scenario, NamedNoise(0, [0], [0])),
        DutyTally(with_base(ZONE, "uavs.start=[[250, 0]]"), 1),
    )
    for _ in range(20):
        tally.add(batch.step(np.zeros((2, 1, 1)), np.zeros((1, 1), dtype=int)))
        breaches = tally.figures()["airspace_breaches"].item()
    assert 4 <= breaches <= 6  # 200 m, at 50 m a slot


def test_an_episode_does_not_depend_on_its_batch():
    scenario = with_base("time.duration_s=500")
    alone, batched = (flown(scenario, episodes=each)[0] for each in ([0], [0, 1]))
    np.testing.assert_array_equal(alone["airframe_xyz"], batched["airframe_xyz"])


@settings(max_examples=5)
@given(seed=st.integers(0, 10_000), spread_m=st.sampled_from([30, 300]), wanders=st.booleans())
def test_any_stations_and_any_policy_keep_the_reserve_and_the_distance(seed, spread_m, wanders):
    """Some stations lie over the pads, or a few metres apart."""
    rng = np.random.default_rng(seed)
    cells = rng.permutation(49)[:4]
    xy = (np.stack([cells % 7, cells // 7], axis=1) - 3) * spread_m / 3
    scenario = with_base(f"uavs.start={xy.tolist()}", "base.at=[5, 5]", "time.duration_s=900")
    rota = make_rota(scenario, start_points(scenario), 900)
    stock = [
        f"base.{key}={getattr(rota, key)}" for key in ("spare_uavs", "spare_packs", "chargers")
    ]
    headings = rng.normal(size=(180, 3, 4, 1)) * 20 * wanders
    trace, _, figures = flown(scenario.changed(*stock), lambda slot: headings[slot // 4])
    assert trace["airframe_battery"].min() >= 0.25
    assert closest_m(trace) >= 5 - 1e-6
    assert wanders or figures["longest_gap_s"] == 0


def test_the_rota_is_within_one_spare_of_what_a_queue_needs():
    scenario = with_base("uavs={count: 6, start_radius_m: 300, endurance_min: 25}")
    stations = start_points(scenario)
    rota = make_rota(scenario, stations, 4 * 3600)
    # A post keeps a spare busy for a round trip and a swap, once in each stay.
    round_trips_s = [2 * first.on_station_s for first in rota.sorties[:6]]
    stays_s = [reach(scenario, station) for station in stations.T]
    busy_spares = np.sum((np.array(round_trips_s) + 60) / stays_s)
    assert np.ceil(busy_spares) <= rota.spare_uavs <= np.ceil(busy_spares) + 1
    for post in range(6):
        own = [each for each in rota.sorties if each.post == post]
        assert [each.off_station_s for each in own[:-1]] == [each.on_station_s for each in own[1:]]
    assert min(each.battery_left for each in rota.sorties) >= 0.25


def test_a_station_too_far_for_a_pack_is_named():
    scenario = with_base("uavs.endurance_min=5")
    assert reach(scenario, start_points(scenario)[:, 0]) == 0
    with pytest.raises(InputError, match=r"station 0 at \[250, 0\].* too far"):
        make_rota(scenario, start_points(scenario), 3600)


def test_packs_queue_for_a_charger():
    packs = Packs(Base(at=(0, 0), swap_s=10, charge_s=100, spare_packs=1, chargers=1))
    assert [packs.swap(landed_s) for landed_s in (0, 20, 40)] == [10, 100, 200]


def test_a_real_drone_flies_again_only_after_a_confirmed_swap_and_a_new_preflight():
    scenario = with_base("base.spare_uavs=0", "uavs.start=[[250, 0]]")
    presence = Presence(scenario, start_points(scenario)[..., None], BACKENDS["mavlink"])
    pad = pad_points(scenario)[..., None]

    def phase_after(slots=1, **report):
        for _ in range(slots):
            presence.next_slot(pad, np.zeros((2, 1, 1)), {0: Report(**report)})
        return presence.duties[0].drones[0].phase

    assert phase_after(ready=False) is Phase.CHECKING
    assert phase_after(ready=True) is Phase.TAKING_OFF
    assert phase_after(ready=True, finished=Phase.TAKING_OFF) is Phase.OUTBOUND
    assert phase_after(ready=True, finished=Phase.OUTBOUND) is Phase.SERVING
    assert "not waiting for a pack" in presence.command("confirm_swap", [0])
    assert "only simulated" in presence.command("fail", [0])
    assert phase_after(ready=True, battery=0.27) is Phase.RETURNING
    assert phase_after(ready=True, finished=Phase.RETURNING) is Phase.LANDING
    assert phase_after(ready=True, finished=Phase.LANDING) is Phase.SWAPPING
    assert phase_after(50, ready=True) is Phase.SWAPPING
    assert presence.command("confirm_swap", [0]) is None
    assert phase_after(ready=True, swaps=0) is Phase.CHECKING
    assert phase_after(ready=True, swaps=1) is Phase.TAKING_OFF


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("base.at=[900, 0]", "base.at .* is outside the field"),
        ("base.spacing_m=6", "twice uavs.safe_distance_m"),
        ("airspace.no_fly=[{centre: [-250, 0], radius_m: 140}]", "room for 0 of the 4 drones"),
        ("uavs={endurance_min: 9, battery_wh: 9, start_radius_m: 9}", "leave one out"),
        ("uavs.start_heights_m=[40]", "has 1 heights"),
    ],
)
def test_a_base_that_cannot_work_is_refused(override, words):
    with pytest.raises(InputError, match=words):
        with_base(override)
