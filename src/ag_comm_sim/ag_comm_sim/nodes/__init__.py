"""The simulation's ROS nodes: the world, the channel and the users' terminals."""
