"""The simulation's ROS nodes, and what all of ag-comm's nodes share."""
