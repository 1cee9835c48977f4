# What a vehicle with inertia says of itself, for the world and for the operator.

uint8 NONE=255

std_msgs/Header header     # the vehicle's own clock; receivers judge age on receipt
uint8 finished 255         # the phase of its Order whose leg it has flown, or NONE
uint32 swaps               # as in the Order that it last acted on
bool ready                 # it has passed preflight with the pack that `swaps` counts
bool stand_in              # it is simulated, so a swap needs no person
float64 battery            # the share that is left; NaN if it is not known
float64 voltage            # V; NaN if it is not known
float32 drain              # share of the pack per second, as measured; NaN if it is not known
float32 way_home           # s until touchdown, by its own estimate; NaN if it is not known
bool low_battery           # it has turned home by itself
bool armed
string mode                # the autopilot's flight mode
string gps_fix             # in words, such as 3D or RTK fixed
uint8 satellites
float64 link_age           # s since the autopilot was last heard
Check[] checks
string[] notices           # the autopilot's latest messages, the oldest first
uint8[] notice_severities  # MAVLink's, from 0 (emergency) to 7 (debug)
uint32 notice_count        # of all its messages so far
