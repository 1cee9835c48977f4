# Where a real drone takes off and lands. Every drone works out the fleet's layers from these.

std_msgs/Header header        # the vehicle's own clock
geometry_msgs/Point position  # m, in the frame `map`, as the drone read it on the ground
float64 position_error        # m, horizontal
float64 height_error          # m
float64 return_speed          # m/s, of its autopilot's own return
