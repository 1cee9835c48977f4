"""A small simulated multirotor that speaks MAVLink, for rehearsals without hardware."""
