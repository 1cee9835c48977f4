# What one slot delivered. `uav` and `rate` have one entry for each user.

std_msgs/Header header
int32[] uav               # index of the serving UAV; -1 for none
float64[] rate            # bit/s, averaged over the slot
uint32[] held_users       # indices of the users without a valid request in time
uint32[] measured_users   # indices of the users whose power was measured and not modelled
float64[] measured_power  # W, from each UAV, for each of those users in turn
uint32 late               # requests that missed their deadline, in the episode so far
uint32 rejected           # stale, duplicate or invalid requests, in the episode so far
BackhaulLink[] backhaul   # one for each UAV; empty without a backhaul
