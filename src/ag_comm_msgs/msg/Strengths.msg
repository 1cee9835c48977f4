# Uplink: all that the UAV hears in a slot.

std_msgs/Header header
uint32 episode          # counts resets, from 0
uint32 slot             # within the episode, from 0
float64[] strength_dbm  # dBm, from each user, as measured
