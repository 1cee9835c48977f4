"""The air-ground model, and the ROS nodes that play it."""
