"""What differs between PX4 and ArduPilot Copter: their modes, and the settings that we rely on."""

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.vehicles.mavlink.autopilots.ardupilot import ArduCopter
from ag_comm_sim.vehicles.mavlink.autopilots.profile import AutopilotProfile
from ag_comm_sim.vehicles.mavlink.autopilots.px4 import Px4

PROFILES: dict[int, AutopilotProfile] = {
    mavlink.MAV_AUTOPILOT_PX4: Px4(),
    mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA: ArduCopter(),
}
