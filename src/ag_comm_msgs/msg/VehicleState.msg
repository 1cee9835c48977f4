# A vehicle with inertia, as its peers' safety stages and the world need to know it.

uint8 CHECKING=0   # connecting, or in preflight
uint8 READY=1      # has passed preflight, and waits to be cleared
uint8 CLIMBING=2   # on its way to its start point
uint8 SERVING=3    # follows setpoints
uint8 WITHDRAWN=4  # has left the service for good
uint8 DONE=5       # withdrawn, and no longer under this stack's command

std_msgs/Header header          # the vehicle's own clock; receivers judge age on receipt
geometry_msgs/Point position    # m, in the frame `map`
geometry_msgs/Vector3 velocity  # m/s, in the frame `map`
float64 position_error          # m, the horizontal error to allow for
float64 age                     # s since the position was measured
bool flying                     # false only if it is known to be on the ground
uint8 duty                      # one of the constants above
string phase                    # the step of the flight, in a word
string fault                    # why it withdrew, if not by plan
uint32 interventions            # control periods in which its safety stage overrode a command
