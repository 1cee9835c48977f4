# A user's choice for one slot.

std_msgs/Header header  # copy it from the ReceivedPower that this answers
int32 uav               # index of the UAV to join
