"""An operator's commands, through the services of a running graph."""

import json
import re
import socket
from urllib.request import urlopen

import numpy as np
import pytest
from ag_comm_msgs.msg import Order, Rulings, RunStatus
from ag_comm_msgs.srv import Command, Crowd

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.ros import topics
from support import ag_comm, assert_same_trace, figures, result_of, sets, wait_until

pytestmark = pytest.mark.system

FIELD = sets("area.size_m=600", "uavs={count: 3, start_radius_m: 150, altitude_m: 40}")
WITH_BASE = (
    *FIELD,
    *sets("users.count=4", "time={duration_s: 600, slot_s: 5}", "uavs.endurance_min=10"),
    *sets("base={at: [0, 0], spare_uavs: 2, swap_s: 30}", "backhaul.gateways=[{at: [0, 50]}]"),
)


class Operator:
    def __init__(self, probe):
        self.probe = probe
        probe.await_state(RunStatus.PAUSED)
        self._rulings = probe.collect(Rulings, "/world/rulings", topics.KEPT)
        probe.until(lambda: self._rulings)

    def ask(self, service, kind, **fields):
        client = self.probe.node.create_client(kind, service)
        self.probe.until(client.service_is_ready)
        answer = client.call_async(kind.Request(**fields))
        self.probe.until(answer.done)
        return answer.result()

    def command(self, name, *uavs):
        return self.ask(f"/fleet/{name}", Command, uavs=list(uavs))

    def play(self, slots):
        wanted = len(self._rulings) + slots
        for _ in range(slots):
            self.probe.call("/world/step")
        self.probe.until(lambda: len(self._rulings) == wanted)


def test_the_graph_flies_a_base_as_eval_does():
    ran = result_of("run", *WITH_BASE, "--rate=max", "--no-report", "--trace=ran.npz")
    evaluated = result_of("eval", *WITH_BASE, "--episodes=1", "--trace=evaluated.npz")
    assert_same_trace("ran.npz", "evaluated.npz")
    assert ran["reliefs"] == evaluated["reliefs"] >= 3
    assert ran["scenario_name"] == "paper"


def test_commands_are_obeyed_recorded_and_replayed(start, probe):
    scenario = (*FIELD, *sets("users.count=4", "time={duration_s: 200, slot_s: 5}"))
    options = ("--paused", "--rate=max", "--standby-users=3", "--record=bag", "--trace=ran.npz")
    run = start("run", *scenario, *options, "--policy=circle", "--no-report", "--json")
    operator = Operator(probe)
    orders = probe.collect(Order, "/uav_0/order", topics.LATCHED)

    assert operator.command("hold", 0).success
    assert probe.until(lambda: orders)[-1].hold  # while paused, so no slot can have carried it
    assert "no uav_7" in operator.command("land", 7).message
    assert "name the drone" in operator.command("fail").message
    assert operator.command("fail", 1).success
    assert "out of service" in operator.command("resume", 1).message
    assert operator.command("return", 2).success
    operator.play(3)
    assert "only 3 users" in operator.ask("/world/add_crowd", Crowd, count=4).message
    assert "outside" in operator.ask("/world/add_crowd", Crowd, count=1, x=float("nan")).message
    added = operator.ask("/world/add_crowd", Crowd, count=2, x=200.0, y=-100.0, radius=10.0)
    assert list(added.users) == [5, 6]
    assert operator.ask("/world/move_crowd", Crowd, users=[0], x=-250.0, y=250.0).success
    assert operator.command("resume", 0).success
    probe.call("/world/resume")
    ran = run.result()

    trace = {name: each[0] for name, each in np.load("ran.npz").items() if each.ndim > 1}
    assert np.ptp(trace["airframe_xyz"][1:5, 0], axis=0).max() == 0
    assert np.ptp(trace["airframe_xyz"][5:, 0], axis=0).max() > 10
    assert trace["airframe_phase"][-1].tolist() == [Phase.SERVING, Phase.FAILED, Phase.GROUNDED]
    assert trace["airframe_xyz"][-1, 2] == pytest.approx([-75, -129.9, 0], abs=0.1)
    assert trace["user_present"].sum(axis=1).tolist() == [4] * 4 + [6] * 36
    assert np.hypot(*(trace["user_xy"][4:, 5:] - [200, -100]).T).max() <= 10 + 1e-9
    assert (trace["user_xy"][4:, 0] == [-250, 250]).all()
    assert (trace["bits"][5:, 5:] > 0).all()
    said = [(event["at_s"], event["text"]) for event in ran["events"]]
    assert (5, "uav_1 failed") in said
    assert (20, "2 users joined around [200, -100]") in said

    replayed = result_of("replay", "bag", "--no-publish", "--trace=replayed.npz")
    assert_same_trace("ran.npz", "replayed.npz")
    assert (figures(replayed), replayed["events"]) == (figures(ran), ran["events"])
    # The same policy under the same commands flies the same flight.
    _, again = result_of("replay", "bag", "--no-publish", "--policy=circle")
    assert figures(again) == pytest.approx(figures(ran))
    assert again["events"] == ran["events"]


def test_a_flight_outlives_its_console(start, probe):
    run = start("run", *sets("users.count=2", "time.duration_s=30"), "--console", "--paused",
                "--rate=max", "--no-report", "--json")  # fmt: skip
    address = wait_until(lambda: re.search(r"http://127\.0\.0\.1\S+", run.stderr))[0]
    with urlopen(address) as page:
        assert page.status == 200
    probe.await_state(RunStatus.PAUSED)
    run.child("console").kill()
    probe.call("/world/resume")
    assert json.loads(run.finish().stdout)["status"] == "finished"


def test_a_console_whose_port_is_taken_fails_the_run():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = ag_comm("run", "--set=users.count=1", "--console", f"--console-port={port}", code=1)
    assert str(port) in done.stderr


def test_a_replay_can_be_paused_and_stepped(start, probe, recorded):
    positions = probe.collect(topics.POSITIONS.message, "/world/positions")
    replay = start("replay", recorded[0] / "bag", "--rate=0.2", "--console")
    probe.until(lambda: positions and "Console: http://127.0.0.1:" in replay.stderr)
    assert not probe.call("/world/step").success
    probe.call("/world/pause")
    probe.await_state(RunStatus.PAUSED)
    slot = positions[-1].slot
    probe.call("/world/step")
    probe.until(lambda: positions[-1].slot > slot)
    probe.call("/world/stop")
    replay.finish()
