"""The stand-in, as an independent client (MAVSDK) sees it."""

import pytest
from mavsdk import ComponentType, Configuration, Mavsdk
from mavsdk.plugins.action import Action, ActionError
from mavsdk.plugins.param import Param
from mavsdk.plugins.telemetry import FlightMode, Telemetry

from support import wait_until


@pytest.mark.parametrize(
    ("autopilot", "name", "value"), [("px4", "COM_OBL_RC_ACT", 3), ("ardupilot", "RTL_ALT", 500)]
)
def test_mavsdk_reads_and_commands_it(start, autopilot, name, value):
    drone = start(
        "stand-in", autopilot, "--port=0", "--home", -35.363261, 149.16523, 584, "--rate=3"
    )
    port = wait_until(lambda: drone.stdout).split()[0].rpartition(":")[2]
    with Mavsdk(Configuration.create_with_component_type(ComponentType.GROUND_STATION)) as client:
        client.add_any_connection(f"udpout://127.0.0.1:{port}")
        system = client.first_autopilot(10.0)
        telemetry, action = Telemetry(system), Action(system)
        telemetry.set_rate_position(10.0)
        wait_until(lambda: telemetry.position().absolute_altitude_m == pytest.approx(584))
        place = telemetry.position()
        assert (place.latitude_deg, place.longitude_deg) == pytest.approx(
            (-35.363261, 149.16523), abs=2e-5
        )
        assert Param(system).get_param_int(name) == value

        action.arm()
        wait_until(telemetry.armed)
        action.return_to_launch()
        wait_until(lambda: telemetry.flight_mode() == FlightMode.RETURN_TO_LAUNCH)
        wait_until(lambda: not telemetry.armed())
        if autopilot == "ardupilot":
            with pytest.raises(ActionError):
                action.takeoff()  # not while disarmed
