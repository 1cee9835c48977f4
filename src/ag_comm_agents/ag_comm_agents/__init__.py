"""Policies: how they act, how they are trained, stored and evaluated, and their ROS nodes."""
