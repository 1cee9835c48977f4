"""What UAVs at given places would offer, all over the field."""
