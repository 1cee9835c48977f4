# Where everyone is at the start of a slot, in the frame `map`.

std_msgs/Header header
uint32 episode               # counts resets, from 0
uint32 slot                  # within the episode, from 0
geometry_msgs/Point[] uavs   # m
geometry_msgs/Point[] users  # m; users stand on z = 0
uint32[] absent_uavs         # indices of the UAVs that do not serve in this slot
uint32[] absent_users        # indices of the users that are not present in this slot
