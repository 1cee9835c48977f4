# What a real receiver hears. Publish it at any rate; its age is judged on receipt.

std_msgs/Header header
float64[] power_dbm  # dBm, one entry for each UAV, before the fleet file's offset; NaN if not heard
