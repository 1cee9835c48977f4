# All that one user observes in a slot. Arrays have one entry for each UAV.

std_msgs/Header header
uint32 episode          # counts resets, from 0
uint32 slot             # within the episode, from 0
float64[] power         # W; 0 from a UAV that is not heard
float64[] last_power    # W, in the last slot; equal to `power` in slot 0
int32 last_uav          # index of the UAV that served this user in the last slot; -1 for none
float64[] last_load     # users on each UAV in the last slot
float64 last_bits       # bit, received in the last slot
float64[] backhaul_rate # bit/s that each UAV can offer its users in all; empty without a backhaul
