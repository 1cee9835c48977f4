"""The back ends that fly a UAV."""
