"""Policies as ROS nodes. They run in NumPy, and take time only from their inputs."""
