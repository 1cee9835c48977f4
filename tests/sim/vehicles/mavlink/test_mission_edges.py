"""What may happen to a drone between two steps of its mission."""

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.vehicles.legs import Order
from ag_comm_sim.vehicles.mavlink.traffic import Duty


def assert_its_pilot_keeps_it(rig):
    logic = rig.drone.logic
    logic.switch("pilot")
    logic.armed = True
    rig.drone.airframe.position[2] = -5.0
    rig.wait(1.2)
    rig.drones[-1].quality.loss = 0.0
    rig.order(cleared=True)
    rig.until(lambda: rig.mission.duty == Duty.DONE or logic.mode != "pilot")
    assert logic.mode == "pilot"
    assert "it is already armed or in the air" in rig.mission.fault
    assert "GCS Failsafe" not in " ".join(rig.said)


def test_a_drone_that_its_pilot_flies_while_it_waits_for_the_fleet_is_not_taken(rig_of):
    rig = rig_of(2)
    rig.until(lambda: rig.mission.phase == "preflight")
    rig.drones[1].quality.loss = 1.0
    rig.until(lambda: rig.mission.phase == "wait for the fleet")
    assert_its_pilot_keeps_it(rig)


def test_a_drone_that_its_pilot_flies_after_preflight_is_not_taken(rig_of):
    rig = rig_of()
    rig.reach(Duty.READY)
    assert_its_pilot_keeps_it(rig)


def test_a_battery_monitor_that_fails_in_flight_turns_it_home(rig_of):
    rig = rig_of()
    rig.serve()
    streams = rig.channel._telemetry.streams
    status = streams[mavlink.MAVLINK_MSG_ID_SYS_STATUS]

    def without_charge():
        message = status()
        message.battery_remaining = -1
        return message

    streams[mavlink.MAVLINK_MSG_ID_SYS_STATUS] = without_charge
    rig.until(lambda: rig.mission.phase == "return", seconds=5)
    assert rig.mission.fault == "it no longer knows its battery's charge"


def test_a_hold_that_crosses_our_own_landing_command_still_holds(rig_of):
    rig, sent = rig_of(), []
    rig.drone.quality.delay_s = 0.5
    rig.serve()
    send = rig.mission.link.send_command

    def send_and_note(command, *arguments, **options):
        sent.append(command)
        send(command, *arguments, **options)

    rig.mission.link.send_command = send_and_note
    rig.order(order=Order(Phase.LANDING))
    rig.until(lambda: mavlink.MAV_CMD_DO_SET_MODE in sent)
    rig.order(order=Order(Phase.LANDING, hold=True))
    rig.wait(10)
    assert (rig.drone.logic.mode, rig.mission.phase, rig.mission.fault) == ("external", "hold", "")
