"""rosbag2 folders, written and read without rosbag2."""
