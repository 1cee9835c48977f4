# One slot's figures.

std_msgs/Header header
float64 total_rate  # bit/s, over all users
float64 jain        # Jain's fairness index, 1/users to 1
float64 fair_rate   # bit/s, jain × total_rate
