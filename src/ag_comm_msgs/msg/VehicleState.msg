# A vehicle with inertia, as its peers' safety stages and the world need to know it.

uint8 PREPARING=0  # not yet at its start point
uint8 SERVING=1    # follows setpoints
uint8 WITHDRAWN=2  # has left the service for good
uint8 DONE=3       # withdrawn, and no longer under this stack's command

std_msgs/Header header          # the vehicle's own clock; receivers judge age on receipt
geometry_msgs/Point position    # m, in the frame `map`
geometry_msgs/Vector3 velocity  # m/s, in the frame `map`
float64 position_error          # m, the horizontal error to allow for
uint8 duty                      # one of the constants above
string phase                    # the step of the flight, in a word
string fault                    # why it withdrew, if not by plan
uint32 interventions            # control periods in which its safety stage overrode a command
