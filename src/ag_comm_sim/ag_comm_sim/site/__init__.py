"""The place: where it lies on the Earth, what stands on it, and the air above it."""
