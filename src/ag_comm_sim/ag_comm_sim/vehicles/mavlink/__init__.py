"""Real PX4 and ArduPilot drones. Only `vehicle` knows of ROS."""
