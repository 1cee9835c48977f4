"""Where the field lies on the Earth."""
