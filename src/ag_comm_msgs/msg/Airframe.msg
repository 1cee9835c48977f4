# One drone at the start of a slot.

geometry_msgs/Point position  # m, in the frame `map`
uint8 phase                   # one of Order's constants
int32 post                    # the one that it holds or is on its way to; -1 for none
float64 battery               # the share that is left; 1 without a battery
bool held                     # it has been told to hold
