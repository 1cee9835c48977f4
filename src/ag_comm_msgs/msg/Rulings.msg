# Closes a slot. With its Positions, this is all that is needed to work the slot out again.

std_msgs/Header header
int32[] access            # index of the UAV that each user was left with; -1 for none
uint32[] cancelled_uavs   # indices of the UAVs stopped by the field's edge or the safe distance
uint32[] held_uavs        # indices of the UAVs without a valid command in time
uint32[] held_users       # indices of the users without a valid request in time
uint32[] measured_users   # indices of the users whose power was measured and not modelled
float64[] measured_power  # W, from each UAV, for each of those users in turn
Airframe[] airframes      # every drone; empty while each serves its own post, with no battery
Event[] events            # what took effect with this slot
