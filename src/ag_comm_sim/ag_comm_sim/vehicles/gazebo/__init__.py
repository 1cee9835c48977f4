"""Quadrotors in Gazebo: a node that owns the simulator, and a vehicle node for each drone."""
