"""Planning a deployment: the fewest UAVs that give people their rate, and where they hover."""
