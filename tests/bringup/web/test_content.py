"""What the page says, against values worked out by hand or straight from the trace."""

import base64
import dataclasses
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ag_comm_agents.baselines import BASELINES
from ag_comm_agents.training.training_spec import CurvePoint
from ag_comm_bringup.results.flight import simulate
from ag_comm_bringup.results.summary import COLUMNS
from ag_comm_bringup.web import words
from ag_comm_bringup.web.account import Account
from ag_comm_bringup.web.figures import MEANINGS
from ag_comm_bringup.web.frames import frame_slots, frame_stride
from ag_comm_bringup.web.learning import verdict
from ag_comm_bringup.web.methods import DESCRIPTIONS, policy_label
from ag_comm_bringup.web.report import write_report
from ag_comm_bringup.web.story import compared
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.colours import method_colour
from browser import content_of, plain
from support import ag_comm


@pytest.fixture(scope="module")
def flight():
    """Six users join at 100 s, and a drone fails at 200 s."""
    return simulate(load_scenario("disaster", ["time.slot_s=10"]), "circle")


def up_to(flight, slots):
    trace = {
        name: each[:, :slots] if each.ndim > 2 else each for name, each in flight.trace.items()
    }
    trace["events"] = trace["events"][[event.at_s < 10 * slots for event in flight.events]]
    return dataclasses.replace(flight, trace=trace, result=flight.result | {"slots": slots})


def test_the_story_names_who_was_under_their_rate_and_for_how_long(flight):
    bits = np.full_like(flight.trace["bits"], 250e3 * 10)  # just the required rate
    bits[0, 5:12, 3] = 0
    bits[0, 11, 7] = 0
    bits[0, :10, 24:] = 0  # these have not joined yet
    made_up = dataclasses.replace(flight, trace=flight.trace | {"bits": bits})
    service, incidents = map(plain, Account(flight.scenario).of(made_up)["story"])
    assert service == (
        "2 of 30 users fell under the required 250 kbit/s: user_3 for 1 min 10 s and user_7 for "
        "10 s. That is 0.7% of all users' time. It was worst at 1:50, with 2 at once."
    )
    assert incidents == "6 users joined at 1:40. uav_1 dropped out at 3:20. "


@given(st.lists(st.integers(1, 40), max_size=4))
def test_an_account_that_follows_a_run_ends_as_the_reports_does(flight, stops):
    following = Account(flight.scenario)
    for slots in sorted(stops):
        following.of(up_to(flight, slots))
    followed, whole = following.of(flight), Account(flight.scenario).of(flight)
    for key in ("story", "events", "users"):
        assert followed[key] == whole[key]
    assert sum(row["delivered_mbit"] for row in followed["drones"]) == pytest.approx(
        flight.result["total_mbit"]
    )
    assert [row["serving_s"] for row in followed["drones"]] == [400, 200, 400, 400]


def test_late_joiners_count_at_their_rate_while_present(flight):
    write_report(Path("report.html"), flight, baselines=["circle-strongest"])
    content = content_of("report.html")
    rates = np.array([user["mean_rate_bps"] for user in content["users"]])
    bits = flight.trace["bits"][0].sum(axis=0)
    assert rates == pytest.approx(np.r_[bits[:24] / 400, bits[24:] / 300], abs=0.5)

    other = flight.flown_by("circle-strongest").result
    packed = content["baselines"][0]["arrays"]["user_rates"]["base64"]
    drawn = np.frombuffer(base64.b64decode(packed), "<f4")
    assert np.percentile(drawn, 5) / 1e3 == pytest.approx(other["p5_rate_kbps"])
    lead = flight.result["fair_mbit"] / other["fair_mbit"] - 1
    assert f"circle was {lead:.1%} ahead of the best baseline" in plain(content["story"][-1])


def test_a_bags_report_says_what_the_runs_does(recorded):
    ag_comm("report", recorded[0] / "bag", "--out=bag.html")
    assert content_of("bag.html") == content_of(recorded[0] / "run/report.html")


def test_every_figure_and_baseline_is_explained_and_has_a_colour_of_its_own():
    assert {column.key for column in COLUMNS} <= MEANINGS.keys()
    assert BASELINES.keys() == DESCRIPTIONS.keys()
    colours = {(policy.kind, method_colour(name)) for name, policy in BASELINES.items()}
    assert len(colours) == len(BASELINES)
    assert method_colour("mine") not in {colour for _, colour in colours}


@given(st.integers(1, 64), st.integers(1, 2_000), st.integers(1, 1_000_000))
def test_frames_keep_both_ends_and_stay_within_ten_megabytes(uavs, users, slots):
    scenario = Scenario(uavs={"count": uavs}, users={"count": users})
    kept = frame_slots(slots, frame_stride(scenario, slots))
    assert (kept[0], kept[-1]) == (0, slots - 1)
    assert len(kept) * (14 * users + 21 * uavs) * 4 / 3 < 10e6
    assert len(kept) == slots or slots > 200


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([1, 8, 10, 10, 10, 10, 10, 10, 10], "It had levelled off: "),
        ([0, 1, 2, 3, 4, 5, 6, 7, 8], "its last quarter gained 40.0%"),
        ([1, 9, 10, 10, 10, 10, 10, 8, 6], "its last quarter lost 20.0%"),
        ([0, 0, 0, 0, 0], "no higher than where it began"),
        ([1, 2, 3], "too short to tell"),
    ],
)
def test_whether_training_had_levelled_off(scores, expected):
    points = [CurvePoint(100 * step, step, 0, "", score) for step, score in enumerate(scores)]
    assert expected in verdict(points)


def test_words():
    rates = [words.rate_text(bps) for bps in (0, 999.7, 250e3, 1.234e6)]
    assert rates == ["0 bit/s", "1 kbit/s", "250 kbit/s", "1.23 Mbit/s"]
    spans = [plain([words.duration_text(seconds)]) for seconds in (0.2, 119.6, 14_430)]
    assert spans == ["0.2 s", "2 min", "4 h"]
    assert [words.clock_text(seconds) for seconds in (59.9, 3_725)] == ["0:59", "1:02:05"]
    assert [words.share_text(share) for share in (1e-5, 1)] == ["under 0.1%", "100%"]
    assert [compared(9, 10), compared(1, 0), compared(0, 0)] == [
        "was 10.0% behind",
        "was ahead of",
        "was level with",
    ]
    assert policy_label("/home/runs/first/policy.safetensors") == "first"
