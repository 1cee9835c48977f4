# How one UAV reaches a gateway.

int32 parent      # the UAV that relays for it, or the number of UAVs plus a gateway's; -1 for none
float64 rate      # bit/s that the link carries
float64 capacity  # bit/s that it could
